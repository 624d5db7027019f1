//! The measures of fit that suit a model.

use mle_dist::{Graph, Likelihood, View};

use crate::{Estimate, Fit, Weighting};

impl Fit {
    /// The ordinary R² of a linear regression: the share of the response's variance, less any
    /// offset, that the mean explains.
    pub fn r_squared(&self) -> Option<f64> {
        let family = self.family().ok().filter(|own| own.is_linear())?;
        // Precision weights are an offset of the null model too, so they weigh both sums of squares.
        let is_weighted = self.model.spec.precision_weights.is_some();
        let of_logliks = || {
            let equations = family.equations(&self.layout.shape());
            let is_plain = !self
                .layout
                .recipe_of(&equations[1])
                .is_some_and(|own| own.has_offset());
            let gain = self.loglik()? - self.loglik_null()?;
            ((is_plain || is_weighted) && self.has_one_variance())
                .then(|| -(-2.0 * gain / self.nobs as f64).exp_m1())
        };
        (self
            .estimate
            .r_squared
            .filter(|_| !is_weighted)
            .or_else(of_logliks))
        .filter(|share| share.is_finite())
    }

    /// [McFadden's R²](Self::pseudo_r2) where people expect it: where the likelihood is a
    /// probability, and for a censored regression. That of a density depends on the response's units.
    pub fn mcfadden_r2(&self) -> Option<f64> {
        self.family().ok().filter(|own| own.has_pseudo_r2())?;
        self.pseudo_r2()
    }
}

impl Estimate {
    /// Whether a linear regression's log-likelihood is that of `nobs` rows at their residual variance.
    fn has_one_variance(&self) -> bool {
        let variance = &self.parameters[self.parameters.len() - 1];
        let mut own = (self.parameters.iter()).filter(|own| own.equation == variance.equation);
        own.nth(1).is_none()
            && variance.term == mle_dist::INTERCEPT
            && self.covariance.weighting == Weighting::Frequency
            && (self.constraints.iter()).all(|own| own.multiples.last() == Some(&0.0))
    }

    /// Finds the R² of a linear regression, unless its log-likelihoods tell it without a pass.
    pub(crate) fn measure_fit(
        &mut self,
        likelihood: &Likelihood<'_>,
        rows: &mle_dist::Rows<'_>,
    ) -> Result<(), crate::Error> {
        let (sample, graph) = (likelihood.sample(), Graph::new());
        if !likelihood.family().is_linear()
            || (self.has_one_variance() && sample.offset_of(1).is_none())
        {
            return Ok(());
        }
        let row = sample.row(&graph);
        let residual = row.response() - row.all_predictors()[0];
        // Without their columns, the predictors are the offsets and cost no pass over the regressors.
        let plain = rows.view(View::WithoutSlopes(Vec::new()));
        let [sum, weight] = plain.sum_each([residual, graph.constant(1.0)], &[])?;
        let total = plain.sum((residual - sum / weight).square(), &[])?;
        let share = 1.0 - rows.sum(residual.square(), &self.values)? / total;
        self.r_squared = share.is_finite().then_some(share);
        Ok(())
    }
}
