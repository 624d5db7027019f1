//! What a caller can tell the readers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Format, ReadFault};

/// Settings for what a file leaves ambiguous. The default detects everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReadOptions {
    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    pub delimiter: Option<char>,
    /// The decimal mark: `.` or `,`.
    pub decimal: Option<char>,
    /// Texts or numbers that mean a missing value, besides the usual ones.
    pub missing: Vec<String>,
    /// How many lines, or rows of a sheet, lie above the header.
    pub skip: Option<usize>,
    /// The sheet of a workbook, by name or by position from 1.
    pub sheet: Option<String>,
}

impl ReadOptions {
    pub(super) fn check(&self) -> Result<(), ReadFault> {
        let separates = |c: char| c == ' ' || c == '\t' || c.is_ascii_punctuation() && c != '"';
        match (self.delimiter, self.decimal) {
            (Some(given), _) if !separates(given) => Err(ReadFault::BadDelimiter { given }),
            (_, Some(given)) if given != '.' && given != ',' => {
                Err(ReadFault::BadDecimal { given })
            }
            _ => Ok(()),
        }
    }

    /// Refuses an option that would have no effect, as the user expects one.
    pub(super) fn check_applies_to(&self, format: Format) -> Result<(), ReadFault> {
        let (text, excel) = (format == Format::Text, format == Format::Excel);
        let idle = [
            ("--delimiter", self.delimiter.is_some() && !text),
            ("--decimal", self.decimal.is_some() && !text && !excel),
            ("--skip", self.skip.is_some() && !text && !excel),
            ("--sheet", self.sheet.is_some() && !excel),
        ];
        match idle.into_iter().find(|&(_, idle)| idle) {
            Some((flag, _)) => Err(ReadFault::IdleOption { flag, format }),
            None => Ok(()),
        }
    }
}

/// Which columns to load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Every column.
    All,
    /// Only these. A name that the file lacks is ignored here and reported by
    /// [`Table::column`](crate::Table::column).
    Named(Vec<String>),
}

impl Wanted {
    /// Only the columns of these names.
    pub fn named(names: impl IntoIterator<Item = impl Into<String>>) -> Wanted {
        Wanted::Named(names.into_iter().map(Into::into).collect())
    }

    pub(super) fn includes(&self, name: &str) -> bool {
        match self {
            Wanted::All => true,
            Wanted::Named(names) => names.iter().any(|wanted| wanted == name),
        }
    }
}

/// Where a table was read from, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The path as it was given.
    pub path: PathBuf,
    /// The options as they were given.
    pub options: ReadOptions,
}
