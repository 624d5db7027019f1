//! Refits of one model under other weights, as cross-validation needs.

use mle_dist::Likelihood;

use super::problem::Problem;
use crate::{Error, Estimate, Estimator};

/// A fitted model, ready to be fitted again to the same rows under other weights. No data are copied.
#[derive(Clone, Debug)]
pub struct Refits<'a> {
    problem: Problem<'a>,
    start: Vec<f64>,
    /// How to climb, if the estimate is penalised.
    firth: Option<Estimator>,
}

impl Estimate {
    /// Prepares refits of the likelihood that this estimate came from. They keep its constraints,
    /// its penalty and its omitted terms, and climb from it.
    pub fn refits<'a>(&self, likelihood: &Likelihood<'a>) -> Result<Refits<'a>, Error> {
        let problem = self.problem(likelihood)?;
        let estimator = Estimator::new().weighting(self.covariance.weighting);
        Ok(Refits {
            firth: self.is_penalised().then(|| estimator.firth()),
            start: problem.coordinates(self.values()),
            problem,
        })
    }
}

impl Refits<'_> {
    /// The parameters at the maximum when the rows have these weights in place of their own. It is
    /// an error if the rows that still count give no ordinary maximum.
    ///
    /// # Panics
    /// If there is not one weight for each row.
    pub fn with_weights(&self, weights: Vec<f64>) -> Result<Vec<f64>, Error> {
        let sample = self.problem.working.sample().clone();
        assert_eq!(weights.len(), sample.rows(), "one weight for each row");
        let problem = self.problem.over(sample.with_weights(Some(weights.into())));
        let summit = match &self.firth {
            Some(estimator) => estimator.firth_summit(&problem, self.start.clone())?,
            None => problem.summit(self.start.clone())?,
        };
        Ok(problem.parameters(&summit.coordinates))
    }
}
