//! Passes over the rows with the effects in their first predictor, and sums for each level.

use std::ops::Range;

use mle_dist::{Kernel, Order, Row, Sample, Totals, Walk};
use mle_expr::{BLOCK_ROWS, Block, Expr, Graph, InstructionSet};
use rayon::prelude::*;

use super::lanes::{LANES, Lanes, vectorised};
use super::levels::{Levels, Part};
use super::states::FAR;
use super::{Absorbed, Point};

/// What a pass makes of the rows' states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    /// Nothing.
    Plain,
    /// A row at its limit has an infinite predictor.
    Limiting,
    /// The function is told which rows are live.
    Masked,
}

/// A function of a row, compiled with outputs that are kept for each row.
#[derive(Debug)]
pub(super) struct RowFunction {
    sample: Sample<'static>,
    kernel: Kernel,
    mode: Mode,
    /// How many of the first outputs are summed for each level as they are.
    summed: usize,
    /// The predictors whose information with the first follows, if that is summed too. The first
    /// predictor comes first.
    crossed: Vec<usize>,
}

/// The sums of a pass.
pub(super) struct Sums {
    pub totals: Totals,
    /// For every four lanes, each effect's sum: the outputs that are summed, and then the
    /// information between the effect and each coefficient.
    pub levels: Vec<Vec<Lanes>>,
    /// The information of each cell about its predictor.
    pub weights: Vec<f64>,
    /// The sums of the rows' squared scores, and of the sizes of their information.
    pub spread: [f64; 2],
}

impl RowFunction {
    /// `write` gives a value and the outputs, from a row and whether it is live. The row's first
    /// predictor has the effects in it, so derivatives are by the graph's inputs.
    pub fn of_outputs(
        sample: &Sample<'static>,
        mode: Mode,
        order: Order,
        write: impl for<'g> FnOnce(&Row<'g>, Expr<'g>) -> (Expr<'g>, Vec<Expr<'g>>),
    ) -> Self {
        Self::compile(sample, mode, |sample, row, is_live| {
            let (value, outputs) = write(row, is_live);
            let first = |own| value.derivative(row.graph().input(own));
            let second = |a, b| first(a).derivative(row.graph().input(b));
            let kernel = sample.kernel_beside(value, order, first, second, &outputs);
            (kernel, outputs.len(), Vec::new())
        })
    }

    /// The function for Newton's method. `curvature` gives what stands for the value's second
    /// derivative by two predictors, from their positions and the first derivatives.
    pub fn for_newton(
        sample: &Sample<'static>,
        mode: Mode,
        value: impl for<'g> FnOnce(&Row<'g>, Expr<'g>) -> Expr<'g>,
        curvature: impl for<'g> Fn([usize; 2], [Expr<'g>; 2]) -> Expr<'g>,
    ) -> Self {
        Self::compile(sample, mode, |sample, row, is_live| {
            let value = value(row, is_live);
            let first = |own| value.derivative(row.graph().input(own));
            let second = |a, b| curvature([a, b], [first(a), first(b)]);
            let is_crossed = |&own: &usize| own == 0 || !second(0, own).is_zero();
            let crossed: Vec<_> = (0..sample.predictors()).filter(is_crossed).collect();
            let information = crossed.iter().map(|&own| -second(0, own));
            let outputs: Vec<_> = [first(0)].into_iter().chain(information).collect();
            let kernel = sample.kernel_beside(value, Order::Hessian, first, second, &outputs);
            (kernel, 1, crossed)
        })
    }

    fn compile(
        sample: &Sample<'static>,
        mode: Mode,
        make: impl for<'g> FnOnce(&Sample<'_>, &Row<'g>, Expr<'g>) -> (Kernel, usize, Vec<usize>),
    ) -> Self {
        let (mut sample, graph) = (sample.clone(), Graph::new());
        let [effects, is_live] = [(); 2].map(|()| sample.add_supplied(&graph));
        let row = sample.row(&graph);
        let mut predictors = row.all_predictors().to_vec();
        predictors[0] = predictors[0] + effects;
        let (kernel, summed, crossed) = make(&sample, &row.with_predictors(&predictors), is_live);
        Self {
            sample,
            kernel,
            mode,
            summed,
            crossed,
        }
    }
}

