//! Whether chains agree, and how many independent draws they are worth, as defined by Vehtari,
//! Gelman, Simpson, Carpenter and Bürkner (2021).

use mle_dist::law::qnorm;
use mle_optim::linalg::dot;
use serde::Serialize;

use crate::statistics::{mean, quantile, sorted, standard_deviation, variance};

/// Correlations are summed lag by lag, which is quick since they soon die out. If they outlast this
/// many pairs of lags, they are taken never to.
const MOST_PAIRS: usize = 2_000;

/// How well some chains have mixed in one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mixing {
    /// The rank-normalised split R-hat: the larger of that of the draws and that of their distances
    /// from the median. It is 1 for chains that agree.
    pub r_hat: f64,
    /// The effective sample size of the rank-normalised draws.
    pub ess_bulk: f64,
    /// The smaller effective sample size of the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// The Monte Carlo standard error of the mean.
    pub mc_error: f64,
}

impl Mixing {
    /// The diagnostics of `chains` chains of equal length, one after the other in `draws`.
    ///
    /// # Panics
    /// If there are no chains, or they have fewer than four draws each.
    pub fn of(draws: &[f64], chains: usize) -> Self {
        let length = draws.len() / chains;
        assert!(length >= 4, "a chain has at least four draws");
        let half = length / 2;
        let halves = (draws.chunks_exact(length))
            .flat_map(|chain| [&chain[..half], &chain[length - half..]]);
        let split: Vec<f64> = halves.flatten().copied().collect();
        let ordered = sorted(draws.iter().copied());
        let map =
            |change: &dyn Fn(f64) -> f64| split.iter().map(|&x| change(x)).collect::<Vec<_>>();
        let tail = |probability| {
            let cut = quantile(&ordered, probability);
            effective_size(&map(&|x| f64::from(x <= cut)), half)
        };
        let median = ordered[(draws.len() - 1) / 2].midpoint(ordered[draws.len() / 2]);
        let (bulk, folded) = (
            normal_scores(&split),
            normal_scores(&map(&|x| (x - median).abs())),
        );
        Self {
            r_hat: r_hat(&bulk, half).max(r_hat(&folded, half)),
            ess_bulk: effective_size(&bulk, half),
            ess_tail: tail(0.05).min(tail(0.95)),
            mc_error: standard_deviation(draws) / effective_size(&split, half).sqrt(),
        }
    }
}

/// The normal quantile of each value's rank. Ties share their average rank.
fn normal_scores(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = values
        .iter()
        .copied()
        .zip(0..)
        .collect::<Vec<(f64, usize)>>();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut scores, mut below) = (vec![0.0; values.len()], 0.0);
    for tie in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below + (tie.len() as f64 + 1.0) / 2.0;
        let score = qnorm((rank - 0.375) / (values.len() as f64 + 0.25));
        tie.iter().for_each(|&(_, index)| scores[index] = score);
        below += tie.len() as f64;
    }
    scores
}

/// The mean variance within chains of this length, and the estimate of the variance overall.
fn variances(values: &[f64], length: usize) -> (f64, f64) {
    let each = |summary: fn(&[f64]) -> f64| values.chunks(length).map(summary).collect::<Vec<_>>();
    let within = mean(&each(variance));
    (
        within,
        within * (1.0 - 1.0 / length as f64) + variance(&each(mean)),
    )
}

fn r_hat(values: &[f64], length: usize) -> f64 {
    match variances(values, length) {
        (0.0, _) => f64::INFINITY,
        (within, overall) => (overall / within).sqrt(),
    }
}

/// By Geyer's initial monotone sequence of sums of two autocorrelations.
fn effective_size(values: &[f64], length: usize) -> f64 {
    let (count, (within, overall)) = (values.len() as f64, variances(values, length));
    if overall == 0.0 {
        return 1.0;
    }
    let mut centred = values.to_vec();
    for chain in centred.chunks_mut(length) {
        let mean = mean(chain);
        chain.iter_mut().for_each(|value| *value -= mean);
    }
    let correlation = |lag: usize| {
        let products =
            (centred.chunks(length)).map(|chain| dot(&chain[lag..], &chain[..length - lag]));
        1.0 - (within - products.sum::<f64>() / count) / overall
    };
    let (mut time, mut least) = (-1.0, f64::INFINITY);
    let (mut even, mut odd) = (1.0, correlation(1));
    for pair in 1..(length - 1) / 2 {
        if even + odd <= 0.0 {
            break;
        }
        least = least.min(even + odd);
        time += 2.0 * least;
        if pair < MOST_PAIRS {
            (even, odd) = (correlation(2 * pair), correlation(2 * pair + 1));
        }
    }
    count / (time + even.max(0.0)).max(1.0 / count.log10())
}
