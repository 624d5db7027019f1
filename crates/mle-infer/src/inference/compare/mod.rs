//! Comparisons of models of the same data.

mod absorbed;
mod data;
mod mimic;
mod nesting;
mod partial;
mod random;

use mle_data::Table;
use mle_dist::Likelihood;
use mle_dist::law::pnorm;
use serde::Serialize;

use super::chi_squared::upper_tail;
use crate::estimate::problem::Problem;
use crate::estimate::space::Linear;
use crate::likelihood::Estimable;
use crate::setting::{START, TEST, worded};
use crate::warning::listed;
use crate::{Error, Estimate, Fit, InferenceError, TestKind, Warning, WarningCode};
use nesting::Specification;
use random::Extension;

/// A model to be compared with others.
#[derive(Clone, Debug)]
pub struct Candidate<'m> {
    name: String,
    estimate: &'m Estimate,
    /// The likelihood that has its maximum at the estimate.
    fitted: Likelihood<'m>,
    /// The likelihood as it was specified. It differs if the estimate is a limit.
    specified: Likelihood<'m>,
    table: Option<&'m Table>,
    frame: Option<&'m crate::Frame>,
    aic: Option<f64>,
}

impl<'m> Candidate<'m> {
    /// An estimate with the likelihood that it came from, under a name for messages and tables.
    pub fn new(
        name: impl Into<String>,
        estimate: &'m Estimate,
        likelihood: &Likelihood<'m>,
    ) -> Self {
        Self {
            name: name.into(),
            estimate,
            fitted: estimate.limiting(likelihood),
            specified: likelihood.clone(),
            table: None,
            aic: estimate.aic(),
            frame: None,
        }
    }

    /// A fitted model. One that was loaded reads its data.
    pub fn of(name: impl Into<String>, fit: &'m Fit) -> Result<Self, Error> {
        let frame = fit.frame()?;
        let mut candidate = Self::new(name, fit.estimate(), frame.without_random_effects());
        (candidate.table, candidate.frame) = (Some(frame.table()), Some(frame));
        candidate.aic = fit.aic();
        if fit.absorbed.is_some() {
            candidate.fitted = fit.likelihood()?;
        }
        Ok(candidate)
    }

    fn criteria(&self) -> Result<Criteria, InferenceError> {
        let estimate = self.estimate;
        let Some(loglik) = estimate.loglik() else {
            return Err(InferenceError::NothingToCompare {
                model: listed([&self.name]),
            });
        };
        Ok(Criteria {
            file: self.name.clone(),
            family: self.specified.family().name().to_owned(),
            nobs: estimate.nobs(),
            loglik,
            df: estimate.df(),
            aic: self.aic,
            bic: self.aic.and(estimate.bic()),
        })
    }
}

/// Models side by side, with a test for each pair. It serialises as the JSON of `mle compare`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The models, in the order given.
    pub models: Vec<Criteria>,
    /// The valid tests, with neighbours in that order first.
    pub tests: Vec<PairTest>,
    /// Why a test is withheld, and whatever else a reader should know.
    pub warnings: Vec<Warning>,
}

/// How well one model fits.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Criteria {
    /// The model's name.
    pub file: String,
    /// Its family's name.
    pub family: String,
    /// The number of observations.
    pub nobs: u64,
    /// The log-likelihood at the maximum.
    pub loglik: f64,
    /// The number of free parameters.
    pub df: usize,
    /// Akaike's information criterion.
    pub aic: Option<f64>,
    /// The Bayesian information criterion.
    pub bic: Option<f64>,
}

/// A test between two models.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PairTest {
    /// The likelihood ratio for nested models, and Vuong's test for others.
    pub test: TestKind,
    /// The models' positions: the smaller first if they are nested, otherwise in the order given.
    pub models: [usize; 2],
    /// The statistic. Vuong's is positive if the first model fits better.
    pub statistic: f64,
    /// The number of parameters that the larger of nested models adds.
    pub df: Option<usize>,
    /// None if the statistic has no standard distribution.
    pub p_value: Option<f64>,
    /// The distribution that gives the p-value.
    pub reference: Reference,
}

