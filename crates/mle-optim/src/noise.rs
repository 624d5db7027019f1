//! Judging a step when rounding in the value is larger than the gain.
//!
//! Near a maximum the gain shrinks with the square of the distance and the gradient only in
//! proportion, so the gradient stays informative long after the value has turned to noise.

use crate::Stop;
use crate::linalg::{difference, dot};
use crate::run::Run;

/// A step must deliver this share of the gain promised for it.
pub(crate) const SUFFICIENT_GAIN: f64 = 1e-4;

/// A point with its value and gradient.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub point: &'a [f64],
    pub value: f64,
    pub gradient: &'a [f64],
}

/// What a search has learnt about the rounding noise in its objective's value.
#[derive(Clone, Default)]
pub(crate) struct Noise {
    seen: f64,
}

impl Noise {
    /// The change in `value` that may be nothing but rounding.
    pub fn level(&self, value: f64) -> f64 {
        rounding(value).max(2.0 * self.seen)
    }

    /// Whether a step that shows no gain in value went uphill all the same.
    pub fn hides_gain(&mut self, run: &mut Run, from: Site, to: Site) -> bool {
        let step = difference(to.point, from.point);
        let (before, after) = (dot(from.gradient, &step), dot(to.gradient, &step));
        let shortfall = from.value + 0.5 * (before + after) - to.value;
        let levels_off = before > 0.0 && after.abs() <= 0.9 * before;
        if !(levels_off && shortfall <= largest_noise(from.value)) {
            return false;
        }
        if shortfall <= self.level(from.value) {
            return true;
        }
        // Either the noise is worse than thought or the step crossed a real dip. A dip would show
        // in the gradient on the way; the odd fraction avoids any symmetry of the objective.
        const PART: f64 = 0.382;
        let between = run.slope(&run.along(from.point, &step, PART));
        let expected = before + PART * (after - before);
        let is_quadratic = (dot(&between.gradient, &step) - expected).abs() <= 0.02 * before;
        if is_quadratic {
            self.seen = shortfall;
        }
        is_quadratic
    }

    /// The stop of a search that can find no better point, though it expects to gain `decrement / 2`.
    pub fn verdict(&self, value: f64, decrement: f64) -> Stop {
        if decrement <= (4.0 * self.level(value)).max(1e-3) {
            Stop::Rounding
        } else {
            Stop::Stalled
        }
    }
}

/// A larger discrepancy is never put down to rounding.
fn largest_noise(value: f64) -> f64 {
    0.1 + 1e-9 * value.abs()
}

/// The rounding to expect in a value that is a sum of terms without much cancellation.
pub(crate) fn rounding(value: f64) -> f64 {
    64.0 * f64::EPSILON * value.abs()
}
