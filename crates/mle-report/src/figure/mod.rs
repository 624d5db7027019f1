//! Figures: say what to show, and limits, ticks, colours, margins and the legend follow.
//!
//! Layers with the same [label](Layer::label) are one series: they share a colour and an entry in
//! the legend, which sits below the panels. Values that cannot be drawn leave gaps.

mod arrange;
mod contour;
mod draw;
mod finish;
mod font;
mod geometry;
mod labels;
mod layer;
mod legend;
mod panel;
#[cfg(feature = "pdf")]
mod pdf;
mod raster;
mod scale;
mod scene;
mod style;
mod svg;

use std::path::{Path, PathBuf};

pub use finish::{AxisFinish, Finish};
pub use layer::{Layer, Values};
pub use panel::{Axis, Panel};
pub use style::Colour;

/// How every PDF of a figure begins. Its second line tells it from other documents.
pub const PDF_BEGINNING: &[u8] = b"%PDF-1.7\n%\xed\xec\xe5\xe6";

/// Why a figure could not be made into a file's contents.
#[derive(Debug, thiserror::Error)]
pub enum PlotError {
    /// The file's extension names no [`PlotFormat`].
    #[error("cannot tell what kind of picture {} should be; end its name in .svg, .png or .pdf", .0.display())]
    UnknownFormat(PathBuf),
    /// The text would be unreadable at the number of pixels that a PNG is limited to.
    #[error("the figure is too large for a PNG; plot fewer things or write an .svg")]
    TooLarge,
    /// The encoder failed.
    #[error("cannot encode the picture: {0}")]
    Encoding(String),
    /// The program was built without the feature `pdf`.
    #[error("a PDF needs the feature `pdf`; write an .svg or a .png")]
    NoPdf,
    /// No panel knows where the data lie.
    #[error("a rug marks the data along a variable that is varied, and this plot has none")]
    NoRug,
    /// The size leaves the panels no room, or is too large.
    #[error(
        "the labels leave the panels no room at this size, or it is past the limit of {most} inches"
    )]
    BadSize {
        /// The limit on either length.
        most: f64,
    },
    /// Limits or logarithms were asked of an axis of categories.
    #[error("the {axis} axis lists categories, so it has no limits or logarithms")]
    Categories {
        /// `x` or `y`.
        axis: &'static str,
    },
    /// The limits enclose nothing.
    #[error("the {axis} axis must run from a lower number to a higher one")]
    BadLimits {
        /// `x` or `y`.
        axis: &'static str,
    },
    /// A logarithmic axis would lose values.
    #[error(
        "the {axis} axis reaches zero or below, where there are no logarithms; give it a positive lower limit"
    )]
    NotPositive {
        /// `x` or `y`.
        axis: &'static str,
    },
}

/// The kinds of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlotFormat {
    /// Scalable vector graphics.
    Svg,
    /// Pixels, at 300 to the inch.
    Png,
    /// Vector graphics for LaTeX, with the font embedded. It needs the feature `pdf`.
    Pdf,
}

impl PlotFormat {
    /// The format that a file's extension names, in either case.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, PlotError> {
        let path = path.as_ref();
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("svg") => Ok(Self::Svg),
            Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(Self::Png),
            Some(extension) if extension.eq_ignore_ascii_case("pdf") => Ok(Self::Pdf),
            _ => Err(PlotError::UnknownFormat(path.to_owned())),
        }
    }
}

/// One or more [`Panel`]s with a shared legend.
#[derive(Clone, Debug)]
#[must_use]
pub struct Figure {
    panels: Vec<Panel>,
    columns: usize,
    title: String,
    legend_title: String,
    note: String,
    /// The width and the height in points, unless they follow from the panels.
    size: Option<[f64; 2]>,
}

impl Figure {
    /// A figure of one panel.
    pub fn new(panel: Panel) -> Self {
        Self::grid([panel], 1)
    }

    /// Panels in rows of `columns`.
    pub fn grid(panels: impl IntoIterator<Item = Panel>, columns: usize) -> Self {
        let panels: Vec<_> = panels.into_iter().collect();
        let columns = columns.min(panels.len()).max(1);
        Self {
            panels,
            columns,
            title: String::new(),
            legend_title: String::new(),
            note: String::new(),
            size: None,
        }
    }

    /// A title above all the panels.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Says what the legend's entries are, such as the name of the variable that they are values of.
    pub fn legend_title(mut self, title: impl Into<String>) -> Self {
        self.legend_title = title.into();
        self
    }

    /// Small print at the bottom, such as what the ribbons mean.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.note = note.into();
        self
    }

    /// The figure as SVG. Letters are drawn as outlines, under text that can be searched and copied.
    pub fn svg(&self) -> String {
        self.svg_with_ids("glyph")
    }

    /// The figure as PNG, at 300 pixels to the inch, or fewer if that would be over 32 million.
    pub fn png(&self) -> Result<Vec<u8>, PlotError> {
        raster::png(&arrange::scene(self))
    }

    /// The contents of a file in `format`.
    pub fn render(&self, format: PlotFormat) -> Result<Vec<u8>, PlotError> {
        match format {
            PlotFormat::Svg => Ok(self.svg().into_bytes()),
            PlotFormat::Png => self.png(),
            #[cfg(feature = "pdf")]
            PlotFormat::Pdf => pdf::pdf(&arrange::scene(self)),
            #[cfg(not(feature = "pdf"))]
            PlotFormat::Pdf => Err(PlotError::NoPdf),
        }
    }

    pub(crate) fn svg_with_ids(&self, id_prefix: &str) -> String {
        svg::svg(&arrange::scene(self), id_prefix)
    }
}

impl From<Panel> for Figure {
    fn from(panel: Panel) -> Self {
        Self::new(panel)
    }
}
