//! The normal tail and the log-gamma function, without branches.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use pulp::Simd;

use super::Lanes;
use super::coefficients::{
    LGAMMA_NEAR_TWO, MILLS_EXCESS, MILLS_PIVOT, QUANTILE_BODY, QUANTILE_BODY_MAP, QUANTILE_SHIFT,
    QUANTILE_SPLIT, QUANTILE_TAIL, QUANTILE_TAIL_MAP,
};
use super::elementary::{exp, ln};
use crate::LN_2PI;

#[inline(always)]
pub(crate) fn dnorm<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    const PEAK: f64 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    // The density has underflowed long before 40.
    let x = x.clamp(-40.0, 40.0);
    let square = x * x;
    // The exponential would magnify the rounding of the square.
    let rounding = x.mul_add(x, -square);
    exp(square * -0.5) * rounding.mul_add(-0.5 * PEAK, PEAK)
}

/// `dnorm(t) / pnorm(-t) - t` for `t >= 0`.
#[inline(always)]
pub(crate) fn tail_excess<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    let shrink = (t + MILLS_PIVOT).recip();
    shrink
        .mul_add(-2.0 * MILLS_PIVOT, 1.0)
        .polynomial(&MILLS_EXCESS)
        * shrink
}

/// NaN outside the unit interval, where the logarithm is.
#[inline(always)]
pub(crate) fn qnorm<S: Simd>(p: Lanes<S>) -> Lanes<S> {
    let depth = -ln(p * 4.0 * (-p + 1.0));
    let size = (depth + QUANTILE_SHIFT).sqrt();
    let shrink = size.recip();
    let body = shrink.mul_add(QUANTILE_BODY_MAP[0], QUANTILE_BODY_MAP[1]);
    let tail = shrink.mul_add(QUANTILE_TAIL_MAP[0], QUANTILE_TAIL_MAP[1]);
    let ratio = depth.lt(QUANTILE_SPLIT).select(
        body.polynomial(&QUANTILE_BODY),
        tail.polynomial(&QUANTILE_TAIL),
    );
    p.mul_add(2.0, -1.0) * size * ratio
}

/// From here on Stirling's series is accurate to the last digit.
const STIRLING_FROM: f64 = 10.0;

/// The even Bernoulli numbers from the second.
const BERNOULLI: [f64; 10] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
    43867.0 / 798.0,
    -174_611.0 / 330.0,
];

/// `lgamma` or one of its derivatives.
pub(crate) struct LogGamma {
    order: u8,
    series: [f64; BERNOULLI.len()],
    /// `(-1)^order (order - 1)!`, from differentiating `-ln(x)`.
    log_factor: f64,
}

impl LogGamma {
    pub(crate) fn derivative(order: u8) -> Self {
        let series = std::array::from_fn(|term| {
            let power = (2 * term + 1) as f64;
            let differentiated: f64 = (0..order).map(|step| -(power + f64::from(step))).product();
            BERNOULLI[term] / (power * (power + 1.0)) * differentiated
        });
        Self {
            order,
            series,
            log_factor: -(1..order).map(|step| -f64::from(step)).product::<f64>(),
        }
    }

    #[inline(always)]
    pub(crate) fn value<S: Simd>(&self, x: Lanes<S>) -> Lanes<S> {
        let value = if self.order == 0 {
            self.lgamma(x)
        } else {
            self.polygamma(x)
        };
        x.lt(0.0).select(f64::NAN, value)
    }

    #[inline(always)]
    pub(crate) fn stirling_error<S: Simd>(&self, x: Lanes<S>) -> Lanes<S> {
        x.lt(STIRLING_FROM).select(
            self.value(x) - self.stirling_formula(x),
            self.stirling_series(x),
        )
    }

    /// Small arguments move next to 2 by the recurrence, which keeps accuracy beside both zeros.
    #[inline(always)]
    fn lgamma<S: Simd>(&self, x: Lanes<S>) -> Lanes<S> {
        let (mut lowered, mut product) = (x, x.splat(1.0));
        for _ in 2..STIRLING_FROM as usize {
            let high = lowered.gt(2.5);
            lowered = high.select(lowered - 1.0, lowered);
            product = high.select(product * lowered, product);
        }
        let (tiny, low, moderate) = (x.lt(0.5), x.lt(1.5), x.lt(STIRLING_FROM));
        let offset = low.select(tiny.select(x, x - 1.0), lowered - 2.0);
        let product = low.select(tiny.select(x.mul_add(x, x), x), product);
        let log = ln(moderate.select(product, x));
        let near_two = offset.mul_add(offset.polynomial(&LGAMMA_NEAR_TWO), low.select(-log, log));
        moderate.select(near_two, stirling_value(x, log) + self.stirling_series(x))
    }

    /// The recurrence carries every argument up to where Stirling's series holds.
    #[inline(always)]
    fn polygamma<S: Simd>(&self, x: Lanes<S>) -> Lanes<S> {
        let mut steps = x.splat(0.0);
        for step in (0..STIRLING_FROM as u8).rev() {
            steps = steps + power((x + f64::from(step)).recip(), self.order);
        }
        let raised = x + STIRLING_FROM;
        steps.mul_add(
            self.log_factor,
            self.stirling_formula(raised) + self.stirling_series(raised),
        )
    }

    /// This derivative of `(x - 1/2) ln(x) - x + ln(2 pi) / 2`.
    #[inline(always)]
    fn stirling_formula<S: Simd>(&self, x: Lanes<S>) -> Lanes<S> {
        match self.order {
            0 => stirling_value(x, ln(x)),
            1 => x.recip().mul_add(-0.5, ln(x)),
            order => {
                let inverse = x.recip();
                power(inverse, order - 1)
                    * inverse.mul_add(0.5, 1.0 / f64::from(order - 1))
                    * self.log_factor
            }
        }
    }

    #[inline(always)]
    fn stirling_series<S: Simd>(&self, x: Lanes<S>) -> Lanes<S> {
        let inverse = x.recip();
        (inverse * inverse).polynomial(&self.series) * power(inverse, self.order + 1)
    }
}

#[inline(always)]
fn stirling_value<S: Simd>(x: Lanes<S>, log: Lanes<S>) -> Lanes<S> {
    (x - 0.5).mul_add(log - 1.0, 0.5 * (LN_2PI - 1.0))
}

#[inline(always)]
fn power<S: Simd>(x: Lanes<S>, exponent: u8) -> Lanes<S> {
    let mut product = x;
    for _ in 1..exponent {
        product = product * x;
    }
    product
}
