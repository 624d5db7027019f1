//! The repository's chores, run as `cargo xtask CHORE`. They call the crates as any user would.

use clap::Parser;

/// The repository's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {}

fn main() {
    Chore::try_parse().map_err(|error| error.exit()).ok();
}
