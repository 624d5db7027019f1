//! The conjugate update of a Normal prior by a Normal likelihood.

use std::f64::consts::TAU;

use mle_infer::Level;
use serde::Serialize;

use super::{BayesError, Curves};
use crate::density::evenly;
use crate::statistics::{mean, standard_deviation};
use crate::{Density, Error};

/// A Normal distribution for an unknown number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Belief {
    mean: f64,
    variance: f64,
}

impl Belief {
    /// The distribution with this mean and *variance*.
    pub fn new(mean: f64, variance: f64) -> Result<Self, Error> {
        if !(mean.is_finite() && variance.is_finite() && variance > 0.0) {
            return Err(BayesError::BadUpdate("a finite mean and a variance above zero").into());
        }
        Ok(Self { mean, variance })
    }

    /// What `size` values with this mean and standard deviation say about their population's
    /// mean: a likelihood with variance `sd^2 / size`.
    pub fn from_summary(mean: f64, sd: f64, size: usize) -> Result<Self, Error> {
        Self::new(mean, sd * sd.abs() / size as f64)
    }

    /// As [`from_summary`](Self::from_summary), from the values themselves.
    pub fn from_sample(values: &[f64]) -> Result<Self, Error> {
        if values.len() < 2 {
            return Err(BayesError::BadUpdate("a sample of at least two values").into());
        }
        Self::from_summary(mean(values), standard_deviation(values), values.len())
    }

    /// The mean.
    pub fn mean(self) -> f64 {
        self.mean
    }

    /// The variance.
    pub fn variance(self) -> f64 {
        self.variance
    }

    /// The standard deviation.
    pub fn sd(self) -> f64 {
        self.variance.sqrt()
    }

    /// The central interval that holds this much probability.
    pub fn interval(self, level: Level) -> (f64, f64) {
        let reach = level.z() * self.sd();
        (self.mean - reach, self.mean + reach)
    }

    /// The density at a point.
    pub fn density(self, x: f64) -> f64 {
        (-0.5 * (x - self.mean).powi(2) / self.variance).exp() / (TAU * self.variance).sqrt()
    }

    /// This prior, updated by a likelihood.
    pub fn update(self, likelihood: Self) -> NormalUpdate {
        let weight = |own: Self, other: Self| 1.0 / (1.0 + own.variance / other.variance);
        let (on_prior, on_data) = (weight(self, likelihood), weight(likelihood, self));
        NormalUpdate {
            prior: self,
            likelihood,
            posterior: Self {
                mean: on_prior * self.mean + on_data * likelihood.mean,
                variance: (on_prior * self.variance).max(on_data * likelihood.variance),
            },
        }
    }
}

/// A Normal prior, a Normal likelihood and their posterior, whose precision is the sum of theirs.
///
/// ```
/// use mle_sim::bayes::Belief;
///
/// let update = Belief::new(10.0, 4.0)?.update(Belief::from_summary(15.0, 4.0, 4)?);
/// assert_eq!((update.posterior.mean(), update.posterior.variance()), (12.5, 2.0));
/// # Ok::<(), mle_sim::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NormalUpdate {
    /// The belief before the data.
    pub prior: Belief,
    /// The likelihood, scaled to a density.
    pub likelihood: Belief,
    /// The belief after the data.
    pub posterior: Belief,
}

impl NormalUpdate {
    /// The three densities of the parameter with this name, each exact however narrow it is.
    pub fn curves(&self, parameter: impl Into<String>) -> Curves {
        let spans = [self.prior, self.likelihood, self.posterior].map(|belief| {
            evenly(-3.5, 3.5, 141)
                .into_iter()
                .map(move |z| belief.mean + z * belief.sd())
        });
        let x = crate::statistics::sorted(spans.into_iter().flatten());
        let curve = |belief: Belief| Density::tabulate(x.clone(), |x| belief.density(x));
        Curves {
            parameter: parameter.into(),
            prior: Some(curve(self.prior)),
            likelihood: curve(self.likelihood),
            posterior: curve(self.posterior),
        }
    }
}
