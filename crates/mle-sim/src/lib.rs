//! What a fitted model implies: predictions, effects, simulations, studies and posteriors.
//!
//! Everything here works for every family, for a custom likelihood, and for a family of your own.
//! Each question starts from a fit, takes its settings as the `mle` command does, and is `run`.
//!
//! ```
//! use mle_infer::{Model, families::Probit};
//! use mle_sim::{Effects, Predictions, SimulatedKind, Simulation};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let formula = "inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";
//! let fit = Model::new(Probit, formula).fit_file("fixtures/mroz.csv")?;
//!
//! // Each woman's probability of working, with its interval.
//! assert_eq!(Predictions::of(&fit).run()?.iter().len(), 753);
//!
//! // The average effect of a year of experience, through both of its terms.
//! let effect = &Effects::of(&fit).variable("exper").run()?.effects[0];
//! assert!((effect.estimate.unwrap() - 0.0256).abs() < 1e-4);
//!
//! // What a first young child changes, with an interval from 1,000 draws of the parameters.
//! let child = Simulation::of(&fit).set("kidslt6=0").versus("kidslt6=1").run()?;
//! let difference = child.quantities.iter().find(|row| row.quantity == SimulatedKind::Difference);
//! assert!((difference.unwrap().estimate.unwrap() + 0.2719).abs() < 1e-4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bayes;
mod density;
pub mod descriptives;
pub mod diagnose;
mod error;
mod listing;
mod memory;
mod quantities;
mod statistics;
pub mod study;
pub mod table;

pub use density::{Density, Histogram, evenly};
pub use error::Error;
pub use quantities::{
    Between, Curve, CurvePoint, DEFAULT_DRAWS, Effect, Effects, EffectsQuery, EqualityTest,
    IntervalMethod, MAX_DRAWS, MAX_GRID_POINTS, Others, Over, Pairing, Prediction, PredictionQuery,
    Predictions, QuantityError, Settings, Simulated, SimulatedKind, Simulation, SimulationQuery,
    Slope, SurvivalCurves, SurvivalQuery, Value, Varied,
};
