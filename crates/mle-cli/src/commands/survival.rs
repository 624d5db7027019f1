use mle_sim::{Curve, Others, SurvivalCurves, SurvivalQuery};

use crate::input::SavedModel;
use crate::options::Confidence;
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Give a duration model's survival curves or hazards over time, with bands, by scenario
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle survival prison.json --vary workprg=0,1 --plot curves.svg
  mle survival prison.json --set age=300 --times 12,24,48 --curve cumulative_hazard")]
pub struct Arguments {
    #[command(flatten)]
    model: SavedModel,
    /// What to show: survival, cdf, hazard or cumulative_hazard
    #[arg(long, value_name = "KIND", default_value = "survival")]
    curve: Curve,
    /// The times, as in 12,24,52 or LOW:HIGH[:STEP] [default: all of the follow-up]
    #[arg(long, value_name = "GRID", allow_hyphen_values = true)]
    times: Option<String>,
    /// Give variables these values in every row, as in age=40,region=north
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    set: Vec<String>,
    /// Give a curve for each value of a variable: a=1,2,5, a=LOW:HIGH[:STEP], or all of a
    #[arg(long, value_name = "GRID", allow_hyphen_values = true)]
    vary: Option<String>,
    /// The variables that are not set: `observed` in each row, or at their `mean`
    #[arg(long, default_value = "observed", value_name = "HOW")]
    others: Others,
    #[command(flatten)]
    confidence: Confidence,
    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.model.load()?;
        let mut query = SurvivalCurves::of(&fit)
            .curve(self.curve)
            .others(self.others)
            .level(self.confidence.level);
        query = self.times.iter().fold(query, SurvivalQuery::times);
        query = self.set.iter().fold(query, SurvivalQuery::set);
        query = self.vary.iter().fold(query, SurvivalQuery::vary);
        let curves = query.run()?;
        warn(&curves.warnings);
        self.plot
            .draw(|| Ok(mle_report::survival_figure(&curves)))?;
        output.print(|| Ok(&curves), || Ok(mle_report::survival(&curves)))
    }
}
