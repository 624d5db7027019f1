//! Readers for the files that researchers have.

#[cfg(any(
    feature = "excel",
    feature = "parquet",
    feature = "spss",
    feature = "stata"
))]
mod binary;
mod cells;
mod error;
mod format;
mod guard;
mod input;
mod lent;
mod limits;
mod memory;
mod note;
mod options;
mod parallel;
mod scan;
mod text;

use std::io::Read;
use std::path::Path;

pub use error::{ReadError, ReadFault};
pub use format::Format;
pub use guard::is_decoding;
pub use lent::{Lender, Loan, Partitions};
pub use note::ReadNote;
pub use options::{Edition, ReadOptions, Source, Wanted};
pub(crate) use parallel::map_sized;
pub use scan::{Batches, Scan};

use crate::table::{Place, Places, Table};
use cells::{Cells, Heading};
use input::Input;
use scan::Request;

/// Consecutive rows, as a reader hands them over.
#[derive(Default)]
struct Batch {
    columns: Vec<Cells>,
    rows: usize,
    places: Places,
    notes: Vec<ReadNote>,
}

impl Batch {
    fn place(&self, rows_before: usize, row: usize) -> Place {
        (self.places.of(row)).unwrap_or(Place::Row(rows_before + row + 1))
    }
}

/// An open file of any format.
trait Reader: Send {
    /// Every column's name.
    fn header(&self) -> Vec<String>;

    /// The wanted columns.
    fn headings(&self) -> Vec<Heading>;

    /// About `rows` more rows, or all that are left if the format cannot stop halfway.
    fn next_batch(&mut self, rows: usize) -> Result<Batch, ReadFault>;

    /// Whether the last batch has been given. There is always one, even if it is empty.
    fn is_finished(&self) -> bool;

    /// About how many rows are yet to be read, if the file tells.
    fn rows_left(&self) -> Option<usize> {
        None
    }
}

/// The most rows that may be held of this many columns.
type MostRows<'m> = &'m dyn Fn(usize) -> usize;

/// Gives up on a file that has more than the `most` rows.
fn check_rows(rows: usize, most: usize) -> Result<(), ReadFault> {
    let estimate = Some(rows);
    (rows <= most)
        .then_some(())
        .ok_or(ReadFault::TooManyRows { estimate })
}

impl Source {
    /// The format of the file, unless it is a pipe, which cannot be read again.
    pub fn format(&self) -> Result<Option<Format>, ReadError> {
        if self.path == Path::new("-") || !(self.path.is_file() || self.path.is_dir()) {
            return Ok(None);
        }
        let input = Input::open(&self.path).map_err(|fault| ReadError::new(&self.path, fault))?;
        Ok(input.can_reopen.then(|| input.format()))
    }
}

impl ReadOptions {
    /// Reads the wanted columns of a file, whose format is told by its content, or of a folder of
    /// Parquet files. The path `-` is standard input.
    pub fn read(&self, path: impl AsRef<Path>, wanted: &Wanted) -> Result<Table, ReadError> {
        self.read_at_most(path, wanted, |_| usize::MAX)
    }

    /// Like [`ReadOptions::read`], but gives up with [`ReadFault::TooManyRows`] on a file with more
    /// than about `rows(columns)` rows, where `columns` is the number that are loaded.
    pub fn read_at_most(
        &self,
        path: impl AsRef<Path>,
        wanted: &Wanted,
        rows: impl Fn(usize) -> usize,
    ) -> Result<Table, ReadError> {
        if let Some(table) = self.read_lent(path.as_ref(), wanted) {
            return table;
        }
        let mut request = Request::new(path.as_ref(), self, wanted);
        let table = (request.input()).and_then(|input| request.whole(input, &rows));
        table.map_err(|fault| request.error(fault))
    }

    /// Like [`ReadOptions::read`], for bytes that are not in a file. Errors call them `name`.
    pub fn read_stream(
        &self,
        name: impl AsRef<Path>,
        stream: impl Read + Send + 'static,
        wanted: &Wanted,
    ) -> Result<Table, ReadError> {
        let mut request = Request::new(name.as_ref(), self, wanted);
        let input = Input::from_stream(Box::new(stream));
        let table = input.and_then(|input| request.whole(input, &|_| usize::MAX));
        table.map_err(|fault| request.error(fault))
    }

    /// Reads a file through without holding it, to settle its column types for reading in batches.
    pub fn scan(&self, path: impl AsRef<Path>, wanted: &Wanted) -> Result<Scan, ReadError> {
        self.scan_by(path.as_ref(), wanted, usize::MAX)
    }

    /// Like [`ReadOptions::scan`], holding at most about `rows` rows at a time.
    pub fn scan_by(&self, path: &Path, wanted: &Wanted, rows: usize) -> Result<Scan, ReadError> {
        let scan = Request::new(path, self, wanted).scan(rows);
        scan.map_err(|fault| ReadError::new(path, fault))
    }

    /// [Scans](Self::scan) a file and gives it as consecutive tables of about `rows` rows, to work
    /// on more than fits in memory. Formats other than text and Parquet come whole.
    pub fn batches(
        &self,
        path: impl AsRef<Path>,
        wanted: &Wanted,
        rows: usize,
    ) -> Result<Batches, ReadError> {
        self.scan_by(path.as_ref(), wanted, rows)?.batches(rows)
    }

    fn reader(
        &self,
        input: Input,
        wanted: &Wanted,
        spelled: &[String],
        #[allow(unused_variables, reason = "it depends on the features")] most: MostRows<'_>,
    ) -> Result<Box<dyn Reader>, ReadFault> {
        let format = input.format();
        self.check()?;
        self.check_applies_to(format)?;
        let reader: Box<dyn Reader> = match format {
            Format::Text => {
                Box::new(text::TextReader::of_text(input, self, wanted)?.spelling(spelled))
            }
            #[cfg(feature = "excel")]
            Format::Excel => Box::new(binary::excel::open(input, self, wanted)?),
            #[cfg(feature = "parquet")]
            Format::Parquet => Box::new(binary::parquet::open(input, self, wanted)?),
            #[cfg(feature = "spss")]
            Format::Spss => Box::new(binary::spss::read(input, self, wanted, most)?),
            #[cfg(feature = "stata")]
            Format::Stata => Box::new(binary::stata::read(input, self, wanted, most)?),
            #[allow(unreachable_patterns, reason = "it depends on the features")]
            _ => return Err(ReadFault::FeatureOff { format }),
        };
        match (self.text.iter()).find(|name| !reader.header().contains(name)) {
            Some(name) => Err(ReadFault::NoSuchColumn { name: name.clone() }),
            None => Ok(reader),
        }
    }
}
