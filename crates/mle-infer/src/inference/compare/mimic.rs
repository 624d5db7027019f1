//! Nesting that no family declares: of custom likelihoods, or under another base category.
//!
//! A model contains another if it can give every row the same log-density, wherever the other's
//! parameters are. So those are put at an arbitrary point, and the larger model is fitted to the
//! resulting log-densities by Gauss-Newton. Only a nested model is matched to rounding error.

use mle_dist::{Kernel, Order, Sample};
use mle_expr::Graph;
use mle_optim::linalg::{Cholesky, product, symmetric_eigen};
use mle_optim::{Curvature, Newton, Objective, Optimizer, Search};

use super::Reference;
use super::nesting::{Specification, arbitrary, rows_of};
use crate::estimate::problem::Problem;
use crate::inference::expected::added_column;

/// The sum of squared misses in a match. The arbitrary point's own effect on that sum is about one.
const MATCHED: f64 = 1e-11;
const MOST_ROUNDS: usize = 20;

pub(super) fn by_densities(
    small: &Specification<'_>,
    large: &Specification<'_>,
) -> Option<Reference> {
    let mut point = small.home();
    let curvature = small.problem.outer_product(&point)?.hessian;
    let share = (point.len() as f64).sqrt().recip();
    for (index, (coordinate, amount)) in point.iter_mut().zip(arbitrary()).enumerate() {
        *coordinate += share * amount / (-curvature[(index, index)]).sqrt();
    }
    let densities = rows_of(&small.problem).row_values(&small.problem.space.point(&point));
    let misfit = Misfit::new(&large.problem, densities)?;

    let mut point = large.home();
    let (first, mut squares) = (misfit.curvature(&point), f64::INFINITY);
    let mut value = first.value;
    for _ in 0..MOST_ROUNDS {
        // A round ends when it can remove little more. If it has not halved the rest, none will.
        if -value > 0.5 * squares {
            return None;
        }
        squares = -value;
        let search = Search::from(point)
            .tolerance((1e-4 * squares).max(0.1 * MATCHED))
            .max_iterations(30);
        let outcome = Newton::default().maximize(&misfit, &search).ok()?;
        if -outcome.value < MATCHED {
            return Some(reference(
                &first,
                &outcome.curvature?,
                large.dimension() - small.dimension(),
            ));
        }
        (point, value) = (outcome.point, outcome.value);
    }
    None
}

/// A direction whose curvature has vanished has run to an edge, or is not identified there. Only
/// where it is the one extra parameter is it certain which.
fn reference(first: &Curvature, last: &Curvature, extra: usize) -> Reference {
    let relative = Cholesky::of_negated(first.hessian.as_ref()).and_then(|factor| {
        let root = factor.inverse_root();
        symmetric_eigen(
            product(
                product(root.transpose(), last.hessian.as_ref()).as_ref(),
                root.as_ref(),
            )
            .as_ref(),
        )
    });
    match relative.map(|(values, _)| values.iter().filter(|value| value.abs() < 1e-7).count()) {
        Some(0) => Reference::ChiSquared,
        Some(1) if extra == 1 => Reference::Mixture,
        _ => Reference::Unknown,
    }
}

impl Specification<'_> {
    /// The estimate's coordinates, or the family's start if the estimate is a limit.
    fn home(&self) -> Vec<f64> {
        if self.estimate.is_limit() {
            self.problem.start()
        } else {
            self.problem.coordinates(self.estimate.values())
        }
    }
}

/// Minus the sum of squared differences between a model's log-densities and given ones.
struct Misfit<'p, 'a> {
    problem: &'p Problem<'a>,
    joined: Sample<'p>,
    value: Kernel,
    gauss_newton: Kernel,
}

impl<'p, 'a> Misfit<'p, 'a> {
    fn new(problem: &'p Problem<'a>, densities: Vec<f64>) -> Option<Self> {
        let joined = rows_of(problem)
            .sample()
            .clone()
            .with_column(added_column(0), densities);
        let graph = Graph::new();
        let row = joined.row(&graph);
        let miss = rows_of(problem).family().log_density(&row) - row.column(&added_column(0))?;
        let slope = |predictor: usize| miss.derivative(row.all_predictors()[predictor]);
        let value = joined.kernel(-miss.square(), Order::Value);
        let gauss_newton = joined.kernel_of_parts(
            -miss.square(),
            Order::Hessian,
            |a| -2.0 * miss * slope(a),
            |a, b| -2.0 * slope(a) * slope(b),
        );
        Some(Self {
            problem,
            joined,
            value,
            gauss_newton,
        })
    }
}

impl Objective for Misfit<'_, '_> {
    fn dimension(&self) -> usize {
        self.problem.dimension()
    }

    fn value(&self, coordinates: &[f64]) -> f64 {
        self.joined
            .total(&self.value, &self.problem.space.point(coordinates))
            .value
    }

    fn curvature(&self, coordinates: &[f64]) -> Curvature {
        self.problem.reduce(
            self.joined
                .total(&self.gauss_newton, &self.problem.space.point(coordinates)),
        )
    }
}
