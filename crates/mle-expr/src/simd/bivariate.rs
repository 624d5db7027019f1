//! The log of the bivariate normal distribution function.
//!
//! With the correlation written as `tanh(t)`, the function's derivative by `t` is
//! `exp(-(h^2 + k^2) / 4 - a exp(-2 t) - b exp(2 t)) / (2 pi cosh(t))`, where `a = (h + k)^2 / 8` and
//! `b = (h - k)^2 / 8`. That is smooth at every correlation, so Gauss's rule integrates it: from
//! independence for most rows, and from a correlation of -1 where the result is small. There
//! nothing is subtracted, so the log keeps its digits however far out it is.

use std::f64::consts::{LN_2, PI};

use pulp::Simd;

use super::Lanes;
use super::elementary::{exp, ln};
use super::special::{dnorm, tail_excess};
use crate::LN_2PI;

/// The positive nodes of the Gauss-Legendre rule of 12 points, with their weights.
const GAUSS: [(f64, f64); 6] = [
    (0.125_233_408_511_468_9, 0.249_147_045_813_402_77),
    (0.367_831_498_998_180_2, 0.233_492_536_538_354_8),
    (0.587_317_954_286_617_5, 0.203_167_426_723_065_92),
    (0.769_902_674_194_304_7, 0.160_078_328_543_346_22),
    (0.904_117_256_370_474_9, 0.106_939_325_995_318_43),
    (0.981_560_634_246_719_2, 0.047_175_336_386_511_83),
];
/// The rule is exact to rounding over a panel of this width.
const PANEL: f64 = 0.7;
const MOST_PANELS: f64 = 8.0;
/// A result this small beside its terms has lost three digits.
const CANCELLED: f64 = 1e-3;
/// A term this far below the largest, in logs, adds nothing.
const NEGLIGIBLE: f64 = 40.0;
/// A log this low is rounded by more than the log of any area, and its peak is too narrow to find.
const HIDES_AREA: f64 = -1e20;

/// The value for each `h`, `k` and inverse hyperbolic tangent of the correlation.
#[inline(always)]
pub(crate) fn log_pbinorm<S: Simd>(simd: S, target: &mut [f64], [h, k, atanh]: [&[f64]; 3]) {
    let vectors = S::as_mut_simd_f64s(target).0;
    let [hs, ks, ts] = [h, k, atanh].map(|values| S::as_simd_f64s(values).0);
    for (index, vector) in vectors.iter_mut().enumerate() {
        let widest = (atanh[index * S::F64_LANES..][..S::F64_LANES].iter())
            .fold(0.0, |widest: f64, t| widest.max(t.abs()));
        let panels = (widest / PANEL).ceil().min(MOST_PANELS) as u8;
        let (h, k) = (Lanes::new(simd, hs[index]), Lanes::new(simd, ks[index]));
        *vector = from_independence(h, k, Lanes::new(simd, ts[index]), panels).raw();
    }
    for (row, value) in target.iter_mut().enumerate() {
        if value.is_nan() && !(h[row] + k[row] + atanh[row]).is_nan() {
            *value = from_opposition(h[row], k[row], atanh[row]);
        }
    }
}

#[inline(always)]
fn pnorm<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let tail = dnorm(x) / (x.abs() + tail_excess(x.abs()));
    x.lt(0.0).select(tail, -tail + 1.0)
}

/// NaN where this would not be accurate. No lane needs more than so many `panels`.
#[inline(always)]
fn from_independence<S: Simd>(h: Lanes<S>, k: Lanes<S>, atanh: Lanes<S>, panels: u8) -> Lanes<S> {
    let (a, b) = ((h + k) * (h + k) * 0.125, (h - k) * (h - k) * 0.125);
    let mut integral = h.splat(0.0);
    for panel in 0..panels {
        let near = f64::from(panel) * PANEL;
        let length = (atanh.abs() - near).clamp(0.0, PANEL);
        let half = atanh.lt(0.0).select(length * -0.5, length * 0.5);
        let middle = exp(atanh.lt(0.0).select(half - near, half + near));
        let mut sum = h.splat(0.0);
        for (node, weight) in GAUSS {
            let step = exp(half * node);
            for up in [middle * step, middle / step] {
                // One division gives both `1 / up^2` and `1 / (1 + up^2)`.
                let square = up * up;
                let both = square.mul_add(square, square).recip();
                let depth = a.mul_add(both.mul_add(square, both) + 1.0, b.mul_add(square, b));
                sum = (exp(-depth) * up * square * both).mul_add(weight, sum);
            }
        }
        integral = sum.mul_add(half, integral);
    }
    let independent = pnorm(h) * pnorm(k);
    let probability = integral.mul_add(1.0 / PI, independent);
    let least = (independent + exp(-(a + b))).mul_add(CANCELLED, 1e-280);
    let log = probability.gt(least).select(ln(probability), f64::NAN);
    (atanh.abs().le(MOST_PANELS * PANEL)).select(log, f64::NAN)
}

