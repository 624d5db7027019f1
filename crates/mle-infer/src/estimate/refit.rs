//! Fits of one model under further restrictions.
//!
//! Each is a search of its own, which finds its own limit and inherits none from the first fit.

use mle_optim::Objective;
use mle_optim::linalg::{add_multiple, dot};

use super::problem::Problem;
use super::search::Solution;
use super::space::{Linear, Space};
use crate::likelihood::Shared;
use crate::vector::unit;
use crate::{Error, Estimate, Estimator, Omission, Status};

/// How far along a limit's direction a start for it lies.
const TOWARDS_LIMIT: f64 = 20.0;

/// A fitted model, ready to be fitted again under further restrictions.
#[derive(Clone, Debug)]
pub(crate) struct Refitter<'a> {
    likelihood: Shared<'a>,
    /// The model's own, then a zero for each collinear term, so that the rest keep their meaning.
    constraints: Vec<Linear>,
    is_limit: bool,
}

/// The highest point that meets some restrictions.
pub(crate) struct Restricted<'a> {
    /// The problem without those restrictions, in the limit that the point is at.
    pub(crate) problem: Problem<'a>,
    pub(crate) coordinates: Vec<f64>,
    /// The log-likelihood without its constant.
    pub(crate) value: f64,
    /// The direction of that limit in the user's parameters, if it is the point's own.
    pub(crate) direction: Option<Vec<f64>>,
}

impl Estimate {
    /// Prepares restricted fits of the likelihood that this estimate came from.
    pub(crate) fn refitter<'a>(&self, likelihood: &Shared<'a>) -> Refitter<'a> {
        let count = self.parameters.len();
        let zeros = self.collinear().map(|at| Linear::fixing(at, 0.0, count));
        Refitter {
            likelihood: likelihood.clone(),
            constraints: self.constraints.iter().cloned().chain(zeros).collect(),
            is_limit: self.is_limit(),
        }
    }

    /// A change in an infinite parameter that takes the rows some way towards their limit.
    pub(crate) fn stride_to_limit(&self, position: usize) -> Option<f64> {
        Some(self.limit.as_ref()?.direction[position])
    }

    pub(crate) fn collinear(&self) -> impl Iterator<Item = usize> {
        (0..self.status.len()).filter(|&at| self.status[at] == Status::Omitted(Omission::Collinear))
    }
}

impl<'a> Refitter<'a> {
    /// Whether some equation can reach a boundary.
    pub(crate) fn has_boundary(&self) -> bool {
        let equations = self.likelihood.equations();
        equations.iter().any(|equation| equation.boundary.is_some())
    }

    /// Whether a restriction on finite parameters can draw the fit back from its limit. It cannot
    /// from separation, which lowers no row whatever those parameters are.
    pub(crate) fn may_leave_limit(&self) -> bool {
        self.is_limit && self.has_boundary()
    }

    /// The highest maximum under these restrictions.
    pub(crate) fn under(&self, restrictions: &[Linear]) -> Result<Restricted<'a>, Error> {
        let all = [&self.constraints, restrictions].concat();
        let Solution {
            mut problem,
            maximum,
            limit,
        } = Estimator::new().search(&self.likelihood, &all)?.solution;
        let point = problem.space.point(&maximum.coordinates);
        problem.space = Space::whole(point.len());
        for constraint in &self.constraints {
            let _ = problem.restrict(constraint);
        }
        if let Some(limit) = &limit {
            problem = limit.pinned(problem);
        }
        Ok(Restricted {
            coordinates: problem.space.coordinates(&point),
            problem,
            value: maximum.value,
            direction: limit.map(|limit| limit.direction),
        })
    }

    /// The highest maximum with the parameters at these positions held at these values.
    pub(crate) fn holding(&self, held: &[(usize, f64)]) -> Result<Restricted<'a>, Error> {
        let count = self.likelihood.parameters().len();
        let fixing = |&(position, value): &(usize, f64)| Linear::fixing(position, value, count);
        self.under(&held.iter().map(fixing).collect::<Vec<_>>())
    }
}

impl Restricted<'_> {
    /// The user's parameters, with placeholders for those that are infinite.
    pub(crate) fn values(&self) -> Vec<f64> {
        self.problem.parameters(&self.coordinates)
    }

    /// Finite values from which a search reaches this point.
    pub(crate) fn start(&self) -> Vec<f64> {
        let mut values = self.values();
        if let Some(direction) = &self.direction {
            add_multiple(&mut values, TOWARDS_LIMIT, direction);
        }
        values
    }

    /// The derivative of this maximum by the value of the one parameter that was held. The gradient
    /// is that multiple of the parameter's own.
    pub(crate) fn slope_by(&self, position: usize) -> f64 {
        let problem = &self.problem;
        let mut normal = unit(position, problem.working.parameters().len());
        problem.basis.function_to_working(&mut normal);
        let normal = problem.space.gradient(&normal);
        dot(&problem.slope(&self.coordinates).gradient, &normal) / dot(&normal, &normal)
    }
}
