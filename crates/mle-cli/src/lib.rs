//! The `mle` command: arguments in, one library call, output.
//!
//! This library serves the command and the Python package. It promises no stable interface.

mod commands;
pub mod embedded;
mod failure;
mod input;
mod options;
mod output;
mod plot;
mod presentation;
mod progress;
mod spelling;
mod threads;
mod translate;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Parser;

use commands::Command;
pub use failure::{Failure, Status};
pub use input::hush_decoders;
use output::Output;

/// Maximum-likelihood fits, tests, simulated quantities, tables and plots.
#[derive(Parser)]
#[command(name = "mle", version, max_term_width = 100)]
#[command(
    after_help = "Example:\n  mle fit probit \"inlf ~ educ + exper + kidslt6\" mroz.csv --save work.json"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    output: Output,

    /// Use at most this many threads; no digit of any result depends on it
    #[arg(long, global = true, value_name = "N", help_heading = "Output")]
    threads: Option<NonZeroUsize>,
}

/// Runs the command with these arguments, of which the first is its own name, and gives its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    mle_infer::setting::spell_with(spelling::as_typed);
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => return failure::report_usage(error, &arguments),
    };
    threads::limit(cli.threads);
    input::hush_decoders();
    mle_infer::progress::show_with(progress::bar);
    cli.command
        .run(&cli.output)
        .map_or_else(|failure: Failure| failure.report(cli.output.json), |()| 0)
}
