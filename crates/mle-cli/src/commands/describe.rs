use std::path::PathBuf;

use mle_data::{Overview, ReadOptions, Wanted};
use mle_infer::{Warning, WarningCode};
use serde::Serialize;

use crate::input::Reading;
use crate::{Failure, Output};

/// Show how a data file is read: each column's type, missing values, range or levels
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle describe survey.dta
  mle describe export.csv --decimal , --missing -99")]
pub struct Arguments {
    /// The data file, or `-` for standard input
    data: PathBuf,

    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Described<'o> {
    #[serde(flatten)]
    overview: &'o Overview,
    /// The notes and problems in words.
    warnings: Vec<Warning>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let table = mle_infer::read_within_memory(
            &self.data,
            &ReadOptions::from(self.reading),
            &Wanted::All,
        )?;
        let overview = &table.overview();
        let notes = overview.notes.iter();
        let notes = notes.map(Warning::from);
        let problems = overview.columns.iter().filter_map(|column| {
            Some(
                Warning::new(WarningCode::UnusableColumn, column.complaint()?)
                    .columns([&column.name]),
            )
        });
        let warnings = notes.chain(problems).collect();
        output.print(
            || Ok(Described { overview, warnings }),
            || Ok(mle_report::describe(overview)),
        )
    }
}
