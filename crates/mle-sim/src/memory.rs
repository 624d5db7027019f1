//! The memory that each job takes beside a fit's own rows, asked for before the job begins.

use mle_data::Table;
use mle_infer::{Fit, Memory};

use crate::Error;

const NUMBER: usize = size_of::<f64>();

/// A job that keeps something for each row.
#[derive(Clone, Copy)]
pub(crate) enum Job {
    Predictions,
    /// Average effects, or simulated averages.
    Averages,
    Diagnostics,
}

impl Job {
    /// Refuses the job on these rows if the process has no room for it.
    pub(crate) fn require(self, fit: &Fit, table: &Table) -> Result<(), Error> {
        let layout = fit.layout();
        let (design, predictors) = (
            layout.design_bytes(),
            layout.predictors_per_row(&*fit.family()?),
        );
        let (copy, rows) = (NUMBER * table.columns().len(), table.rows());
        let has_gaps = table.columns().iter().any(|column| column.missing() > 0);
        let (name, bytes) = match self {
            // Each outcome has an entry, an estimate and an error; each row has bounds.
            Self::Predictions => {
                let own = NUMBER * (6 + 7 * predictors);
                ("predicting", usize::from(has_gaps) * copy + design + own)
            }
            // A comparison holds the designs of its scenarios, or of the slopes beside the values.
            Self::Averages => (
                "averaging over",
                copy + 3 * design + NUMBER * (6 + 3 * predictors),
            ),
            Self::Diagnostics => ("diagnosing", NUMBER * (24 + 4 * predictors)),
        };
        let root = match self {
            Self::Predictions => dense_root(fit),
            _ => Memory(0),
        };
        require(Memory::of_rows(rows, bytes) + root, || {
            format!("{name} {rows} rows")
        })
    }
}

/// Refuses so many draws of the parameters, and of a few quantities, if there is no room for them.
pub(crate) fn require_draws(fit: &Fit, draws: usize) -> Result<(), Error> {
    let numbers = fit.values().len() + 8 + 4 * fit.layout().shape().outcomes.len();
    let needed = Memory::of_rows(draws, NUMBER * numbers) + dense_root(fit);
    require(needed, || format!("a simulation of {draws} draws"))
}

/// A wide factor's covariance is written out in full, with its copy for a pass.
fn dense_root(fit: &Fit) -> Memory {
    Memory::of_numbers(2 * fit.values().len().pow(2))
}

fn require(needed: Memory, job: impl FnOnce() -> String) -> Result<(), Error> {
    Ok(needed.require(job).map_err(mle_infer::Error::from)?)
}
