//! Each row's part of the information, applied to a direction in the parameters.

use std::ops::Range;

use mle_dist::{Data, Expr, Family, Graph, Order, Role, Sample};
use mle_optim::linalg::Symmetric;

use crate::Error;
use crate::row_sum::{RowSum, compact};

/// Rows that keep their fitted predictors as columns, so that the parameters of a pass are free to
/// be a direction.
pub(super) struct Curvature<'c, 'a> {
    pub(super) sample: Sample<'a>,
    family: &'c dyn Family,
    /// Whether each predictor has parameters.
    is_active: Vec<bool>,
}

/// What is done with some of the rows, given their positions.
pub(super) type Visit<'v> = &'v mut dyn FnMut(&Curvature<'_, '_>, Range<usize>);
/// A pass over some rows, in parts.
pub(super) type Parts<'p> = &'p dyn Fn(Visit<'_>) -> Result<(), Error>;

/// The passes over a model's rows at the working parameters `at`.
pub(super) fn passes<'p>(
    model: &'p RowSum<'_>,
    at: &'p [f64],
    repeats: bool,
) -> impl Fn(Visit<'_>) -> Result<(), Error> + 'p {
    let family = &**model.likelihood.family();
    let resident = (model.rows.resident()).map(|rows| Curvature::of(family, rows, at, repeats));
    move |visit| {
        Ok(model.rows.for_each_part(|part, rows| match &resident {
            Some(all) => visit(all, rows),
            None => visit(&Curvature::of(family, part, at, repeats), rows),
        })?)
    }
}

fn fitted(predictor: usize) -> Role {
    Role::scratch("shortfall", 1 + predictor)
}

fn weight() -> Role {
    Role::scratch("shortfall", 0)
}

impl<'c, 'a> Curvature<'c, 'a> {
    /// If the weights count `repeats` that are independent, the square of a row's part is the sum
    /// of their squares.
    fn of(family: &'c dyn Family, rows: &Sample<'a>, at: &[f64], repeats: bool) -> Self {
        let graph = Graph::new();
        let weights = match rows.weights() {
            None => Data::Scalar(1.0),
            Some(weights) if repeats => Vec::from_iter(weights.iter().map(|w| w.sqrt())).into(),
            Some(weights) => Data::Column(weights.clone()),
        };
        let mut sample = rows.without_offsets().with_weights(None);
        let values = rows.evaluate(rows.row(&graph).all_predictors(), at);
        for (predictor, values) in values.into_iter().enumerate() {
            let data = match values.split_first() {
                Some((&first, rest)) if rest.iter().all(|&x| x == first) => Data::Scalar(first),
                _ => values.into(),
            };
            sample = sample.with_column(fitted(predictor), data);
        }
        Self {
            is_active: (0..rows.predictors())
                .map(|own| !rows.parameters_of(own).is_empty())
                .collect(),
            sample: sample.with_column(weight(), weights),
            family,
        }
    }

    /// The row's information about its predictors, times their change; and that times the change.
    fn products<'g>(&'g self, graph: &'g Graph) -> (Vec<Expr<'g>>, Expr<'g>) {
        let row = self.sample.row(graph);
        let column = |role| row.column(&role).expect("the column was added");
        let (changes, weight) = (row.all_predictors(), column(weight()));
        let at: Vec<_> = (0..changes.len()).map(|own| column(fitted(own))).collect();
        let density = self.family.log_density(&row.with_predictors(&at));
        let active = || (0..at.len()).filter(|&own| self.is_active[own]);
        let slope = graph.sum(active().map(|own| density.derivative(at[own]) * changes[own]));
        let product = |own: usize| match self.is_active[own] {
            true => weight.select(-weight * slope.derivative(at[own]), 0.0),
            false => graph.constant(0.0),
        };
        let products: Vec<_> = (0..at.len()).map(product).collect();
        let form = graph.sum(active().map(|own| products[own] * changes[own]));
        (products, form)
    }

    /// The multipliers of each predictor's columns that give each row's `H_i d`.
    pub(super) fn times(&self, direction: &[f64]) -> Vec<Vec<f64>> {
        (self.sample).evaluate(&self.products(&Graph::new()).0, direction)
    }

    /// Each row's `d' H_i d`.
    pub(super) fn along(&self, direction: &[f64]) -> Vec<f64> {
        let graph = Graph::new();
        (self.sample.evaluate(&[self.products(&graph).1], direction)).remove(0)
    }

    /// The sum over the rows of the mean fourth power of `d' H_i d` over these directions.
    pub(super) fn fourth_powers(&self, directions: &[Vec<f64>]) -> f64 {
        let graph = Graph::new();
        let fourth = self.products(&graph).1.square().square();
        let sums = self.sample.sums_at_each(&[fourth], directions);
        sums.iter().map(|sum| sum[0]).sum::<f64>() / directions.len() as f64
    }

    /// The sum of the outer products of the rows' `H_i d`.
    pub(super) fn outer_products(&self, direction: &[f64]) -> Symmetric {
        let graph = Graph::new();
        let (products, zero) = (self.products(&graph).0, graph.constant(0.0));
        let pair = |a: usize, b: usize| products[a] * products[b];
        let kernel = (self.sample).kernel_of_parts(zero, Order::Hessian, |_| zero, pair);
        compact::total(&self.sample, &kernel, direction).hessian
    }

    /// For each row, 1 + the position of the one among the parameters `levels` that it depends on,
    /// or 0 if there is none.
    pub(super) fn levels_of_rows(&self, levels: &[usize]) -> Vec<u32> {
        let graph = Graph::new();
        let row = self.sample.row(&graph);
        let size = graph.sum(row.all_predictors().iter().map(|own| own.abs()));
        let sizes = |value: fn(usize) -> f64| {
            let mut parameters = vec![0.0; self.sample.parameters()];
            for (position, &level) in levels.iter().enumerate() {
                parameters[level] = value(position);
            }
            self.sample.evaluate(&[size], &parameters).remove(0)
        };
        let (numbered, plain) = (sizes(|position| position as f64 + 1.0), sizes(|_| 1.0));
        let ratios = numbered.into_iter().zip(plain);
        ratios
            .map(|(a, b)| if b > 0.0 { (a / b).round() as u32 } else { 0 })
            .collect()
    }
}
