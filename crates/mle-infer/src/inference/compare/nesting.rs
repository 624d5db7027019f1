//! Whether one model is a special case of another.
//!
//! Names cannot tell: `x + I(x^2)` lies within `poly(x, 3)`. So the smaller model's predictors are
//! computed at a point chosen at random, and least squares shows whether the larger can match them.
//! Where the families declare no relation, `mimic` tries to match the log-densities themselves.

use mle_dist::{DEFAULT_SEED, Likelihood, Order, Regressors, Role, Sample, SpecialCase, stream};
use mle_expr::{Expr, Graph};
use mle_optim::Objective;
use mle_optim::linalg::{Cholesky, add_multiple};
use rand::RngExt;

use super::{Reference, mimic};
use crate::Estimate;
use crate::estimate::problem::Problem;
use crate::inference::expected::added_column;

/// Each coordinate moves a predictor by about one, and a match misses by less than the root of this.
const MATCHED: f64 = 1e-12;

/// A model as it was specified, and its estimate.
pub(super) struct Specification<'m> {
    pub(super) problem: Problem<'m>,
    pub(super) estimate: &'m Estimate,
}

/// The working likelihood of a model that is compared.
pub(super) fn rows_of<'p>(problem: &'p Problem<'_>) -> &'p Likelihood<'p> {
    problem
        .resident()
        .expect("models are compared by their rows in memory")
}

/// Numbers of either sign and about one in size, in no particular relation to each other.
pub(super) fn arbitrary() -> impl Iterator<Item = f64> {
    let mut rng = stream(DEFAULT_SEED, 0);
    std::iter::repeat_with(move || {
        rng.random_range(0.5..1.0) * if rng.random() { 1.0 } else { -1.0 }
    })
}

impl Specification<'_> {
    pub(super) fn dimension(&self) -> usize {
        self.problem.dimension()
    }

    /// If `large` contains this model, the distribution of their likelihood ratio.
    pub(super) fn within(&self, large: &Self) -> Option<Reference> {
        let (own, other) = (
            rows_of(&self.problem).family(),
            rows_of(&large.problem).family(),
        );
        let declared = if own.name() == other.name() {
            Some(SpecialCase::of(""))
        } else {
            other
                .special_cases()
                .into_iter()
                .find(|case| case.family == own.name())
        };
        declared
            .and_then(|case| by_predictors(&self.problem, &large.problem, &case))
            .or_else(|| mimic::by_densities(self, large))
    }
}

