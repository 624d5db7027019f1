//! The Geweke-Hajivassiliou-Keane simulator of a multivariate normal probability.
//!
//! With independent standard normals `e`, the event `root e < bounds` is a chain of conditions on
//! one `e` at a time. Each point draws them in turn from within their bounds, and the product of
//! the conditional probabilities is an unbiased and smooth estimate.

use rand::Rng;

use crate::{Expr, Simulation, stream};

/// Below this bound `pnorm` is about to underflow, and a draw from under it would be infinite.
const LOWEST_BOUND: f64 = -36.0;
/// A bound that no standard normal exceeds, as far as a double can tell.
const NO_BOUND: f64 = 40.0;

/// The longest chain whose second derivatives can be written out. Each link more than doubles them.
pub(super) const MOST_WRITTEN: usize = 9;

/// The condition that `loadings . e < bound`.
pub(super) struct Condition<'g> {
    pub(super) loadings: Vec<Expr<'g>>,
    pub(super) bound: Expr<'g>,
    /// Where this is false, the condition is left out.
    pub(super) applies: Expr<'g>,
}

/// Scrambled Sobol points inside the unit cube, as one vector for each coordinate.
pub(super) fn points(simulation: Simulation, dimensions: usize) -> Vec<Vec<f64>> {
    // The generator gives the left ends of 2^23 cells, and zero is one of them.
    const HALF_CELL: f64 = 0.5 / (1 << 23) as f64;
    let seed = stream(simulation.seed, 0).next_u32();
    let coordinate = |dimension| {
        let at = |index| f64::from(sobol_burley::sample(index, dimension, seed)) + HALF_CELL;
        (0..simulation.draws as u32).map(at).collect()
    };
    (0..dimensions as u32).map(coordinate).collect()
}

/// The log of the probability that all conditions hold. There must be at least one, and their
/// loadings must be linearly independent.
pub(super) fn log_probability<'g>(
    conditions: Vec<Condition<'g>>,
    simulation: Simulation,
) -> Expr<'g> {
    let chain = triangular(conditions);
    let (first, graph) = (chain[0].bound, chain[0].bound.graph());
    let uniforms = graph.coordinates(points(simulation, chain.len() - 1));
    let (mut bound, mut draws, mut product) = (first, Vec::new(), graph.constant(1.0));
    for (link, uniform) in chain[1..].iter().zip(uniforms) {
        draws.push(draw(uniform, bound));
        let shifts = link.slopes.iter().zip(&draws);
        bound = shifts.fold(link.bound, |bound, (&slope, &draw)| bound - slope * draw);
        product = product * bound.pnorm();
    }
    first.log_pnorm() + product.average().ln()
}

/// A standard normal from under a bound.
pub(super) fn draw<'g>(uniform: Expr<'g>, bound: Expr<'g>) -> Expr<'g> {
    (uniform * bound.max(LOWEST_BOUND).pnorm()).qnorm()
}

/// The condition that the next normal is below `bound` less `slopes` times the earlier ones.
pub(super) struct Link<'g> {
    pub(super) bound: Expr<'g>,
    pub(super) slopes: Vec<Expr<'g>>,
}

/// Rotates the normals by Gram-Schmidt, so that each condition brings in one more of them.
pub(super) fn triangular(conditions: Vec<Condition<'_>>) -> Vec<Link<'_>> {
    let (mut chain, mut axes) = (Vec::new(), Vec::<Vec<Expr<'_>>>::new());
    let is_short = conditions.len() <= MOST_WRITTEN;
    for condition in conditions {
        let (mut left, graph) = (condition.loadings, condition.bound.graph());
        let mut slopes = Vec::new();
        for axis in &axes {
            let slope = graph.sum(left.iter().zip(axis).map(|(&a, &b)| a * b));
            left.iter_mut()
                .zip(axis)
                .for_each(|(a, &b)| *a = *a - slope * b);
            slopes.push(slope);
        }
        let shrink = 1.0 / graph.sum(left.iter().map(|a| a.square())).sqrt();
        axes.push(left.into_iter().map(|a| a * shrink).collect());
        let scaled = |value, otherwise: f64| {
            let value = condition.applies.select(shrink * value, otherwise);
            // In a long chain one derivative is cheaper than those by every slope.
            if is_short {
                value.intermediate()
            } else {
                value
            }
        };
        chain.push(Link {
            bound: scaled(condition.bound, NO_BOUND),
            slopes: slopes.into_iter().map(|slope| scaled(slope, 0.0)).collect(),
        });
    }
    chain
}
