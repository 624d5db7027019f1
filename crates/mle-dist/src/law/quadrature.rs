//! Short weighted lists of values that stand for a whole distribution.

use std::f64::consts::PI;

use super::Law;

/// The points of a Gauss rule.
const POINTS: usize = 8;

/// Values whose weighted sum is the integral over the part of a continuous law between two
/// probabilities. It is the tanh-sinh rule in the probability, which does not mind heavy tails.
pub(super) fn between_probabilities(
    law: &(impl Law + ?Sized),
    from: f64,
    to: f64,
) -> impl Iterator<Item = (f64, f64)> {
    const STEPS: i32 = 21;
    // Here the probability left out at each end is 2e-14.
    const REACH: f64 = 3.0;
    let step = REACH / f64::from(STEPS);
    (-STEPS..=STEPS)
        .map(move |index| {
            let t = f64::from(index) * step;
            let odds = (PI * t.sinh()).exp();
            let share = (to - from) * odds / (1.0 + odds);
            (
                law.quantile(from + share),
                share / (1.0 + odds) * PI * t.cosh() * step,
            )
        })
        .filter(|(value, weight)| value.is_finite() && *weight > 0.0)
}

/// Gauss's rule for the average over `cells` equal cells of the interval from 0 to 1, each taken at
/// its middle. With infinitely many cells it is the Gauss-Legendre rule.
pub(super) fn gauss_rule(cells: f64) -> [(f64, f64); POINTS] {
    // The orthonormal polynomials on (-1, 1) obey link[k + 1] p[k + 1] = x p[k] - link[k] p[k - 1].
    let link: [f64; POINTS + 1] = std::array::from_fn(|degree| {
        let square = (degree * degree) as f64;
        (square * (1.0 - square / (cells * cells)) / (4.0 * square - 1.0)).sqrt()
    });
    std::array::from_fn(|index| {
        let mut x = -(PI * (index as f64 + 0.75) / (POINTS as f64 + 0.5)).cos();
        let mut squares = 0.0;
        for _ in 0..6 {
            let ([mut before, mut value], [mut slope_before, mut slope]) = ([0.0, 1.0], [0.0; 2]);
            squares = 0.0;
            for pair in link.windows(2) {
                squares += value * value;
                (slope_before, slope) = (
                    slope,
                    (value + x * slope - pair[0] * slope_before) / pair[1],
                );
                (before, value) = (value, (x * value - pair[0] * before) / pair[1]);
            }
            x -= value / slope;
        }
        (0.5 * (x + 1.0), squares.recip())
    })
}

/// Where a distribution of counts has its probability.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bulk {
    pub(super) mean: f64,
    pub(super) sd: f64,
    /// The distance over which the far tail falls by a factor of e, or more than that.
    pub(super) tail: f64,
    /// The largest possible count.
    pub(super) most: f64,
}

impl Bulk {
    /// The counts up to `last`, each with its `mass`. A long run over which the mass is smooth is
    /// replaced by the points of a Gauss rule, so that the list stays short for huge counts.
    pub(super) fn nodes(self, last: f64, mass: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
        const SHORTEST_RUN: f64 = 32.0;
        const NEGLIGIBLE: f64 = 1e-20;
        let reach = 10.0 * self.sd + 40.0 * self.tail;
        let last = (self.mean + reach).ceil().min(self.most).min(last);
        let (mut first, mut nodes) = ((self.mean - reach).floor().max(0.0), Vec::new());
        while first <= last && reach.is_finite() {
            let smooth = 0.5
                * first
                    .min(0.5 * (self.most - first))
                    .min(self.sd.max(self.tail));
            let mut run = smooth.floor().min(last - first + 1.0);
            if run < SHORTEST_RUN {
                run = 1.0;
                nodes.push((first, mass(first)));
            } else {
                nodes.extend(gauss_rule(run).map(|(place, weight)| {
                    let count = first - 0.5 + place * run;
                    (count, weight * run * mass(count))
                }));
            }
            first = (first + run).max(first.next_up());
        }
        nodes.retain(|(_, weight)| *weight > NEGLIGIBLE);
        nodes
    }
}
