//! What a caller can tell the readers.

use std::path::PathBuf;

#[cfg(feature = "readers")]
use encoding_rs::Encoding;
use mle_expr::setting::{DECIMAL, DELIMITER, ENCODING, SHEET, SKIP};
use serde::{Deserialize, Serialize};

use super::{Format, ReadFault};
use crate::DateOrder;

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
    /// The encoding of the text, by a name such as `windows-1252` or `utf-16le`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// The order of day, month and year in dates such as `01/02/2024`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dates: Option<DateOrder>,
    /// Columns that are text, however much they look like numbers or dates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub text: Vec<String>,
    /// Whether to pass over the weights that an SPSS file has switched on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unweighted: bool,
    /// Columns that will only tell groups apart. Numbers in them stay text if two are spelled
    /// differently but equal, as `250.1` and `250.10` are. A model fills this in from its formulas.
    #[serde(skip)]
    pub categories: Vec<String>,
    /// The rules by which cells become values.
    #[serde(default = "Edition::unrecorded")]
    pub edition: Edition,
}

/// A set of rules for reading. A saved model keeps to the one that it was fitted by, since its
/// estimates and checksums hold only for the values that those rules give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Edition {
    /// That of release 0.1.0. Dates are text or Stata's numbers, four-byte floats keep their binary
    /// value, levels are sorted, empty rows vanish, and merged cells and subtotals are as they are.
    First,
    /// That which the manual describes.
    #[default]
    Second,
}

impl Edition {
    fn unrecorded() -> Edition {
        Edition::First
    }
}

impl ReadOptions {
    /// Those of these options that still hold for a copy of the data in another format.
    #[must_use]
    pub fn for_any_format(&self) -> ReadOptions {
        ReadOptions {
            delimiter: None,
            decimal: None,
            skip: None,
            sheet: None,
            encoding: None,
            ..self.clone()
        }
    }

    /// These options, with whatever they leave open taken from `others`.
    #[must_use]
    pub fn or(self, others: ReadOptions) -> ReadOptions {
        ReadOptions {
            delimiter: self.delimiter.or(others.delimiter),
            decimal: self.decimal.or(others.decimal),
            missing: [self.missing, others.missing].concat(),
            skip: self.skip.or(others.skip),
            sheet: self.sheet.or(others.sheet),
            encoding: self.encoding.or(others.encoding),
            dates: self.dates.or(others.dates),
            text: [self.text, others.text].concat(),
            unweighted: self.unweighted || others.unweighted,
            categories: [self.categories, others.categories].concat(),
            edition: others.edition,
        }
    }

    #[cfg(feature = "readers")]
    pub(super) fn named_encoding(&self) -> Result<Option<&'static Encoding>, ReadFault> {
        let known = |given: &String| {
            // Python and Windows spell some names in their own way, as in latin-1 and shift_jis.
            let spellings = [
                given.clone(),
                given.replace('_', "-"),
                given.replace(['-', '_'], ""),
            ];
            let mut found = (spellings.iter())
                .filter_map(|name| Encoding::for_label_no_replacement(name.as_bytes()));
            found.next().ok_or_else(|| ReadFault::UnknownEncoding {
                given: given.clone(),
            })
        };
        self.encoding.as_ref().map(known).transpose()
    }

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
            (DELIMITER, self.delimiter.is_some() && !text),
            (DECIMAL, self.decimal.is_some() && !text && !excel),
            (SKIP, self.skip.is_some() && !text && !excel),
            (SHEET, self.sheet.is_some() && !excel),
            (
                ENCODING,
                self.encoding.is_some() && !text && format != Format::Stata,
            ),
        ];
        match idle.into_iter().find(|&(_, idle)| idle) {
            Some((option, _)) => Err(ReadFault::IdleOption { option, format }),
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
