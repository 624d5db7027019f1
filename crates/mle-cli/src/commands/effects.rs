use mle_sim::{Effects, EffectsQuery, Pairing};

use crate::input::SavedModel;
use crate::options::{Asked, By, Confidence};
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Give each variable's average effect, through every term and equation that it enters
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle effects work.json --plot effects.svg
  mle effects work.json educ exper --by city --set kidslt6=0
  mle effects work.json educ --vary age=30:60 --rug --plot interaction.pdf
  mle effects work.json educ --by city --differences
  mle effects wage.json --elasticity"#)]
pub struct Arguments {
    #[command(flatten)]
    model: SavedModel,

    /// The variables [default: all]
    variables: Vec<String>,

    #[command(flatten)]
    by: By,

    /// Give the effects at each value of a variable: a=LOW:HIGH[:STEP], a=1,2,5, or all of a
    #[arg(long, value_name = "GRID", allow_hyphen_values = true)]
    vary: Option<String>,

    /// Test differences between groups, or else between the values of --vary, or else between
    /// variables: each against the `first`, the `previous`, or `all` others [default: first]
    #[arg(long, value_name = "WITH", num_args = 0..=1, default_missing_value = "first")]
    differences: Option<Pairing>,

    #[command(flatten)]
    asked: Asked,

    #[command(flatten)]
    confidence: Confidence,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.model.load()?;
        let mut query = self
            .asked
            .of(Effects::of(&fit).level(self.confidence.level));
        query = self.variables.iter().fold(query, EffectsQuery::variable);
        query = self.by.column.iter().fold(query, EffectsQuery::by);
        query = self.vary.iter().fold(query, EffectsQuery::vary);
        query = self
            .differences
            .into_iter()
            .fold(query, EffectsQuery::differences);
        let effects = query.run()?;
        warn(&effects.warnings);
        let labelled = effects.clone().labelled(&fit);
        self.plot
            .draw(|| Ok(mle_report::effects_figure(&labelled)))?;
        let shown = if output.is_for_programs() {
            &effects
        } else {
            &labelled
        };
        output.print(|| Ok(shown), || Ok(mle_report::effects(shown)))
    }
}
