//! A pass that its caller steps through a block at a time, for likelihoods that add something of
//! their own to each row and keep sums of their own.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, Block, Expr, Graph, InstructionSet, WIDEST};
use pulp::{Simd, WithSimd};

use super::predictor::Dense;
use super::sample::Source;
use super::stage::Stage;
use super::sums::{Layout, SCRATCH_BLOCKS};
use super::{Combination, Kernel, Sample, Totals};
use crate::{Data, Values};

/// One thread's place in a pass, and its sums so far.
pub struct Walk<'s, 'a> {
    sample: &'s Sample<'a>,
    parameters: &'s [f64],
    stage: Stage<'s, 'a>,
    layout: Layout<'s, 'a>,
    /// The position among the program's outputs of the first that is not summed.
    first_extra: usize,
    sums: Vec<f64>,
    scratch: Vec<Block>,
    rows: Range<usize>,
    instructions: InstructionSet,
}

impl std::fmt::Debug for Walk<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("Walk").field("rows", &self.rows)).finish_non_exhaustive()
    }
}

impl<'a> Sample<'a> {
    /// Adds a column whose values are supplied for each block of a [`Walk`], and returns its symbol.
    pub fn add_supplied<'g>(&mut self, graph: &'g Graph) -> Expr<'g> {
        self.add_scratch(graph, Vec::new())
    }

    /// Starts a pass of a kernel, at these parameters and with these instructions.
    pub fn walk<'s>(
        &'s self,
        kernel: &'s Kernel,
        parameters: &'s [f64],
        instructions: InstructionSet,
    ) -> Walk<'s, 'a> {
        let layout = Layout::new(self, kernel);
        Walk {
            sample: self,
            parameters,
            stage: instructions.install(|| Stage::new(self, &kernel.program, parameters)),
            first_extra: kernel.values + kernel.first.len() + kernel.second.len(),
            sums: vec![0.0; layout.cells],
            layout,
            scratch: Block::zeros(SCRATCH_BLOCKS),
            rows: 0..0,
            instructions,
        }
    }

    /// These rows with other values, or with zeros, as one parameter's column in a predictor.
    #[must_use]
    pub fn with_regressor(
        &self,
        predictor: usize,
        parameter: usize,
        values: Option<Values<'a>>,
    ) -> Self {
        let mut sample = self.clone();
        let removal = Combination {
            parameter,
            multiples: None,
            shift: 0.0,
        };
        let own = &mut sample.predictors[predictor];
        *own = own.rebased(&[removal], self.parameters);
        (own.dense).extend(values.map(|values| (parameter, Dense::Numeric(values))));
        sample
    }

    /// The parameter and the value of a row's level in each of a predictor's wide factors.
    pub fn levels_in(&self, predictor: usize, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let factors = self.predictors[predictor].coded.iter();
        factors.filter_map(move |(first, factor)| {
            let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
            let code = factor.codes[row] as usize;
            (code < factor.width).then_some((first + code, value))
        })
    }

    /// These rows with a parameter for each of `levels` more in a predictor, after all the others.
    /// A row's column is its code, and holds its slope or else 1. A code of `levels` is no column.
    #[must_use]
    pub fn with_factor(
        mut self,
        predictor: usize,
        levels: usize,
        codes: Values<'a, u32>,
        slopes: Option<Values<'a>>,
    ) -> Self {
        let factor = crate::design::Coded {
            codes,
            width: levels,
            values: slopes,
        };
        (self.predictors[predictor].coded).push((self.parameters, factor));
        self.parameters += levels;
        self
    }
}

impl Walk<'_, '_> {
    /// Runs the kernel on at most a block of rows. `supplied` has the values of the
    /// [supplied](Sample::add_supplied) columns, which must be the sample's last.
    pub fn run(&mut self, rows: Range<usize>, supplied: &[Block]) {
        self.rows = rows;
        self.work(Work::Run(supplied));
    }

    /// Adds the block to the [totals](Self::totals).
    pub fn add(&mut self) {
        self.work(Work::Add);
    }

