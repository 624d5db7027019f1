//! The crate through its public interface.

mod escaping;
#[cfg(feature = "plots")]
mod figures;
mod numbers;
mod tables;
