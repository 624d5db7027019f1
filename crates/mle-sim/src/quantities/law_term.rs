//! Quantities that only the response's distribution can give, such as its quantiles.
//!
//! They have no expression, so each is replaced by its Taylor polynomial in the predictors, whose
//! coefficients are found numerically and become columns of the sample. At the parameters of the
//! expansion the polynomial has the right value and derivatives, and the rest of the code need not
//! know the difference.

use mle_dist::law::Law;
use mle_dist::{Expr, Family, Graph, Order, Point, Role, Row, Sample, Shape};
use rayon::prelude::*;

/// How much probability a step of numerical differentiation should move.
const STEP: f64 = 2e-4;

const TASK_ROWS: usize = 2048;

/// A property of one row's distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LawTerm {
    Probability(f64),
    Cdf(f64),
    Survival(f64),
    Quantile(f64),
}

/// The inputs of every row as numbers, from which a family gives the row's distribution.
pub(super) struct Points<'s> {
    shape: &'s Shape,
    predictors: usize,
    inputs: Vec<Vec<f64>>,
}

/// The predictors of a row, then its columns.
pub(super) fn inputs<'g>(row: &Row<'g>) -> Vec<Expr<'g>> {
    let columns = row.shape().roles.iter().filter_map(|role| row.column(role));
    row.all_predictors()
        .iter()
        .copied()
        .chain(columns)
        .collect()
}

/// The distribution at a row's [`inputs`], unless a predictor is undefined.
pub(super) fn law_at(family: &dyn Family, shape: &Shape, inputs: &[f64]) -> Option<Box<dyn Law>> {
    let (all_predictors, columns) = inputs.split_at(inputs.len() - shape.roles.len());
    let point = Point {
        shape,
        all_predictors,
        columns,
    };
    (!all_predictors.iter().any(|x| x.is_nan())).then(|| family.law(&point))?
}

/// Whether `y` has a probability of its own and its neighbourhood has none, as a count does.
pub(super) fn is_isolated(law: &dyn Law, y: f64) -> bool {
    let (below, cdf) = (law.below(y), law.cdf(y));
    below < cdf && law.cdf(y - 0.25) == below && law.cdf(y + 0.25) == cdf
}

impl<'s> Points<'s> {
    pub(super) fn of(sample: &'s Sample<'_>, parameters: &[f64]) -> Self {
        let graph = Graph::new();
        Self {
            shape: sample.shape(),
            predictors: sample.predictors(),
            inputs: sample.evaluate(&inputs(&sample.row(&graph)), parameters),
        }
    }

    /// Has `fill` write `width` numbers for each row, given its inputs. Rows follow one another.
    pub(super) fn map(
        &self,
        width: usize,
        fill: impl Fn(&mut [f64], &mut [f64]) + Sync,
    ) -> Vec<f64> {
        let rows = self.inputs.first().map_or(0, Vec::len);
        let task = |(task, results): (usize, &mut [f64])| {
            let mut at = vec![0.0; self.inputs.len()];
            for (offset, result) in results.chunks_mut(width).enumerate() {
                for (value, input) in at.iter_mut().zip(&self.inputs) {
                    *value = input[task * TASK_ROWS + offset];
                }
                fill(&mut at, result);
            }
        };
        let mut results = vec![f64::NAN; rows * width];
        if rows > TASK_ROWS {
            results
                .par_chunks_mut(TASK_ROWS * width)
                .enumerate()
                .for_each(task);
        } else {
            task((0, &mut results));
        }
        results
    }
}

/// The predictors that each coefficient of the polynomial multiplies.
fn monomials(predictors: usize, order: Order) -> Vec<Vec<usize>> {
    let linear = (0..predictors).map(|a| vec![a]);
    let quadratic = (0..predictors).flat_map(|a| (a..predictors).map(move |b| vec![a, b]));
    let all = [Vec::new()].into_iter().chain(linear).chain(quadratic);
    all.filter(|monomial| monomial.len() <= order as usize)
        .collect()
}

impl LawTerm {
    fn of(self, law: &dyn Law) -> f64 {
        match self {
            Self::Probability(y) => law.cdf(y) - law.below(y),
            Self::Cdf(y) => law.cdf(y),
            Self::Survival(y) => 1.0 - law.cdf(y),
            Self::Quantile(p) => law.quantile(p),
        }
    }

