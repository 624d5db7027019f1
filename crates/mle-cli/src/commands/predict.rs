use std::path::PathBuf;

use mle_data::ReadOptions;
use mle_infer::Memory;
use mle_report::Format;
use mle_sim::{PredictionQuery, Predictions};

use crate::input::{Reading, SavedModel};
use crate::options::{Confidence, Quantity, items};
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// A text table of more predictions than this shows only the first of them.
const SCREENFUL: usize = 30;
/// The bytes that a prediction takes in a table or a plot.
const SHOWN_BYTES: usize = 320;

/// Give each row's expected value, with confidence and prediction intervals
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle predict work.json --keep id,response,residual --format csv > predictions.csv
  mle predict hours.json --new applicants.csv --quantity "survival(1000)""#)]
pub struct Arguments {
    #[command(flatten)]
    model: SavedModel,

    /// Predict for the rows of this file, not those of the fit
    #[arg(long, value_name = "FILE")]
    new: Option<PathBuf>,

    /// Show these columns beside each prediction, as in id,year; also `response` and `residual`
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,

    #[command(flatten)]
    quantity: Quantity,

    #[command(flatten)]
    confidence: Confidence,

    /// Random effects: `conditional` on each group's own (default), `marginal` or `zero`
    #[arg(long, value_name = "HOW")]
    random: Option<mle_infer::Random>,

    /// Print every row of a long text table, as the other formats do
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    plot: Plot,

    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let (fit, options) = (self.model.load()?, ReadOptions::from(self.reading));
        let query = Predictions::of(&fit).level(self.confidence.level);
        let query = self
            .quantity
            .asked
            .iter()
            .fold(query, |query, text| query.quantity(text));
        let query = self
            .random
            .into_iter()
            .fold(query, |query, own| query.random(own));
        let query = items(&self.keep)
            .into_iter()
            .fold(query, PredictionQuery::keep);
        let predictions = match &self.new {
            Some(path) => query.run_on_file(path, &options)?,
            None if options == ReadOptions::default() => query.run()?,
            None => {
                return Err(Failure::usage(
                    "the options for reading apply to the file named by --new",
                ));
            }
        };
        let predictions = if output.is_for_programs() {
            predictions
        } else {
            predictions.labelled(&fit)
        };
        warn(&predictions.warnings);
        output.show(move |output| {
            let require_room = |most: Option<usize>| {
                let count = predictions.iter().len().min(most.unwrap_or(usize::MAX));
                let verdict = Memory::of_rows(count, SHOWN_BYTES)
                    .require(|| format!("showing {count} predictions"));
                verdict.map_err(mle_infer::Error::from)
            };
            self.plot.draw(|| {
                require_room(None)?;
                Ok(mle_report::predictions_figure(&predictions))
            })?;
            let most = (output.format() == Format::Text && !self.all).then_some(SCREENFUL);
            output.print(
                || Ok(&predictions),
                || {
                    require_room(most)?;
                    Ok(mle_report::predictions(&predictions, most))
                },
            )
        })
    }
}
