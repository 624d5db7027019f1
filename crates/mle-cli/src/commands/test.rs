use mle_infer::Hypothesis;

use crate::input::SavedModel;
use crate::output::warn;
use crate::{Failure, Output};

/// Test restrictions on a saved model: Wald, likelihood ratio and Lagrange multiplier
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle test work.json "exper = 0, I(exper^2) = 0"
  mle test work.json "-exper/(2*I(exper^2)) = 25"
  mle test work.json --term exper"#)]
pub struct Arguments {
    #[command(flatten)]
    saved: SavedModel,

    /// Equations in the parameters, linear or not, such as "a = 0, [zero]b = 2*c"
    #[arg(allow_hyphen_values = true, required_unless_present = "term")]
    restrictions: Option<String>,

    /// Test that every coefficient of this variable, factor or term is zero; may be repeated
    #[arg(long, value_name = "NAME")]
    term: Vec<String>,

    /// Make only the Wald test, which needs no data
    #[arg(long, conflicts_with = "data")]
    wald: bool,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let written = self.restrictions.as_deref().map(Hypothesis::from);
        let hypothesis = written
            .into_iter()
            .chain(self.term.iter().map(Hypothesis::term))
            .reduce(Hypothesis::and)
            .ok_or_else(|| Failure::usage("give restrictions or --term"))?;
        let fit = self.saved.load()?;
        let tests = if self.wald {
            fit.wald(hypothesis)?
        } else {
            fit.test(hypothesis)?
        };
        warn(&tests.warnings);
        output.print(|| Ok(&tests), || Ok(mle_report::tests(&tests)))
    }
}
