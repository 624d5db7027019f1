//! The log-likelihood of each fold of the data under a fit to the others.

use mle_dist::stream;
use mle_infer::progress::Task;
use mle_infer::setting::{FOLDS, TWO_STEP};
use mle_infer::{Clusters, Fit, FoldFailure, Warning, WarningCode, Weighting};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::Binomial;
use serde::Serialize;

use crate::Error;

const DEFAULT_FOLDS: usize = 5;
/// The most folds. Each costs a refit.
pub const MAX_FOLDS: usize = 10_000;

/// Why the data cannot be cross-validated as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FoldsError {
    #[error("{FOLDS} is from 2 to {MAX_FOLDS}, or 0 to skip the cross-validation")]
    OutOfRange,

    #[error("{folds} folds cannot be made of {count} {units}; ask for fewer with {FOLDS}")]
    TooFewUnits {
        folds: usize,
        count: usize,
        units: &'static str,
    },

    #[error("a two-step estimate has no likelihood to cross-validate; fit it without {TWO_STEP}")]
    NoLikelihood,
    #[error("a Cox model gives a held-out row no likelihood of its own; leave out {FOLDS}")]
    Partial,
}

/// The out-of-sample log-likelihood. It has no total if a fold failed, because the folds that
/// fail are those that the model predicts worst.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The column whose clusters were kept whole. Of two, it is the one with fewer clusters.
    pub clustered_by: Option<String>,
    /// The number of folds that failed.
    pub failed: usize,
    /// The sum of the held-out rows' log-densities, weighted as in the fit.
    pub loglik: Option<f64>,
    /// The same for each observation, or each unit of weight.
    pub mean_loglik: Option<f64>,
    /// The same rows' log-likelihood under the fit to all the data.
    pub loglik_in_sample: Option<f64>,
    /// The same for each observation, or each unit of weight.
    pub mean_loglik_in_sample: Option<f64>,
    /// Each fold.
    pub folds: Vec<Fold>,
}

/// One part of the data, held out.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Fold {
    /// Its rows, or the sum of their weights.
    pub size: f64,
    /// Its log-likelihood under a fit to the other folds, unless it failed.
    pub loglik: Option<f64>,
    /// Its log-likelihood under the fit to all the data.
    pub loglik_in_sample: f64,
    /// Why it failed, if it did.
    pub failure: Option<FoldFailure>,
}

/// How the observations are shared among the folds.
enum Split {
    /// The fold of each row.
    Rows(Vec<usize>),
    /// How many of the observations that each row stands for are in no fold yet.
    Observations(Vec<f64>),
}

impl Split {
    /// Deals `count` shuffled units out evenly. Each row goes with its unit.
    fn dealt(
        units: impl Iterator<Item = usize>,
        count: usize,
        folds: usize,
        rng: &mut impl Rng,
    ) -> Self {
        let mut fold_of: Vec<_> = (0..count).map(|unit| unit % folds).collect();
        fold_of.shuffle(rng);
        Self::Rows(units.map(|unit| fold_of[unit]).collect())
    }

    /// The part of each row's weight that is in a fold. Folds are taken in order.
    fn take(&mut self, fold: usize, folds: usize, weights: &[f64], rng: &mut impl Rng) -> Vec<f64> {
        match self {
            Self::Rows(fold_of) => (fold_of.iter().zip(weights))
                .map(|(&own, &weight)| if own == fold { weight } else { 0.0 })
                .collect(),
            Self::Observations(remaining) => {
                let chance = 1.0 / (folds - fold) as f64;
                let take = |left: &mut f64| {
                    let law = Binomial::new(*left as u64, chance);
                    let taken = law.map_or(*left, |law| rng.sample(law) as f64);
                    *left -= taken;
                    taken
                };
                remaining.iter_mut().map(take).collect()
            }
        }
    }
}

