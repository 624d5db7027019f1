//! What a reader decided that a user should know.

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
         --skip sets another"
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
    #[error("read the sheet {sheet:?}, the first that holds a table; --sheet picks another")]
    LaterSheet { sheet: String },
}

/// The start of a text, short enough to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
