//! `cargo xtask replicate`: the results of two lectures on maximum likelihood, computed afresh.
//!
//! Each file in `lectures` computes [`Findings`] through the public crates. `check` judges them,
//! `publish` writes them out, and `snapshot` compares them with the record that the tests keep.

mod check;
mod findings;
mod lectures;
mod publish;
mod reference;
mod snapshot;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use mle_report::Report;

pub use check::Check;
pub use findings::Findings;
pub use lectures::{ALL, Replication};
pub use snapshot::{drift, snapshot};

/// A chore's result. Its error is only ever printed.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Regenerate the lectures' results, with their tables, figures and an HTML report
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo xtask replicate --check
  cargo xtask replicate turnout censoring --out slides")]
pub struct Arguments {
    /// The replications to run; all of them by default
    #[arg(value_name = "NAME", value_parser = names())]
    names: Vec<String>,
    /// Fail if a result disagrees with the lectures, or differs from its snapshot
    #[arg(long)]
    check: bool,
    /// The folder to write to [default: target/replicate]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(ALL.map(|one| PossibleValue::new(one.name).help(one.title)))
}

/// A path from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

impl Arguments {
    /// Runs the chosen replications, printing each one's verdicts as it ends.
    pub fn run(self) -> Result<()> {
        let is_chosen =
            |one: &Replication| self.names.is_empty() || self.names.iter().any(|n| n == one.name);
        let folder = (self.out.clone()).unwrap_or_else(|| in_repository("target/replicate"));
        let mut publication = publish::Publication::in_folder(folder)?;
        let (mut checks, mut disagreements, mut drifts) = (0, Vec::new(), Vec::new());
        for replication in ALL.into_iter().filter(is_chosen) {
            let Replication { name, title, run } = replication;
            let found = run().map_err(|error| format!("{name}: {error}"))?;
            let verdicts = Report::new().heading(format!("{name}: {title}"));
            writeln!(stdout(), "{}", verdicts.table(found.verdicts()))?;

            checks += found.checks().len();
            let failed = found.checks().iter().filter(|check| !check.agrees());
            disagreements.extend(failed.map(|check| format!("{name} disagrees: {check}")));
            if self.check {
                drifts.extend(drift(name, &found)?);
            }
            publication.add(replication, found)?;
        }
        let (agreeing, report) = (checks - disagreements.len(), publication.finish()?);
        writeln!(stdout(), "{agreeing} of {checks} results agree.")?;
        writeln!(stdout(), "The report is {}", report.display())?;

        let faults = [disagreements, drifts].concat();
        if self.check && !faults.is_empty() {
            return Err(format!("the check failed\n{}", faults.join("\n")).into());
        }
        Ok(())
    }
}
