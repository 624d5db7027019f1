//! Options that conflict, or cannot apply.

use std::ops::RangeInclusive;

use crate::setting::{
    ALT, CLASSES, CLUSTER, FIRTH, FREQUENCY_WEIGHTS, ID, LEVELS, MEMBERSHIP, PANEL,
    PRECISION_WEIGHTS, QUASI, REPLICATES, SAMPLING_WEIGHTS, SEED, STARTS, Setting, TIME, TRIALS,
    TWO_STEP, VCOV, WIDE,
};

/// Why options are refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SpecError {
    #[error("`{family}` does not take {option}")]
    UnusedOption { family: String, option: Setting },

    #[error("{option} must be a number from {} to {}", allowed.start(), allowed.end())]
    OutOfRange {
        option: Setting,
        allowed: RangeInclusive<usize>,
    },

    #[error(
        "a choice model reads a row for each chooser and alternative; name the chooser's column with {ID}, and the alternative's with {ALT}. For a row for each chooser, give {WIDE}"
    )]
    NoChooser,

    #[error("{LEVELS} names a level twice: `{level}`")]
    RepeatedLevel { level: String },

    #[error(
        "{FREQUENCY_WEIGHTS} cannot be used with {SAMPLING_WEIGHTS}; give the one kind that the weights are"
    )]
    BothWeights,

    #[error(
        "{SEED} would change nothing, because nothing in this fit is random; leave it out. It seeds the bootstrap, {STARTS}, the random optimizers and simulated probabilities"
    )]
    IdleSeed,

    #[error("{MEMBERSHIP} needs {CLASSES}, with 2 or more")]
    IdleMembership,
    #[error("a mixture is fitted by plain maximum likelihood; leave out {TWO_STEP} and {FIRTH}")]
    MixtureEstimator,
    #[error(
        "{PANEL} and {TIME} only order the rows for lag(), lead() and diff(), and the model has none; for a panel's units, write fe(id) or (1 | id), or use {CLUSTER}"
    )]
    IdleTime,

    #[error("{option} belongs to a survey's design, so it needs {needed}")]
    PartOfDesign { option: Setting, needed: Setting },

    #[error("a survey's design gives the covariance; leave out {other}")]
    DesignExcludes { other: Setting },

    #[error("{PRECISION_WEIGHTS} is for `normal`, where it divides each row's variance")]
    PrecisionFamily,

    #[error("{REPLICATES} needs {VCOV} bootstrap")]
    IdleReplicates,

    #[error("the covariance is one of hessian, opg, robust and bootstrap")]
    UnknownVcov { name: String },

    #[error("{CLUSTER} takes up to three columns, and has {count}")]
    TooManyClusterings { count: usize },

    #[error(
        "with {cause} the covariance must be the robust or the bootstrap one; leave out {VCOV}"
    )]
    NeedsSandwich { cause: Setting },

    #[error("the bootstrap resamples clusters in one way only; for more, use {VCOV} robust")]
    TwoWayBootstrap,

    #[error(
        "{QUASI} says nothing of the response's distribution, which {TRIALS}, {FIRTH} and {CLASSES} need; for shares of known totals, weight the rows"
    )]
    QuasiExcludes,

    #[error("a covariance of your own goes to `maximize_with`")]
    NoOwnCovariance,

    #[error("a covariance of your own goes with no other")]
    SecondCovariance,

    #[error("{TWO_STEP} is for `heckman` only")]
    TwoStepFamily,

    #[error(
        "{TWO_STEP} makes no search for a maximum, so it does not take {other}; leave out one of them"
    )]
    TwoStepExcludes { other: Setting },

    #[error("{TWO_STEP} has Heckman's corrected covariance, or else {VCOV} robust or {CLUSTER}")]
    TwoStepCovariance,

    #[error("{TWO_STEP} needs a constant sigma and rho; leave out the formula's parts after `|`")]
    TwoStepParts,

    #[error("{FIRTH} is for logit, probit and cloglog, with no second equation after `|`")]
    FirthFamily,

    #[error("{FIRTH} has its own search; leave out {other}")]
    FirthExcludes { other: Setting },

    #[error("{FIRTH} does not go with {VCOV} bootstrap; use {VCOV} robust")]
    FirthBootstrap,
}