impl Absorbed {
    /// Runs a function on each block of a part, and shows `visit` the result.
    #[inline(always)]
    pub(super) fn walk<'s>(
        &self,
        function: &'s RowFunction,
        point: &'s Point,
        (part, instructions): (&Part, InstructionSet),
        mut visit: impl FnMut(&mut Walk<'_, '_>, Range<usize>),
    ) -> Walk<'s, 'static> {
        let mut walk = (function.sample).walk(&function.kernel, &point.coefficients, instructions);
        let mut supplied = Block::zeros(2);
        for rows in part.blocks() {
            self.levels.gather(&point.effects, &rows, &mut supplied[0]);
            let states = self.states.get(rows.clone()).unwrap_or_default();
            match function.mode {
                Mode::Limiting if self.drift.is_some() => (supplied[0].iter_mut().zip(states))
                    .for_each(|(sum, state)| *sum += FAR * state.infinity()),
                Mode::Masked => (supplied[1].iter_mut().zip(states))
                    .for_each(|(mask, state)| *mask = f64::from(state.is_live())),
                _ => {}
            }
            walk.run(rows.clone(), &supplied);
            visit(&mut walk, rows);
        }
        walk
    }

    /// What `work` gives for each part of the rows, on all cores.
    pub(super) fn in_parts<T: Send>(
        &self,
        work: impl Fn((&Part, InstructionSet)) -> T + Sync,
    ) -> Vec<T> {
        let instructions = InstructionSet::current();
        let parts = self.levels.parts.par_iter();
        parts.map(|part| work((part, instructions))).collect()
    }

    /// Has `write` fill in each block's stretch of a vector with an entry for each row.
    pub(super) fn write_rows<T: Send>(
        &self,
        function: &RowFunction,
        point: &Point,
        mut target: &mut [T],
        write: impl Fn(&mut Walk<'_, '_>, Range<usize>, &mut [T]) + Sync,
    ) {
        let (instructions, mut shares) = (InstructionSet::current(), Vec::new());
        for part in &self.levels.parts {
            shares.extend(
                target
                    .split_off_mut(..part.rows.len())
                    .map(|own| (part, own)),
            );
        }
        shares.into_par_iter().for_each(|(part, share)| {
            self.walk(function, point, (part, instructions), |walk, rows| {
                let own = &mut share[rows.start - part.rows.start..][..rows.len()];
                write(walk, rows, own);
            });
        });
    }

    /// The function's total, and its sums for each level and cell.
    pub(super) fn sums(&self, function: &RowFunction, point: &Point) -> Sums {
        let columns = point.coefficients.len() * usize::from(!function.crossed.is_empty());
        let batches = (function.summed + columns).div_ceil(LANES);
        let parts = self.in_parts(|task @ (part, instructions)| {
            let mut tally = Tally::new(&self.levels, part, batches, !function.crossed.is_empty());
            let mut multipliers = Block::zeros(function.crossed.len());
            let walk = vectorised!(
                instructions,
                self.walk(
                    function,
                    point,
                    task,
                    #[inline(always)]
                    |walk, rows| {
                        walk.add();
                        let (summed, rest) = tally.columns.split_at_mut(function.summed);
                        let outputs = summed.iter_mut().chain(&mut multipliers);
                        (outputs.enumerate()).for_each(|(at, own)| own.clone_from(walk.output(at)));
                        if columns > 0 {
                            walk.combine(&function.crossed, &multipliers, &mut rest[..columns]);
                        }
                        tally.add(&rows, multipliers.first());
                    }
                )
            );
            (walk.totals(), tally)
        });

        let mut totals: Option<Totals> = None;
        let (mut levels, mut weights, mut spread) =
            (vec![Vec::new(); batches], Vec::new(), [0.0; 2]);
        for (own, tally) in parts {
            match &mut totals {
                None => totals = Some(own),
                Some(sum) => {
                    sum.value += own.value;
                    mle_optim::linalg::add_multiple(&mut sum.gradient, 1.0, &own.gradient);
                    sum.hessian += own.hessian;
                }
            }
            spread = [spread[0] + tally.spread[0], spread[1] + tally.spread[1]];
            tally.merge_into(&mut levels, &mut weights);
        }
        Sums {
            totals: totals.expect("there are rows"),
            levels,
            weights,
            spread,
        }
    }
}

