//! Runs a row function at every path of each row's group, a vector of paths at a time.

use std::ops::Range;

use mle_dist::Order;
use mle_expr::{BLOCK_ROWS, Block, InstructionSet, Machine, WIDEST};
use pulp::{Simd, WithSimd};

use super::Share;
use super::programs::{Input, Output, Pass};
use super::walk::Walk;

type Vector = [f64; WIDEST];

/// The machines of a batch's quadrature.
pub(super) struct Lanes<'w> {
    values: (&'w [Output], Machine<'w>),
    derivatives: Option<(&'w [Output], Machine<'w>)>,
    /// The posterior mean of each derivative in each row of a block, as a vector yet to be summed.
    means: Vec<Vector>,
    instructions: InstructionSet,
}

/// Where derivatives are added.
pub(super) struct Sums<'s> {
    /// By group, effect and path.
    pub(super) slopes: &'s mut [f64],
    /// By parameter, group and path; empty without a Hessian.
    pub(super) scores: &'s mut [f64],
    pub(super) share: &'s mut Share,
}

/// One vector of a run: a row, and some of its group's paths.
#[derive(Clone, Copy, Default)]
struct Item {
    /// Within the block.
    row: usize,
    group: usize,
    /// The position among the group's vectors of paths.
    vector: usize,
}

/// Some groups' effects at each path.
#[derive(Clone, Copy)]
struct Paths<'p> {
    first_cell: usize,
    /// By group, effect and vector.
    effects: &'p [Vector],
    depth: usize,
    vectors: usize,
}

impl<'p> Paths<'p> {
    fn new(cells: &Range<usize>, effects: &'p [f64], paths_in_all: usize) -> Self {
        Self {
            first_cell: cells.start,
            effects: effects.as_chunks().0,
            depth: effects.len() / paths_in_all,
            vectors: paths_in_all / cells.len() / WIDEST,
        }
    }
}

impl<'w> Lanes<'w> {
    pub(super) fn new<'v: 'w>(walk: &Walk<'v, '_>, order: Order) -> Self {
        Self {
            values: walk.machine(Pass::Nodes(Order::Value)),
            derivatives: (order > Order::Value).then(|| walk.machine(Pass::Nodes(order))),
            means: Vec::new(),
            instructions: InstructionSet::current(),
        }
    }

    /// Adds the log-density of each cell's rows at each of its paths.
    pub(super) fn add_values(
        &mut self,
        walk: &mut Walk<'_, '_>,
        cells: Range<usize>,
        effects: &[f64],
        logs: &mut [f64],
    ) {
        let (paths, (outputs, machine)) =
            (Paths::new(&cells, effects, logs.len()), &mut self.values);
        for rows in blocks(walk, &cells).filter(|_| !outputs.is_empty()) {
            walk.block.reach(walk.batch, rows.clone());
            self.instructions.dispatch(Run {
                walk,
                machine,
                first_row: rows.start,
                paths,
                take: Values(logs.as_chunks_mut().0),
            });
        }
    }

