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

    #[error(
        "separation: the likelihood keeps rising as {courses}, because in {rows} an outcome can be predicted with certainty, and no term is left with an estimate. {advice}"
    )]
    Separation {
        courses: String,
        rows: String,
        advice: &'static str,
    },

    #[error(
        "the likelihood has no maximum: it keeps rising, ever more slowly, as {courses}{edge}. That happens under separation, and when a variance, a weight or a correlation reaches the end of its range. Fix the parameter with --constrain, simplify the model, or try --start or --starts"
    )]
    Runaway { courses: String, edge: String },

    #[error(
        "the log-likelihood grows without limit as {courses}{edge}, so it has no maximum; check whether the model fits some rows exactly, and a custom likelihood's signs"
    )]
    Soaring { courses: String, edge: String },

    #[error(
        "the model fits some or all rows exactly, so their variance is zero, {scale} runs to the end of its range, and the likelihood has no maximum; check that the response varies, is not computed from the regressors, and has more rows than terms"
    )]
    ExactFit { scale: String },

    #[error(
        "the model is not identified: the likelihood is flat along {terms}, so many values fit equally well; drop a term, or fix one with --constrain"
    )]
    NotIdentified { terms: String },

    #[error(
        "the search did not converge: it stopped at a kink, a jump or the edge of where the likelihood is defined. Standard errors need a smooth maximum: write sqrt(r^2 + 0.001) for abs(r), use exp() or plogis() to keep a parameter in its range, or try --start"
    )]
    Kink,

    #[error(
        "some of these rows have no prediction: it depends on how {terms} run off to infinity, which the data leave open; drop a term or merge rare levels, or refit a binary model with --firth"
    )]
    Undetermined { terms: String },

    #[error(
        "the effect of `{variable}` is infinite in some rows, because of separation; ask for other variables, or for a difference between two of its values"
    )]
    InfiniteEffect { variable: String },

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
            Self::Kink => "not_converged",
            Self::Separation { .. } | Self::Undetermined { .. } | Self::InfiniteEffect { .. } => {
                "separation"
            }
            Self::Runaway { .. } => "boundary",
            Self::Unbounded | Self::Soaring { .. } | Self::ExactFit { .. } => "unbounded",
            Self::NotIdentified { .. } | Self::SingularScores => "not_identified",
        }
    }
}
