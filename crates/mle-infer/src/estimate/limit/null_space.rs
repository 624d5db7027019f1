//! The null space of cross products.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{Mat, Par};
use mle_optim::linalg::{Symmetric, dot, product};

use crate::vector::unit;

/// A squared pivot below this is rounding error in the cross products.
const UNRESOLVED: f64 = 1e-11;

/// A basis for the steps that `products` do not see, in these `units`. Each step comes with the
/// coordinate in which it is 1 and the others are 0.
pub(crate) fn null_space(products: &Symmetric, units: &[f64]) -> Vec<(usize, Vec<f64>)> {
    let entry = |i: usize, j: usize| products[(i, j)] / (units[i] * units[j]);
    // The levels of a wide factor are eliminated first, which leaves a small Schur complement.
    let (levels, others) = products.split();
    let (seen, unseen): (Vec<_>, Vec<_>) = levels.iter().partition(|&&i| entry(i, i) > UNRESOLVED);
    let root = |level: usize| entry(level, level).sqrt();
    let links = Mat::from_fn(others.len(), seen.len(), |i, j| {
        entry(others[i], seen[j]) / root(seen[j])
    });
    let rest = Mat::from_fn(others.len(), others.len(), |i, j| {
        entry(others[i], others[j])
    }) - product(links.as_ref(), links.transpose());

    let whole = |(own, among_others): (usize, Vec<f64>)| {
        let mut step = vec![0.0; units.len()];
        for (&other, &value) in others.iter().zip(&among_others) {
            step[other] = value;
        }
        for (j, &level) in seen.iter().enumerate() {
            step[level] = -dot(links.col_as_slice(j), &among_others) / root(level);
        }
        (others[own], step)
    };
    let alone = |level: usize| (level, unit(level, units.len()));
    let steps = by_largest_pivot(rest).into_iter().map(whole);
    steps.chain(unseen.into_iter().map(alone)).collect()
}

/// The same for a dense matrix, by Cholesky's method with the largest pivot first.
fn by_largest_pivot(mut products: Mat<f64>) -> Vec<(usize, Vec<f64>)> {
    let count = products.nrows();
    // A diagonal entry that rounding has made negative is zero.
    (0..count).for_each(|i| products[(i, i)] = products[(i, i)].max(f64::MIN_POSITIVE));
    let (mut order, mut inverse) = (vec![0_usize; count], vec![0; count]);
    let room = cholesky_in_place_scratch::<usize, f64>(count, Par::Seq, Default::default());
    let factored = cholesky_in_place(
        products.as_mut(),
        &mut order,
        &mut inverse,
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(room)),
        Default::default(),
    );
    let Ok(rank) = factored.map(|(info, _)| info.rank) else {
        return Vec::new();
    };
    let lower = products;
    let rank = (0..rank)
        .take_while(|&i| lower[(i, i)].powi(2) > UNRESOLVED)
        .count();
    let step_of = |own: usize| {
        let mut step = unit(order[own], count);
        for j in (0..rank).rev() {
            let later: f64 = (j + 1..rank).map(|i| lower[(i, j)] * step[order[i]]).sum();
            step[order[j]] = -(lower[(own, j)] + later) / lower[(j, j)];
        }
        (order[own], step)
    };
    let mut steps: Vec<_> = (rank..count).map(step_of).collect();
    steps.sort_by_key(|&(own, _)| own);
    steps
}
