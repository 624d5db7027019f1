//! Finite differences of a log-likelihood, whose steps take no account of the parameters' units.
//!
//! A log-likelihood has units of its own: one standard error bends it by one. Each step is chosen
//! to bend it by a small fixed amount, so a slope of 1e-9 is measured as well as a variance of 1e12.

use faer::Mat;
use mle_optim::linalg::{add_multiple, symmetric_eigen};

use crate::vector::{scaled, unit};

/// The most that a step's bend may differ from four times that of half the step, as a share.
const QUADRATIC: f64 = 1e-3;
/// How many times the rounding error a bend should be.
const CLEAR_OF_NOISE: f64 = 1e7;
/// A direction that bends less than this share of what the axes do is measured again by itself.
const WELL_CONDITIONED: f64 = 0.02;

/// A function round a point.
pub(super) struct Neighbourhood<'f, F> {
    function: &'f F,
    centre: &'f [f64],
    pub(super) value: f64,
}

/// The change of a function over a step to either side, added and subtracted.
#[derive(Clone, Copy)]
struct Differences {
    bend: f64,
    rise: f64,
}

/// A step, with the first two derivatives along it in its own units. They are NaN if it has no room.
pub(super) struct Step {
    pub(super) length: f64,
    slope: f64,
    curvature: f64,
    noise: f64,
}

/// The first derivative from the rises over a whole and a half step, by Richardson's extrapolation.
pub(super) fn slope_from(whole: f64, half: f64) -> f64 {
    (8.0 * half - whole) / 6.0
}

/// The same for the second derivative. One that is lost in the noise is zero.
fn curvature_from(whole: Differences, half: Differences, noise: f64) -> f64 {
    match (16.0 * half.bend - whole.bend) / 3.0 {
        curvature if curvature.abs() <= 8.0 * noise => 0.0,
        curvature => curvature,
    }
}

/// Steps are powers of two, so that adding one to a parameter does not round.
fn power_of_two(near: f64) -> f64 {
    near.log2().round().exp2()
}

impl<'f, F: Fn(&[f64]) -> f64> Neighbourhood<'f, F> {
    pub(super) fn new(function: &'f F, centre: &'f [f64]) -> Self {
        let value = function(centre);
        Self {
            function,
            centre,
            value,
        }
    }

    /// A step for each parameter.
    pub(super) fn axes(&self) -> Vec<Step> {
        let step = |(position, &own): (usize, &f64)| {
            let guess = if own.is_normal() {
                1e-3 * own.abs()
            } else {
                1e-3
            };
            self.step_along(&unit(position, self.centre.len()), guess)
        };
        self.centre.iter().enumerate().map(step).collect()
    }

    pub(super) fn gradient(&self) -> Vec<f64> {
        self.axes()
            .iter()
            .map(|own| own.slope / own.length)
            .collect()
    }

    /// The gradient and the Hessian.
    pub(super) fn derivatives(&self) -> (Vec<f64>, Mat<f64>) {
        let (count, axes) = (self.centre.len(), self.axes());
        let mut turn = Mat::identity(count, count);
        let direction = |turn: &Mat<f64>, j: usize| -> Vec<f64> {
            (0..count).map(|i| turn[(i, j)] * axes[i].length).collect()
        };
        let mut lengths = vec![1.0; count];
        let mut slopes: Vec<_> = axes.iter().map(|own| own.slope).collect();
        let mut bends = self.bends(
            &axes,
            &Vec::from_iter((0..count).map(|j| direction(&turn, j))),
        );

        // Correlated parameters have a ridge, whose slight bend is lost among those of the axes.
        if let Some((values, vectors)) = symmetric_eigen(bends.as_ref())
            && let largest = values.iter().fold(0.0, |most, own| own.abs().max(most))
            && values
                .iter()
                .any(|own| own.abs() < WELL_CONDITIONED * largest)
        {
            let steps =
                Vec::from_iter((0..count).map(|j| self.step_along(&direction(&vectors, j), 1.0)));
            let moves = Vec::from_iter(
                (0..count).map(|j| scaled(&direction(&vectors, j), steps[j].length)),
            );
            (bends, turn) = (self.bends(&steps, &moves), vectors);
            (lengths, slopes) = steps.iter().map(|own| (own.length, own.slope)).unzip();
        }

        let back = Mat::from_fn(count, count, |i, j| {
            turn[(i, j)] / axes[i].length / lengths[j]
        });
        let gradient = (0..count).map(|i| (0..count).map(|j| back[(i, j)] * slopes[j]).sum());
        let hessian = &back * bends * back.transpose();
        let symmetric = Mat::from_fn(count, count, |i, j| hessian[(i.max(j), i.min(j))]);
        (gradient.collect(), symmetric)
    }

