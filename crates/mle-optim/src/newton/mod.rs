pub(crate) mod model;
mod ridge;
mod step;

use self::model::Model;
use self::ridge::Ridge;
use self::step::{Iterate, Stepper};
use crate::error::require;
use crate::linalg::Symmetric;
use crate::run::{Limits, Run};
use crate::{Curvature, Error, Objective, Optimizer, Outcome, Search, Stop};

/// A search that stalls after the curvature has grown this much was climbing an endless spike, such
/// as a variance collapsing on one observation, and has only been stopped by overflow.
const SPIKE: f64 = 1e80;

/// Newton-Raphson with Levenberg-Marquardt damping.
///
/// Where full steps work, an iteration costs one [`curvature`](Objective::curvature) and one
/// Cholesky factorisation. Where they fail, or the Hessian is not negative definite, its diagonal
/// is strengthened until a step gains. The steps do not depend on the units of the coordinates, and
/// a saddle point is left along the direction that curves upwards. A search still going after 50
/// iterations is probably on a curved ridge, and tries long strides along it; a stride counts as one
/// iteration but may take some twenty evaluations.
///
/// It stops when the decrement `g' (-H)^-1 g` is below the tolerance (1e-16), or after 5,000
/// iterations. For a log-likelihood the decrement is the squared distance to the maximum in
/// standard errors.
#[derive(Debug, Clone, Copy, Default)]
pub struct Newton {
    /// The damping of the first step, relative to the Hessian's diagonal. The default, 0, tries the
    /// full step; 1 or more starts cautiously, and tends to reach the maximum nearest the start.
    /// After a search that ends badly, another damping often succeeds.
    pub initial_damping: f64,
}

impl Optimizer for Newton {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let mut outcome = self.maximize_compact(objective, search)?;
        let curvature = outcome.curvature.take().map(Curvature::convert);
        Ok(outcome.with_curvature(curvature))
    }
}

impl Newton {
    /// As [`maximize`](Optimizer::maximize), leaving the last Hessian in the form that
    /// [`Objective::compact_curvature`] gave it.
    pub fn maximize_compact(
        &self,
        objective: &dyn Objective,
        search: &Search,
    ) -> Result<Outcome<Symmetric>, Error> {
        let damping = self.initial_damping;
        require(
            damping >= 0.0 && damping.is_finite(),
            "the initial damping",
            "zero or more",
        )?;
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 5000,
                tolerance: 1e-16,
            },
        )?;
        let start = run.start.clone();
        let mut here = Iterate::at(&mut run, start).ok_or(Error::BadStart)?;
        let first_sharpness = sharpness(&here).max(1.0);
        let mut stepper = Stepper::new(here.point.len(), damping);
        let mut ridge = Ridge::default();
        let stop = loop {
            let held = run.held(&here.point, &here.at.gradient);
            let model = Model::new(&here.at.hessian, &here.at.gradient, &held);
            let full = model.propose(0.0, &[]);
            let decrement = full.as_ref().map(|full| full.decrement);
            let converged = decrement.is_some_and(|d| d <= run.limits.tolerance);
            if let Some(stop) = run.record(&here.point, here.at.value, decrement, converged) {
                break stop;
            }
            let stride = ridge.stride(&mut run, &mut stepper, &here);
            match stride.map_or_else(|| stepper.step(&mut run, &here, &model, full), Ok) {
                Ok(next) => here = next,
                Err(_) if sharpness(&here) > SPIKE * first_sharpness => {
                    break Stop::Unbounded;
                }
                Err(stop) => break stop,
            }
        };
        let outcome = run.finish(here.point, here.at.value, stop)?;
        Ok(outcome.with_curvature(Some(here.at)))
    }
}

fn sharpness(iterate: &Iterate) -> f64 {
    let diagonal = (0..iterate.point.len()).map(|i| iterate.at.hessian[(i, i)]);
    diagonal.fold(0.0, |most, h| h.abs().max(most))
}
