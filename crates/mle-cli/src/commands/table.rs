use std::path::PathBuf;

use mle_infer::Level;
use mle_report::{Beneath, TableStyle};
use mle_sim::table::Tabulation;

use crate::options::Confidence;
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Set saved models side by side, for a paper
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle table work.json hours.json --names "Works,Hours" --label "educ=Years of education"
  mle table small.json large.json --ratios --intervals --drop "(Intercept)" --format latex"#)]
pub struct Arguments {
    /// Models saved by `mle fit --save`
    #[arg(required = true)]
    models: Vec<PathBuf>,

    /// The columns' headings, as in A,B,C [default: the files' names]
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    names: Vec<String>,

    /// Label a variable, a term or an equation; may be repeated
    #[arg(long, value_name = "NAME=TEXT", allow_hyphen_values = true)]
    label: Vec<String>,

    /// Ignore the variable labels of Stata and SPSS data
    #[arg(long)]
    no_data_labels: bool,

    /// Show only these variables, terms or equations, as in educ,exper
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    keep: Vec<String>,

    /// Hide these variables, terms or equations
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    drop: Vec<String>,

    /// Show odds, rate, time and other ratios, in the equations that have them
    #[arg(long)]
    ratios: bool,

    /// Show confidence intervals in place of standard errors
    #[arg(long)]
    intervals: bool,

    #[command(flatten)]
    confidence: Confidence,

    /// Leave out the significance stars
    #[arg(long)]
    no_stars: bool,

    /// The fewest significant digits to show
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=15))]
    digits: u8,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let names = self.headings()?;
        let has_intervals = self.intervals || self.plot.is_wanted() || output.is_for_programs();
        if self.confidence.level != Level::default() && !has_intervals {
            return Err(Failure::usage(
                "this table shows no intervals; add --intervals, or leave out --level",
            ));
        }
        let fits = self.models.iter().map(crate::input::load);
        let fits = fits.collect::<Result<Vec<_>, _>>()?;
        let settings = Tabulation::new()
            .level(self.confidence.level)
            .ratios(self.ratios)
            .data_labels(!self.no_data_labels);
        let settings = self.label.iter().fold(settings, Tabulation::label);
        let settings = self.keep.iter().fold(settings, Tabulation::keep);
        let settings = self.drop.iter().fold(settings, Tabulation::drop);
        let table = settings.of(names.into_iter().zip(&fits))?;
        warn(&table.warnings);

        self.plot
            .draw(|| Ok(mle_report::coefficient_plot(&table)))?;
        let style = TableStyle {
            beneath: if self.intervals {
                Beneath::Interval
            } else {
                Beneath::StdError
            },
            stars: !self.no_stars,
            digits: self.digits,
        };
        output.print(
            || Ok(&table),
            || Ok(mle_report::side_by_side(&table, style)),
        )
    }

    fn headings(&self) -> Result<Vec<String>, Failure> {
        let stem = |path: &PathBuf| path.file_stem().unwrap_or_default().display().to_string();
        match (self.names.len(), self.models.len()) {
            (0, _) => Ok(self.models.iter().map(stem).collect()),
            (names, models) if names == models => {
                Ok(self.names.iter().map(|name| name.trim().into()).collect())
            }
            (names, models) => Err(Failure::usage(format!(
                "--names needs one name for each model, but has {names} for {models}"
            ))),
        }
    }
}
