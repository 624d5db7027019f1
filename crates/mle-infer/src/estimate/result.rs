//! The outcome of an estimation.

use std::fmt;

use faer::{Mat, MatRef};
use mle_dist::Parameter;
use serde::{Deserialize, Serialize};

use super::limit::Limit;
use super::search::{OtherMaximum, Searched};
use super::space::Linear;
use crate::listing::number;
use crate::names::short_name;
use crate::row_sum::relations::Relation;
use crate::variance::root::Root;
use crate::variance::shortfall::Shortfall;
use crate::vector::length;
use crate::{Covariance, Error, Level, Names, Pooled, Uncertainty, Vcov, Warning, Weighting};

/// The maximum of a likelihood, with its covariance.
///
/// Vectors and matrices follow [`parameters`](Self::parameters), and include those that are fixed
/// or omitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) values: Vec<f64>,
    pub(crate) status: Vec<Status>,
    pub(crate) constraints: Vec<Linear>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) relations: Vec<Relation>,
    #[serde(rename = "covariance_root")]
    pub(crate) root: Root,
    pub(crate) covariance: Covariance,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shortfall: Option<Shortfall>,
    /// The rank of the effects that the [variance factor](Self::variance_factor) allows for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) incidental: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) random: Option<crate::RandomEffects>,
    /// That of a linear regression whose log-likelihoods do not tell it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) r_squared: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) absorbed: Option<crate::AbsorbedEffects>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tally: crate::Tally,
    pub(crate) loglik: Option<f64>,
    #[serde(default)]
    pub(crate) is_penalised: bool,
    pub(crate) df: usize,
    pub(crate) nobs: u64,
    pub(crate) iterations: usize,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) limit: Option<Limit>,
    pub(crate) searched: Option<Searched>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) other_maxima: Vec<OtherMaximum>,
    /// The estimate of each completed data set, if this one pools them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) sets: Vec<Estimate>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What became of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has an estimate and a standard error.
    Estimated,
    /// The constraints gave it its value.
    Fixed,
    /// It has no estimate.
    Omitted(Omission),
}

/// Why a parameter has no estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Omission {
    /// Earlier terms explain its column. The model is fitted without it.
    Collinear,
    /// It runs off to infinity, because some rows can be predicted perfectly.
    Separation,
    /// It runs off to an end of its equation's range, where the family is a simpler one.
    Boundary,
}

/// Why an estimate's likelihood is no basis for inference. It displays as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Caveat {
    /// Robust standard errors allow that the model is wrong.
    #[error("the model has robust standard errors")]
    Robust,
    /// Rows are not independent, whether a sandwich or a bootstrap allows for it.
    #[error("the model has clustered standard errors")]
    Clusters,
    /// A weighted sum of log-densities is not the sample's log-likelihood.
    #[error("the model has sampling weights")]
    SamplingWeights,
    /// The estimate does not maximise a likelihood.
    #[error("the model was estimated in two steps")]
    TwoStep,
    /// The estimate is a mean over several data sets.
    #[error("the model pools imputations")]
    Imputations,
    /// The estimate maximises the likelihood plus a penalty.
    #[error("the model has Firth's penalty")]
    Firth,
    /// The coefficients of the mean are integrated out. It is a basis for inference on the variances.
    #[error("the model's mean is integrated out by REML")]
    Restricted,
}

/// One row of a table of estimates.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficient {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Its value.
    pub estimate: f64,
    /// Its standard error, test and interval; none if it is fixed, and NaN if they are
    /// [withheld](Estimate::withholds).
    #[serde(flatten)]
    pub uncertainty: Option<Uncertainty>,
}

impl Coefficient {
    /// Its exponential, such as an odds ratio, which is tested against 1.
    #[must_use]
    pub fn exponentiated(self) -> Self {
        let estimate = self.estimate.exp();
        let uncertainty = self.uncertainty.map(|own| Uncertainty {
            std_error: estimate * own.std_error,
            conf_low: own.conf_low.exp(),
            conf_high: own.conf_high.exp(),
            ..own
        });
        Self {
            estimate,
            uncertainty,
            ..self
        }
    }
}

