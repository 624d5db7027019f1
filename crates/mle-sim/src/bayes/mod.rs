//! Bayesian updating: the [conjugate Normal case](NormalUpdate), and [any likelihood](Sampler) by
//! Hamiltonian Monte Carlo.
//!
//! ```
//! use mle_infer::{Design, Likelihood, families::Logit};
//! use mle_sim::bayes::Sampler;
//!
//! // The dose separates the outcomes, so the likelihood has no maximum. A prior gives an answer.
//! let (dose, cured) = ([-2.0, -1.0, 1.0, 2.0], [0.0, 0.0, 1.0, 1.0]);
//! let design = Design::intercept().column("dose", &dose);
//! let likelihood = Likelihood::of(Logit).response(&cured).regressors(design).build()?;
//!
//! let posterior = Sampler::new().prior("* ~ normal(0, 2.5)").sample_likelihood(&likelihood)?;
//! assert!(posterior.parameter("dose")?.cred_low > 0.0);
//! # Ok::<(), mle_sim::Error>(())
//! ```

mod bounds;
mod chain;
mod conjugate;
mod curves;
mod diagnostics;
mod error;
mod posterior;
mod prior;
mod propriety;
mod statement;
mod target;
mod whiten;

use mle_infer::progress::Task;
use mle_infer::{Caveat, Estimator, Fit, FreeLikelihood, Level, Likelihood, Omission, Status};
use mle_optim::Objective;
use rayon::prelude::*;

use crate::Error;
use target::Target;

pub use conjugate::{Belief, NormalUpdate};
pub use curves::Curves;
pub use diagnostics::Mixing;
pub use error::BayesError;
pub use posterior::{Marginal, Posterior, Summary};

/// The most draws in a chain, and the most warm-up steps.
pub const MAX_DRAWS: usize = 1_000_000;
/// The most chains.
pub const MAX_CHAINS: usize = 64;
/// The most free parameters.
pub const MAX_PARAMETERS: usize = 2_000;
/// The most numbers kept, over chains, draws and parameters. They take 800 MB.
pub const MAX_NUMBERS: usize = 100_000_000;

/// Priors, and how to draw from the posterior by the No-U-Turn sampler.
///
/// The default is flat priors and four chains, each with 500 warm-up steps and 1,000 draws.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sampler {
    priors: Vec<String>,
    chains: usize,
    draws: usize,
    warmup: usize,
    acceptance: f64,
    seed: u64,
    level: Level,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            priors: Vec::new(),
            chains: 4,
            draws: 1000,
            warmup: 500,
            acceptance: 0.8,
            seed: mle_dist::DEFAULT_SEED,
            level: Level::default(),
        }
    }
}

impl Sampler {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a prior for a parameter (`educ ~ normal(0, 1)`), for each of an equation's
    /// (`[mean]* ~ cauchy(0, 2.5)`) or for each of all (`* ~ student(3, 0, 10)`). The narrowest
    /// statement counts.
    ///
    /// The distributions are `normal(mean, sd)`, `student(df, location, scale)`,
    /// `cauchy(location, scale)`, `uniform(min, max)`, `exponential(rate)`, `gamma(shape, rate)`,
    /// `lognormal(meanlog, sdlog)`, `beta(a, b)` and `flat()`. `lower =` and `upper =` truncate one.
    pub fn prior(mut self, statement: impl Into<String>) -> Self {
        self.priors.push(statement.into());
        self
    }

    /// Sets the number of chains.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Sets the number of draws that each chain keeps.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets the number of steps in which each chain tunes itself first.
    pub fn warmup(self, warmup: usize) -> Self {
        Self { warmup, ..self }
    }

    /// Sets the acceptance rate that tuning aims at. A higher one takes smaller steps, and so
    /// diverges less.
    pub fn acceptance(self, acceptance: f64) -> Self {
        Self { acceptance, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the probability in credible intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The posterior of a fitted model's parameters, under its constraints.
    pub fn sample(&self, fit: &Fit) -> Result<Posterior<'static>, Error> {
        // The priors take the place of Firth's penalty.
        if let Some(caveat) = fit.likelihood_caveat().filter(|&why| why != Caveat::Firth) {
            return Err(BayesError::NoLikelihood(caveat).into());
        }
        let is_limit =
            |status: &Status| matches!(status, Status::Omitted(why) if *why != Omission::Collinear);
        let maximum = (!fit.status().iter().any(is_limit)).then(|| fit.values());
        let mut posterior = self.sample_from(fit.free_likelihood()?, maximum)?;
        posterior.describe(fit)?;
        Ok(posterior)
    }

    /// The posterior of a likelihood's parameters. It need not have a maximum.
    pub fn sample_likelihood<'a>(
        &self,
        likelihood: &Likelihood<'a>,
    ) -> Result<Posterior<'a>, Error> {
        self.sample_free(Estimator::new().free_likelihood(likelihood)?)
    }

    /// As [`sample_likelihood`](Self::sample_likelihood), under the constraints and starting values
    /// of [an estimator](Estimator::free_likelihood).
    pub fn sample_free<'a>(&self, likelihood: FreeLikelihood<'a>) -> Result<Posterior<'a>, Error> {
        self.sample_from(likelihood, None)
    }

    fn sample_from<'a>(
        &self,
        likelihood: FreeLikelihood<'a>,
        maximum: Option<&[f64]>,
    ) -> Result<Posterior<'a>, Error> {
        self.check(&likelihood)?;
        let priors = statement::assign(&self.priors, &likelihood)?;
        let target = Target::new(likelihood, priors);
        let approximation = target.approximate(maximum)?;
        let warnings = propriety::check(&target, &approximation)?;
        let bounded = bounds::Unbounded::new(&target, &approximation)?;
        let whitened = bounded.whitened()?;

        let task = Task::new("Sampling", self.chains * (self.warmup + self.draws));
        let values = |position: &[f64]| bounded.values_at(&whitened.map.apply(position));
        let chains: Vec<_> = (0..self.chains)
            .into_par_iter()
            .map(|number| chain::run(self, number, &whitened, values, &task))
            .collect();
        let chains = chains.into_iter().collect::<Result<Vec<_>, _>>()?;
        Posterior::new(self, target, approximation, chains, warnings)
    }

    fn check(&self, likelihood: &FreeLikelihood<'_>) -> Result<(), BayesError> {
        let numbers =
            (self.chains.saturating_mul(self.draws)).saturating_mul(likelihood.parameters().len());
        for (what, count, allowed) in [
            ("chains", self.chains, 1..=MAX_CHAINS),
            ("draws in a chain", self.draws, 10..=MAX_DRAWS),
            ("warm-up steps", self.warmup, 10..=MAX_DRAWS),
            (
                "free parameters",
                likelihood.dimension(),
                1..=MAX_PARAMETERS,
            ),
            ("numbers drawn in all", numbers, 0..=MAX_NUMBERS),
        ] {
            if !allowed.contains(&count) {
                return Err(BayesError::Count {
                    what,
                    count,
                    allowed,
                });
            }
        }
        let is_rate = self.acceptance > 0.0 && self.acceptance < 1.0;
        is_rate.then_some(()).ok_or(BayesError::BadAcceptance)
    }
}
