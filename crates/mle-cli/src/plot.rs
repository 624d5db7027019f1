//! The `--plot` option, and those that finish its figure.

use std::error::Error;
use std::path::{Path, PathBuf};

use mle_infer::FileKind;
use mle_report::figure::{AxisFinish, Figure, Finish, PlotFormat};

use crate::Failure;
use crate::embedded::session::{self, Asked};

#[derive(clap::Args)]
#[command(next_help_heading = "Plot")]
pub struct Plot {
    /// Draw the result in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = plot_file)]
    plot: Option<(PathBuf, PlotFormat)>,

    /// A title above it
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    title: Option<String>,

    /// The small print below it; "" leaves that out
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    note: Option<String>,

    /// The label of the horizontal axis
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    xlabel: Option<String>,

    /// The label of the vertical axis
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    ylabel: Option<String>,

    /// The ends of the horizontal axis; either may be left out
    #[arg(long, value_name = "LOW:HIGH", requires = "plot", allow_hyphen_values = true, value_parser = limits)]
    xlim: Option<[Option<f64>; 2]>,

    /// The ends of the vertical axis
    #[arg(long, value_name = "LOW:HIGH", requires = "plot", allow_hyphen_values = true, value_parser = limits)]
    ylim: Option<[Option<f64>; 2]>,

    /// Space an axis by logarithms
    #[arg(long, value_name = "AXIS", requires = "plot", value_parser = ["x", "y", "xy"])]
    log: Option<String>,

    /// The width and height in inches, as in 6.5x4, or with cm or mm after them
    #[arg(long, value_name = "WxH", requires = "plot", value_parser = inches)]
    plot_size: Option<[f64; 2]>,

    /// Mark where the data lie along a variable of --vary
    #[arg(long, requires = "plot")]
    rug: bool,
}

fn limits(text: &str) -> Result<[Option<f64>; 2], &'static str> {
    let end = |text: &str| {
        (!text.trim().is_empty())
            .then(|| text.trim().parse())
            .transpose()
            .ok()
    };
    let ends = text
        .split_once([':', ','])
        .and_then(|(low, high)| Some([end(low)?, end(high)?]));
    ends.ok_or("expected LOW:HIGH, as in 0:1, or one end, as in 0:")
}

fn inches(text: &str) -> Result<[f64; 2], &'static str> {
    let units = [("in", 1.0), ("cm", 2.54), ("mm", 25.4), ("", 1.0)];
    let size = units.into_iter().find_map(|(unit, per_inch)| {
        let (width, height) = text.strip_suffix(unit)?.split_once(['x', ','])?;
        let length = |text: &str| Some(text.trim().parse::<f64>().ok()? / per_inch);
        Some([length(width)?, length(height)?])
    });
    size.ok_or("expected WIDTHxHEIGHT, as in 6.5x4 or 16x10cm")
}

fn plot_file(text: &str) -> Result<(PathBuf, PlotFormat), Box<dyn Error + Send + Sync>> {
    let format = PlotFormat::from_path(Path::new(text))?;
    kind(format).check(text)?;
    Ok((text.into(), format))
}

fn kind(format: PlotFormat) -> FileKind {
    match format {
        PlotFormat::Svg => FileKind::new("an SVG plot", b"<svg "),
        PlotFormat::Png => FileKind::new("a PNG plot", b"\x89PNG"),
        // A paper is a PDF too, and must not pass for a plot.
        PlotFormat::Pdf => FileKind::new("a PDF plot", mle_report::figure::PDF_BEGINNING),
    }
}

impl Plot {
    pub fn is_wanted(&self) -> bool {
        self.plot.is_some()
    }

    fn finish(&self) -> Finish {
        let axis = |name, label: &Option<String>, limits: Option<_>| AxisFinish {
            label: label.clone(),
            limits: limits.unwrap_or_default(),
            log: self.log.as_ref().is_some_and(|axes| axes.contains(name)),
        };
        Finish {
            title: self.title.clone(),
            note: self.note.clone(),
            size: self.plot_size,
            axes: [
                axis('x', &self.xlabel, self.xlim),
                axis('y', &self.ylabel, self.ylim),
            ],
            rug: self.rug,
        }
    }

    /// Writes the figure, if one was asked for.
    pub fn draw(&self, figure: impl FnOnce() -> Result<Figure, Failure>) -> Result<(), Failure> {
        let is_kept = session::wants(Asked::Figure);
        // A form that is made later must not write the file again.
        let file = self.plot.as_ref().filter(|_| !session::is_replay());
        if file.is_none() && !is_kept {
            return Ok(());
        }
        let figure = figure();
        if is_kept {
            session::with(|session| session.figure = Some(figure.clone()));
        }
        let Some((path, format)) = file else {
            return Ok(());
        };
        let bytes = self.render(figure?)?;
        Ok(kind(*format).write(path, |out| out.write_all(&bytes))?)
    }

    /// The finished figure, in the format of the file.
    pub fn render(&self, figure: Figure) -> Result<Vec<u8>, Failure> {
        let format = self.plot.as_ref().map_or(PlotFormat::Svg, |own| own.1);
        let figure = figure.finish(&self.finish());
        (figure.and_then(|figure| figure.render(format)))
            .map_err(|error| Failure::bad_input("bad_plot", error))
    }
}
