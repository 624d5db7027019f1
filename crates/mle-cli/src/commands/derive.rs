use crate::input::SavedModel;
use crate::options::Confidence;
use crate::output::warn;
use crate::{Failure, Output};

/// Estimate any function of a saved model's parameters, by the delta method
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle derive work.json "-exper/(2*I(exper^2))"
  mle derive hours.json "educ / exp([log_sigma](Intercept))""#)]
pub struct Arguments {
    #[command(flatten)]
    saved: SavedModel,

    /// A function of the parameters
    #[arg(allow_hyphen_values = true)]
    expression: String,

    #[command(flatten)]
    confidence: Confidence,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let derived = self
            .saved
            .load()?
            .derive(&self.expression, self.confidence.level)?;
        warn(&derived.warnings);
        output.print(|| Ok(&derived), || Ok(mle_report::derived(&derived)))
    }
}
