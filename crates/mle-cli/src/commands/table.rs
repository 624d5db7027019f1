use std::path::PathBuf;

use mle_infer::Level;
use mle_report::{Beneath, FitStatistic, TableStyle};
use mle_sim::Effects;
use mle_sim::table::Tabulation;

use crate::options::{Asked, Confidence, Look, Terms};
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Set saved models side by side, for a paper
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle table work.json hours.json --names "Works,Hours" --label "educ=Years of education"
  mle table small.json large.json --ratios --intervals --drop "(Intercept)" --format latex
  mle table small.json large.json --effects --stars 0.1,0.05,0.01 --stats nobs,aic --decimals 3"#)]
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

    #[command(flatten)]
    terms: Terms,

    /// Show confidence intervals in place of standard errors
    #[arg(long)]
    intervals: bool,

    #[command(flatten)]
    confidence: Confidence,

    /// The p-values below which an estimate has one, two and three stars [default: 0.05,0.01,0.001]
    #[arg(long, value_name = "LEVELS", value_delimiter = ',', value_parser = star)]
    stars: Option<Vec<f64>>,

    /// Leave out the significance stars
    #[arg(long, conflicts_with = "stars")]
    no_stars: bool,

    /// The statistics below the estimates, in order: nobs, groups, counts, df, loglik, r_squared,
    /// pseudo_r2, aic, bic, or none [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    stats: Option<Vec<FitStatistic>>,

    /// Show average effects in place of coefficients; this reads the models' data
    #[arg(long, help_heading = "Average effects")]
    effects: bool,

    #[command(flatten, next_help_heading = "Average effects")]
    asked: Asked,

    #[command(flatten)]
    look: Look,

    #[command(flatten)]
    plot: Plot,
}

fn star(text: &str) -> Result<f64, &'static str> {
    let level = text
        .trim()
        .parse()
        .ok()
        .filter(|&own| own > 0.0 && own < 1.0);
    level.ok_or("expected p-values between 0 and 1, as in 0.1,0.05,0.01")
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
        if self.asked.is_given() && !self.effects {
            return Err(Failure::usage(
                "this table shows coefficients; add --effects, or leave out the options of effects",
            ));
        }
        let fits = self.models.iter().map(crate::input::load);
        let fits = fits.collect::<Result<Vec<_>, _>>()?;
        let level = self.confidence.level;
        let settings = self.terms.of(Tabulation::new()
            .level(level)
            .data_labels(!self.look.no_data_labels));
        let settings = self.look.label.iter().fold(settings, Tabulation::label);
        let table = if self.effects {
            let of_fit = |fit| self.asked.of(Effects::of(fit).level(level)).run();
            let all = fits.iter().map(of_fit).collect::<Result<Vec<_>, _>>()?;
            settings.of_effects(
                names
                    .into_iter()
                    .zip(&fits)
                    .zip(&all)
                    .map(|((name, fit), own)| (name, fit, own)),
            )?
        } else {
            settings.of(names.into_iter().zip(&fits))?
        };
        warn(&table.warnings);

        self.plot
            .draw(|| Ok(mle_report::coefficient_plot(&table)))?;
        let usual = self.look.style();
        let style = TableStyle {
            beneath: if self.intervals {
                Beneath::Interval
            } else {
                Beneath::StdError
            },
            stars: if self.no_stars {
                Vec::new()
            } else {
                self.stars.unwrap_or(usual.stars)
            },
            statistics: self.stats,
            ..usual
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