/// The distribution of a statistic under the null hypothesis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// Chi-squared.
    ChiSquared,
    /// One parameter is on its edge: an equal mixture of chi-squared with `df` and `df - 1`.
    Mixture,
    /// Several parameters are on their edges, and the mixture's p-value is an upper bound.
    MixtureBound,
    /// Some parameters are not identified under the null, so there is no standard one.
    Unknown,
    /// The standard normal, in both tails.
    Normal,
}

impl Comparison {
    /// Compares models of the same response in the same rows, and refuses any others.
    pub fn of(candidates: &[Candidate<'_>]) -> Result<Self, Error> {
        let mut comparison = Self {
            models: candidates
                .iter()
                .map(Candidate::criteria)
                .collect::<Result<_, _>>()?,
            tests: Vec::new(),
            warnings: Vec::new(),
        };
        if candidates
            .iter()
            .any(|own| own.specified.family().is_partial())
        {
            return comparison.of_partial(candidates);
        }
        data::check_same(candidates, &mut comparison.warnings)?;
        random::check_restrictions(candidates)?;
        absorbed::check_strata(candidates)?;
        let mut valid = Vec::new();
        for (position, candidate) in candidates.iter().enumerate() {
            let Candidate { name, estimate, .. } = candidate;
            if let Some(caveat) = estimate.likelihood_caveat() {
                comparison.withhold(&[name], format!(
                    "tests with `{name}` are withheld: {caveat}, so its likelihood is no basis for inference, and its AIC and BIC only describe the fit; use the Wald test of {TEST}"
                ));
            } else {
                // A model's random effects are compared by their names, and its rows without them.
                if estimate.random.is_none() && candidate.strata().is_none() {
                    estimate.check_is_of(
                        &candidate
                            .fitted
                            .log_likelihood(estimate.covariance.weighting)?,
                    )?;
                }
                let of_coefficients = |own: &Linear| Linear {
                    multiples: own.multiples[..estimate.coefficient_count()].to_vec(),
                    ..own.clone()
                };
                let constraints: Vec<_> =
                    estimate.constraints.iter().map(of_coefficients).collect();
                let problem = Problem::new(&candidate.specified, &constraints)?;
                valid.push((position, Specification { problem, estimate }));
            }
        }
        for gap in 1..valid.len() {
            for ((a, first), (b, second)) in valid.iter().zip(&valid[gap..]) {
                let size = |own: &Specification<'_>| match own.estimate.random {
                    Some(_) => own.dimension() + random::size(own.estimate),
                    None => own.estimate.df(),
                };
                let (pair, small, large) = match size(first) > size(second) {
                    true => ([*b, *a], second, first),
                    false => ([*a, *b], first, second),
                };
                if comparison.differ_in_classes(pair, candidates) {
                    continue;
                }
                let is_random = small.estimate.random.is_some() || large.estimate.random.is_some();
                let [inner, outer] = pair.map(|own| &candidates[own]);
                let within = match inner.has_levels() || outer.has_levels() {
                    true if is_random => None,
                    true => absorbed::within((inner, small), outer)?,
                    false => small.within(large),
                };
                let why = match (within, Extension::of(small.estimate, large.estimate)) {
                    (Some(plain), Ok(extension)) => {
                        let df = size(large) - size(small);
                        let (reference, factor) =
                            (extension.reference(plain), large.estimate.variance_factor());
                        comparison.add_ratio(pair, df, reference, factor, extension.error);
                        continue;
                    }
                    _ if !is_random && inner.strata().is_none() => {
                        comparison.add_vuong([*a, *b], candidates);
                        continue;
                    }
                    (_, Err(why)) => why,
                    (None, _) => {
                        "neither contains the other, and Vuong's test needs independent rows; use AIC or BIC"
                    }
                };
                let [a, b] = [*a, *b].map(|own| candidates[own].name.as_str());
                comparison.withhold(
                    &[a, b],
                    format!("there is no test between `{a}` and `{b}`: {}", worded(why)),
                );
            }
        }
        Ok(comparison)
    }

