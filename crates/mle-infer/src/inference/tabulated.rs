//! Dear, smooth functions of one number in each of many rows, by Chebyshev interpolation.
//!
//! The sorted numbers are halved until a polynomial passes its check, or so few are left that it
//! would save nothing.

use std::f64::consts::PI;

use rayon::prelude::*;

const DEGREE: usize = 16;
/// The error that a check allows, as a share of a value's size.
const TOLERANCE: f64 = 1e-10;
/// Fewer distinct numbers than this are evaluated as they are.
const FEWEST: usize = 8 * DEGREE;

/// Each function at each of some points, of which there are no more than the rows.
type Functions<'f> = &'f (dyn Fn(&[f64]) -> Option<Vec<Vec<f64>>> + Sync);
/// The size against which one function's error is judged, from all their values at a point.
type Size<'f> = &'f (dyn Fn(&[f64], usize) -> f64 + Sync);

/// Each function at each of the `numbers`.
pub(super) fn in_rows(numbers: &[f64], at: Functions<'_>, size: Size<'_>) -> Option<Vec<Vec<f64>>> {
    let mut sorted = Vec::from_iter(numbers.iter().copied().zip(0..));
    let order = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0);
    match sorted.len() > 1 << 15 {
        true => sorted.par_sort_unstable_by(order),
        false => sorted.sort_unstable_by(order),
    }
    let runs = || sorted.chunk_by(|a, b| a.0 == b.0);
    let distinct = Vec::from_iter(runs().map(|run| run[0].0));
    let spread = |values: Vec<f64>| {
        let mut column = vec![0.0; numbers.len()];
        for (run, value) in runs().zip(values) {
            run.iter().for_each(|&(_, row)| column[row] = value);
        }
        column
    };
    Some(over(&distinct, at, size)?.into_iter().map(spread).collect())
}

fn over(numbers: &[f64], at: Functions<'_>, size: Size<'_>) -> Option<Vec<Vec<f64>>> {
    if numbers.len() < FEWEST {
        return at(numbers);
    }
    let (low, high) = (numbers[0], numbers[numbers.len() - 1]);
    // The even points are the nodes, and the odd ones check them.
    let point =
        |index| low + 0.5 * (high - low) * (1.0 - (0.5 * PI * index as f64 / DEGREE as f64).cos());
    let points = Vec::from_iter((0..=2 * DEGREE).map(point));
    if let Some(values) = at(&points) {
        let is_close = |index: usize| {
            let (exact, shares) = (
                Vec::from_iter(values.iter().map(|own| own[index])),
                shares(&points, points[index]),
            );
            let error = |own: usize| (mixed(&shares, &values[own]) - exact[own]).abs();
            (0..exact.len()).all(|own| error(own) <= TOLERANCE * size(&exact, own))
        };
        if (1..2 * DEGREE).step_by(2).all(is_close) {
            let mut columns = vec![Vec::with_capacity(numbers.len()); values.len()];
            for shares in numbers.iter().map(|&number| shares(&points, number)) {
                (columns.iter_mut().zip(&values))
                    .for_each(|(own, values)| own.push(mixed(&shares, values)));
            }
            return Some(columns);
        }
    }
    let (left, right) = numbers.split_at(numbers.len() / 2);
    let (left, right) = match numbers.len() > 1 << 10 {
        true => rayon::join(|| over(left, at, size), || over(right, at, size)),
        false => (over(left, at, size), over(right, at, size)),
    };
    Some(Vec::from_iter(
        left?.into_iter().zip(right?).map(|(a, b)| [a, b].concat()),
    ))
}

/// The barycentric weight of each node at a number.
fn shares(points: &[f64], number: f64) -> [f64; DEGREE + 1] {
    let shares: [f64; DEGREE + 1] = std::array::from_fn(|node| {
        let weight = if node % DEGREE == 0 { 0.5 } else { 1.0 };
        (if node % 2 == 0 { weight } else { -weight }) / (number - points[2 * node])
    });
    match shares.iter().sum::<f64>().recip() {
        scale if scale.is_normal() => shares.map(|own| own * scale),
        _ => std::array::from_fn(|node| f64::from(number == points[2 * node])),
    }
}

fn mixed(shares: &[f64], values: &[f64]) -> f64 {
    (shares.iter().zip(values.iter().step_by(2)))
        .map(|(a, b)| a * b)
        .sum()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    #[test]
    fn a_function_with_a_kink_is_right_in_every_row_from_few_points() {
        let function = |x: f64| x.exp() + (x - 1.0).abs();
        let numbers =
            Vec::from_iter((0..20_000).map(|row| f64::from(row * 7919 % 15_000) / 1000.0 - 7.0));
        let count = AtomicUsize::new(0);
        let at = |points: &[f64]| {
            count.fetch_add(points.len(), Ordering::Relaxed);
            Some(vec![points.iter().map(|&x| function(x)).collect()])
        };
        let found = super::in_rows(&numbers, &at, &|values, _| values[0]).unwrap();
        for (&x, found) in numbers.iter().zip(&found[0]) {
            assert!((found / function(x) - 1.0).abs() < 1e-9, "{x}");
        }
        assert!(count.into_inner() < 1000);
    }
}
