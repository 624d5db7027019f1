//! What a fitted model implies: predictions, effects, simulations, studies and posteriors.

pub mod bayes;
mod density;
pub mod diagnose;
mod error;
mod statistics;
pub mod study;
pub mod table;

pub use density::{Density, Histogram};
pub use error::Error;
