//! The coefficients' scores when the effects follow them, which is what a sandwich needs.

use std::ops::Range;

use faer::{Mat, MatRef};
use mle_dist::{DEFAULT_SEED, Walk, stream};
use mle_expr::{BLOCK_ROWS, Block, Graph, InstructionSet};
use mle_optim::linalg::{dot, product};
use rand::RngExt;
use rayon::prelude::*;

use super::lanes::{LANES, Lanes, vectorised};
use super::pass::{Mode, RowFunction};
use super::system::{Accuracy, Concentrated};
use super::{Absorbed, Point};

/// What the rows' terms are added within, before their outer products are.
#[derive(Clone, Copy, Debug)]
pub enum Units<'u> {
    /// Each row is a unit, whatever its weight.
    Rows,
    /// A row's weight counts units.
    Repeats,
    /// Each row's cluster, and their number.
    Clusters(&'u [u32], usize),
}

/// What multiplies each predictor's columns in a row.
#[derive(Clone, Copy)]
pub(super) enum Multiplier<'m> {
    Score,
    /// The row's information times its change along a direction.
    Change(&'m Point),
}

impl Absorbed {
    pub(super) fn function_for(&self, multiplier: Multiplier<'_>) -> &RowFunction {
        match multiplier {
            Multiplier::Score => self.functions.scores(),
            Multiplier::Change(_) => self.functions.information(),
        }
    }

    /// Writes each predictor's multipliers for the block that a walk is at. `changes` is for working in.
    #[inline(always)]
    pub(super) fn multipliers(
        &self,
        multiplier: Multiplier<'_>,
        (walk, rows): (&mut Walk<'_, '_>, &Range<usize>),
        [target, changes]: [&mut [Block]; 2],
    ) {
        let Multiplier::Change(direction) = multiplier else {
            let blocks = target.iter_mut().enumerate();
            return blocks.for_each(|(own, block)| block.clone_from(walk.output(own)));
        };
        self.changes_in(direction, (walk, rows), changes, &mut target[0]);
        for (own, target) in target.iter_mut().enumerate() {
            target.fill(0.0);
            for (other, change) in changes.iter().enumerate() {
                let information = walk.output(1 + own * changes.len() + other);
                (0..BLOCK_ROWS).for_each(|row| target[row] += information[row] * change[row]);
            }
        }
    }

    /// Writes each predictor's change along a direction, for the block that a walk is at.
    #[inline(always)]
    pub(super) fn changes_in(
        &self,
        direction: &Point,
        (walk, rows): (&mut Walk<'_, '_>, &Range<usize>),
        changes: &mut [Block],
        spare: &mut Block,
    ) {
        for (own, change) in changes.iter_mut().enumerate() {
            walk.change(own, &direction.coefficients, change);
        }
        self.levels.gather(&direction.effects, rows, spare);
        (0..BLOCK_ROWS).for_each(|row| changes[0][row] += spare[row]);
    }

    /// Shows `visit` each block's terms, with a block for each coefficient. The parts of the rows
    /// are shared among at most so many tasks, each with a state that `begin` makes.
    fn terms<T: Send>(
        &self,
        (at, point): (&Concentrated, &Point),
        multiplier: Multiplier<'_>,
        (tasks, begin): (usize, impl Fn() -> T + Sync),
        visit: impl Fn(&mut T, Range<usize>, &mut [Block]) + Sync,
    ) -> Vec<T> {
        let (parts, instructions) = (&self.levels.parts, InstructionSet::current());
        let (count, solved) = (self.coefficients(), &at.system.solved);
        let predictors = Vec::from_iter(0..self.likelihood.sample().predictors());
        let task = |parts: &[super::levels::Part]| {
            let (mut state, mut terms) = (begin(), Block::zeros(solved.len() * LANES));
            let [mut multipliers, mut changes] = [(); 2].map(|()| Block::zeros(predictors.len()));
            let mut fitted = vec![Lanes::ZERO; BLOCK_ROWS];
            for part in parts {
                let function = self.function_for(multiplier);
                self.walk(function, point, (part, instructions), |walk, rows| {
                    vectorised!(instructions, {
                        self.multipliers(
                            multiplier,
                            (walk, &rows),
                            [&mut multipliers, &mut changes],
                        );
                        walk.combine(&predictors, &multipliers, &mut terms[1..=count]);
                        for (solved, terms) in solved.iter().zip(terms.as_chunks_mut::<LANES>().0) {
                            self.levels.gather_lanes(solved, &rows, &mut fitted);
                            for (lane, terms) in terms.iter_mut().enumerate() {
                                let rows =
                                    terms.iter_mut().zip(fitted.iter().zip(&multipliers[0][..]));
                                rows.for_each(|(term, (fitted, by))| *term -= by * fitted.0[lane]);
                            }
                        }
                    });
                    visit(&mut state, rows, &mut terms[1..=count]);
                });
            }
            state
        };
        let each = parts.len().div_ceil(tasks.max(1));
        parts.par_chunks(each).map(task).collect()
    }

