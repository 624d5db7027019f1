//! The commands as calls from another language.
//!
//! A caller reads the [`declarations`], and writes a call as the arguments that would be typed.
//! Data go in as a [`Loan`](mle_data::Loan) and models by name, and what would be printed comes
//! back as an [`Outcome`]. So a new command or option needs no code in that language.

mod declarations;
mod outcome;
pub(crate) mod session;

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use clap::builder::Resettable;
use clap::{Arg, CommandFactory, FromArgMatches};
use mle_infer::Fit;

use crate::{Cli, Failure};
pub use declarations::{declarations, with_keywords};
pub use outcome::Outcome;
use session::{Asked, Session};

/// A command whose arguments have been checked.
pub struct Call(Cli);

/// Building the parser takes longer than a small fit, so it is kept.
static PARSER: LazyLock<Mutex<clap::Command>> = LazyLock::new(|| {
    // A caller splits its own lists, and draws a figure after the call.
    let relax = |argument: Arg| match argument.get_id().as_str() {
        "parameter" => argument.requires(Resettable::Reset),
        _ => argument.value_delimiter(None),
    };
    let commands = Cli::command().mut_subcommands(|command| command.mut_args(relax));
    Mutex::new(commands.no_binary_name(true))
});

impl Call {
    /// Checks the arguments, of which the first is the command's name.
    pub fn parse(arguments: &[String]) -> Result<Self, Failure> {
        let mut parser = PARSER.lock().unwrap_or_else(PoisonError::into_inner);
        let mut matches = parser.try_get_matches_from_mut(arguments)?;
        Ok(Self(Cli::from_arg_matches_mut(&mut matches)?))
    }

    /// The most threads that it may use. Keeping to that is the caller's job.
    pub fn threads(&self) -> Option<NonZeroUsize> {
        self.0.threads
    }

    /// Runs it. An argument that is the name of one of the `models` stands for that model.
    pub fn run(self, models: Vec<(String, Arc<Fit>)>) -> Result<Outcome, Failure> {
        let Cli {
            command, output, ..
        } = self.0;
        let session = Session::new(Asked::All, models);
        Ok(Outcome::new(session.record(|| command.run(&output))?))
    }
}
