//! Newton's equations at a point, with the effects eliminated.

use std::sync::Arc;

use faer::{Mat, MatRef};
use mle_expr::InstructionSet;
use mle_optim::linalg::{Cholesky, add_multiple, dot, product, symmetric_eigen};
use rayon::prelude::*;

use super::conjugate::{Difficulty, Solved};
use super::equations::Equations;
use super::lanes::{LANES, Lanes, vectorised};
use super::pass::Sums;
use super::{Absorbed, Point};

/// The share of a column's information below which nothing of it is left beside the effects.
const NOTHING_LEFT: f64 = 1e-12;

/// How exactly to solve.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accuracy {
    /// The error in the Newton decrement, as a share of the [scale](System::scale).
    pub step: f64,
    /// The error in the coefficients' information, as a share of it.
    pub columns: f64,
}

/// What one system hands to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Guess {
    others: Vec<Vec<Lanes>>,
    /// The share of each coefficient's information that the effects left.
    shares: Vec<f64>,
    pub difficulty: Difficulty,
}

/// The quadratic model of a function of the coefficients and the effects.
#[derive(Debug)]
pub(super) struct System {
    pub value: f64,
    /// The gradient and the information of the coefficients, when the effects follow them.
    pub gradient: Vec<f64>,
    pub information: Mat<f64>,
    /// The diagonal of their information when the effects stay.
    pub sizes: Vec<f64>,
    /// Their gradient then.
    pub own_gradient: Vec<f64>,
    /// The Newton decrement of the effects alone.
    pub decrement: f64,
    /// The decrement of a step that moves every row by its own noise.
    pub scale: f64,
    pub equations: Equations,
    /// In the first lane Newton's step for the effects, and then their fall with each coefficient.
    pub solved: Vec<Vec<Lanes>>,
    pub difficulty: Difficulty,
}

impl Absorbed {
    /// The system of a pass, unless the function is not concave in the effects there.
    pub(super) fn system(&self, sums: Sums, guess: &Guess, accuracy: Accuracy) -> Option<System> {
        let Sums {
            totals,
            levels: rights,
            weights,
            spread,
        } = sums;
        let count = totals.gradient.len();
        let equations = Equations::new(&self.levels, weights, &self.pins)?;
        if guess.difficulty.needs_factor {
            equations.factor();
        }
        let scale = self.levels.rows() as f64 * spread[0] / spread[1].max(f64::MIN_POSITIVE);
        let sizes: Vec<_> = (0..count).map(|own| -totals.hessian[(own, own)]).collect();
        let allowed = |lane: usize| match lane.checked_sub(1) {
            None => accuracy.step * scale,
            Some(own) => {
                let share = guess
                    .shares
                    .get(own)
                    .map_or(0.1, |share| share.clamp(1e-6, 1.0));
                sizes
                    .get(own)
                    .map_or(0.0, |size| accuracy.columns * share * size.abs())
            }
        };
        let solve = |(batch, right): (usize, &Vec<Lanes>)| {
            let start = guess.others.get(batch).map(|own| &own[..]);
            let allowed = Lanes::from_fn(|lane| allowed(batch * LANES + lane));
            equations.solve(right, start, allowed, guess.difficulty)
        };
        let solved: Vec<_> = (rights.par_iter().enumerate().map(solve)).collect::<Option<_>>()?;

        let explained = explained(&rights, &solved, equations.instructions);
        let left = |i: usize, j: usize| -totals.hessian[(i, j)] - explained[(i + 1, j + 1)];
        let difficulty = (solved.iter()).fold(guess.difficulty, |all, own| all.max(own.difficulty));
        Some(System {
            value: totals.value,
            gradient: Vec::from_iter(
                (0..count).map(|i| totals.gradient[i] - explained[(0, i + 1)]),
            ),
            information: Mat::from_fn(count, count, left),
            sizes,
            own_gradient: totals.gradient,
            decrement: explained[(0, 0)].max(0.0),
            scale,
            equations,
            solved: solved.into_iter().map(|own| own.effects).collect(),
            difficulty,
        })
    }
}

