//! The variance of functions of the coefficients and the effects together, such as predictions.
//!
//! Their covariance is never formed. One function costs one solve, which gives each row's
//! influence on it. Many functions share the solves for each cluster's score.

use faer::Mat;
use mle_dist::{DEFAULT_SEED, stream};
use mle_expr::{Block, InstructionSet};
use mle_optim::linalg::{add_multiple, dot};
use rand::RngExt;
use rayon::prelude::*;

use super::lanes::{LANES, Lanes};
use super::scores::{Multiplier, Units};
use super::{Absorbed, Concentrated, Point};

/// Some functions of the coefficients and the effects, to first order.
pub trait Targets: Sync {
    /// How many there are.
    fn count(&self) -> usize;
    /// Each one's change along a direction.
    fn changes(&self, direction: &Point) -> Vec<f64>;
    /// The gradient of one of them.
    fn gradient(&self, target: usize) -> Point;
    /// The entries of that by the effects.
    fn effects(&self, target: usize) -> Vec<(usize, f64)>;
}

/// A model at its maximum, with the inverse of its information.
#[derive(Debug)]
pub struct Influence {
    pub(super) model: Absorbed,
    pub(super) at: Concentrated,
    point: Point,
    /// A root of the coefficients' part of that inverse, under their constraints.
    bread: Mat<f64>,
}

impl Units<'_> {
    /// How many there are among so many rows, counting a row's repeats as one.
    pub fn count(self, rows: usize) -> usize {
        match self {
            Self::Clusters(_, count) => count,
            _ => rows,
        }
    }

    fn of(self, row: usize) -> usize {
        match self {
            Self::Clusters(codes, _) => codes[row] as usize,
            _ => row,
        }
    }
}

impl Point {
    /// The inner product with another.
    pub fn dot(&self, other: &Self) -> f64 {
        dot(&self.coefficients, &other.coefficients) + dot(&self.effects, &other.effects)
    }
}

impl Influence {
    /// That of a model at a point, where `bread` is a root of the coefficients' inverse information.
    pub fn new(model: Absorbed, at: Concentrated, bread: Mat<f64>) -> Self {
        Self {
            point: at.point(),
            model,
            at,
            bread,
        }
    }

    /// A change in the coefficients, with the effects' response to it.
    pub fn following(&self, change: Vec<f64>) -> Point {
        let effects = self.at.system.effects_along(0.0, &change);
        Point::new(change, effects)
    }

    /// A function's gradient by the coefficients, when the effects follow them.
    pub fn reduced(&self, gradient: &Point) -> Vec<f64> {
        let by_effects = gradient.effects.iter().copied().enumerate();
        (self.at.system).reduced(&gradient.coefficients, by_effects)
    }

    /// The part of [`solve`](Self::solve) that is due to the coefficients' error.
    pub fn through_coefficients(&self, gradient: &Point) -> Point {
        let reduced = self.reduced(gradient);
        self.mixture((0..self.bread.ncols()).map(|own| dot(self.bread.col_as_slice(own), &reduced)))
    }

    fn mixture(&self, multiples: impl Iterator<Item = f64>) -> Point {
        let mut change = vec![0.0; self.bread.nrows()];
        for (own, multiple) in multiples.enumerate() {
            add_multiple(&mut change, multiple, self.bread.col_as_slice(own));
        }
        self.following(change)
    }

    /// The inverse information times each of at most four gradients of functions with estimates.
    pub fn solve(&self, gradients: &[Point]) -> Option<Vec<Point>> {
        let (system, count) = (&self.at.system, self.point.effects.len());
        let entry = |own: usize| {
            Lanes::from_fn(|lane| gradients.get(lane).map_or(0.0, |of| of.effects[own]))
        };
        let right: Vec<_> = (0..count).map(entry).collect();
        let scaled = right.iter().zip(&system.equations.inverse);
        let size = scaled.fold(Lanes::ZERO, |sum, (&own, &scale)| sum + own * scale * own);
        let solved = (system.equations).solve(&right, None, size * 1e-16, system.difficulty)?;
        let whole = |(lane, gradient): (usize, &Point)| {
            let mut point = self.through_coefficients(gradient);
            (point.effects.iter_mut().zip(&solved.effects))
                .for_each(|(sum, own)| *sum += own.0[lane]);
            point
        };
        Some(gradients.iter().enumerate().map(whole).collect())
    }

