//! Checks of a fitted model against its own data.
//!
//! Which checks apply follows from what the model's [`Family`] offers, so a family of your own gets
//! them too.
//!
//! ```
//! use mle_infer::{Model, families::Probit};
//! use mle_sim::diagnose::Checks;
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let fit = Model::new(Probit, "inlf ~ educ + exper + kidslt6").fit_file("fixtures/mroz.csv")?;
//! let found = Checks::new().folds(10).run(&fit)?;
//! assert!(found.discrimination.is_some_and(|roc| roc.auc > 0.7));
//! assert!(found.cross_validation.is_some_and(|folds| folds.failed == 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calibration;
mod classification;
mod coverage;
mod folds;
mod frequencies;
mod residuals;
mod rows;
mod survival;

use mle_dist::{DEFAULT_SEED, Family, ResponseKind, Role};
use mle_infer::{Coding, Fit, Level, TermTest, Warning, WarningCode};
use serde::Serialize;

use crate::Error;
use rows::Rows;

pub use calibration::{Calibration, CalibrationGroup, Discrimination};
pub use classification::Classification;
pub use coverage::{Coverage, CoverageGroup, Grouping};
pub use folds::{CrossValidation, Fold, FoldsError, MAX_FOLDS};
pub use frequencies::Frequency;
pub use mle_infer::FoldFailure;
pub use residuals::{Moments, ResidualGroup, Residuals};
pub use survival::Survival;

/// The settings of the checks. The default has 95% intervals and five folds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checks {
    level: Level,
    folds: Option<usize>,
    seed: u64,
}

/// What the checks found. It serialises as the JSON of `mle diagnose`.
///
/// A check that does not suit the family is `None` or empty. Counts of observations are weighted,
/// with sampling weights scaled to sum to `nobs`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The family's name.
    pub family: String,
    /// The number of observations.
    pub nobs: u64,
    /// The seed of the residuals and the folds.
    pub seed: u64,
    /// Randomised quantile residuals, where the response has a law and more than two values in order.
    pub residuals: Option<Residuals>,
    /// The coverage of prediction intervals, where the response is a number with a law.
    pub coverage: Option<Coverage>,
    /// Observed against expected frequencies, for counts and categories.
    pub frequencies: Vec<Frequency>,
    /// Observed shares against fitted probabilities: of a success, or of each category.
    pub calibration: Vec<Calibration>,
    /// The ROC curve, for binary and binomial responses.
    pub discrimination: Option<Discrimination>,
    /// Observed outcomes against the likeliest ones, for successes and categories.
    pub classification: Option<Classification>,
    /// Kaplan-Meier curves, for durations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub survival: Option<Survival>,
    /// For a Cox model, whether each term's effect changes with time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proportional_hazards: Vec<TermTest>,
    /// For an ordered model, whether each term's slope differs between cut points.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parallel_lines: Vec<TermTest>,
    /// The observations that move the estimates most, where the likelihood is a sum over them.
    pub influence: Option<mle_infer::Influence>,
    /// The out-of-sample log-likelihood.
    pub cross_validation: Option<CrossValidation>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

impl Default for Checks {
    fn default() -> Self {
        Self {
            level: Level::default(),
            folds: None,
            seed: DEFAULT_SEED,
        }
    }
}

impl Checks {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the level of the prediction intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Sets the number of folds. Zero skips the cross-validation.
    pub fn folds(mut self, folds: usize) -> Self {
        self.folds = Some(folds);
        self
    }

