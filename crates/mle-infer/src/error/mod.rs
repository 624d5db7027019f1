//! Everything that can go wrong, sorted by whether the input or the data's shape is to blame.

mod absorbed;
mod choice;
mod design;
mod inference;
mod memory;
mod model;
mod no_estimate;
mod random;
mod spec;

use mle_expr::syntax::did_you_mean;
use std::ops::Range;

use mle_data::{ColumnError, FormulaError, ReadError};
use mle_dist::PassError;
use mle_expr::syntax::{Syntax, SyntaxError, SyntaxErrorKind};

use crate::SavedError;

pub use absorbed::AbsorbedError;
pub use choice::ChoiceError;
pub use design::DesignError;
pub use inference::{Difference, InferenceError};
pub use memory::{MemoryError, Obstacle, Shortage};
pub use model::ModelError;
pub use no_estimate::{NaturalEnd, NoEstimate};
pub(crate) use no_estimate::{aside, courses, rows_moved, separation_advice};
pub use random::RandomError;
pub use spec::SpecError;

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A column is unknown or unfit for use.
    #[error(transparent)]
    Column(#[from] ColumnError),
    /// A formula is broken, or cannot be applied to the data.
    #[error(transparent)]
    Formula(#[from] FormulaError),
    /// An expression is broken.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The family and the data do not fit together.
    #[error(transparent)]
    Family(#[from] mle_dist::Error),
    /// Options conflict, or one cannot apply.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// The specification cannot be carried out on these data.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// Random effects cannot be had as they were asked for.
    #[error(transparent)]
    Random(#[from] RandomError),
    /// Absorbed effects or strata do not allow it.
    #[error(transparent)]
    Absorbed(#[from] AbsorbedError),
    /// The job needs more memory than it may have.
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// A test, profile or comparison would not be valid.
    #[error(transparent)]
    Inference(#[from] InferenceError),
    /// Long data do not form choice sets.
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    /// A survey's design, or a stack of imputations, cannot be used.
    #[error(transparent)]
    Design(#[from] DesignError),
    /// A saved model cannot be used.
    #[error(transparent)]
    Saved(#[from] SavedError),
    /// The input is sound, but the data give no estimate.
    #[error(transparent)]
    NoEstimate(#[from] NoEstimate),
    /// A source of rows or a likelihood of the caller's own has failed.
    #[error(transparent)]
    Pass(PassError),
}

impl From<PassError> for Error {
    fn from(PassError(error): PassError) -> Self {
        (error.downcast()).map_or_else(|other| Self::Pass(PassError(other)), |own| *own)
    }
}

impl Error {
    /// A short name for the kind of error, for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Read(_) | Self::Pass(_) => "unreadable_file",
            Self::Column(_) => "bad_column",
            Self::Formula(_) => "bad_formula",
            Self::Syntax(_) | Self::Family(mle_dist::Error::Syntax(_)) => "bad_expression",
            Self::Family(mle_dist::Error::OutsideSupport { .. })
            | Self::Model(ModelError::OutsideSupport { .. }) => "outside_support",
            Self::Family(_)
            | Self::Spec(_)
            | Self::Absorbed(_)
            | Self::Model(_)
            | Self::Memory(_) => "bad_model",
            Self::Random(_) => "bad_model",
            Self::Inference(why) => why.code(),
            Self::Design(_) => "bad_design",
            Self::Choice(_) => "bad_choice_set",
            Self::Saved(SavedError::Unwritable(_)) => "unwritable_file",
            Self::Saved(SavedError::DataChanged { .. }) => "data_changed",
            Self::Saved(_) => "bad_saved_model",
            Self::NoEstimate(why) => why.code(),
        }
    }

    /// The text that is at fault, if any, and the bytes of it to underline.
    pub fn location(&self) -> Option<(&str, Range<usize>)> {
        match self {
            Self::Formula(error) => error.location(),
            Self::Syntax(error) | Self::Family(mle_dist::Error::Syntax(error)) => {
                Some((&error.source_text, error.span.clone()))
            }
            _ => None,
        }
    }

    /// Something else was `expected` in place of this expression.
    pub(crate) fn misplaced(found: &Syntax, expected: &'static str) -> Self {
        let kind = SyntaxErrorKind::Unexpected {
            expected,
            found: format!("`{}`", found.text()),
        };
        SyntaxError {
            source_text: found.source_text().to_owned(),
            span: found.root().span(),
            kind,
        }
        .into()
    }
}
