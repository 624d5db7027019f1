//! Newton's method from a start to the top, and the first test of whether it got there.

use std::ops::ControlFlow;
use std::sync::Mutex;

use mle_optim::linalg::{Cholesky, Symmetric, add_multiple, dot};
use mle_optim::{Bfgs, Newton, Optimizer, Search, Step, Stop};

use super::problem::Problem;
use crate::NoEstimate;
use crate::likelihood::Modality;
use crate::vector::unit;

/// The squared distance to the maximum, in standard errors, at which a climb ends.
pub(crate) const TOLERANCE: f64 = 1e-13;
/// The same when rounding in the likelihood hides any further gain.
const TOLERANCE_IN_NOISE: f64 = 1e-2;
/// The least share of a coordinate's curvature that is not rounding error.
const LEAST_PIVOT: f64 = 1e-14;

/// How far apart in height two mirror images may be, when the likelihood is simulated.
const MIRROR_ERROR: f64 = 1.0;

/// The steps of slow convergence that first stop a climb, if it may be heading for a limit.
pub(super) const PATIENCE: usize = 3;

/// How a search ended, with its last Hessian in compact form.
pub(crate) type Outcome = mle_optim::Outcome<Symmetric>;

/// A strict local maximum.
#[derive(Clone, Debug)]
pub(crate) struct Maximum {
    pub(crate) coordinates: Vec<f64>,
    /// The log-likelihood without its constant.
    pub(crate) value: f64,
    /// The factor of the observed information.
    pub(crate) information: Cholesky,
    pub(crate) iterations: usize,
}

impl Maximum {
    /// The variance of one coordinate.
    pub(super) fn variance(&self, coordinate: usize) -> f64 {
        self.information
            .solve(&unit(coordinate, self.coordinates.len()))[coordinate]
    }

    /// The verdict on any search: the Hessian is negative definite, and the Newton decrement says
    /// that the maximum is a tiny fraction of a standard error away. Neither depends on units.
    pub(crate) fn reached_by(outcome: &Outcome, tolerance: f64) -> Option<Self> {
        let at = outcome.curvature.as_ref()?;
        let information = Cholesky::of_scaled(&at.hessian, -1.0)
            .filter(|factor| factor.smallest_pivot() > LEAST_PIVOT)?;
        let step = information.solve(&at.gradient);
        let decrement = dot(&step, &at.gradient);
        let allowed = if outcome.stop == Stop::Rounding {
            TOLERANCE_IN_NOISE.max(tolerance)
        } else {
            tolerance
        };
        // The last step is free, and so close to the top it is all but exact.
        (decrement <= allowed && at.value.is_finite()).then(|| Self {
            coordinates: outcome
                .point
                .iter()
                .zip(step)
                .map(|(coordinate, step)| coordinate + step)
                .collect(),
            value: at.value + 0.5 * decrement,
            information,
            iterations: outcome.iterations,
        })
    }
}

/// How to climb.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stepping {
    pub(super) damping: f64,
    /// After this many steps of slow convergence, the sign of an asymptote, the climb is interrupted.
    pub(super) patience: Option<usize>,
}

impl Stepping {
    /// With cautious first steps.
    pub(super) fn damped(damping: f64) -> Self {
        Self {
            damping,
            patience: None,
        }
    }

    /// From where an earlier search ended.
    pub(super) fn resumed(self) -> Self {
        Self {
            patience: self.patience.map(|steps| 3 * steps),
            ..self
        }
    }
}

