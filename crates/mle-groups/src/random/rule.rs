//! The nodes and weights over which a group's effects are averaged.

use faer::Mat;
use mle_expr::{Graph, Input, WIDEST, evaluate};
use mle_optim::linalg::{Cholesky, symmetric_eigen};

/// A posterior's tails are those of the prior, and so heavier than its curvature says. Simulated
/// points are spread this much wider, or a few of them would carry enormous weights.
const SPREAD: f64 = 1.25;
/// About how many simulated points are made, over all the sets that the groups share out.
const SIMULATED_IN_ALL: usize = 1 << 16;

/// Points with weights that stand for a standard normal distribution.
#[derive(Clone, Debug)]
pub struct Nodes {
    /// Each coordinate of each point.
    pub points: Vec<Vec<f64>>,
    /// The log of each point's weight.
    pub log_weights: Vec<f64>,
}

impl Nodes {
    /// The product of Gauss-Hermite rules of `count` nodes, which is exact to degree `2 count - 1`.
    pub fn gauss_hermite(count: usize, dimension: usize) -> Self {
        let line = gauss_hermite(count);
        let node = |at: usize, axis: usize| line[at / count.pow(axis as u32) % count];
        let all = 0..count.pow(dimension as u32);
        let coordinate = |axis| all.clone().map(|at| node(at, axis).0).collect();
        let log_weight = |at| (0..dimension).map(|axis| node(at, axis).1).sum();
        Self {
            points: (0..dimension).map(coordinate).collect(),
            log_weights: all.clone().map(log_weight).collect(),
        }
    }

    /// The trapezoid rule in one dimension. It follows a sharp bend, such as that of a logit under
    /// a large variance, with fewer nodes than Gauss's rule does.
    pub fn evenly_spaced() -> Self {
        const STEP: f64 = 0.22;
        let points: Vec<_> = (-40..=40).map(|own| STEP * f64::from(own)).collect();
        let log_weight = |point: &f64| STEP.ln() - 0.5 * (point * point + mle_expr::LN_2PI);
        Self {
            log_weights: points.iter().map(log_weight).collect(),
            points: vec![points],
        }
    }

    /// Scrambled Sobol points with their mirror images, adjusted to be exact to the third degree.
    pub fn simulated(count: usize, dimension: usize, seed: u32) -> Self {
        let (graph, half) = (Graph::new(), count / 2);
        let coordinate = |axis: usize| {
            let uniform = |at| {
                f64::from(sobol_burley::sample(at, axis as u32, seed)) + 0.5 / f64::from(1 << 23)
            };
            let uniforms: Vec<_> = (0..half as u32).map(uniform).collect();
            let normal = SPREAD * graph.input(0).qnorm();
            evaluate(&[normal], &[Input::Column(&uniforms)], half).remove(0)
        };
        let drawn: Vec<_> = (0..dimension).map(coordinate).collect();
        let weight = |at: usize| {
            let square: f64 = drawn.iter().map(|own| own[at] * own[at]).sum();
            (-0.5 * square * (1.0 - SPREAD.powi(-2))).exp()
        };
        let weights: Vec<_> = (0..half).map(weight).collect();
        let total: f64 = weights.iter().sum();
        let moment = |a: usize, b: usize| {
            let products = weights.iter().zip(&drawn[a]).zip(&drawn[b]);
            products.map(|((w, a), b)| w * a * b).sum::<f64>() / total
        };
        // The symmetric root treats all axes alike.
        let moments = Mat::from_fn(dimension, dimension, moment);
        let whitening = Cholesky::new(moments.as_ref())
            .and_then(|_| symmetric_eigen(moments.as_ref()))
            .map_or_else(
                || Mat::identity(dimension, dimension),
                |(values, axes)| {
                    let entry =
                        |a, b, own: usize| axes[(a, own)] * axes[(b, own)] / values[own].sqrt();
                    Mat::from_fn(dimension, dimension, |a, b| {
                        (0..dimension).map(|own| entry(a, b, own)).sum::<f64>()
                    })
                },
            );
        let whitened = |axis: usize| {
            let one = |at: usize| {
                (0..dimension)
                    .map(|own| whitening[(axis, own)] * drawn[own][at])
                    .sum()
            };
            (0..half)
                .map(one)
                .flat_map(|own: f64| [own, -own])
                .collect()
        };
        let log_weights = weights.iter().flat_map(|own| [(0.5 * own / total).ln(); 2]);
        Self {
            points: (0..dimension).map(whitened).collect(),
            log_weights: log_weights.collect(),
        }
    }

    /// The number of points.
    pub fn count(&self) -> usize {
        self.log_weights.len()
    }
}

/// The nodes of one dimension, each with the log of its weight (Golub and Welsch).
fn gauss_hermite(count: usize) -> Vec<(f64, f64)> {
    let entry = |i: usize, j: usize| f64::from(i.abs_diff(j) == 1) * (i.max(j) as f64).sqrt();
    let roots = symmetric_eigen(Mat::from_fn(count, count, entry).as_ref());
    let roots = roots.map(|(values, _)| values).unwrap_or_default();
    // Eigenvectors would lose the small weights. The polynomials are damped to keep them in range.
    let log_weight = |node: f64| {
        let (mut before, mut last, mut squares) = (0.0, (-0.25 * node * node).exp(), 0.0);
        for degree in (0..count).map(|own| own as f64) {
            squares += last * last;
            (before, last) = (
                last,
                (node * last - degree.sqrt() * before) / (degree + 1.0).sqrt(),
            );
        }
        -squares.ln() - 0.5 * node * node
    };
    let symmetric = roots
        .iter()
        .zip(roots.iter().rev())
        .map(|(a, b)| 0.5 * (a - b));
    symmetric.map(|node| (node, log_weight(node))).collect()
}

/// How one grouping's effects are integrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// By a product of Gauss-Hermite rules, each of so many nodes.
    Quadrature(usize),
    /// By so many quasi-random points, which this seed scrambles.
    Simulation(usize, u32),
}

impl Rule {
    /// The number of points in so many dimensions.
    pub fn points(self, dimension: usize) -> usize {
        match self {
            Self::Quadrature(count) => count.saturating_pow(dimension as u32),
            Self::Simulation(count, _) => count,
        }
    }

    /// The sets of nodes, of which each group takes one so that errors of simulation cancel.
    ///
    /// Their weights are for a plain integral: they are divided by the normal density. Points of no
    /// weight fill the last vector if they are `padded`.
    pub(super) fn sets(self, dimension: usize, groups: usize, padded: bool) -> Vec<Nodes> {
        let mut sets = match self {
            Self::Quadrature(count) => vec![Nodes::gauss_hermite(count, dimension)],
            Self::Simulation(count, seed) => {
                let sets = (SIMULATED_IN_ALL / count).max(8).min(groups) as u32;
                let seed = |set: u32| seed.wrapping_mul(0x9e37_79b9).wrapping_add(set);
                (0..sets)
                    .map(|set| Nodes::simulated(count, dimension, seed(set)))
                    .collect()
            }
        };
        for set in &mut sets {
            let count = set
                .count()
                .next_multiple_of(if padded { WIDEST } else { 1 });
            for coordinate in &mut set.points {
                let pairs = set.log_weights.iter_mut().zip(&*coordinate);
                pairs.for_each(|(weight, own)| *weight += 0.5 * own * own);
                coordinate.resize(count, 0.0);
            }
            set.log_weights.resize(count, f64::NEG_INFINITY);
        }
        sets
    }
}
