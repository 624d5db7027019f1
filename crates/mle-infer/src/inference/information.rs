//! Scores and information at any parameter value.

use faer::Mat;
use mle_dist::{Likelihood, Order, Totals};
use mle_optim::linalg::Symmetric;
use serde::Serialize;

use super::expected::expected_information;
use crate::likelihood::LogLikelihood;
use crate::{Error, ModelError};

/// An estimate of the variance of the score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Information {
    /// Its expectation over every response that each row could have had.
    Expected,
    /// The sum of the outer products of the rows' scores, where the model defines no expectation.
    OuterProduct,
    /// Minus the Hessian, where the likelihood has no scores of its units either.
    Observed,
}

/// A likelihood's scores and information at one value of its parameters.
#[derive(Clone, Copy, Debug)]
pub struct Scores<'l, 'a> {
    likelihood: &'l Likelihood<'a>,
    values: &'l [f64],
}

impl<'l, 'a> Scores<'l, 'a> {
    /// `values` has an entry for each of the likelihood's parameters.
    pub fn at(likelihood: &'l Likelihood<'a>, values: &'l [f64]) -> Result<Self, Error> {
        let (found, expected) = (values.len(), likelihood.parameters().len());
        if found != expected {
            return Err(ModelError::ValueCount { found, expected }.into());
        }
        Ok(Self { likelihood, values })
    }

    /// The score vector: the gradient of the log-likelihood.
    pub fn total(&self) -> Vec<f64> {
        self.likelihood
            .evaluate_without_constant(self.values, Order::Gradient)
            .gradient
    }

    /// Each row's score, unweighted, as a row of the result.
    pub fn by_row(&self) -> Mat<f64> {
        let sample = self.likelihood.sample();
        let rows: Vec<_> = (0..sample.rows() as u32).collect();
        let scores = self.likelihood.predictor_scores(self.values);
        sample
            .group_sums(&scores, &rows, 0..rows.len())
            .transpose()
            .to_owned()
    }

    /// The observed information: minus the Hessian.
    pub fn observed_information(&self) -> Mat<f64> {
        -self
            .likelihood
            .evaluate_without_constant(self.values, Order::Hessian)
            .hessian
    }

    /// The expected information, unless the model does not say how its data come about, as with
    /// censored durations or a custom log-density.
    pub fn expected_information(&self) -> Option<Mat<f64>> {
        let rows = self.likelihood.sample().clone().into();
        let found = expected_information(self.likelihood, &rows, self.values);
        found.ok().flatten().map(Into::into)
    }

    /// The weighted sum of the outer products of the rows' scores.
    pub fn outer_product(&self) -> Mat<f64> {
        self.likelihood.outer_product(self.values).hessian
    }
}

/// The score, with the best estimate of its variance in place of the Hessian.
pub(super) fn score_variance(
    likelihood: &dyn LogLikelihood,
    values: &[f64],
) -> Result<(Totals<Symmetric>, Information), Error> {
    let (hessian, information) = match likelihood.row_sum().map_or_else(
        || likelihood.information(values),
        |sum| expected_information(&sum.likelihood, &sum.rows, values),
    )? {
        Some(expected) => (expected, Information::Expected),
        None => match (!likelihood.traits().has_few_units)
            .then(|| likelihood.score_products(values))
            .transpose()?
            .flatten()
        {
            Some(products) => (products, Information::OuterProduct),
            None => {
                let hessian = likelihood.evaluate(values, Order::Hessian)?.hessian;
                (hessian.scaled(-1.0), Information::Observed)
            }
        },
    };
    let score = likelihood.evaluate(values, Order::Gradient)?;
    Ok((Totals { hessian, ..score }, information))
}
