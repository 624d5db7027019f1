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
mod input;
mod limits;
mod memory;
mod note;
mod options;
mod parallel;
mod text;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use error::{ReadError, ReadFault};
pub use input::Format;
pub use note::ReadNote;
pub use options::{ReadOptions, Source, Wanted};
pub(crate) use parallel::map_sized;

use crate::table::{Column, Origin, Places, Table};
use input::Input;

/// Consecutive rows, as a reader hands them over.
#[derive(Default)]
struct Batch {
    header: Vec<String>,
    columns: Vec<Column>,
    rows: usize,
    places: Places,
    notes: Vec<ReadNote>,
}

/// An open file of any format.
trait Reader: Send {
    /// About `rows` more rows, or all that are left if the format cannot stop halfway.
    /// The first call always gives a batch, even an empty one.
    fn next_batch(&mut self, rows: usize) -> Result<Option<Batch>, ReadFault>;
}

/// A format that is read in one go.
impl Reader for Option<Batch> {
    fn next_batch(&mut self, _rows: usize) -> Result<Option<Batch>, ReadFault> {
        Ok(self.take())
    }
}

impl ReadOptions {
    /// Reads the wanted columns of a file, whose format is told by its content.
    /// The path `-` is standard input.
    pub fn read(&self, path: impl AsRef<Path>, wanted: &Wanted) -> Result<Table, ReadError> {
        self.batches(path, wanted, usize::MAX)?.whole()
    }

    /// Like [`ReadOptions::read`], for bytes that are not in a file. Errors call them `name`.
    pub fn read_stream(
        &self,
        name: impl AsRef<Path>,
        stream: impl Read + Send + 'static,
        wanted: &Wanted,
    ) -> Result<Table, ReadError> {
        let input = Input::from_stream(Box::new(stream));
        self.start(name.as_ref(), input, wanted, usize::MAX)?
            .whole()
    }

    /// Reads a file as consecutive tables of about `rows` rows, to work on more than fits in
    /// memory. Text and Parquet are read as the batches are asked for; other formats come whole.
    pub fn batches(
        &self,
        path: impl AsRef<Path>,
        wanted: &Wanted,
        rows: usize,
    ) -> Result<Batches, ReadError> {
        let path = path.as_ref();
        self.start(path, Input::open(path), wanted, rows.max(1))
    }

    fn start(
        &self,
        path: &Path,
        input: Result<Input, ReadFault>,
        wanted: &Wanted,
        rows: usize,
    ) -> Result<Batches, ReadError> {
        let reader = (self.check().and(input)).and_then(|input| self.reader(input, wanted));
        Ok(Batches {
            reader: reader.map_err(|fault| ReadError::new(path, fault))?,
            source: Source {
                path: PathBuf::from(path),
                options: self.clone(),
            },
            rows,
            rows_before: 0,
        })
    }

    fn reader(&self, input: Input, wanted: &Wanted) -> Result<Box<dyn Reader>, ReadFault> {
        let format = input.format();
        self.check_applies_to(format)?;
        Ok(match format {
            Format::Text => Box::new(text::TextReader::of_text(input, self, wanted)?),
            #[cfg(feature = "excel")]
            Format::Excel => Box::new(binary::excel::open(input, self, wanted)?),
            #[cfg(feature = "parquet")]
            Format::Parquet => Box::new(binary::parquet::open(input, self, wanted)?),
            #[cfg(feature = "spss")]
            Format::Spss => Box::new(Some(binary::spss::read(input, self, wanted)?)),
            #[cfg(feature = "stata")]
            Format::Stata => Box::new(Some(binary::stata::read(input, self, wanted)?)),
            #[allow(unreachable_patterns, reason = "it depends on the features")]
            _ => return Err(ReadFault::FeatureOff { format }),
        })
    }
}

/// A file as consecutive tables. See [`ReadOptions::batches`].
///
/// Row numbers and places count through the whole file, and where the batches are cut does not
/// depend on the number of threads. Each batch is typed by its own cells: a text column has only
/// the levels that occur in the batch, and a column with no value in the batch is numeric.
pub struct Batches {
    reader: Box<dyn Reader>,
    source: Source,
    rows: usize,
    rows_before: usize,
}

impl Batches {
    /// The remaining batches, with about this many rows each.
    #[must_use]
    pub fn of_rows(self, rows: usize) -> Self {
        Self {
            rows: rows.max(1),
            ..self
        }
    }

    fn whole(mut self) -> Result<Table, ReadError> {
        self.next().expect("a reader gives at least one batch")
    }
}

impl Iterator for Batches {
    type Item = Result<Table, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = match self.reader.next_batch(self.rows) {
            Ok(batch) => batch?,
            Err(fault) => {
                self.reader = Box::new(None::<Batch>);
                return Some(Err(ReadError::new(&self.source.path, fault)));
            }
        };
        let origin = Origin {
            source: Some(self.source.clone()),
            notes: batch.notes,
            places: batch.places,
            rows_before: self.rows_before,
        };
        self.rows_before += batch.rows;
        let table = Table::from_parts(batch.header, batch.columns, batch.rows, origin);
        Some(Ok(table))
    }
}
