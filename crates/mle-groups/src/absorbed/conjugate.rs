//! Conjugate gradients on the reduced equations, for four right-hand sides at once.
//!
//! Well linked levels need a few dozen steps. Weakly linked ones would need thousands, but they
//! have small separators, and so a sparse Cholesky factor that takes over as the preconditioner.

use super::direct::Factor;
use super::equations::Equations;
use super::lanes::{LANES, Lanes, vectorised};

/// The steps that cost about as much as finding out whether a factor would be sparse.
const PATIENCE: usize = 120;
const MOST_STEPS: usize = 100_000;
/// A squared residual this small beside the right-hand side is rounding error. The factor's ridge
/// magnifies the part of it that no solution can remove.
const ROUNDING: f64 = 1e-29;
const ROUNDING_WITH_FACTOR: f64 = 1e-20;

/// What earlier solves have shown about equations like these.
#[derive(Clone, Copy, Debug)]
pub(super) struct Difficulty {
    /// About the most that the squared error may be beside the squared, scaled residual.
    magnification: f64,
    pub needs_factor: bool,
}

impl Default for Difficulty {
    fn default() -> Self {
        Self {
            magnification: 30.0,
            needs_factor: false,
        }
    }
}

impl Difficulty {
    /// The greater of two.
    pub fn max(self, other: Self) -> Self {
        Self {
            magnification: self.magnification.max(other.magnification),
            needs_factor: self.needs_factor || other.needs_factor,
        }
    }
}

/// An approximate solution.
pub(super) struct Solved {
    pub effects: Vec<Lanes>,
    /// What it leaves of the right-hand side. That is nothing in the widest term.
    pub residual: Vec<Lanes>,
    pub difficulty: Difficulty,
}

/// A solve in progress.
struct Descent<'e> {
    equations: &'e Equations,
    solution: Vec<Lanes>,
    residual: Vec<Lanes>,
    workspace: Vec<Vec<Lanes>>,
    allowed: Lanes,
    /// The squared, scaled length of the right-hand side.
    size: Lanes,
    difficulty: Difficulty,
}

impl Equations {
    /// Solves until each lane's error `e'D'WDe` is about what is `allowed`. A multiple of `guess`,
    /// which leaves out the widest term, is the start. There is no answer if they are indefinite.
    pub fn solve(
        &self,
        right: &[Lanes],
        guess: Option<&[Lanes]>,
        allowed: Lanes,
        difficulty: Difficulty,
    ) -> Option<Solved> {
        let mut size = Lanes::ZERO;
        for (&right, &scale) in right.iter().zip(&self.inverse) {
            size += right * scale * right;
        }
        let mut descent = Descent {
            equations: self,
            solution: vec![Lanes::ZERO; self.scales().len()],
            residual: self.reduce(right),
            workspace: self.workspace(),
            allowed,
            size,
            difficulty,
        };
        if !descent.solution.is_empty() {
            guess.inspect(|guess| descent.start_from(guess));
            if difficulty.needs_factor || !descent.run(None, PATIENCE)? {
                let factor = self.factor();
                descent.difficulty.needs_factor = true;
                descent.run(factor, MOST_STEPS)?.then_some(())?;
            }
        }
        Some(Solved {
            effects: self.complete(right, &descent.solution),
            residual: descent.residual,
            difficulty: descent.difficulty,
        })
    }
}

impl Descent<'_> {
    fn start_from(&mut self, guess: &[Lanes]) {
        let scales = self.equations.scales().iter();
        let kept = |(&guess, &scale): (&Lanes, &f64)| guess * f64::from(scale > 0.0);
        let guess: Vec<_> = guess.iter().zip(scales).map(kept).collect();
        self.equations.multiply(&guess, &mut self.workspace);
        let (gain, curvature) = (
            Lanes::dot(&guess, &self.residual),
            Lanes::dot(&guess, &self.workspace[0]),
        );
        let length = Lanes::from_fn(|lane| match gain.0[lane] / curvature.0[lane] {
            length if curvature.0[lane] > 0.0 && length.abs() < 1e3 => length,
            _ => 0.0,
        });
        self.step(&guess, length);
    }

    /// Moves along a direction whose product is in the workspace.
    fn step(&mut self, direction: &[Lanes], length: Lanes) {
        let changes = direction.iter().zip(&self.workspace[0]);
        let entries = self.solution.iter_mut().zip(&mut self.residual);
        vectorised!(self.equations.instructions, {
            for ((solution, residual), (&direction, &product)) in entries.zip(changes) {
                *solution += direction * length;
                *residual -= product * length;
            }
        });
    }

    /// Whether so many steps were enough.
    fn run(&mut self, factor: Option<&Factor>, most_steps: usize) -> Option<bool> {
        let (scales, instructions) = (self.equations.scales(), self.equations.instructions);
        let (mut direction, mut scaled) = (vec![Lanes::ZERO; scales.len()], self.residual.clone());
        let (mut is_done, mut before, mut lengths) = ([false; LANES], Lanes::ZERO, Lanes::ZERO);
        for steps in 0..most_steps {
            let square = vectorised!(instructions, {
                match factor {
                    Some(factor) => {
                        self.equations
                            .precondition(factor, &self.residual, &mut scaled)
                    }
                    None => (scaled.iter_mut().zip(self.residual.iter().zip(scales)))
                        .for_each(|(scaled, (&residual, &scale))| *scaled = residual * scale),
                }
                Lanes::dot(&scaled, &self.residual)
            });
            for (lane, is_done) in is_done.iter_mut().enumerate() {
                let (square, size) = (square.0[lane], self.size.0[lane]);
                // The sum of the steps' lengths approaches the trace of the inverse.
                let (magnification, is_stuck) = match factor {
                    None => (self.difficulty.magnification.max(lengths.0[lane]), false),
                    Some(_) => (
                        1.0 + lengths.0[lane],
                        steps > 0 && square > 0.5 * before.0[lane],
                    ),
                };
                let floor = if is_stuck {
                    ROUNDING_WITH_FACTOR
                } else {
                    ROUNDING
                };
                *is_done |=
                    square * magnification <= self.allowed.0[lane] || square <= floor * size;
            }
            if square.total().is_nan() {
                return None;
            } else if is_done == [true; LANES] {
                let longest = lengths.0.into_iter().fold(0.0, f64::max);
                self.difficulty.magnification = self.difficulty.magnification.max(longest);
                return Some(true);
            }
            let ratio = |above: Lanes, below: Lanes, is_done: [bool; LANES]| {
                Lanes::from_fn(|lane| match is_done[lane] || below.0[lane] == 0.0 {
                    true => 0.0,
                    false => above.0[lane] / below.0[lane],
                })
            };
            let kept = ratio(square, before, is_done);
            vectorised!(instructions, {
                for (direction, &scaled) in direction.iter_mut().zip(&scaled) {
                    *direction = scaled + *direction * kept;
                }
            });
            self.equations.multiply(&direction, &mut self.workspace);
            let curvature = Lanes::dot(&direction, &self.workspace[0]);
            for (lane, is_done) in is_done.iter_mut().enumerate() {
                if !*is_done && curvature.0[lane] < -1e-6 * square.0[lane] {
                    return None;
                }
                // Only rounding error is left in a direction that moves no row.
                *is_done |= curvature.0[lane] <= 1e-14 * square.0[lane];
            }
            let length = ratio(square, curvature, is_done);
            self.step(&direction, length);
            (before, lengths) = (square, lengths + length);
        }
        Some(false)
    }
}
