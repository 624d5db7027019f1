//! The expected information, from a family's own density.
//!
//! It is the sum over rows of the expected outer product of the score, where the expectation runs
//! over every observation that the row could have had.

use std::ops::Range;

use mle_dist::{Data, Likelihood, Observation, Order, Point, Role};
use mle_expr::{BLOCK_ROWS, Graph, Machine, Program};
use mle_optim::linalg::Symmetric;
use rayon::prelude::*;

use crate::Error;
use crate::progress::Task;
use crate::row_sum::compact;

const TASK_ROWS: usize = 1024;

/// None where the model defines no expectation. The `rows` are those of the likelihood, or ones like them.
pub(super) fn expected_information(
    likelihood: &Likelihood<'_>,
    rows: &mle_dist::Rows<'_>,
    values: &[f64],
) -> Result<Option<Symmetric>, Error> {
    let mut parts = over_outcomes(likelihood, rows, values)?.map(Some);
    if parts.is_none() {
        rows.for_each_part(|sample, _| {
            let own = over_possibilities(&likelihood.over(sample.clone()), values);
            parts = Some(match parts.take() {
                Some(earlier) => earlier.zip(own).map(|(earlier, own)| earlier + own),
                None => own,
            });
        })?;
    }
    Ok(parts.flatten().filter(Symmetric::is_finite))
}

/// The role of a column that is added to a sample.
pub(super) fn added_column(index: usize) -> Role {
    Role::scratch("information", index)
}

/// For categories: one pass for each, which needs no memory however many predictors there are.
fn over_outcomes(
    likelihood: &Likelihood<'_>,
    rows: &mle_dist::Rows<'_>,
    values: &[f64],
) -> Result<Option<Symmetric>, Error> {
    let (sample, family, graph) = (rows.pattern(), likelihood.family(), Graph::new());
    let (row, zero) = (sample.row(&graph), graph.constant(0.0));
    let log_density =
        |outcome: usize| family.log_density(&row.with_response(graph.constant(outcome as f64)));
    let is_one_trial =
        family.roles().contains(&Role::Trials) && row.column(&Role::Trials).is_none();
    let probabilities = match family.probabilities(&row) {
        Some(each) if !sample.shape().outcomes.is_empty() => each,
        _ if is_one_trial => Vec::from_iter((0..2).map(|own| log_density(own).exp())),
        _ => return Ok(None),
    };
    let parts = probabilities
        .into_iter()
        .enumerate()
        .map(|(outcome, probability)| {
            let scores = log_density(outcome).gradient(row.all_predictors());
            let product = |a: usize, b: usize| {
                probability
                    .gt(0.0)
                    .select(probability * scores[a] * scores[b], 0.0)
            };
            let kernel = sample.kernel_of_parts(zero, Order::Hessian, |_| zero, product);
            compact::total_over(rows, &kernel, values).map(|own| own.hessian)
        });
    parts.reduce(|sum, part| Ok(sum? + part?)).transpose()
}

/// For numbers: each row's expected products of scores by its few predictors become columns, which
/// one pass then spreads over the parameters.
fn over_possibilities(likelihood: &Likelihood<'_>, values: &[f64]) -> Option<Symmetric> {
    let (mut joined, graph) = (likelihood.sample().clone(), Graph::new());
    for (pair, column) in expected_by_rows(likelihood, values)?
        .into_iter()
        .enumerate()
    {
        joined = joined.with_column(added_column(pair), column);
    }
    let (row, zero) = (joined.row(&graph), graph.constant(0.0));
    let product = |a: usize, b: usize| {
        row.column(&added_column(b * (b + 1) / 2 + a))
            .unwrap_or(zero)
    };
    let kernel = joined.kernel_of_parts(zero, Order::Hessian, |_| zero, product);
    Some(compact::total(&joined, &kernel, values).hessian)
}

