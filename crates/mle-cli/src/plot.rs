//! The `--plot` option.

use std::path::{Path, PathBuf};

use mle_report::{Figure, PlotFormat};

use crate::Failure;
use crate::output::protect_inputs;

#[derive(clap::Args)]
pub struct Plot {
    /// Draw the result in an .svg or .png file
    #[arg(long, value_name = "FILE", value_parser = plot_file)]
    plot: Option<(PathBuf, PlotFormat)>,
}

fn plot_file(text: &str) -> Result<(PathBuf, PlotFormat), mle_report::PlotError> {
    Ok((text.into(), PlotFormat::from_path(Path::new(text))?))
}

impl Plot {
    /// Writes the figure, if one was asked for, and never over one of the command's `inputs`.
    pub fn draw<'p>(
        &self,
        inputs: impl IntoIterator<Item = &'p Path>,
        figure: impl FnOnce() -> Result<Figure, Failure>,
    ) -> Result<(), Failure> {
        let Some((path, format)) = &self.plot else {
            return Ok(());
        };
        protect_inputs(path, inputs)?;
        let bytes = figure()?
            .render(*format)
            .map_err(|error| Failure::bad_input("bad_plot", error))?;
        Ok(mle_report::write_whole(path, bytes)?)
    }
}
