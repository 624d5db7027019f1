//! Columns that another program holds in memory, and that are read by name as a file is.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{ReadError, ReadOptions, Source, Wanted};
use crate::table::Origin;
use crate::{Column, Factor, Table, Values};

/// A data frame of another program. Only the columns that are used are asked for.
pub trait Lender: Send + Sync {
    /// Every column's name.
    fn header(&self) -> &[String];

    /// The number of rows.
    fn rows(&self) -> usize;

    /// The columns at these positions.
    fn columns(&self, positions: &[usize]) -> io::Result<Vec<Column>>;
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
        let positions =
            Vec::from_iter((0..header.len()).filter(|&at| wanted.includes(&header[at])));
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
        let table = lender.columns(&positions).and_then(table);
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
