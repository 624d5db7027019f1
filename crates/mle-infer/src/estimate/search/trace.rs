//! The steps of a search, for those who want to watch.

use std::fmt;
use std::sync::Arc;

use mle_optim::{Method, Step};
use serde::Serialize;

use crate::estimate::problem::Problem;

/// The state of a search after one of its steps.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Iteration {
    /// The method that took the step.
    pub method: Method,
    /// The steps so far in this run of the method; 0 is its start.
    pub iteration: usize,
    /// The log-likelihood, with every constant.
    pub loglik: f64,
    /// The squared distance to the maximum in standard errors, if the method can tell.
    pub decrement: Option<f64>,
    /// The parameters.
    pub values: Vec<f64>,
}

/// Whoever is told of each step, if anyone. It is no part of a model's identity.
#[derive(Clone, Default)]
#[allow(clippy::type_complexity)]
pub(crate) struct Log(pub(crate) Option<Arc<dyn Fn(&Iteration) + Send + Sync>>);

impl Log {
    pub(super) fn newton(&self, problem: &Problem<'_>, path: &[Step]) {
        for step in path {
            self.step(Method::Newton, problem, step, &step.point);
        }
    }

    pub(super) fn step(&self, method: Method, problem: &Problem<'_>, step: &Step, at: &[f64]) {
        if let Some(tell) = &self.0 {
            tell(&Iteration {
                method,
                iteration: step.iteration,
                loglik: problem.loglik(step.value),
                decrement: step.decrement,
                values: problem.parameters(at),
            });
        }
    }
}

impl PartialEq for Log {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "on" } else { "off" })
    }
}
