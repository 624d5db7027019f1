//! Tests of the `mle` command, run as a user would run it.

mod fit;
mod run;
