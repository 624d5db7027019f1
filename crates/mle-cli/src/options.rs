//! Options that mean the same in several commands.

use mle_infer::{Level, Weighting};
use mle_report::TableStyle;
use mle_sim::table::Tabulation;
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
    pub fn is_given(&self) -> bool {
        let Scenario { set, others, over } = &self.scenario;
        let is_usual = (*others, *over, self.elasticity) == Default::default();
        !(is_usual && set.is_empty() && self.quantity.asked.is_none())
    }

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

#[derive(clap::Args)]
pub struct By {
    /// Take each group of rows that share a value of this column by itself
    #[arg(long = "by", value_name = "COLUMN")]
    pub column: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rows and weights")]
pub struct Sample {
    /// Use only the rows where this holds, such as 'age >= 25 & sex == "female"'
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    pub condition: Option<String>,

    /// Each row stands for this whole number of identical observations
    #[arg(long, value_name = "COLUMN")]
    pub frequency_weights: Option<String>,

    /// Survey weights; in a fit they imply robust standard errors
    #[arg(long, value_name = "COLUMN")]
    pub sampling_weights: Option<String>,
}

impl Sample {
    pub fn weights(&self) -> Result<Option<(Weighting, &String)>, mle_infer::Error> {
        match (&self.frequency_weights, &self.sampling_weights) {
            (Some(_), Some(_)) => Err(mle_infer::SpecError::BothWeights.into()),
            (Some(column), None) => Ok(Some((Weighting::Frequency, column))),
            (None, column) => Ok(column.as_ref().map(|own| (Weighting::Sampling, own))),
        }
    }
}

/// Which terms of a model are shown, and on what scale.
#[derive(clap::Args)]
pub struct Terms {
    /// Show only these variables, terms or equations, as in educ,exper
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    keep: Vec<String>,

    /// Hide these variables, terms or equations
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    drop: Vec<String>,

    /// Show odds, rate, time and other ratios, in the equations that have them
    #[arg(long)]
    ratios: bool,
}

impl Terms {
    pub fn is_given(&self) -> bool {
        self.ratios || !self.keep.is_empty() || !self.drop.is_empty()
    }

    pub fn of(&self, settings: Tabulation) -> Tabulation {
        let settings = self
            .keep
            .iter()
            .fold(settings.ratios(self.ratios), Tabulation::keep);
        self.drop.iter().fold(settings, Tabulation::drop)
    }
}

/// How a table for a paper looks.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The table")]
pub struct Look {
    /// Label a variable, a term or an equation; may be repeated
    #[arg(long, value_name = "NAME=TEXT", allow_hyphen_values = true)]
    pub label: Vec<String>,

    /// Ignore the labels of Stata and SPSS data
    #[arg(long)]
    pub no_data_labels: bool,

    /// The fewest significant digits to show [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=15))]
    digits: Option<u8>,

    /// Show exactly this many decimals
    #[arg(long, value_name = "N", conflicts_with = "digits", value_parser = clap::value_parser!(u8).range(0..=15))]
    decimals: Option<u8>,

    /// The caption; in LaTeX it makes the table a numbered float
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    caption: Option<String>,
}

impl Look {
    pub fn style(&self) -> TableStyle {
        let usual = TableStyle::default();
        TableStyle {
            digits: self.digits.unwrap_or(usual.digits),
            decimals: self.decimals,
            caption: self.caption.clone(),
            ..usual
        }
    }
}
