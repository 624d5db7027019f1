//! The repository's chores, run as `cargo xtask CHORE`. They call the crates as any user would.

use std::process::ExitCode;

use clap::Parser;

/// The repository's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Replicate(xtask::replicate::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Chore::parse() {
        Chore::Replicate(arguments) => arguments.run(),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
