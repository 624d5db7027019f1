use crate::presentation::Presentation;
use crate::{Failure, Output};

/// Show a saved model again, as `mle fit` did
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle show work.json
  mle show work.json --ratios --keep educ,exper --level 0.9")]
pub struct Arguments {
    /// A model saved by `mle fit --save`
    model: std::path::PathBuf,

    #[command(flatten)]
    presentation: Presentation,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        self.presentation
            .show(crate::input::load(&self.model)?, output, ())
    }
}
