use rand::RngExt;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use crate::error::{Error, require_dimension};

/// How far the default box reaches from a start coordinate, in multiples of its size (at least 1).
const REACH: f64 = 5.0;

/// A box: a lower and an upper bound on each coordinate. Either may be infinite.
///
/// The grid, the random methods and multi-start explore a finite box. On a side with no bound it
/// reaches `5 * max(1, |start|)` from the start. That only says where to look first: a search may
/// leave the default box, but never the bounds it was given.
#[derive(Debug, Clone, PartialEq)]
pub struct Bounds {
    lower: Vec<f64>,
    upper: Vec<f64>,
}

impl Bounds {
    /// The box from `lower` to `upper`, ends included. Equal bounds fix a coordinate.
    pub fn new(lower: Vec<f64>, upper: Vec<f64>) -> Result<Self, Error> {
        require_dimension("upper bound", lower.len(), upper.len())?;
        for (coordinate, (&lower, &upper)) in lower.iter().zip(&upper).enumerate() {
            if !(lower <= upper && lower < f64::INFINITY && upper > f64::NEG_INFINITY) {
                return Err(Error::EmptyBounds {
                    coordinate,
                    lower,
                    upper,
                });
            }
        }
        Ok(Self { lower, upper })
    }

    /// The same bounds on each of `dimension` coordinates.
    pub fn cube(dimension: usize, lower: f64, upper: f64) -> Result<Self, Error> {
        Self::new(vec![lower; dimension], vec![upper; dimension])
    }

    /// The lower bounds.
    pub fn lower(&self) -> &[f64] {
        &self.lower
    }

    /// The upper bounds.
    pub fn upper(&self) -> &[f64] {
        &self.upper
    }

    /// Moves `point` to the nearest point of the box.
    pub fn clamp(&self, point: &mut [f64]) {
        for ((x, &lower), &upper) in point.iter_mut().zip(&self.lower).zip(&self.upper) {
            *x = x.clamp(lower, upper);
        }
    }

    /// `bounds`, with each missing side taken from the default box round `start`.
    pub(crate) fn region(start: &[f64], bounds: Option<&Self>) -> Self {
        let side = |given: Option<&[f64]>, sign: f64| {
            let end = |(i, x): (usize, &f64)| {
                let bound = given
                    .map(|given| given[i])
                    .filter(|bound| bound.is_finite());
                let end = bound.unwrap_or(x + sign * REACH * x.abs().max(1.0));
                // Keeps the width finite.
                end.clamp(0.25 * f64::MIN, 0.25 * f64::MAX)
            };
            start.iter().enumerate().map(end).collect()
        };
        Self {
            lower: side(bounds.map(Self::lower), -1.0),
            upper: side(bounds.map(Self::upper), 1.0),
        }
    }

    pub(crate) fn widths(&self) -> Vec<f64> {
        crate::linalg::difference(&self.upper, &self.lower)
    }

    /// A Latin hypercube: on every axis, one point falls in each of `count` equal slices.
    pub(crate) fn scatter(&self, count: usize, random: &mut Pcg64) -> Vec<Vec<f64>> {
        let mut points = vec![Vec::new(); count];
        let mut slices: Vec<usize> = (0..count).collect();
        for (&lower, &upper) in self.lower.iter().zip(&self.upper) {
            slices.shuffle(random);
            for (point, &slice) in points.iter_mut().zip(&slices) {
                let share = (slice as f64 + random.random::<f64>()) / count as f64;
                point.push((lower + share * (upper - lower)).min(upper));
            }
        }
        points
    }

    /// The coordinates that sit on a bound and that the gradient presses against it.
    pub(crate) fn held(&self, point: &[f64], gradient: &[f64]) -> Vec<usize> {
        let is_held = |&i: &usize| {
            let (on_lower, on_upper) = (point[i] <= self.lower[i], point[i] >= self.upper[i]);
            (on_lower && (on_upper || gradient[i] < 0.0)) || (on_upper && gradient[i] > 0.0)
        };
        (0..point.len()).filter(is_held).collect()
    }
}
