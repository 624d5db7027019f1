//! The covariance of refits to resampled observations or clusters.

use faer::{Mat, Scale};
use mle_dist::stream;
use mle_optim::linalg::{add_multiple, product};
use rand::{Rng, RngExt};
use rand_distr::Binomial;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::climb::Summit;
use super::problem::Problem;
use crate::progress::Task;
use crate::{Clusters, NoEstimate, Warning, WarningCode, Weighting};

pub(super) const DEFAULT_REPLICATES: usize = 1000;
pub(super) const MOST_REPLICATES: usize = 1_000_000;
/// The replicates whose estimates are held at once.
const BATCH: usize = 1024;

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
    /// Rows, each with any sampling weight that it has.
    Rows,
    /// The observations that frequency weights stand for.
    Observations(&'u [f64]),
    Clusters(&'u Clusters),
}

impl Bootstrap {
    /// What to tell a reader if replicates failed.
    pub(super) fn warning(self) -> Option<Warning> {
        let Self {
            replicates, failed, ..
        } = self;
        let message = format!(
            "{failed} of {replicates} bootstrap replicates had no maximum, as under separation or when a rare level is not drawn; the standard errors come from the others, and may be too small"
        );
        (failed > 0).then(|| Warning::new(WarningCode::FailedReplicates, message))
    }

    /// Refits every replicate, counts the failures, and gives the covariance of the others'
    /// coordinates, measured along the columns of the root of the inverse information.
    pub(super) fn run(
        &mut self,
        problem: &Problem<'_>,
        summit: &Summit,
        weighting: Weighting,
        clusters: Option<&Clusters>,
    ) -> Result<Mat<f64>, NoEstimate> {
        let sample = problem.working.sample();
        let (weights, rows) = (sample.weights().map(|weights| &**weights), sample.rows());
        let units = match (clusters, weights, weighting) {
            (Some(clusters), ..) => Units::Clusters(clusters),
            (None, Some(counts), Weighting::Frequency) => Units::Observations(counts),
            _ => Units::Rows,
        };
        let with = |weights: Vec<f64>| sample.clone().with_weights(Some(weights.into()));
        // Code for weighted rows is compiled once, for this problem, and the replicates share it.
        let weighted = problem.over(with(vec![1.0; rows]));
        let task = Task::new("bootstrap", self.replicates);
        let replicate = |index: usize| {
            let drawn = units.draw(rows, weights, &mut stream(self.seed, index as u64));
            let refit = weighted
                .over(with(drawn))
                .summit(summit.coordinates.clone());
            task.advance(1);
            let mut change = refit.ok()?.coordinates;
            add_multiple(&mut change, -1.0, &summit.coordinates);
            Some(summit.information.whiten(&change))
        };

        let dimension = summit.coordinates.len();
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
            });
        }
        let centred = products - product(sum.as_ref(), sum.transpose()) * Scale(1.0 / kept as f64);
        Ok(centred * Scale(1.0 / (kept - 1) as f64))
    }
}

impl Units<'_> {
    /// The rows' weights in one resample.
    fn draw(&self, rows: usize, weights: Option<&[f64]>, rng: &mut impl Rng) -> Vec<f64> {
        let mut times_drawn = |units: usize| {
            let mut counts = vec![0.0; units];
            (0..units).for_each(|_| counts[rng.random_range(0..units)] += 1.0);
            counts
        };
        let mut counts = match self {
            Self::Observations(frequencies) => return multinomial(frequencies, rng),
            Self::Rows => times_drawn(rows),
            Self::Clusters(clusters) => {
                let counts = times_drawn(clusters.count);
                clusters
                    .codes
                    .iter()
                    .map(|&code| counts[code as usize])
                    .collect()
            }
        };
        counts
            .iter_mut()
            .zip(weights.unwrap_or_default())
            .for_each(|(count, weight)| *count *= weight);
        counts
    }
}

/// As many draws as the frequencies sum to, in time that grows only with the number of rows.
fn multinomial(frequencies: &[f64], rng: &mut impl Rng) -> Vec<f64> {
    let mut rest: f64 = frequencies.iter().sum();
    let mut draws = rest.round() as u64;
    let count = |&frequency: &f64| {
        let law = Binomial::new(draws, (frequency / rest.max(frequency)).max(0.0));
        let count = law.map_or(0, |law| rng.sample(law));
        (rest, draws) = (rest - frequency, draws - count);
        count as f64
    };
    frequencies.iter().map(count).collect()
}
