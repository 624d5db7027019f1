//! The covariance of an estimate: by the Hessian, the outer product, the sandwich or the bootstrap.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::str::FromStr;

use mle_dist::{DEFAULT_SEED, Sample};
use mle_expr::Graph;
use mle_optim::linalg::{Cholesky, product};
use serde::{Deserialize, Serialize};

use super::bootstrap::{Bootstrap, DEFAULT_REPLICATES, MOST_REPLICATES};
use super::climb::Summit;
use super::problem::Problem;
use super::root::Root;
use super::sandwich;
use super::shortfall::Shortfall;
use crate::{Error, Estimator, ModelError, NoEstimate, Warning, WarningCode};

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

impl Weighting {
    pub(crate) fn observations(self, sample: &Sample<'_>) -> u64 {
        match (self, sample.weights()) {
            (_, None) => sample.rows() as u64,
            (Self::Frequency, Some(_)) => {
                sample.sum(Graph::new().constant(1.0), &[]).round() as u64
            }
            // Rows of weight zero never reach a stream.
            (Self::Sampling, Some(_)) if sample.is_streamed() => sample.rows() as u64,
            (Self::Sampling, Some(weights)) => {
                weights.iter().filter(|&&weight| weight > 0.0).count() as u64
            }
        }
    }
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
}

impl fmt::Display for Covariance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.method {
            Vcov::Hessian if self.two_step => "Heckman's two-step correction",
            Vcov::Robust if self.two_step => "two-step, robust",
            Vcov::Hessian => "observed information",
            Vcov::Opg => "outer product of scores",
            Vcov::Robust => "robust",
            Vcov::Bootstrap => "bootstrap",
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

/// A division of the rows into groups that may be correlated within.
#[derive(Clone, Debug)]
pub struct Clusters {
    pub(crate) name: String,
    /// Each row's cluster, numbered in order of appearance.
    pub(crate) codes: Vec<u32>,
    pub(crate) count: usize,
}

impl Clusters {
    /// The clusters of the rows that share a key.
    pub fn new<K: Hash + Eq>(name: impl Into<String>, keys: impl IntoIterator<Item = K>) -> Self {
        let mut seen = HashMap::with_hasher(foldhash::fast::FixedState::default());
        let codes = keys.into_iter().map(|key| {
            let next = seen.len() as u32;
            *seen.entry(key).or_insert(next)
        });
        Self {
            name: name.into(),
            codes: codes.collect(),
            count: seen.len(),
        }
    }

    /// As [`new`](Self::new) for keys below `limit`, which need no hashing.
    pub(crate) fn of_codes(name: &str, keys: &[u32], limit: usize) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let (mut seen, mut count) = (vec![UNSEEN; limit + 1], 0);
        let codes = keys.iter().map(|&key| {
            let code = &mut seen[limit.min(key as usize)];
            if *code == UNSEEN {
                (*code, count) = (count, count + 1);
            }
            *code
        });
        Self {
            name: name.to_owned(),
            codes: codes.collect(),
            count: count as usize,
        }
    }

    /// The clusters of the rows that share one both here and in `other`.
    pub(crate) fn crossed(&self, other: &Self) -> Self {
        Self::new("", self.codes.iter().zip(&other.codes))
    }

    /// What the rows are clustered by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each row's cluster, numbered from zero in order of appearance.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl Estimator {
    /// The covariance that the settings ask for, if they agree with each other and the data.
    pub(crate) fn choose_covariance(
        &self,
        sample: &Sample<'_>,
        clusters: &[Clusters],
    ) -> Result<Covariance, ModelError> {
        if clusters.len() > 2 {
            return Err(ModelError::Conflict("--cluster takes one or two columns"));
        } else if clusters
            .iter()
            .any(|clusters| clusters.codes.len() != sample.rows())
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

    /// A matrix whose product with its own transpose is the covariance of the coordinates.
    pub(crate) fn covariance_root(
        &self,
        problem: &Problem<'_>,
        summit: &Summit,
        covariance: &mut Covariance,
        (clusters, shortfall): (&[Clusters], Option<&Shortfall>),
        warnings: &mut Vec<Warning>,
    ) -> Result<Root, Error> {
        let (at, information) = (
            problem.space.point(&summit.coordinates),
            &summit.information,
        );
        match (covariance.method, &mut covariance.bootstrap) {
            (_, Some(bootstrap)) => {
                let spread = bootstrap.run(problem, summit, self.weighting, clusters.first())?;
                warnings.extend(bootstrap.warning());
                warnings.extend(few_clusters(clusters));
                let (bread, inner) = (
                    information.inverse_root(),
                    sandwich::root_of(&spread, warnings)?,
                );
                Ok(Root::Dense(product(bread.as_ref(), inner.as_ref())))
            }
            (Vcov::Hessian, _) => Ok(Root::of_inverse(information)),
            (Vcov::Opg, _) => {
                let products = problem.score_products(&summit.coordinates).hessian;
                let factor = Cholesky::of_scaled(&products, 1.0)
                    .filter(|factor| factor.smallest_pivot() > 1e-13);
                Ok(Root::of_inverse(&factor.ok_or(NoEstimate::SingularScores)?))
            }
            _ => {
                warnings.extend(few_clusters(clusters));
                sandwich::root(
                    problem,
                    (&at, information),
                    self.weighting,
                    (clusters, shortfall),
                    warnings,
                )
            }
        }
    }
}

/// Below this many clusters the sandwich is known to understate.
const FEW_CLUSTERS: usize = 30;

fn few_clusters(clusters: &[Clusters]) -> Option<Warning> {
    let fewest = clusters.iter().min_by_key(|clusters| clusters.count)?;
    let message = format!(
        "`{}` has only {} clusters; clustered standard errors tend to be too small with fewer than {FEW_CLUSTERS}",
        fewest.name, fewest.count
    );
    (fewest.count < FEW_CLUSTERS).then(|| Warning::new(WarningCode::FewClusters, message))
}
