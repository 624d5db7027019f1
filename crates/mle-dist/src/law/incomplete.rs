//! The incomplete beta function and its inverse, for shapes of any size.
//!
//! The binomial, negative binomial, beta and t distributions are cases of it. So are the Poisson
//! and the gamma, in which one shape is [`BOUNDLESS`].

use super::{pnorm, qnorm};
use crate::LN_2PI;

/// A shape so large that the distribution equals its limit to the last digit.
pub(super) const BOUNDLESS: f64 = 1e40;

/// When both shapes are past this, the saddle-point formula is good to twelve digits, and the
/// continued fraction grows long.
const LARGE: f64 = 1e6;

/// `lgamma(x)` less Stirling's formula.
fn stirling_error(x: f64) -> f64 {
    const SERIES: [f64; 6] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
        -691.0 / 360_360.0,
    ];
    if x < 12.0 {
        return libm::lgamma(x) - (x - 0.5) * x.ln() + x - 0.5 * LN_2PI;
    }
    let inverse_square = (x * x).recip();
    SERIES
        .iter()
        .rfold(0.0, |sum, term| sum * inverse_square + term)
        / x
}

/// `ratio - 1 - ln(ratio)`, given also `ratio - 1` to full accuracy.
fn log_gap(ratio: f64, excess: f64) -> f64 {
    match excess.abs() {
        ..0.01 => excess * excess * (2..10).rfold(0.0, |sum, n| 1.0 / f64::from(n) - excess * sum),
        ..0.5 => excess - excess.ln_1p(),
        _ => excess - ratio.ln(),
    }
}

/// A point of the beta distribution with shapes `a` and `b`.
#[derive(Clone, Copy, Debug)]
pub(super) struct BetaPoint {
    a: f64,
    b: f64,
    x: f64,
    /// `1 - x`, with digits of its own.
    rest: f64,
}

impl BetaPoint {
    /// The point at which `x / (1 - x)` is `part / other`.
    pub(super) fn new([a, b]: [f64; 2], part: f64, other: f64) -> Self {
        Self {
            a,
            b,
            x: 1.0 / (1.0 + other / part),
            rest: 1.0 / (1.0 + part / other),
        }
    }

    fn mirrored(self) -> Self {
        let Self { a, b, x, rest } = self;
        Self {
            a: b,
            b: a,
            x: rest,
            rest: x,
        }
    }

    /// How far `x` is below the mean, times `a + b`.
    fn shortfall(self) -> f64 {
        self.a * self.rest - self.b * self.x
    }

    /// How far the log of the kernel is below its peak.
    fn deviance(self) -> f64 {
        let (Self { a, b, x, rest }, shortfall) = (self, self.shortfall());
        a * log_gap((a + b) * x / a, -shortfall / a)
            + b * log_gap((a + b) * rest / b, shortfall / b)
    }

    /// The log of `x^a (1 - x)^b / B(a, b)`, which is the density of the logit of `x`.
    pub(super) fn log_kernel(self) -> f64 {
        let Self { a, b, .. } = self;
        0.5 * ((a * (b / (a + b))).ln() - LN_2PI) + stirling_error(a + b)
            - stirling_error(a)
            - stirling_error(b)
            - self.deviance()
    }

    /// The probability below the point.
    pub(super) fn below(self) -> f64 {
        self.log_below().exp()
    }

    /// The probability above the point.
    pub(super) fn above(self) -> f64 {
        self.mirrored().below()
    }

    fn log_below(self) -> f64 {
        let Self { a, b, x, rest } = self;
        if x == 0.0 || rest == 0.0 {
            x.ln()
        } else if a.min(b) > LARGE {
            self.saddle_point().ln()
        } else if x * (b + 1.0) < rest * (a + 1.0) {
            self.log_fraction()
        } else {
            (-self.mirrored().log_fraction().exp_m1()).ln()
        }
    }

    /// Lugannani and Rice's approximation.
    fn saddle_point(self) -> f64 {
        let Self { a, b, .. } = self;
        let spread = (a * (b / (a + b))).sqrt();
        let standardised = -self.shortfall() / spread;
        let root = (2.0 * self.deviance()).sqrt().copysign(standardised);
        let skew = if root.abs() < 1e-5 {
            (b - a) / (a + b) / (3.0 * spread)
        } else {
            root.recip() - standardised.recip()
        };
        (pnorm(root) + (-0.5 * (root * root + LN_2PI)).exp() * skew).clamp(0.0, 1.0)
    }

    /// DiDonato and Morris's continued fraction, by Lentz's method. Its terms use the shortfall,
    /// so they do not cancel when `x` is next to 1.
    fn log_fraction(self) -> f64 {
        const MOST_TERMS: u32 = 100_000;
        let Self { a, b, x, rest } = self;
        // Wherever the fraction is used its first term is at least `2 x`, which may round to zero.
        let lead = (self.shortfall() + 1.0).max(2.0 * x);
        let mut fraction = a / (a + 1.0) * lead;
        let (mut upper, mut lower) = (fraction, 0.0);
        for term in (1..MOST_TERMS).map(f64::from) {
            let (before, span) = (a + (term - 1.0), a + (2.0 * term - 1.0));
            let shared = term * (b - term) * x / span;
            let numerator = before * (before + b) * x / span * shared;
            let denominator =
                term + shared + (a + term) / (span + 2.0) * (lead + term * (1.0 + rest));
            lower = (denominator + numerator * lower).recip();
            upper = denominator + numerator / upper;
            fraction *= upper * lower;
            if (upper * lower - 1.0).abs() < 1e-15 || fraction.is_nan() {
                break;
            }
        }
        let log = self.log_kernel() - fraction.ln();
        if log > 0.0 { 0.0 } else { log }
    }
}

/// `x / (1 - x)` at the point of a beta distribution with these probabilities below and above it.
pub(super) fn odds_at([a, b]: [f64; 2], below: f64, above: f64) -> f64 {
    const FARTHEST: f64 = 700.0;
    if above < below {
        return odds_at([b, a], above, below).recip();
    } else if below == 0.0 {
        return 0.0;
    }
    // The log of the cdf is concave in the logit, so Newton's method converges from anywhere.
    let spread = (a.recip() + b.recip()).sqrt();
    let mut logit = (a / b).ln() + (qnorm(below) * spread).max(-3.0);
    for _ in 0..100 {
        let point = BetaPoint::new([a, b], logit.exp(), 1.0);
        let log_below = point.log_below();
        let step = (below.ln() - log_below) * (log_below - point.log_kernel()).exp();
        let next = (logit + step).clamp(-FARTHEST, FARTHEST);
        if (std::mem::replace(&mut logit, next) - next).abs() < 1e-8 * spread.min(1.0)
            || next.is_nan()
        {
            break;
        }
    }
    logit.exp()
}
