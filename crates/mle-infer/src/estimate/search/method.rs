//! Searches by a method other than Newton's, in coordinates that have no units.

use std::ops::ControlFlow;

use faer::{Mat, Scale};
use mle_optim::linalg::{Cholesky, add_multiple, dot, product};
use mle_optim::{Curvature, Method, Objective, Search, Slope, Step, Stop};
use serde::{Deserialize, Serialize};

use super::trace::Log;
use crate::estimate::climb::TOLERANCE;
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
    /// The change in the problem's coordinates for a unit of each of these.
    axes: Mat<f64>,
}

impl<'p, 'a> Whitened<'p, 'a> {
    /// A unit is a standard error.
    fn by_errors(problem: &'p Problem<'a>, origin: Vec<f64>) -> Self {
        let root = |at: Curvature| {
            let factor = Cholesky::of_negated(at.hessian.as_ref())?;
            (factor.smallest_pivot() > 1e-12).then(|| factor.inverse_root())
        };
        let axes = root(problem.curvature(&origin))
            .or_else(|| root(problem.outer_product(&origin)?))
            .unwrap_or_else(|| {
                let (free, gram) = (problem.space.free(), &problem.basis.gram);
                let unit = |i: usize| gram[(free[i], free[i])].sqrt().recip();
                Mat::from_fn(free.len(), free.len(), |i, j| f64::from(i == j) * unit(i))
            });
        Self {
            problem,
            origin,
            axes,
        }
    }

    /// A unit is the standard error from one observation, about the size of a strong effect.
    pub(super) fn by_effects(problem: &'p Problem<'a>, origin: Vec<f64>) -> Self {
        let sample = problem.working.sample();
        let total = sample.sum(mle_expr::Graph::new().constant(1.0), &[]);
        let mut whitened = Self::by_errors(problem, origin);
        whitened.axes *= Scale(total.sqrt());
        whitened
    }

    /// The problem's coordinates at a point.
    pub(super) fn coordinates(&self, point: &[f64]) -> Vec<f64> {
        let mut coordinates = self.origin.clone();
        for (axis, &amount) in point.iter().enumerate() {
            add_multiple(&mut coordinates, amount, self.axes.col_as_slice(axis));
        }
        coordinates
    }

    fn gradient(&self, by_coordinates: &[f64]) -> Vec<f64> {
        (0..self.axes.ncols())
            .map(|axis| dot(self.axes.col_as_slice(axis), by_coordinates))
            .collect()
    }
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
        let half = product(self.axes.transpose(), at.hessian.as_ref());
        Some(Curvature {
            value: at.value,
            gradient: self.gradient(&at.gradient),
            hessian: product(half.as_ref(), self.axes.as_ref()),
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
            loglik: outcome.value + self.working.constant(),
            values: self.parameters(&coordinates),
            newton_steps: 0,
        };
        Ok((coordinates, searched))
    }
}
