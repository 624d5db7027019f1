//! The vector loops of a pass. Every slice is a whole number of vectors long.

use mle_expr::Block;
use pulp::Simd;

use super::stage::Panel;

/// How many columns one loop takes at a time.
pub(super) const GROUP: usize = 4;

#[inline(always)]
fn vectors<S: Simd>(values: &[f64], count: usize) -> &[S::f64s] {
    &S::as_simd_f64s(values).0[..count]
}

/// `N` of a panel's columns as vectors, from `first` on.
#[inline(always)]
fn columns<'p, S: Simd, const N: usize>(
    panel: &'p Panel<'_, '_>,
    first: usize,
    count: usize,
) -> [&'p [S::f64s]; N] {
    let mut group = [&[][..]; N];
    for (index, column) in group.iter_mut().enumerate() {
        *column = vectors::<S>(panel.column(first + index), count);
    }
    group
}

/// Runs `$body` for each group of up to `$most` of `$range`, with the group's size as a constant.
macro_rules! for_groups {
    ($first:ident in $range:expr, $size:ident up to $most:expr => $body:expr) => {{
        let range = $range;
        for $first in range.clone().step_by($most) {
            match (range.end - $first).min($most) {
                1 => {
                    const $size: usize = 1;
                    $body
                }
                2 => {
                    const $size: usize = 2;
                    $body
                }
                3 => {
                    const $size: usize = 3;
                    $body
                }
                _ => {
                    const $size: usize = 4;
                    $body
                }
            }
        }
    }};
}

/// Adds each of the panel's columns times its parameter to `target`.
#[inline(always)]
pub(super) fn add_columns<S: Simd>(
    simd: S,
    target: &mut [f64],
    panel: &Panel<'_, '_>,
    parameters: &[f64],
) {
    let target = S::as_mut_simd_f64s(target).0;
    for_groups!(first in 0..panel.width(), N up to GROUP => {
        let group = columns::<S, N>(panel, first, target.len());
        let mut multiples = [simd.splat_f64s(0.0); N];
        for (multiple, (parameter, _)) in multiples.iter_mut().zip(&panel.predictor.dense[first..]) {
            *multiple = simd.splat_f64s(parameters[*parameter]);
        }
        for (row, cell) in target.iter_mut().enumerate() {
            let mut sum = *cell;
            for (column, multiple) in group.iter().zip(multiples) {
                sum = simd.mul_add_e_f64s(column[row], multiple, sum);
            }
            *cell = sum;
        }
    });
}

/// The sum of `values`.
#[inline(always)]
pub(super) fn sum<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let mut total = simd.splat_f64s(0.0);
    for &vector in S::as_simd_f64s(values).0 {
        total = simd.add_f64s(total, vector);
    }
    simd.reduce_sum_f64s(total)
}

/// Adds the dot product of `weights` with each of the panel's columns to `sums`.
#[inline(always)]
pub(super) fn add_dots<S: Simd>(simd: S, sums: &mut [f64], weights: &[f64], panel: &Panel<'_, '_>) {
    let weights = S::as_simd_f64s(weights).0;
    for_groups!(first in 0..panel.width(), N up to GROUP => {
        add_tile(simd, &mut sums[first..], 0, [weights], columns::<S, N>(panel, first, weights.len()));
    });
}