/// Each row's information about each pair of its predictors, in the order of a packed lower triangle.
pub(crate) fn expected_by_rows(
    likelihood: &Likelihood<'_>,
    values: &[f64],
) -> Option<Vec<Vec<f64>>> {
    let (sample, graph) = (likelihood.sample(), Graph::new());
    let row = sample.row(&graph);
    let log_density = likelihood.family().log_density(&row);
    let scores: Vec<_> = row
        .all_predictors()
        .iter()
        .map(|&by| log_density.derivative(by))
        .collect();
    let rows = Rows {
        likelihood,
        predictors: sample.evaluate(row.all_predictors(), values),
        scores: &Program::compile(&scores, |_| false),
        pairs: &Vec::from_iter((0..scores.len()).flat_map(|b| (0..=b).map(move |a| (a, b)))),
    };
    if let Some(varying) = rows.only_varying() {
        let at = |points: &[f64]| {
            let alike = rows.predictors.iter().map(|own| vec![own[0]; points.len()]);
            let mut predictors = Vec::from_iter(alike);
            predictors[varying] = points.to_vec();
            Rows { predictors, ..rows }.expected_products(0..points.len())
        };
        // A product's size is bounded by its two squares.
        let square = |own: usize| own * (own + 3) / 2;
        let size = |at: &[f64], pair: usize| {
            let (a, b) = rows.pairs[pair];
            (at[square(a)] * at[square(b)]).sqrt()
        };
        return super::tabulated::in_rows(&rows.predictors[varying], &at, &size);
    }

    let task = Task::new("expected information", sample.rows());
    let part = |first: usize| {
        task.advance(TASK_ROWS);
        rows.expected_products(first..sample.rows().min(first + TASK_ROWS))
    };
    let firsts: Vec<_> = (0..sample.rows()).step_by(TASK_ROWS).collect();
    let mut parts: Vec<_> = if firsts.len() > 1 {
        firsts.into_par_iter().map(part).collect::<Option<_>>()?
    } else {
        vec![part(0)?]
    };

    let column = |pair: usize| {
        Vec::from_iter(
            parts
                .iter_mut()
                .flat_map(|part| std::mem::take(&mut part[pair])),
        )
    };
    Some((0..rows.pairs.len()).map(column).collect())
}

struct Rows<'l, 'a> {
    likelihood: &'l Likelihood<'a>,
    predictors: Vec<Vec<f64>>,
    /// The derivative of the log-density by each predictor.
    scores: &'l Program,
    pairs: &'l [(usize, usize)],
}

/// One possible observation of a row.
struct Node {
    row: usize,
    observation: Observation,
    weight: f64,
}

impl Rows<'_, '_> {
    /// The one predictor in which the rows differ, if they do in nothing else but their responses.
    fn only_varying(&self) -> Option<usize> {
        let sample = self.likelihood.sample();
        let is_column = |role: &Role| matches!(sample.column(role), Some(Data::Column(_)));
        let mut given = sample
            .shape()
            .roles
            .iter()
            .filter(|&own| *own != Role::Response);
        let varies = |own: &Vec<f64>| own.iter().any(|&value| value != own[0]);
        let mut varying = (0..self.predictors.len()).filter(|&own| varies(&self.predictors[own]));
        let first = varying.next().unwrap_or(0);
        (varying.next().is_none() && !given.any(is_column)).then_some(first)
    }

    /// For each pair of predictors, each of these rows' expected product of the two scores.
    fn expected_products(&self, rows: Range<usize>) -> Option<Vec<Vec<f64>>> {
        let (sample, mut machine) = (self.likelihood.sample(), self.scores.machine(|_| 0.0));
        let shape = sample.shape();
        let data: Vec<_> = shape
            .roles
            .iter()
            .filter_map(|role| sample.column(role))
            .collect();
        let mut sums = vec![vec![0.0; rows.len()]; self.pairs.len()];
        let (mut nodes, mut at, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows.clone() {
            at.splice(.., self.predictors.iter().map(|values| values[row]));
            columns.splice(.., data.iter().map(|data| data.at(row)));
            let point = Point {
                shape,
                all_predictors: &at,
                columns: &columns,
            };
            for (observation, weight) in self.likelihood.family().possibilities(&point)? {
                nodes.push(Node {
                    row,
                    observation,
                    weight,
                });
                if nodes.len() == BLOCK_ROWS {
                    self.add(&mut machine, &mut nodes, rows.start, &mut sums);
                }
            }
        }
        self.add(&mut machine, &mut nodes, rows.start, &mut sums);
        Some(sums)
    }

    /// Runs a block of nodes through the vector code, and moves them into their rows' sums.
    fn add(
        &self,
        machine: &mut Machine<'_>,
        nodes: &mut Vec<Node>,
        first_row: usize,
        sums: &mut [Vec<f64>],
    ) {
        let sample = self.likelihood.sample();
        machine.columns(|input, block| {
            let slots = block.iter_mut().zip(nodes.iter());
            match input
                .checked_sub(self.predictors.len())
                .map(|index| &sample.shape().roles[index])
            {
                None => slots.for_each(|(slot, node)| *slot = self.predictors[input][node.row]),
                Some(role) => {
                    let data = sample.column(role);
                    for (slot, node) in slots {
                        let given = || data.map_or(f64::NAN, |data| data.at(node.row));
                        *slot = node.observation.column(role).unwrap_or_else(given);
                    }
                }
            }
        });
        machine.run(nodes.len());
        for (&(a, b), sums) in self.pairs.iter().zip(sums) {
            let products = machine.output(a).iter().zip(machine.output(b).iter());
            for (node, (a, b)) in nodes
                .iter()
                .zip(products)
                .filter(|(node, _)| node.weight > 0.0)
            {
                sums[node.row - first_row] += node.weight * a * b;
            }
        }
        nodes.clear();
    }
}