    /// Withholds the test between mixtures of one family that have different numbers of classes.
    fn differ_in_classes(&mut self, pair: [usize; 2], candidates: &[Candidate<'_>]) -> bool {
        let [(first, a), (second, b)] = pair.map(|own| {
            let family = &**candidates[own].specified.family();
            let mixture = mle_dist::families::Mixture::behind(family);
            mixture.map_or((family.name(), 1), |own| {
                (own.family().name(), own.classes())
            })
        });
        let differ = first == second && a != b;
        if differ {
            let [a, b] = pair.map(|own| candidates[own].name.as_str());
            self.withhold(&[a, b], format!(
                "`{a}` and `{b}` differ in their number of classes, and no standard test applies, since a class that is not there has no parameters; use BIC"
            ));
        }
        differ
    }

    fn withhold(&mut self, models: &[&str], message: String) {
        self.warnings
            .push(Warning::new(WarningCode::TestWithheld, message).models(models));
    }

    fn add_ratio(
        &mut self,
        models: [usize; 2],
        df: usize,
        reference: Reference,
        variance_factor: f64,
        error: f64,
    ) {
        let [small, large] = models.map(|position| self.models[position].clone());
        let (gain, noise) = (
            large.loglik - small.loglik,
            1e-10 + 1e-13 * large.loglik.abs(),
        );
        let (small, large) = (small.file, large.file);
        if df == 0 {
            return self.withhold(&[&small, &large], format!("`{small}` and `{large}` are the same model written in two ways, so there is no test between them"));
        } else if gain < -1e4 * noise - error {
            return self.withhold(&[&small, &large], format!(
                "`{large}` contains `{small}` and yet fits worse, so it is not at its highest maximum and the test is withheld; fit it again with {START} at the other's estimates"
            ));
        }
        let statistic = if gain > noise {
            2.0 * gain / variance_factor
        } else {
            0.0
        };
        let p_value = match reference {
            Reference::ChiSquared => Some(upper_tail(statistic, df)),
            Reference::Mixture | Reference::MixtureBound => {
                Some(0.5 * (upper_tail(statistic, df) + upper_tail(statistic, df - 1)))
            }
            Reference::Unknown | Reference::Normal => None,
        };
        if p_value.is_none() {
            self.withhold(&[&small, &large], format!(
                "`{large}` becomes `{small}` only where some of its parameters are not identified, so the likelihood ratio has no p-value; compare a model with an intercept alone in that equation, or use AIC or BIC"
            ));
        }
        self.tests.push(PairTest {
            test: TestKind::Lr,
            models,
            statistic,
            df: Some(df),
            p_value,
            reference,
        });
    }

    fn add_vuong(&mut self, models: [usize; 2], candidates: &[Candidate<'_>]) {
        let [first, second] = models.map(|position| &candidates[position]);
        let [mut ratios, other] =
            [first, second].map(|each| each.fitted.row_values(each.estimate.values()));
        ratios
            .iter_mut()
            .zip(other)
            .for_each(|(ratio, other)| *ratio -= other);
        let (weights, count) = (
            first.specified.sample().weights(),
            first.estimate.nobs() as f64,
        );
        let sum = |of: &dyn Fn(f64) -> f64| -> f64 {
            let weighted = ratios
                .iter()
                .enumerate()
                .map(|(row, &ratio)| (ratio, weights.map_or(1.0, |weights| weights[row])));
            weighted
                .filter(|&(_, weight)| weight > 0.0)
                .map(|(ratio, weight)| weight * of(ratio))
                .sum()
        };
        let mean = sum(&|ratio| ratio) / count;
        let squares = sum(&|ratio| (ratio - mean).powi(2));
        // Estimates that are right to 1e-6 standard errors leave squares of about 1e-12.
        if squares > 1e-9 {
            let statistic = count.sqrt() * mean / (squares / (count - 1.0)).sqrt();
            self.tests.push(PairTest {
                test: TestKind::Vuong,
                models,
                statistic,
                df: None,
                p_value: Some(2.0 * pnorm(-statistic.abs())),
                reference: Reference::Normal,
            });
        } else {
            self.withhold(&[&first.name, &second.name], format!(
"the fits of `{}` and `{}` do not differ from row to row, so there is no test between them",
                first.name, second.name
            ));
        }
    }
}
