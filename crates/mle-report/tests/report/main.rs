//! The crate through its public interface.

mod escaping;
mod numbers;
mod output;
mod tables;
