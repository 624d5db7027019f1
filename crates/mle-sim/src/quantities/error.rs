//! What can be wrong with a question about a quantity of interest.

use mle_expr::nearest;
use mle_infer::setting::{
    ACROSS, BY, DATA, DIFFERENCES, EACH, ELASTICITY, NEW, OTHERS, QUANTITY, SET, VARY, VERSUS,
};

use super::MAX_GRID_POINTS;

/// What is wrong with a quantity or a scenario.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum QuantityError {
    #[error(
        "{what} needs all the rows at once, and they are in partitions; gather them in one data frame and pass it as {DATA}"
    )]
    Partitioned { what: &'static str },

    #[error("`{name}` is not a variable of the model; {hint}")]
    UnknownVariable { name: String, hint: String },

    #[error("`{level}` is not a level of `{variable}` in the fit; {hint}")]
    UnknownLevel {
        variable: String,
        level: String,
        hint: String,
    },

    #[error("the model has no outcome `{name}`; {hint}")]
    UnknownOutcome { name: String, hint: String },

    #[error("unknown quantity `{name}`; {offers}")]
    UnknownQuantity { name: String, offers: String },

    #[error("the model defines no expected value, so say what you want with {QUANTITY}; {offers}")]
    NoExpectedValue { offers: String },

    #[error("cannot read `{text}`: {expected}")]
    Malformed {
        text: String,
        expected: &'static str,
    },

    #[error("`{variable}` is given two values at once")]
    SetTwice { variable: String },

    #[error(
        "`{variable}` is omitted from the fit as collinear, so the model does not say what changing it would do"
    )]
    NotEstimated { variable: String },

    #[error(
        "`{variable}` has an infinite coefficient, so it cannot be held at its mean; give it a value with {SET}"
    )]
    InfiniteAtMean { variable: String },

    #[error("the grid has more than the limit of {MAX_GRID_POINTS} points; take a longer step")]
    GridTooLarge,

    #[error("`{column}` has more than the limit of {most} groups")]
    TooManyGroups { column: String, most: usize },

    #[error("the number of draws must be from 2 to {most}, the limit for a model of this size")]
    Draws { most: usize },

    #[error("no row has a value in all of {columns}")]
    NoRows { columns: String },

    #[error("the model has no numbers of trials, so there is no average over trials")]
    NoTrials,

    #[error("the model has no variables, so there are no effects")]
    NoVariables,

    #[error("no variable is left to change")]
    NothingToChange,

    #[error("the other variables are `observed`, or at their `mean` or `median`")]
    UnknownOthers { name: String },

    #[error("an average is over `rows` or over `trials`")]
    UnknownOver { name: String },

    #[error("choice sets differ, so there is no average chooser; leave out {OTHERS} mean")]
    NoAverageChooser,

    #[error("at most two variables can be varied")]
    TooManyVaried { count: usize },

    #[error("{EACH} makes its own comparisons, so it takes neither {VERSUS} nor {VARY}")]
    EachCompares,

    #[error("{ACROSS} repeats a comparison, so it needs {VERSUS}")]
    NothingToRepeat,

    #[error("a numeric variable cannot be set to text")]
    NumberSetToText,

    #[error("`{family}` is no model of a duration, so it has no survival curve")]
    NoDuration { family: String },

    #[error(
        "there would be more than the limit of {most} curves; list a few values, as in age=20,40,60"
    )]
    TooManyCurves { most: usize },

    #[error(
        "`{variable}` takes only a few levels, so it has no elasticity; leave out {ELASTICITY} for its contrasts"
    )]
    NoElasticity { variable: String },

    #[error("the logsum is not offered with random or absorbed effects")]
    NoLogsum,

    #[error("an elasticity is `average` or `aggregate`, and a semi-elasticity is `eydx` or `dyex`")]
    UnknownSlope,

    #[error(
        "an effect is compared with the `first`, with the `previous`, or with `all` the others"
    )]
    UnknownPairing,

    #[error(
        "{DIFFERENCES} needs two effects to compare: name two variables, or use {BY} or {VARY}"
    )]
    NothingToCompare,

    #[error(
        "there are more differences than the limit of {most}; name fewer variables, or compare each with the first"
    )]
    TooManyDifferences { most: usize },

    #[error(
        "the imputations differ in their groups or their ranges, so their results do not line up; give {VARY} its values, and {BY} a column that was not imputed"
    )]
    ImputationsDiffer,

    #[error(
        "the imputations' rows cannot be matched; add a column `.id` that numbers the original rows, or predict for other rows with {NEW}"
    )]
    UnmatchedRows,

    #[error("the model has no response of its own; keep the column by its name")]
    NoResponse,

    #[error(
        "a residual is the response less its expected value, so there is none for another quantity, or for a response that may be censored or unselected"
    )]
    NoResidual,

    #[error("the table lacks rows that were fitted")]
    MissingRows,
}

impl QuantityError {
    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::UnknownVariable { .. } => "unknown_variable",
            Self::UnknownLevel { .. } | Self::UnknownOutcome { .. } => "unknown_level",
            Self::UnknownQuantity { .. } | Self::NoExpectedValue { .. } => "unknown_quantity",
            Self::GridTooLarge
            | Self::TooManyDifferences { .. }
            | Self::TooManyGroups { .. }
            | Self::Draws { .. } => "too_large",
            _ => "bad_scenario",
        }
    }
}

/// The likeliest of the `known` names, or else a list of them.
pub(super) fn hint<'k>(typed: &str, known: impl Iterator<Item = &'k str> + Clone) -> String {
    match nearest(typed, known.clone()) {
        Some(name) => format!("did you mean `{name}`?"),
        None if known.clone().next().is_none() => "it has none".to_owned(),
        None => format!("choose from {}", listed(known)),
    }
}

/// Names in backticks, cut short if there are many.
pub(super) fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    const MOST: usize = 12;
    let mut names = names.into_iter().map(|name| format!("`{}`", name.as_ref()));
    let shown = names.by_ref().take(MOST).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}
