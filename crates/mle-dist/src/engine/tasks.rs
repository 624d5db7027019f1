//! How a pass is shared among threads. The model alone decides, so their number changes no digit.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, Program};

use super::Sample;
use super::stream::RUN_BLOCKS;

/// Work is counted in simple operations on one row, of which a core does about ten a nanosecond.
/// A pass of less than this is over before another thread could help.
const SHARED_WORK: usize = 1 << 19;
/// A task is long enough to repay its setting up, and short enough that none is waited for long.
const TASK_WORK: Range<usize> = 1 << 18..1 << 21;
const USUAL_TASKS: usize = 32;
/// The work that repays clearing one sum and merging it with another.
const WORK_FOR_A_CELL: usize = 128;

impl Sample<'_> {
    /// Whether even the lightest pass over so many rows like these gains by another thread.
    pub(super) fn is_worth_sharing(&self, rows: usize) -> bool {
        rows * self.row_work(&Program::default()) >= SHARED_WORK
    }

    /// About the work of running `program` on a row.
    pub(super) fn row_work(&self, program: &Program) -> usize {
        let columns: usize = self
            .predictors
            .iter()
            .map(|predictor| predictor.dense.len() + 4 * predictor.coded.len())
            .sum();
        16 + program.cost() + 4 * columns
    }

    /// The blocks in one task that runs `program` and keeps no sums.
    pub(super) fn task_blocks_for(&self, program: &Program) -> usize {
        task_blocks(self.rows(), self.row_work(program), 0)
    }
}

/// The blocks in one task of a pass over so many rows that keeps `cells` sums. It is a power of two.
pub(super) fn task_blocks(rows: usize, row_work: usize, cells: usize) -> usize {
    let (blocks, block_work) = (rows.div_ceil(BLOCK_ROWS), BLOCK_ROWS * row_work);
    let work = blocks * block_work;
    if work < SHARED_WORK {
        return blocks.next_power_of_two();
    }
    let usual = (work / USUAL_TASKS).clamp(TASK_WORK.start, TASK_WORK.end);
    let repaying = (WORK_FOR_A_CELL * cells).min(work / 8);
    (usual.max(repaying) / block_work)
        .next_power_of_two()
        .min(RUN_BLOCKS)
}

/// Adds the tasks' sums pairwise, in a tree that only the number of blocks shapes.
pub(super) fn sum_in_fixed_order(
    blocks: Range<usize>,
    task_blocks: usize,
    task: &(dyn Fn(Range<usize>) -> Vec<f64> + Sync),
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
