//! Takes a batch's rows through a row function, and its outputs to the cells that they belong to.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use mle_dist::{Data, Reader, Sample};
use mle_expr::{BLOCK_ROWS, InstructionSet, Machine, WIDEST};
use pulp::{Simd, WithSimd};

use super::hierarchy::{Batch, Place};
use super::programs::{Compiled, Input, Output, Pass, Programs};

/// The numbers of a batch's groups that a row function reads. One that is empty is zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Gathered<'t> {
    pub(super) effects: &'t [f64],
    /// One for each top group.
    pub(super) own: &'t [f64],
    pub(super) of_slopes: &'t [f64],
    pub(super) of_curvatures: &'t [f64],
}

/// A row of numbers, one for each parameter, for each of several things.
pub(super) struct Wide {
    /// The parameters and enough room for a whole vector to be added at any of them.
    pub(super) width: usize,
    pub(super) values: Vec<f64>,
}

impl Wide {
    pub(super) fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub(super) fn row_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.width..][..self.width]
    }

    pub(super) fn matrix(&self, parameters: usize) -> MatRef<'_, f64> {
        let rows = self.values.len() / self.width;
        MatRef::from_row_major_slice(&self.values, rows, self.width).subcols(0, parameters)
    }
}

/// A batch's rows at some parameters.
pub(super) struct Walk<'w, 'a> {
    pub(super) batch: &'w Batch,
    pub(super) sample: &'w Sample<'a>,
    pub(super) programs: &'w Programs,
    pub(super) at: &'w [f64],
    /// Each predictor in every row, or once if it is the same in all.
    predictors: Vec<Vec<f64>>,
    pub(super) block: Block<'w, 'a>,
}

/// The rows that a walk has reached.
pub(super) struct Block<'w, 'a> {
    reader: Reader<'w, 'a>,
    rows: Range<usize>,
    /// Each cell that it meets, with the cell's rows within the block.
    pub(super) runs: Vec<(usize, Range<usize>)>,
    panels: Vec<Panel>,
    scaled: Vec<f64>,
    instructions: InstructionSet,
}

/// A predictor's columns over a block, row by row.
pub(super) struct Panel {
    pub(super) span: Range<usize>,
    pub(super) stride: usize,
    pub(super) values: Vec<f64>,
    rows: Range<usize>,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub(super) fn new(
        batch: &'w Batch,
        sample: &'w Sample<'a>,
        programs: &'w Programs,
        at: &'w [f64],
    ) -> Self {
        let (mut reader, rows) = (sample.reader(), &batch.rows);
        let predictor = |own: usize| {
            let end = if sample.is_scalar(own) {
                rows.start + 1
            } else {
                rows.end
            };
            let mut values = Vec::with_capacity(end - rows.start);
            for start in (rows.start..end).step_by(BLOCK_ROWS) {
                values.extend_from_slice(reader.predictor(
                    own,
                    start..end.min(start + BLOCK_ROWS),
                    at,
                ));
            }
            values
        };
        let predictors = (0..sample.predictors()).map(predictor).collect();
        let panel = |span: Range<usize>| Panel {
            stride: if span.len() <= 1 {
                1
            } else {
                span.len().next_multiple_of(WIDEST)
            },
            span,
            values: Vec::new(),
            rows: 0..0,
        };
        let block = Block {
            reader,
            rows: 0..0,
            runs: Vec::new(),
            panels: (0..sample.predictors())
                .map(|own| panel(sample.span_of(own)))
                .collect(),
            scaled: Vec::new(),
            instructions: InstructionSet::current(),
        };
        Self {
            batch,
            sample,
            programs,
            at,
            predictors,
            block,
        }
    }

    /// A table of zeros for so many things.
    pub(super) fn wide(&self, count: usize) -> Wide {
        let ends = self
            .block
            .panels
            .iter()
            .map(|own| own.span.start + own.stride);
        let width = ends.fold(self.sample.parameters(), usize::max);
        let values = vec![0.0; count * width];
        Wide { width, values }
    }

    /// Whether the log-density is quadratic in the effects.
    pub(super) fn is_quadratic(&self) -> bool {
        self.programs.get(Pass::Pulls, self.sample).is_quadratic
    }

