//! Draws from a posterior, and what they say.

use mle_infer::setting::{ACCEPTANCE, DRAWS};
use mle_infer::{Fit, Level, Status, Warning, WarningCode, listed, short_name};
use rayon::prelude::*;
use serde::Serialize;

use super::chain::Chain;
use super::statement::free_position;
use super::target::Target;
use super::whiten::Affine;
use super::{BayesError, Mixing, Sampler};
use crate::Error;
use crate::statistics::{mean, quantile, sorted, standard_deviation};

/// Beyond these there is no result.
const UNMIXED: Standard = Standard {
    r_hat: 1.05,
    effective_size: 50.0,
    divergent_share: 0.1,
};
/// Beyond these there is a warning.
const DOUBTFUL: Standard = Standard {
    r_hat: 1.01,
    effective_size: 400.0,
    divergent_share: 0.0,
};

/// Draws from a posterior, by chains that have mixed.
#[derive(Clone, Debug)]
pub struct Posterior<'a> {
    summary: Summary,
    pub(super) target: Target<'a>,
    pub(super) approximation: Affine,
}

/// Everything that is reported about a posterior. It serialises as the JSON of `mle posterior`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The family and the formula, if the posterior is a fitted model's.
    pub model: Option<String>,
    /// The number of chains.
    pub chains: usize,
    /// The draws that each chain kept.
    pub draws: usize,
    /// The steps that each chain took before them.
    pub warmup: usize,
    /// The seed.
    pub seed: u64,
    /// The probability in the credible intervals.
    pub level: Level,
    /// The kept draws whose trajectories diverged.
    pub divergences: usize,
    /// The parameters that vary.
    pub parameters: Vec<Marginal>,
    /// Sigma, rho and the like, where their equations are an intercept alone.
    pub natural: Vec<Marginal>,
    /// The parameters that constraints fix.
    pub fixed: Vec<String>,
    /// The terms that are left out as collinear.
    pub collinear: Vec<String>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// One parameter's posterior.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Marginal {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies, or its name on a natural scale.
    pub term: String,
    /// Its name in a prior.
    #[serde(skip)]
    pub name: String,
    /// Its prior, or `flat`; none on a natural scale.
    pub prior: Option<String>,
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
    /// The median.
    pub median: f64,
    /// The lower end of the central credible interval.
    pub cred_low: f64,
    /// The upper end of the central credible interval.
    pub cred_high: f64,
    /// How far the draws can be trusted.
    #[serde(flatten)]
    pub mixing: Mixing,
    /// The draws, chain after chain.
    #[serde(skip)]
    pub draws: Vec<f64>,
}

impl Marginal {
    fn unnamed(draws: Vec<f64>, chains: usize, level: Level) -> Self {
        let ordered = sorted(draws.iter().copied());
        Self {
            equation: String::new(),
            term: String::new(),
            name: String::new(),
            prior: None,
            mean: mean(&draws),
            sd: standard_deviation(&draws),
            median: quantile(&ordered, 0.5),
            cred_low: quantile(&ordered, level.tail()),
            cred_high: quantile(&ordered, 1.0 - level.tail()),
            mixing: Mixing::of(&draws, chains),
            draws,
        }
    }
}

