//! A maximum from which refits set out.

use mle_optim::Objective;
use mle_optim::linalg::add_multiple;

use crate::estimate::estimator::require_matrices;
use crate::estimate::newton::Maximum;
use crate::estimate::problem::Problem;
use crate::likelihood::Shared;
use crate::names::short_name;
use crate::vector::unit;
use crate::{Error, Estimate, InferenceError, ModelError, Status};

/// A problem at one of its maxima.
#[derive(Clone, Debug)]
pub(super) struct Optimum<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) maximum: Maximum,
}

impl<'a> Optimum<'a> {
    pub(super) fn new(problem: Problem<'a>, maximum: Maximum) -> Self {
        Self { problem, maximum }
    }

    /// The change in a function with this gradient by the coordinates along each column of a root
    /// of the inverse information. Each column is a step of one standard error.
    pub(super) fn spread_along(&self, gradient: &[f64]) -> Vec<f64> {
        self.maximum.information.spread_along(gradient)
    }

    /// The user's parameters at the maximum.
    pub(super) fn values(&self) -> Vec<f64> {
        self.problem.parameters(&self.maximum.coordinates)
    }

    /// The log-likelihood at the maximum, with its constant.
    pub(super) fn loglik(&self) -> f64 {
        self.problem.loglik(self.maximum.value)
    }

    /// The point that lies this many standard errors along each column of the root.
    pub(super) fn away(&self, scores: &[f64]) -> Vec<f64> {
        let mut point = self.maximum.information.unwhiten(scores);
        add_multiple(&mut point, 1.0, &self.maximum.coordinates);
        point
    }

    /// A gradient by the user's parameters as one by the coordinates.
    pub(super) fn by_coordinates(&self, gradient: &[f64]) -> Vec<f64> {
        let mut gradient = gradient.to_vec();
        self.problem.basis.function_to_working(&mut gradient);
        self.problem.space.gradient(&gradient)
    }

    /// The gradient of one of the user's parameters by the coordinates.
    pub(super) fn parameter(&self, position: usize) -> Vec<f64> {
        self.by_coordinates(&unit(position, self.problem.working.parameters().len()))
    }

    /// The least difference between two values of the log-likelihood that is not rounding.
    pub(super) fn noise(&self) -> f64 {
        1e-6 + 1e-12 * self.maximum.value.abs()
    }
}

impl Estimate {
    /// This estimate as the maximum of its likelihood, if that is a basis for inference.
    pub(super) fn optimum<'a>(&self, likelihood: &Shared<'a>) -> Result<Optimum<'a>, Error> {
        if let Some(caveat) = self.likelihood_caveat() {
            return Err(InferenceError::NoLikelihood(caveat).into());
        }
        let levels = (likelihood.row_sum()).map(|own| own.rows.pattern().levels_apart().len());
        require_matrices(self.parameters.len(), levels.unwrap_or(0))?;
        self.check_is_of(likelihood)?;
        let problem = self.problem(likelihood)?;
        let maximum = problem.local_maximum(problem.coordinates(self.values()))?;
        Ok(Optimum::new(problem, maximum))
    }

    /// Refuses a likelihood that does not have this estimate's value at this estimate.
    pub(crate) fn check_is_of(&self, likelihood: &Shared<'_>) -> Result<(), InferenceError> {
        let agrees = |loglik: f64| {
            let limiting = self
                .limit
                .as_ref()
                .and_then(|limit| likelihood.limiting(limit));
            let model = limiting.as_ref().unwrap_or(likelihood);
            let at = model.evaluate(self.values(), mle_dist::Order::Value);
            let found = at.and_then(|at| match at.value.is_finite() {
                true => Ok((at.value, model.loglik(at.value)?)),
                // Columns far from zero can overflow where the working ones do not.
                false => self.problem(likelihood).map(|problem| {
                    let value = problem.value(&problem.coordinates(self.values()));
                    (value, problem.loglik(value))
                }),
            });
            found.is_ok_and(|(value, own)| {
                (own - loglik).abs() < 0.02 + 1e-7 * (loglik.abs() + value.abs())
            })
        };
        let is_own =
            likelihood.parameters() == self.parameters() && self.loglik().is_some_and(agrees);
        is_own.then_some(()).ok_or(InferenceError::OtherLikelihood)
    }

    /// Refuses a parameter that is fixed or collinear. One whose estimate is infinite is still free.
    pub(super) fn check_free(&self, position: usize) -> Result<(), Error> {
        match self.course(position) {
            Some(_) => Ok(()),
            None => self.check_estimated(position),
        }
    }

    /// Refuses a parameter that is fixed or omitted.
    pub(super) fn check_estimated(&self, position: usize) -> Result<(), Error> {
        let term = || short_name(self.parameters(), position);
        match self.status()[position] {
            Status::Estimated => Ok(()),
            Status::Fixed => Err(InferenceError::Fixed { term: term() }.into()),
            Status::Omitted(_) => Err(ModelError::Omitted { term: term() }.into()),
        }
    }
}
