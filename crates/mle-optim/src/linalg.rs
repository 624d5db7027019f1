//! The little dense linear algebra that optimizers and their callers need.
//!
//! Everything runs on one thread, so digits never depend on the size of the thread pool, and
//! nothing is generic, so faer's kernels are compiled once, here.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatRef, Par, Side};

/// The Cholesky factorisation of a symmetric positive definite matrix.
///
/// The matrix is first scaled to a unit diagonal, so the units of its rows do not matter.
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// The factor of the scaled matrix. Only the lower triangle has meaning.
    lower: Mat<f64>,
    /// One over the square root of each diagonal entry.
    scale: Vec<f64>,
}

impl Cholesky {
    /// Factorises `matrix`, reading its lower triangle.
    /// `None` unless it is square, finite and positive definite.
    pub fn new(matrix: MatRef<'_, f64>) -> Option<Self> {
        Self::in_place(matrix.to_owned())
    }

    /// Factorises minus `matrix`: for a Hessian at a maximum.
    pub fn of_negated(matrix: MatRef<'_, f64>) -> Option<Self> {
        Self::in_place(-matrix)
    }

    /// Like [`new`](Self::new), but reuses the matrix's memory.
    pub fn in_place(mut lower: Mat<f64>) -> Option<Self> {
        let n = lower.nrows();
        if n != lower.ncols() {
            return None;
        }
        let scale: Vec<f64> = (0..n).map(|i| lower[(i, i)].sqrt().recip()).collect();
        if !scale.iter().all(|&s| s.is_finite() && s > 0.0) {
            return None;
        }
        for j in 0..n {
            for (entry, s) in lower.col_as_slice_mut(j)[j..].iter_mut().zip(&scale[j..]) {
                *entry = *entry * s * scale[j];
            }
        }
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(
            n,
            Par::Seq,
            Default::default(),
        ));
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(
            lower.as_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .ok()?;
        Some(Self { lower, scale })
    }

    /// The number of rows of the matrix.
    pub fn dimension(&self) -> usize {
        self.scale.len()
    }

    /// The `x` with `matrix * x = right`.
    ///
    /// # Panics
    /// If `right` has the wrong length.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let n = self.dimension();
        assert_eq!(right.len(), n, "the right-hand side must fit the matrix");
        let mut x: Vec<f64> = right.iter().zip(&self.scale).map(|(b, s)| b * s).collect();
        for j in 0..n {
            let column = self.lower.col_as_slice(j);
            let solved = x[j] / column[j];
            x[j] = solved;
            add_scaled(&mut x[j + 1..], -solved, &column[j + 1..]);
        }
        self.solve_upper(x)
    }

    fn solve_upper(&self, mut x: Vec<f64>) -> Vec<f64> {
        for j in (0..self.dimension()).rev() {
            let column = self.lower.col_as_slice(j);
            x[j] = (x[j] - dot(&column[j + 1..], &x[j + 1..])) / column[j];
        }
        x.iter_mut().zip(&self.scale).for_each(|(x, s)| *x *= s);
        x
    }

    /// The [`inverse_root`](Self::inverse_root) times a vector, without forming the root.
    pub fn unwhiten(&self, whitened: &[f64]) -> Vec<f64> {
        self.solve_upper(whitened.to_vec())
    }

    /// The inverse of the matrix, exactly symmetric.
    pub fn inverse(&self) -> Mat<f64> {
        use faer::linalg::matmul::triangular::{BlockStructure::*, matmul};
        let n = self.dimension();
        let root = self.inverse_root();
        let mut inverse = Mat::zeros(n, n);
        matmul(
            inverse.as_mut(),
            TriangularLower,
            Accum::Replace,
            root.as_ref(),
            TriangularUpper,
            root.transpose(),
            TriangularLower,
            1.0,
            Par::Seq,
        );
        for j in 0..n {
            for i in 0..j {
                inverse[(i, j)] = inverse[(j, i)];
            }
        }
        inverse
    }

    /// The upper triangular `R` with `R R'` equal to the inverse of the matrix.
    pub fn inverse_root(&self) -> Mat<f64> {
        let n = self.dimension();
        let mut root = Mat::zeros(n, n);
        invert_lower_triangular(root.as_mut().transpose_mut(), self.lower.as_ref(), Par::Seq);
        for j in 0..n {
            let column = root.col_as_slice_mut(j);
            column
                .iter_mut()
                .zip(&self.scale)
                .for_each(|(r, s)| *r *= s);
        }
        root
    }

    /// The logarithm of the matrix's determinant.
    pub fn log_determinant(&self) -> f64 {
        let log_pivot = |i: usize| 2.0 * (self.lower[(i, i)] / self.scale[i]).ln();
        (0..self.dimension()).map(log_pivot).sum()
    }

    /// The smallest share of a diagonal entry that the earlier rows leave unexplained:
    /// 1 for a diagonal matrix, near 0 for a nearly singular one.
    pub fn smallest_pivot(&self) -> f64 {
        (0..self.dimension())
            .map(|i| self.lower[(i, i)].powi(2))
            .fold(1.0, f64::min)
    }
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns.
/// `None` unless the matrix is square and finite.
pub fn symmetric_eigen(matrix: MatRef<'_, f64>) -> Option<(Vec<f64>, Mat<f64>)> {
    if matrix.nrows() != matrix.ncols() || !matrix.is_all_finite() {
        return None;
    }
    if matrix.nrows() == 0 {
        return Some((Vec::new(), Mat::new()));
    }
    // Sequential, because faer is built without its thread pool.
    let eigen = matrix.self_adjoint_eigen(Side::Lower).ok()?;
    let values = eigen.S().column_vector().iter().copied().collect();
    Some((values, eigen.U().to_owned()))
}

/// The matrix product `left * right`.
///
/// # Panics
/// If the shapes do not agree.
pub fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(result.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

/// The inner product of two vectors of the same length.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    debug_assert_eq!(a.len(), b.len());
    // Four running sums let the compiler use vector instructions.
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = std::array::from_fn(|k| sums[k] + a[k] * b[k]);
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// Adds `factor * other` to `target`.
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, other: &[f64]) {
    target
        .iter_mut()
        .zip(other)
        .for_each(|(t, o)| *t += factor * o);
}

/// `a - b`.
pub(crate) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
