//! Whether a point where Newton's method came to rest is really a maximum.
//!
//! A tiny decrement is not enough. It is also tiny far along an asymptote, and on a curved ridge,
//! where the curvature has all but vanished and a standard error is enormous.

use mle_optim::Objective;
use mle_optim::linalg::{Cholesky, Symmetric, add_multiple, dot};

use super::newton::{Maximum, Outcome};
use super::problem::Problem;
use crate::likelihood::Modality;
use crate::vector::{length, scaled, scatter, unit};

/// Above this many coordinates a few random directions stand for all.
const MOST_PROBED: usize = 64;
/// The most that a true maximum's curvature may change, as a share, within rounding of the top.
const STEADY: f64 = 0.2;

impl Problem<'_> {
    /// The cheap test, which nearly every ordinary maximum passes: a hundredth of a standard error
    /// away, the likelihood has fallen by what the curvature says.
    ///
    /// On an asymptote that is thousands of units, and one of the two ways is a cliff.
    pub(super) fn looks_ordinary(&self, maximum: &Maximum) -> bool {
        let (step, expected) = probe(maximum);
        is_as_expected(self.fall(maximum, maximum.value, &step), expected, &step)
    }

    /// The same on a part of the rows. If they have full rank, any direction moves some of them.
    pub(super) fn looks_ordinary_in_part(&self, maximum: &Maximum) -> bool {
        let (step, of_all) = probe(maximum);
        // A known family has a cliff, which needs no fine measure.
        if self.traits.modality != Modality::Unknown {
            return self
                .fall(maximum, self.value(&maximum.coordinates), &step)
                .abs()
                <= 3.0 * of_all;
        }
        let there = self.compact_curvature(&maximum.coordinates);
        let fall = self.fall(maximum, there.value, &step);
        is_as_expected(fall, -there.hessian.quadratic_form(&step), &step)
    }

    /// How much lower than `height` the likelihood is a step to either side of a maximum, in all.
    fn fall(&self, maximum: &Maximum, height: f64, step: &[f64]) -> f64 {
        let at = |length: f64| {
            let mut point = maximum.coordinates.clone();
            add_multiple(&mut point, length, step);
            self.value(&point)
        };
        2.0 * height - at(1.0) - at(-1.0)
    }

    /// The full test, after Kantorovich: a maximum exists nearby if the curvature is much the same
    /// after the last Newton step, and anywhere else within the tolerance of the climb.
    pub(super) fn is_steady(&self, maximum: &Maximum) -> bool {
        let mut aside = maximum.coordinates.clone();
        let step = maximum.information.unwhiten(&scatter(aside.len(), 4));
        add_multiple(&mut aside, 1e-6, &step);
        [&maximum.coordinates, &aside].into_iter().all(|point| {
            change_in_curvature(&maximum.information, &self.compact_curvature(point).hessian)
                < STEADY
        })
    }

    /// The maximum along a direction that only rows far in the tails inform, where the value shows
    /// no gain and full Newton steps are the only guide. Separation must have been ruled out.
    pub(super) fn faint_maximum(&self, mut maximum: Maximum) -> Option<Maximum> {
        let floor = maximum.value - 1e-9 * (1.0 + maximum.value.abs());
        for _ in 0..100 {
            let at = self.compact_curvature(&maximum.coordinates);
            let change = change_in_curvature(&maximum.information, &at.hessian);
            maximum.information = Cholesky::of_scaled(&at.hessian, -1.0)
                .filter(|factor| factor.smallest_pivot() > 1e-10 && at.value >= floor)?;
            add_multiple(
                &mut maximum.coordinates,
                1.0,
                &maximum.information.solve(&at.gradient),
            );
            if change < 1e-6 {
                return Some(maximum);
            }
        }
        None
    }

    /// Whether the last digits of the parameters matter to the likelihood. They do when residuals
    /// are nothing but rounding error, and the variance would be zero in exact arithmetic.
    pub(super) fn fits_exactly(&self, outcome: &Outcome) -> bool {
        let Some(at) = &outcome.curvature else {
            return false;
        };
        let values = self.parameters(&outcome.point);
        let grain = |salt| {
            let multiples = scatter(values.len(), salt).into_iter().zip(&values);
            let digits: Vec<_> = multiples.map(|(a, b)| a * b * f64::EPSILON).collect();
            -at.hessian.quadratic_form(&self.coordinates(&digits))
        };
        let rows = self.traits.units as f64;
        0.5 * (grain(0) + grain(1)) > (1e-4 * rows).min(0.1)
    }
}

/// A short step in no particular direction, and the fall that the curvature predicts for it.
fn probe(maximum: &Maximum) -> (Vec<f64>, f64) {
    let count = maximum.coordinates.len();
    let whitened = scaled(&scatter(count, 4), (0.1 / (count as f64).sqrt()).min(0.01));
    (
        maximum.information.unwhiten(&whitened),
        dot(&whitened, &whitened),
    )
}

fn is_as_expected(fall: f64, expected: f64, step: &[f64]) -> bool {
    (fall - expected).abs() <= 0.05 * expected / step.len().max(1) as f64
}

/// How far a Hessian is from minus an information matrix, as a share of it in every direction.
fn change_in_curvature(information: &Cholesky, hessian: &Symmetric) -> f64 {
    let count = information.dimension();
    let change_along = |probe: Vec<f64>| {
        let mut change = information.spread_along(&hessian.times(&information.unwhiten(&probe)));
        add_multiple(&mut change, 1.0, &probe);
        length(&change)
    };
    let changes: Vec<_> = if count <= MOST_PROBED {
        (0..count)
            .map(|own| unit(own, count))
            .map(change_along)
            .collect()
    } else {
        // The mean square along random signs is the sum of squares along the axes.
        let probe = |salt| scaled(&scatter(count, salt), (MOST_PROBED as f64).sqrt().recip());
        (0..MOST_PROBED as u64)
            .map(probe)
            .map(change_along)
            .collect()
    };
    length(&changes)
}
