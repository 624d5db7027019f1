//! Failures as Python's exceptions.

use mle_cli::embedded::with_keywords;
use mle_cli::{Failure, Status};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

/// An instance of one of the classes in `mle/_errors.py`.
pub fn exception<'py>(py: Python<'py>, class: &str, arguments: impl PyCallArgs<'py>) -> PyErr {
    let class = py.import("mle._errors").and_then(|own| own.getattr(class));
    (class.and_then(|class| class.call1(arguments))).map_or_else(|error| error, PyErr::from_value)
}

pub fn raise(py: Python<'_>, failure: Failure) -> PyErr {
    let class = match failure.status {
        Status::BadInput => "InputError",
        Status::NoEstimate => "NoEstimate",
    };
    // Python counts characters, not bytes.
    let location = failure.location.map(|(text, span)| {
        let count = |end| text.get(..end).map_or(0, |own| own.chars().count());
        let (start, end) = (count(span.start), count(span.end));
        (text, start, end)
    });
    let message = with_keywords(&failure.message);
    exception(py, class, (message, failure.code, location))
}
