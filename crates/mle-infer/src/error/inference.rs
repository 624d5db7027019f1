//! Tests, profiles and comparisons that would not be valid.

use super::did_you_mean;
use crate::Caveat;
use crate::setting::{FIT, WHERE};

/// Why a test, a profile or a comparison is refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum InferenceError {
    #[error(
        "{0}, so its likelihood is no basis for inference; use Wald tests and the intervals of {FIT}"
    )]
    NoLikelihood(Caveat),

    #[error("this is not the likelihood that the estimate maximises")]
    OtherLikelihood,

    #[error("`{term}` is fixed by the model's constraints; fit the model without them first")]
    Fixed { term: String },

    #[error(
        "there is nothing to test: the model is the same without {terms}, because of the collinear {omitted}; fit it without the other terms that explain the same thing"
    )]
    Absorbed { terms: String, omitted: String },

    #[error(
        "`{term}` has no finite estimate, so only a linear restriction on it can be tested, and only by the likelihood"
    )]
    Infinite { term: String },

    #[error(
        "there is no test of {restrictions}: an infinite estimate rules out Wald's, and no maximum was found under the restrictions; test fewer of them together"
    )]
    NoTest { restrictions: String },

    #[error("`{text}` does not vary with any estimated parameter")]
    Constant { text: String },

    #[error("`{text}` has no finite value or slope at the estimates")]
    NotFinite { text: String },

    #[error(
        "no estimated term of the model involves `{name}`{}",
        did_you_mean(nearest)
    )]
    UnknownTerm {
        name: String,
        nearest: Option<String>,
    },

    #[error(
        "`{restriction}` is redundant: it follows from the other restrictions or the model's constraints; leave it out"
    )]
    Redundant { restriction: String },

    #[error(
        "`{restriction}` is redundant or contradictory: it restricts only what the other restrictions do; leave it out"
    )]
    Overlapping { restriction: String },

    #[error("no parameter values were found at which {restrictions} can hold")]
    Unattainable { restrictions: String },

    #[error(
        "no test of {restrictions} is chi-squared, because the restrictions lose their slope or their independence where they hold; write them more simply, as a = 0 for a^2 = 0"
    )]
    Irregular { restrictions: String },

    #[error(
        "under {restrictions} other parameters are not identified, so no test of it is chi-squared"
    )]
    Unidentified { restrictions: String },

    #[error("nonlinear restrictions can involve {limit} parameters, and these involve {count}")]
    TooManyInvolved { count: usize, limit: usize },

    #[error(
        "{count} restrictions cannot be tested together with only {clusters} clusters, because the covariance has too low a rank; test at most {}", clusters - 1
    )]
    TooFewClusters { count: usize, clusters: usize },

    #[error(
        "the covariance has too low a rank: it leaves `{text}` no variance of its own, as happens with few clusters or replicates"
    )]
    LowRank { text: String },

    #[error("there is no test of {restrictions}: {why}")]
    Withheld { restrictions: String, why: String },

    #[error("a surface needs two parameters that can vary apart from each other")]
    NotAPlane,

    #[error("a surface has from {least} to {most} points on a side")]
    GridSize { least: usize, most: usize },

    #[error("the models cannot be compared, because {first} and {second} {difference}")]
    Incomparable {
        first: String,
        second: String,
        difference: Difference,
    },

    #[error("{model} was estimated in two steps, so it has no likelihood to compare")]
    NothingToCompare { model: String },
}

/// How two models' data differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Difference {
    #[error(
        "use different rows ({0} and {1} of them); fit both to the same rows, choosing them with {WHERE}"
    )]
    Rows(usize, usize),

    #[error("weight the rows differently")]
    Weights,

    #[error("have different responses; a transformed response is a different one")]
    Response,

    #[error("censor the response differently")]
    Censoring,

    #[error(
        "have likelihoods of different kinds: one gives the response a density and the other a probability"
    )]
    Measure,

    #[error("have likelihoods of different kinds: Cox's is a partial one")]
    Partial,

    #[error("have different risk sets; give both the same strata, entries and rule for ties")]
    RiskSets,

    #[error("explain different second outcomes, or only one of them explains such")]
    Second,
}

impl InferenceError {
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::NoLikelihood(_) | Self::NothingToCompare { .. } => "no_likelihood",
            Self::OtherLikelihood | Self::Incomparable { .. } => "incomparable",
            Self::TooFewClusters { .. } | Self::LowRank { .. } | Self::Withheld { .. } => {
                "low_rank"
            }
            Self::NotAPlane | Self::GridSize { .. } => "bad_surface",
            _ => "bad_hypothesis",
        }
    }
}
