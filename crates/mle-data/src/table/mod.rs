//! Named columns of equal length that remember where each row came from.

mod buffer;
mod checksum;
mod column;
mod date;
mod describe;
mod error;
mod factor;
mod order;
mod partition;
mod repeat;
mod rows;
mod stack;
mod weighted;

use std::path::Path;
use std::sync::Arc;

pub use buffer::Buffer;
pub use checksum::Checksum;
pub use column::{Column, ValueLabel, Values};
#[allow(unused_imports, reason = "only some formats need it")]
pub(crate) use date::iso;
pub use date::{Date, DateOrder};
pub use describe::{ColumnKind, Description, LevelCount, Overview};
pub use error::{ColumnError, ColumnProblem, TableError};
pub use factor::Factor;
pub use partition::Partition;
pub use rows::Place;
pub use weighted::{Weighted, Weights};
pub(crate) use {buffer::Draft, column::Census, date::WrittenDate, rows::Places};

use crate::read::{ReadError, ReadNote, ReadOptions, Source, Wanted};
use rows::Kept;

/// Named columns of equal length. Cloning is cheap, because clones share their values.
#[derive(Clone, Debug)]
pub struct Table {
    header: Arc<Vec<String>>,
    columns: Vec<Column>,
    rows: usize,
    kept: Option<Arc<Kept>>,
    /// How many rows each of the file's has become, before `kept` applies.
    copies: usize,
    origin: Arc<Origin>,
}

/// What a reader knows about a table besides its values.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    pub source: Option<Source>,
    pub notes: Vec<ReadNote>,
    pub places: Places,
    /// The file's data rows that come before this table, when it is one batch of many.
    pub rows_before: usize,
}

