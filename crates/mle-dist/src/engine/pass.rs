//! Passes over all the rows of a sample, on all cores.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, Block, Expr, InstructionSet, Machine, Program};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::stage::Stage;
use super::sums::{Layout, SCRATCH_BLOCKS};
use super::tasks::{sum_in_fixed_order, task_blocks};
use super::{Assemble, Kernel, Order, Sample, Totals};

impl Sample<'_> {
    /// The weighted sum of a kernel over the rows, with its derivatives by the parameters.
    ///
    /// The kernel must come from this sample, or from one whose [kernels it
    /// runs](Self::runs_kernels_of). `parameters` may be empty if it uses no predictor.
    pub fn total(&self, kernel: &Kernel, parameters: &[f64]) -> Totals {
        self.total_as(kernel, parameters)
    }

    /// As [`total`](Self::total), with the Hessian in another form of matrix.
    pub fn total_as<Matrix: Assemble>(
        &self,
        kernel: &Kernel,
        parameters: &[f64],
    ) -> Totals<Matrix> {
        let layout = Layout::new(self, kernel);
        layout.totals(&self.sums(kernel, parameters, &layout))
    }

    fn sums(&self, kernel: &Kernel, parameters: &[f64], layout: &Layout<'_, '_>) -> Vec<f64> {
        match kernel.constant {
            Some(value) => layout.of_constant(value, self.rows()),
            None => self.sums_among(self.rows(), kernel, parameters, layout),
        }
    }

    /// The sums over these rows, shared among threads as a part of a pass over `all` rows.
    pub(super) fn sums_among(
        &self,
        all: usize,
        kernel: &Kernel,
        parameters: &[f64],
        layout: &Layout<'_, '_>,
    ) -> Vec<f64> {
        let instructions = InstructionSet::current();
        let row_work = self.row_work(&kernel.program) + layout.row_work();
        let task = |blocks| {
            instructions.dispatch(Sum {
                stage: Stage::new(self, &kernel.program, parameters),
                layout: layout.over(self),
                blocks,
            })
        };
        sum_in_fixed_order(
            0..self.blocks(),
            task_blocks(all, row_work, layout.cells),
            &task,
        )
    }

    /// The weighted sum of one expression in this sample's [`row`](Self::row).
    pub fn sum(&self, value: Expr<'_>, parameters: &[f64]) -> f64 {
        self.total(&self.kernel(value, Order::Value), parameters)
            .value
    }

    /// The weighted sum of each of a few expressions, in one pass.
    pub fn sum_each<const N: usize>(&self, values: [Expr<'_>; N], parameters: &[f64]) -> [f64; N] {
        let kernel = self.kernel_of_values(&values);
        let sums = self.sums(&kernel, parameters, &Layout::new(self, &kernel));
        std::array::from_fn(|index| sums[index])
    }

    /// The value of each expression in each row.
    pub fn evaluate(&self, outputs: &[Expr<'_>], parameters: &[f64]) -> Vec<Vec<f64>> {
        let program = self.compile(outputs);
        let task_blocks = self.task_blocks_for(&program);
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
            self.blocks().div_ceil(self.task_blocks_for(&program))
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
        let (task_blocks, instructions) =
            (self.task_blocks_for(program), InstructionSet::current());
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
}

struct Sum<'s, 'a> {
    stage: Stage<'s, 'a>,
    layout: Layout<'s, 'a>,
    blocks: Range<usize>,
}

impl WithSimd for Sum<'_, '_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Vec<f64> {
        let (mut sums, mut scratch) = (vec![0.0; self.layout.cells], Block::zeros(SCRATCH_BLOCKS));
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
