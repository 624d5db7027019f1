//! What a fitted model implies: predictions, effects, simulations, studies and posteriors.

mod error;
pub mod table;

pub use error::Error;
