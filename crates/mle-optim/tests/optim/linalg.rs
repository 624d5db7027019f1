use mle_optim::Mat;
use mle_optim::linalg::{Cholesky, product, symmetric_eigen};

/// The matrix `min(i, j) + 1` has determinant 1, pivots `1 / (i + 1)` and a tridiagonal inverse.
fn known_inverse(n: usize, i: usize, j: usize) -> f64 {
    match i.abs_diff(j) {
        0 if i == n - 1 => 1.0,
        0 => 2.0,
        1 => -1.0,
        _ => 0.0,
    }
}

#[test]
fn cholesky_agrees_with_a_closed_form_in_any_units() {
    for n in [1, 4, 37, 300] {
        let unit = |i: usize| 10_f64.powi(40 * (i % 5) as i32 - 70);
        let matrix = Mat::from_fn(n, n, |i, j| (i.min(j) + 1) as f64 * unit(i) * unit(j));
        let factor = Cholesky::new(matrix.as_ref()).unwrap();
        let (inverse, root) = (factor.inverse(), factor.inverse_root());
        let squared = product(root.as_ref(), root.transpose());
        for j in 0..n {
            let solved = factor.solve(&(0..n).map(|i| f64::from(i == j)).collect::<Vec<_>>());
            for i in 0..n {
                for found in [inverse[(i, j)], squared[(i, j)], solved[i]] {
                    assert!((found * unit(i) * unit(j) - known_inverse(n, i, j)).abs() < 1e-10);
                }
            }
        }
        let log_determinant: f64 = (0..n).map(|i| 2.0 * unit(i).ln()).sum();
        assert!((factor.log_determinant() - log_determinant).abs() < 1e-9);
        assert!((factor.smallest_pivot() * n as f64 - 1.0).abs() < 1e-10);
    }
}

#[test]
fn a_diagonal_block_in_the_middle_is_factorised_like_any_other() {
    let (n, block) = (107, 3..103);
    let matrix = Mat::from_fn(n, n, |i, j| {
        match (block.contains(&i), block.contains(&j)) {
            (true, true) => f64::from(i == j) * (2 + i % 3) as f64,
            (false, false) if i == j => 200.0,
            _ => ((i + j) as f64).sin(),
        }
    });
    let factor = Cholesky::new(matrix.as_ref()).unwrap();
    let (identity, root) = (
        product(factor.inverse().as_ref(), matrix.as_ref()),
        factor.inverse_root(),
    );
    for j in 0..n {
        let unit: Vec<_> = (0..n).map(|i| f64::from(i == j)).collect();
        let (solved, column) = (factor.solve(matrix.col_as_slice(j)), factor.unwhiten(&unit));
        for i in 0..n {
            let errors = [
                identity[(i, j)] - unit[i],
                solved[i] - unit[i],
                column[i] - root[(i, j)],
                factor.whiten(&column)[i] - unit[i],
                factor.spread_along(&unit)[i] - root[(j, i)],
            ];
            assert!(errors.iter().all(|error| error.abs() < 1e-12));
        }
    }
    let logs: f64 = symmetric_eigen(matrix.as_ref())
        .unwrap()
        .0
        .iter()
        .map(|value| value.ln())
        .sum();
    assert!((factor.log_determinant() - logs).abs() < 1e-9);
}

#[test]
fn cholesky_refuses_what_is_not_positive_definite() {
    for n in [2, 100] {
        for corner in [1.0, -2.0, f64::NAN, f64::INFINITY] {
            let mut matrix = Mat::identity(n, n);
            matrix[(n - 1, 0)] = corner;
            assert!(Cholesky::new(matrix.as_ref()).is_none(), "{corner}");
        }
    }
    assert!(Cholesky::new(Mat::zeros(2, 2).as_ref()).is_none());
    assert!(Cholesky::new(Mat::identity(2, 3).as_ref()).is_none());
    assert_eq!(
        Cholesky::new(Mat::new().as_ref())
            .unwrap()
            .inverse()
            .nrows(),
        0
    );
}

#[test]
fn eigenvalues_ascend() {
    let matrix = Mat::from_fn(2, 2, |i, j| if i == j { 1.0 } else { 2.0 });
    let (values, vectors) = symmetric_eigen(matrix.as_ref()).unwrap();
    assert!((values[0] + 1.0).abs() < 1e-14 && (values[1] - 3.0).abs() < 1e-14);
    assert!((vectors[(0, 0)] * vectors[(1, 0)] + 0.5).abs() < 1e-14);
    assert!(symmetric_eigen(Mat::full(2, 2, f64::NAN).as_ref()).is_none());
}
