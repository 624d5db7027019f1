//! What absorbed effects and a logit's strata do not allow.

use mle_data::Place;

use crate::setting::{PSU, Setting};

/// Why a model with `fe()` or a logit with `strata()` is refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum AbsorbedError {
    #[error(
        "{option} needs a parameter for each level; write factor() in place of fe() or strata()"
    )]
    Option { option: Setting },

    #[error(
        "`{family}` has a set of coefficients for each outcome, and fe() absorbs the effects of one equation; write factor() instead"
    )]
    SeveralEquations { family: String },

    #[error(
        "{option} needs `{column}` to be the same throughout each stratum of `{strata}`, but it differs at {place}"
    )]
    AcrossStrata {
        option: Setting,
        column: String,
        strata: String,
        place: Place,
    },

    #[error(
        "a stratum of `{strata}` has {count} observations, and the limit is {limit}; with so many, fe({strata}) has no bias to speak of"
    )]
    LargeStratum {
        strata: String,
        count: u64,
        limit: u64,
    },

    #[error(
        "`{column}` is `{level}` at {place}, a level that the fit never saw, so it has no effect to predict with"
    )]
    NewLevel {
        column: String,
        level: String,
        place: Place,
    },

    #[error(
        "a logit with strata() has no intercepts, and so no probabilities; it gives odds ratios such as exp(x), where fe() or random effects give probabilities"
    )]
    NoIntercepts,

    #[error(
        "`{first}` and `{second}` cannot be compared: their likelihoods are not conditional on the same strata"
    )]
    OtherStrata { first: String, second: String },

    #[error(
        "the rows of a stratum of `{strata}` act together, so a survey design needs {PSU} to hold whole strata; {PSU} {strata} is one way"
    )]
    StrataNeedPsus { strata: String },

    #[error("{what} needs a parameter for each level; write factor() in place of fe()")]
    NeedsLevels { what: &'static str },
}
