use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Failure, Output};

/// Print a script that completes mle's commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(mle completions bash)
  mle completions fish > ~/.config/fish/completions/mle.fish")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mle", &mut script);
        output.print_verbatim(&script)
    }
}
