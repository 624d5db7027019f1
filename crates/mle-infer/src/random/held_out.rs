//! The log-likelihood of some of a fit's groups, as cross-validation needs it.

use mle_dist::{Likelihood, Order};

use super::Grouped;
use crate::setting::FOLDS;
use crate::{Clusters, Error, Estimate, Estimator, Fit, Frame, RandomError, Vcov};

impl Frame {
    /// The groups that are independent of each other, if the model has random effects.
    pub fn independent_groups(&self) -> Result<Option<Clusters>, RandomError> {
        let clusters = |grouped: &Grouped| {
            let top = grouped.top().ok_or_else(|| grouped.needs_top(FOLDS))?;
            Ok(Clusters::of_codes(
                &top.grouping().to_string(),
                top.codes(),
                top.count(),
            ))
        };
        self.random().map(clusters).transpose()
    }
}

impl Grouped {
    /// The estimate from a fit's rows under other weights, by the same integral.
    pub(crate) fn refit(
        &self,
        fit: &Fit,
        rows: &Likelihood<'static>,
        how: Estimator,
    ) -> Result<Estimate, Error> {
        let model = self.following(rows, fit)?;
        let (constraints, fixed) = how.linear_constraints(&*model)?;
        let found = how.search(&model, &constraints)?;
        let covariance = Estimator::new()
            .vcov(Vcov::Hessian)
            .choose_covariance(0, &[])?;
        let mut estimate = how.conclude(
            &model,
            found,
            (constraints, fixed),
            &*covariance.variance(&[]),
            covariance,
        )?;
        (estimate.random, estimate.covariance) = (fit.random.clone(), fit.covariance.clone());
        Ok(estimate)
    }

    /// The log-likelihood of some whole groups at an estimate, and in its limit.
    pub(crate) fn loglik_of(
        &self,
        rows: &Likelihood<'static>,
        estimate: &Estimate,
    ) -> Result<f64, Error> {
        let mut model = self.at_estimate(rows, estimate)?;
        model.restriction = None;
        let model = estimate
            .limit
            .as_ref()
            .and_then(|own| model.in_limit(own))
            .unwrap_or(model);
        let model: &dyn crate::LogLikelihood = &model;
        model.loglik(model.evaluate(estimate.values(), Order::Value)?.value)
    }
}
