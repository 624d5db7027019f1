//! Why a table cannot be made, or a column cannot be used.

use mle_expr::setting::{DATES, DECIMAL, ENCODING, MISSING, TEXT};
use mle_expr::syntax::did_you_mean;
use serde::Serialize;

use super::Place;

/// Why columns in memory do not make a table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum TableError {
    #[error("column `{column}` has {rows} rows, but `{first}` has {expected}")]
    UnequalLengths {
        column: String,
        rows: usize,
        first: String,
        expected: usize,
    },
}

/// Why a table cannot give the column that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ColumnError {
    #[error("the data have no column `{name}`{}", did_you_mean(.nearest))]
    Unknown {
        name: String,
        nearest: Option<String>,
    },
    #[error("column `{name}` is in the file, but is not among the columns that were loaded")]
    NotLoaded { name: String },
    #[error("duplicate name: {count} columns are called `{name}`; rename all but one")]
    Duplicate { name: String, count: usize },
    #[error("column `{name}` {problem}")]
    Unusable {
        name: String,
        problem: Box<ColumnProblem>,
    },
}

/// What a reader found wrong with a column. It matters only if the column is used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ColumnProblem {
    #[error(
        "holds numbers, but {place} has {value:?}; correct it, pass {MISSING} {value:?} if it \
         marks a missing value, or wrap the column in factor() if it holds categories"
    )]
    StrayText { value: String, place: Place },
    #[error(
        "has {value:?} in {place}, where '{mark}' could be a decimal mark or separate thousands; \
         settle it with {DECIMAL} . or {DECIMAL} ,"
    )]
    AmbiguousNumber {
        value: String,
        place: Place,
        mark: char,
    },
    #[error(
        "is read with '{decimal}' as its decimal mark, but {place} has {value:?}; correct it, or \
         name the right mark with {DECIMAL}"
    )]
    OtherDecimalMark {
        value: String,
        place: Place,
        decimal: char,
    },
    #[error(
        "holds whole numbers too long to tell apart as numbers, such as {value} in {place}; if \
         they are identifiers, wrap the column in factor()"
    )]
    LongIdentifiers { value: String, place: Place },
    #[error(
        "has both {first:?} ({first_place}) and {second:?} ({second_place}), which differ only in \
         letter case, spacing or a final period; spell them alike if they are one category, or \
         wrap the column in factor() if they are two"
    )]
    LookalikeLevels {
        first: String,
        first_place: Place,
        second: String,
        second_place: Place,
    },
    #[error(
        "holds dates, but {place} has {value:?}; correct it, pass {MISSING} {value:?} if it marks \
         a missing value, or read the column as text with {TEXT}"
    )]
    StrayDate { value: String, place: Place },
    #[error(
        "holds dates such as {value:?} in {place}, and none tells the day from the month or year; \
         settle it with {DATES} dmy, {DATES} mdy or {DATES} ymd"
    )]
    AmbiguousDate { value: String, place: Place },
    #[error(
        "holds dates, but {place} has {value:?}, whose day and month are not in the order of the \
         others or of {DATES}; write them all one way"
    )]
    OtherDateOrder { value: String, place: Place },
    #[error(
        "has {value:?} in {place}, a number with an unknown sign; the encoding was guessed to be \
         {encoding}, so name the right one with {ENCODING}, or remove the sign"
    )]
    UnknownSign {
        value: String,
        place: Place,
        encoding: &'static str,
    },
    #[error(
        "has bytes in {place} that are not {encoding} like the rest; name the right encoding with {ENCODING}, or save the file as UTF-8"
    )]
    MixedEncodings {
        place: Place,
        encoding: &'static str,
    },
    #[error("holds {kind}, which are neither numbers nor text")]
    UnsupportedType { kind: String },
}

impl ColumnProblem {
    /// Whether the cells, taken as text, still tell groups apart.
    pub(crate) fn leaves_categories(&self) -> bool {
        !matches!(
            self,
            ColumnProblem::MixedEncodings { .. } | ColumnProblem::UnsupportedType { .. }
        )
    }

    /// Whether comparing the cells with a text would miss rows that were meant.
    pub(crate) fn misleads_comparisons(&self) -> bool {
        use ColumnProblem::*;
        matches!(
            self,
            LookalikeLevels { .. } | AmbiguousDate { .. } | OtherDateOrder { .. }
        )
    }
}
