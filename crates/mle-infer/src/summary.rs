//! Everything that is reported about a fit, as plain data.

use faer::Mat;
use mle_dist::INTERCEPT;
use serde::Serialize;

use crate::{Coefficient, Covariance, Dropped, Error, Fit, Level, Omission, Status, Warning};

/// Everything that is reported about a fit. It serialises as the JSON of `mle fit`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The family's name.
    pub family: String,
    /// The number of observations.
    pub nobs: u64,
    /// The rows that were wanted but could not be used.
    pub dropped_rows: usize,
    /// Why rows were left out.
    pub dropped: Dropped,
    /// Always true: a search that does not converge gives an error.
    pub converged: bool,
    /// The steps that the search took.
    pub iterations: usize,
    /// The log-likelihood at the maximum; none for a two-step estimate.
    pub loglik: Option<f64>,
    /// The log-likelihood with intercepts alone.
    pub loglik_null: Option<f64>,
    /// The number of free parameters.
    pub df: usize,
    /// Akaike's information criterion.
    pub aic: Option<f64>,
    /// The Bayesian information criterion.
    pub bic: Option<f64>,
    /// McFadden's pseudo R-squared.
    pub pseudo_r2: Option<f64>,
    /// The level of the intervals.
    pub level: Level,
    /// How the covariance was found.
    pub covariance: Covariance,
    /// The parameters that have values.
    pub coefficients: Vec<Coefficient>,
    /// The parameters that have none.
    pub omitted: Vec<Omitted>,
    /// Sigma, rho and the like, where their equations are an intercept alone.
    pub natural: Vec<NaturalScale>,
    /// The covariance of the `coefficients`.
    #[serde(serialize_with = "crate::matrix::serialize")]
    pub vcov: Mat<f64>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// A parameter that has no estimate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Omitted {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Why it has no estimate.
    pub reason: Omission,
}

/// A parameter on its natural scale, such as sigma for `log_sigma`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NaturalScale {
    /// Its name on that scale.
    pub name: &'static str,
    /// The transformed estimate.
    pub estimate: f64,
    /// The standard error by the delta method.
    pub std_error: f64,
    /// The transformed lower end of the interval.
    pub conf_low: f64,
    /// The transformed upper end of the interval.
    pub conf_high: f64,
}

impl Fit {
    /// Everything that is reported about the fit, with intervals at this level.
    pub fn summary(&self, level: Level) -> Result<Summary, Error> {
        let (mut shown, mut omitted) = (Vec::new(), Vec::new());
        for (position, (parameter, status)) in
            self.parameters().iter().zip(self.status()).enumerate()
        {
            match *status {
                Status::Omitted(reason) => omitted.push(Omitted {
                    equation: parameter.equation.clone(),
                    term: parameter.term.clone(),
                    reason,
                }),
                _ => shown.push(position),
            }
        }
        let vcov = self.vcov();
        Ok(Summary {
            family: self.model.family_name().to_owned(),
            nobs: self.nobs(),
            dropped_rows: self.dropped.rows,
            dropped: self.dropped.clone(),
            converged: true,
            iterations: self.iterations(),
            loglik: self.loglik(),
            loglik_null: self.loglik_null,
            df: self.df(),
            aic: self.aic(),
            bic: self.bic(),
            pseudo_r2: self.pseudo_r2(),
            level,
            covariance: self.covariance().clone(),
            coefficients: self.coefficients(level),
            natural: self.natural_scales(level)?,
            vcov: if omitted.is_empty() {
                vcov
            } else {
                Mat::from_fn(shown.len(), shown.len(), |i, j| vcov[(shown[i], shown[j])])
            },
            omitted,
            warnings: self.warnings().to_vec(),
        })
    }

    /// The parameters that have a natural scale, where their equations are an intercept alone.
    pub fn natural_scales(&self, level: Level) -> Result<Vec<NaturalScale>, Error> {
        let equations = self.family()?.equations(&self.layout.shape());
        let scales = equations.iter().filter_map(|equation| {
            let (natural, parameters) = (equation.natural?, self.parameters());
            let mut own = (0..parameters.len())
                .filter(|&position| parameters[position].equation == equation.name);
            let position = own
                .next()
                .filter(|&first| own.next().is_none() && parameters[first].term == INTERCEPT)?;
            let Coefficient {
                estimate,
                uncertainty,
                ..
            } = self.coefficient_at(position, level)?;
            let (uncertainty, transform) = (uncertainty?, natural.transform);
            Some(NaturalScale {
                name: natural.name,
                estimate: transform(estimate),
                std_error: natural.slope(estimate) * uncertainty.std_error,
                conf_low: transform(uncertainty.conf_low),
                conf_high: transform(uncertainty.conf_high),
            })
        });
        Ok(scales.collect())
    }
}
