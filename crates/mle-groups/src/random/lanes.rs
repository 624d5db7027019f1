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
    /// For each output, the first of its moments and the two factors of each: 1, or an effect.
    moments: Vec<(usize, Vec<(usize, usize)>)>,
    /// Each pair of predictors that has a second derivative, and the moment that is its mean.
    products: Vec<(usize, usize, usize)>,
    /// By row of a block, each moment's posterior mean as a vector yet to be summed.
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

    /// An item's place in a table by group and vector.
    #[inline(always)]
    fn of(&self, item: &Item) -> usize {
        item.group * self.vectors + item.vector
    }

    /// Its place in a table by group, effect and vector.
    #[inline(always)]
    fn of_effect(&self, item: &Item, effect: usize) -> usize {
        (item.group * self.depth + effect) * self.vectors + item.vector
    }

    /// Ones, and then each effect.
    #[inline(always)]
    fn factor(&self, item: &Item, factor: usize) -> Vector {
        match factor {
            0 => [1.0; WIDEST],
            _ => self.effects[self.of_effect(item, factor - 1)],
        }
    }
}

impl<'w> Lanes<'w> {
    pub(super) fn new<'v: 'w>(walk: &Walk<'v, '_>, order: Order) -> Self {
        let derivatives = (order > Order::Value).then(|| walk.machine(Pass::Nodes(order)));
        // A family's predictor and its loadings, each with the factor that it enters by.
        let entering = |target: usize| {
            let loadings = walk
                .programs
                .loadings
                .iter()
                .filter(move |own| own.0.target == target);
            let all = [(target, 0)]
                .into_iter()
                .chain(loadings.map(|own| (own.0.predictor, 1 + own.1)));
            all.filter(|own| !walk.block.loaded(own.0).span.is_empty())
        };
        let (mut moments, mut products, mut count) = (Vec::new(), Vec::new(), 0);
        for &output in derivatives.iter().flat_map(|own| own.0) {
            let mut factors = Vec::from_iter(matches!(output, Output::Score(_)).then_some((0, 0)));
            if let Output::Hessian(first, second) = output {
                let all = entering(first).flat_map(|a| entering(second).map(move |b| (a, b)));
                for ((a, i), (b, j)) in all.filter(|(a, b)| first != second || a.0 <= b.0) {
                    let own = (i.min(j), i.max(j));
                    let position = factors.iter().take_while(|&&other| other != own).count();
                    factors.extend((position == factors.len()).then_some(own));
                    products.push((a, b, count + position));
                }
            }
            count += factors.len();
            moments.push((count - factors.len(), factors));
        }
        Self {
            values: walk.machine(Pass::Nodes(Order::Value)),
            derivatives,
            moments,
            products,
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
        let count = self
            .moments
            .last()
            .map_or(0, |(first, own)| first + own.len());
        for rows in blocks(walk, &cells) {
            walk.block.reach(batch, rows.clone());
            for output in outputs.iter() {
                if let Output::Score(by) = output {
                    walk.block.panel(*by);
                }
            }
            self.means.clear();
            self.means.resize(count * rows.len(), [0.0; WIDEST]);
            let take = Derivatives {
                walk,
                outputs,
                moments: &self.moments,
                count,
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
            let (means, vectors) = (&mut means[..rows.len()], &self.means);
            let gather = |means: &mut [f64], moment: usize| {
                let rows = means.iter_mut().zip(vectors.chunks_exact(count));
                rows.for_each(|(mean, own)| *mean = super::walk::sum(&own[moment]));
            };
            for (output, &(moment, _)) in outputs.iter().zip(&self.moments) {
                if let Output::Score(by) = *output {
                    gather(means, moment);
                    walk.block
                        .add_columns(means, by, top, &mut sums.share.scores);
                }
            }
            for &(a, b, moment) in &self.products {
                gather(means, moment);
                walk.block
                    .add_products(means, a, b, sums.share.halves.as_mut());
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
                        *vector = paths.effects[paths.of_effect(item, effect)];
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
    for lane in 0..WIDEST {
        target[lane] += other[lane];
    }
}

#[inline(always)]
fn times(mut a: Vector, b: Vector) -> Vector {
    for lane in 0..WIDEST {
        a[lane] *= b[lane];
    }
    a
}

struct Values<'v>(&'v mut [Vector]);

impl Take for Values<'_> {
    #[inline(always)]
    fn take(&mut self, items: &[Item], paths: Paths<'_>, machine: &Machine<'_>) {
        for (item, value) in items.iter().zip(vectors(machine.output(0))) {
            add(&mut self.0[paths.of(item)], *value);
        }
    }
}

struct Derivatives<'d, 'w, 'a> {
    walk: &'d Walk<'w, 'a>,
    outputs: &'d [Output],
    moments: &'d [(usize, Vec<(usize, usize)>)],
    /// The number of moments in all.
    count: usize,
    weights: &'d [Vector],
    means: &'d mut [Vector],
    slopes: &'d mut [Vector],
    scores: &'d mut [Vector],
}

impl Take for Derivatives<'_, '_, '_> {
    #[inline(always)]
    fn take(&mut self, items: &[Item], paths: Paths<'_>, machine: &Machine<'_>) {
        for (index, (&output, (first, factors))) in
            self.outputs.iter().zip(self.moments).enumerate()
        {
            let values = items.iter().zip(vectors(machine.output(index)));
            match output {
                Output::Slope(effect) => {
                    for (item, value) in values {
                        let value = self.if_weighted(*value, paths.of(item));
                        add(&mut self.slopes[paths.of_effect(item, effect)], value);
                    }
                }
                Output::Score(by) => {
                    let panel = self.walk.block.loaded(by);
                    let parameters = if self.scores.is_empty() {
                        0..0
                    } else {
                        panel.span.clone()
                    };
                    for (item, value) in values {
                        let (at, value) =
                            (paths.of(item), self.if_weighted(*value, paths.of(item)));
                        add(
                            &mut self.means[item.row * self.count + first],
                            times(self.weights[at], value),
                        );
                        for (parameter, &column) in parameters
                            .clone()
                            .zip(&panel.values[item.row * panel.stride..])
                        {
                            add(
                                &mut self.scores[parameter * self.weights.len() + at],
                                times([column; WIDEST], value),
                            );
                        }
                    }
                }
                _ => {
                    for (item, value) in values {
                        let at = paths.of(item);
                        let weighted = times(self.weights[at], self.if_weighted(*value, at));
                        let means = &mut self.means[item.row * self.count + first..];
                        for (mean, &(a, b)) in means.iter_mut().zip(factors) {
                            add(
                                mean,
                                times(
                                    times(weighted, paths.factor(item, a)),
                                    paths.factor(item, b),
                                ),
                            );
                        }
                    }
                }
            }
        }
    }
}

impl Derivatives<'_, '_, '_> {
    /// Zero on a path of no weight, which may lie where the derivatives overflow.
    #[inline(always)]
    fn if_weighted(&self, mut value: Vector, at: usize) -> Vector {
        for (value, weight) in value.iter_mut().zip(self.weights[at]) {
            *value = if weight > 0.0 { *value } else { 0.0 };
        }
        value
    }
}
