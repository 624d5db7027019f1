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

    #[error(
        "the fit is not at the highest maximum: the log-likelihood reaches {loglik:.4} elsewhere; fit the model again with --start \"{start}\""
    )]
    NotHighest { loglik: f64, start: String },

    #[error(
        "{failed} of {replicates} bootstrap replicates have no maximum, as happens when a term rests on a few rows; simplify the model, or use --vcov robust"
    )]
    BootstrapFailed { failed: usize, replicates: usize },

    #[error(
        "`{term}` has no finite estimate in the first step, so --two-step has no Mills ratio to use; remove the term, or fit by maximum likelihood"
    )]
    NoFirstStep { term: String },

    #[error(
        "rho is not identified: the outcome's terms explain the Mills ratio; add to --selection a variable that the outcome's equation lacks"
    )]
    CollinearMills,

    #[error(
        "the two steps put rho at {rho:.3}, which no correlation can be; fit by maximum likelihood, or add to --selection a variable that the outcome's equation lacks"
    )]
    ImpossibleRho { rho: f64 },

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
            Self::NotHighest { .. } => "higher_maximum",
            Self::BootstrapFailed { .. } => "bootstrap_failed",
            Self::NoFirstStep { .. } => "separation",
            Self::CollinearMills => "not_identified",
            Self::ImpossibleRho { .. } => "boundary",
            Self::Unbounded => "unbounded",
            Self::SingularScores => "not_identified",
        }
    }
}
