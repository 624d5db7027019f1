use std::path::PathBuf;

use mle_data::{Overview, ReadOptions, Wanted};
use mle_infer::{Warning, WarningCode};
use mle_sim::descriptives::{Describer, Statistic};
use serde::Serialize;

use crate::input::Reading;
use crate::options::{By, Look, Sample, items};
use crate::output::warn;
use crate::{Failure, Output};

/// Show how a data file is read, or with columns named, their means, spreads and shares
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle describe survey.dta
  mle describe export.csv --decimal , --missing -99
  mle describe survey.dta age income region --by sex --sampling-weights w --format latex")]
pub struct Arguments {
    /// The data file, or `-` for standard input
    data: PathBuf,

    /// The columns or expressions to summarise [default: all, if another option asks for a summary]
    columns: Vec<String>,

    /// The statistics of numbers: n, missing, mean, sd, min, median, max, or percentiles such as p25
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    stats: Vec<Statistic>,

    #[command(flatten)]
    by: By,

    #[command(flatten)]
    sample: Sample,

    #[command(flatten)]
    look: Look,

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
        let (by, condition, weights) = (
            &self.by.column,
            &self.sample.condition,
            self.sample.weights()?,
        );
        let is_plain =
            self.columns.is_empty() && self.stats.is_empty() && self.look == Look::default();
        if is_plain && by.is_none() && condition.is_none() && weights.is_none() {
            return self.overview(output);
        }
        let mut describer = Describer::new().data_labels(!self.look.no_data_labels);
        describer = items(&self.columns)
            .into_iter()
            .fold(describer, Describer::column);
        describer = self.stats.into_iter().fold(describer, Describer::statistic);
        describer = self.look.label.iter().fold(describer, Describer::label);
        describer = by.iter().fold(describer, Describer::by);
        describer = condition.iter().fold(describer, Describer::only_where);
        describer = weights.iter().fold(describer, |own, &(weighting, column)| {
            own.weights(weighting, column)
        });
        let table = describer.read(&self.data, self.reading.into())?;
        warn(table.notes());
        let all = describer.of(&table)?;
        output.print(
            || Ok(&all),
            || Ok(mle_report::descriptives(&all, &self.look.style())),
        )
    }

    fn overview(self, output: &Output) -> Result<(), Failure> {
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