    /// The Hessian in units of some steps, which make these `moves`.
    fn bends(&self, steps: &[Step], moves: &[Vec<f64>]) -> Mat<f64> {
        let mut bends = Mat::zeros(steps.len(), steps.len());
        for (i, own) in steps.iter().enumerate() {
            bends[(i, i)] = own.curvature;
            for (j, other) in steps[..i].iter().enumerate() {
                let mut both = moves[i].clone();
                add_multiple(&mut both, 1.0, &moves[j]);
                let [whole, half] = [1.0, 0.5].map(|length| self.differences(&both, length));
                let joint = curvature_from(whole, half, own.noise.max(other.noise));
                bends[(i, j)] = 0.5 * (joint - own.curvature - other.curvature);
                bends[(j, i)] = bends[(i, j)];
            }
        }
        bends
    }

    fn differences(&self, direction: &[f64], length: f64) -> Differences {
        let [ahead, behind] = [length, -length].map(|length| {
            let mut point = self.centre.to_vec();
            add_multiple(&mut point, length, direction);
            (self.function)(&point) - self.value
        });
        Differences {
            bend: ahead + behind,
            rise: ahead - behind,
        }
    }

    /// A step that stands clear of rounding, and over which the function is all but quadratic.
    fn step_along(&self, direction: &[f64], guess: f64) -> Step {
        let size = self.value.abs().max(1.0);
        let bend = (1e-4 * size.cbrt()).max(1e-8 * size);
        let (mut length, mut whole) = self.length_that_bends(direction, guess, bend);

        // Terms that cancel leave more noise than the value's size suggests. Tiny steps show it.
        let tiny =
            [3e-7, 7e-7, 13e-7].map(|share| self.differences(direction, share * length).bend);
        let noise = (tiny.iter()).fold(8.0 * f64::EPSILON * size, |most, own| {
            most.max(2.0 * own.abs())
        });
        if let larger = (CLEAR_OF_NOISE * noise).min(0.1)
            && larger > 4.0 * bend
        {
            (length, whole) = self.length_that_bends(direction, length, larger);
        }

        // Near a cliff or a kink, a long step would find a curvature that the point does not have.
        let mut half = self.differences(direction, 0.5 * length);
        while (4.0 * half.bend - whole.bend).abs() > QUADRATIC * whole.bend.abs() + 5.0 * noise {
            (length, whole) = (0.5 * length, half);
            half = self.differences(direction, 0.5 * length);
            if length == 0.0 {
                break;
            }
        }
        Step {
            length,
            slope: slope_from(whole.rise, half.rise),
            curvature: curvature_from(whole, half, noise),
            noise,
        }
    }

    /// The length of a step with about this bend, or of the longest that stays where the function
    /// is finite.
    fn length_that_bends(&self, direction: &[f64], guess: f64, bend: f64) -> (f64, Differences) {
        const MOST_TRIALS: usize = 60;
        const LEAP: f64 = 1024.0;
        let (mut length, mut too_long) = (power_of_two(guess), power_of_two(1e30 * guess.max(1.0)));
        let mut best = (
            length,
            Differences {
                bend: f64::NAN,
                rise: f64::NAN,
            },
        );
        for _ in 0..if self.value.is_finite() {
            MOST_TRIALS
        } else {
            0
        } {
            let found = self.differences(direction, length);
            // A straight line never bends, so a great rise also ends the search.
            let change = found.bend.abs().max(1e-6 * found.rise.abs());
            let factor = match found.bend.is_finite() {
                true => power_of_two((bend / change).sqrt().clamp(LEAP.recip(), LEAP)),
                false => LEAP.recip(),
            };
            if factor < 0.5 {
                too_long = length;
            } else {
                best = (length, found);
                if factor <= 2.0 || 2.0 * length >= too_long {
                    break;
                }
            }
            length = (factor * length).min(0.5 * too_long);
        }
        best
    }
}
