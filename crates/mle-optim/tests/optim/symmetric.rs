//! Matrices with rows apart, against the same matrices written out in full.

use mle_optim::Mat;
use mle_optim::linalg::{Cholesky, Symmetric, dot, from_root, product};

/// A positive definite matrix in which the rows `apart` are zero among themselves, in both forms.
fn both(n: usize, apart: &[usize]) -> (Symmetric, Mat<f64>) {
    let dense = Mat::from_fn(n, n, |i, j| {
        match apart.contains(&i) && apart.contains(&j) {
            _ if i == j => (n + 2 * i) as f64,
            true => 0.0,
            false => ((1 + i * j + i + j) as f64).sin(),
        }
    });
    let column = |j, cells: &mut [f64]| cells.copy_from_slice(dense.col_as_slice(j));
    (
        Symmetric::from_parts(n, apart, |i| dense[(i, i)], column),
        dense,
    )
}

#[track_caller]
fn assert_same(found: impl Into<Mat<f64>>, expected: Mat<f64>) {
    let difference = found.into() - expected;
    assert!(difference.is_all_finite() && difference.norm_max() < 1e-11);
}

fn column(entries: &[f64]) -> Mat<f64> {
    Mat::from_fn(entries.len(), 1, |i, _| entries[i])
}

#[test]
fn every_operation_is_that_of_the_dense_matrix() {
    let vector = [0.5, -2.0, 0.0, 3.0, 1.5, -0.7];
    for apart in [&[][..], &[1, 2, 4], &[0, 5]] {
        let (matrix, dense) = both(6, apart);
        assert_same(matrix.clone(), dense.clone());
        assert_eq!(
            (&matrix.split().0[..], matrix.border().ncols()),
            (apart, 6 - apart.len())
        );
        assert_same(matrix.clone().scaled(-3.0), -3.0 * &dense);

        let times = product(dense.as_ref(), column(&vector).as_ref());
        assert_same(column(&matrix.times(&vector)), times.clone());
        assert!(
            (matrix.quadratic_form(&vector) - dot(times.col_as_slice(0), &vector)).abs() < 1e-11
        );

        let (other, other_dense) = both(6, &[2, 3, 4]);
        assert_same(matrix.clone() + other, &dense + other_dense);
        let rows = [4, 0, 2];
        assert_same(
            matrix.select(&rows),
            Mat::from_fn(3, 3, |i, j| dense[(rows[i], rows[j])]),
        );

        let mut doubled = matrix.clone();
        (0..36).for_each(|cell| doubled.add_at(cell / 6, cell % 6, dense[(cell / 6, cell % 6)]));
        assert_same(doubled, 2.0 * &dense);
        for row in 0..6 {
            let mut spoilt = matrix.clone();
            spoilt.add_at(row, row, f64::NAN);
            assert!(matrix.is_finite() && !spoilt.is_finite());
        }
    }
}

#[test]
fn the_factor_of_a_matrix_with_rows_apart_inverts_it() {
    for n in [7, 45] {
        let (matrix, dense) = both(n, &[1, 2, 5]);
        let factor = Cholesky::of_scaled(&matrix.clone().scaled(-0.25), -4.0).unwrap();
        assert_same(
            product(factor.inverse().as_ref(), dense.as_ref()),
            Mat::identity(n, n),
        );
        assert_eq!(factor.inverse_root_in_parts().0.len(), 3);
        let plain = Cholesky::of_negated((-&dense).as_ref()).unwrap();
        assert!((factor.log_determinant() - plain.log_determinant()).abs() < 1e-11);
        assert!(Cholesky::of_scaled(&matrix, -1.0).is_none());
    }
}

#[test]
fn only_a_long_diagonal_block_of_a_dense_matrix_is_set_apart() {
    for (block, expected) in [(3..67, 64), (6..70, 64), (3..66, 0)] {
        let factor = Cholesky::new(both(70, &Vec::from_iter(block)).1.as_ref()).unwrap();
        assert_eq!(factor.inverse_root_in_parts().0.len(), expected);
    }
}

#[test]
fn a_root_with_lone_and_empty_columns_is_squared() {
    for n in [5, 40, 70] {
        let root = Mat::from_fn(n, n + 2, |i, j| match j % 3 {
            0 => 3.0 * f64::from(i == j / 6),
            1 => ((i + 2 * j) as f64).cos(),
            _ => 0.0,
        });
        assert_same(
            from_root(root.as_ref()),
            product(root.as_ref(), root.transpose()),
        );
    }
}
