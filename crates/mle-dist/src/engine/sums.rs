//! The running sums of a pass, stored by their structure so that a wide factor stays cheap.

use std::ops::Range;

use mle_expr::{Block, WIDEST};
use pulp::Simd;

use super::products::{self, GROUP};
use super::stage::Stage;
use super::{Assemble, Kernel, Order, Sample, Totals};
use crate::design::Coded;

/// Some of a predictor's columns.
#[derive(Clone, Copy, PartialEq)]
enum Columns {
    Dense { predictor: usize },
    Coded { predictor: usize, factor: usize },
}

/// One stretch of the sums: a kernel output times one or two sets of columns.
#[derive(Clone)]
struct Product {
    output: usize,
    left: Columns,
    /// None in the gradient. A factor is on the right only if one is on the left too.
    right: Option<Columns>,
    /// The two sides have the same columns, or the same codes.
    matched: bool,
    cells: Range<usize>,
}

/// Where each sum lives. The first cells are the values.
pub(super) struct Layout<'s, 'a> {
    sample: &'s Sample<'a>,
    order: Order,
    values: usize,
    products: Vec<Product>,
    pub(super) cells: usize,
}

/// The blocks of working memory that adding a block needs.
pub(super) const SCRATCH_BLOCKS: usize = 2 + GROUP;

impl<'s, 'a> Layout<'s, 'a> {
    pub(super) fn new(sample: &'s Sample<'a>, kernel: &Kernel) -> Self {
        let mut layout = Self {
            sample,
            order: kernel.order,
            products: Vec::new(),
            values: kernel.values,
            cells: kernel.values,
        };
        let sets = |predictor: usize| {
            let of = &sample.predictors[predictor];
            let coded = (0..of.coded.len()).map(move |factor| Columns::Coded { predictor, factor });
            coded.chain((!of.dense.is_empty()).then_some(Columns::Dense { predictor }))
        };
        for (output, &predictor) in (1..).zip(&kernel.first) {
            sets(predictor).for_each(|left| layout.push(output, left, None));
        }
        for (output, &(a, b)) in (1 + kernel.first.len()..).zip(&kernel.second) {
            for (position, left) in sets(a).enumerate() {
                for right in sets(b).skip(if a == b { position } else { 0 }) {
                    match (left, right) {
                        (Columns::Dense { .. }, Columns::Coded { .. }) => {
                            layout.push(output, right, Some(left))
                        }
                        (Columns::Dense { .. }, _) if layout.span(right) == 1 => {
                            layout.push(output, right, Some(left))
                        }
                        _ => layout.push(output, left, Some(right)),
                    }
                }
            }
        }
        layout
    }

    /// The same layout for other rows of the same model.
    pub(super) fn over<'t, 'b>(&self, sample: &'t Sample<'b>) -> Layout<'t, 'b> {
        Layout {
            sample,
            order: self.order,
            values: self.values,
            products: self.products.clone(),
            cells: self.cells,
        }
    }

