//! Cox's partial likelihood: each failure against the rows that were then at risk.
//!
//! No regressor is copied or sorted. A `timeline` gives each row its first and last failure time,
//! so sums over risk sets are running totals of sums by time. Each row's cumulative hazard then
//! makes the derivatives those of a Poisson regression, which the engine's pass supplies.

mod baseline;
mod kaplan_meier;
mod pairs;
mod partial;
mod residuals;
mod spans;
mod sweep;
mod ties;
mod timeline;

pub use baseline::CumulativeHazard;
pub use kaplan_meier::{Step, kaplan_meier};
pub use partial::PartialLikelihood;
pub use ties::Ties;
pub use timeline::{Spells, Timeline};