    fn role(self, monomial: &[usize]) -> Role {
        Role::scratch("law", (self, monomial))
    }

    /// The polynomial, as far as the row has its coefficients.
    pub(super) fn polynomial<'g>(self, row: &Row<'g>) -> Expr<'g> {
        let predictors = row.all_predictors();
        // A predictor at its limit is infinite, and no longer moves anything.
        let departure = |index: &usize| {
            let predictor = predictors[*index];
            predictor
                .abs()
                .lt(f64::INFINITY)
                .select(predictor - predictor.frozen(), 0.0)
        };
        let monomials = monomials(predictors.len(), Order::Hessian);
        row.graph().sum(monomials.iter().filter_map(|monomial| {
            let coefficient = row.column(&self.role(monomial))?;
            Some(
                monomial
                    .iter()
                    .map(departure)
                    .fold(coefficient, |product, x| product * x),
            )
        }))
    }

    /// The polynomial's coefficients in every row, as columns.
    pub(super) fn coefficients(
        self,
        family: &dyn Family,
        points: &Points<'_>,
        order: Order,
    ) -> Vec<(Role, Vec<f64>)> {
        let monomials = monomials(points.predictors, order);
        let law = |at: &[f64]| law_at(family, points.shape, at);
        let all = points.map(monomials.len(), |at, coefficients| {
            let Some(here) = law(at) else { return };
            coefficients[0] = self.of(&*here);
            if order == Order::Value {
                return;
            }
            let steps = steps(&*here, at, points.predictors, &law);
            let (value, mut moved) = (coefficients[0], at.to_vec());
            let mut away = |moves: &[(usize, f64)]| {
                moved.copy_from_slice(at);
                moves
                    .iter()
                    .for_each(|&(index, sign)| moved[index] += sign * steps[index]);
                law(&moved).map_or(f64::NAN, |law| self.of(&*law))
            };
            for (coefficient, monomial) in coefficients.iter_mut().zip(&monomials).skip(1) {
                *coefficient = match monomial[..] {
                    [a] => (away(&[(a, 1.0)]) - away(&[(a, -1.0)])) / (2.0 * steps[a]),
                    [a, b] if a == b => {
                        (away(&[(a, 1.0)]) - 2.0 * value + away(&[(a, -1.0)]))
                            / (2.0 * steps[a].powi(2))
                    }
                    [a, b] => {
                        let mut across =
                            |sign| away(&[(a, sign), (b, 1.0)]) - away(&[(a, sign), (b, -1.0)]);
                        (across(1.0) - across(-1.0)) / (4.0 * steps[a] * steps[b])
                    }
                    _ => unreachable!("the polynomial is at most quadratic"),
                };
            }
        });
        let column = |index| {
            all.iter()
                .skip(index)
                .step_by(monomials.len())
                .copied()
                .collect()
        };
        let named = monomials.iter().enumerate();
        named
            .map(|(index, monomial)| (self.role(monomial), column(index)))
            .collect()
    }
}

/// For each predictor, a step that moves little probability, whatever the response's units.
fn steps(
    here: &dyn Law,
    at: &mut [f64],
    predictors: usize,
    law: &impl Fn(&[f64]) -> Option<Box<dyn Law>>,
) -> Vec<f64> {
    let marks = [0.2, 0.8]
        .map(|p| here.quantile(p))
        .map(|y| (y, here.cdf(y)));
    let size = |x: f64| if x.is_finite() { x.abs() } else { 0.0 };
    let mut step_of = |index: usize| {
        let start = at[index];
        let mut step = STEP * size(marks[1].0 - marks[0].0).max(size(start)).max(1.0);
        for _ in 0..8 {
            at[index] = start + step;
            let moved = law(at).map_or(1.0, |there| {
                let shift = |&(y, cdf): &(f64, f64)| (there.cdf(y) - cdf).abs();
                marks.iter().map(shift).fold(0.0, f64::max)
            });
            if moved <= 2.0 * STEP {
                break;
            }
            step *= STEP / moved;
        }
        at[index] = start;
        step
    };
    (0..predictors).map(&mut step_of).collect()
}