impl Estimate {
    /// The names of the parameters.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The parameters' values, at which the likelihood can be evaluated. The value of an
    /// [omitted](Self::status) parameter is a placeholder, not an estimate.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Every spelling of its parameters, and of its variance components.
    pub fn names(&self) -> Names {
        Names::of(&self.parameters).with(self.components())
    }

    /// What became of each parameter.
    pub fn status(&self) -> &[Status] {
        &self.status
    }

    /// The standard error of the parameter at a position; zero if it is fixed or omitted, and NaN
    /// if it is [withheld](Self::withholds).
    pub fn std_error(&self, position: usize) -> f64 {
        match self.status[position] {
            _ if self.withholds_at(position) => f64::NAN,
            Status::Estimated => self.root.std_error(position),
            _ => 0.0,
        }
    }

    /// The covariance matrix, with the variances that are [withheld](Self::withholds) elsewhere.
    pub fn vcov(&self) -> Mat<f64> {
        self.root.squared()
    }

    /// A matrix `R` with `R R'` equal to the covariance. It turns standard normal draws into
    /// draws of the parameters, and keeps twice the digits when regressors are nearly collinear.
    pub fn covariance_root(&self) -> MatRef<'_, f64> {
        self.root.whole()
    }

    /// The same root without writing it out.
    pub fn compact_root(&self) -> crate::CompactRoot<'_> {
        crate::CompactRoot(&self.root)
    }

    /// The delta-method standard error of a function of the parameters with this gradient;
    /// NaN if it is [withheld](Self::withholds).
    pub fn std_error_along(&self, gradient: &[f64]) -> f64 {
        match self.withholds(gradient) {
            true => f64::NAN,
            false => length(&self.root.spread_along(gradient)),
        }
    }

    /// How the covariance was found.
    pub fn covariance(&self) -> &Covariance {
        &self.covariance
    }

    /// The coefficient that `name` spells, such as `educ` or `[log_sigma](Intercept)`, with a 95% interval.
    pub fn coefficient(&self, name: &str) -> Result<Coefficient, Error> {
        let position = self.names().position(name)?;
        let omitted = || crate::ModelError::Omitted {
            term: short_name(&self.parameters, position),
        };
        Ok(self
            .coefficient_at(position, Level::default())
            .ok_or_else(omitted)?)
    }

    /// The coefficient at a position, unless it is omitted.
    pub fn coefficient_at(&self, position: usize, level: Level) -> Option<Coefficient> {
        let estimate = self.values[position];
        let uncertainty = match self.status[position] {
            Status::Estimated => Some(self.uncertainty_at(position, estimate, level)),
            Status::Fixed => None,
            Status::Omitted(_) => return None,
        };
        let Parameter { equation, term } = self.parameters[position].clone();
        Some(Coefficient {
            equation,
            term,
            estimate,
            uncertainty,
        })
    }

    /// The test and the interval for a function of the parameters with this standard error, on
    /// the covariance's degrees of freedom.
    pub fn uncertainty(&self, estimate: f64, std_error: f64, level: Level) -> Uncertainty {
        Uncertainty::with_df(estimate, std_error, level, self.covariance.df)
    }

    /// The same for a `value` that has the standard error of the parameter at a position. Pooled
    /// imputations give each parameter degrees of freedom of its own.
    pub fn uncertainty_at(&self, position: usize, value: f64, level: Level) -> Uncertainty {
        let std_error = self.std_error(position);
        match self.pool(|set| (set.values[position], set.std_error(position))) {
            Some(pooled) => Pooled {
                estimate: value,
                std_error,
                ..pooled
            }
            .uncertainty(level),
            None => self.uncertainty(value, std_error, level),
        }
    }

    /// Every coefficient that is not omitted.
    pub fn coefficients(&self, level: Level) -> Vec<Coefficient> {
        (0..self.coefficient_count())
            .filter_map(|position| self.coefficient_at(position, level))
            .collect()
    }

    /// The log-likelihood at the maximum, with every constant. A two-step estimate has none.
    pub fn loglik(&self) -> Option<f64> {
        self.loglik
    }

    /// Whether the estimate maximises [Firth's](crate::Estimator::firth) penalised likelihood.
    /// The log-likelihood and the covariance are then the ordinary ones at that estimate.
    pub fn is_penalised(&self) -> bool {
        self.is_penalised
    }

    /// Why the likelihood is no basis for inference, if it is not. Likelihood-ratio and score
    /// tests, profiles and posteriors are then invalid, and only Wald's methods remain.
    pub fn likelihood_caveat(&self) -> Option<Caveat> {
        let covariance = &self.covariance;
        match covariance.method {
            _ if !self.sets.is_empty() => Some(Caveat::Imputations),
            _ if self.loglik.is_none() => Some(Caveat::TwoStep),
            _ if covariance.weighting == Weighting::Sampling => Some(Caveat::SamplingWeights),
            _ if !covariance.clusters.is_empty() => Some(Caveat::Clusters),
            Vcov::Robust | Vcov::Other => Some(Caveat::Robust),
            // Last, because a posterior can do without the penalty but not without the rest.
            _ if self.is_penalised => Some(Caveat::Firth),
            _ => None,
        }
    }

    /// The number of free parameters, including those whose estimates are infinite.
    pub fn df(&self) -> usize {
        self.df
    }

    /// The number of observations: the rows, or the sum of their frequency weights.
    pub fn nobs(&self) -> u64 {
        self.nobs
    }

    /// Akaike's information criterion. There is none under sampling weights, whose scale it would
    /// depend on.
    pub fn aic(&self) -> Option<f64> {
        self.criterion(2.0)
    }

    /// The Bayesian information criterion, where there is [Akaike's](Self::aic).
    pub fn bic(&self) -> Option<f64> {
        self.criterion((self.nobs as f64).ln())
    }

    fn criterion(&self, penalty: f64) -> Option<f64> {
        let loglik = (self.loglik).filter(|_| self.covariance.weighting != Weighting::Sampling)?;
        Some(self.df as f64 * penalty - 2.0 * loglik)
    }

    /// The steps that the search took over all the rows.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// How far the chosen method got by itself, unless it was Newton's.
    pub fn searched(&self) -> Option<&Searched> {
        self.searched.as_ref()
    }

    /// The lower maxima that the search also found, the highest first.
    pub fn other_maxima(&self) -> &[OtherMaximum] {
        &self.other_maxima
    }

    /// What a reader of the results should know.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// A plain listing, for a quick look. `mle-report` makes proper tables.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = (0..self.coefficient_count())
            .map(|position| short_name(&self.parameters, position))
            .collect();
        let width = names
            .iter()
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0);
        writeln!(f, "{:width$} {:>14} {:>14}", "", "estimate", "std. error")?;
        for (position, name) in names.iter().enumerate() {
            let (estimate, error) = match self.status[position] {
                _ if self.withholds_at(position) => {
                    (number(self.values[position]), "withheld".to_owned())
                }
                Status::Estimated => (
                    number(self.values[position]),
                    number(self.std_error(position)),
                ),
                Status::Fixed => (number(self.values[position]), "fixed".to_owned()),
                Status::Omitted(_) => {
                    let course = self.course(position).map(|course| course.to_string());
                    (
                        course.unwrap_or_else(|| "omitted".to_owned()),
                        String::new(),
                    )
                }
            };
            writeln!(f, "{name:width$} {estimate:>14} {error:>14}")?;
        }
        for own in self.variance_components(Level::default()) {
            let shown = |value: Option<f64>| value.map(number).unwrap_or_default();
            writeln!(
                f,
                "{:width$} {:>14} {:>14}",
                own.name,
                shown(own.estimate),
                shown(own.std_error)
            )?;
        }
        if let Some(loglik) = self.loglik {
            write!(f, "log-likelihood {loglik:.4}, ")?;
        }
        write!(f, "{} observations", self.nobs)?;
        self.warnings
            .iter()
            .try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}
