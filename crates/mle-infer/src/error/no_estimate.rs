//! Sound input for which the data give no estimate.

/// Why the data give no estimate.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NoEstimate {
    #[error(
        "the search did not converge in {iterations} iterations; try other starting values with --start, or a simpler model"
    )]
    NotConverged { iterations: usize },

    #[error(
        "the log-likelihood grows without limit, so it has no maximum; check its signs, and whether the model fits some rows exactly"
    )]
    Unbounded,

    #[error("the log-likelihood is not finite at the starting values; give others with --start")]
    BadStart,

    #[error("`{term}` is too large to compute with; rescale it")]
    Overflow { term: String },

    #[error(
        "the rows' scores do not vary in every direction, so this covariance does not exist; use --vcov hessian"
    )]
    SingularScores,
}

impl NoEstimate {
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::NotConverged { .. } | Self::BadStart | Self::Overflow { .. } => "not_converged",
            Self::Unbounded => "unbounded",
            Self::SingularScores => "not_identified",
        }
    }
}
