//! Newton's method from a start to the top, and the one verdict on whether it got there.

use mle_optim::linalg::{Cholesky, dot};
use mle_optim::{Bfgs, Newton, Objective, Optimizer, Outcome, Search, Stop};

use super::problem::Problem;
use crate::NoEstimate;

/// The squared distance to the maximum, in standard errors, at which a climb ends.
pub(crate) const TOLERANCE: f64 = 1e-13;
/// The same when rounding in the likelihood hides any further gain.
const TOLERANCE_IN_NOISE: f64 = 1e-2;
/// A pilot's own sampling error is several units of decrement, so it needs no more than this.
const PILOT_TOLERANCE: f64 = 0.05;
/// The least share of a coordinate's curvature that is not rounding error.
const LEAST_PIVOT: f64 = 1e-14;

/// A strict local maximum.
#[derive(Clone, Debug)]
pub(crate) struct Summit {
    pub(crate) coordinates: Vec<f64>,
    /// The log-likelihood without its constant.
    pub(crate) value: f64,
    /// The factor of the observed information.
    pub(crate) information: Cholesky,
    pub(crate) iterations: usize,
}

impl Summit {
    /// The verdict on any search: the Hessian is negative definite, and the Newton decrement says
    /// that the maximum is a tiny fraction of a standard error away. Neither depends on units.
    pub(crate) fn reached_by(outcome: &Outcome, tolerance: f64) -> Option<Self> {
        let at = outcome.curvature.as_ref()?;
        let information = Cholesky::of_negated(at.hessian.as_ref())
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

impl Problem<'_> {
    /// The ordinary maximum that a climb from `start` reaches, certified, or the reason why there
    /// is none. A climb that runs off to a limit, as under separation, gives an error here.
    pub(crate) fn summit(&self, start: Vec<f64>) -> Result<Summit, NoEstimate> {
        let outcome = self
            .climb(start, TOLERANCE)
            .map_err(|_| NoEstimate::BadStart)?;
        Summit::reached_by(&outcome, TOLERANCE).ok_or(match outcome.stop {
            Stop::Unbounded => NoEstimate::Unbounded,
            _ => NoEstimate::NotConverged {
                iterations: outcome.iterations,
            },
        })
    }

    /// Climbs from `start` until the decrement is within `tolerance`, or the search ends otherwise.
    pub(crate) fn climb(
        &self,
        start: Vec<f64>,
        tolerance: f64,
    ) -> Result<Outcome, mle_optim::Error> {
        let (start, earlier) = self.approach(&start, tolerance).unwrap_or((start, 0));
        let mut outcome =
            Newton::default().maximize(self, &Search::from(start).tolerance(tolerance))?;
        outcome.iterations += earlier;
        Ok(outcome)
    }

    /// On large data, a point at or near the top for a fraction of the cost, and the steps taken.
    ///
    /// A pilot of some of the rows gives a start and a Hessian that is good to a few per cent.
    /// With these, each cheap gradient pass over all rows gains nearly two digits. They go on until
    /// one Newton step will finish: that takes a decrement `d` to less than `d^2 / rows`.
    fn approach(&self, start: &[f64], tolerance: f64) -> Option<(Vec<f64>, usize)> {
        let pilot = (self.pilot_stride > 1).then(|| self.pilot())?;
        let search = Search::from(start.to_vec())
            .tolerance(PILOT_TOLERANCE)
            .max_iterations(30);
        let outcome = Newton::default().maximize(&pilot, &search).ok()?;
        let summit = Summit::reached_by(&outcome, PILOT_TOLERANCE)?;
        let share = pilot.working.sample().rows() as f64 / self.working.sample().rows() as f64;
        let bfgs = Bfgs::from_hessian(outcome.curvature?.hessian * faer::Scale(1.0 / share))
            .apply_last_step(true);
        let near = bfgs
            .maximize(
                self,
                &Search::from(summit.coordinates)
                    .tolerance((tolerance * self.working.sample().rows() as f64).sqrt())
                    .max_iterations(12),
            )
            .ok()?;
        (near.point.len() == self.dimension()).then_some((near.point, near.iterations))
    }
}
