use mle_sim::{Effects, EffectsQuery};

use crate::input::SavedModel;
use crate::options::{Confidence, Quantity, Unset};
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Give each variable's average effect, through every term and equation that it enters
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle effects work.json --plot effects.svg
  mle effects work.json educ exper --by city --set kidslt6=0
  mle effects wage.json --quantity variance"#)]
pub struct Arguments {
    #[command(flatten)]
    model: SavedModel,

    /// The variables [default: all]
    variables: Vec<String>,

    /// Average within each group of rows that share a value of this column
    #[arg(long, value_name = "COL")]
    by: Option<String>,

    /// First give variables these values in every row, as in age=40,region=north
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    set: Vec<String>,

    /// Give elasticities: the `average` of the rows' own, or the `aggregate` one of their total
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "average")]
    elasticity: Option<mle_sim::Elasticity>,
    #[command(flatten)]
    unset: Unset,

    #[command(flatten)]
    quantity: Quantity,

    #[command(flatten)]
    confidence: Confidence,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.model.load()?;
        let mut query = Effects::of(&fit)
            .others(self.unset.others)
            .level(self.confidence.level);
        query = self.variables.iter().fold(query, EffectsQuery::variable);
        query = self.unset.over.into_iter().fold(query, EffectsQuery::over);
        query = self
            .elasticity
            .into_iter()
            .fold(query, EffectsQuery::elasticity);
        query = self.by.iter().fold(query, EffectsQuery::by);
        query = self.set.iter().fold(query, EffectsQuery::set);
        query = self
            .quantity
            .asked
            .iter()
            .fold(query, EffectsQuery::quantity);
        let effects = query.run()?;
        warn(&effects.warnings);
        self.plot
            .draw(|| Ok(mle_report::effects_figure(&effects)))?;
        output.print(|| Ok(&effects), || Ok(mle_report::effects(&effects)))
    }
}