pub(super) fn by_predictors(
    small: &Problem<'_>,
    large: &Problem<'_>,
    case: &SpecialCase,
) -> Option<Reference> {
    let (own, other) = (rows_of(small).sample(), rows_of(large).sample());
    let total_weight = own
        .weights()
        .map_or(own.rows() as f64, |weights| weights.iter().sum());
    let sizes = small
        .space
        .free()
        .iter()
        .map(|&index| small.basis.size(index).recip());
    let coordinates: Vec<_> = sizes
        .zip(arbitrary())
        .map(|(size, amount)| {
            if size.is_finite() {
                size * amount
            } else {
                amount
            }
        })
        .collect();
    let point = small.space.point(&coordinates);
    let graph = Graph::new();
    let given = own.evaluate(&identified(small, own, &graph), &point);

    // What each of the larger model's predictors must be.
    let (equations, own_equations) = (large.working.equations(), small.working.equations());
    let (mut joined, mut edges) = (other.clone(), Vec::new());
    for predictor in 0..other.predictors() {
        let name = equations[other.equation_of(predictor)].name.as_str();
        let rank = (0..predictor)
            .filter(|&earlier| other.equation_of(earlier) == other.equation_of(predictor))
            .count();
        let (source, multiple) = case.source_of(name);
        let counterpart = (0..own.predictors())
            .filter(|&index| own_equations[own.equation_of(index)].name == source)
            .nth(rank);
        joined = match (case.value_of(name), counterpart) {
            // An equation that can be moved by a constant can be moved to its edge.
            (Some(value), _) if value.is_infinite() => {
                edges.push(predictor);
                let offset = other.offset_of(predictor);
                let moved: Vec<_> = (0..other.rows())
                    .map(|row| 0.75_f64.sqrt() + offset.map_or(0.0, |offset| offset[row]))
                    .collect();
                joined.with_column(added_column(predictor), moved)
            }
            (None, Some(index)) => joined.with_column(
                added_column(predictor),
                given[index]
                    .iter()
                    .map(|value| multiple * value)
                    .collect::<Vec<_>>(),
            ),
            (value, _) => joined.with_column(added_column(predictor), value.unwrap_or(0.0)),
        };
    }
    let is_carried = |own: &mle_dist::Equation| {
        equations
            .iter()
            .any(|other| case.source_of(&other.name).0 == own.name)
    };
    if !own_equations.iter().all(is_carried) {
        return None;
    }
    let matched = least_squares(large, &joined, total_weight)?;

    if edges.is_empty() {
        // Equal predictors prove nothing if the families, limits or trials differ after all.
        let (ours, theirs) = (
            rows_of(small).row_values(&point),
            rows_of(large).row_values(&matched),
        );
        let mut pairs = ours
            .iter()
            .zip(theirs)
            .filter(|(ours, _)| ours.is_finite())
            .peekable();
        pairs.peek()?;
        return pairs
            .all(|(ours, theirs)| (ours - theirs).abs() <= 1e-4 * (1.0 + ours.abs()))
            .then_some(Reference::ChiSquared);
    }
    let trials = |sample: &Sample<'_>, row| {
        sample
            .column(&Role::Trials)
            .map_or(1.0, |trials| trials.at(row))
    };
    let free_in = |&predictor: &usize| {
        other
            .parameters_of(predictor)
            .iter()
            .filter(|index| large.space.free().contains(index))
            .count()
    };
    match edges.len() {
        _ if (0..own.rows()).any(|row| trials(own, row) != trials(other, row)) => None,
        _ if edges.iter().any(|edge| free_in(edge) > 1) => Some(Reference::Unknown),
        1 => Some(Reference::Mixture),
        _ => Some(Reference::MixtureBound),
    }
}

/// The predictors as far as they matter: with cut points, a shift that is common to all does not.
fn identified<'g>(
    problem: &Problem<'_>,
    sample: &'g Sample<'_>,
    graph: &'g Graph,
) -> Vec<Expr<'g>> {
    let (equations, row) = (problem.working.equations(), sample.row(graph));
    let is_cut = |predictor| {
        matches!(
            equations[sample.equation_of(predictor)].regressors,
            Regressors::CutPoints(_)
        )
    };
    let first_cut = (0..sample.predictors()).find(|&predictor| is_cut(predictor));
    let shifted = |(index, &predictor): (usize, &Expr<'g>)| match first_cut {
        Some(cut) if index == 0 || is_cut(index) => predictor - row.all_predictors()[cut],
        _ => predictor,
    };
    row.all_predictors()
        .iter()
        .enumerate()
        .map(shifted)
        .collect()
}

/// The working parameters at which every predictor equals its target column, if there are any.
fn least_squares(
    problem: &Problem<'_>,
    joined: &Sample<'_>,
    total_weight: f64,
) -> Option<Vec<f64>> {
    let graph = Graph::new();
    let (row, mut squares) = (joined.row(&graph), graph.constant(0.0));
    for (index, predictor) in identified(problem, joined, &graph).into_iter().enumerate() {
        let square = (predictor - row.column(&added_column(index))?).square();
        squares = squares
            + rows_of(problem)
                .family()
                .informs(&row, index)
                .map_or(square, |informs| informs.select(square, 0.0));
    }
    let mut coordinates = vec![0.0; problem.dimension()];
    let (second, first) = (
        joined.kernel(squares, Order::Hessian),
        joined.kernel(squares, Order::Gradient),
    );
    let at = problem.reduce(joined.total(&second, &problem.space.point(&coordinates)));
    let (factor, mut gradient) = (Cholesky::new(at.hessian.as_ref())?, at.gradient);
    // The second step mends the rounding of the first.
    for _ in 0..2 {
        add_multiple(&mut coordinates, -1.0, &factor.solve(&gradient));
        let point = problem.space.point(&coordinates);
        let at = joined.total(&first, &point);
        if at.value < MATCHED * total_weight {
            return Some(point);
        }
        gradient = problem.space.gradient(&at.gradient);
    }
    None
}
