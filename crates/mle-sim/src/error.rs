//! Why a fitted model gives no answer to a question.

use std::ops::Range;

use mle_data::{ColumnError, FormulaError, ReadError};
use mle_expr::syntax::SyntaxError;

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model, its data or an expression is at fault, or the data give no estimate.
    #[error(transparent)]
    Infer(#[from] mle_infer::Error),

    /// The data cannot be cross-validated as asked.
    #[error(transparent)]
    Folds(#[from] crate::diagnose::FoldsError),

    /// An option of a table names nothing in it.
    #[error(transparent)]
    Table(#[from] crate::table::TableError),
    /// Data cannot be described as asked.
    #[error(transparent)]
    Describe(#[from] crate::descriptives::DescribeError),
    /// A study cannot be run or merged.
    #[error(transparent)]
    Study(#[from] crate::study::StudyError),
    /// There is no posterior.
    #[error(transparent)]
    Bayes(#[from] crate::bayes::BayesError),
    /// A quantity of interest or a scenario is at fault.
    #[error(transparent)]
    Quantity(#[from] crate::QuantityError),
}

impl Error {
    /// A short name for the kind of error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Infer(error) => error.code(),
            Self::Folds(_) => "bad_folds",
            Self::Describe(_) => "bad_description",
            Self::Table(_) => "unknown_name",
            Self::Study(error) => error.code(),
            Self::Bayes(error) => error.code(),
            Self::Quantity(error) => error.code(),
        }
    }

    /// Whether the input is sound, but the data give no result.
    pub fn is_no_estimate(&self) -> bool {
        match self {
            Self::Bayes(error) => error.is_no_estimate(),
            other => matches!(
                other,
                Self::Infer(mle_infer::Error::NoEstimate(_))
                    | Self::Study(crate::study::StudyError::EveryFitFailed(_))
            ),
        }
    }

    /// The text that is at fault, if any, and the bytes of it to underline.
    pub fn location(&self) -> Option<(&str, Range<usize>)> {
        match self {
            Self::Infer(error) => error.location(),
            Self::Study(error) => error.location(),
            _ => None,
        }
    }
}

/// Lets `?` pass on the errors of the crates below.
macro_rules! through_infer {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::Infer(error.into())
            }
        }
    )*};
}

through_infer!(
    ColumnError,
    FormulaError,
    ReadError,
    SyntaxError,
    mle_dist::Error,
    mle_infer::DesignError,
    mle_infer::ModelError,
    mle_infer::NoEstimate,
    mle_infer::SpecError
);

/// The counts that are allowed, as a message gives them.
pub(crate) fn in_words(allowed: &std::ops::RangeInclusive<usize>) -> String {
    match (allowed.start(), allowed.end()) {
        (0, most) => format!("at most {most}"),
        (least, most) => format!("from {least} to {most}"),
    }
}
