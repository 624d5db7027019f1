//! What `scale()`, `poly()` and their kin learn from the rows of a fit.

use std::borrow::Cow;

use mle_expr::Expr;
use serde::{Deserialize, Serialize};

/// The values that are present, each standing for as many rows as its weight says.
pub(super) struct Sample<'a> {
    values: Cow<'a, [f64]>,
    weights: Option<Cow<'a, [f64]>>,
}

impl<'a> Sample<'a> {
    pub fn new(values: &'a [f64], weights: Option<&'a [f64]>) -> Sample<'a> {
        let counts = |row: &usize| !values[*row].is_nan() && weights.is_none_or(|w| w[*row] > 0.0);
        let all_count = (0..values.len()).all(|row| counts(&row));
        let keep = |column: &'a [f64]| match all_count {
            true => Cow::Borrowed(column),
            false => (0..values.len())
                .filter(counts)
                .map(|row| column[row])
                .collect(),
        };
        Sample {
            values: keep(values),
            weights: weights.map(keep),
        }
    }

    /// The weighted sum of `term(row)`, in blocks so that rounding does not pile up.
    fn sum(&self, term: impl Fn(usize) -> f64) -> f64 {
        const BLOCK: usize = 512;
        let rows = self.values.len();
        let block = |start: usize| -> f64 {
            let rows = start..rows.min(start + BLOCK);
            match &self.weights {
                Some(weights) => rows.map(|row| weights[row] * term(row)).sum(),
                None => rows.map(&term).sum(),
            }
        };
        (0..rows).step_by(BLOCK).map(block).sum()
    }

    fn count(&self) -> f64 {
        match self.weights {
            Some(_) => self.sum(|_| 1.0),
            None => self.values.len() as f64,
        }
    }

    /// How many distinct values there are, counting no further than `enough`.
    pub fn distinct(&self, enough: usize) -> usize {
        let mut seen = Vec::new();
        for value in self.values.iter() {
            if seen.len() == enough {
                break;
            }
            if !seen.contains(value) {
                seen.push(*value);
            }
        }
        seen.len()
    }

    pub fn mean(&self) -> f64 {
        let (values, count) = (&*self.values, self.count());
        let rough = self.sum(|row| values[row]) / count;
        rough + self.sum(|row| values[row] - rough) / count
    }

    /// The root mean square about `center`, with `n - 1` as divisor.
    pub fn spread(&self, center: f64) -> f64 {
        let values = &*self.values;
        (self.sum(|row| (values[row] - center).powi(2)) / (self.count() - 1.0)).sqrt()
    }

    pub fn min(&self) -> f64 {
        self.values.iter().copied().fold(f64::NAN, f64::min)
    }

    pub fn max(&self) -> f64 {
        self.values.iter().copied().fold(f64::NAN, f64::max)
    }

    pub fn median(&self) -> f64 {
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let mut sorted: Vec<_> = (self.values.iter().copied().zip((0..).map(weight))).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let half = self.count() / 2.0;
        let mut below = 0.0;
        let mut lower = None;
        for (value, weight) in sorted {
            below += weight;
            if below > half {
                return lower.unwrap_or(value).midpoint(value);
            } else if below == half {
                lower = Some(value);
            }
        }
        f64::NAN
    }
}

/// Polynomials that are orthonormal over a sample, as those of R's `poly()` are.
///
/// With `z = x - mean` they follow from `q[0] = 1 / norms[0]` and the recurrence
/// `norms[k + 1] q[k + 1] = (z - shifts[k]) q[k] - norms[k] q[k - 1]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Orthogonal {
    mean: f64,
    shifts: Vec<f64>,
    norms: Vec<f64>,
}

impl Orthogonal {
    /// The sample must have more distinct values than `degree`.
    pub fn learn(sample: &Sample<'_>, degree: usize) -> Orthogonal {
        let (x, mean) = (&*sample.values, sample.mean());
        let mut norms = vec![sample.count().sqrt()];
        let mut shifts = Vec::new();
        let (mut previous, mut current) = (vec![0.0; x.len()], vec![1.0 / norms[0]; x.len()]);
        for k in 0..degree {
            let shift = sample.sum(|row| (x[row] - mean) * current[row] * current[row]);
            for ((next, current), x) in previous.iter_mut().zip(&current).zip(x) {
                *next = (x - mean - shift) * current - norms[k] * *next;
            }
            std::mem::swap(&mut previous, &mut current);
            let norm = sample.sum(|row| current[row] * current[row]).sqrt();
            current.iter_mut().for_each(|value| *value /= norm);
            shifts.push(shift);
            norms.push(norm);
        }
        Orthogonal {
            mean,
            shifts,
            norms,
        }
    }

    /// Whether this can give `degree` polynomials with finite values.
    pub fn is_sound(&self, degree: usize) -> bool {
        (self.shifts.len(), self.norms.len()) == (degree, degree + 1)
            && self.norms.iter().all(|norm| norm.is_normal())
    }

    /// The polynomials of degree one and up.
    pub fn at<'g>(&self, x: Expr<'g>) -> Vec<Expr<'g>> {
        let constant = |value| x.graph().constant(value);
        let (mut previous, mut current) = (constant(0.0), constant(1.0 / self.norms[0]));
        let next = |(shift, norms): (&f64, &[f64])| {
            let next = ((x - self.mean - *shift) * current - norms[0] * previous) / norms[1];
            (previous, current) = (current, next);
            next
        };
        let steps = self.shifts.iter().zip(self.norms.windows(2));
        steps.map(next).collect()
    }
}
