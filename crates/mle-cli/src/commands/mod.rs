//! The subcommands, one file each.

mod fit;

use crate::{Failure, Output};

#[derive(clap::Subcommand)]
pub enum Command {
    Fit(Box<fit::Arguments>),
}

impl Command {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        match self {
            Self::Fit(arguments) => arguments.run(output),
        }
    }
}
