//! The covariance of refits to resampled observations or clusters.

use faer::{Mat, Scale};
use mle_dist::stream;
use mle_optim::linalg::{add_multiple, product};
use rand::{Rng, RngExt};
use rand_distr::Binomial;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::clusters::few_clusters;
use super::root::Root;
use super::sandwich::root_of;
use super::shortfall::Shortfall;
use super::{AtMaximum, Spread, Variance};
use crate::estimate::limit::Limit;
use crate::estimate::newton::Stepping;
use crate::estimate::problem::Problem;
use crate::estimate::search::Log;
use crate::progress::Task;
use crate::{Clusters, Error, ModelError, NoEstimate, Omission, Warning, WarningCode};

pub(super) const DEFAULT_REPLICATES: usize = 1000;
/// The replicates whose estimates are held at once.
const BATCH: usize = 1024;
/// How far towards a boundary a replicate starts, in units of the predictor. It can still turn back.
const TOWARDS_BOUNDARY: f64 = 3.0;

/// What a bootstrap did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bootstrap {
    /// The resamples that were drawn.
    pub replicates: usize,
    /// Those that had no ordinary maximum, and are left out of the covariance.
    pub failed: usize,
    /// The seed of the draws.
    pub seed: u64,
}

/// What is drawn with replacement.
enum Units<'u> {
    /// The likelihood's own units, each with any sampling weight that it has.
    Own,
    /// The observations that frequency weights stand for.
    Observations(&'u [f64]),
    Clusters(&'u Clusters),
}

impl Bootstrap {
    /// What to tell a reader if replicates failed.
    fn warning(self) -> Option<Warning> {
        let Self {
            replicates, failed, ..
        } = self;
        let message = format!(
            "{failed} of {replicates} bootstrap replicates had no maximum, as under separation or when a rare level is not drawn; the standard errors come from the others, and may be too small"
        );
        (failed > 0)
            .then(|| Warning::new(WarningCode::FailedReplicates, message).share(failed, replicates))
    }

    /// Refits every replicate, counts the failures, and gives the covariance of the others'
    /// coordinates, measured along the columns of the root of the inverse information.
    fn run(
        &mut self,
        at: &AtMaximum<'_, '_>,
        clusters: Option<&Clusters>,
    ) -> Result<Mat<f64>, Error> {
        let (maximum, count) = (&at.solution.maximum, at.posed.traits.units);
        // Rows that separate do so in any resample, but a resample can leave a boundary.
        let is_boundary = |limit: &&Limit| {
            limit
                .runoffs
                .iter()
                .flatten()
                .any(|own| own.reason == Omission::Boundary)
        };
        let boundary = at.solution.limit.as_ref().filter(is_boundary);
        let problem = if boundary.is_some() {
            at.posed
        } else {
            at.problem()
        };
        let units = match (clusters, problem.working.frequencies()) {
            (Some(clusters), _) => Units::Clusters(clusters),
            (None, Some(counts)) => Units::Observations(counts),
            (None, None) => Units::Own,
        };
        // Code for weighted rows is compiled once, for this likelihood, and the replicates share it.
        let weighted = problem
            .working
            .reweighted(vec![1.0; count])
            .ok_or(ModelError::NoResamples)?;
        let task = Task::new("bootstrap", self.replicates);
        let replicate = |index: usize| {
            let drawn = units.draw(count, &mut stream(self.seed, index as u64));
            let resample = problem.over(weighted.reweighted(drawn)?);
            task.advance(1);
            let mut change = match boundary {
                None => {
                    resample
                        .local_maximum(maximum.coordinates.clone())
                        .ok()?
                        .coordinates
                }
                Some(limit) => refit_near(limit, &resample, at)?,
            };
            add_multiple(&mut change, -1.0, &maximum.coordinates);
            Some(maximum.information.whiten(&change))
        };

        let dimension = maximum.coordinates.len();
        let (mut sum, mut products, mut kept) = (
            Mat::zeros(dimension, 1),
            Mat::zeros(dimension, dimension),
            0,
        );
        for first in (0..self.replicates).step_by(BATCH) {
            let batch = first..self.replicates.min(first + BATCH);
            let scores: Vec<_> = batch.into_par_iter().filter_map(replicate).collect();
            let scores = Mat::from_fn(dimension, scores.len(), |i, j| scores[j][i]);
            sum += product(scores.as_ref(), Mat::ones(scores.ncols(), 1).as_ref());
            products += product(scores.as_ref(), scores.transpose());
            kept += scores.ncols();
        }
        self.failed = self.replicates - kept;
        // The survivors of so many failures are no longer a picture of sampling variation.
        if kept < 2 || self.failed > kept {
            return Err(NoEstimate::BootstrapFailed {
                failed: self.failed,
                replicates: self.replicates,
            }
            .into());
        }
        let centred = products - product(sum.as_ref(), sum.transpose()) * Scale(1.0 / kept as f64);
        Ok(centred * Scale(1.0 / (kept - 1) as f64))
    }
}

/// The coordinates of a resample's own maximum in the fit's limit, unless more of its parameters
/// are infinite.
fn refit_near(limit: &Limit, resample: &Problem<'_>, at: &AtMaximum<'_, '_>) -> Option<Vec<f64>> {
    let start = resample.coordinates(&at.solution.values_at(TOWARDS_BOUNDARY));
    let own = resample
        .ascend(start, Stepping::default(), &Log::default())
        .ok()?;
    let mut runoffs = own
        .limit
        .iter()
        .flat_map(|own| &own.runoffs)
        .zip(&limit.runoffs);
    let is_within = runoffs.all(|(own, fit)| own.is_none() || fit.is_some());
    is_within.then(|| at.problem().coordinates(&limit.settle(own.values_at(0.0))))
}

/// The covariance of refits to resampled units, or to resampled clusters.
pub(super) struct Resampling<'c> {
    pub(super) settings: Bootstrap,
    pub(super) clusters: &'c [Clusters],
}