/// Cross-validates in the folds that were asked for, or else in as many of five as the fit allows.
pub(super) fn run(
    fit: &Fit,
    asked: Option<usize>,
    seed: u64,
    warnings: &mut Vec<Warning>,
) -> Result<Option<CrossValidation>, Error> {
    let likelihood = fit.likelihood()?;
    let sample = likelihood.sample();
    let rows = sample.rows();
    let groups = match (fit.frame()?.independent_groups(), asked) {
        (Ok(groups), _) => groups,
        (Err(_), Some(0)) => return Ok(None),
        (Err(why), Some(_)) => return Err(mle_infer::Error::from(why).into()),
        (Err(why), None) => {
            let message = format!("there is no cross-validation: {why}");
            warnings.push(Warning::new(WarningCode::Unchecked, message));
            return Ok(None);
        }
    };
    let clusters = (fit.frame()?.clusters().iter().chain(&groups)).min_by_key(|way| way.count());
    let (count, units) = match clusters {
        Some(clusters) => (clusters.count(), "clusters"),
        None => (fit.nobs() as usize, "observations"),
    };
    let folds = match asked {
        Some(0) => return Ok(None),
        None if fit.loglik().is_none() || count < 2 => return Ok(None),
        None => DEFAULT_FOLDS.min(count),
        Some(_) if fit.loglik().is_none() => return Err(FoldsError::NoLikelihood.into()),
        Some(folds) if !(2..=MAX_FOLDS).contains(&folds) => {
            return Err(FoldsError::OutOfRange.into());
        }
        Some(folds) if folds > count => {
            return Err(FoldsError::TooFewUnits {
                folds,
                count,
                units,
            }
            .into());
        }
        Some(folds) => folds,
    };

    let weights = sample
        .weights()
        .map_or_else(|| vec![1.0; rows], |all| all.to_vec());
    let has_repeats = fit.covariance().weighting == Weighting::Frequency && count > rows;
    let mut rng = stream(seed, 1);
    let mut split = match clusters {
        Some(clusters) => {
            let units = clusters.codes().iter().map(|&code| code as usize);
            Split::dealt(units, count, folds, &mut rng)
        }
        None if has_repeats => Split::Observations(weights.clone()),
        None => Split::dealt(0..rows, rows, folds, &mut rng),
    };
    let task = Task::new("cross-validation", folds);
    let hold_out = |fold: usize| {
        let held = split.take(fold, folds, &weights, &mut rng);
        let others = weights.iter().zip(&held).map(|(all, held)| all - held);
        let outcome = fit.held_out_loglik(others.collect(), held.clone())?;
        let size = held.iter().sum();
        task.advance(1);
        Ok(Fold {
            size,
            loglik: outcome.ok(),
            loglik_in_sample: fit.loglik_in_sample(held)?,
            failure: outcome.err(),
        })
    };
    let all: Result<_, Error> = (0..folds).map(hold_out).collect();
    let found = CrossValidation::of(all?, clusters);
    if found.failed > 0 {
        let message = format!(
            "{} of {folds} folds failed, as when a rare level or outcome is held out; a total of the others would flatter the model, so there is none. Merge rare levels, or compare models fold by fold",
            found.failed
        );
        warnings.push(Warning::new(WarningCode::FailedFolds, message).share(found.failed, folds));
    }
    Ok(Some(found))
}

impl CrossValidation {
    fn of(folds: Vec<Fold>, clusters: Option<&Clusters>) -> Self {
        let size: f64 = folds.iter().map(|fold| fold.size).sum();
        let loglik: Option<f64> = folds.iter().map(|fold| fold.loglik).sum();
        let in_sample = Some(folds.iter().map(|fold| fold.loglik_in_sample).sum());
        Self {
            clustered_by: clusters.map(|clusters| clusters.name().to_owned()),
            failed: folds.iter().filter_map(|fold| fold.failure).count(),
            loglik,
            mean_loglik: loglik.map(|total: f64| total / size),
            loglik_in_sample: in_sample,
            mean_loglik_in_sample: in_sample.map(|total: f64| total / size),
            folds,
        }
    }
}
