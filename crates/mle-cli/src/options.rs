//! Options that mean the same in several commands.

use mle_infer::Level;
use mle_sim::{Others, Over};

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
pub struct Unset {
    /// The variables that are not set: `observed` in each row, or at their `mean`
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
