//! Sound input for which the data give no estimate.

use crate::setting::{CONSTRAIN, FIRTH, SELECTION, START, STARTS, TWO_STEP, VCOV};
use crate::{Course, listed};

/// Why the data give no estimate.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NoEstimate {
    #[error(
        "the search did not converge in {iterations} iterations; try other starting values with {START}, or a simpler model"
    )]
    NotConverged { iterations: usize },

    #[error(
        "the search for the absorbed effects found no maximum; some levels may have too few rows for this family, or be fitted exactly. Leave those out, or absorb fewer terms"
    )]
    EffectsNotFound,

    #[error(
        "no stratum of `{strata}` has both outcomes, so the conditional likelihood says nothing"
    )]
    NoVaryingStrata { strata: String },

    #[error(
        "the log-likelihood grows without limit, so it has no maximum; check its signs, and whether the model fits some rows exactly"
    )]
    Unbounded,

    #[error(
        "in every search a class collapsed onto a few rows, where the likelihood is high for no good reason; fit fewer classes, or look for heaped values and outliers"
    )]
    Collapsed,

    #[error(
        "separation: the likelihood keeps rising as {}, because in {} an outcome can be predicted with certainty, and no term is left with an estimate. {}",
        courses(terms), rows_moved(*rows), separation_advice(*is_binary)
    )]
    Separation {
        terms: Vec<(String, Course)>,
        /// Unknown if a boundary moves rows too.
        rows: Option<usize>,
        is_binary: bool,
    },

    #[error(
        "the likelihood has no maximum: it keeps rising, ever more slowly, as {}{}. That happens under separation, and when a variance, a weight or a correlation reaches the end of its range. Fix the parameter with {CONSTRAIN}, simplify the model, or try {START} or {STARTS}",
        courses(terms), aside(*edge)
    )]
    Runaway {
        terms: Vec<(String, Course)>,
        edge: Option<NaturalEnd>,
    },

    #[error(
        "the log-likelihood grows without limit as {}{}, so it has no maximum; check whether the model fits some rows exactly, and a custom likelihood's signs",
        courses(terms), aside(*edge)
    )]
    Soaring {
        terms: Vec<(String, Course)>,
        edge: Option<NaturalEnd>,
    },

    #[error(
        "the model fits some or all rows exactly, so their variance is zero, {} runs to the end of its range, and the likelihood has no maximum; check that the response varies, is not computed from the regressors, and has more rows than terms",
        scale.as_ref().map_or("the scale".to_owned(), |name| listed([name]))
    )]
    ExactFit { scale: Option<String> },

    #[error(
        "the model is not identified: the likelihood is flat along {}, so many values fit equally well; drop a term, or fix one with {CONSTRAIN}",
        listed(terms)
    )]
    NotIdentified { terms: Vec<String> },

    #[error(
        "the model is not identified: each group of `{group}` has one row, so its effect cannot be told from the row's own error; drop the term"
    )]
    OneRowGroups { group: String },

    #[error(
        "the likelihood of some group has no highest point in its random effects, so they have no modes"
    )]
    NoModes,

    #[error(
        "the model is not identified: among the random effects of `{group}`, which are {}, one is zero in every row or a combination of the others; drop it",
        listed(terms)
    )]
    IdleEffects { group: String, terms: Vec<String> },

    #[error(
        "the search did not converge: it stopped at a kink, a jump or the edge of where the likelihood is defined. Standard errors need a smooth maximum: write sqrt(r^2 + 0.001) for abs(r), use exp() or plogis() to keep a parameter in its range, or try {START}"
    )]
    Kink,

    #[error(
        "some of these rows have no prediction: it depends on how {} run off to infinity, which the data leave open; drop a term or merge rare levels, or refit a binary model with {FIRTH}",
        listed(terms)
    )]
    Undetermined { terms: Vec<String> },

    #[error(
        "the effect of `{variable}` is infinite in some rows, because of separation; ask for other variables, or for a difference between two of its values"
    )]
    InfiniteEffect { variable: String },

    #[error("the log-likelihood is not finite at the starting values; give others with {START}")]
    BadStart,

    #[error(
        "the fit is not at the highest maximum: the log-likelihood reaches {loglik:.4} elsewhere; fit the model again with {START} \"{start}\""
    )]
    NotHighest { loglik: f64, start: String },

    #[error(
        "{failed} of {replicates} bootstrap replicates have no maximum, as happens when a term rests on a few rows; simplify the model, or use {VCOV} robust"
    )]
    BootstrapFailed { failed: usize, replicates: usize },

    #[error(
        "`{term}` has no finite estimate in the first step, so {TWO_STEP} has no Mills ratio to use; remove the term, or fit by maximum likelihood"
    )]
    NoFirstStep { term: String },

    #[error(
        "rho is not identified: the outcome's terms explain the Mills ratio; add to {SELECTION} a variable that the outcome's equation lacks"
    )]
    CollinearMills,

    #[error(
        "the two steps put rho at {rho:.3}, which no correlation can be; fit by maximum likelihood, or add to {SELECTION} a variable that the outcome's equation lacks"
    )]
    ImpossibleRho { rho: f64 },

    #[error("`{term}` is too large to compute with; rescale it")]
    Overflow { term: String },

    #[error(
        "the rows' scores do not vary in every direction, so this covariance does not exist; use {VCOV} hessian"
    )]
    SingularScores,
}

