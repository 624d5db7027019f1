//! The dense tail of a factor. Sizes alone decide how it is split among threads, so their number
//! changes no digit. Only lower triangles are read or written.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::BlockStructure::{
    self, Rectangular, TriangularLower, TriangularUpper,
};
use faer::linalg::matmul::triangular::matmul;
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

/// A matrix with fewer rows than this is left to one thread.
const LEAST_SHARED: usize = 128;

/// A matrix, and which part of it counts.
type Operand<'m> = (MatRef<'m, f64>, BlockStructure);

fn add_product(
    target: MatMut<'_, f64>,
    part: BlockStructure,
    a: Operand<'_>,
    b: Operand<'_>,
    times: f64,
) {
    matmul(
        target,
        part,
        Accum::Add,
        a.0,
        a.1,
        b.0,
        b.1,
        times,
        Par::Seq,
    );
}

fn half(size: usize) -> usize {
    (size / 2).next_multiple_of(16).min(size)
}

/// Runs `work` on the upper and lower halves of some rows, with the position of each.
fn by_halves(rows: MatMut<'_, f64>, work: impl Fn(MatMut<'_, f64>, usize) + Sync) {
    let middle = half(rows.nrows());
    let (upper, lower) = rows.split_at_row_mut(middle);
    rayon::join(|| work(upper, 0), || work(lower, middle));
}

/// Adds `times * root * root'`.
fn add_square(target: MatMut<'_, f64>, root: MatRef<'_, f64>, times: f64) {
    let middle = half(root.nrows());
    let (first, _, between, second) = target.split_at_mut(middle, middle);
    let (upper, lower) = root.split_at_row(middle);
    let add = |target, part, a, b: MatRef<'_, f64>| {
        add_product(
            target,
            part,
            (a, Rectangular),
            (b.transpose(), Rectangular),
            times,
        );
    };
    rayon::join(
        || add(between, Rectangular, lower, upper),
        || {
            rayon::join(
                || add(first, TriangularLower, upper, upper),
                || add(second, TriangularLower, lower, lower),
            )
        },
    );
}

/// Replaces a matrix by its Cholesky factor, if it is positive definite.
pub(super) fn factor(matrix: MatMut<'_, f64>) -> Option<()> {
    let size = matrix.nrows();
    if size < LEAST_SHARED {
        let needed = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(needed);
        let stack = MemStack::new(&mut scratch);
        let done = cholesky_in_place(
            matrix,
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        );
        return done.ok().map(drop);
    }
    let (mut first, _, mut between, mut second) = matrix.split_at_mut(half(size), half(size));
    factor(first.rb_mut())?;
    let first = first.rb();
    by_halves(between.rb_mut(), |rows, _| {
        first.solve_lower_triangular_in_place(rows.transpose_mut());
    });
    add_square(second.rb_mut(), between.rb(), -1.0);
    factor(second)
}

/// Writes the inverse of the matrix whose factor this is.
pub(super) fn invert(
    factor: MatRef<'_, f64>,
    mut inverse: MatMut<'_, f64>,
    mut root: MatMut<'_, f64>,
) {
    invert_triangle(factor, root.as_mut(), inverse.as_mut());
    square_triangle(root.as_ref(), inverse.as_mut());
}

fn invert_triangle(lower: MatRef<'_, f64>, inverse: MatMut<'_, f64>, spare: MatMut<'_, f64>) {
    if lower.nrows() < LEAST_SHARED {
        return invert_lower_triangular(inverse, lower, Par::Seq);
    }
    let middle = half(lower.nrows());
    let (a, _, b, c) = lower.split_at(middle, middle);
    let (mut first, _, between, mut second) = inverse.split_at_mut(middle, middle);
    let (spare_first, _, mut product, spare_second) = spare.split_at_mut(middle, middle);
    rayon::join(
        || invert_triangle(a, first.rb_mut(), spare_first),
        || invert_triangle(c, second.rb_mut(), spare_second),
    );
    let (first, second) = (first.rb(), second.rb());
    by_halves(product.rb_mut(), |mut rows, at| {
        let own = (b.subrows(at, rows.nrows()), Rectangular);
        rows.fill(0.0);
        add_product(rows, Rectangular, own, (first, TriangularLower), 1.0);
    });
    let product = product.rb();
    by_halves(between.transpose_mut(), |mut columns, at| {
        let own = (product.subcols(at, columns.nrows()), Rectangular);
        columns.fill(0.0);
        add_product(
            columns.transpose_mut(),
            Rectangular,
            (second, TriangularLower),
            own,
            -1.0,
        );
    });
}

/// Writes `lower' * lower`.
fn square_triangle(lower: MatRef<'_, f64>, mut square: MatMut<'_, f64>) {
    if lower.nrows() < LEAST_SHARED {
        let upper = (lower.transpose(), TriangularUpper);
        square.fill(0.0);
        return add_product(
            square,
            TriangularLower,
            upper,
            (lower, TriangularLower),
            1.0,
        );
    }
    let middle = half(lower.nrows());
    let (a, _, b, c) = lower.split_at(middle, middle);
    let (mut first, _, between, second) = square.split_at_mut(middle, middle);
    rayon::join(
        || square_triangle(a, first.rb_mut()),
        || square_triangle(c, second),
    );
    add_square(first, b.transpose(), 1.0);
    by_halves(between.transpose_mut(), |mut columns, at| {
        let own = (b.subcols(at, columns.nrows()), Rectangular);
        columns.fill(0.0);
        add_product(
            columns.transpose_mut(),
            Rectangular,
            (c.transpose(), TriangularUpper),
            own,
            1.0,
        );
    });
}
