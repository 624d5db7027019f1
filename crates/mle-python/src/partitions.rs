//! A Dask frame's partitions, on the client and on a worker. `mle/_dask.py` schedules the work.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use mle_data::{Partitions, Table};
use mle_sim::Effects;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::crew;
use crate::frame::{Fetched, in_python};
use crate::module::export;

pub fn fill(module: &Bound<'_, PyModule>) -> PyResult<()> {
    export!(module: answer(question, partition, header, part));
    Ok(())
}

/// Rows of a partition as Python gives them: the columns by name, their length, and the number of
/// rows in earlier partitions.
type Part<'py> = (Vec<(String, Bound<'py, PyAny>)>, usize, usize);

fn table(header: Vec<String>, part: Part<'_>, positions: Option<&[usize]>) -> PyResult<Table> {
    let (columns, rows, before) = part;
    let convert = |(name, column): (String, _)| Ok(Fetched::of(&column)?.named(&name));
    let columns = columns.into_iter().map(convert).collect::<PyResult<_>>()?;
    Ok(Table::of_partition(
        header, columns, rows, before, positions,
    ))
}

/// A worker's answer. Dask runs as many at once as it has cores for, so each takes one thread.
fn answer(
    py: Python<'_>,
    question: String,
    partition: usize,
    header: Vec<String>,
    part: Part<'_>,
) -> PyResult<Vec<u8>> {
    let table = table(header, part, None)?;
    let answer = crew::run(py, Some(NonZeroUsize::MIN), move || {
        Ok(Effects::answer(&question, partition, table)?)
    });
    crate::borrowed::give_back_unused();
    answer
}

struct OnDask {
    header: Vec<String>,
    lengths: Vec<usize>,
    partitions: Py<PyAny>,
}

/// The partitions behind a `Partitions` of `mle/_dask.py`.
pub fn of(header: Vec<String>, partitions: Bound<'_, PyAny>) -> PyResult<Arc<dyn Partitions>> {
    Ok(Arc::new(OnDask {
        header,
        lengths: partitions.getattr("lengths")?.extract()?,
        partitions: partitions.unbind(),
    }))
}

impl Partitions for OnDask {
    fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    fn ask(&self, partitions: &[usize], question: &str) -> io::Result<Vec<Vec<u8>>> {
        in_python(|py| {
            let answers = (self.partitions).call_method1(py, "ask", (partitions, question))?;
            let answers: Vec<PyBackedBytes> = answers.extract(py)?;
            Ok(answers.iter().map(|own| own.to_vec()).collect())
        })
    }

    fn rows(&self, picks: &[(usize, Option<Vec<usize>>)]) -> io::Result<Vec<Table>> {
        in_python(|py| {
            let parts = (self.partitions.bind(py)).call_method1("rows", (picks.to_vec(),))?;
            let parts: Vec<Part<'_>> = parts.extract()?;
            // Those that were brought for earlier steps.
            crate::borrowed::give_back_unused();
            let convert = |(part, (_, positions)): (_, &(_, Option<Vec<_>>))| {
                table(self.header.clone(), part, positions.as_deref())
            };
            parts.into_iter().zip(picks).map(convert).collect()
        })
    }
}