fn log_pnorm(x: f64) -> f64 {
    let excess = tail_excess(Lanes::new(pulp::Scalar::new(), x.abs())).raw();
    let log_tail = -0.5 * (x * x + LN_2PI) - (x.abs() + excess).ln();
    if x < 0.0 {
        log_tail
    } else {
        (-log_tail.exp()).ln_1p()
    }
}

/// The probability under a correlation of -1, plus the integral from there.
#[cold]
fn from_opposition(h: f64, k: f64, atanh: f64) -> f64 {
    let (low, high) = (h.min(k), h.max(k));
    if low == f64::NEG_INFINITY || high == f64::INFINITY {
        return log_pnorm(low);
    }
    let opposed = match low + high > 0.0 {
        true => log_pnorm(low) + (-(log_pnorm(-high) - log_pnorm(low)).exp_m1()).ln(),
        false => f64::NEG_INFINITY,
    };
    let (a, b) = (0.125 * (h + k).powi(2), 0.125 * (h - k).powi(2));
    // The integrand is log-concave. Its peak is between those of its two factors.
    let slope = |t: f64| 2.0 * (a * (-2.0 * t).exp() - b * (2.0 * t).exp()) - t.tanh();
    let (end, of_bounds) = (atanh.clamp(-300.0, 300.0), 0.25 * (a / b).ln());
    let of_bounds = if of_bounds.is_nan() { 0.0 } else { of_bounds };
    let (mut left, mut peak) = (of_bounds.clamp(-300.0, 0.0), of_bounds.clamp(0.0, 300.0));
    if slope(end) >= 0.0 {
        peak = end;
    } else {
        for _ in 0..48 {
            let middle = 0.5 * (left + peak);
            *if slope(middle) > 0.0 {
                &mut left
            } else {
                &mut peak
            } = middle;
        }
        peak = peak.min(end);
    }
    let integrand = Integrand {
        falling: a * (-2.0 * peak).exp(),
        rising: b * (2.0 * peak).exp(),
        odds: (2.0 * peak).exp(),
    };
    let log_sech = LN_2 + peak - integrand.odds.ln_1p();
    let height = log_sech - LN_2PI - (a + b) - integrand.falling - integrand.rising;
    if height < opposed - NEGLIGIBLE || height < HIDES_AREA {
        return opposed.max(height);
    }
    let area = integrand.area(-1.0, f64::INFINITY) + integrand.area(1.0, end - peak);
    let integral = height + area.ln();
    let larger = integral.max(opposed);
    (larger + (integral.min(opposed) - larger).exp().ln_1p()).min(0.0)
}

/// The integrand as a share of its peak, from which distances are measured.
struct Integrand {
    falling: f64,
    rising: f64,
    odds: f64,
}

impl Integrand {
    fn at(&self, distance: f64) -> f64 {
        let (growth, excess) = (distance.exp(), (2.0 * distance).exp_m1());
        let square = growth * growth;
        (excess * (self.falling / square - self.rising)).exp() * growth * (1.0 + self.odds)
            / (1.0 + self.odds * square)
    }

    /// The integral over one `side` of the peak, as far as `reach`.
    fn area(&self, side: f64, reach: f64) -> f64 {
        let (mut area, mut from) = (0.0, 0.0);
        while from < reach && self.at(side * from) > (-NEGLIGIBLE).exp() {
            let square = (2.0 * side * from).exp();
            let (falling, rising) = (self.falling / square, self.rising * square);
            let steepness = (0.4 * (falling - rising).abs()).max((falling + rising).sqrt());
            let width = (PANEL.min(steepness.recip())).min(reach - from);
            if from + width == from {
                break;
            }
            let at = |node: f64| self.at(side * (from + 0.5 * width * (1.0 + node)));
            let terms = GAUSS.map(|(node, weight)| weight * (at(node) + at(-node)));
            area += 0.5 * width * terms.iter().sum::<f64>();
            from += width;
        }
        area
    }
}
