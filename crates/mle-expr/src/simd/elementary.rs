//! Exponentials and logarithms without branches, within two units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use pulp::Simd;

use super::Lanes;

/// What `LN_2` lacks of the true `ln 2`.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;

/// `1/2!, 1/3!, ...`: the series of `(exp(r) - 1 - r) / r^2`.
const EXP_SERIES: [f64; 12] = {
    let (mut series, mut index, mut factorial) = ([0.0; 12], 0, 1.0);
    while index < series.len() {
        factorial *= (index + 2) as f64;
        series[index] = 1.0 / factorial;
        index += 1;
    }
    series
};

/// `2/3, 2/5, ...`: the series of `(2 atanh(s) - 2s) / s^3` in `s^2`.
const ATANH_SERIES: [f64; 10] = {
    let (mut series, mut index) = ([0.0; 10], 0);
    while index < series.len() {
        series[index] = 2.0 / (2 * index + 3) as f64;
        index += 1;
    }
    series
};

/// `exp(x)` as `(1 + rest) * first * second`. The power of two comes in halves so that each is a
/// normal number, and their product overflows and underflows as it should.
struct Exponential<S: Simd> {
    rest: Lanes<S>,
    first: Lanes<S>,
    second: Lanes<S>,
}

impl<S: Simd> Exponential<S> {
    #[inline(always)]
    fn of(x: Lanes<S>) -> Self {
        let x = x.clamp(-750.0, 750.0);
        let power = x.round_times(LOG2_E);
        let r = power.mul_add(-LN_2_REST, power.mul_add(-LN_2, x));
        let half = power.round_times(0.5);
        Self {
            rest: (r * r).mul_add(r.polynomial(&EXP_SERIES), r),
            first: half.power_of_two(),
            second: (power - half).power_of_two(),
        }
    }

    #[inline(always)]
    fn value(&self) -> Lanes<S> {
        self.rest.mul_add(self.first, self.first) * self.second
    }
}

#[inline(always)]
pub(crate) fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    Exponential::of(x).value()
}

#[inline(always)]
pub(crate) fn exp_m1<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let parts = Exponential::of(x);
    let scale = parts.first * parts.second;
    // For large x the one is lost anyway, and the scale alone could overflow.
    x.gt(40.0)
        .select(parts.value(), parts.rest.mul_add(scale, scale - 1.0))
}

#[inline(always)]
pub(crate) fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let subnormal = x.lt(f64::MIN_POSITIVE);
    let normal = subnormal.select(x * (1u64 << 54) as f64, x);
    let (mantissa, exponent) = normal.mantissa_and_exponent(FRAC_1_SQRT_2);
    let exponent = subnormal.select(exponent - 54.0, exponent);
    // ln(1 + f) = 2 atanh(s), and 2s = f - sf keeps the leading term exact.
    let f = mantissa - 1.0;
    let s = f / (mantissa + 1.0);
    let square = s * s;
    let log = s.mul_add(square.mul_add(square.polynomial(&ATANH_SERIES), -f), f);
    let ordinary = x.lt(f64::INFINITY).select(exponent.mul_add(LN_2, log), x);
    x.gt(0.0)
        .select(ordinary, x.equals(0.0).select(f64::NEG_INFINITY, f64::NAN))
}

#[inline(always)]
pub(crate) fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let rounded = x + 1.0;
    let lost = (x - (rounded - 1.0)) / rounded;
    // The correction is NaN at -1 and at infinity, where none is needed.
    ln(rounded) + lost.equals(lost).select(lost, 0.0)
}
