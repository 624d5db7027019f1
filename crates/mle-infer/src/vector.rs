//! Arithmetic on plain vectors.

use faer::{ColRef, Mat, MatRef};
use mle_optim::linalg::add_multiple;
use rand::RngExt;

/// The length of a vector, even one whose squares would overflow.
pub(crate) fn length(vector: &[f64]) -> f64 {
    ColRef::from_slice(vector).norm_l2()
}

/// A vector of `count` zeros but for a one at `position`.
pub(crate) fn unit(position: usize, count: usize) -> Vec<f64> {
    (0..count).map(|i| f64::from(i == position)).collect()
}

pub(crate) fn scaled(vector: &[f64], factor: f64) -> Vec<f64> {
    vector.iter().map(|entry| factor * entry).collect()
}

/// The sum of some vectors, each times its multiple.
pub(crate) fn combination(vectors: &[Vec<f64>], multiples: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for (vector, &multiple) in vectors.iter().zip(multiples) {
        add_multiple(&mut sum, multiple, vector);
    }
    sum
}

/// The sum of a matrix's rows, each times its multiple. Most multiples may be zero.
pub(crate) fn mix_rows(multiples: &[f64], matrix: MatRef<'_, f64>) -> Vec<f64> {
    let mut sum = vec![0.0; matrix.ncols()];
    for (row, &multiple) in matrix.row_iter().zip(multiples) {
        if multiple != 0.0 {
            for (entry, other) in sum.iter_mut().zip(row.iter()) {
                *entry += multiple * other;
            }
        }
    }
    sum
}

/// The same for its columns.
pub(crate) fn mix_columns(multiples: &[f64], matrix: &Mat<f64>) -> Vec<f64> {
    let mut sum = vec![0.0; matrix.nrows()];
    for (column, &multiple) in multiples.iter().enumerate().filter(|own| *own.1 != 0.0) {
        add_multiple(&mut sum, multiple, matrix.col_as_slice(column));
    }
    sum
}

/// Multiples of either sign and of a size near 1, with no pattern that data could share.
pub(crate) fn scatter(count: usize, salt: u64) -> Vec<f64> {
    scatter_from(mle_dist::DEFAULT_SEED, count, salt)
}

/// As [`scatter`], from another seed.
pub(crate) fn scatter_from(seed: u64, count: usize, salt: u64) -> Vec<f64> {
    let mut random = mle_dist::stream(seed, salt);
    let draws = (0..count).map(|_| random.random_range(-1.0..1.0));
    draws
        .map(|draw: f64| draw + 0.5_f64.copysign(draw))
        .collect()
}