impl Variance for Resampling<'_> {
    fn name(&self) -> &str {
        "bootstrap"
    }

    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
        let mut bootstrap = self.settings;
        let inner = bootstrap.run(at, self.clusters.first())?;
        let mut warnings = Vec::from_iter(
            bootstrap
                .warning()
                .into_iter()
                .chain(few_clusters(self.clusters)),
        );
        let (bread, inner) = (
            at.information().inverse_root(),
            root_of(&inner, &mut warnings)?,
        );
        Ok(Spread {
            shortfall: Shortfall::of(at, self.clusters, |_| 1.0)?,
            bootstrap: Some(bootstrap),
            warnings,
            ..Root::Dense(product(bread.as_ref(), inner.as_ref())).into()
        })
    }
}

impl Units<'_> {
    /// What multiplies the weight of each of the likelihood's units in one resample.
    fn draw(&self, units: usize, rng: &mut impl Rng) -> Vec<f64> {
        let mut times_drawn = |units: usize| {
            let mut counts = vec![0.0; units];
            (0..units).for_each(|_| counts[rng.random_range(0..units)] += 1.0);
            counts
        };
        match self {
            Self::Own => times_drawn(units),
            Self::Observations(frequencies) => multinomial(frequencies, rng),
            Self::Clusters(clusters) => {
                let counts = times_drawn(clusters.count);
                clusters
                    .codes
                    .iter()
                    .map(|&code| counts[code as usize])
                    .collect()
            }
        }
    }
}

/// As many draws as the frequencies sum to, as multiples of them, in time that grows only with the rows.
fn multinomial(frequencies: &[f64], rng: &mut impl Rng) -> Vec<f64> {
    let mut rest: f64 = frequencies.iter().sum();
    let mut draws = rest.round() as u64;
    let count = |&frequency: &f64| {
        let law = Binomial::new(draws, (frequency / rest.max(frequency)).max(0.0));
        let count = law.map_or(0, |law| rng.sample(law));
        (rest, draws) = (rest - frequency, draws - count);
        count as f64 / frequency.max(f64::MIN_POSITIVE)
    };
    frequencies.iter().map(count).collect()
}
