//! Which covariance the settings ask for, and the record of it that an estimate keeps.

use std::fmt;
use std::str::FromStr;

use mle_dist::DEFAULT_SEED;
use serde::{Deserialize, Serialize};

use super::bootstrap::{Bootstrap, DEFAULT_REPLICATES, MOST_REPLICATES, Resampling};
use super::sandwich::Sandwich;
use super::{Clusters, Information, OuterProduct, Variance};
use crate::{Estimator, ModelError};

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
    /// A [`Variance`] that the caller supplied.
    Other,
}

impl FromStr for Vcov {
    type Err = ModelError;

    fn from_str(name: &str) -> Result<Self, ModelError> {
        match name {
            "hessian" => Ok(Self::Hessian),
            "opg" => Ok(Self::Opg),
            "robust" => Ok(Self::Robust),
            "bootstrap" => Ok(Self::Bootstrap),
            _ => Err(ModelError::Conflict(
                "the covariance is one of hessian, opg, robust and bootstrap",
            )),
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
        for (index, (name, count)) in self.clusters.iter().enumerate() {
            write!(
                f,
                "{} {name} ({count} clusters)",
                if index == 0 { ", clustered by" } else { " and" }
            )?;
        }
        Ok(())
    }
}

impl Estimator {
    /// The covariance that the settings ask for, if they agree with each other and the data.
    pub(crate) fn choose_covariance(
        &self,
        units: usize,
        clusters: &[Clusters],
    ) -> Result<Covariance, ModelError> {
        if clusters.len() > 2 {
            return Err(ModelError::Conflict("--cluster takes one or two columns"));
        } else if clusters
            .iter()
            .any(|clusters| clusters.codes.len() != units)
        {
            return Err(ModelError::Conflict(
                "the clusters must have one key for each row",
            ));
        } else if let Some(single) = clusters.iter().find(|clusters| clusters.count < 2) {
            return Err(ModelError::OneCluster {
                column: single.name.clone(),
            });
        }
        let needs_sandwich = self.weighting == Weighting::Sampling || !clusters.is_empty();
        let method = match self.vcov {
            Some(Vcov::Hessian | Vcov::Opg) if needs_sandwich => {
                return Err(ModelError::Conflict(
                    "--cluster and --sampling-weights need the robust or the bootstrap covariance; leave out --vcov",
                ));
            }
            Some(Vcov::Other) => {
                return Err(ModelError::Conflict(
                    "a covariance of your own goes to `maximize_with`",
                ));
            }
            Some(method) => method,
            None if needs_sandwich => Vcov::Robust,
            None => Vcov::Hessian,
        };
        let bootstrap = self.choose_bootstrap(method, clusters.len())?;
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
        })
    }

    fn choose_bootstrap(
        &self,
        method: Vcov,
        clusterings: usize,
    ) -> Result<Option<Bootstrap>, ModelError> {
        let replicates = self.replicates.unwrap_or(DEFAULT_REPLICATES);
        let conflict = match method {
            Vcov::Bootstrap if clusterings > 1 => {
                "the bootstrap resamples clusters in one way only; for two, use --vcov robust"
            }
            Vcov::Bootstrap if !(2..=MOST_REPLICATES).contains(&replicates) => {
                "--replicates is a number from 2 to 1000000"
            }
            Vcov::Bootstrap => {
                let seed = self.seed.unwrap_or(DEFAULT_SEED);
                return Ok(Some(Bootstrap {
                    replicates,
                    failed: 0,
                    seed,
                }));
            }
            _ if self.replicates.is_some() => "--replicates needs --vcov bootstrap",
            _ => return Ok(None),
        };
        Err(ModelError::Conflict(conflict))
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
