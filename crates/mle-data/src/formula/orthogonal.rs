//! What `poly()` learns from the rows of a fit.

use mle_expr::Expr;
use serde::{Deserialize, Serialize};

use crate::Weighted;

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
    pub fn learn(sample: &Weighted<'_>, degree: usize) -> Orthogonal {
        let mut basis = Orthogonal {
            mean: sample.mean(),
            shifts: Vec::new(),
            norms: vec![sample.count().sqrt()],
        };
        for k in 0..degree {
            let shift = sample.sum(|x| {
                let (_, current) = basis.last_two(x);
                (x - basis.mean) * current * current
            });
            let squares = sample.sum(|x| {
                let (previous, current) = basis.last_two(x);
                ((x - basis.mean - shift) * current - basis.norms[k] * previous).powi(2)
            });
            basis.shifts.push(shift);
            basis.norms.push(squares.sqrt());
        }
        basis
    }

    /// The two highest polynomials so far.
    fn last_two(&self, x: f64) -> (f64, f64) {
        let steps = self.shifts.iter().zip(self.norms.windows(2));
        steps.fold(
            (0.0, 1.0 / self.norms[0]),
            |(previous, current), (shift, norms)| {
                (
                    current,
                    ((x - self.mean - shift) * current - norms[0] * previous) / norms[1],
                )
            },
        )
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
