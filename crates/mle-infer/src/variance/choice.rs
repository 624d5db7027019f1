//! Which covariance the settings ask for, and the record of it that an estimate keeps.

use std::fmt;
use std::str::FromStr;

use mle_dist::DEFAULT_SEED;
use serde::{Deserialize, Serialize};

use super::bootstrap::{Bootstrap, DEFAULT_REPLICATES, Resampling};
use super::sandwich::Sandwich;
use super::{Clusters, Information, OuterProduct, Variance};
use crate::{Estimator, ModelError, SpecError};

/// A way to estimate the covariance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Vcov {
    /// The inverse of the observed information.
    Hessian,
    /// The inverse of the outer product of the scores.
    Opg,
    /// The sandwich, times `n / (n - 1)`.
    Robust,
    /// The covariance of refits to resampled observations, or to resampled clusters.
    Bootstrap,
    /// The linearised covariance of a survey's design, which its strata and PSUs imply.
    Survey,
    /// A [`Variance`] that the caller supplied.
    Other,
}

impl FromStr for Vcov {
    type Err = SpecError;

    fn from_str(name: &str) -> Result<Self, SpecError> {
        match name {
            "hessian" => Ok(Self::Hessian),
            "opg" => Ok(Self::Opg),
            "robust" => Ok(Self::Robust),
            "bootstrap" => Ok(Self::Bootstrap),
            _ => Err(SpecError::UnknownVcov {
                name: name.to_owned(),
            }),
        }
    }
}

/// What weights stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weighting {
    /// A row stands for that many identical observations.
    #[default]
    Frequency,
    /// A row is one observation, weighted by the inverse of its chance of being sampled.
    Sampling,
}

/// How an estimate's covariance was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Covariance {
    /// The method.
    pub method: Vcov,
    /// The name of each clustering, with its number of clusters.
    pub clusters: Vec<(String, usize)>,
    /// What the weights, if any, stand for.
    pub weighting: Weighting,
    /// What the bootstrap did, if that is the method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bootstrap: Option<Bootstrap>,
    /// Whether it allows for the first of two steps of estimation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub two_step: bool,
    /// What the caller's own [`Variance`] is called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The degrees of freedom of its t and F tests, unless they are normal and chi-squared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub df: Option<f64>,
    /// The number of imputations that it is pooled over, if there are such.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imputations: Option<usize>,
}

impl fmt::Display for Covariance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let built_in = self.variance(&[]);
        f.write_str(match (self.method, &self.name) {
            (_, Some(name)) => name,
            (Vcov::Hessian, _) if self.two_step => "Heckman's two-step correction",
            (_, _) if self.two_step => "two-step, robust",
            _ => built_in.name(),
        })?;
        if let Some(Bootstrap {
            replicates,
            failed,
            seed,
        }) = self.bootstrap
        {
            write!(
                f,
                " ({replicates} replicates, {failed} failed, seed {seed})"
            )?;
        }
        let clusters = self.clusters.iter().filter(|_| self.method != Vcov::Survey);
        for (index, (name, count)) in clusters.enumerate() {
            write!(
                f,
                "{} {name} ({count} clusters)",
                if index == 0 { ", clustered by" } else { " and" }
            )?;
        }
        if let Some(df) = self.df {
            write!(f, ", with {df} degrees of freedom")?;
        }
        (self.imputations).map_or(Ok(()), |count| {
            write!(f, ", pooled over {count} imputations")
        })
    }
}

impl Estimator {
    /// The covariance that the settings ask for, if the clusters allow it.
    pub(crate) fn choose_covariance(
        &self,
        units: usize,
        clusters: &[Clusters],
    ) -> Result<Covariance, ModelError> {
        if let Some(own) = clusters.iter().find(|own| own.codes.len() != units) {
            return Err(ModelError::ClusterLength {
                column: own.name.clone(),
                found: own.codes.len(),
                expected: units,
            });
        } else if let Some(single) = clusters.iter().find(|clusters| clusters.count < 2) {
            return Err(ModelError::OneCluster {
                column: single.name.clone(),
            });
        }
        let needs_sandwich = self.weighting == Weighting::Sampling || !clusters.is_empty();
        let method = match self.vcov {
            Some(method) => method,
            None if needs_sandwich => Vcov::Robust,
            None => Vcov::Hessian,
        };
        let bootstrap = (method == Vcov::Bootstrap).then(|| Bootstrap {
            replicates: self.replicates.unwrap_or(DEFAULT_REPLICATES),
            failed: 0,
            seed: self.seed.unwrap_or(DEFAULT_SEED),
        });
        let clusters = clusters
            .iter()
            .map(|clusters| (clusters.name.clone(), clusters.count))
            .collect();
        Ok(Covariance {
            method,
            clusters,
            weighting: self.weighting,
            bootstrap,
            two_step: false,
            name: None,
            df: None,
            imputations: None,
        })
    }
}

impl Covariance {
    /// That of a way to find it that the caller supplied.
    pub(crate) fn named(name: &str, weighting: Weighting) -> Self {
        Self {
            method: Vcov::Other,
            name: Some(name.to_owned()),
            clusters: Vec::new(),
            weighting,
            bootstrap: None,
            two_step: false,
            df: None,
            imputations: None,
        }
    }

    /// The built-in way that this describes.
    pub(crate) fn variance<'c>(&self, clusters: &'c [Clusters]) -> Box<dyn Variance + 'c> {
        match (self.method, self.bootstrap) {
            (_, Some(settings)) => Box::new(Resampling { settings, clusters }),
            (Vcov::Hessian, _) => Box::new(Information),
            (Vcov::Opg, _) => Box::new(OuterProduct),
            _ => Box::new(Sandwich(clusters)),
        }
    }
}