    /// The sums of a value that is the same in each of so many rows.
    pub(super) fn of_constant(&self, value: f64, rows: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.cells];
        sums[0] = value * rows as f64;
        sums
    }

    /// About the work of adding a row's second derivatives.
    pub(super) fn row_work(&self) -> usize {
        let work = |product: &Product| match (product.left, product.right?) {
            (Columns::Dense { .. }, _) => Some(product.cells.len() / 8),
            (_, right @ Columns::Dense { .. }) => Some(4 * self.span(right)),
            _ => Some(8),
        };
        self.products.iter().filter_map(work).sum()
    }

    fn push(&mut self, output: usize, left: Columns, right: Option<Columns>) {
        let predictors = &self.sample.predictors;
        let matched =
            right.is_some_and(
                |right| match (left, right, self.factor(left), self.factor(right)) {
                    (Columns::Dense { predictor: a }, Columns::Dense { predictor: b }, ..) => {
                        a == b || predictors[a].shares_dense_with(&predictors[b])
                    }
                    (.., Some(a), Some(b)) => a.width == b.width && a.codes.same_as(&b.codes),
                    _ => false,
                },
            );
        let diagonal = matched && self.factor(left).is_some();
        let size = self.span(left)
            * right
                .filter(|_| !diagonal)
                .map_or(1, |right| self.span(right));
        self.products.push(Product {
            output,
            left,
            right,
            matched,
            cells: self.cells..self.cells + size,
        });
        self.cells += size;
    }

    fn factor(&self, columns: Columns) -> Option<&'s Coded<'a>> {
        match columns {
            Columns::Dense { .. } => None,
            Columns::Coded { predictor, factor } => {
                Some(&self.sample.predictors[predictor].coded[factor].1)
            }
        }
    }

    /// The cells along one side. A factor has a spare one for its base level, which saves a branch.
    fn span(&self, columns: Columns) -> usize {
        match columns {
            Columns::Dense { predictor } => self.sample.predictors[predictor].dense.len(),
            Columns::Coded { predictor, factor } => {
                self.sample.predictors[predictor].coded[factor].1.width + 1
            }
        }
    }

    /// The parameter of each cell along one side, but the spare.
    fn parameters(&self, columns: Columns) -> Vec<usize> {
        match columns {
            Columns::Dense { predictor } => self.sample.predictors[predictor]
                .dense
                .iter()
                .map(|(parameter, _)| *parameter)
                .collect(),
            Columns::Coded { predictor, factor } => {
                let (first, coded) = &self.sample.predictors[predictor].coded[factor];
                (*first..first + coded.width).collect()
            }
        }
    }

    /// Adds the block on which `stage` has just run.
    #[inline(always)]
    pub(super) fn add_block<S: Simd>(
        &self,
        simd: S,
        sums: &mut [f64],
        stage: &mut Stage<'_, '_>,
        rows: &Range<usize>,
        scratch: &mut [Block],
    ) {
        let [padded, scaled, weighted @ ..] = scratch else {
            unreachable!("there are SCRATCH_BLOCKS");
        };
        for (output, sum) in sums[..self.values].iter_mut().enumerate() {
            let values = zero_padded(stage.machine.output(output), rows.len(), padded);
            *sum += products::sum(simd, values);
        }
        for product in &self.products {
            for side in [Some(product.left), product.right] {
                if let Some(Columns::Dense { predictor }) = side {
                    stage.panels[predictor].load(simd, rows);
                }
            }
            let (sums, panels) = (&mut sums[product.cells.clone()], &stage.panels);
            let weights = zero_padded(stage.machine.output(product.output), rows.len(), padded);
            match (product.left, product.right) {
                (Columns::Dense { predictor }, None) => {
                    products::add_dots(simd, sums, weights, &panels[predictor])
                }
                (Columns::Dense { predictor: a }, Some(Columns::Dense { predictor: b })) => {
                    products::add_cross(
                        simd,
                        sums,
                        weights,
                        [&panels[a], &panels[b]],
                        product.matched,
                        weighted,
                    );
                }
                (left, right) => {
                    let factor = self.factor(left).expect("a factor is on the left");
                    let other = right.and_then(|right| self.factor(right));
                    let (codes, weights) = (
                        &factor.codes[rows.clone()],
                        times_values(weights, [Some(factor), other], rows, scaled),
                    );
                    match (right, other.filter(|_| !product.matched)) {
                        (Some(Columns::Dense { predictor }), _) => {
                            products::scatter_columns(sums, codes, weights, &panels[predictor])
                        }
                        (_, Some(other)) => {
                            for ((&a, &b), weight) in
                                codes.iter().zip(&other.codes[rows.clone()]).zip(weights)
                            {
                                sums[a as usize * (other.width + 1) + b as usize] += weight;
                            }
                        }
                        _ => codes
                            .iter()
                            .zip(weights)
                            .for_each(|(&code, weight)| sums[code as usize] += weight),
                    }
                }
            }
        }
    }

    /// Moves each sum to its place in the gradient and the Hessian.
    pub(super) fn totals<Matrix: Assemble>(&self, sums: &[f64]) -> Totals<Matrix> {
        let size = |order| {
            if self.order >= order {
                self.sample.parameters()
            } else {
                0
            }
        };
        let mut gradient = vec![0.0; size(Order::Gradient)];
        let mut hessian = match size(Order::Hessian) {
            0 => Matrix::zeros(0, &[]),
            size => Matrix::zeros(size, &self.sample.levels_apart()),
        };
        for product in &self.products {
            let (cells, rows) = (&sums[product.cells.clone()], self.parameters(product.left));
            let Some(right) = product.right else {
                rows.iter()
                    .zip(cells)
                    .for_each(|(&row, cell)| gradient[row] += cell);
                continue;
            };
            let (columns, stride) = (self.parameters(right), self.span(right));
            let diagonal = product.matched && self.factor(right).is_some();
            for (i, &row) in rows.iter().enumerate() {
                for j in if diagonal { i..i + 1 } else { 0..columns.len() } {
                    let cell = match product.matched {
                        true if diagonal => cells[i],
                        true => cells[i.min(j) * stride + i.max(j)],
                        false => cells[i * stride + j],
                    };
                    hessian.add(row, columns[j], cell);
                    // Only a set's product with itself already holds its own mirror image.
                    if product.left != right {
                        hessian.add(columns[j], row, cell);
                    }
                }
            }
        }
        Totals {
            value: sums[0],
            gradient,
            hessian,
        }
    }
}

/// The first `rows` of `output`, followed by zeros up to a whole number of vectors.
#[inline(always)]
fn zero_padded<'b>(output: &'b Block, rows: usize, buffer: &'b mut Block) -> &'b [f64] {
    if rows.is_multiple_of(WIDEST) {
        return &output[..rows];
    }
    let buffer = &mut buffer[..rows.next_multiple_of(WIDEST)];
    buffer[..rows].copy_from_slice(&output[..rows]);
    buffer[rows..].fill(0.0);
    buffer
}

/// `weights` times the values that the factors carry, if they carry any.
#[inline(always)]
fn times_values<'b>(
    weights: &'b [f64],
    factors: [Option<&Coded<'_>>; 2],
    rows: &Range<usize>,
    buffer: &'b mut Block,
) -> &'b [f64] {
    let carried = factors.map(|factor| factor?.values.as_deref());
    if carried.iter().all(Option::is_none) {
        return weights;
    }
    let buffer = &mut buffer[..weights.len()];
    buffer.copy_from_slice(weights);
    for values in carried.into_iter().flatten() {
        buffer
            .iter_mut()
            .zip(&values[rows.clone()])
            .for_each(|(cell, value)| *cell *= value);
    }
    buffer
}
