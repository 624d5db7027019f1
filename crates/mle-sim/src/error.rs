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

    /// An option of a table names nothing in it.
    #[error(transparent)]
    Table(#[from] crate::table::TableError),
}

impl Error {
    /// A short name for the kind of error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Infer(error) => error.code(),
            Self::Table(_) => "unknown_name",
        }
    }

    /// The text that is at fault, if any, and the bytes of it to underline.
    pub fn location(&self) -> Option<(&str, Range<usize>)> {
        match self {
            Self::Infer(error) => error.location(),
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
    mle_infer::ModelError,
    mle_infer::NoEstimate
);
