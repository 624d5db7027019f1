//! The Hessian of a multinomial probit with many alternatives, whose expression would be too large.
//!
//! `chain` gives each chooser's derivatives by the coefficients of the simulator's chain. Those are
//! linear in the utilities, and their derivatives by the covariance are differences of exact gradients.

mod chain;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use mle_expr::{BLOCK_ROWS, Expr, Graph, InstructionSet, Program};
use rayon::prelude::*;

use self::chain::{of_point, of_row, pair, run};
use super::category::pick;
use super::{ghk, mprobit, utility};
use crate::{Row, Sample};

/// The most choosers in a task, and the tasks whose sums are held at once.
const TASK_ROWS: usize = 64;
const TASKS_AT_ONCE: usize = 16;
/// The step of the differences by the covariance's parameters, which leaves ten digits.
const STEP: f64 = 1e-5;

/// The `psi` for leads of 1, and the gradient of their weighted sum by the covariance's parameters.
/// Its inputs are a row's, and then those weights.
fn of_covariance(sample: &Sample<'_>) -> Program {
    let graph = Graph::new();
    let row = sample.row(&graph);
    let (first, count) = (utility::predictors(row.shape()), row.all_predictors().len());
    let mut conditions = mprobit::conditions(&row, row.response());
    conditions
        .iter_mut()
        .for_each(|own| own.bound = graph.constant(1.0));
    let chain = ghk::triangular(conditions).into_iter();
    let mut outputs =
        Vec::from_iter(chain.flat_map(|link| [link.bound].into_iter().chain(link.slopes)));
    let weights = (count + row.shape().roles.len()..).map(|own| graph.input(own));
    let sum = graph.sum(
        outputs
            .iter()
            .zip(weights)
            .map(|(&psi, weight)| psi * weight),
    );
    outputs.extend(sum.gradient_in_reverse(&row.all_predictors()[first..]));
    Program::compile(&outputs, |input| !(first..count).contains(&input))
}

/// Each link's lead: the chosen alternative's utility less its rival's, or `otherwise` without one.
fn leads<'g>(row: &Row<'g>, otherwise: f64) -> Vec<Expr<'g>> {
    let utilities = Vec::from_iter(utility::of(row.shape(), row.all_predictors()));
    let (chosen, offered) = (pick(row.response(), &utilities), utility::choice_set(row));
    let lead = |k| {
        let rival = |values: &[Expr<'g>]| mprobit::rival(row.response(), k, values);
        rival(&offered).select(chosen - rival(&utilities), otherwise)
    };
    (0..utilities.len() - 1).map(lead).collect()
}

/// What the tasks of one Hessian share.
struct Work {
    of_point: Program,
    of_covariance: Program,
    points: Vec<Vec<f64>>,
    /// Each of a row's predictors and columns, in each row.
    inputs: Vec<Vec<f64>>,
    leads: Vec<Vec<f64>>,
    /// For each parameter of the utilities, the leads' slopes by it.
    slopes: Vec<Vec<Vec<f64>>>,
    weights: Vec<f64>,
    /// The positions of the covariance among the predictors.
    entries: std::ops::Range<usize>,
}

/// The Hessian of a sample's simulated log-likelihood.
pub(super) fn of(sample: &Sample<'_>, at: &[f64]) -> Mat<f64> {
    let graph = Graph::new();
    let (row, shape, bare) = (sample.row(&graph), sample.shape(), sample.without_offsets());
    let (entries, links) = (
        utility::predictors(shape)..sample.predictors(),
        shape.outcomes.len() - 1,
    );
    let own = Vec::from_iter(entries.clone().map(|entry| sample.intercept_of(entry)));
    let others = Vec::from_iter((0..at.len()).filter(|&parameter| !own.contains(&Some(parameter))));
    let slopes = |&parameter: &usize| {
        let unit = Vec::from_iter((0..at.len()).map(|own| f64::from(own == parameter)));
        bare.evaluate(&leads(&row, 0.0), &unit)
    };
    let inputs = Vec::from_iter((0..entries.end + shape.roles.len()).map(|own| graph.input(own)));
    let weight = sample.weighted(graph.constant(1.0));
    let work = Work {
        of_point: of_point(links),
        of_covariance: of_covariance(sample),
        points: ghk::points(shape.simulation, links - 1),
        inputs: sample.evaluate(&inputs, at),
        leads: sample.evaluate(&leads(&row, 1.0), at),
        slopes: others.iter().map(slopes).collect(),
        weights: sample.evaluate(&[weight], at).remove(0),
        entries,
    };

    // Choosers with the same choice from the same set share their chain's slopes.
    let pattern = |row: usize| {
        work.inputs[work.entries.end..]
            .iter()
            .map(move |own| own[row].to_bits())
    };
    let mut rows = Vec::from_iter((0..sample.rows()).filter(|&row| work.weights[row] > 0.0));
    rows.sort_by(|&a, &b| pattern(a).cmp(pattern(b)));
    let alike = rows.chunk_by(|&a, &b| pattern(a).eq(pattern(b)));
    let tasks = Vec::from_iter(alike.flat_map(|own| own.chunks(TASK_ROWS)));
    let parameters = Vec::from_iter(others.into_iter().map(Some).chain(own));
    let (mut hessian, instructions) = (Mat::zeros(at.len(), at.len()), InstructionSet::current());
    for tasks in tasks.chunks(TASKS_AT_ONCE) {
        let sums: Vec<_> = (tasks.par_iter())
            .map(|rows| instructions.install(|| work.sum(rows)))
            .collect();
        for (sum, (j, column)) in sums
            .iter()
            .flat_map(|sum| parameters.iter().enumerate().map(move |own| (sum, own)))
        {
            for (i, row) in parameters.iter().enumerate() {
                if let Some(place) = row.zip(*column) {
                    hessian[place] += sum[(i, j)];
                }
            }
        }
    }
    hessian
}

