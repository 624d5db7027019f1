//! Passes over all the rows of a sample, on all cores.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, Expr, InstructionSet, Machine, Program};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::stage::Stage;
use super::stream::RUN_BLOCKS;
use super::sums::{Layout, Scratch};
use super::{Kernel, Order, Sample, Totals};

/// About the number of operations on one row that make a task worth handing to another thread.
const TASK_WORK: usize = 1 << 21;

impl Sample<'_> {
    /// The weighted sum of a kernel over the rows, with its derivatives by the parameters.
    ///
    /// The kernel must come from this sample, or from one whose [kernels it
    /// runs](Self::runs_kernels_of). `parameters` may be empty if it uses no predictor.
    pub fn total(&self, kernel: &Kernel, parameters: &[f64]) -> Totals {
        let layout = Layout::new(self, kernel);
        if let Some(value) = kernel.constant {
            let mut sums = vec![0.0; layout.cells];
            sums[0] = value * self.rows() as f64;
            return layout.totals(&sums);
        }
        // A task's rows must also repay the cost of clearing and merging its sums.
        let repaying = (16 * layout.cells / BLOCK_ROWS).min(self.blocks().div_ceil(4));
        let task_blocks = self
            .task_blocks(&kernel.program)
            .max(repaying.next_power_of_two())
            .min(RUN_BLOCKS);
        let sums = match &self.stream {
            None => Some(self.sums(kernel, parameters, &layout, task_blocks)),
            Some(stream) => stream
                .sum(|run| run.sums(kernel, parameters, &Layout::new(run, kernel), task_blocks)),
        };
        layout.totals(&sums.unwrap_or_else(|| vec![f64::NAN; layout.cells]))
    }

    fn sums(
        &self,
        kernel: &Kernel,
        parameters: &[f64],
        layout: &Layout<'_, '_>,
        task_blocks: usize,
    ) -> Vec<f64> {
        let instructions = InstructionSet::current();
        let task = |blocks| {
            instructions.dispatch(Sum {
                stage: Stage::new(self, &kernel.program, parameters),
                layout,
                blocks,
            })
        };
        sum_in_fixed_order(0..self.blocks(), task_blocks, &task)
    }

    /// The weighted sum of one expression in this sample's [`row`](Self::row).
    pub fn sum(&self, value: Expr<'_>, parameters: &[f64]) -> f64 {
        self.total(&self.kernel(value, Order::Value), parameters)
            .value
    }

    /// The value of each expression in each row.
    pub fn evaluate(&self, outputs: &[Expr<'_>], parameters: &[f64]) -> Vec<Vec<f64>> {
        let program = self.compile(outputs);
        let task_blocks = self.task_blocks(&program);
        let mut results: Vec<_> = outputs.iter().map(|_| vec![0.0; self.rows()]).collect();
        let mut shares: Vec<Vec<_>> = (0..self.blocks().div_ceil(task_blocks))
            .map(|_| Vec::new())
            .collect();
        for result in &mut results {
            shares
                .iter_mut()
                .zip(result.chunks_mut(task_blocks * BLOCK_ROWS))
                .for_each(|(share, part)| share.push(part));
        }
        self.in_tasks(
            &program,
            parameters,
            shares,
            |share, done, rows, machine| {
                for (index, part) in share.iter_mut().enumerate() {
                    part[done * BLOCK_ROWS..][..rows.len()]
                        .copy_from_slice(&machine.output(index)[..rows.len()]);
                }
            },
        );
        results
    }

    /// The first row in which any of `conditions` is true, as the condition's position and the row's.
    pub fn first_row_where(
        &self,
        conditions: &[Expr<'_>],
        parameters: &[f64],
    ) -> Option<(usize, usize)> {
        let program = self.compile(conditions);
        let tasks = if conditions.is_empty() {
            0
        } else {
            self.blocks().div_ceil(self.task_blocks(&program))
        };
        let found = self.in_tasks(
            &program,
            parameters,
            vec![None; tasks],
            |found, _, rows, machine| {
                let hits = (0..program.outputs()).filter_map(|index| {
                    let values = &machine.output(index)[..rows.len()];
                    let any = values.iter().fold(0, |any, value| any | value.to_bits()) << 1 != 0;
                    Some((
                        rows.start
                            + any.then(|| values.iter().position(|&value| value != 0.0))??,
                        index,
                    ))
                });
                *found = found.or(hits.min());
            },
        );
        found
            .into_iter()
            .flatten()
            .next()
            .map(|(row, condition)| (condition, row))
    }

    /// Runs `program` over the rows, a task for each of `states`. After each block `visit` gets the
    /// task's state, the number of blocks it has done before, and the block's rows.
    fn in_tasks<T: Send>(
        &self,
        program: &Program,
        parameters: &[f64],
        mut states: Vec<T>,
        visit: impl Fn(&mut T, usize, Range<usize>, &Machine<'_>) + Sync,
    ) -> Vec<T> {
        let (task_blocks, instructions) = (self.task_blocks(program), InstructionSet::current());
        let task = |(task, state): (usize, &mut T)| {
            let mut stage = Stage::new(self, program, parameters);
            for (done, block) in (task * task_blocks..self.blocks())
                .take(task_blocks)
                .enumerate()
            {
                let rows = instructions.dispatch(Run {
                    stage: &mut stage,
                    block,
                });
                visit(state, done, rows, &stage.machine);
            }
        };
        if states.len() > 1 {
            states.par_iter_mut().enumerate().for_each(task);
        } else {
            states.iter_mut().enumerate().for_each(task);
        }
        states
    }

    /// The blocks in one task. It depends on the model alone, never on the number of threads.
    fn task_blocks(&self, program: &Program) -> usize {
        let columns: usize = self
            .predictors
            .iter()
            .map(|predictor| predictor.dense.len() + 4 * predictor.coded.len())
            .sum();
        (TASK_WORK / BLOCK_ROWS / (16 + program.cost() + 4 * columns)).next_power_of_two()
    }
}

/// Adds the tasks' sums pairwise, in a tree that only the number of blocks shapes.
fn sum_in_fixed_order(
    blocks: Range<usize>,
    task_blocks: usize,
    task: &(impl Fn(Range<usize>) -> Vec<f64> + Sync),
) -> Vec<f64> {
    if blocks.len() <= task_blocks {
        return task(blocks);
    }
    let middle = blocks.start + blocks.len().next_power_of_two() / 2;
    let half = |blocks| move || sum_in_fixed_order(blocks, task_blocks, task);
    let (mut sums, rest) = rayon::join(half(blocks.start..middle), half(middle..blocks.end));
    sums.iter_mut()
        .zip(rest)
        .for_each(|(sum, rest)| *sum += rest);
    sums
}

struct Sum<'l, 's, 'a> {
    stage: Stage<'s, 'a>,
    layout: &'l Layout<'s, 'a>,
    blocks: Range<usize>,
}

impl WithSimd for Sum<'_, '_, '_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Vec<f64> {
        let (mut sums, mut scratch) = (vec![0.0; self.layout.cells], Scratch::new());
        for block in self.blocks {
            let rows = self.stage.run(simd, block);
            self.layout
                .add_block(simd, &mut sums, &mut self.stage, &rows, &mut scratch);
        }
        sums
    }
}

pub(super) struct Run<'r, 's, 'a> {
    pub(super) stage: &'r mut Stage<'s, 'a>,
    pub(super) block: usize,
}

impl WithSimd for Run<'_, '_, '_> {
    type Output = Range<usize>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Range<usize> {
        self.stage.run(simd, self.block)
    }
}
