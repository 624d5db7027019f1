use rand::RngExt;
use rand_distr::StandardNormal;

use crate::error::require;
use crate::linalg::{add_multiple, dot};
use crate::run::{Limits, Run};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// The share of proposals that an efficient random walk accepts.
const TARGET_ACCEPTANCE: f64 = 0.25;

/// Random-walk Metropolis: a Markov chain whose draws have density proportional to
/// `exp(value / temperature)`. The outcome is the best point seen.
///
/// An iteration is one proposal. With [`Search::record_path`] the path is the chain, repeats
/// included; discard its first `warmup` steps. It has no test of convergence: it makes 20,000
/// iterations and ends with [`Stop::IterationLimit`](crate::Stop::IterationLimit).
#[derive(Debug, Clone, Copy)]
pub struct Metropolis {
    /// 1, the default, samples a log-density as it is; less keeps the chain nearer the maximum.
    pub temperature: f64,
    /// Iterations during which the proposal learns the size and shape of the peak (5,000).
    pub warmup: usize,
}

impl Default for Metropolis {
    fn default() -> Self {
        Self {
            temperature: 1.0,
            warmup: 5000,
        }
    }
}

impl Optimizer for Metropolis {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        require(
            self.temperature > 0.0 && self.temperature.is_finite(),
            "the temperature",
            "positive",
        )?;
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 20_000,
                tolerance: 0.0,
            },
        )?;
        let mut random = run.random();
        let mut point = run.start.clone();
        let mut value = run.value(&point);
        let (mut best, mut best_value) = (point.clone(), value);
        let n = point.len();
        // The rows of a square root of the proposal's covariance.
        let mut root = vec![vec![0.0; n]; n];
        for (i, width) in run.local_widths().into_iter().enumerate() {
            root[i][i] = 0.05 * width;
        }
        let mut iteration = 0;
        let stop = loop {
            if let Some(stop) = run.record(&point, value, None, false) {
                break stop;
            }
            iteration += 1;
            let normal: Vec<f64> = (0..n).map(|_| random.sample(StandardNormal)).collect();
            let step: Vec<f64> = root.iter().map(|row| dot(row, &normal)).collect();
            let mut trial = point.clone();
            add_multiple(&mut trial, 1.0, &step);
            // Moving a proposal onto a bound would pile draws up there, so it is refused.
            let is_inside = run.confine(trial.clone()) == trial;
            let trial_value = if is_inside {
                run.value(&trial)
            } else {
                f64::NEG_INFINITY
            };
            let chance = chance_of_moving(value, trial_value, self.temperature);
            if iteration <= self.warmup && value.is_finite() {
                // Vihola's rule: stretch the proposal along a step that was easy, else shrink it.
                let rate = (4.0 * n as f64 * (iteration as f64).powf(-2.0 / 3.0)).min(1.0);
                let stretch = (1.0 + rate * (chance - TARGET_ACCEPTANCE)).sqrt() - 1.0;
                let factor = stretch / dot(&normal, &normal);
                for (row, step) in root.iter_mut().zip(&step) {
                    add_multiple(row, factor * step, &normal);
                }
            }
            if random.random::<f64>() < chance {
                (point, value) = (trial, trial_value);
                if value > best_value {
                    (best, best_value) = (point.clone(), value);
                }
            }
        };
        run.finish(best, best_value, stop)
    }
}

/// The Metropolis rule. A bad point is never entered, and always left for a good one.
pub(crate) fn chance_of_moving(from: f64, to: f64, temperature: f64) -> f64 {
    match to.is_finite() {
        true if to >= from => 1.0,
        true => ((to - from) / temperature).exp(),
        false => 0.0,
    }
}