    /// Four draws of the error in everything, if the model is right. Each `batch` has others.
    pub fn errors(&self, batch: usize) -> Option<Vec<Point>> {
        let mut random = stream(DEFAULT_SEED + 1, batch as u64);
        let whole = |effects: Vec<f64>| {
            let signs = (0..self.bread.ncols()).map(|_| if random.random() { 1.0 } else { -1.0 });
            let mut point = self.mixture(signs);
            add_multiple(&mut point.effects, 1.0, &effects);
            point
        };
        let draws = self.model.draw_effects(&self.at, batch, 1e-6)?;
        Some(draws.into_iter().map(whole).collect())
    }

    /// What a row's term is multiplied by, so that its square is the sum of its repeats'.
    fn unit(&self, units: Units<'_>, row: usize) -> f64 {
        match (units, self.model.likelihood.sample().weights()) {
            (Units::Repeats, Some(weights)) if weights[row] > 0.0 => weights[row].sqrt().recip(),
            _ => 1.0,
        }
    }

    /// For each row, its multipliers times its predictors' changes along a direction.
    fn terms(&self, multiplier: Multiplier<'_>, direction: &Point) -> Vec<f64> {
        let (model, count) = (&self.model, self.model.likelihood.sample().predictors());
        let mut terms = vec![0.0; model.levels.rows()];
        model.write_rows(
            model.function_for(multiplier),
            &self.point,
            &mut terms,
            |walk, rows, terms| {
                let (mut blocks, mut spare) = (Block::zeros(2 * count), Block::filled(0.0));
                let (multipliers, changes) = blocks.split_at_mut(count);
                model.multipliers(multiplier, (walk, &rows), [multipliers, changes]);
                model.changes_in(direction, (walk, &rows), changes, &mut spare);
                for (by, change) in multipliers.iter().zip(changes) {
                    let products = by.iter().zip(&change[..]).map(|(by, change)| by * change);
                    terms
                        .iter_mut()
                        .zip(products)
                        .for_each(|(sum, own)| *sum += own);
                }
            },
        );
        terms
    }

    /// Each row's influence on the function whose [solved](Self::solve) gradient is a direction.
    pub fn of_rows(&self, direction: &Point) -> Vec<f64> {
        self.terms(Multiplier::Score, direction)
    }

    /// The sum of the squares of the units' totals of some terms of the rows.
    pub fn squares(&self, terms: &[f64], units: Units<'_>) -> f64 {
        let mut totals = vec![0.0; units.count(terms.len())];
        (terms.iter().enumerate())
            .for_each(|(row, term)| totals[units.of(row)] += term * self.unit(units, row));
        dot(&totals, &totals)
    }

