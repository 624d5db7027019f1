//! The readers' interface without the feature `readers`. Every file is refused, as one in a format
//! whose feature is off would be, so the crates above need no second version.

mod error;
mod format;
mod guard;
mod lent;
mod limits;
mod note;
mod options;
mod parallel;

use std::convert::Infallible;
use std::io::Read;
use std::path::Path;

pub use error::{ReadError, ReadFault};
pub use format::Format;
pub use guard::is_decoding;
pub use lent::{Lender, Loan, Partitions};
pub use note::ReadNote;
pub use options::{Edition, ReadOptions, Source, Wanted};
pub(crate) use parallel::map_sized;

use crate::Table;

fn refuse<T>(path: impl AsRef<Path>) -> Result<T, ReadError> {
    Err(ReadError::new(path.as_ref(), ReadFault::NoReaders))
}

#[allow(missing_docs, reason = "each needs the feature `readers`")]
impl ReadOptions {
    pub fn read(&self, path: impl AsRef<Path>, wanted: &Wanted) -> Result<Table, ReadError> {
        (self.read_lent(path.as_ref(), wanted)).unwrap_or_else(|| refuse(path))
    }

    pub fn read_at_most(
        &self,
        path: impl AsRef<Path>,
        wanted: &Wanted,
        _: impl Fn(usize) -> usize,
    ) -> Result<Table, ReadError> {
        self.read(path, wanted)
    }

    pub fn read_stream(
        &self,
        name: impl AsRef<Path>,
        _: impl Read,
        _: &Wanted,
    ) -> Result<Table, ReadError> {
        refuse(name)
    }

    pub fn scan(&self, path: impl AsRef<Path>, _: &Wanted) -> Result<Scan, ReadError> {
        refuse(path)
    }

    pub fn scan_by(&self, path: &Path, _: &Wanted, _: usize) -> Result<Scan, ReadError> {
        refuse(path)
    }
}

impl Source {
    /// It needs the feature `readers`.
    pub fn format(&self) -> Result<Option<Format>, ReadError> {
        refuse(&self.path)
    }
}

/// A file to be read in batches, of which there is none without the feature `readers`.
#[derive(Clone, Debug)]
pub struct Scan(Infallible);

#[allow(missing_docs, reason = "none can be called")]
impl Scan {
    pub fn source(&self) -> &Source {
        match self.0 {}
    }

    pub fn rows(&self) -> usize {
        match self.0 {}
    }

    pub fn columns(&self) -> usize {
        match self.0 {}
    }

    pub fn batches(&self, _: usize) -> Result<Batches, ReadError> {
        match self.0 {}
    }
}

/// A file as consecutive tables, of which there is none without the feature `readers`.
#[derive(Debug)]
pub struct Batches(Infallible);

impl Batches {
    /// It cannot be called.
    pub fn of_rows(self, _: usize) -> Self {
        self
    }
}

impl Iterator for Batches {
    type Item = Result<Table, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.0 {}
    }
}