    /// A pass's row function, ready to run.
    pub(super) fn machine(&self, pass: Pass) -> (&'w [Output], Machine<'w>) {
        let Compiled {
            program, outputs, ..
        } = self.programs.get(pass, self.sample);
        let scalar = |input: usize| self.column(self.programs.inputs[input])[0];
        (outputs, program.machine(scalar))
    }

    /// One of the sample's own inputs over the batch, or once if it is the same in all rows.
    pub(super) fn column(&self, input: Input) -> &[f64] {
        let rows = self.batch.rows.clone();
        match input {
            Input::Predictor(own) => &self.predictors[own],
            Input::Column(own) => match &self.sample.data()[own] {
                Data::Column(values) => &values[rows],
                Data::Scalar(value) => std::slice::from_ref(value),
            },
            _ => self.sample.weights().map_or(&[], |weights| &weights[rows]),
        }
    }

    /// Runs a pass, and calls `take` with each block's values of each output.
    pub(super) fn run(
        &mut self,
        pass: Pass,
        gathered: Gathered<'_>,
        mut take: impl FnMut(Output, &[f64], &mut Block<'w, 'a>),
    ) {
        let ((outputs, mut machine), batch) = (self.machine(pass), self.batch);
        let source = |input: &Input| match *input {
            Input::Effect(own) => Some((gathered.effects, batch.effect(own))),
            Input::OfSlope(own) => Some((gathered.of_slopes, batch.effect(own))),
            Input::OfCurvature(own) => Some((gathered.of_curvatures, batch.entry(own))),
            Input::Own if gathered.own.len() == 1 => Some((gathered.own, Place::SHARED)),
            Input::Own => Some((gathered.own, batch.group(batch.tiers.len() - 1))),
            _ => None,
        };
        let sources: Vec<_> = self.programs.inputs.iter().map(source).collect();
        for start in (0..batch.rows.len()).step_by(BLOCK_ROWS) {
            let rows = start..batch.rows.len().min(start + BLOCK_ROWS);
            self.block.reach(batch, rows.clone());
            machine.columns(|input, register| match sources[input] {
                None => register[..rows.len()]
                    .copy_from_slice(&self.column(self.programs.inputs[input])[rows.clone()]),
                Some((table @ ([] | [_]), _)) => {
                    register.fill(table.first().copied().unwrap_or(0.0))
                }
                Some((table, place)) if self.block.is_by_row() => {
                    let cells = self.block.runs[0].0..;
                    (register[..rows.len()].iter_mut().zip(cells))
                        .for_each(|(own, cell)| *own = table[place.of(cell)]);
                }
                Some((table, place)) => {
                    for (cell, run) in &self.block.runs {
                        register[run.clone()].fill(table[place.of(*cell)]);
                    }
                }
            });
            machine.run(rows.len());
            for (index, &output) in outputs.iter().enumerate() {
                take(
                    output,
                    &machine.output(index)[..rows.len()],
                    &mut self.block,
                );
            }
        }
    }
}

impl Block<'_, '_> {
    /// Moves to some of a batch's rows, which are counted from its first.
    pub(super) fn reach(&mut self, batch: &Batch, rows: Range<usize>) {
        let mut cell = batch
            .ends
            .partition_point(|&end| end as usize <= rows.start);
        self.runs.clear();
        let mut start = 0;
        while start < rows.len() {
            let end = rows.end.min(batch.ends[cell] as usize) - rows.start;
            self.runs.push((cell, start..end));
            (cell, start) = (cell + 1, end);
        }
        self.rows = batch.rows.start + rows.start..batch.rows.start + rows.end;
    }

    /// Whether each row is a cell.
    fn is_by_row(&self) -> bool {
        self.runs.len() == self.rows.len()
    }

    pub(super) fn panel(&mut self, predictor: usize) -> &Panel {
        let panel = &mut self.panels[predictor];
        if panel.rows != self.rows {
            panel.rows = self.rows.clone();
            panel.values.resize(self.rows.len() * panel.stride, 0.0);
            let layout = (panel.span.start, panel.stride);
            (self.reader).columns(predictor, self.rows.clone(), layout, &mut panel.values);
        }
        panel
    }

    /// A [panel](Self::panel) that has been asked for since the block was reached.
    #[inline(always)]
    pub(super) fn loaded(&self, predictor: usize) -> &Panel {
        &self.panels[predictor]
    }

