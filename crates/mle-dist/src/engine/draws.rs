//! Functions of the rows at many parameter vectors, such as draws from a sampling distribution.

use mle_expr::{BLOCK_ROWS, Expr, InstructionSet};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Sample;
use super::stage::Stage;

/// The vectors that share a block of rows while it is in cache.
const SHARING: usize = 16;

/// Fewer rows times vectors than this are not worth waking the thread pool.
const SMALL_WORK: usize = 1 << 17;

impl Sample<'_> {
    /// For each of the parameter `vectors`, the weighted sum of each expression over the rows.
    pub fn sums_at_each(&self, outputs: &[Expr<'_>], vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let weighted: Vec<_> = outputs.iter().map(|&x| self.weighted(x)).collect();
        let (program, instructions) = (self.compile(&weighted), InstructionSet::current());
        let task = |vectors: &[Vec<f64>]| {
            let stages = vectors.iter().map(|at| Stage::new(self, &program, at));
            instructions.dispatch(Sums {
                stages: stages.collect(),
                outputs: program.outputs(),
                blocks: self.blocks(),
            })
        };
        if self.rows().max(64) * vectors.len() < SMALL_WORK {
            vectors.chunks(SHARING).flat_map(task).collect()
        } else {
            vectors.par_chunks(SHARING).flat_map_iter(task).collect()
        }
    }

    /// For each pair of a row and a parameter vector, the value of each expression.
    pub fn evaluate_picks<'p>(
        &self,
        outputs: &[Expr<'_>],
        picks: impl IntoIterator<Item = (usize, &'p [f64])>,
    ) -> Vec<Vec<f64>> {
        let (program, instructions) = (self.compile(outputs), InstructionSet::current());
        let pick = |(row, parameters): (usize, &[f64])| {
            let mut stage = Stage::new(self, &program, parameters);
            instructions.dispatch(super::pass::Run {
                stage: &mut stage,
                block: row / BLOCK_ROWS,
            });
            (0..outputs.len())
                .map(|output| stage.machine.output(output)[row % BLOCK_ROWS])
                .collect()
        };
        picks.into_iter().map(pick).collect()
    }
}

struct Sums<'s, 'a> {
    stages: Vec<Stage<'s, 'a>>,
    outputs: usize,
    blocks: usize,
}

impl WithSimd for Sums<'_, '_> {
    type Output = Vec<Vec<f64>>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let mut sums = vec![vec![0.0; self.outputs]; self.stages.len()];
        for block in 0..self.blocks {
            for (stage, sums) in self.stages.iter_mut().zip(&mut sums) {
                let rows = stage.run(simd, block).len();
                for (output, sum) in sums.iter_mut().enumerate() {
                    let (vectors, rest) = S::as_simd_f64s(&stage.machine.output(output)[..rows]);
                    let mut lanes = simd.splat_f64s(0.0);
                    for &vector in vectors {
                        lanes = simd.add_f64s(lanes, vector);
                    }
                    *sum += simd.reduce_sum_f64s(lanes) + rest.iter().sum::<f64>();
                }
            }
        }
        sums
    }
}
