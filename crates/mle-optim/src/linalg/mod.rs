//! The little dense linear algebra that optimizers and their callers need.
//!
//! Everything runs on one thread, so digits never depend on the size of the thread pool, and
//! nothing is generic, so faer's kernels are compiled once, here.

mod cholesky;
mod symmetric;

use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, Mat, MatRef, Par, Side};

pub use cholesky::Cholesky;
pub use symmetric::Symmetric;

/// Up to this size plain loops are quicker than a first call of faer's kernels, which ask the
/// processor about its caches. That takes 0.1 ms in a virtual machine.
const SMALL: usize = 32;

/// `root * root'`, exactly symmetric. A column with one entry that is not zero costs no product.
pub fn from_root(root: MatRef<'_, f64>) -> Mat<f64> {
    use triangular::BlockStructure::{Rectangular, TriangularLower};
    let n = root.nrows();
    if n.max(root.ncols()) <= SMALL {
        let entry = |i, j| (0..root.ncols()).fold(0.0, |sum, k| sum + root[(i, k)] * root[(j, k)]);
        return Mat::from_fn(n, n, entry);
    }
    let (mut square, mut dense) = (Mat::zeros(n, n), Vec::new());
    for j in 0..root.ncols() {
        let mut entries = root
            .col(j)
            .iter()
            .enumerate()
            .filter(|(_, entry)| **entry != 0.0);
        match (entries.next(), entries.next()) {
            (Some((i, entry)), None) => square[(i, i)] += entry * entry,
            _ => dense.push(j),
        }
    }
    let dense = Mat::from_fn(n, dense.len(), |i, j| root[(i, dense[j])]);
    triangular::matmul(
        square.as_mut(),
        TriangularLower,
        Accum::Add,
        dense.as_ref(),
        Rectangular,
        dense.transpose(),
        Rectangular,
        1.0,
        Par::Seq,
    );
    // By tiles, so that the rows that are read stay in cache.
    for first in (0..n).step_by(32) {
        for j in first..n {
            (first..j.min(first + 32)).for_each(|i| square[(i, j)] = square[(j, i)]);
        }
    }
    square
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
pub fn add_multiple(target: &mut [f64], factor: f64, other: &[f64]) {
    target
        .iter_mut()
        .zip(other)
        .for_each(|(t, o)| *t += factor * o);
}

/// `a - b`.
pub(crate) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
