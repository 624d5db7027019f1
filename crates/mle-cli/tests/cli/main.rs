//! Tests of the `mle` command, run as a user would run it.

mod cases;
mod course;
mod describe;
mod diagnose;
mod edges;
mod events;
mod families;
mod fit;
mod inference;
mod intervals;
mod joint;
mod later;
mod manual;
mod mixes;
mod quantities;
mod real_files;
mod run;
mod scenarios;
mod spec;
#[path = "../../src/spelling.rs"]
mod spelling;
mod streaming;
mod study;
mod table;
mod workflow;
