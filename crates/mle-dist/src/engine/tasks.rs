//! How a pass is shared among threads. The model alone decides, so their number changes no digit.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, InstructionSet, Program};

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
    /// Runs `work`, which makes many passes over these rows, on one of the threads that share them.
    /// That spares each pass the wait for a thread to wake, and the caller's own.
    pub fn among_threads<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        if !self.is_worth_sharing() {
            return work();
        }
        let instructions = InstructionSet::current();
        rayon::scope(|_| instructions.install(work))
    }

    /// Whether even the lightest pass over these rows gains by another thread.
    pub(super) fn is_worth_sharing(&self) -> bool {
        self.rows() * self.row_work(&Program::default()) >= SHARED_WORK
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

    /// The blocks in one task that keeps `cells` sums. It is a power of two.
    pub(super) fn task_blocks(&self, row_work: usize, cells: usize) -> usize {
        let (blocks, block_work) = (self.blocks(), BLOCK_ROWS * row_work);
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

    /// The blocks in one task that runs `program` and keeps no sums.
    pub(super) fn task_blocks_for(&self, program: &Program) -> usize {
        self.task_blocks(self.row_work(program), 0)
    }

    /// Adds up what `task` gives for each run of so many blocks. None if a stream has failed.
    pub(super) fn sum_of_tasks(&self, task_blocks: usize, task: &Task<'_>) -> Option<Vec<f64>> {
        let of = |rows: &Sample<'_>| sum_in_fixed_order(rows, 0..rows.blocks(), task_blocks, task);
        match &self.stream {
            None => Some(of(self)),
            Some(stream) => stream.sum(of),
        }
    }
}

/// The sums of some blocks of rows in memory.
type Task<'t> = dyn Fn(&Sample<'_>, Range<usize>) -> Vec<f64> + Sync + 't;

/// Adds the tasks' sums pairwise, in a tree that only the number of blocks shapes.
fn sum_in_fixed_order(
    rows: &Sample<'_>,
    blocks: Range<usize>,
    task_blocks: usize,
    task: &Task<'_>,
) -> Vec<f64> {
    if blocks.len() <= task_blocks {
        return task(rows, blocks);
    }
    let middle = blocks.start + blocks.len().next_power_of_two() / 2;
    let half = |blocks| move || sum_in_fixed_order(rows, blocks, task_blocks, task);
    let (mut sums, rest) = rayon::join(half(blocks.start..middle), half(middle..blocks.end));
    sums.iter_mut()
        .zip(rest)
        .for_each(|(sum, rest)| *sum += rest);
    sums
}
