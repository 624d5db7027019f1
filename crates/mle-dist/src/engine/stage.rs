//! Brings one block of rows into cache: its columns, its predictors, and a program's outputs.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, Block, Machine, Program, WIDEST};
use pulp::Simd;

use super::predictor::Dense;
use super::sample::Source;
use super::{Predictor, Sample, products};
use crate::Data;

static ONES: Block = Block::filled(1.0);

/// The working memory of one thread in a pass.
pub(super) struct Stage<'s, 'a> {
    sample: &'s Sample<'a>,
    parameters: &'s [f64],
    pub(super) machine: Machine<'s>,
    pub(super) panels: Vec<Panel<'s, 'a>>,
}

impl<'s, 'a> Stage<'s, 'a> {
    pub(super) fn new(sample: &'s Sample<'a>, program: &'s Program, parameters: &'s [f64]) -> Self {
        let machine = program.machine(|input| match sample.source(input) {
            Source::Predictor(index) => sample.predictors[index]
                .dense
                .iter()
                .map(|(parameter, _)| parameters[*parameter])
                .sum(),
            Source::Data(data) => data.at(0),
        });
        Self {
            sample,
            parameters,
            machine,
            panels: sample.predictors.iter().map(Panel::new).collect(),
        }
    }

    /// Runs the program on a block, and returns the block's rows.
    #[inline(always)]
    pub(super) fn run<S: Simd>(&mut self, simd: S, block: usize) -> Range<usize> {
        let rows = self.sample.block(block);
        let Self {
            sample,
            parameters,
            machine,
            panels,
        } = self;
        machine.columns(
            #[inline(always)]
            |input, register| match sample.source(input) {
                Source::Predictor(index) => {
                    panels[index].load(simd, &rows);
                    panels[index].predict(simd, parameters, register);
                }
                Source::Data(Data::Column(values)) => {
                    register[..rows.len()].copy_from_slice(&values[rows.clone()])
                }
                Source::Data(Data::Scalar(value)) => register.fill(*value),
            },
        );
        machine.run(rows.len());
        rows
    }
}

/// A predictor's dense columns over one block. They are borrowed where they can be, and
/// otherwise made in a buffer.
pub(super) struct Panel<'s, 'a> {
    pub(super) predictor: &'s Predictor<'a>,
    rows: Range<usize>,
    /// One for each dense column and three to work in, allocated when the first is needed.
    buffers: Vec<Block>,
}

impl<'s, 'a> Panel<'s, 'a> {
    pub(super) fn new(predictor: &'s Predictor<'a>) -> Self {
        Self {
            predictor,
            rows: 0..0,
            buffers: Vec::new(),
        }
    }

    /// The number of dense columns.
    pub(super) fn width(&self) -> usize {
        self.predictor.dense.len()
    }

    /// The block's rows, rounded up to whole vectors.
    #[inline(always)]
    fn padded(&self) -> usize {
        self.rows.len().next_multiple_of(WIDEST)
    }

    /// A loaded column, padded with finite numbers to whole vectors.
    #[inline(always)]
    pub(super) fn column(&self, index: usize) -> &[f64] {
        match &self.predictor.dense[index].1 {
            Dense::Ones => &ONES[..self.padded()],
            Dense::Numeric(values) if self.padded() == self.rows.len() => {
                &values[self.rows.clone()]
            }
            _ => &self.buffers[index][..self.padded()],
        }
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&mut self, simd: S, rows: &Range<usize>) {
        if self.rows == *rows {
            return;
        }
        self.rows = rows.clone();
        let padded = self.padded();
        for (index, (_, column)) in self.predictor.dense.iter().enumerate() {
            if matches!(column, Dense::Ones)
                || matches!(column, Dense::Numeric(_)) && padded == rows.len()
            {
                continue;
            }
            if self.buffers.is_empty() {
                self.buffers = Block::zeros(self.width() + 3);
            }
            let (buffers, spare) = self
                .buffers
                .split_last_chunk_mut()
                .expect("allocated above");
            let buffer = &mut buffers[index];
            match column {
                Dense::Combined(source, multiples) => {
                    combine_exactly(simd, source, multiples, rows, buffer, spare)
                }
                plain => write_plain(plain, rows, buffer),
            }
            buffer[rows.len()..padded].fill(0.0);
        }
    }

