//! Predictions as a reader meets them: row by row, with their intervals.

use std::collections::BTreeMap;

use mle_infer::{Fit, Level, Random, Warning};
use serde::{Serialize, Serializer};

use super::super::kept::Kept;
use super::super::measure::Range;
use super::super::{Value, finite};

/// A quantity in each row of a table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Predictions {
    /// The quantity, in words.
    pub label: String,
    /// What was made of random effects, if the model has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random: Option<Random>,
    /// The level of the intervals.
    pub level: Level,
    #[serde(rename = "predictions")]
    pub(super) columns: Columns,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// The quantity in one row, for one outcome. What is unknown is `None`, and a warning says why.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Prediction<'p> {
    /// The row's number among the data rows of its file, from 1.
    pub row: usize,
    /// The outcome, where the quantity has a value for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<&'p str>,
    /// The quantity at the fitted parameters.
    pub estimate: Option<f64>,
    /// Its standard error, by the delta method.
    pub std_error: Option<f64>,
    /// The lower end of its confidence interval.
    pub conf_low: Option<f64>,
    /// The upper end of its confidence interval.
    pub conf_high: Option<f64>,
    /// The lower quantile of the response itself.
    pub pred_low: Option<f64>,
    /// The upper quantile of the response itself.
    pub pred_high: Option<f64>,
}

/// The numbers behind the predictions, which are made one by one as they are read.
#[derive(Clone, Debug)]
pub(super) struct Columns {
    /// Whether an error of zero is that of a limit, which gives no interval.
    pub has_separation: bool,
    pub entries: Vec<Entry>,
    pub outcomes: Option<Vec<String>>,
    /// For each outcome, the value in each row of the sample.
    pub estimates: Vec<Vec<f64>>,
    pub std_errors: Vec<Vec<f64>>,
    /// The lower and upper quantile in each row of the sample, if the response has them.
    pub bounds: Option<Vec<f64>>,
    pub range: Range,
    /// The half-width of an interval, in standard errors.
    pub z: f64,
    /// That of each estimate, where pooling gives it degrees of freedom of its own.
    pub pooled_z: Vec<Vec<f64>>,
    pub kept: Vec<(String, Kept)>,
    /// The number of entries for each row of the table.
    pub per_row: usize,
}

/// Where one prediction's numbers are.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub row: usize,
    /// Its row in the sample, unless a value is missing.
    pub position: Option<u32>,
    pub outcome: Option<u32>,
}

impl Predictions {
    /// The predictions, by row and then by outcome.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> + Clone {
        self.columns.iter()
    }

    /// The names of the columns that are [kept](super::PredictionQuery::keep).
    pub fn kept_names(&self) -> impl Iterator<Item = &str> {
        self.columns.kept.iter().map(|own| &*own.0)
    }

    /// Their values beside each prediction.
    pub fn kept(&self) -> impl Iterator<Item = Vec<Option<Value>>> {
        self.columns.kept_values()
    }

    /// The outcomes, if the quantity has a value for each.
    pub fn outcomes(&self) -> Option<&[String]> {
        self.columns.outcomes.as_deref()
    }

    /// The same, with value labels for the outcomes.
    #[must_use]
    pub fn labelled(mut self, fit: &Fit) -> Self {
        let outcomes = self.columns.outcomes.iter_mut().flatten();
        outcomes.for_each(|own| *own = fit.layout().with_outcome_labels(own));
        self
    }

    /// Whether there are bounds for the response itself.
    pub fn has_bounds(&self) -> bool {
        self.columns.bounds.is_some()
    }
}

impl Columns {
    fn iter(&self) -> impl ExactSizeIterator<Item = Prediction<'_>> + Clone {
        self.entries.iter().map(|entry| {
            let (position, outcome) = (
                entry.position.map(|at| at as usize),
                entry.outcome.map(|at| at as usize),
            );
            let of = |values: &[Vec<f64>]| finite(values[outcome.unwrap_or(0)][position?]);
            let bound = |side: usize| finite(self.bounds.as_ref()?[2 * position? + side]);
            let estimate = of(&self.estimates);
            let std_error = estimate.and(of(&self.std_errors));
            let z = if self.pooled_z.is_empty() {
                self.z
            } else {
                of(&self.pooled_z).unwrap_or(f64::NAN)
            };
            let interval = estimate
                .zip(std_error.filter(|&own| own > 0.0 || !self.has_separation))
                .map(|(x, error)| self.range.interval(x, z * error));
            Prediction {
                row: entry.row,
                outcome: outcome
                    .zip(self.outcomes.as_ref())
                    .map(|(at, names)| &*names[at]),
                estimate,
                std_error,
                conf_low: interval.and_then(|[low, _]| finite(low)),
                conf_high: interval.and_then(|[_, high]| finite(high)),
                pred_low: bound(0),
                pred_high: bound(1),
            }
        })
    }

    fn kept_values(&self) -> impl Iterator<Item = Vec<Option<Value>>> {
        self.iter().enumerate().map(|(at, one)| {
            let outcome = self
                .outcomes
                .as_ref()
                .filter(|_| self.per_row > 1)
                .map(|_| at % self.per_row);
            let values = self
                .kept
                .iter()
                .map(|own| own.1.value(at / self.per_row, outcome, one.estimate));
            values.collect()
        })
    }
}

impl Serialize for Columns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct WithKept<'p> {
            #[serde(flatten)]
            prediction: Prediction<'p>,
            kept: BTreeMap<&'p str, Option<Value>>,
        }
        if self.kept.is_empty() {
            return serializer.collect_seq(self.iter());
        }
        serializer.collect_seq(
            self.iter()
                .zip(self.kept_values())
                .map(|(prediction, values)| {
                    let kept = self.kept.iter().map(|own| &*own.0).zip(values).collect();
                    WithKept { prediction, kept }
                }),
        )
    }
}
