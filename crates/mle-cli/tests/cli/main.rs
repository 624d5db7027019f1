//! Tests of the `mle` command, run as a user would run it.

mod describe;
mod diagnose;
mod edges;
mod families;
mod fit;
mod inference;
mod quantities;
mod run;
mod study;
mod table;
