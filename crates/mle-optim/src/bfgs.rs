use faer::Mat;

use crate::ascent::climb;
use crate::error::require_dimension;
use crate::linalg::Cholesky;
use crate::run::{Limits, Run};
use crate::secant::{Base, Secants};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// The BFGS quasi-Newton method: it learns the Hessian from the gradients along its way.
///
/// An iteration usually costs one gradient. The estimate is kept as the list of all past steps, so
/// no matrix is formed or inverted. It stops when its estimate of the decrement is below the
/// tolerance (1e-16), or after 2,000 iterations.
#[derive(Debug, Clone, Default)]
pub struct Bfgs {
    initial: Option<Cholesky>,
    leap: bool,
    first_shrinkage: Option<f64>,
}

impl Bfgs {
    /// Starts from a guess at the Hessian. One that is not negative definite is ignored.
    pub fn from_hessian(mut hessian: Mat<f64>) -> Self {
        hessian *= -1.0;
        Self {
            initial: Cholesky::new(hessian.as_ref()),
            ..Self::default()
        }
    }

    /// Starts from the factorisation of minus a guess at the Hessian.
    pub fn from_factor(factor: Cholesky) -> Self {
        Self {
            initial: Some(factor),
            ..Self::default()
        }
    }

    /// Ends with a step that is not evaluated, as soon as the decrement expected after that step is
    /// below the tolerance. The outcome's value is then a prediction, and its point is unchecked.
    /// This saves an evaluation when another method carries on from there.
    pub fn apply_last_step(mut self, apply: bool) -> Self {
        self.leap = apply;
        self
    }

    /// The factor by which the first step should shrink the decrement. With it, even that step can
    /// be the [last](Self::apply_last_step).
    pub fn expecting(mut self, shrinkage: f64) -> Self {
        self.first_shrinkage = Some(shrinkage);
        self
    }
}

impl Optimizer for Bfgs {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 2000,
                tolerance: 1e-16,
            },
        )?;
        if let Some(factor) = &self.initial {
            require_dimension("initial Hessian", objective.dimension(), factor.dimension())?;
        }
        let base = self.initial.as_ref().map_or(Base::FirstStep, Base::Given);
        let leap = self.leap.then(|| self.first_shrinkage.unwrap_or(1.0));
        climb(run, &mut Secants::new(base, usize::MAX), leap)
    }
}
