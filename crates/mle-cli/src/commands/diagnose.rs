use mle_dist::DEFAULT_SEED;
use mle_infer::Level;
use mle_sim::diagnose::Checks;

use crate::input::SavedModel;
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Check a model against its data: residuals, coverage, calibration, cross-validation
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle diagnose work.json --plot checks.png
  mle diagnose hours.json --folds 10 --level 0.8")]
pub struct Arguments {
    #[command(flatten)]
    saved: SavedModel,

    /// The folds of the cross-validation, or 0 to skip it [default: 5]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,

    /// The level of the prediction intervals [default: 0.95]
    #[arg(long)]
    level: Option<Level>,

    /// The seed of the randomised residuals and the folds
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.saved.load()?;
        let checks = Checks::new()
            .level(self.level.unwrap_or_default())
            .seed(self.seed);
        let found = self
            .folds
            .into_iter()
            .fold(checks, Checks::folds)
            .run(&fit)?;
        if self.level.is_some() && found.coverage.is_none() && found.survival.is_none() {
            return Err(Failure::usage(
                "this model's response has no prediction intervals; leave out --level",
            ));
        }
        warn(&found.warnings);
        self.plot
            .draw(|| Ok(mle_report::diagnosis_figure(&found)))?;
        output.print(|| Ok(&found), || Ok(mle_report::diagnosis(&found)))
    }
}
