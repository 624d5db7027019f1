//! The delta-method standard error of a function in every row, without a matrix of gradients.
//!
//! A row's gradient `g` gives the variance `|g' R|²`, where `R` is a root of the covariance. `R` is
//! first rotated so that the dense columns' parameters fill only its leading columns. What is left
//! concerns wide factors alone, of which a row uses one level each, so it is a small quadratic form.

use std::ops::Range;

use faer::{Mat, MatRef};
use mle_expr::{BLOCK_ROWS, Block, Expr, InstructionSet, WIDEST};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Sample;
use super::stage::Stage;

const TASK_ROWS: usize = 64 * BLOCK_ROWS;

/// A root of the covariance, rotated and split.
struct SplitRoot {
    leading: Mat<f64>,
    /// The covariance that the leading columns leave; empty if there is no wide factor.
    rest: Mat<f64>,
}

impl SplitRoot {
    fn new(sample: &Sample<'_>, active: &[usize], root: MatRef<'_, f64>) -> Self {
        let predictors = || active.iter().map(|&index| &sample.predictors[index]);
        let mut dense: Vec<_> = predictors()
            .flat_map(|predictor| predictor.dense.iter().map(|(parameter, _)| *parameter))
            .collect();
        dense.sort_unstable();
        dense.dedup();
        let is_coded = predictors().any(|predictor| !predictor.coded.is_empty());
        // With very many levels, a pass for each column costs less than their square.
        if is_coded && sample.rows() * (dense.len() + 2) < root.nrows().pow(2) {
            let (leading, rest) = (root.to_owned(), Mat::new());
            return Self { leading, rest };
        }
        let rotation = match dense.len().min(root.ncols()) {
            0 => Mat::zeros(root.ncols(), 0),
            _ => Mat::from_fn(root.ncols(), dense.len(), |i, j| root[(dense[j], i)])
                .qr()
                .compute_thin_Q(),
        };
        let (leading, mut rest) = (root * &rotation, Mat::new());
        if is_coded {
            let residual = root - &leading * rotation.transpose();
            rest = &residual * residual.transpose();
        }
        Self { leading, rest }
    }
}

impl Sample<'_> {
    /// The standard error of an expression in each row, by the delta method. `root` times its own
    /// transpose is the covariance of the parameters.
    pub fn std_errors(
        &self,
        value: Expr<'_>,
        parameters: &[f64],
        root: MatRef<'_, f64>,
    ) -> Vec<f64> {
        let slopes = value.gradient(self.row(value.graph()).all_predictors());
        let (active, slopes): (Vec<_>, Vec<_>) = (slopes.into_iter().enumerate())
            .filter(|(_, slope)| !slope.is_zero())
            .unzip();
        let (program, root) = (self.compile(&slopes), SplitRoot::new(self, &active, root));
        let instructions = InstructionSet::current();
        let task = |(task, errors): (usize, &mut [f64])| {
            instructions.dispatch(Spread {
                stage: Stage::new(self, &program, parameters),
                active: &active,
                root: &root,
                first_block: task * (TASK_ROWS / BLOCK_ROWS),
                errors,
            });
        };
        let mut errors = vec![0.0; self.rows()];
        if errors.len() > TASK_ROWS {
            errors.par_chunks_mut(TASK_ROWS).enumerate().for_each(task);
        } else {
            task((0, &mut errors));
        }
        errors
    }
}

struct Spread<'r, 's, 'a> {
    /// Its outputs are the derivatives by the `active` predictors.
    stage: Stage<'s, 'a>,
    active: &'r [usize],
    root: &'r SplitRoot,
    first_block: usize,
    errors: &'r mut [f64],
}

impl WithSimd for Spread<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self {
            mut stage,
            active,
            root,
            first_block,
            errors,
        } = self;
        let [mut terms, mut along] = [const { Block::filled(0.0) }; 2];
        for (done, variances) in errors.chunks_mut(BLOCK_ROWS).enumerate() {
            let rows = stage.run(simd, first_block + done);
            let padded = rows.len().next_multiple_of(WIDEST);
            for &predictor in active {
                stage.panels[predictor].load(simd, &rows);
            }
            for column in 0..root.leading.ncols() {
                along.fill(0.0);
                for (output, &predictor) in active.iter().enumerate() {
                    terms.fill(0.0);
                    let direction = root.leading.col_as_slice(column);
                    stage.panels[predictor].add_terms(simd, direction, &mut terms[..padded]);
                    let slopes = stage.machine.output(output);
                    for row in 0..BLOCK_ROWS {
                        along[row] += slopes[row] * terms[row];
                    }
                }
                for (variance, along) in variances.iter_mut().zip(&along[..]) {
                    *variance += along * along;
                }
            }
            if root.rest.nrows() > 0 {
                add_wide_factors(&stage, active, &root.rest, rows, variances);
            }
            for variance in variances {
                *variance = variance.abs().sqrt();
            }
        }
    }
}

fn add_wide_factors(
    stage: &Stage<'_, '_>,
    active: &[usize],
    covariance: &Mat<f64>,
    rows: Range<usize>,
    variances: &mut [f64],
) {
    let mut gradient = Vec::new();
    for ((offset, row), variance) in rows.enumerate().zip(variances) {
        gradient.clear();
        for (output, &predictor) in active.iter().enumerate() {
            let slope = stage.machine.output(output)[offset];
            for (first, factor) in &stage.panels[predictor].predictor.coded {
                let code = factor.codes[row] as usize;
                if code < factor.width {
                    let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
                    gradient.push((first + code, slope * value));
                }
            }
        }
        for &(a, by_a) in &gradient {
            for &(b, by_b) in &gradient {
                *variance += by_a * covariance[(a, b)] * by_b;
            }
        }
    }
}
