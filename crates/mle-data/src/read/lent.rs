//! Columns that another program holds in memory, and that are read by name as a file is.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{ReadError, ReadOptions, Source, Wanted};
use crate::table::Origin;
use crate::{Column, Factor, Place, Table, Values};

/// A data frame of another program. Only the columns that are used are asked for.
pub trait Lender: Send + Sync {
    /// Every column's name.
    fn header(&self) -> &[String];

    /// The number of rows.
    fn rows(&self) -> usize;

    /// The columns at these positions.
    fn columns(&self, positions: &[usize]) -> io::Result<Vec<Column>>;

    /// Whether other processes hold its rows, so that it has [partitions](Self::partitions) in
    /// place of columns.
    fn is_partitioned(&self) -> bool {
        false
    }

    /// Its partitions, each with the columns at these positions.
    fn partitions(&self, _positions: &[usize]) -> io::Result<Arc<dyn Partitions>> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Consecutive parts of a table that other processes hold. A column has one type in all of them.
pub trait Partitions: Send + Sync {
    /// The number of rows in each.
    fn lengths(&self) -> &[usize];

    /// The answer of each of these partitions to a question, which it works out where it is.
    fn ask(&self, partitions: &[usize], question: &str) -> io::Result<Vec<Vec<u8>>>;

    /// For each of some partitions, its rows at these positions, or all of them.
    fn rows(&self, picks: &[(usize, Option<Vec<usize>>)]) -> io::Result<Vec<Table>>;
}

impl Table {
    /// Some columns of a partition that has so many rows `before` it. If they hold only the rows
    /// at some `positions`, messages still give each row its number in the whole.
    ///
    /// # Panics
    /// If a column does not have `rows` values.
    pub fn of_partition(
        header: Vec<String>,
        columns: Vec<Column>,
        rows: usize,
        before: usize,
        positions: Option<&[usize]>,
    ) -> Table {
        assert!(columns.iter().all(|column| column.len() == rows));
        let mut origin = Origin {
            rows_before: before,
            ..Origin::default()
        };
        for (row, position) in positions.into_iter().flatten().enumerate() {
            origin.places.push(row, Place::Row(before + position + 1));
        }
        Table::from_parts(header, columns, rows, origin)
    }
}

type Lenders = BTreeMap<PathBuf, Arc<dyn Lender>>;

fn lenders() -> MutexGuard<'static, Lenders> {
    static LENDERS: Mutex<Lenders> = Mutex::new(BTreeMap::new());
    LENDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While it lasts, whatever takes the path of a data file also takes its [`path`](Self::path).
#[derive(Debug)]
pub struct Loan(PathBuf);

impl Loan {
    /// Gives the lender's columns a path of their own.
    pub fn new(lender: Arc<dyn Lender>) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(1);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let path = PathBuf::from(format!("<data frame {number}>"));
        lenders().insert(path.clone(), lender);
        Self(path)
    }

    /// The name by which the columns are read, and by which messages call them.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether a path is that of a loan whose rows other processes hold.
    pub fn is_partitioned(path: &Path) -> bool {
        lenders().get(path).is_some_and(|own| own.is_partitioned())
    }

    /// The wanted columns of such a loan.
    pub fn partitions(path: &Path, wanted: &Wanted) -> Result<Arc<dyn Partitions>, ReadError> {
        let lender = lenders().get(path).cloned();
        let lender = lender.ok_or(io::ErrorKind::NotFound.into());
        let partitions = lender.and_then(|own| own.partitions(&positions(own.header(), wanted)));
        partitions.map_err(|error| ReadError::new(path, error.into()))
    }

    /// Whether a path is that of a loan.
    pub fn is_at(path: &Path) -> bool {
        lenders().contains_key(path)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // The lender's own destructor must not run under the lock.
        let lender = lenders().remove(&self.0);
        drop(lender);
    }
}

impl ReadOptions {
    /// The wanted columns of the loan at `path`, if there is one. Its types are already settled,
    /// so of all the options only `missing` applies.
    pub(super) fn read_lent(
        &self,
        path: &Path,
        wanted: &Wanted,
    ) -> Option<Result<Table, ReadError>> {
        let lender = lenders().get(path).cloned()?;
        let (header, rows) = (lender.header(), lender.rows());
        let table = |columns: Vec<Column>| {
            if let Some(odd) = columns.iter().find(|column| column.len() != rows) {
                let (name, found) = (odd.name(), odd.len());
                let fault = format!("column `{name}` has {found} values, and the first has {rows}");
                return Err(io::Error::other(fault));
            }
            let (path, options) = (path.to_owned(), self.clone());
            let origin = Origin {
                source: Some(Source { path, options }),
                ..Origin::default()
            };
            let columns = columns.into_iter().map(|own| self.without_missing(own));
            Ok(Table::from_parts(
                header.to_vec(),
                columns.collect(),
                rows,
                origin,
            ))
        };
        let table = lender.columns(&positions(header, wanted)).and_then(table);
        Some(table.map_err(|error| ReadError::new(path, error.into())))
    }

    fn without_missing(&self, column: Column) -> Column {
        let values = match column.values() {
            Values::Numbers(all) if !self.missing.is_empty() && !column.is_date() => {
                let marks = (self.missing.iter()).filter_map(|own| own.parse::<f64>().ok());
                let marks = Vec::from_iter(marks);
                let kept = |x: &f64| if marks.contains(x) { f64::NAN } else { *x };
                Values::Numbers(all.iter().map(kept).collect())
            }
            Values::Text(Factor { codes, levels }) if !self.missing.is_empty() => {
                let kept = |&code: &u32| match levels.get(code as usize) {
                    Some(level) if self.missing.contains(level) => Factor::MISSING,
                    _ => code,
                };
                let (codes, levels) = (codes.iter().map(kept).collect(), Arc::clone(levels));
                Values::Text(Factor { codes, levels })
            }
            _ => return column,
        };
        column.with_values(values)
    }
}

fn positions(header: &[String], wanted: &Wanted) -> Vec<usize> {
    (0..header.len())
        .filter(|&at| wanted.includes(&header[at]))
        .collect()
}
