//! The forms of a result.

use std::path::PathBuf;

use mle_cli::embedded::Outcome;
use mle_report::{Cell, Format, Report};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::crew;
use crate::handle::Handle;
use crate::module::export;

pub fn fill(module: &Bound<'_, PyModule>) -> PyResult<()> {
    export!(module: json(result), render(result, made_for, format), columns(result));
    export!(module: plot(result, arguments, is_saved), save(result, path), saved_text(result));
    Ok(())
}

fn json(py: Python<'_>, result: Handle<Outcome>) -> PyResult<String> {
    crew::run(py, None, move || result.0.json())
}

/// The report that is made for one format, in another.
fn render(
    py: Python<'_>,
    result: Handle<Outcome>,
    made_for: String,
    format: String,
) -> PyResult<String> {
    let parse = |name: String| {
        (name.parse::<Format>()).map_err(|error| PyValueError::new_err(error.to_string()))
    };
    let (made_for, format) = (parse(made_for)?, parse(format)?);
    crew::run(py, None, move || {
        Ok(result.0.report(made_for)?.render(format))
    })
}

/// One column of a report's CSV.
#[derive(Default)]
struct Field {
    name: String,
    /// NaN where a row has no number.
    numbers: Vec<f64>,
    texts: Vec<(usize, String)>,
    has_more_than_counts: bool,
}

impl Field {
    fn all_of(report: &Report) -> Vec<Self> {
        let mut fields: Option<Vec<Self>> = None;
        report.for_each_record(|cells| match &mut fields {
            Some(fields) => (fields.iter_mut().zip(cells)).for_each(|(own, cell)| own.push(cell)),
            None => {
                let named = |cell: &Cell| Self {
                    name: cell.to_string(),
                    ..Self::default()
                };
                fields = Some(cells.iter().map(named).collect());
            }
        });
        fields.unwrap_or_default()
    }

    fn push(&mut self, cell: &Cell) {
        self.has_more_than_counts |= !matches!(cell, Cell::Count(_));
        if let Cell::Text(text) = cell {
            self.texts.push((self.numbers.len(), text.to_string()));
        }
        self.numbers.push(match *cell {
            Cell::Count(count) => count as f64,
            Cell::Number(number) => number,
            _ => f64::NAN,
        });
    }
}

/// Each column as its name, the bytes of its numbers, its texts by row, and whether all are counts.
fn columns(py: Python<'_>, result: Handle<Outcome>) -> PyResult<Vec<Py<PyAny>>> {
    let fields = crew::run(py, None, move || {
        Ok(Field::all_of(&result.0.report(Format::Csv)?))
    })?;
    let convert = |field: Field| {
        let bytes = Vec::from_iter(field.numbers.iter().flat_map(|own| own.to_ne_bytes()));
        let bytes = PyByteArray::new(py, &bytes);
        (field.name, bytes, field.texts, !field.has_more_than_counts).into_py_any(py)
    };
    fields.into_iter().map(convert).collect()
}

fn plot(
    py: Python<'_>,
    result: Handle<Outcome>,
    arguments: Vec<String>,
    is_saved: bool,
) -> PyResult<Vec<u8>> {
    crew::run(py, None, move || result.0.plot(&arguments, is_saved))
}

fn save(py: Python<'_>, result: Handle<Outcome>, path: PathBuf) -> PyResult<()> {
    crew::run(py, None, move || {
        Ok(result.0.fit().map_or(Ok(()), |fit| fit.save(path))?)
    })
}

fn saved_text(py: Python<'_>, result: Handle<Outcome>) -> PyResult<Option<String>> {
    crew::run(py, None, move || {
        Ok(result.0.fit().map(|fit| fit.to_json()))
    })
}
