use rand::RngExt;

use crate::error::require;
use crate::metropolis::chance_of_moving;
use crate::run::{Limits, Run, highest};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// Points sampled to find the range of the objective.
const SAMPLE: usize = 30;
/// Temperatures in a row at which the walk must stay level with the best point.
const FROZEN: usize = 3;

/// Simulated annealing: a random walk that accepts a loss `d` with probability `exp(-d / T)`, while
/// the temperature `T` falls.
///
/// It moves one coordinate at a time, with a reach tuned so that about half the moves succeed, and
/// now and then jumps across the whole [box](crate::Bounds). An iteration is one temperature, and
/// the path shows the best point so far. It stops when the walk stays within the tolerance (1e-8) of
/// the best value, or after 2,000 temperatures.
#[derive(Debug, Clone, Copy)]
pub struct Annealing {
    /// The first temperature. By default, the gap between the best and the median of a sample of values.
    pub temperature: Option<f64>,
    /// Each temperature as a share of the one before (0.9).
    pub cooling: f64,
    /// Moves tried in each coordinate at each temperature (40).
    pub sweeps: usize,
}

impl Default for Annealing {
    fn default() -> Self {
        Self {
            temperature: None,
            cooling: 0.9,
            sweeps: 40,
        }
    }
}

impl Optimizer for Annealing {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        require(
            self.cooling > 0.0 && self.cooling < 1.0,
            "the cooling factor",
            "between 0 and 1",
        )?;
        require(self.sweeps > 0, "the number of sweeps", "at least 1")?;
        require(
            self.temperature.is_none_or(|t| t > 0.0 && t.is_finite()),
            "the temperature",
            "positive",
        )?;
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 2000,
                tolerance: 1e-8,
            },
        )?;
        let mut random = run.random();
        let mut sample = run.population(SAMPLE, &mut random);
        let values = run.values(&sample);
        let mut temperature = self.temperature.unwrap_or_else(|| typical_gap(&values));
        let first = if values[0].is_finite() {
            0
        } else {
            highest(&values)
        };
        let (mut best, mut best_value) = (sample.swap_remove(first), values[first]);

        let widths = run.region().widths();
        let mut reach = widths.clone();
        let mut frozen = 0;
        let stop = loop {
            if let Some(stop) = run.record(&best, best_value, None, frozen >= FROZEN) {
                break stop;
            }
            let (mut point, mut value) = (best.clone(), best_value);
            let mut lowest = value;
            for i in (0..self.sweeps).flat_map(|_| 0..widths.len()) {
                let jumps = random.random_bool(0.1);
                let mut trial = point.clone();
                trial[i] +=
                    random.random_range(-1.0..1.0) * if jumps { widths[i] } else { reach[i] };
                let trial = run.confine(trial);
                let trial_value = run.value(&trial);
                let moves =
                    random.random::<f64>() < chance_of_moving(value, trial_value, temperature);
                if !jumps {
                    reach[i] = (reach[i] * if moves { 1.1 } else { 1.0 / 1.1 }).min(widths[i]);
                }
                if moves {
                    (point, value) = (trial, trial_value);
                    lowest = lowest.min(value);
                    if value > best_value {
                        (best, best_value) = (point.clone(), value);
                    }
                }
            }
            frozen = if run.agree(best_value, lowest) {
                frozen + 1
            } else {
                0
            };
            temperature *= self.cooling;
        };
        run.finish(best, best_value, stop)
    }
}

/// The best value minus the median one; 1 if that says nothing.
fn typical_gap(values: &[f64]) -> f64 {
    let mut good: Vec<f64> = values.iter().copied().filter(|v| v.is_finite()).collect();
    good.sort_by(f64::total_cmp);
    let gap = good.last().map(|best| best - good[good.len() / 2]);
    gap.filter(|gap| gap.is_normal()).unwrap_or(1.0)
}