impl Problem<'_> {
    /// The ordinary maximum that a climb from `start` reaches, certified, or the reason why there
    /// is none. A climb that runs off to a limit, as under separation, gives an error here.
    pub(crate) fn local_maximum(&self, start: Vec<f64>) -> Result<Maximum, NoEstimate> {
        let outcome = self.climb(start, Stepping::default())?;
        Maximum::reached_by(&outcome, TOLERANCE)
            .filter(|_| !self.fits_exactly(&outcome))
            .filter(|maximum| self.looks_ordinary(maximum) || self.is_steady(maximum))
            .map(|maximum| self.conventional(maximum))
            .ok_or_else(|| self.diagnose(&outcome))
    }

    /// The conventional mirror image of a maximum, unless a restriction rules it out.
    pub(super) fn conventional(&self, maximum: Maximum) -> Maximum {
        let image = || {
            let mirrored = self
                .working
                .mirrored(&self.parameters(&maximum.coordinates))?;
            let mut step = self.coordinates(&mirrored);
            add_multiple(&mut step, -1.0, &maximum.coordinates);
            // A point on the mirror is its own image.
            let distance = maximum.information.whiten(&step);
            (dot(&distance, &distance) > 1e-8).then_some(())?;
            Maximum::reached_by(
                &self
                    .climb(self.coordinates(&mirrored), Stepping::default())
                    .ok()?,
                TOLERANCE,
            )
        };
        match image() {
            Some(image) if image.value > maximum.value - MIRROR_ERROR => Maximum {
                iterations: maximum.iterations + image.iterations,
                ..image
            },
            _ => maximum,
        }
    }

    /// Climbs from `start` until the decrement is within the tolerance, or the search ends otherwise.
    pub(super) fn climb(&self, start: Vec<f64>, stepping: Stepping) -> Result<Outcome, NoEstimate> {
        let (near, steps) = self
            .by_rough_hessians(&start, stepping)
            .unwrap_or((start, 0));
        let search = Search::from(near).tolerance(TOLERANCE);
        let mut outcome = self.newton(search.max_iterations(self.most_iterations()), stepping)?;
        outcome.iterations += steps;
        Ok(outcome)
    }

    /// A point at or near the top and the steps to it, if the likelihood has a cheap rough Hessian.
    fn by_rough_hessians(&self, start: &[f64], stepping: Stepping) -> Option<(Vec<f64>, usize)> {
        let rough = self.over(self.working.with_rough_hessian()?);
        let search = Search::from(start.to_vec())
            .tolerance(1.0)
            .max_iterations(30);
        let outcome = rough.newton(search, stepping).ok()?;
        let Some(near) = Maximum::reached_by(&outcome, 1.0) else {
            return Some((outcome.point, outcome.iterations));
        };
        let search = Search::from(near.coordinates)
            .tolerance(1e3 * TOLERANCE)
            .max_iterations(30);
        let top = Bfgs::from_factor(near.information)
            .apply_last_step(true)
            .maximize(self, &search)
            .ok()?;
        Some((top.point, outcome.iterations + 1 + top.iterations))
    }

    /// Newton's method, with its path recorded.
    pub(super) fn newton(
        &self,
        search: Search<'_>,
        stepping: Stepping,
    ) -> Result<Outcome, NoEstimate> {
        // Near a maximum each step squares the decrement. On an asymptote it divides it by about e.
        let slow = Mutex::new((f64::NAN, 0));
        let watch = |step: &Step| {
            let mut slow = slow.lock().expect("the watcher does not panic");
            let (decrement, (before, steps)) = (step.decrement.unwrap_or(f64::NAN), *slow);
            let is_slow = (0.2..0.9).contains(&(decrement / before));
            *slow = (decrement, if is_slow { steps + 1 } else { 0 });
            match stepping.patience {
                Some(patience) if slow.1 >= patience => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        };
        let search = search.record_path(true).watch(&watch);
        let newton = Newton {
            initial_damping: stepping.damping,
        };
        newton
            .maximize_compact(self, &search)
            .map_err(|_| NoEstimate::BadStart)
    }

    /// A likelihood with no rule for a start may have a long way to go. Others are on an asymptote by then.
    fn most_iterations(&self) -> usize {
        match self.traits.modality {
            Modality::Unknown => 5000,
            _ => 300,
        }
    }
}