    fn totals(
        &self,
        at: (&Concentrated, &Point),
        multiplier: Multiplier<'_>,
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Mat<f64> {
        let (count, slots) = (self.coefficients(), wanted.len());
        let tasks = (self.levels.rows() / (4 * slots.max(1))).max(2);
        let begin = || vec![0.0; (slots + 1) * count];
        let parts = self.terms(at, multiplier, (tasks, begin), |sums, rows, terms| {
            for (row, &group) in groups[rows].iter().enumerate().take(BLOCK_ROWS) {
                let slot = (group as usize).wrapping_sub(wanted.start).min(slots);
                let own = sums[slot * count..].iter_mut().zip(&*terms);
                own.for_each(|(sum, terms)| *sum += terms[row]);
            }
        });
        Mat::from_fn(count, slots, |i, j| {
            parts.iter().map(|own| own[j * count + i]).sum()
        })
    }

    fn products(
        &self,
        at: (&Concentrated, &Point),
        multiplier: Multiplier<'_>,
        units: Units<'_>,
    ) -> Mat<f64> {
        let count = self.coefficients();
        if let Units::Clusters(groups, clusters) = units {
            let (mut sum, batch) = (Mat::zeros(count, count), ((1 << 22) / count.max(1)).max(1));
            for first in (0..clusters).step_by(batch) {
                let totals =
                    self.totals(at, multiplier, groups, first..clusters.min(first + batch));
                sum += product(totals.as_ref(), totals.transpose());
            }
            return sum;
        }
        let repeats = self
            .likelihood
            .sample()
            .weights()
            .filter(|_| matches!(units, Units::Repeats));
        let tasks = (usize::MAX, || Mat::<f64>::zeros(count, count));
        let parts = self.terms(at, multiplier, tasks, |sum, rows, terms| {
            for (row, weight) in repeats
                .iter()
                .flat_map(|own| own[rows.clone()].iter().enumerate())
            {
                let unit = if *weight > 0.0 {
                    weight.sqrt().recip()
                } else {
                    0.0
                };
                terms.iter_mut().for_each(|terms| terms[row] *= unit);
            }
            for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                sum[(i, j)] += dot(&terms[i][..rows.len()], &terms[j][..rows.len()]);
            }
        });
        Mat::from_fn(count, count, |i, j| {
            parts.iter().map(|own| own[(i.max(j), i.min(j))]).sum()
        })
    }

    /// For each group in `wanted`, as a column, the total score of its rows.
    pub fn scores(&self, at: &Concentrated, groups: &[u32], wanted: Range<usize>) -> Mat<f64> {
        self.totals((at, &at.point()), Multiplier::Score, groups, wanted)
    }

    /// The sum of the outer products of the units' scores.
    pub fn score_products(&self, at: &Concentrated, units: Units<'_>) -> Mat<f64> {
        self.products((at, &at.point()), Multiplier::Score, units)
    }

    /// The model with the outer product of all the scores, the effects' among them, as its information.
    pub fn by_outer_product(&self, at: &Concentrated) -> Option<Concentrated> {
        self.by_function(self.functions.outer_product(), at)
    }

