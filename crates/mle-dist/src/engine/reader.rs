//! A sample's predictors and columns a block at a time, for passes that are more than a sum.

use std::ops::Range;

use mle_expr::{BLOCK_ROWS, Block, InstructionSet};
use pulp::{Simd, WithSimd};

use super::stage::Panel;
use super::{Predictor, Sample};
use crate::{Data, Design};

/// Reads a sample's predictors and their columns. Each thread needs its own.
///
/// Every range of rows is at most [`BLOCK_ROWS`] long.
pub struct Reader<'s, 'a> {
    panels: Vec<Panel<'s, 'a>>,
    block: Box<Block>,
    instructions: InstructionSet,
}

impl std::fmt::Debug for Reader<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

impl<'a> Sample<'a> {
    /// A reader of these rows.
    pub fn reader(&self) -> Reader<'_, 'a> {
        Reader {
            panels: self.predictors.iter().map(Panel::new).collect(),
            block: Box::new(Block::filled(0.0)),
            instructions: InstructionSet::current(),
        }
    }

    /// The columns that follow the predictors among a [row's](Self::row) inputs.
    pub fn data(&self) -> &[Data<'a>] {
        &self.columns
    }

    /// The least range that holds all the parameters of a predictor.
    pub fn span_of(&self, predictor: usize) -> Range<usize> {
        let own = self.parameters_of(predictor);
        (own.first().zip(own.last())).map_or(0..0, |(&first, &last)| first..last + 1)
    }

    /// These rows with one more predictor of an equation, whose parameters start at `first`.
    #[must_use]
    pub fn with_predictor(mut self, equation: usize, design: &Design<'a>, first: usize) -> Self {
        self.parameters = self.parameters.max(first + design.names().len());
        (self.predictors).push(Predictor::new(design, equation, first));
        self
    }

    /// These rows with more terms, and any offset of theirs, in a predictor. Their parameters start
    /// at `first`.
    #[must_use]
    pub fn with_terms(mut self, predictor: usize, design: &Design<'a>, first: usize) -> Self {
        self.parameters = self.parameters.max(first + design.names().len());
        let (own, more) = (
            &mut self.predictors[predictor],
            Predictor::new(design, 0, first),
        );
        own.dense.extend(more.dense);
        own.coded.extend(more.coded);
        own.offset = match (own.offset.take(), more.offset) {
            (Some(a), Some(b)) => {
                Some(Vec::from_iter(a.iter().zip(&*b).map(|(a, b)| a + b)).into())
            }
            (a, b) => a.or(b),
        };
        self
    }
}

impl Reader<'_, '_> {
    /// A predictor's value in each of some rows.
    pub fn predictor(
        &mut self,
        predictor: usize,
        rows: Range<usize>,
        parameters: &[f64],
    ) -> &[f64] {
        let count = rows.len();
        self.instructions.dispatch(Predict {
            panel: &mut self.panels[predictor],
            rows,
            parameters,
            target: &mut self.block,
        });
        &self.block[..count]
    }

    /// Writes a predictor's columns row by row, `stride` numbers apart. The first number of each
    /// row is that of the parameter `first`, and places without a column are left as they are.
    pub fn columns(
        &mut self,
        predictor: usize,
        rows: Range<usize>,
        (first, stride): (usize, usize),
        target: &mut [f64],
    ) {
        debug_assert!(rows.len() <= BLOCK_ROWS);
        let panel = &mut self.panels[predictor];
        self.instructions.dispatch(Load { panel, rows: &rows });
        let (own, target) = (panel.predictor, &mut target[..rows.len() * stride]);
        let is_plain = own.coded.is_empty() && own.dense.is_sorted_by(|a, b| a.0 < b.0);
        if !is_plain {
            target.fill(0.0);
        }
        for (index, (parameter, _)) in own.dense.iter().enumerate() {
            let pairs = target.chunks_exact_mut(stride).zip(panel.column(index));
            match is_plain {
                true => pairs.for_each(|(row, value)| row[parameter - first] = *value),
                false => pairs.for_each(|(row, value)| row[parameter - first] += *value),
            }
        }
        for (parameter, factor) in &own.coded {
            for (cells, row) in target.chunks_exact_mut(stride).zip(rows.clone()) {
                let code = factor.codes[row] as usize;
                if code < factor.width {
                    let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
                    cells[parameter - first + code] += value;
                }
            }
        }
    }
}

struct Load<'r, 's, 'a> {
    panel: &'r mut Panel<'s, 'a>,
    rows: &'r Range<usize>,
}

impl WithSimd for Load<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.panel.load(simd, self.rows);
    }
}

struct Predict<'r, 's, 'a> {
    panel: &'r mut Panel<'s, 'a>,
    rows: Range<usize>,
    parameters: &'r [f64],
    target: &'r mut Block,
}

impl WithSimd for Predict<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        self.panel.load(simd, &self.rows);
        self.panel.predict(simd, self.parameters, self.target);
    }
}
