use mle_dist::DEFAULT_SEED;
use mle_sim::{DEFAULT_DRAWS, Simulation, SimulationQuery};

use crate::input::SavedModel;
use crate::options::{Confidence, Quantity, Scenario};
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Simulate expected values, predicted values and their differences under scenarios
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle sim work.json --set kidslt6=0 --versus kidslt6=1
  mle sim work.json --vary educ=8:17 --vary kidslt6=0,1 --plot educ.svg
  mle sim work.json --each --plot differences.svg
  mle sim mode.json --versus "cost[air]=cost*1.1""#)]
pub struct Arguments {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    scenario: Scenario,

    /// Compare with a scenario that has these values instead: the difference and the ratio
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    versus: Vec<String>,

    /// Make that comparison again with these values: the second difference
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    across: Vec<String>,

    /// Run a variable over a=LOW:HIGH[:STEP], a=1,2,5, or all of a; a second --vary gives a line
    /// for each of its values
    #[arg(long, value_name = "GRID", allow_hyphen_values = true)]
    vary: Vec<String>,

    /// Give every variable's first difference: base to each level, 0 to 1, or mean to mean + 1 sd
    #[arg(long)]
    each: bool,

    #[command(flatten)]
    quantity: Quantity,

    /// The number of draws of the parameters
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DRAWS)]
    draws: usize,

    /// The seed of the draws
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,

    #[command(flatten)]
    confidence: Confidence,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.model.load()?;
        let mut query = Simulation::of(&fit)
            .others(self.scenario.others)
            .over(self.scenario.over.unwrap_or_default())
            .draws(self.draws)
            .seed(self.seed)
            .level(self.confidence.level);
        query = self.scenario.set.iter().fold(query, SimulationQuery::set);
        query = self.versus.iter().fold(query, SimulationQuery::versus);
        query = self.across.iter().fold(query, SimulationQuery::across);
        query = self.vary.iter().fold(query, SimulationQuery::vary);
        query = self
            .quantity
            .asked
            .iter()
            .fold(query, SimulationQuery::quantity);
        if self.each {
            query = query.each_variable();
        }
        let simulation = query.run()?;
        warn(&simulation.warnings);
        let labelled = simulation.clone().labelled(&fit);
        self.plot
            .draw(|| Ok(mle_report::simulation_figure(&labelled)))?;
        let shown = if output.is_for_programs() {
            &simulation
        } else {
            &labelled
        };
        output.print(|| Ok(shown), || Ok(mle_report::simulation(shown)))
    }
}
