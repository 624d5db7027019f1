//! Specifications that cannot be carried out.

use mle_data::Place;

use super::did_you_mean;
use crate::setting::{
    ENDOGENOUS, FREQUENCY_WEIGHTS, LEVELS, NOMINAL, SAMPLING_WEIGHTS, SECOND, Setting, TEST,
    UNWEIGHTED, worded,
};

/// Why a specification cannot be carried out.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ModelError {
    #[error(transparent)]
    Optimizer(mle_optim::Error),

    #[error("`{formula}` needs {what} on the left of `~`")]
    NoLeftSide { formula: String, what: &'static str },

    #[error("`{formula}` cannot have parts separated by `|`")]
    OnePartOnly { formula: String },

    #[error(
        "`{column}` is {value} at {place}, but for `{family}` it must be {}",
        worded(expected)
    )]
    OutsideSupport {
        column: String,
        value: String,
        place: Place,
        family: String,
        expected: &'static str,
    },

    #[error(
        "`{column}` is {value} at {place}, but it must be {}",
        worded(expected)
    )]
    BadValue {
        column: String,
        value: String,
        place: Place,
        expected: &'static str,
    },

    #[error("`{column}` holds text, such as `{example}`, but {needed}")]
    NotNumeric {
        column: String,
        example: String,
        needed: &'static str,
    },

    #[error("`{column}` has {count} distinct values ({examples}), but {needed}")]
    LevelCount {
        column: String,
        count: usize,
        examples: String,
        needed: String,
    },

    #[error(
        "`{column}` is text, so its order is unknown; list its levels from lowest to highest with {LEVELS} (they are {levels})"
    )]
    UnknownOrder { column: String, levels: String },

    #[error(
        "{option} names `{level}`, but no row used has that value of `{column}`{}",
        did_you_mean(nearest)
    )]
    AbsentLevel {
        option: Setting,
        level: String,
        column: String,
        nearest: Option<String>,
    },

    #[error(
        "`{column}` is the same in every row used, but a selection model needs both selected and unselected rows"
    )]
    NoSelection { column: String },

    #[error(
        "no row used ends in a failure, so there is nothing to compare; the event's column is 1 for a failure"
    )]
    NoFailures,

    #[error(
        "a Cox model says nothing of time {time}, since no row was followed past {last}; ask about an earlier time, or fit a parametric family"
    )]
    PastFollowUp { time: String, last: String },

    #[error(
        "`{column}` and the response each explain the other, which no joint distribution allows; keep one direction"
    )]
    Simultaneous { column: String },

    #[error(
        "`{column}` explains the other outcome, so it must come first; swap the main formula with that of {SECOND}"
    )]
    SecondComesFirst { column: String },

    #[error(
        "{ENDOGENOUS} explains `{column}`, which is not a regressor of the main formula; add it there"
    )]
    NotARegressor { column: String },

    #[error(
        "`{column}` has no instrument, so its effect is not identified; add to {ENDOGENOUS} a term that the main formula lacks"
    )]
    NoInstrument { column: String },

    #[error("the terms of {NOMINAL} need their intercept, which is the cut points")]
    NominalWithoutIntercept,

    #[error(
        "`{term}` is in the formula and in {NOMINAL}, whose slopes take the place of its own; leave it out of the formula"
    )]
    NominalTwice { term: String },

    #[error(
        "the file has SPSS's WEIGHT BY switched on; pass {FREQUENCY_WEIGHTS} {column} to count rows as SPSS does, {SAMPLING_WEIGHTS} {column} if they are survey weights, or {UNWEIGHTED}"
    )]
    WeightedFile { column: String },

    #[error("no rows are left to fit: {}", .0.why_none_are_left())]
    NoRows(Box<crate::Dropped>),

    #[error("an amount of memory is a number with a unit, such as 500M or 8G")]
    BadMemory,

    #[error("the data file changed during the fit")]
    FileChanged,

    #[error(
        "the clusters must have one key for each row, but `{column}` has {found} for {expected}"
    )]
    ClusterLength {
        column: String,
        found: usize,
        expected: usize,
    },

    #[error("there must be one value for each parameter, but there are {found} for {expected}")]
    ValueCount { found: usize, expected: usize },

    #[error("this likelihood gives no scores of its units, which this covariance needs")]
    NoScores,

    #[error("this likelihood cannot be reweighted, which the bootstrap needs")]
    NoResamples,

    #[error("`{column}` has only one cluster in the rows used; clustered errors need many")]
    OneCluster { column: String },

    #[error(
        "the model has {count} parameters; the limit is {limit}. Absorb a factor of many levels, as in fe(g)"
    )]
    TooManyParameters { count: usize, limit: usize },

    #[error(
        "the constraint `{constraint}` is not linear in the parameters; {TEST} takes nonlinear restrictions"
    )]
    NonlinearConstraint { constraint: String },

    #[error("`{constraint}` is contradictory: it cannot hold together with the other restrictions")]
    Contradiction { constraint: String },

    #[error("`{term}` was omitted from the model, so it has no estimate")]
    Omitted { term: String },

    #[error("a confidence level is a number between 0 and 1, such as 0.95")]
    BadLevel,
}
