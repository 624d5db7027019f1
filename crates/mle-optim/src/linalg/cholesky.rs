//! The Cholesky factorisation, which takes a large diagonal block first.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatRef, Par};

use super::{SMALL, Symmetric, add_multiple, dot, from_root, product};

/// A diagonal block with fewer rows than this is not worth setting apart.
const LEAST_APART: usize = 64;

/// The Cholesky factorisation of a symmetric positive definite matrix.
///
/// The matrix is first scaled to a unit diagonal, so the units of its rows do not matter. A long
/// run of rows that are zero among themselves, such as a factor's levels, is eliminated first. That
/// costs next to nothing, and leaves only the other rows to factorise.
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// One over the square root of each diagonal entry.
    scale: Vec<f64>,
    /// The rows of the diagonal block, if any.
    apart: Vec<usize>,
    others: Vec<usize>,
    /// The scaled matrix's entries in the other rows and that block's columns.
    links: Mat<f64>,
    /// The factor of what the block leaves of the other rows. Only the lower triangle has meaning.
    lower: Mat<f64>,
}

impl Cholesky {
    /// Factorises `matrix`, reading its lower triangle.
    /// `None` unless it is square, finite and positive definite.
    pub fn new(matrix: MatRef<'_, f64>) -> Option<Self> {
        Self::of_signed(matrix, 1.0)
    }

    /// Factorises minus `matrix`: for a Hessian at a maximum.
    pub fn of_negated(matrix: MatRef<'_, f64>) -> Option<Self> {
        Self::of_signed(matrix, -1.0)
    }

    /// Factorises `factor * matrix`, taking first the rows that it has apart.
    /// `None` unless that is finite and positive definite.
    pub fn of_scaled(matrix: &Symmetric, factor: f64) -> Option<Self> {
        match matrix.split() {
            (apart, _) if apart.is_empty() => Self::of_signed(matrix.border(), factor),
            (apart, others) => Self::of_entries(apart, others, |i, j| factor * matrix[(i, j)]),
        }
    }

    fn of_signed(matrix: MatRef<'_, f64>, sign: f64) -> Option<Self> {
        let n = Some(matrix.nrows()).filter(|&n| n == matrix.ncols())?;
        let apart = diagonal_block(matrix);
        let others = (0..apart.start).chain(apart.end..n).collect();
        Self::of_entries(apart.collect(), others, |i, j| sign * matrix[(i, j)])
    }

