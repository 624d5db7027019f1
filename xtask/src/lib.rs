//! The chores whose results the tests also read.

pub mod replicate;