    /// The coefficients' information, given that of each row about each pair of its predictors in
    /// the order of a packed lower triangle.
    pub fn with_information(&self, at: &Concentrated, pairs: Vec<Vec<f64>>) -> Option<Mat<f64>> {
        let (mut sample, graph) = (self.likelihood.sample().clone(), Graph::new());
        let first = sample.predictors() + sample.shape().roles.len();
        for pair in pairs {
            sample.add_scratch(&graph, pair);
        }
        let function = RowFunction::for_newton(
            &sample,
            Mode::Plain,
            |row, _| row.constant(0.0),
            |[a, b], [own, _]| -own.graph().input(first + b * (b + 1) / 2 + a),
        );
        Some(-self.by_function(&function, at)?.totals().hessian)
    }

    fn by_function(&self, function: &RowFunction, at: &Concentrated) -> Option<Concentrated> {
        let point = at.point();
        let accuracy = Accuracy {
            step: f64::INFINITY,
            columns: 1e-14,
        };
        let mut sums = self.sums(function, &point);
        sums.spread = [1.0; 2];
        let mut system = self.system(sums, &at.system.guess(), accuracy)?;
        system.solved[0].iter_mut().for_each(|own| own.0[0] = 0.0);
        Some(Concentrated {
            point: point.into(),
            system: system.into(),
            last_step: vec![0.0; self.coefficients()],
        })
    }

    /// Four draws of the effects' error if the model is right and the coefficients are known, each
    /// to about this share of its square. Each `batch` has others.
    pub(super) fn draw_effects(
        &self,
        at: &Concentrated,
        batch: usize,
        accuracy: f64,
    ) -> Option<Vec<Vec<f64>>> {
        let (equations, cells, count) = (
            &at.system.equations,
            &self.levels.cells,
            self.levels.count(),
        );
        let (mut random, mut right) =
            (stream(DEFAULT_SEED, batch as u64), vec![Lanes::ZERO; count]);
        for (level, cell) in cells.all() {
            let (signs, size) = (
                random.random::<u32>(),
                equations.weights[cell].max(0.0).sqrt(),
            );
            let noise = Lanes::from_fn(|lane| size * (f64::from(signs >> lane & 1) * 2.0 - 1.0));
            (cells.entries(level, cell)).for_each(|(effect, value)| right[effect] += noise * value);
        }
        let allowed = Lanes([accuracy * count as f64; LANES]);
        let solved = equations.solve(&right, None, allowed, at.system.difficulty)?;
        let draw = |lane: usize| solved.effects.iter().map(|own| own.0[lane]).collect();
        Some((0..LANES).map(draw).collect())
    }

    /// Such draws for a sum over the rows. Where those and the levels are many, one is enough.
    fn errors_of_effects(&self, at: &Concentrated) -> Vec<Point> {
        let draws = match self.levels.rows() {
            rows if rows > 200_000 && self.levels.count() > 1000 => 1,
            rows => LANES * (100_000 / rows).clamp(1, 16),
        };
        let batches =
            (0..draws.div_ceil(LANES)).filter_map(|batch| self.draw_effects(at, batch, 1e-2));
        let point = |effects| Point::new(vec![0.0; self.coefficients()], effects);
        batches.flatten().take(draws).map(point).collect()
    }

    /// What the [products](Self::score_products) lack of the information even if the model is right,
    /// because the scores sum to zero: `Σ H_g H⁻¹ H_g`, with `H_g` a unit's part of the information.
    /// The columns of `root` make up the coefficients' covariance; the effects' part is simulated.
    pub fn lost_products(
        &self,
        at: &Concentrated,
        root: MatRef<'_, f64>,
        units: Units<'_>,
    ) -> Mat<f64> {
        let (point, errors) = (at.point(), self.errors_of_effects(at));
        let of =
            |direction: &Point| self.products((at, &point), Multiplier::Change(direction), units);
        let mut lost = Mat::zeros(self.coefficients(), self.coefficients());
        for error in &errors {
            lost += of(error) * faer::Scale(1.0 / errors.len() as f64);
        }
        for column in root.col_iter() {
            let change = Vec::from_iter(column.iter().copied());
            let effects = at.system.effects_along(0.0, &change);
            lost += of(&Point::new(change, effects));
        }
        lost
    }
}