    /// The block's values of one of the kernel's [extra outputs](Sample::kernel_beside).
    #[inline(always)]
    pub fn output(&self, index: usize) -> &Block {
        self.stage.machine.output(self.first_extra + index)
    }

    /// Writes the block's change in a predictor along a direction in the parameters.
    pub fn change(&mut self, predictor: usize, direction: &[f64], target: &mut Block) {
        self.work(Work::Change(predictor, direction, target));
    }

    /// Writes a block for each parameter: its column in each of these predictors, times the
    /// block that goes with the predictor.
    pub fn combine(&mut self, predictors: &[usize], multipliers: &[Block], target: &mut [Block]) {
        self.work(Work::Combine(predictors, multipliers, target));
    }

    /// The kernel's sum over the blocks that were added.
    pub fn totals(&self) -> Totals {
        self.layout.totals(&self.sums)
    }

    fn work(&mut self, work: Work<'_>) {
        self.instructions.dispatch(Job { walk: self, work });
    }

    #[inline(always)]
    fn run_with<S: Simd>(&mut self, simd: S, supplied: &[Block]) {
        let (sample, parameters, rows) = (self.sample, self.parameters, &self.rows);
        let Stage {
            machine, panels, ..
        } = &mut self.stage;
        let first_supplied = sample.predictors.len() + sample.columns.len() - supplied.len();
        machine.columns(
            #[inline(always)]
            |input, register| match sample.source(input) {
                Source::Predictor(index) => {
                    panels[index].load(simd, rows);
                    panels[index].predict(simd, parameters, register);
                }
                Source::Data(Data::Column(values)) if values.is_empty() => {
                    register.copy_from_slice(&supplied[input - first_supplied][..]);
                }
                Source::Data(Data::Column(values)) => {
                    register[..rows.len()].copy_from_slice(&values[rows.clone()]);
                }
                Source::Data(Data::Scalar(value)) => register.fill(*value),
            },
        );
        machine.run(rows.len());
    }

    #[inline(always)]
    fn combine_with<S: Simd>(
        &mut self,
        simd: S,
        predictors: &[usize],
        multipliers: &[Block],
        target: &mut [Block],
    ) {
        target.iter_mut().for_each(|block| block.fill(0.0));
        for (&predictor, multipliers) in predictors.iter().zip(multipliers) {
            let panel = &mut self.stage.panels[predictor];
            panel.load(simd, &self.rows);
            for (index, (parameter, _)) in panel.predictor.dense.iter().enumerate() {
                let terms = panel.column(index).iter().zip(&multipliers[..]);
                for (sum, (value, multiplier)) in target[*parameter].iter_mut().zip(terms) {
                    *sum += value * multiplier;
                }
            }
            for (first, factor) in &panel.predictor.coded {
                for (place, row) in self.rows.clone().enumerate().take(BLOCK_ROWS) {
                    let code = factor.codes[row] as usize;
                    if code < factor.width {
                        let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
                        target[first + code][place] += value * multipliers[place];
                    }
                }
            }
        }
    }
}

enum Work<'w> {
    Run(&'w [Block]),
    Add,
    Change(usize, &'w [f64], &'w mut Block),
    Combine(&'w [usize], &'w [Block], &'w mut [Block]),
}

struct Job<'j, 'w, 's, 'a> {
    walk: &'j mut Walk<'s, 'a>,
    work: Work<'w>,
}

impl WithSimd for Job<'_, '_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let walk = self.walk;
        match self.work {
            Work::Run(supplied) => walk.run_with(simd, supplied),
            Work::Add => {
                let (sums, scratch) = (&mut walk.sums, &mut walk.scratch);
                (walk.layout).add_block(simd, sums, &mut walk.stage, &walk.rows, scratch);
            }
            Work::Change(predictor, direction, target) => {
                let panel = &mut walk.stage.panels[predictor];
                let padded = walk.rows.len().next_multiple_of(WIDEST);
                target.fill(0.0);
                panel.load(simd, &walk.rows);
                panel.add_terms(simd, direction, &mut target[..padded]);
            }
            Work::Combine(predictors, multipliers, target) => {
                walk.combine_with(simd, predictors, multipliers, target);
            }
        }
    }
}
