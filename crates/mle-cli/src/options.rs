//! Options that mean the same in several commands.

use mle_infer::Level;
use mle_sim::{EffectsQuery, Others, Over, Slope};

#[derive(clap::Args)]
pub struct Confidence {
    /// The confidence level of intervals
    #[arg(long, default_value = "0.95")]
    pub level: Level,
}

#[derive(clap::Args)]
pub struct Quantity {
    /// A quantity that the family offers, or an expression over equations and columns
    #[arg(long = "quantity", value_name = "EXPR", allow_hyphen_values = true)]
    pub asked: Option<String>,
}

#[derive(clap::Args)]
pub struct Scenario {
    /// Give variables values in every row, as in age=40,region=north; a number may also be mean,
    /// median, min, max, a percentile such as p25, or an expression such as age+1
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    pub set: Vec<String>,

    /// The variables that are not set: `observed` in each row, or at their `mean` or `median`
    #[arg(long, default_value = "observed", value_name = "HOW")]
    pub others: Others,

    /// With --trials, what counts equally in an average: `rows` or `trials`
    #[arg(long, value_name = "UNITS")]
    pub over: Option<Over>,
}

/// The items of some lists such as `a,interaction(b, c)`.
pub fn items(lists: &[String]) -> Vec<String> {
    let items = lists
        .iter()
        .flat_map(|list| mle_expr::syntax::split_list(list));
    items.map(str::to_owned).collect()
}

/// What an average effect is of.
#[derive(clap::Args)]
pub struct Asked {
    #[command(flatten)]
    scenario: Scenario,

    #[command(flatten)]
    quantity: Quantity,

    /// Give elasticities: the `average` of the rows' own, the `aggregate` one of their total, or
    /// the semi-elasticities `eydx` and `dyex`
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "average")]
    elasticity: Option<Slope>,
}

impl Asked {
    pub fn of<'f>(&self, query: EffectsQuery<'f>) -> EffectsQuery<'f> {
        let Scenario { set, others, over } = &self.scenario;
        let query = set.iter().fold(
            query
                .others(*others)
                .slope(self.elasticity.unwrap_or_default()),
            EffectsQuery::set,
        );
        let query = over.iter().copied().fold(query, EffectsQuery::over);
        (self.quantity.asked.iter()).fold(query, EffectsQuery::quantity)
    }
}