    /// Sets the seed of the residuals and the folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs every check that suits the fit's family.
    pub fn run(&self, fit: &Fit) -> Result<Diagnosis, Error> {
        let likelihood = fit.likelihood()?;
        crate::memory::Job::Diagnostics.require(fit, fit.frame()?.table())?;
        let (family, rows) = (likelihood.family(), Rows::new(fit, &likelihood));
        let mut found = Diagnosis {
            family: fit.model().family_name().to_owned(),
            nobs: fit.nobs(),
            seed: self.seed,
            ..Diagnosis::default()
        };
        found.survival = survival::of(fit, &rows, self.level)?;
        if family.is_partial() {
            if self.folds.is_some_and(|folds| folds > 0) {
                return Err(FoldsError::Partial.into());
            }
            found.proportional_hazards = fit.proportional_hazards()?;
            if found.proportional_hazards.is_empty() && fit.df() > 0 {
                let message = "the test of proportional hazards is withheld: it does not allow for sampling weights, and needs failures at several times";
                found
                    .warnings
                    .push(Warning::new(WarningCode::TestWithheld, message));
            }
            return Ok(found);
        }
        found.parallel_lines = fit.parallel_lines()?;
        found.cross_validation = folds::run(fit, self.folds, self.seed, &mut found.warnings)?;
        found.influence = fit.influence()?;

        let kind = family.response();
        let means = rows.evaluate(|row| Some(vec![family.fitted(row)?]));
        let means = means.and_then(|mut columns| columns.pop());
        if let Some(probabilities) = rows.evaluate(|row| family.probabilities(row)) {
            check_categories(&rows, &probabilities, &mut found);
            if kind == ResponseKind::Ordered {
                let position = |row: usize| {
                    let shares = probabilities.iter().map(|column| column[row]);
                    shares.zip(1..).map(|(p, at)| p * f64::from(at)).sum()
                };
                let positions: Vec<f64> = (0..rows.len()).map(position).collect();
                self.check_residuals(&rows, &positions, &mut found);
            }
            return Ok(found);
        }
        let has_trials = rows.shape().has(&Role::Trials);
        if let Some(chances) = &means
            && (has_trials || kind == ResponseKind::Binary)
        {
            check_successes(fit, &rows, chances, &mut found);
            if !has_trials {
                return Ok(found);
            }
        }
        if let Some(fitted) = fitted(&**family, &rows, means)
            && let Some(ranges) = self.check_residuals(&rows, &fitted, &mut found)
        {
            found.coverage = coverage::of(&rows, &ranges, &fitted, self.level);
        }
        found.frequencies = frequencies::of_counts(&rows);
        Ok(found)
    }

    /// Adds the residuals, and gives the ranges of probability that they came from.
    fn check_residuals(
        &self,
        rows: &Rows<'_>,
        fitted: &[f64],
        found: &mut Diagnosis,
    ) -> Option<Vec<Option<[f64; 2]>>> {
        let family = rows.family();
        let ranges = rows.map("residuals", |at| family.probability_range(at));
        found.residuals = Some(residuals::of(
            rows,
            &ranges,
            fitted,
            self.seed,
            &mut found.warnings,
        )?);
        Some(ranges)
    }
}

/// Each row's mean, or each row's median if some mean does not exist.
fn fitted(family: &dyn Family, rows: &Rows<'_>, means: Option<Vec<f64>>) -> Option<Vec<f64>> {
    means
        .filter(|means| means.iter().all(|mean| mean.is_finite()))
        .or_else(|| {
            let medians = rows.map("medians", |at| Some(family.law(at)?.quantile(0.5)));
            medians.into_iter().collect()
        })
}

fn check_successes(fit: &Fit, rows: &Rows<'_>, chances: &[f64], found: &mut Diagnosis) {
    let outcomes = match fit.layout().response() {
        Some((_, Coding::Binary { failure, success })) => [failure.as_str(), success],
        _ if rows.shape().has(&Role::Trials) => ["failure", "success"],
        _ => ["0", "1"],
    };
    let events = calibration::in_order(chances, |row| {
        let (successes, trials) = (rows.response(row), rows.trials(row));
        let counts = [trials - successes, successes].map(|count| count * rows.weight(row));
        if rows.is_seen(row) { counts } else { [0.0; 2] }
    });
    found.calibration = vec![calibration::curve(outcomes[1], &events)];
    found.discrimination = calibration::discrimination(&events);
    found.classification = Some(classification::of_successes(outcomes, &events));
}

fn check_categories(rows: &Rows<'_>, probabilities: &[Vec<f64>], found: &mut Diagnosis) {
    let outcomes = rows.shape().outcomes.iter().zip(probabilities);
    for (position, (outcome, chances)) in outcomes.enumerate() {
        let events = calibration::in_order(chances, |row| match rows.response(row) as usize {
            observed if observed == position => [0.0, rows.weight(row)],
            _ => [rows.weight(row), 0.0],
        });
        found.calibration.push(calibration::curve(outcome, &events));
        found
            .frequencies
            .push(frequencies::of_outcome(outcome, &events));
    }
    found.classification = Some(classification::of_categories(rows, probabilities));
}
