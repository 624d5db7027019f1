use std::f64::consts::TAU;

use mle_optim::{Curvature, Mat, Objective, Outcome, Slope, from_fn, with_gradient};

#[track_caller]
pub fn assert_near(
    outcome: &Outcome,
    expected: &[f64],
    tolerance: f64,
    label: impl std::fmt::Display,
) {
    assert!(
        outcome
            .point
            .iter()
            .zip(expected)
            .all(|(x, e)| (x - e).abs() <= tolerance),
        "{label}: {:?} is not {expected:?}; it {} after {} iterations",
        outcome.point,
        outcome.stop,
        outcome.iterations
    );
}

/// That the first points `tried` are the `expected` ones, but for rounding.
#[track_caller]
pub fn assert_begins(tried: &[f64], expected: &[f64]) {
    let is_near = |(x, e): (&f64, &f64)| (x - e).abs() < 1e-9;
    assert!(
        tried.len() >= expected.len() && tried.iter().zip(expected).all(is_near),
        "{tried:?} does not begin with {expected:?}"
    );
}

/// Noise between -0.5 and 0.5 that depends on every bit of `x`.
pub fn jitter(x: f64) -> f64 {
    (x.to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as f64 / 16_777_216.0 - 0.5
}

/// An objective from a closure that gives the value, the gradient and the Hessian.
pub struct Exact<const N: usize, F: Fn([f64; N]) -> (f64, [f64; N], [[f64; N]; N])>(pub F);

impl<const N: usize, F: Fn([f64; N]) -> (f64, [f64; N], [[f64; N]; N]) + Sync> Objective
    for Exact<N, F>
{
    fn dimension(&self) -> usize {
        N
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.curvature(x).value
    }

    fn slope(&self, x: &[f64]) -> Slope {
        let Curvature {
            value, gradient, ..
        } = self.curvature(x);
        Slope { value, gradient }
    }

    fn curvature(&self, x: &[f64]) -> Curvature {
        let (value, gradient, hessian) = self.0(x.try_into().unwrap());
        Curvature {
            value,
            gradient: gradient.to_vec(),
            hessian: Mat::from_fn(N, N, |i, j| hessian[i][j]),
        }
    }
}

/// The log-likelihood of a normal sample in its mean and standard deviation; NaN unless the latter
/// is positive. The sample has mean 2 and standard deviation 3.
pub struct NormalSample;

const SAMPLE: [f64; 8] = [-2.5, 0.5, 0.5, 0.5, 2.0, 2.0, 5.0, 8.0];

impl Objective for NormalSample {
    fn dimension(&self) -> usize {
        2
    }

    fn value(&self, x: &[f64]) -> f64 {
        SAMPLE
            .iter()
            .map(|y| -x[1].ln() - 0.5 * ((y - x[0]) / x[1]).powi(2))
            .sum()
    }

    fn outer_product(&self, x: &[f64]) -> Option<Curvature> {
        let scores = SAMPLE
            .map(|y| (y - x[0]) / x[1])
            .map(|z| [z / x[1], (z * z - 1.0) / x[1]]);
        Some(Curvature {
            value: self.value(x),
            gradient: (0..2).map(|i| scores.iter().map(|s| s[i]).sum()).collect(),
            hessian: Mat::from_fn(2, 2, |i, j| scores.iter().map(|s| -s[i] * s[j]).sum()),
        })
    }
}

/// Rosenbrock's curved ridge, highest at (1, 1), in coordinates multiplied by `units`.
pub fn banana(steepness: f64, units: [f64; 2]) -> impl Objective {
    let [a, b] = units;
    Exact(move |[x, y]: [f64; 2]| {
        let (x, y) = (x / a, y / b);
        let off = y - x * x;
        let cross = 4.0 * steepness * x / (a * b);
        (
            -steepness * off * off - (1.0 - x).powi(2),
            [
                (4.0 * steepness * x * off + 2.0 * (1.0 - x)) / a,
                -2.0 * steepness * off / b,
            ],
            [
                [
                    (steepness * (4.0 * off - 8.0 * x * x) - 2.0) / (a * a),
                    cross,
                ],
                [cross, -2.0 * steepness / (b * b)],
            ],
        )
    })
}

/// Independent copies of Rosenbrock's ridge, highest where every coordinate is 1.
pub fn bananas(dimension: usize) -> impl Objective {
    let one = banana(100.0, [1.0; 2]);
    with_gradient(dimension, move |x, gradient| {
        let pair = |(x, gradient): (&[f64], &mut [f64])| {
            let slope = one.slope(x);
            gradient.copy_from_slice(&slope.gradient);
            slope.value
        };
        x.chunks(2).zip(gradient.chunks_mut(2)).map(pair).sum()
    })
}

/// Rastrigin's egg box, with a peak near every whole-number offset from the highest, at `centre`.
pub fn egg_box(centre: [f64; 2]) -> impl Objective {
    let term = |d: f64| 10.0 * ((TAU * d).cos() - 1.0) - d * d;
    from_fn(2, move |x| term(x[0] - centre[0]) + term(x[1] - centre[1]))
}

/// The Poisson log-likelihood of two counts in a log rate and a log ratio, with the terms that
/// cancel left in, so that large counts make the value noisy.
pub fn two_counts(first: f64, second: f64) -> impl Objective {
    Exact(move |[rate, ratio]: [f64; 2]| {
        let term = |y: f64, eta: f64| y * eta - eta.exp() - (y * y.ln() - y);
        let (a, b) = (rate.exp(), (rate + ratio).exp());
        (
            term(first, rate) + term(second, rate + ratio),
            [first - a + (second - b), second - b],
            [[-a - b, -b], [-b, -b]],
        )
    })
}
