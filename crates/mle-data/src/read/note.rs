//! What a reader decided that a user should know.

use mle_expr::setting::{ENCODING, SHEET, SKIP};

use serde::{Deserialize, Serialize};

use crate::Place;

/// A decision of the reader that a user should know about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ReadNote {
    #[error(
        "took {header} as the header and skipped what is above it, starting with {text:?}; \
         {SKIP} sets another"
    )]
    SkippedTitle { header: Place, text: String },
    #[error("skipped {place} ({text:?}), which holds units or descriptions rather than data")]
    SkippedUnits { place: Place, text: String },
    #[error("skipped {place}, which holds totals rather than data")]
    SkippedTotals { place: Place },
    #[error("skipped {place} ({text:?}), a remark below the data")]
    SkippedRemark { place: Place, text: String },
    #[error("the header is one cell short, so each row's first cell was taken as its name")]
    RowNames,
    #[error("skipped column {position}, which has no name")]
    UnnamedColumn { position: usize },
    #[error("column `{column}` holds percentages, which were read as fractions (5% is 0.05)")]
    Percentages { column: String },
    #[error("read the sheet {sheet:?}, the first that holds a table; {SHEET} picks another")]
    LaterSheet { sheet: String },
    #[error(
        "skipped {rows} {} of subtotals, starting with {first}",
        if *.rows == 1 { "row" } else { "rows" }
    )]
    SkippedSubtotals { rows: usize, first: Place },
    #[error("the text is not UTF-8, and was guessed to be {encoding}; {ENCODING} names another")]
    GuessedEncoding { encoding: String },
    #[error(
        "column `{column}` has years of two digits, as in {value:?}, which were taken to run from \
         1969 to 2068"
    )]
    ShortYears { column: String, value: String },
    #[error(
        "column `{column}` has both {first:?} and {second:?}, so its codes were kept apart as text; \
         as.numeric({column}) in their place merges them"
    )]
    DistinctCodes {
        column: String,
        first: String,
        second: String,
    },
    #[error(
        "column `{column}` has both {first:?} and {second:?}, which were kept apart; spell them \
         alike if they are one category"
    )]
    DistinctLookalikes {
        column: String,
        first: String,
        second: String,
    },
    #[error("the file has SPSS's WEIGHT BY switched on, with the weights in `{column}`")]
    Weighted { column: String },
}

impl ReadNote {
    /// The note for a guess. Text that is valid as UTF-8 leaves no doubt.
    #[cfg(feature = "readers")]
    pub(super) fn of_guess(encoding: &'static encoding_rs::Encoding) -> Option<ReadNote> {
        (encoding != encoding_rs::UTF_8).then(|| ReadNote::GuessedEncoding {
            encoding: encoding.name().to_owned(),
        })
    }

    /// Makes one note of those on subtotals, which come from each part of a file.
    pub(super) fn merge_subtotals(mut notes: Vec<ReadNote>) -> Vec<ReadNote> {
        notes.dedup_by(|later, earlier| match (later, earlier) {
            (
                ReadNote::SkippedSubtotals { rows: more, .. },
                ReadNote::SkippedSubtotals { rows, .. },
            ) => {
                *rows += *more;
                true
            }
            _ => false,
        });
        notes
    }
}

/// The start of a text, short enough to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