    /// Adds each cell's sum of `values` to its place in a table.
    pub(super) fn add(&self, values: &[f64], place: Place<'_>, table: &mut [f64]) {
        if self.is_by_row() {
            let cells = values.iter().zip(self.runs[0].0..);
            return cells.for_each(|(value, cell)| table[place.of(cell)] += value);
        }
        for (cell, run) in &self.runs {
            table[place.of(*cell)] += sum(&values[run.clone()]);
        }
    }

    /// Adds each cell's sum of `weights` times a predictor's columns to its row of a table.
    pub(super) fn add_columns(
        &mut self,
        weights: &[f64],
        predictor: usize,
        place: Place<'_>,
        table: &mut Wide,
    ) {
        self.panel(predictor);
        let whole = [(0, 0..weights.len())];
        self.instructions.dispatch(AddColumns {
            runs: if table.values.len() == table.width {
                &whole
            } else {
                &self.runs
            },
            panel: &self.panels[predictor],
            weights,
            place: if table.values.len() == table.width {
                Place::SHARED
            } else {
                place
            },
            table,
        });
    }

    /// Adds the products of two predictors' columns under `weights` to a matrix that is to be added
    /// to its transpose.
    pub(super) fn add_products(
        &mut self,
        weights: &[f64],
        a: usize,
        b: usize,
        halves: MatMut<'_, f64>,
    ) {
        let (a, b) = if self.panel(a).stride <= self.panel(b).stride {
            (a, b)
        } else {
            (b, a)
        };
        let (left, right, share) = (
            &self.panels[a],
            &self.panels[b],
            if a == b { 0.5 } else { 1.0 },
        );
        self.scaled.clear();
        for (row, weight) in left.values.chunks_exact(left.stride).zip(weights) {
            self.scaled.extend(row.iter().map(|value| value * weight));
        }
        let mut target = halves.submatrix_mut(
            left.span.start,
            right.span.start,
            left.span.len(),
            right.span.len(),
        );
        if right.stride == 1 {
            target[(0, 0)] += share * mle_optim::linalg::dot(&self.scaled, &right.values);
            return;
        }
        let scaled = MatRef::from_row_major_slice(&self.scaled, weights.len(), left.stride);
        let others = MatRef::from_row_major_slice(&right.values, weights.len(), right.stride);
        let (scaled, others) = (
            scaled.subcols(0, left.span.len()),
            others.subcols(0, right.span.len()),
        );
        matmul(
            target,
            Accum::Add,
            scaled.transpose(),
            others,
            share,
            Par::Seq,
        );
    }
}

/// A sum whose parts do not wait for each other.
#[inline(always)]
pub(super) fn sum(values: &[f64]) -> f64 {
    let ((fours, rest), mut sums) = (values.as_chunks::<4>(), [0.0; 4]);
    for four in fours {
        sums = std::array::from_fn(|lane| sums[lane] + four[lane]);
    }
    rest.iter()
        .fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, own| {
            sum + own
        })
}

struct AddColumns<'r> {
    runs: &'r [(usize, Range<usize>)],
    panel: &'r Panel,
    weights: &'r [f64],
    place: Place<'r>,
    table: &'r mut Wide,
}

impl WithSimd for AddColumns<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Panel {
            span,
            stride,
            values,
            ..
        } = self.panel;
        for (cell, run) in self.runs {
            let (weights, rows) = (
                &self.weights[run.clone()],
                &values[run.start * stride..run.end * stride],
            );
            let target = &mut self.table.row_mut(self.place.of(*cell))[span.start..][..*stride];
            if let [target] = target {
                *target += mle_optim::linalg::dot(weights, rows);
                continue;
            }
            let (vectors, count) = (rows.as_chunks::<WIDEST>().0, stride / WIDEST);
            for (first, target) in target.as_chunks_mut::<WIDEST>().0.iter_mut().enumerate() {
                let mut sums = *target;
                for (row, weight) in weights.iter().enumerate() {
                    let vector = &vectors[row * count + first];
                    for lane in 0..WIDEST {
                        sums[lane] += weight * vector[lane];
                    }
                }
                *target = sums;
            }
        }
    }
}
