//! How well one estimator did on one parameter at one sample size.

use std::collections::BTreeMap;

use serde::Serialize;

use super::record::{Draw, Series};
use crate::Histogram;
use crate::statistics::{mean, quantile, sorted, standard_deviation};

/// A figure from a simulation, with the standard error that its finite number of replicates leaves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MonteCarlo {
    /// The figure.
    pub value: f64,
    /// Its Monte Carlo standard error.
    pub mc_error: f64,
}

impl MonteCarlo {
    /// Whether `expected` is within four Monte Carlo errors.
    pub fn agrees_with(self, expected: f64) -> bool {
        (self.value - expected).abs() <= 4.0 * self.mc_error
    }

    fn mean_of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let values: Vec<_> = values.collect();
        (values.len() > 1).then(|| Self {
            value: mean(&values),
            mc_error: standard_deviation(&values) / (values.len() as f64).sqrt(),
        })
    }

    fn share_of(truths: impl Iterator<Item = bool>) -> Option<Self> {
        Self::mean_of(truths.map(f64::from))
    }

    /// The square root of a multiple, by the delta method.
    fn root(self, multiple: f64) -> Self {
        let value = (multiple * self.value).sqrt();
        Self {
            value,
            mc_error: match value {
                0.0 => 0.0,
                _ => multiple * self.mc_error / (2.0 * value),
            },
        }
    }
}

/// The fits that succeeded but gave no estimate of a parameter, or no interval for it, for one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Omissions {
    /// Such as `separation`, `boundary` or `collinear`.
    pub cause: String,
    /// How many.
    pub count: usize,
}

/// How well one estimator did on one parameter at one sample size.
///
/// Every figure is over the replicates that gave an estimate, and needs at least two of them.
/// The mean error, coverage and rejection are over those that gave an interval too.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Performance {
    /// The estimator's name.
    pub estimator: String,
    /// The parameter's name.
    pub parameter: String,
    /// The number of rows.
    pub size: usize,
    /// The value that the estimates are judged against, if one was stated.
    pub truth: Option<f64>,
    /// The number of replicates that gave an estimate.
    pub used: usize,
    /// Why the other fits that succeeded gave none.
    pub omitted: Vec<Omissions>,
    /// Why some of the estimates came without an interval.
    pub withheld: Vec<Omissions>,
    /// The mean estimate.
    pub mean: Option<MonteCarlo>,
    /// The median estimate.
    pub median: Option<f64>,
    /// The mean minus the truth.
    pub bias: Option<MonteCarlo>,
    /// The standard deviation of the estimates.
    pub spread: Option<MonteCarlo>,
    /// The root of the mean squared distance from the truth.
    pub rmse: Option<MonteCarlo>,
    /// The mean of the standard errors that the estimator reported.
    pub mean_std_error: Option<MonteCarlo>,
    /// The share of intervals that hold the truth.
    pub coverage: Option<MonteCarlo>,
    /// The share of tests that reject. For an estimate, the test is of zero; a scale has none.
    pub rejection: Option<MonteCarlo>,
    /// The estimates, in order of replicate.
    #[serde(skip)]
    pub draws: Vec<Draw>,
}

fn counted(causes: BTreeMap<String, usize>) -> Vec<Omissions> {
    let causes = causes.into_iter();
    causes
        .map(|(cause, count)| Omissions { cause, count })
        .collect()
}

impl Performance {
    /// Sums up a series from this many successful `fits`.
    pub(super) fn of(series: Series, estimator: &str, size: usize, fits: usize) -> Self {
        let (draws, truth, mut omitted) = (series.draws, series.truth, series.omitted);
        let absent = fits.saturating_sub(draws.len() + omitted.values().sum::<usize>());
        if absent > 0 {
            *omitted.entry("absent".to_owned()).or_default() += absent;
        }
        let estimates = || draws.iter().map(|draw| draw.estimate);
        let mean_square = |from: f64| MonteCarlo::mean_of(estimates().map(|x| (x - from).powi(2)));
        let (mean, used) = (MonteCarlo::mean_of(estimates()), draws.len() as f64);
        Self {
            estimator: estimator.to_owned(),
            parameter: series.name,
            size,
            truth,
            used: draws.len(),
            omitted: counted(omitted),
            withheld: counted(series.withheld),
            mean,
            median: mean.map(|_| quantile(&sorted(estimates()), 0.5)),
            bias: mean.zip(truth).map(|(mean, truth)| MonteCarlo {
                value: mean.value - truth,
                ..mean
            }),
            spread: (mean.and_then(|mean| mean_square(mean.value)))
                .map(|square| square.root(used / (used - 1.0))),
            rmse: truth.and_then(mean_square).map(|square| square.root(1.0)),
            mean_std_error: MonteCarlo::mean_of(draws.iter().filter_map(|draw| draw.std_error)),
            coverage: MonteCarlo::share_of(draws.iter().filter_map(|draw| draw.covers)),
            rejection: MonteCarlo::share_of(draws.iter().filter_map(|draw| draw.rejects)),
            draws,
        }
    }

    /// The estimates, in order of replicate.
    pub fn estimates(&self) -> Vec<f64> {
        self.draws.iter().map(|draw| draw.estimate).collect()
    }

    /// The sampling distribution.
    pub fn histogram(&self) -> Histogram {
        Histogram::of(&self.estimates())
    }
}
