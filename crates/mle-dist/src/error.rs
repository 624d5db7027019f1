//! Why a likelihood could not be built.

use mle_expr::setting::{EQ, FAMILIES, worded};
use mle_expr::syntax::SyntaxError;

use crate::Role;

/// Why a likelihood or a distribution could not be built or evaluated.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("there is no family `{name}`{}; {FAMILIES} lists them", nearest.as_ref().map(|n| format!(" (did you mean `{n}`?)")).unwrap_or_default())]
    UnknownFamily {
        name: String,
        nearest: Option<String>,
    },

    #[error("`{family}` needs {needed}")]
    Needs { family: String, needed: String },

    #[error("`{family}` does not take {role}")]
    UnusedRole { family: String, role: Role },

    #[error("the formula has {given} parts separated by `|`, but `{family}` takes at most {most}")]
    TooManyParts {
        family: String,
        given: usize,
        most: usize,
    },

    #[error("{what} has {found} values, where the other columns have {expected}")]
    Length {
        what: String,
        found: usize,
        expected: usize,
    },

    #[error("the likelihood has {expected} parameters, but was given {found}")]
    ParameterCount { expected: usize, found: usize },

    #[error(
        "`{parameter}` is {value}, but for the {distribution} distribution it must be {expected}"
    )]
    BadParameter {
        distribution: &'static str,
        parameter: &'static str,
        value: f64,
        expected: &'static str,
    },

    #[error(
        "`custom` needs an equation for each parameter, such as \"mu ~ x\" or \"s ~ 1\"; give each with {EQ}"
    )]
    NoEquations,

    #[error("there are no rows to fit")]
    NoRows,

    /// `row` counts from zero.
    #[error(
        "{role} is {value} at index {row}, but for `{family}` it must be {}",
        worded(expected)
    )]
    OutsideSupport {
        family: String,
        role: Role,
        row: usize,
        value: f64,
        expected: &'static str,
    },

    #[error("{what} at index {row} must be {expected}")]
    BadValue {
        what: String,
        row: usize,
        expected: &'static str,
    },

    #[error("the equation `{name}` {}", worded(problem))]
    BadEquation { name: String, problem: &'static str },

    #[error(transparent)]
    Nests(#[from] crate::NestError),
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
}

impl Error {
    /// The family lacks something: an option, or enough outcomes.
    pub fn needs(family: &str, needed: impl Into<String>) -> Self {
        Self::Needs {
            family: family.to_owned(),
            needed: needed.into(),
        }
    }
}