/// One part's sums for the levels and cells that it reaches.
struct Tally<'l> {
    levels: &'l Levels,
    part: Part,
    /// For each batch of lanes, the terms' windows one after another.
    sums: Vec<Vec<Lanes>>,
    weights: Vec<f64>,
    spread: [f64; 2],
    /// The present block's values in each lane.
    columns: Vec<Block>,
    /// The sum and the last row of each run of neighbouring rows in one cell.
    runs: Vec<Lanes>,
}

impl<'l> Tally<'l> {
    fn new(levels: &'l Levels, part: &Part, batches: usize, has_weights: bool) -> Self {
        let size = part.windows.iter().map(Range::len).sum();
        Self {
            levels,
            sums: (0..batches).map(|_| vec![Lanes::ZERO; size]).collect(),
            weights: vec![0.0; part.cells.len() * usize::from(has_weights)],
            part: part.clone(),
            spread: [0.0; 2],
            columns: Block::zeros(batches * LANES),
            runs: vec![Lanes::ZERO; BLOCK_ROWS],
        }
    }

    /// Neighbouring rows of one cell are added first, in registers and without a branch.
    #[inline(always)]
    fn add(&mut self, rows: &Range<usize>, weights: Option<&Block>) {
        let cells = &self.levels.cells.of_row[rows.clone()];
        let (mut masks, mut slots, mut lasts) = ([0; BLOCK_ROWS], [0; BLOCK_ROWS], [0; BLOCK_ROWS]);
        let (length, mut run) = (cells.len().min(BLOCK_ROWS), 0_u8);
        for row in 1..length {
            let is_same = cells[row] == cells[row - 1];
            run += u8::from(!is_same);
            (masks[row], slots[row]) = (u64::from(is_same).wrapping_neg(), run);
            lasts[usize::from(run)] = row as u8;
        }
        let lasts = &lasts[..=usize::from(run)];
        let runs: &mut [Lanes; BLOCK_ROWS] = self.runs.first_chunk_mut().expect("a block of them");

        for (sums, [a, b, c, d]) in self.sums.iter_mut().zip(self.columns.as_chunks().0) {
            let mut sum = Lanes::ZERO;
            for row in 0..length {
                sum = sum.masked(masks[row]) + Lanes([a[row], b[row], c[row], d[row]]);
                runs[usize::from(slots[row])] = sum;
            }
            let mut sums = &mut sums[..];
            for (term, window) in self.levels.terms.iter().zip(&self.part.windows) {
                let own = sums.split_off_mut(..window.len()).expect("it has room");
                let (codes, each) = (&term.codes[rows.clone()], lasts.iter().zip(&*runs));
                let each = each.map(|(&row, &sum)| (usize::from(row), sum));
                match &term.slope {
                    None => {
                        each.for_each(|(row, sum)| own[codes[row] as usize - window.start] += sum)
                    }
                    Some(slope) => each.for_each(|(row, sum)| {
                        own[codes[row] as usize - window.start] += sum * slope[rows.start + row];
                    }),
                }
            }
        }
        let Some(weights) = weights else { return };
        let (scores, mut totals, mut sum) =
            (&self.columns[0][..length], [0.0; BLOCK_ROWS], 0.0_f64);
        for row in 0..length {
            sum = f64::from_bits(sum.to_bits() & masks[row]) + weights[row];
            totals[usize::from(slots[row])] = sum;
        }
        for (&row, total) in lasts.iter().zip(totals) {
            self.weights[cells[usize::from(row)] as usize - self.part.cells.start] += total;
            self.spread[1] += total.abs();
        }
        self.spread[0] += mle_optim::linalg::dot(scores, scores);
    }

    fn merge_into(self, levels: &mut [Vec<Lanes>], weights: &mut Vec<f64>) {
        for (all, own) in levels.iter_mut().zip(self.sums) {
            if all.is_empty() && own.len() == self.levels.count() {
                *all = own;
                continue;
            }
            all.resize(self.levels.count(), Lanes::ZERO);
            let mut own = own.into_iter();
            for (window, first) in self.part.windows.iter().zip(&self.levels.firsts) {
                let sums = all[first + window.start..first + window.end].iter_mut();
                sums.zip(&mut own).for_each(|(sum, part)| *sum += part);
            }
        }
        if !self.weights.is_empty() {
            weights.resize(self.levels.cells.count(), 0.0);
            mle_optim::linalg::add_multiple(&mut weights[self.part.cells], 1.0, &self.weights);
        }
    }
}
