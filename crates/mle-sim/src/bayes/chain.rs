//! One chain of the No-U-Turn sampler.

use std::collections::HashMap;

use mle_infer::progress::Task;
use mle_optim::Objective;
use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
};
use rand::{Rng, RngExt};

use super::{BayesError, Sampler};

/// What a chain drew after its warm-up.
pub(super) struct Chain {
    /// Each parameter's draws.
    pub(super) values: Vec<Vec<f64>>,
    pub(super) divergences: usize,
}

/// Runs chain `number` on a log-density that is about standard normal, and keeps `values` of each draw.
pub(super) fn run(
    sampler: &Sampler,
    number: usize,
    density: &impl Objective,
    values: impl Fn(&[f64]) -> Vec<f64>,
    task: &Task,
) -> Result<Chain, BayesError> {
    let mut rng = mle_dist::stream(sampler.seed, number as u64);
    let mut settings = DiagNutsSettings {
        num_tune: sampler.warmup as u64,
        num_draws: sampler.draws as u64,
        ..DiagNutsSettings::default()
    };
    settings.adapt_options.step_size_settings.target_accept = sampler.acceptance;
    let start = dispersed_start(density, &mut rng);
    let mut nuts = settings
        .new_chain(number as u64, CpuMath::new(Density(density)), &mut rng)
        .map_err(failed)?;
    nuts.set_position(&start).map_err(failed)?;

    let mut chain = Chain {
        values: (values(&start).iter())
            .map(|_| Vec::with_capacity(sampler.draws))
            .collect(),
        divergences: 0,
    };
    for step in 0..sampler.warmup + sampler.draws {
        let (position, progress) = nuts.draw().map_err(failed)?;
        if step >= sampler.warmup {
            chain.divergences += usize::from(progress.diverging);
            (chain.values.iter_mut().zip(values(&position))).for_each(|(all, one)| all.push(one));
        }
        task.advance(1);
    }
    Ok(chain)
}

fn failed(error: impl std::fmt::Display) -> BayesError {
    BayesError::ChainFailed(format!("{error:#}"))
}

/// Chains start further apart than draws would be, so that their agreement means something. Where
/// the posterior is far from normal that can be hopelessly deep in a tail, and the start is drawn in.
fn dispersed_start(density: &impl Objective, rng: &mut impl Rng) -> Vec<f64> {
    let dimension = density.dimension();
    let lowest = density.value(&vec![0.0; dimension]) - 20.0 * dimension as f64;
    let mut start: Vec<f64> = (0..dimension)
        .map(|_| rng.random_range(-3.0..3.0))
        .collect();
    for _ in 0..60 {
        if density.value(&start) > lowest {
            break;
        }
        start.iter_mut().for_each(|coordinate| *coordinate /= 2.0);
    }
    start
}

struct Density<'o, O>(&'o O);

/// The sampler counts this as a divergence, and goes on.
#[derive(Debug, thiserror::Error)]
#[error("the log-posterior or its gradient is not finite")]
struct NotFinite;

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl<O: Objective> HasDims for Density<'_, O> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), self.dim() as u64)])
    }
}

impl<O: Objective> CpuLogpFunc for Density<'_, O> {
    type LogpError = NotFinite;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.0.dimension()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        let slope = self.0.slope(position);
        gradient.copy_from_slice(&slope.gradient);
        let is_finite = slope.value.is_finite() && gradient.iter().all(|entry| entry.is_finite());
        is_finite.then_some(slope.value).ok_or(NotFinite)
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