/// `B'A⁻¹B` as `B'X + X'(B - AX)`, whose error is the square of that in the solution `X`.
fn explained(rights: &[Vec<Lanes>], solved: &[Solved], instructions: InstructionSet) -> Mat<f64> {
    let block = |&(a, b): &(usize, usize)| {
        let (mut sums, own) = ([Lanes::ZERO; LANES], &solved[a].effects);
        let others = &own[own.len() - solved[b].residual.len()..];
        vectorised!(instructions, {
            for (left, right) in [
                (&rights[a][..], &solved[b].effects),
                (others, &solved[b].residual),
            ] {
                for (left, &right) in left.iter().zip(right) {
                    (0..LANES).for_each(|lane| sums[lane] += right * left.0[lane]);
                }
            }
        });
        sums
    };
    let pairs: Vec<_> = (0..rights.len())
        .flat_map(|a| (0..=a).map(move |b| (a, b)))
        .collect();
    let blocks: Vec<_> = pairs.par_iter().map(block).collect();
    let entry = |i: usize, j: usize| {
        let (i, j) = (i.max(j), i.min(j));
        let (a, b) = (i / LANES, j / LANES);
        blocks[a * (a + 1) / 2 + b][i % LANES].0[j % LANES]
    };
    Mat::from_fn(rights.len() * LANES, rights.len() * LANES, entry)
}

impl System {
    /// A start for the system of a point nearby.
    pub fn guess(&self) -> Guess {
        let leading = self.equations.levels.leading();
        let mut others: Vec<_> = self
            .solved
            .iter()
            .map(|own| own[leading..].to_vec())
            .collect();
        others[0].iter_mut().for_each(|own| own.0[0] = 0.0);
        let share = |(own, size): (usize, &f64)| match self.information[(own, own)] / size {
            share if share.is_finite() => share,
            _ => 1.0,
        };
        Guess {
            others,
            shares: self.sizes.iter().enumerate().map(share).collect(),
            difficulty: self.difficulty,
        }
    }

    /// Newton's step among the columns of `free`, and its decrement.
    pub fn step(&self, free: MatRef<'_, f64>) -> (Point, f64) {
        let coefficients = self.solve(free, &self.gradient);
        let decrement = self.decrement + dot(&coefficients, &self.gradient);
        let effects = self.effects_along(1.0, &coefficients);
        (Point::new(coefficients, effects), decrement)
    }

    /// A multiple of the effects' own step, and their response to a change in the coefficients.
    pub fn effects_along(&self, own: f64, change: &[f64]) -> Vec<f64> {
        let multiple = |lane: usize| match lane.checked_sub(1) {
            None => own,
            Some(at) => change.get(at).map_or(0.0, |change| -change),
        };
        let mut effects = vec![0.0; self.solved[0].len()];
        for (batch, solved) in self.solved.iter().enumerate() {
            let multiples = Lanes::from_fn(|lane| multiple(batch * LANES + lane));
            if multiples != Lanes::ZERO {
                let sums = effects.iter_mut().zip(solved);
                sums.for_each(|(sum, &own)| *sum += (own * multiples).total());
            }
        }
        effects
    }