fn product(left: faer::MatRef<'_, f64>, right: faer::MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut result, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}

impl Work {
    /// The Hessian of some choosers who are alike, by the utilities' parameters and then the covariance's.
    fn sum(&self, rows: &[usize]) -> Mat<f64> {
        let (links, width, free) = (self.leads.len(), self.slopes.len(), self.entries.len());
        let (count, mut gradient) = (pair(links, 0), vec![0.0; pair(links, 0)]);
        let unit = self.chain(rows[0], &gradient, 1);
        let mut machine = self.of_point.machine(|_| 0.0);
        let mut terms = Mat::zeros(BLOCK_ROWS, self.of_point.outputs());
        // By the utilities' parameters, and then by the `psi` of a unit lead.
        let mut sum = Mat::<f64>::zeros(width + count, width + count);
        for &row in rows {
            let mut scales = vec![1.0; count];
            (0..links).for_each(|k| scales[pair(k, 0)] = self.leads[k][row]);
            machine.set_scalars(|own| unit[(0, own)] * scales[own]);
            let ((slope, curvature), weight) = (
                of_row(&mut machine, &self.points, &mut terms),
                self.weights[row],
            );
            let moves = Mat::from_fn(links, width, |k, j| {
                unit[(0, pair(k, 0))] * self.slopes[j][k][row]
            });
            let of_bounds = Mat::from_fn(count, links, |i, k| weight * curvature[(i, pair(k, 0))]);
            let mixed = product(of_bounds.as_ref(), moves.as_ref());
            let of_leads = Mat::from_fn(links, width, |k, j| mixed[(pair(k, 0), j)]);
            let mut corner = sum.submatrix_mut(0, 0, width, width);
            corner += product(moves.transpose(), of_leads.as_ref());
            for j in 0..width {
                (0..count).for_each(|i| sum[(width + i, j)] += scales[i] * mixed[(i, j)]);
                for k in 0..links {
                    sum[(width + pair(k, 0), j)] +=
                        weight * slope[pair(k, 0)] * self.slopes[j][k][row];
                }
            }
            for j in 0..count {
                gradient[j] += weight * scales[j] * slope[j];
                (0..count).for_each(|i| {
                    sum[(width + i, width + j)] +=
                        weight * scales[i] * scales[j] * curvature[(i, j)]
                });
            }
        }
        let moved = self.chain(rows[0], &gradient, 1 + 2 * free);
        let difference = |output: usize, entry: usize| {
            (moved[(1 + 2 * entry, output)] - moved[(2 + 2 * entry, output)]) / (2.0 * STEP)
        };
        let jacobian = Mat::from_fn(count, free, difference);
        let by_entries = product(jacobian.transpose(), sum.subrows(width, count));
        let twice = product(by_entries.subcols(width, count), jacobian.as_ref());
        Mat::from_fn(width + free, width + free, |i, j| {
            match (i.max(j).checked_sub(width), i.min(j).checked_sub(width)) {
                (Some(a), Some(b)) => {
                    twice[(a, b)] + 0.5 * (difference(count + a, b) + difference(count + b, a))
                }
                (Some(a), None) => by_entries[(a, i.min(j))],
                _ => sum[(i.max(j), i.min(j))],
            }
        })
    }

    /// The outputs [of the covariance](of_covariance) for a row: first at its parameters, and then
    /// with each a step up and a step down, for so many points in all.
    fn chain(&self, row: usize, weights: &[f64], points: usize) -> Mat<f64> {
        let scalar = |own: usize| {
            self.inputs
                .get(own)
                .map_or_else(|| weights[own - self.inputs.len()], |all| all[row])
        };
        let (mut machine, mut outputs) = (
            self.of_covariance.machine(scalar),
            Mat::zeros(points, self.of_covariance.outputs()),
        );
        let entry = |own: usize, point: usize| {
            let is_moved = point > 0 && (point - 1) / 2 == own - self.entries.start;
            self.inputs[own][row] + f64::from(is_moved) * if point % 2 == 1 { STEP } else { -STEP }
        };
        for first in (0..points).step_by(BLOCK_ROWS) {
            run(
                &mut machine,
                first,
                BLOCK_ROWS.min(points - first),
                entry,
                &mut outputs,
                first,
            );
        }
        outputs
    }
}
