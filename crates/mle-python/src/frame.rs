//! A Python data frame as a lender of columns. `mle/_frames.py` knows the kinds of frame.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use mle_data::{Buffer, Column, Factor, Lender, Loan, Partitions, Values};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::handle::Handle;
use crate::module::export;
use crate::{borrowed, crew, partitions};

/// Shorter columns are copied, which is quicker than watching them.
const LEAST_BORROWED: usize = 4096;

pub fn fill(module: &Bound<'_, PyModule>) -> PyResult<()> {
    export!(module: lend(header, rows, fetch), changed_column(lent));
    Ok(())
}

struct Frame {
    header: Vec<String>,
    /// Unknown if Dask holds them.
    rows: Option<usize>,
    /// Gives the column at a position as its kind, an array, and its levels. For Dask it gives
    /// the partitions with the columns at some positions.
    fetch: Py<PyAny>,
    /// Each column that has been read, with its checksum if Python could change it.
    read: Mutex<BTreeMap<usize, (Column, Option<u64>)>>,
}

struct Lent {
    frame: Arc<Frame>,
    _loan: Loan,
}

fn lend(
    _: Python<'_>,
    header: Vec<String>,
    rows: Option<usize>,
    fetch: Py<PyAny>,
) -> PyResult<(Handle<Lent>, String)> {
    let frame = Arc::new(Frame {
        header,
        rows,
        fetch,
        read: Mutex::default(),
    });
    let loan = Loan::new(frame.clone());
    let path = loan.path().display().to_string();
    Ok((Handle::new(Lent { frame, _loan: loan }), path))
}

/// A borrowed column that has been written to since it was read.
fn changed_column(py: Python<'_>, lent: Handle<Lent>) -> PyResult<Option<String>> {
    if lent.0.frame.rows() < LEAST_BORROWED {
        return Ok(None);
    }
    crew::run(py, None, move || {
        let read = lent.0.frame.known();
        let is_changed = |(column, then): &&(Column, Option<u64>)| {
            then.is_some_and(|then| then != column.checksum())
        };
        let changed = read.par_iter().map(|(_, own)| own).find_first(is_changed);
        Ok(changed.map(|(column, _)| column.name().to_owned()))
    })
}

/// Calls Python from the middle of a job, to which an exception is a failure to read.
pub fn in_python<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    crew::checkpoint();
    Python::attach(|py| work(py).map_err(|error| io::Error::other(error.value(py).to_string())))
}

/// A column as Python gave it.
pub struct Fetched {
    kind: String,
    values: Values,
    is_borrowed: bool,
}

impl Fetched {
    pub fn of(column: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (kind, array, levels): (String, Bound<'_, PyAny>, Vec<String>) = column.extract()?;
        let (py, mut is_borrowed) = (column.py(), false);
        let mut numbers = || -> PyResult<Buffer> {
            let array = PyBuffer::<f64>::get(&array)?;
            let own = match array.item_count() >= LEAST_BORROWED {
                true => borrowed::borrow(array),
                false => Err(array),
            };
            is_borrowed = own.is_ok();
            own.map_or_else(|array| Ok(array.to_vec(py)?.into()), |own| Ok(own.into()))
        };
        let values = match kind.as_str() {
            "numbers" | "dates" => Values::Numbers(numbers()?),
            "logical" => Values::Logical(numbers()?),
            _ => {
                let codes = PyBuffer::<u32>::get(&array)?.to_vec(py)?;
                let is_stray =
                    |&code: &u32| code != Factor::MISSING && code as usize >= levels.len();
                if codes.iter().any(is_stray) {
                    return Err(PyValueError::new_err("a category's code has no level"));
                }
                let (codes, levels) = (codes.into(), Arc::new(levels));
                Values::Text(Factor { codes, levels })
            }
        };
        Ok(Self {
            kind,
            values,
            is_borrowed,
        })
    }

    pub fn named(self, name: &str) -> Column {
        let column = Column::new(name, self.values);
        match self.kind.as_str() {
            "dates" => column.into_dates(),
            "ranked" => column.into_ranked(),
            _ => column,
        }
    }
}

impl Frame {
    fn known(&self) -> BTreeMap<usize, (Column, Option<u64>)> {
        let read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        read.clone()
    }
}

impl Lender for Frame {
    fn header(&self) -> &[String] {
        &self.header
    }

    fn rows(&self) -> usize {
        self.rows.unwrap_or(0)
    }

    fn is_partitioned(&self) -> bool {
        self.rows.is_none()
    }

    fn partitions(&self, positions: &[usize]) -> io::Result<Arc<dyn Partitions>> {
        in_python(|py| {
            partitions::of(
                self.header.clone(),
                self.fetch.bind(py).call1((positions,))?,
            )
        })
    }

    fn columns(&self, positions: &[usize]) -> io::Result<Vec<Column>> {
        if self.is_partitioned() {
            return Err(io::Error::other(
                "this needs all the rows at once; call compute() on the Dask frame",
            ));
        }
        let known = self.known();
        let fetched: Vec<_> = in_python(|py| {
            let new = positions.iter().filter(|at| !known.contains_key(at));
            let fetch = |&at: &usize| Ok((at, Fetched::of(&self.fetch.bind(py).call1((at,))?)?));
            new.map(fetch).collect()
        })?;
        let finish = |(at, own): (usize, Fetched)| {
            let (is_borrowed, column) = (own.is_borrowed, own.named(&self.header[at]));
            let checksum = is_borrowed.then(|| column.checksum());
            (at, (column, checksum))
        };
        let finished: Vec<_> = match self.rows() < LEAST_BORROWED {
            true => fetched.into_iter().map(finish).collect(),
            false => fetched.into_par_iter().map(finish).collect(),
        };
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        read.extend(finished);
        Ok(positions.iter().map(|at| read[at].0.clone()).collect())
    }
}