    /// A gradient by the coefficients and one by some effects, as one when the effects follow.
    pub fn reduced(
        &self,
        by_coefficients: &[f64],
        by_effects: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> Vec<f64> {
        let mut lanes = Vec::with_capacity(self.solved.len() * LANES);
        for solved in &self.solved {
            let terms = by_effects.clone();
            lanes.extend(
                terms
                    .fold(Lanes::ZERO, |sum, (own, by)| sum + solved[own] * by)
                    .0,
            );
        }
        let mut reduced = by_coefficients.to_vec();
        add_multiple(&mut reduced, -1.0, &lanes[1..]);
        reduced
    }

    /// The information among the columns of `free`, on a scale where that of each would be 1 if
    /// the effects stayed, and those columns on that scale.
    pub fn among(&self, free: MatRef<'_, f64>) -> (Mat<f64>, Mat<f64>) {
        let unit = |column: usize| {
            let terms = free.col(column).iter().zip(&self.sizes);
            let size: f64 = terms.map(|(own, size)| own * own * size.abs()).sum();
            if size > 0.0 { size.sqrt().recip() } else { 1.0 }
        };
        let units: Vec<_> = (0..free.ncols()).map(unit).collect();
        let scaled = Mat::from_fn(free.nrows(), free.ncols(), |i, j| free[(i, j)] * units[j]);
        let half = product(scaled.transpose(), self.information.as_ref());
        (product(half.as_ref(), scaled.as_ref()), scaled)
    }

    /// The information's inverse among the columns of `free`, times a gradient. It passes over
    /// flat directions, and climbs along those that curve upwards.
    pub fn solve(&self, free: MatRef<'_, f64>, gradient: &[f64]) -> Vec<f64> {
        let mut step = vec![0.0; gradient.len()];
        if free.ncols() == 0 {
            return step;
        }
        let (information, free) = self.among(free);
        let along =
            |vectors: &Mat<f64>, at: usize, other: &[f64]| dot(vectors.col_as_slice(at), other);
        let gradient: Vec<_> = (0..free.ncols())
            .map(|at| along(&free, at, gradient))
            .collect();
        let least = (0..free.ncols()).fold(1.0, |least, at| information[(at, at)].min(least));
        let factor = Cholesky::new(information.as_ref());
        let mut multiples = vec![0.0; free.ncols()];
        if let Some(factor) = factor.filter(|own| own.smallest_pivot() * least > NOTHING_LEFT) {
            multiples = factor.solve(&gradient);
        } else if let Some((values, vectors)) = symmetric_eigen(information.as_ref()) {
            for (at, &value) in values
                .iter()
                .enumerate()
                .filter(|own| own.1.abs() > NOTHING_LEFT)
            {
                let curvature = if value < -1e-6 {
                    0.1 - value
                } else {
                    value.abs()
                };
                let length = along(&vectors, at, &gradient) / curvature;
                add_multiple(&mut multiples, length, vectors.col_as_slice(at));
            }
        }
        for (at, &multiple) in multiples.iter().enumerate() {
            add_multiple(&mut step, multiple, free.col_as_slice(at));
        }
        step
    }

    /// Newton's step from a pass of gradients alone, with this system's information, and its
    /// decrement. The effects' part has an error of about what is `allowed`.
    pub fn step_from(
        &self,
        sums: &Sums,
        free: MatRef<'_, f64>,
        allowed: f64,
    ) -> Option<(Point, f64)> {
        let (right, allowed) = (&sums.levels[0], Lanes([allowed; LANES]));
        let solved = self
            .equations
            .solve(right, None, allowed, self.difficulty)?;
        let by_effects = right.iter().map(|own| own.0[0]).enumerate();
        let gradient = match free.ncols() {
            0 => vec![0.0; free.nrows()],
            _ => self.reduced(&sums.totals.gradient, by_effects),
        };
        let coefficients = self.solve(free, &gradient);
        let mut effects = self.effects_along(0.0, &coefficients);
        (effects.iter_mut().zip(&solved.effects)).for_each(|(sum, own)| *sum += own.0[0]);
        let decrement = Lanes::dot(right, &solved.effects).0[0] + dot(&gradient, &coefficients);
        Some((Point::new(coefficients, effects), decrement))
    }
}

/// A point, and the quadratic model there, at which the effects are at their best.
#[derive(Clone, Debug)]
pub struct Concentrated {
    pub(super) point: Arc<Point>,
    pub(super) system: Arc<System>,
    /// The last step in the coefficients, which was too small to need another pass.
    pub(super) last_step: Vec<f64>,
}

impl Concentrated {
    /// The coefficients.
    pub fn coefficients(&self) -> Vec<f64> {
        let mut coefficients = self.point.coefficients.clone();
        add_multiple(&mut coefficients, 1.0, &self.last_step);
        coefficients
    }

    /// The log-likelihood without its constant, as a function of the coefficients alone.
    pub fn totals(&self) -> mle_dist::Totals {
        let System {
            gradient: before,
            information,
            ..
        } = &*self.system;
        let mut gradient = before.clone();
        for (at, &step) in self.last_step.iter().enumerate() {
            add_multiple(&mut gradient, -step, information.col_as_slice(at));
        }
        let gain =
            self.system.decrement + dot(before, &self.last_step) + dot(&gradient, &self.last_step);
        mle_dist::Totals {
            value: self.system.value + 0.5 * gain,
            gradient,
            hessian: -information,
        }
    }

    /// The coefficients and their effects.
    pub fn point(&self) -> Point {
        self.towards(&self.coefficients())
    }

    /// Other coefficients, with the effects that are best for them to first order.
    pub fn towards(&self, coefficients: &[f64]) -> Point {
        let mut change = coefficients.to_vec();
        add_multiple(&mut change, -1.0, &self.point.coefficients);
        let mut effects = self.system.effects_along(1.0, &change);
        add_multiple(&mut effects, 1.0, &self.point.effects);
        Point::new(coefficients.to_vec(), effects)
    }

    /// The squared distance to other coefficients, in units of every row's own noise.
    pub(super) fn distance(&self, other: &[f64]) -> f64 {
        let mut change = self.coefficients();
        add_multiple(&mut change, -1.0, other);
        let terms = change.iter().zip(&self.system.sizes);
        let square: f64 = terms.map(|(own, size)| own * own * size.abs()).sum();
        if square == 0.0 {
            0.0
        } else {
            square / self.system.scale
        }
    }
}
