//! What follows an estimate: tests, functions of parameters, profiles and comparisons.
//!
//! Each works on an [`Estimate`](crate::Estimate) and its likelihood, and has a shorter form on a
//! [`Fit`](crate::Fit). Refits start from a `Optimum`, and those that hold something fixed are `Slices`.

mod assumption;
mod chi_squared;
mod compare;
mod derive;
mod expected;
mod information;
mod optimum;
mod profile;
mod slices;
mod tabulated;
mod test;

pub use assumption::TermTest;
pub(crate) use chi_squared::upper_tail;
pub use compare::{Candidate, Comparison, Criteria, PairTest, Reference};
pub use derive::Derived;
pub(crate) use expected::expected_by_rows;
pub use information::{Information, Scores};
pub use profile::{Interval, Profile, ProfilePoint, Region, Surface, SurfaceAxis};
pub use test::{Hypothesis, Test, TestKind, Tests};
