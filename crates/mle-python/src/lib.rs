//! The native half of the Python package, `mle._mle`. It moves data and results, and knows no
//! command or option: those come from `mle_cli::embedded`.
#![cfg(feature = "python")]

mod borrowed;
mod crew;
mod failure;
mod frame;
mod handle;
mod module;
mod partitions;
mod results;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use mle_cli::embedded::{self, Call, Outcome};
use mle_infer::Fit;
use pyo3::prelude::*;

use failure::raise;
use handle::Handle;
use module::export;

fn fill(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    export!(module: declarations(), main(arguments), run(arguments, models), load(path, text, data));
    export!(module: panic());
    frame::fill(module)?;
    partitions::fill(module)?;
    results::fill(module)
}

fn declarations(_: Python<'_>) -> PyResult<String> {
    Ok(embedded::declarations().to_string())
}

/// The `mle` command itself.
fn main(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    Ok(py.detach(|| mle_cli::main(arguments)))
}

/// A result, with what Python must know of it at once: its warnings, whether it is a fit, and the
/// text of one that is a file.
type Ran = (Handle<Outcome>, Vec<String>, bool, Option<String>);

fn run(
    py: Python<'_>,
    arguments: Vec<String>,
    models: Vec<(String, Handle<Outcome>)>,
) -> PyResult<Ran> {
    let call = Call::parse(&arguments).map_err(|failure| raise(py, failure))?;
    let fit = |(name, own): (_, Handle<Outcome>)| Some((name, Arc::clone(own.0.fit()?)));
    let models = models.into_iter().filter_map(fit).collect();
    let outcome = crew::run(py, call.threads(), move || call.run(models))?;
    let warnings = (outcome.warnings().iter()).map(|own| embedded::with_keywords(own));
    let (warnings, is_fit) = (warnings.collect(), outcome.fit().is_some());
    let text = (outcome.verbatim()).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    Ok((Handle::new(outcome), warnings, is_fit, text))
}

/// A saved model from its file or else its text, whose data are now at `data`.
fn load(
    py: Python<'_>,
    path: Option<PathBuf>,
    text: String,
    data: Option<PathBuf>,
) -> PyResult<Handle<Outcome>> {
    crew::run(py, None, move || {
        let fit = path.map_or_else(|| Fit::from_json(&text), Fit::load)?;
        let fit = data.into_iter().fold(fit, Fit::with_data_at);
        Ok(Handle::new(Outcome::of_fit(fit)?))
    })
}

/// Lets the tests see that the interpreter survives one.
fn panic(py: Python<'_>) -> PyResult<()> {
    crew::run(py, None, || panic!("a test of panics"))
}
