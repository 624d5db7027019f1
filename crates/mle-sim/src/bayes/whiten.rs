//! Linear changes of coordinates, and the one that makes a peak look like a standard normal.

use faer::{Mat, MatRef};
use mle_optim::linalg::{Cholesky, add_multiple, dot, product};
use mle_optim::{Curvature, Newton, Objective, Optimizer, Search, Slope};

/// The squared distance from a mode, in standard deviations, at which a climb ends.
const TOLERANCE: f64 = 1e-9;

/// The map `x -> origin + matrix x`.
#[derive(Clone, Debug)]
pub(super) struct Affine {
    pub(super) origin: Vec<f64>,
    pub(super) matrix: Mat<f64>,
}

impl Affine {
    pub(super) fn identity(dimension: usize) -> Self {
        Self {
            origin: vec![0.0; dimension],
            matrix: Mat::identity(dimension, dimension),
        }
    }

    /// The map from standard normal values to the normal approximation at the mode above `start`.
    pub(super) fn at_mode(objective: &impl Objective, start: Vec<f64>) -> Option<Self> {
        let search = Search::from(start).tolerance(TOLERANCE);
        let outcome = Newton::default().maximize(objective, &search).ok()?;
        let curvature = outcome.curvature.filter(|_| outcome.stop.is_converged())?;
        let precision = Cholesky::of_negated(curvature.hessian.as_ref())
            .filter(|factor| factor.smallest_pivot() > 1e-14)?;
        Some(Self {
            origin: outcome.point,
            matrix: precision.inverse_root(),
        })
    }

    pub(super) fn apply(&self, x: &[f64]) -> Vec<f64> {
        let mut image = self.origin.clone();
        for (column, &amount) in x.iter().enumerate() {
            add_multiple(&mut image, amount, self.matrix.col_as_slice(column));
        }
        image
    }

    /// A gradient by the image as one by `x`.
    pub(super) fn pull_back(&self, gradient: &[f64]) -> Vec<f64> {
        (0..self.matrix.ncols())
            .map(|column| dot(self.matrix.col_as_slice(column), gradient))
            .collect()
    }
}

/// An objective at the image of its argument under a map.
pub(super) struct Mapped<'o, O> {
    pub(super) inner: &'o O,
    pub(super) map: Affine,
}

impl<O: Objective> Objective for Mapped<'_, O> {
    fn dimension(&self) -> usize {
        self.map.matrix.ncols()
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.inner.value(&self.map.apply(x))
    }

    fn slope(&self, x: &[f64]) -> Slope {
        let Slope { value, gradient } = self.inner.slope(&self.map.apply(x));
        let gradient = self.map.pull_back(&gradient);
        Slope { value, gradient }
    }

    fn curvature(&self, x: &[f64]) -> Curvature {
        let at = self.inner.curvature(&self.map.apply(x));
        let matrix: MatRef<'_, f64> = self.map.matrix.as_ref();
        let half = product(at.hessian.as_ref(), matrix);
        Curvature {
            value: at.value,
            gradient: self.map.pull_back(&at.gradient),
            hessian: product(matrix.transpose(), half.as_ref()),
        }
    }
}