    /// Adds the derivatives, given each path's posterior weight.
    pub(super) fn add_derivatives(
        &mut self,
        walk: &mut Walk<'_, '_>,
        cells: Range<usize>,
        effects: &[f64],
        weights: &[f64],
        sums: Sums<'_>,
    ) {
        let Some((outputs, machine)) = &mut self.derivatives else {
            return;
        };
        let (paths, batch) = (Paths::new(&cells, effects, weights.len()), walk.batch);
        for rows in blocks(walk, &cells) {
            walk.block.reach(batch, rows.clone());
            for output in outputs.iter() {
                if let Output::Score(by) = output {
                    walk.block.panel(*by);
                }
            }
            self.means.clear();
            self.means.resize(outputs.len() * rows.len(), [0.0; WIDEST]);
            let take = Derivatives {
                walk,
                outputs,
                weights: weights.as_chunks().0,
                means: &mut self.means,
                slopes: sums.slopes.as_chunks_mut().0,
                scores: sums.scores.as_chunks_mut().0,
            };
            self.instructions.dispatch(Run {
                walk,
                machine,
                first_row: rows.start,
                paths,
                take,
            });
            let (mut means, top) = ([0.0; BLOCK_ROWS], batch.group(batch.tiers.len() - 1));
            for (&output, vectors) in outputs.iter().zip(self.means.chunks_exact(rows.len())) {
                let means = &mut means[..rows.len()];
                (means.iter_mut().zip(vectors))
                    .for_each(|(mean, own)| *mean = super::walk::sum(own));
                match output {
                    Output::Score(by) => {
                        walk.block
                            .add_columns(means, by, top, &mut sums.share.scores)
                    }
                    Output::Hessian(a, b) => {
                        walk.block
                            .add_products(means, a, b, sums.share.halves.as_mut())
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The rows of some cells, a block at a time.
fn blocks(walk: &Walk<'_, '_>, cells: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    let edge = |cell: usize| {
        cell.checked_sub(1)
            .map_or(0, |own| walk.batch.ends[own] as usize)
    };
    let (start, end) = (edge(cells.start), edge(cells.end));
    (start..end)
        .step_by(BLOCK_ROWS)
        .map(move |first| first..end.min(first + BLOCK_ROWS))
}

/// What becomes of a run's outputs. A trait, because a closure would lose the instruction set.
trait Take {
    fn take(&mut self, items: &[Item], paths: Paths<'_>, machine: &Machine<'_>);
}

struct Run<'r, 'w, 'm, 'a, T> {
    walk: &'r Walk<'w, 'a>,
    machine: &'r mut Machine<'m>,
    first_row: usize,
    paths: Paths<'r>,
    take: T,
}

impl<T: Take> WithSimd for Run<'_, '_, '_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) {
        let (mut items, mut count) = ([Item::default(); BLOCK_ROWS / WIDEST], 0);
        for (cell, run) in &self.walk.block.runs {
            let group = cell - self.paths.first_cell;
            for row in run.clone() {
                for vector in 0..self.paths.vectors {
                    (items[count], count) = (Item { row, group, vector }, count + 1);
                    if count == items.len() {
                        self.run(&items);
                        count = 0;
                    }
                }
            }
        }
        if count > 0 {
            self.run(&items[..count]);
        }
    }
}

impl<T: Take> Run<'_, '_, '_, '_, T> {
    #[inline(always)]
    fn run(&mut self, items: &[Item]) {
        let (walk, paths, first_row) = (self.walk, self.paths, self.first_row);
        self.machine.columns(
            #[inline(always)]
            |input, register| {
                let vectors = register.as_chunks_mut::<WIDEST>().0.iter_mut().zip(items);
                if let Input::Effect(effect) = walk.programs.inputs[input] {
                    for (vector, item) in vectors {
                        *vector = paths.effects
                            [(item.group * paths.depth + effect) * paths.vectors + item.vector];
                    }
                } else {
                    let column = &walk.column(walk.programs.inputs[input])[first_row..];
                    for (vector, item) in vectors {
                        *vector = [column[item.row]; WIDEST];
                    }
                }
            },
        );
        self.machine.run(items.len() * WIDEST);
        self.take.take(items, paths, self.machine);
    }
}

#[inline(always)]
fn vectors(block: &Block) -> &[Vector] {
    block.as_chunks().0
}

#[inline(always)]
fn add(target: &mut Vector, other: Vector) {
    *target = pair(
        *target,
        other,
        #[inline(always)]
        |a, b| a + b,
    );
}

#[inline(always)]
fn pair(mut a: Vector, b: Vector, combine: impl Fn(f64, f64) -> f64) -> Vector {
    for lane in 0..WIDEST {
        a[lane] = combine(a[lane], b[lane]);
    }
    a
}

struct Values<'v>(&'v mut [Vector]);

impl Take for Values<'_> {
    #[inline(always)]
    fn take(&mut self, items: &[Item], paths: Paths<'_>, machine: &Machine<'_>) {
        for (item, value) in items.iter().zip(vectors(machine.output(0))) {
            add(
                &mut self.0[item.group * paths.vectors + item.vector],
                *value,
            );
        }
    }
}

struct Derivatives<'d, 'w, 'a> {
    walk: &'d Walk<'w, 'a>,
    outputs: &'d [Output],
    weights: &'d [Vector],
    means: &'d mut [Vector],
    slopes: &'d mut [Vector],
    scores: &'d mut [Vector],
}

impl Take for Derivatives<'_, '_, '_> {
    #[inline(always)]
    fn take(&mut self, items: &[Item], paths: Paths<'_>, machine: &Machine<'_>) {
        let rows = self.means.len() / self.outputs.len();
        for (index, &output) in self.outputs.iter().enumerate() {
            for (item, &value) in items.iter().zip(vectors(machine.output(index))) {
                let at = item.group * paths.vectors + item.vector;
                // A path of no weight may lie where the derivatives overflow.
                let value = pair(
                    self.weights[at],
                    value,
                    #[inline(always)]
                    |weight, own| {
                        if weight > 0.0 { own } else { 0.0 }
                    },
                );
                if let Output::Slope(effect) = output {
                    let at = (item.group * paths.depth + effect) * paths.vectors + item.vector;
                    add(&mut self.slopes[at], value);
                    continue;
                }
                let weighted = pair(
                    self.weights[at],
                    value,
                    #[inline(always)]
                    |a, b| a * b,
                );
                add(&mut self.means[index * rows + item.row], weighted);
                if let (Output::Score(by), false) = (output, self.scores.is_empty()) {
                    let panel = self.walk.block.loaded(by);
                    for (parameter, &column) in panel
                        .span
                        .clone()
                        .zip(&panel.values[item.row * panel.stride..])
                    {
                        let product = pair(
                            [column; WIDEST],
                            value,
                            #[inline(always)]
                            |a, b| a * b,
                        );
                        add(
                            &mut self.scores[parameter * self.weights.len() + at],
                            product,
                        );
                    }
                }
            }
        }
    }
}