    /// For each way to form units, the share of a function's variance that their scores would miss
    /// if the model were right. The part of the error that the function sees is taken exactly, and
    /// the rest from some [`errors`](Self::errors).
    pub fn loss(
        &self,
        [gradient, solved]: [&Point; 2],
        errors: &[Point],
        ways: &[Units<'_>],
    ) -> Vec<f64> {
        let (variance, mut losses) = (gradient.dot(solved), vec![0.0; ways.len()]);
        let mut add = |share: f64, error: &Point| {
            let terms = self.terms(Multiplier::Change(error), solved);
            (losses.iter_mut().zip(ways))
                .for_each(|(loss, &way)| *loss += share * self.squares(&terms, way) / variance);
        };
        add(variance.recip(), solved);
        for error in errors {
            add(
                (errors.len() as f64).recip(),
                &error.moved(-gradient.dot(error) / variance, solved),
            );
        }
        losses
    }

    /// The sum of the rows' multipliers times their columns, each times its unit's `share`.
    fn total(
        &self,
        multiplier: Multiplier<'_>,
        units: Units<'_>,
        share: impl Fn(usize) -> f64,
    ) -> Point {
        let (model, mut sum) = (&self.model, self.model.origin());
        let predictors = Vec::from_iter(0..model.likelihood.sample().predictors());
        let [mut multipliers, mut changes] = [(); 2].map(|()| Block::zeros(predictors.len()));
        let mut columns = Block::zeros(sum.coefficients.len());
        let counts =
            |rows: &std::ops::Range<usize>| rows.clone().any(|row| share(units.of(row)) != 0.0);
        for rows in model
            .levels
            .parts
            .iter()
            .flat_map(|part| part.blocks())
            .filter(counts)
        {
            let task = (&model.levels.parts[0].over(rows), InstructionSet::current());
            model.walk(
                model.function_for(multiplier),
                &self.point,
                task,
                |walk, rows| {
                    model.multipliers(multiplier, (walk, &rows), [&mut multipliers, &mut changes]);
                    for (place, row) in rows.clone().enumerate() {
                        let share = share(units.of(row)) * self.unit(units, row);
                        multipliers.iter_mut().for_each(|own| own[place] *= share);
                        let entries = model.levels.of_row(row).filter(|_| share != 0.0);
                        entries.for_each(|(effect, value)| {
                            sum.effects[effect] += multipliers[0][place] * value
                        });
                    }
                    walk.combine(&predictors, &multipliers, &mut columns);
                    let totals = columns
                        .iter()
                        .map(|own| own[..rows.len()].iter().sum::<f64>());
                    sum.coefficients
                        .iter_mut()
                        .zip(totals)
                        .for_each(|(sum, own)| *sum += own);
                },
            );
        }
        sum
    }

    /// The sum over some `batches` of the vectors that each gives, in an order that threads do not change.
    fn add_up(batches: usize, of: impl Fn(usize) -> Option<Vec<f64>> + Sync) -> Option<Vec<f64>> {
        const TASKS: usize = 8;
        let add = |sum: Option<Vec<f64>>, own: Option<Vec<f64>>| {
            let (mut sum, own) = (sum?, own?);
            add_multiple(&mut sum, 1.0, &own);
            Some(sum)
        };
        let task = |first: usize| (first..batches).step_by(TASKS).map(&of).reduce(add);
        let parts: Vec<_> = (0..TASKS).into_par_iter().filter_map(task).collect();
        parts.into_iter().reduce(add)?
    }

    /// For each target, the sum of its squared changes along some directions.
    pub fn squared_changes(
        targets: &dyn Targets,
        directions: impl IntoIterator<Item: AsRef<Point>>,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; targets.count()];
        for direction in directions {
            let changes = targets.changes(direction.as_ref());
            sums.iter_mut()
                .zip(changes)
                .for_each(|(sum, own)| *sum += own * own);
        }
        sums
    }

    /// For each target, the sum of the squares of the units' influences.
    pub fn all_squares(&self, targets: &dyn Targets, units: Units<'_>) -> Option<Vec<f64>> {
        let count = units.count(self.model.levels.rows());
        Self::add_up(count.div_ceil(LANES), |batch| {
            let score = |unit| self.total(Multiplier::Score, units, |own| f64::from(own == unit));
            let scores: Vec<_> = (batch * LANES..count).take(LANES).map(score).collect();
            Some(Self::squared_changes(targets, self.solve(&scores)?))
        })
    }

    /// The [loss](Self::loss) of every target at once, from so many draws of the error. The same
    /// draws give the variance that it is a share of, so it is exact where one unit decides.
    pub fn all_losses(
        &self,
        targets: &dyn Targets,
        units: Units<'_>,
        draws: usize,
    ) -> Option<Vec<f64>> {
        let count = units.count(self.model.levels.rows());
        let mut sums = Self::add_up(draws.div_ceil(LANES), |batch| {
            let (errors, mut random) =
                (self.errors(batch)?, stream(DEFAULT_SEED + 2, batch as u64));
            let shaken = |error: &Point| {
                let signs: Vec<bool> = (0..count).map(|_| random.random()).collect();
                self.total(Multiplier::Change(error), units, |own| {
                    if signs[own] { 1.0 } else { -1.0 }
                })
            };
            let lost = self.solve(&Vec::from_iter(errors.iter().map(shaken)))?;
            Some(
                [lost, errors]
                    .map(|own| Self::squared_changes(targets, own))
                    .concat(),
            )
        })?;
        let whole = sums.split_off(targets.count());
        Some(
            sums.into_iter()
                .zip(whole)
                .map(|(lost, whole)| lost / whole)
                .collect(),
        )
    }
}

impl AsRef<Self> for Point {
    fn as_ref(&self) -> &Self {
        self
    }
}
