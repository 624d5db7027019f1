//! Why there is no posterior.

use std::ops::RangeInclusive;

use mle_infer::Caveat;
use mle_infer::setting::{ACCEPTANCE, DRAWS, PRIOR, WARMUP};

/// Why there is no posterior.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BayesError {
    #[error(
        "the sampler takes {} {what}, not {count}",
        crate::error::in_words(allowed)
    )]
    Count {
        what: &'static str,
        count: usize,
        allowed: RangeInclusive<usize>,
    },

    #[error("the acceptance rate is a number between 0 and 1, such as 0.95")]
    BadAcceptance,

    #[error("a Normal update needs {0}")]
    BadUpdate(&'static str),

    #[error("{0}, so its likelihood is no basis for a posterior; fit it again without that")]
    NoLikelihood(Caveat),

    #[error("`{0}` is not a prior; write one as in \"educ ~ normal(0, 1)\"")]
    NotAPrior(String),

    #[error("there is no equation `{name}`; the model has {known}")]
    UnknownEquation { name: String, known: String },

    #[error("`{0}` is given two priors")]
    TwoPriors(String),

    #[error("`{parameter}` is {why}, so it has no prior or posterior")]
    NotFree {
        parameter: String,
        why: &'static str,
    },

    #[error(
        "the constraints tie together {0}, whose priors have bounds; bound only as many as are free"
    )]
    TiedBounds(String),

    #[error(
        "the posterior is improper: the likelihood does not fall to zero along {parameters}, as \
         with separation or a boundary, and the prior is flat; give a proper one, such as {PRIOR} \
         \"{example} ~ normal(0, 2.5)\""
    )]
    Improper { parameters: String, example: String },

    #[error("the posterior has no mode to start from; {advice}")]
    NoMode { advice: String },

    #[error("a chain could not go on: {0}")]
    ChainFailed(String),

    #[error(
        "the chains have not mixed: {evidence}; try more {WARMUP} and {DRAWS}, a higher \
         {ACCEPTANCE}, or tighter priors"
    )]
    NotMixed { evidence: String },
}

impl BayesError {
    /// Whether the input is sound, but gives no posterior.
    pub(crate) fn is_no_estimate(&self) -> bool {
        matches!(self.code(), "improper_posterior" | "not_mixed")
    }

    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::Count { .. } | Self::BadAcceptance | Self::BadUpdate(_) => "usage",
            Self::NoLikelihood(_) => "no_likelihood",
            Self::Improper { .. } | Self::NoMode { .. } => "improper_posterior",
            Self::ChainFailed(_) | Self::NotMixed { .. } => "not_mixed",
            _ => "bad_prior",
        }
    }
}