impl<'a> Posterior<'a> {
    pub(super) fn new(
        sampler: &Sampler,
        target: Target<'a>,
        approximation: Affine,
        mut chains: Vec<Chain>,
        warnings: Vec<Warning>,
    ) -> Result<Self, Error> {
        let (parameters, status) = (target.likelihood.parameters(), target.likelihood.status());
        let pooled: Vec<Vec<f64>> = (target.unknowns.iter())
            .map(|unknown| {
                let own = |chain: &mut Chain| std::mem::take(&mut chain.values[unknown.position]);
                chains.iter_mut().flat_map(own).collect()
            })
            .collect();
        let marginals = (target.unknowns.par_iter().zip(pooled)).map(|(unknown, draws)| Marginal {
            equation: parameters[unknown.position].equation.clone(),
            term: parameters[unknown.position].term.clone(),
            name: unknown.name.clone(),
            prior: Some(
                unknown
                    .prior
                    .as_ref()
                    .map_or("flat", |prior| &prior.text)
                    .to_owned(),
            ),
            ..Marginal::unnamed(draws, sampler.chains, sampler.level)
        });
        let named = |is_wanted: fn(Status) -> bool| {
            let positions = (0..status.len()).filter(|&position| is_wanted(status[position]));
            positions
                .map(|position| short_name(parameters, position))
                .collect()
        };
        let mut summary = Summary {
            model: None,
            chains: sampler.chains,
            draws: sampler.draws,
            warmup: sampler.warmup,
            seed: sampler.seed,
            level: sampler.level,
            divergences: chains.iter().map(|chain| chain.divergences).sum(),
            parameters: marginals.collect(),
            natural: Vec::new(),
            fixed: named(|status| status == Status::Fixed),
            collinear: named(|status| matches!(status, Status::Omitted(_))),
            warnings,
        };
        if let Some(evidence) = UNMIXED.breaches(&summary) {
            return Err(BayesError::NotMixed { evidence }.into());
        }
        summary.warnings.extend(DOUBTFUL.breaches(&summary).map(|evidence| {
            let message = format!(
                "the chains mixed poorly: {evidence}; take more {DRAWS}, and raise {ACCEPTANCE} against divergences"
            );
            Warning::new(WarningCode::PoorMixing, message)
        }));
        Ok(Self {
            summary,
            target,
            approximation,
        })
    }

    /// Adds what only the fitted model knows.
    pub(super) fn describe(&mut self, fit: &Fit) -> Result<(), Error> {
        let (summary, model) = (&mut self.summary, fit.model());
        summary.model = Some(format!("{}: {}", model.family_name(), model.formula()));
        for equation in fit.frame()?.likelihood().equations() {
            let Some((_, natural)) = equation.natural_parameter(fit.parameters()) else {
                continue;
            };
            // A fixed parameter has no draws.
            if let Some(intercept) =
                (summary.parameters.iter()).find(|own| own.equation == equation.name)
            {
                let draws = intercept
                    .draws
                    .iter()
                    .copied()
                    .map(natural.transform)
                    .collect();
                summary.natural.push(Marginal {
                    equation: equation.name,
                    term: natural.name.to_owned(),
                    name: natural.name.to_owned(),
                    ..Marginal::unnamed(draws, summary.chains, summary.level)
                });
            }
        }
        Ok(())
    }

    /// Everything that is reported.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The parameter that `name` spells, such as `educ` or `[log_sigma](Intercept)`.
    pub fn parameter(&self, name: &str) -> Result<&Marginal, Error> {
        Ok(&self.summary.parameters[self.index_of(name)?])
    }

    /// Its place among the parameters that vary.
    pub(super) fn index_of(&self, name: &str) -> Result<usize, Error> {
        let position = free_position(name, &self.target.likelihood)?;
        Ok((self.target.unknowns).partition_point(|unknown| unknown.position < position))
    }
}

/// The worst diagnostics that pass.
struct Standard {
    r_hat: f64,
    effective_size: f64,
    divergent_share: f64,
}

impl Standard {
    /// What falls short, in words, if anything does.
    fn breaches(&self, summary: &Summary) -> Option<String> {
        let worst = |badness: fn(&Mixing) -> f64, limit: f64| {
            let all = summary
                .parameters
                .iter()
                .map(|one| (badness(&one.mixing), &one.name));
            let beyond: Vec<_> = all
                .filter(|(value, _)| value.is_nan() || *value > limit)
                .collect();
            let worst = beyond.iter().map(|(value, _)| *value).reduce(f64::max)?;
            Some((worst.abs(), listed(beyond.iter().map(|(_, name)| name))))
        };
        let (divergences, draws) = (summary.divergences, summary.chains * summary.draws);
        let breaches = [
            worst(|mixing| mixing.r_hat, self.r_hat).map(|(worst, names)| {
                format!(
                    "R-hat is above {} for {names} (up to {worst:.3})",
                    self.r_hat
                )
            }),
            worst(
                |mixing| -mixing.ess_bulk.min(mixing.ess_tail),
                -self.effective_size,
            )
            .map(|(worst, names)| {
                let least = self.effective_size;
                format!(
                    "the effective sample size is below {least} for {names} (down to {})",
                    worst.floor()
                )
            }),
            (divergences as f64 > self.divergent_share * draws as f64)
                .then(|| format!("{divergences} of {draws} draws diverged")),
        ];
        let breaches: Vec<_> = breaches.into_iter().flatten().collect();
        (!breaches.is_empty()).then(|| breaches.join("; "))
    }
}
