//! The repository's chores, run as `cargo xtask CHORE`. They call the crates as any user would.

mod bench;

use std::process::ExitCode;

use clap::Parser;

/// The repository's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Replicate(xtask::replicate::Arguments),
    Bench(bench::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Chore::parse() {
        Chore::Replicate(arguments) => arguments.run(),
        Chore::Bench(arguments) => arguments.run(),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
