//! Figures: say what to show, and limits, ticks, colours, margins and the legend follow.
//!
//! Layers with the same [label](Layer::label) are one series: they share a colour and an entry in
//! the legend, which sits below the panels. Values that cannot be drawn leave gaps.

mod arrange;
mod contour;
mod draw;
mod font;
mod geometry;
mod labels;
mod layer;
mod legend;
mod panel;
mod raster;
mod scale;
mod scene;
mod style;
mod svg;

use std::path::{Path, PathBuf};

pub use layer::{Layer, Values};
pub use panel::{Axis, Panel};
pub use style::Colour;

/// Why a figure could not be made into a file's contents.
#[derive(Debug, thiserror::Error)]
pub enum PlotError {
    /// The file's extension names no [`PlotFormat`].
    #[error("cannot tell what kind of picture {} should be; end its name in .svg or .png", .0.display())]
    UnknownFormat(PathBuf),
    /// The text would be unreadable at the number of pixels that a PNG is limited to.
    #[error("the figure is too large for a PNG; plot fewer things or write an .svg")]
    TooLarge,
    /// The PNG encoder failed.
    #[error("cannot encode the PNG: {0}")]
    Encoding(String),
}

/// The kinds of picture file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlotFormat {
    /// Scalable vector graphics.
    Svg,
    /// Pixels, at 300 to the inch.
    Png,
}

impl PlotFormat {
    /// The format that a file's extension names, in either case.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, PlotError> {
        let path = path.as_ref();
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("svg") => Ok(Self::Svg),
            Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(Self::Png),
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