impl NoEstimate {
    pub(super) fn code(&self) -> &'static str {
        match self {
            Self::NotConverged { .. }
            | Self::EffectsNotFound
            | Self::BadStart
            | Self::Overflow { .. } => "not_converged",
            Self::NotHighest { .. } => "higher_maximum",
            Self::BootstrapFailed { .. } => "bootstrap_failed",
            Self::NoFirstStep { .. } => "separation",
            Self::NoVaryingStrata { .. }
            | Self::CollinearMills
            | Self::OneRowGroups { .. }
            | Self::IdleEffects { .. } => "not_identified",
            Self::ImpossibleRho { .. } => "boundary",
            Self::Kink | Self::NoModes => "not_converged",
            Self::Separation { .. } | Self::Undetermined { .. } | Self::InfiniteEffect { .. } => {
                "separation"
            }
            Self::Runaway { .. } => "boundary",
            Self::Unbounded | Self::Collapsed | Self::Soaring { .. } | Self::ExactFit { .. } => {
                "unbounded"
            }
            Self::NotIdentified { .. } | Self::SingularScores => "not_identified",
        }
    }
}

/// The end of its range that a parameter runs to, on its natural scale.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NaturalEnd {
    /// The name on that scale, such as `rho`.
    pub name: &'static str,
    /// The value at the end.
    pub value: f64,
}

/// An aside such as " (rho = 1)", or nothing.
pub(crate) fn aside(edge: Option<NaturalEnd>) -> String {
    edge.map_or_else(String::new, |end| {
        format!(" ({} = {})", end.name, end.value)
    })
}

/// A clause such as "`a` goes to +Inf and `b` and `c` go to -Inf".
pub(crate) fn courses(terms: &[(String, Course)]) -> String {
    let clause = |course| {
        let own = terms.iter().filter(|term| term.1 == course);
        let names: Vec<_> = own.map(|term| &term.0).collect();
        let verb = match (course, names.len()) {
            (_, 0) => return None,
            (Course::Undetermined, 1) => "is left",
            (Course::Undetermined, _) => "are left",
            (_, 1) => "goes to",
            _ => "go to",
        };
        Some(format!("{} {verb} {course}", listed(names)))
    };
    let clauses = [Course::Up, Course::Down, Course::Undetermined].map(clause);
    let clauses: Vec<_> = clauses.into_iter().flatten().collect();
    clauses.join(" and ")
}

pub(crate) fn rows_moved(rows: Option<usize>) -> String {
    match rows {
        None => "some rows".to_owned(),
        Some(1) => "1 row".to_owned(),
        Some(rows) => format!("{rows} rows"),
    }
}

pub(crate) fn separation_advice(is_binary: bool) -> String {
    let remedy = match is_binary {
        true => format!("drop a term, merge rare levels, or use {FIRTH} for finite estimates"),
        false => format!("drop a term or merge rare levels (binary models also have {FIRTH})"),
    };
    format!("Check that the response varies; {remedy}")
}
