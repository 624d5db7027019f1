//! Likelihoods whose rows act together, built on any family's row function.
//!
//! This crate holds their arithmetic. It knows nothing of files, formulas or searches: `mle-infer`
//! presents each to its estimator.

pub mod absorbed;
pub mod conditional;
pub mod random;
pub mod risk_sets;
pub mod sparse;
