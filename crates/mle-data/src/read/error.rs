//! Why a file cannot be read.

use std::io;
use std::path::{Path, PathBuf};

use mle_expr::setting::{DECIMAL, DELIMITER, SHEET, SKIP, Setting};

use super::{Format, limits};
use crate::Place;

/// A file that cannot be read, and why.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {fault}", name(.path))]
pub struct ReadError {
    /// The path as it was given.
    pub path: PathBuf,
    /// What is wrong.
    pub fault: ReadFault,
}

impl ReadError {
    pub(super) fn new(path: &Path, fault: ReadFault) -> ReadError {
        let path = path.to_owned();
        ReadError { path, fault }
    }
}

fn name(path: &Path) -> String {
    if path == Path::new("-") {
        return "standard input".to_owned();
    }
    path.display().to_string()
}

/// What is wrong with a file as a whole. A fault in one column is a
/// [`ColumnProblem`](crate::ColumnProblem) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ReadFault {
    #[error(transparent)]
    Io(io::Error),
    #[error("it is empty")]
    Empty,
    #[error("it is {kind}; save the data as CSV, Parquet, .dta, .sav or .xlsx")]
    Unsupported { kind: &'static str },
    #[error(
        "it is {format}, which needs the `{}` feature of mle-data",
        .format.feature()
    )]
    FeatureOff { format: Format },
    #[error("reading any file needs the `readers` feature")]
    NoReaders,
    #[error("it is {format}, but is cut short or damaged ({detail})")]
    Damaged { format: Format, detail: String },
    #[error("its gzip compression is cut short or damaged ({detail})")]
    DamagedGzip { detail: String },
    #[error(
        "{place} holds numbers where the column names should be; add a header, or pass {SKIP} \
         with the number of lines above it"
    )]
    NoHeader { place: Place },
    #[error(
        "{place} has {found} {} where the header ({header}) has {expected}; put quotes around a \
         cell that contains the delimiter ({delimiter:?}), or check {DELIMITER} and {SKIP}",
        if *.found == 1 { "cell" } else { "cells" }
    )]
    RaggedRow {
        place: Place,
        found: usize,
        expected: usize,
        header: Place,
        delimiter: char,
    },
    #[error("a quote opens a cell in {place} and is not closed at the end of that cell")]
    UnclosedQuote { place: Place },
    #[error(
        "a row is longer than the limit of {} MiB; a quote may have been left open",
        limits::ROW_BYTES >> 20
    )]
    RowTooLong,
    #[error("it has more than the limit of {} columns", limits::COLUMNS)]
    TooManyColumns,
    #[error(
        "it expands past the limit on decompressed size, which is {} MiB plus {} times the \
         compressed size; if it is sound, save it without compression",
        limits::EXPANSION_ALLOWANCE >> 20,
        limits::EXPANSION_RATIO
    )]
    ExpandsTooFar,
    #[error("its columns do not fit in memory")]
    OutOfMemory,
    #[error("it has more rows than may be held")]
    TooManyRows { estimate: Option<usize> },
    #[error("it has no sheet {given:?}; {SHEET} takes one of {sheets:?}, or a position from 1")]
    NoSuchSheet { given: String, sheets: Vec<String> },
    #[error("{DELIMITER} must be a punctuation mark, a tab or a space, not {given:?}")]
    BadDelimiter { given: char },
    #[error("{DECIMAL} must be '.' or ',', not {given:?}")]
    BadDecimal { given: char },
    #[error("{given:?} is no known encoding; some are utf-8, utf-16le, windows-1252 and shift_jis")]
    UnknownEncoding { given: String },
    #[error("it has no column `{name}` to read as text")]
    NoSuchColumn { name: String },
    #[error("it is a pipe, which cannot be read more than once; save it as a file")]
    NotRepeatable,
    #[error(
        "a folder must hold only Parquet files with the same columns, and `{}` is not one of those",
        .file.display()
    )]
    NotAPart { file: PathBuf },
    #[error("column `{column}` is in the time zone {zone:?}, which this system does not know")]
    UnknownZone { column: String, zone: String },
    #[error("it is {format}, to which {option} does not apply")]
    IdleOption { option: Setting, format: Format },
}

/// A fault raised inside a stream comes back out as itself.
impl From<io::Error> for ReadFault {
    fn from(error: io::Error) -> ReadFault {
        error.downcast().unwrap_or_else(ReadFault::Io)
    }
}

impl From<std::collections::TryReserveError> for ReadFault {
    fn from(_: std::collections::TryReserveError) -> ReadFault {
        ReadFault::OutOfMemory
    }
}