    /// `lower_entry` is never asked for one above the diagonal.
    fn of_entries(
        apart: Vec<usize>,
        others: Vec<usize>,
        lower_entry: impl Fn(usize, usize) -> f64,
    ) -> Option<Self> {
        let count = others.len();
        let scale: Vec<f64> = (0..count + apart.len())
            .map(|i| lower_entry(i, i).sqrt().recip())
            .collect();
        if !scale.iter().all(|&s| s.is_finite() && s > 0.0) {
            return None;
        }
        let entry = |i: usize, j: usize| {
            lower_entry(i.max(j), i.min(j)) * scale[i.max(j)] * scale[i.min(j)]
        };
        let links = Mat::from_fn(count, apart.len(), |i, j| entry(others[i], apart[j]));
        let mut lower = Mat::from_fn(count, count, |i, j| {
            if i >= j {
                entry(others[i], others[j])
            } else {
                0.0
            }
        });
        if !apart.is_empty() {
            matmul(
                lower.as_mut(),
                Accum::Add,
                links.as_ref(),
                links.transpose(),
                -1.0,
                Par::Seq,
            );
        }
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(
            count,
            Par::Seq,
            Default::default(),
        ));
        cholesky_in_place(
            lower.as_mut(),
            Default::default(),
            Par::Seq,
            MemStack::new(&mut scratch),
            Default::default(),
        )
        .ok()?;
        Some(Self {
            scale,
            apart,
            others,
            links,
            lower,
        })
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
        assert_eq!(
            right.len(),
            self.dimension(),
            "the right-hand side must fit the matrix"
        );
        let [x, apart] = self.solve_lower(right);
        self.solve_upper(x, apart)
    }

    /// The transpose of the [`inverse_root`](Self::inverse_root) times a vector. For an information
    /// matrix and a gradient, its length is the standard error along that gradient.
    pub fn spread_along(&self, gradient: &[f64]) -> Vec<f64> {
        let [x, apart] = self.solve_lower(gradient);
        self.join(x, apart)
    }

    fn solve_lower(&self, right: &[f64]) -> [Vec<f64>; 2] {
        let [mut x, apart] = self.split(|row| right[row] * self.scale[row]);
        for (j, &solved) in apart.iter().enumerate() {
            add_multiple(&mut x, -solved, self.links.col_as_slice(j));
        }
        for j in 0..x.len() {
            let column = self.lower.col_as_slice(j);
            let solved = x[j] / column[j];
            x[j] = solved;
            add_multiple(&mut x[j + 1..], -solved, &column[j + 1..]);
        }
        [x, apart]
    }

    /// A vector's entries in the other rows and in those apart.
    fn split(&self, entry: impl Fn(usize) -> f64) -> [Vec<f64>; 2] {
        [&self.others, &self.apart].map(|rows| rows.iter().map(|&row| entry(row)).collect())
    }

    fn join(&self, others: Vec<f64>, apart: Vec<f64>) -> Vec<f64> {
        if apart.is_empty() {
            return others;
        }
        let mut whole = vec![0.0; self.dimension()];
        let rows = self.others.iter().chain(&self.apart);
        for (&row, entry) in rows.zip(others.into_iter().chain(apart)) {
            whole[row] = entry;
        }
        whole
    }

    fn solve_upper(&self, mut x: Vec<f64>, mut apart: Vec<f64>) -> Vec<f64> {
        for j in (0..x.len()).rev() {
            let column = self.lower.col_as_slice(j);
            x[j] = (x[j] - dot(&column[j + 1..], &x[j + 1..])) / column[j];
        }
        for (j, value) in apart.iter_mut().enumerate() {
            *value -= dot(self.links.col_as_slice(j), &x);
        }
        let mut x = self.join(x, apart);
        x.iter_mut().zip(&self.scale).for_each(|(x, s)| *x *= s);
        x
    }

    /// The [`inverse_root`](Self::inverse_root) times a vector, without forming the root.
    pub fn unwhiten(&self, whitened: &[f64]) -> Vec<f64> {
        let [x, apart] = self.split(|row| whitened[row]);
        self.solve_upper(x, apart)
    }

    /// The inverse of [`unwhiten`](Self::unwhiten).
    pub fn whiten(&self, vector: &[f64]) -> Vec<f64> {
        let [x, mut apart] = self.split(|row| vector[row] / self.scale[row]);
        for (j, value) in apart.iter_mut().enumerate() {
            *value += dot(self.links.col_as_slice(j), &x);
        }
        let others = (0..x.len()).map(|j| dot(&self.lower.col_as_slice(j)[j..], &x[j..]));
        self.join(others.collect(), apart)
    }

    /// The inverse of the matrix, exactly symmetric.
    pub fn inverse(&self) -> Mat<f64> {
        from_root(self.inverse_root().as_ref())
    }

    /// An `R` with `R R'` equal to the inverse of the matrix. It need not be triangular.
    pub fn inverse_root(&self) -> Mat<f64> {
        let (lone, others) = self.inverse_root_in_parts();
        if lone.is_empty() {
            return others;
        }
        let mut root = Mat::zeros(self.dimension(), self.dimension());
        for (row, entry) in lone {
            root[(row, row)] = entry;
        }
        for (from, &to) in self.others.iter().enumerate() {
            root.col_mut(to).copy_from(others.col(from));
        }
        root
    }

    /// The [`inverse_root`](Self::inverse_root) without its zeros: the position and entry of each
    /// column that has only one on the diagonal, and the other columns in order.
    pub fn inverse_root_in_parts(&self) -> (Vec<(usize, f64)>, Mat<f64>) {
        let count = self.others.len();
        let lone = self.apart.iter().map(|&row| (row, self.scale[row]));
        let mut columns = Mat::zeros(self.dimension(), count);
        if count <= SMALL {
            for (j, &own) in self.others.iter().enumerate() {
                let [unit, zeros] = self.split(|row| f64::from(row == own));
                let column = self.solve_upper(unit, zeros);
                columns.col_as_slice_mut(j).copy_from_slice(&column);
            }
            return (lone.collect(), columns);
        }
        let mut inverse = Mat::zeros(count, count);
        invert_lower_triangular(
            inverse.as_mut().transpose_mut(),
            self.lower.as_ref(),
            Par::Seq,
        );
        let linked = -product(self.links.transpose(), inverse.as_ref());
        for j in 0..count {
            let entries = inverse.col_as_slice(j).iter().chain(linked.col_as_slice(j));
            for (&row, entry) in self.others.iter().chain(&self.apart).zip(entries) {
                columns[(row, j)] = entry * self.scale[row];
            }
        }
        (lone.collect(), columns)
    }

    /// The logarithm of the matrix's determinant.
    pub fn log_determinant(&self) -> f64 {
        self.pivots().map(f64::ln).sum::<f64>()
            - 2.0 * self.scale.iter().map(|s| s.ln()).sum::<f64>()
    }

    /// The smallest share of a diagonal entry that the rows eliminated before it leave unexplained:
    /// 1 for a diagonal matrix, near 0 for a nearly singular one.
    pub fn smallest_pivot(&self) -> f64 {
        self.pivots().fold(1.0, f64::min)
    }

    fn pivots(&self) -> impl Iterator<Item = f64> {
        (0..self.lower.nrows()).map(|i| self.lower[(i, i)].powi(2))
    }
}

/// The longest run of rows that are zero among themselves, if it is worth setting apart.
fn diagonal_block(matrix: MatRef<'_, f64>) -> Range<usize> {
    let (n, mut longest, mut start) = (matrix.nrows(), 0..0, 0);
    while start + LEAST_APART <= n {
        let (mut end, mut limit) = (start, n);
        while end < limit {
            limit = (end + 1..limit)
                .find(|&row| matrix[(row, end)] != 0.0)
                .unwrap_or(limit);
            end += 1;
        }
        if end - start >= LEAST_APART.max(longest.len()) {
            longest = start..end;
        }
        start = end;
    }
    longest
}