/// Adds `left' diag(weights) right` to `sums`, which has a row for each of `left`'s columns. If the
/// product is `symmetric`, only the entries on and above the diagonal are complete.
#[inline(always)]
pub(super) fn add_cross<S: Simd>(
    simd: S,
    sums: &mut [f64],
    weights: &[f64],
    [left, right]: [&Panel<'_, '_>; 2],
    symmetric: bool,
    weighted: &mut [Block],
) {
    let weights = S::as_simd_f64s(weights).0;
    let (count, stride) = (weights.len(), right.width());
    // A tile's sums and operands must fit in the registers.
    let tile_width = if S::REGISTER_COUNT >= 32 { GROUP } else { 2 };
    let right: Vec<_> = (0..stride)
        .map(|index| vectors::<S>(right.column(index), count))
        .collect();
    for_groups!(top in 0..left.width(), M up to GROUP => {
        let mut rows = [&[][..]; M];
        for ((row, buffer), column) in rows.iter_mut().zip(&mut *weighted).zip(columns::<S, M>(left, top, count)) {
            let buffer = &mut S::as_mut_simd_f64s(&mut buffer[..]).0[..count];
            for ((cell, &weight), &value) in buffer.iter_mut().zip(weights).zip(column) {
                *cell = simd.mul_f64s(weight, value);
            }
            *row = buffer;
        }
        for_groups!(first in if symmetric { top } else { 0 }..stride, N up to tile_width => {
            let group = *right[first..].first_chunk::<N>().expect("the group is within the range");
            add_tile(simd, &mut sums[top * stride + first..], stride, rows, group);
        });
    });
}

/// Adds the `M` by `N` dot products of two groups of columns, held in registers, to `sums`.
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "constant bounds are what unrolls the loops"
)]
fn add_tile<S: Simd, const M: usize, const N: usize>(
    simd: S,
    sums: &mut [f64],
    stride: usize,
    left: [&[S::f64s]; M],
    right: [&[S::f64s]; N],
) {
    let count = left[0].len();
    assert!(
        left.iter()
            .chain(&right)
            .all(|column| column.len() == count)
    );
    let mut tile = [[simd.splat_f64s(0.0); N]; M];
    for row in 0..count {
        for j in 0..N {
            let value = right[j][row];
            for i in 0..M {
                tile[i][j] = simd.mul_add_e_f64s(left[i][row], value, tile[i][j]);
            }
        }
    }
    for i in 0..M {
        let sums = &mut sums[i * stride..][..N];
        for j in 0..N {
            sums[j] += simd.reduce_sum_f64s(tile[i][j]);
        }
    }
}

/// Adds `a * b` to `sum` in each row, and what rounding took from both steps to `lost`.
#[inline(always)]
pub(super) fn add_products_exactly<S: Simd>(
    simd: S,
    sum: &mut Block,
    lost: &mut Block,
    a: &Block,
    b: &Block,
) {
    let targets = S::as_mut_simd_f64s(&mut sum[..])
        .0
        .iter_mut()
        .zip(S::as_mut_simd_f64s(&mut lost[..]).0);
    let factors = S::as_simd_f64s(&a[..])
        .0
        .iter()
        .zip(S::as_simd_f64s(&b[..]).0);
    for ((sum, lost), (&a, &b)) in targets.zip(factors) {
        let product = simd.mul_f64s(a, b);
        let product_error = simd.mul_add_f64s(a, b, simd.neg_f64s(product));
        let total = simd.add_f64s(*sum, product);
        let added = simd.sub_f64s(total, *sum);
        let sum_error = simd.add_f64s(
            simd.sub_f64s(*sum, simd.sub_f64s(total, added)),
            simd.sub_f64s(product, added),
        );
        *lost = simd.add_f64s(*lost, simd.add_f64s(product_error, sum_error));
        *sum = total;
    }
}

/// Adds each row of the panel, times its weight, to the row of `sums` that its code names.
#[inline(always)]
pub(super) fn scatter_columns(
    sums: &mut [f64],
    codes: &[u32],
    weights: &[f64],
    panel: &Panel<'_, '_>,
) {
    let (count, stride) = (codes.len(), panel.width());
    for_groups!(first in 0..stride, N up to GROUP => {
        let group: [_; N] = std::array::from_fn(|index| &panel.column(first + index)[..count]);
        for (row, (&code, weight)) in codes.iter().zip(weights).enumerate() {
            // Gathered first, the terms are added as one vector.
            let terms = group.map(|column| weight * column[row]);
            let cells = sums[code as usize * stride + first..].first_chunk_mut::<N>();
            let cells = cells.expect("each code has a row of sums");
            *cells = std::array::from_fn(|index| cells[index] + terms[index]);
        }
    });
}