    /// Writes the loaded block's linear predictor.
    #[inline(always)]
    pub(super) fn predict<S: Simd>(&self, simd: S, parameters: &[f64], target: &mut Block) {
        let (rows, predictor) = (self.rows.clone(), self.predictor);
        let target = &mut target[..self.padded()];
        target.fill(0.0);
        if let Some(offset) = &predictor.offset {
            target[..rows.len()].copy_from_slice(&offset[rows.clone()]);
        }
        self.add_terms(simd, parameters, target);
    }

    /// Adds the loaded block's columns times their parameters to `target`, which is padded.
    #[inline(always)]
    pub(super) fn add_terms<S: Simd>(&self, simd: S, parameters: &[f64], target: &mut [f64]) {
        let rows = self.rows.clone();
        products::add_columns(simd, target, self, parameters);
        for (first, factor) in &self.predictor.coded {
            let effects = &parameters[*first..first + factor.width];
            let terms = target.iter_mut().zip(&factor.codes[rows.clone()]);
            let effect = |code: &u32| effects.get(*code as usize).copied().unwrap_or(0.0);
            match &factor.values {
                None => terms.for_each(|(sum, code)| *sum += effect(code)),
                Some(values) => terms
                    .zip(&values[rows.clone()])
                    .for_each(|((sum, code), value)| *sum += effect(code) * value),
            }
        }
    }
}

#[inline(always)]
fn write_plain(column: &Dense<'_>, rows: &Range<usize>, buffer: &mut Block) {
    let buffer = &mut buffer[..rows.len()];
    match column {
        Dense::Ones => buffer.fill(1.0),
        Dense::Numeric(values) => buffer.copy_from_slice(&values[rows.clone()]),
        Dense::Indicator(factor, level) => {
            let values = factor
                .values
                .as_ref()
                .map_or(&ONES[..], |values| &values[rows.clone()]);
            for ((cell, code), value) in buffer
                .iter_mut()
                .zip(&factor.codes[rows.clone()])
                .zip(values)
            {
                *cell = if code == level { *value } else { 0.0 };
            }
        }
        Dense::Combined(..) => unreachable!("a sample is rebased once"),
    }
}

/// Nearly collinear columns cancel in their combination, which plain arithmetic would fill with
/// rounding noise.
#[inline(always)]
fn combine_exactly<S: Simd>(
    simd: S,
    source: &Predictor<'_>,
    multiples: &[f64],
    rows: &Range<usize>,
    sum: &mut Block,
    [lost, values, factors]: &mut [Block; 3],
) {
    sum.fill(0.0);
    lost.fill(0.0);
    for (parameter, column) in source
        .dense
        .iter()
        .filter(|(parameter, _)| multiples[*parameter] != 0.0)
    {
        write_plain(column, rows, values);
        factors.fill(multiples[*parameter]);
        products::add_products_exactly(simd, sum, lost, values, factors);
    }
    for (first, factor) in &source.coded {
        let effects = &multiples[*first..first + factor.width];
        for (cell, code) in factors.iter_mut().zip(&factor.codes[rows.clone()]) {
            *cell = effects.get(*code as usize).copied().unwrap_or(0.0);
        }
        write_plain(
            &factor.values.clone().map_or(Dense::Ones, Dense::Numeric),
            rows,
            values,
        );
        products::add_products_exactly(simd, sum, lost, values, factors);
    }
    (0..BLOCK_ROWS).for_each(|row| sum[row] += lost[row]);
}
