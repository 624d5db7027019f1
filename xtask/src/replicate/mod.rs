//! `cargo xtask replicate`: the results of two courses on maximum likelihood, computed afresh.
//!
//! Each file in `lectures` is a topic, which computes its findings through the public crates. It
//! starts from its file in `recipes`, which its page shows. `check` judges the results, `snapshot`
//! compares them with their record, and `publish` writes the report.

mod check;
mod exhibits;
mod findings;
mod fixtures;
mod lectures;
mod publish;
mod recipes;
mod snapshot;

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};

use check::{Tally, Verdict};
use findings::Findings;
use lectures::{Topic, topics};
use snapshot::Snapshot;

/// A chore's result. Its error is only ever printed.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Regenerate two courses' results, as web pages with their tables and figures
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cargo xtask replicate --check
  cargo xtask replicate turnout censoring --out slides")]
pub struct Arguments {
    /// The topics to run; all of them by default
    #[arg(value_name = "NAME", value_parser = names())]
    names: Vec<String>,
    /// Fail if a check fails, or a result, table or figure differs from its snapshot
    #[arg(long)]
    check: bool,
    /// Replace the snapshots, after a change that was meant
    #[arg(long, conflicts_with = "check")]
    record: bool,
    /// The folder to write to [default: target/replicate]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(topics().map(|one| PossibleValue::new(one.name).help(one.title)))
}

/// A path from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

impl Arguments {
    /// Runs the chosen topics, naming each as it starts and giving its verdicts as it ends.
    pub fn run(self) -> Result<()> {
        let is_chosen =
            |topic: &&Topic| self.names.is_empty() || self.names.iter().any(|n| n == topic.name);
        let chosen: Vec<_> = topics().filter(is_chosen).collect();
        let folder = (self.out.clone()).unwrap_or_else(|| in_repository("target/replicate"));
        let mut site = publish::Site::new(folder, &chosen)?;
        let (mut out, mut faults) = (stdout(), Vec::new());
        for (number, &topic) in (1..).zip(&chosen) {
            let Topic { name, title, .. } = topic;
            writeln!(out, "[{number:2}/{}] {name}: {title}", chosen.len())?;
            let found = (topic.run)().map_err(|error| format!("{name}: {error}"))?;
            writeln!(out, "        {}", Tally::of(&found.checks))?;
            for check in &found.checks {
                match check.verdict() {
                    Verdict::Agrees => {}
                    Verdict::Differs(_) => writeln!(out, "        differs: {}", check.what)?,
                    Verdict::Fails => {
                        writeln!(out, "        FAILS: {check}")?;
                        faults.push(format!("{name} fails: {check}"));
                    }
                }
            }
            if self.record {
                Snapshot::of(&found).record(name)?;
            } else if self.check {
                faults.extend(Snapshot::of(&found).drift(name)?);
            }
            site.add(topic, found)?;
        }
        writeln!(out, "\nIn all, {}.", site.tally())?;
        writeln!(out, "The report is {}", site.finish()?.display())?;

        if self.check && !faults.is_empty() {
            return Err(format!("the check failed\n{}", faults.join("\n")).into());
        }
        Ok(())
    }
}