impl Table {
    /// Reads every column of a file with the default options. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Table, ReadError> {
        ReadOptions::default().read(path, &Wanted::All)
    }

    /// Makes a table from columns in memory, which must be of equal length.
    pub fn new(columns: Vec<Column>) -> Result<Table, TableError> {
        let rows = columns.first().map_or(0, Column::len);
        if let Some(odd) = columns.iter().find(|column| column.len() != rows) {
            return Err(TableError::UnequalLengths {
                column: odd.name().to_owned(),
                rows: odd.len(),
                first: columns[0].name().to_owned(),
                expected: rows,
            });
        }
        let header = columns.iter().map(|c| c.name().to_owned()).collect();
        Ok(Table::from_parts(header, columns, rows, Origin::default()))
    }

    /// A table that has rows, but as yet no columns.
    pub fn without_columns(rows: usize) -> Table {
        Table::from_parts(Vec::new(), Vec::new(), rows, Origin::default())
    }

    pub(crate) fn from_parts(
        header: Vec<String>,
        columns: Vec<Column>,
        rows: usize,
        origin: Origin,
    ) -> Table {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Table {
            header: Arc::new(header),
            columns,
            rows,
            kept: None,
            copies: 1,
            origin: Arc::new(origin),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Every column name in the file, loaded or not.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The loaded columns, including any that has a [`Column::problem`].
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column of this name, if it is there once and fit for use.
    pub fn column(&self, name: &str) -> Result<&Column, ColumnError> {
        self.usable(name, |_| false)
    }

    /// Like [`Table::column`], for values that only tell groups apart, as in `factor()` or a
    /// cluster. A mix of numbers and text, such as `1`, `2` and `3+`, is then simply text.
    pub fn categories(&self, name: &str) -> Result<&Column, ColumnError> {
        self.usable(name, ColumnProblem::leaves_categories)
    }

    fn usable(
        &self,
        name: &str,
        tolerated: impl Fn(&ColumnProblem) -> bool,
    ) -> Result<&Column, ColumnError> {
        let name = name.to_owned();
        match self.header.iter().filter(|known| **known == name).count() {
            0 => {
                let names = self.header.iter().map(String::as_str);
                let nearest = mle_expr::nearest(&name, names).map(String::from);
                return Err(ColumnError::Unknown { name, nearest });
            }
            1 => {}
            count => return Err(ColumnError::Duplicate { name, count }),
        }
        let Some(column) = self.columns.iter().find(|column| column.name() == name) else {
            return Err(ColumnError::NotLoaded { name });
        };
        match column.problem() {
            Some(problem) if !tolerated(problem) => Err(ColumnError::Unusable {
                name,
                problem: Box::new(problem.clone()),
            }),
            _ => Ok(column),
        }
    }

    /// Adds a column, or replaces the one of the same name.
    ///
    /// # Panics
    /// If the column's length is not the table's.
    pub fn with_column(mut self, column: Column) -> Table {
        if self.header.is_empty() {
            self.rows = column.len();
        }
        assert_eq!(column.len(), self.rows, "a column must fit its table");
        let name = column.name();
        let mut seen = false;
        let header = Arc::make_mut(&mut self.header);
        header.retain(|known| known != name || !std::mem::replace(&mut seen, true));
        if !seen {
            header.push(name.to_owned());
        }
        let at = self.columns.iter().position(|old| old.name() == name);
        self.columns.retain(|old| old.name() != name);
        self.columns
            .insert(at.unwrap_or(self.columns.len()), column);
        self
    }

    /// Keeps the rows where `keep` is true. Factors keep all their levels.
    ///
    /// Values that no other table shares are compacted in place, so memory does not double.
    ///
    /// # Panics
    /// If `keep` does not have one entry for each row.
    pub fn filter(mut self, keep: &[bool]) -> Table {
        assert_eq!(keep.len(), self.rows, "`keep` needs one entry for each row");
        let rows = keep.iter().filter(|&&kept| kept).count();
        if rows == self.rows {
            return self;
        }
        crate::read::map_sized(self.columns.iter_mut().collect(), keep.len(), |column| {
            column.filter(keep, rows);
        });
        self.kept = Some(Arc::new(Kept::narrow(self.kept.as_deref(), keep)));
        self.rows = rows;
        self
    }

    /// Frees every column but those named. The header stays whole.
    pub fn select(mut self, names: &[impl AsRef<str>]) -> Table {
        self.columns
            .retain(|column| names.iter().any(|name| name.as_ref() == column.name()));
        self
    }

    /// The number of a row among the file's data rows, counted from 1, whatever was filtered out.
    pub fn row_number(&self, row: usize) -> usize {
        self.origin.rows_before + self.unfiltered(row) + 1
    }

    /// Whether each row is in `part`, which is this table after some [filters](Self::filter).
    pub fn marks_of(&self, part: &Table) -> Vec<bool> {
        let mut kept = part.row_numbers().peekable();
        let numbers = self.row_numbers();
        numbers.map(|own| kept.next_if_eq(&own).is_some()).collect()
    }

    /// The [number](Self::row_number) of every row.
    fn row_numbers(&self) -> impl Iterator<Item = usize> {
        let all = self.kept.is_none().then_some(0..self.rows);
        let kept = self.kept.iter().flat_map(|kept| kept.originals());
        let rows = all.into_iter().flatten().chain(kept);
        rows.map(|row| self.origin.rows_before + row + 1)
    }

    /// Where a user will find a row in the file.
    pub fn place(&self, row: usize) -> Place {
        let place = self.origin.places.of(self.unfiltered(row));
        place.unwrap_or_else(|| Place::Row(self.row_number(row)))
    }

    fn unfiltered(&self, row: usize) -> usize {
        self.kept.as_ref().map_or(row, |kept| kept.original(row)) / self.copies
    }

    /// The file and the options it was read with, unless the table was made in memory.
    pub fn source(&self) -> Option<&Source> {
        self.origin.source.as_ref()
    }

    /// What the reader decided that a user should know.
    pub fn notes(&self) -> &[ReadNote] {
        &self.origin.notes
    }
}

/// Lets a function take a table by reference, or by value to save a copy when it drops rows.
impl From<&Table> for Table {
    fn from(table: &Table) -> Table {
        table.clone()
    }
}
