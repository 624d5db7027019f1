//! Readers for the files that researchers have.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Table;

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

/// Which columns to load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Every column.
    All,
    /// Only these. A name that the file lacks is ignored here and reported by [`Table::column`].
    Named(Vec<String>),
}

/// Where a table was read from, and how.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The path as it was given.
    pub path: PathBuf,
    /// The options as they were given.
    pub options: ReadOptions,
}

/// A decision of the reader that a user should know about.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadNote {}

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: no reader knows its format")]
pub struct ReadError {
    /// The path as it was given.
    pub path: PathBuf,
}

impl ReadOptions {
    /// Reads the wanted columns of a file. The path `-` is standard input.
    pub fn read(&self, path: impl AsRef<Path>, _wanted: &Wanted) -> Result<Table, ReadError> {
        let path = path.as_ref().to_owned();
        Err(ReadError { path })
    }
}

/// Works on each item, on all cores only if the items' `rows` repay waking the thread pool.
pub(crate) fn for_each_sized<T: Send>(items: &mut [T], rows: usize, work: impl Fn(&mut T) + Sync) {
    if rows.saturating_mul(items.len()) < 1 << 18 {
        items.iter_mut().for_each(work);
    } else {
        items.par_iter_mut().for_each(&work);
    }
}
