//! One pass that sums the rows' risks, and those times the regressors, and keeps nothing for a row.

use std::ops::Range;

use faer::MatMut;
use mle_dist::Graph;
use mle_expr::{BLOCK_ROWS, InstructionSet, Program};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::PartialLikelihood;

/// More regressors than this are mostly a factor's levels, which are quicker to sum by their codes.
pub(super) const MOST_REGRESSORS: usize = 63;
/// A row of sums is padded to a multiple of this.
const LANES: usize = 4;
/// A task has sums of its own, which take this many rows for each to repay.
const ROWS_FOR_A_SLOT: usize = 16;
const FEWEST_TASK_ROWS: usize = 1 << 13;
const MOST_TASKS: usize = 16;

/// For each slot and then each time of entry, the sum of the risks times each regressor, and then alone.
pub(super) struct Swept {
    values: Vec<f64>,
    regressors: usize,
    stride: usize,
}

impl Swept {
    /// The sums, with a column for each slot or time.
    pub(super) fn as_mut(&mut self) -> MatMut<'_, f64> {
        let columns = self.values.len() / self.stride;
        MatMut::from_column_major_slice_mut(&mut self.values, self.stride, columns)
            .subrows_mut(0, self.regressors + 1)
    }
}

impl PartialLikelihood<'_> {
    /// The sums for all the regressors, or for none. The model alone decides their order.
    pub(super) fn sweep(&self, at: &[f64], with_regressors: bool) -> Swept {
        let (regressors, stride) = match with_regressors {
            true => (at.len(), (at.len() + 1).next_multiple_of(LANES)),
            false => (0, 1),
        };
        let timeline = &*self.timeline;
        let count = self.slots()
            + timeline
                .entries
                .as_ref()
                .map_or(0, |_| timeline.times.len());
        let rows = self.sample.rows();
        let tasks = (rows / FEWEST_TASK_ROWS.max(ROWS_FOR_A_SLOT * count)).clamp(1, MOST_TASKS);
        let length = rows
            .div_ceil(1 << tasks.ilog2())
            .next_multiple_of(BLOCK_ROWS);

        let graph = Graph::new();
        let ratio = Program::compile(&[graph.input(0).exp()], |_| false);
        let instructions = InstructionSet::current();
        let task = |first: usize| {
            instructions.dispatch(Task {
                model: self,
                ratio: &ratio,
                at,
                rows: first..rows.min(first + length),
                sums: Swept {
                    values: vec![0.0; count * stride],
                    regressors,
                    stride,
                },
            })
        };
        if length >= rows {
            return task(0);
        }
        let parts = (0..rows).into_par_iter().step_by(length).map(task);
        let add = |mut all: Swept, part: Swept| {
            (all.values.iter_mut().zip(part.values)).for_each(|(sum, term)| *sum += term);
            all
        };
        let parts: Vec<_> = parts.collect();
        parts.into_iter().reduce(add).expect("there are rows")
    }
}

struct Task<'t, 'a> {
    model: &'t PartialLikelihood<'a>,
    ratio: &'t Program,
    at: &'t [f64],
    rows: Range<usize>,
    sums: Swept,
}

impl WithSimd for Task<'_, '_> {
    type Output = Swept;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) -> Swept {
        let (model, regressors, stride) = (self.model, self.sums.regressors, self.sums.stride);
        let (mut reader, mut machine) = (model.sample.reader(), self.ratio.machine(|_| 0.0));
        let (mut risks, mut columns) = ([0.0; BLOCK_ROWS], vec![0.0; BLOCK_ROWS * stride]);
        let (leaving, entering) = self.sums.values.split_at_mut(model.slots() * stride);
        for first in self.rows.clone().step_by(BLOCK_ROWS) {
            let rows = first..self.rows.end.min(first + BLOCK_ROWS);
            let index = reader.predictor(0, rows.clone(), self.at);
            machine.columns(|_, block| block[..index.len()].copy_from_slice(index));
            machine.run(rows.len());
            risks.copy_from_slice(&machine.output(0)[..]);
            if let Some(weights) = model.sample.weights() {
                for (risk, &weight) in risks.iter_mut().zip(&weights[rows.clone()]) {
                    *risk = if weight == 0.0 { 0.0 } else { *risk * weight };
                }
            }
            if regressors > 0 {
                reader.columns(0, rows.clone(), (0, stride), &mut columns);
            }
            (columns.chunks_exact_mut(stride)).for_each(|row| row[regressors] = 1.0);
            scatter(
                leaving,
                &model.failures.slots[rows.clone()],
                &risks,
                &columns,
            );
            if let Some(entries) = &model.timeline.entries {
                scatter(entering, &entries[rows], &risks, &columns);
            }
        }
        self.sums
    }
}

/// Adds each row of a block, times its risk, to the row of `sums` that its slot names.
#[inline(always)]
fn scatter(sums: &mut [f64], slots: &[u32], risks: &[f64], block: &[f64]) {
    let stride = block.len() / BLOCK_ROWS;
    if stride == 1 {
        for (&slot, risk) in slots.iter().zip(risks) {
            sums[slot as usize] += risk;
        }
        return;
    }
    let (sums, block) = (
        sums.as_chunks_mut::<LANES>().0,
        block.as_chunks::<LANES>().0,
    );
    let width = stride / LANES;
    for lane in 0..width {
        for (row, (&slot, risk)) in slots.iter().zip(risks).enumerate() {
            let (cells, terms) = (
                &mut sums[slot as usize * width + lane],
                block[row * width + lane],
            );
            *cells = std::array::from_fn(|own| cells[own] + risk * terms[own]);
        }
    }
}
