//! Quantities of interest: predictions, average effects and simulated comparisons.
//!
//! A `measure` is what is asked of each row, as an expression in the row's predictors, and a
//! `subject` joins it to the rows of the fit. A `scenario` changes some `variables`, and a
//! `population` holds the rows that are averaged. `predict`, `effects` and `simulate` are the three
//! questions that can be put with them.

mod average;
mod columns;
mod curves;
mod differences;
mod draws;
mod effect;
mod effects;
mod error;
mod kept;
mod labelled;
mod law_term;
mod measure;
mod open;
mod partitioned;
mod pooling;
mod population;
mod predict;
mod quadratic;
mod read;
mod run;
mod scenario;
mod scope;
mod separated;
mod simulate;
mod simulated;
mod slopes;
mod subject;
mod variables;

pub use average::IntervalMethod;
pub use curves::{Curve, CurvePoint, SurvivalCurves, SurvivalQuery};
pub use differences::{Between, EqualityTest, Pairing};
pub use draws::{DEFAULT_DRAWS, MAX_DRAWS};
pub use effect::{Effect, Effects, Slope};
pub use effects::EffectsQuery;
pub use error::QuantityError;
pub use population::{Others, Over};
pub use predict::{Prediction, PredictionQuery, Predictions};
pub use read::MAX_GRID_POINTS;
pub use scenario::{Settings, Value};
pub use simulate::SimulationQuery;
pub use simulated::{Simulated, SimulatedKind, Simulation, Varied};

/// The number, unless it is undefined or infinite.
fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// The warnings, each once.
fn distinct(mut warnings: Vec<mle_infer::Warning>) -> Vec<mle_infer::Warning> {
    let mut seen = std::collections::HashSet::new();
    warnings.retain(|warning| seen.insert(warning.message.clone()));
    warnings
}
