//! The `--plot` option.

use std::error::Error;
use std::path::{Path, PathBuf};

use mle_infer::FileKind;
use mle_report::{Figure, PlotFormat};

use crate::Failure;

#[derive(clap::Args)]
pub struct Plot {
    /// Draw the result in an .svg or .png file
    #[arg(long, value_name = "FILE", value_parser = plot_file)]
    plot: Option<(PathBuf, PlotFormat)>,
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
    }
}

impl Plot {
    pub fn is_wanted(&self) -> bool {
        self.plot.is_some()
    }

    /// Writes the figure, if one was asked for.
    pub fn draw(&self, figure: impl FnOnce() -> Result<Figure, Failure>) -> Result<(), Failure> {
        let Some((path, format)) = &self.plot else {
            return Ok(());
        };
        let bytes = figure()?
            .render(*format)
            .map_err(|error| Failure::bad_input("bad_plot", error))?;
        Ok(kind(*format).write(path, |out| out.write_all(&bytes))?)
    }
}
