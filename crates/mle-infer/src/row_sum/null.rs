//! The log-likelihood of the model with intercepts alone, by the ordinary search.

use mle_dist::{Likelihood, Rows};

use super::RowSum;
use crate::likelihood::Shared;
use crate::{Error, Estimate, Estimator};

impl Estimate {
    /// The highest log-likelihood of the [null model](Likelihood::null_model) of the likelihood that
    /// this estimate came from, if it has one.
    pub fn null_loglik(&self, likelihood: &Likelihood<'_>) -> Option<f64> {
        (self.null_loglik_over(likelihood, &likelihood.sample().clone().into())).ok()?
    }

    pub(crate) fn null_loglik_over<'a>(
        &self,
        likelihood: &Likelihood<'a>,
        rows: &Rows<'a>,
    ) -> Result<Option<f64>, Error> {
        let (null, rows) = likelihood.null_model_over(rows);
        let is_null =
            null.parameters() == self.parameters() && self.df() == self.parameters().len();
        if is_null || self.loglik().is_none() {
            return Ok(self.loglik());
        }
        let null = RowSum::new(&null, rows.clone(), self.covariance.weighting)?;
        rows.among_threads(|| {
            let tallied = null.rows.tallied()?.map(|tally| null.over(tally.into()));
            match Estimator::new().supremum(&Shared::new(tallied.unwrap_or(null))) {
                Err(Error::NoEstimate(_)) => Ok(None),
                result => result,
            }
        })
    }
}
