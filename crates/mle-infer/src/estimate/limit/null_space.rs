//! The null space of cross products.

use faer::Mat;
use mle_optim::linalg::{Symmetric, add_multiple, dot, product};

use crate::vector::unit;

/// A squared pivot below this is rounding error in the cross products.
const UNRESOLVED: f64 = 1e-11;

/// A basis for the steps that `products` do not see, in these `units`. Each step comes with the
/// coordinate in which it is 1 and the others are 0.
pub(crate) fn null_space(products: &Symmetric, units: &[f64]) -> Vec<(usize, Vec<f64>)> {
    let entry = |i: usize, j: usize| products[(i, j)] / (units[i] * units[j]);
    // The levels of a wide factor are eliminated first, which leaves a small matrix.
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
    let steps = by_largest_pivot(&rest).into_iter().map(whole);
    steps.chain(unseen.into_iter().map(alone)).collect()
}

/// The same for a dense matrix, by Cholesky's method with the largest pivot first.
fn by_largest_pivot(products: &Mat<f64>) -> Vec<(usize, Vec<f64>)> {
    let count = products.nrows();
    let mut unexplained: Vec<_> = (0..count).map(|i| products[(i, i)]).collect();
    let (mut left, mut pivots): (Vec<_>, Vec<_>) = ((0..count).collect(), Vec::new());
    let mut factor = vec![Vec::new(); count];
    while let Some(&pivot) = left
        .iter()
        .filter(|&&i| unexplained[i] > UNRESOLVED)
        .max_by(|&&a, &&b| unexplained[a].total_cmp(&unexplained[b]))
    {
        left.retain(|&i| i != pivot);
        let root = unexplained[pivot].sqrt();
        for &i in &left {
            let part = (products[(i, pivot)] - dot(&factor[i], &factor[pivot])) / root;
            factor[i].push(part);
            unexplained[i] -= part * part;
        }
        factor[pivot].push(root);
        pivots.push(pivot);
    }

    let step_of = |&own: &usize| {
        let (mut parts, mut step) = (factor[own].clone(), vec![0.0; count]);
        step[own] = 1.0;
        for (order, &pivot) in pivots.iter().enumerate().rev() {
            step[pivot] = -parts[order] / factor[pivot][order];
            add_multiple(&mut parts[..order], step[pivot], &factor[pivot]);
        }
        (own, step)
    };
    left.iter().map(step_of).collect()
}
