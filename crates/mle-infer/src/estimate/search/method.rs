//! Searches by a method other than Newton's, in coordinates that have no units.

use std::ops::ControlFlow;

use faer::{Mat, Scale};
use mle_optim::linalg::{Cholesky, Symmetric, product};
use mle_optim::{Curvature, Method, Objective, Search, Slope, Step, Stop};
use serde::{Deserialize, Serialize};

use super::trace::Log;
use crate::estimate::newton::TOLERANCE;
use crate::estimate::problem::Problem;
use crate::progress::Task;
use crate::{Error, ModelError, NoEstimate};

/// How far a method other than Newton's got by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Searched {
    /// The method.
    pub method: Method,
    /// Why it ended.
    pub stop: Stop,
    /// Its steps, zooms, generations or sweeps.
    pub iterations: usize,
    /// Its passes over the data.
    pub evaluations: usize,
    /// The log-likelihood at its best point.
    pub loglik: f64,
    /// The parameters there.
    pub values: Vec<f64>,
    /// The Newton steps that then polished its result; zero if it needed none.
    pub newton_steps: usize,
}

/// A problem in coordinates in which the information at an origin is a multiple of the identity.
pub(super) struct Whitened<'p, 'a> {
    problem: &'p Problem<'a>,
    origin: Vec<f64>,
    /// The problem's coordinates by name, so that the order of the terms does not matter.
    order: Vec<usize>,
    /// The information about them, in that order.
    information: Cholesky,
    /// The standard errors in a unit.
    unit: f64,
}

impl<'p, 'a> Whitened<'p, 'a> {
    /// A unit is a standard error.
    fn by_errors(problem: &'p Problem<'a>, origin: Vec<f64>) -> Self {
        let (parameters, free) = (problem.working.parameters(), problem.space.free());
        let mut order: Vec<_> = (0..free.len()).collect();
        order.sort_by_key(|&i| (&parameters[free[i]].equation, &parameters[free[i]].term));
        let factor = |matrix: Symmetric, sign| {
            Cholesky::of_scaled(&matrix.select(&order), sign)
                .filter(|own| own.smallest_pivot() > 1e-12)
        };
        let by_columns = || {
            let (all, count) = (Vec::from_iter(0..free.len()), observations(problem));
            let square =
                |i: usize| (count * problem.basis.size(free[i]).powi(2)).clamp(1e-300, 1e300);
            factor(
                Symmetric::from_parts(free.len(), &all, square, |_, _| {}),
                1.0,
            )
        };
        let information = factor(problem.compact_curvature(&origin).hessian, -1.0)
            .or_else(|| factor(problem.score_products(&origin)?, 1.0))
            .or_else(by_columns)
            .expect("a positive diagonal has a factor");
        Self {
            problem,
            origin,
            order,
            information,
            unit: 1.0,
        }
    }

    /// A unit is the standard error from one observation, about the size of a strong effect.
    pub(super) fn by_effects(problem: &'p Problem<'a>, origin: Vec<f64>) -> Self {
        Self {
            unit: observations(problem).sqrt(),
            ..Self::by_errors(problem, origin)
        }
    }

    /// The problem's coordinates at a point.
    pub(super) fn coordinates(&self, point: &[f64]) -> Vec<f64> {
        let mut coordinates = self.origin.clone();
        for (&i, step) in self.order.iter().zip(self.information.unwhiten(point)) {
            coordinates[i] += self.unit * step;
        }
        coordinates
    }

    fn gradient(&self, by_coordinates: &[f64]) -> Vec<f64> {
        let ordered: Vec<_> = self
            .order
            .iter()
            .map(|&i| self.unit * by_coordinates[i])
            .collect();
        self.information.spread_along(&ordered)
    }
}

fn observations(problem: &Problem<'_>) -> f64 {
    problem
        .attempt(|| problem.working.observations())
        .unwrap_or(1.0)
}

impl Objective for Whitened<'_, '_> {
    fn dimension(&self) -> usize {
        self.origin.len()
    }

    fn value(&self, point: &[f64]) -> f64 {
        self.problem.value(&self.coordinates(point))
    }

    fn slope(&self, point: &[f64]) -> Slope {
        let Slope { value, gradient } = self.problem.slope(&self.coordinates(point));
        let gradient = self.gradient(&gradient);
        Slope { value, gradient }
    }

    fn outer_product(&self, point: &[f64]) -> Option<Curvature> {
        let at = self.problem.outer_product(&self.coordinates(point))?;
        let (axes, order) = (
            self.information.inverse_root() * Scale(self.unit),
            &self.order,
        );
        let ordered = Mat::from_fn(order.len(), order.len(), |i, j| {
            at.hessian[(order[i], order[j])]
        });
        let half = product(axes.transpose(), ordered.as_ref());
        Some(Curvature {
            value: at.value,
            gradient: self.gradient(&at.gradient),
            hessian: product(half.as_ref(), axes.as_ref()),
        })
    }
}

impl Problem<'_> {
    /// The coordinates at which a method ends, and how it got there.
    pub(super) fn search_by(
        &self,
        method: Method,
        start: Vec<f64>,
        seed: u64,
        log: &Log,
    ) -> Result<(Vec<f64>, Searched), Error> {
        let search = Search::from(vec![0.0; start.len()]).seed(seed);
        let (whitened, search) = match method.uses_derivatives() {
            true => (
                Whitened::by_errors(self, start),
                search.tolerance(0.01 * TOLERANCE),
            ),
            false => (Whitened::by_effects(self, start), search),
        };
        let task = Task::new("searching", None);
        let watch = |step: &Step| {
            task.advance(1);
            log.step(method, self, step, &whitened.coordinates(&step.point));
            ControlFlow::Continue(())
        };
        let outcome = method
            .optimizer()
            .maximize(&whitened, &search.watch(&watch));
        let outcome = outcome.map_err(|error| match error {
            mle_optim::Error::BadStart => Error::from(NoEstimate::BadStart),
            refusal => ModelError::Optimizer(refusal).into(),
        })?;
        let coordinates = whitened.coordinates(&outcome.point);
        let searched = Searched {
            method,
            stop: outcome.stop,
            iterations: outcome.iterations,
            evaluations: outcome.evaluations.total(),
            loglik: self.loglik(outcome.value),
            values: self.parameters(&coordinates),
            newton_steps: 0,
        };
        Ok((coordinates, searched))
    }
}
