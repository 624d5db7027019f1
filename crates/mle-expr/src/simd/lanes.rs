//! A vector of doubles with operators, so that numerical code reads like its formula.
//!
//! Everything is inlined into the dispatched caller: only there are the instructions enabled.

use std::ops::{Add, Div, Mul, Neg, Sub};

use pulp::Simd;
use pulp::bytemuck::cast;

#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd> {
    simd: S,
    values: S::f64s,
}

/// The result of a comparison in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Mask<S: Simd> {
    simd: S,
    bits: S::m64s,
}

/// A vector, or a number that stands for every lane.
pub(crate) trait Value<S: Simd>: Copy {
    fn lanes(self, simd: S) -> S::f64s;
}

impl<S: Simd> Value<S> for Lanes<S> {
    #[inline(always)]
    fn lanes(self, _: S) -> S::f64s {
        self.values
    }
}

impl<S: Simd> Value<S> for f64 {
    #[inline(always)]
    fn lanes(self, simd: S) -> S::f64s {
        simd.splat_f64s(self)
    }
}

const MANTISSA_BITS: u64 = (1 << 52) - 1;
const EXPONENT_BIAS: f64 = 1023.0;
/// In a double of this size the units sit at the bottom of the upper 32 bits, which lets 32-bit
/// shifts (the only portable ones) move a whole number to and from the exponent.
const UNITS_IN_UPPER_HALF: f64 = (1 << 20) as f64;

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, values: S::f64s) -> Self {
        Self { simd, values }
    }

    #[inline(always)]
    pub(crate) fn raw(self) -> S::f64s {
        self.values
    }

    #[inline(always)]
    fn with(self, values: S::f64s) -> Self {
        Self::new(self.simd, values)
    }

    /// `value` in every lane.
    #[inline(always)]
    pub(crate) fn splat(self, value: f64) -> Self {
        self.with(self.simd.splat_f64s(value))
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        self.with(self.simd.abs_f64s(self.values))
    }

    #[inline(always)]
    pub(crate) fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f64s(self.values))
    }

    #[inline(always)]
    pub(crate) fn recip(self) -> Self {
        self.splat(1.0) / self
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub(crate) fn mul_add(self, factor: impl Value<S>, term: impl Value<S>) -> Self {
        self.with(self.simd.mul_add_f64s(
            self.values,
            factor.lanes(self.simd),
            term.lanes(self.simd),
        ))
    }

    /// The polynomial with an even number of `coefficients`, constant first. Even and odd powers
    /// form two chains, which halves the latency.
    #[inline(always)]
    pub(crate) fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        const { assert!(N.is_multiple_of(2)) };
        let square = self * self;
        let (mut even, mut odd) = (
            self.splat(coefficients[N - 2]),
            self.splat(coefficients[N - 1]),
        );
        for pair in (0..N / 2 - 1).rev() {
            even = even.mul_add(square, coefficients[2 * pair]);
            odd = odd.mul_add(square, coefficients[2 * pair + 1]);
        }
        odd.mul_add(self, even)
    }

    /// The whole number nearest to `self * factor`, which must be below 2^51 in size.
    #[inline(always)]
    pub(crate) fn round_times(self, factor: f64) -> Self {
        const NO_FRACTION: f64 = (3u64 << 51) as f64;
        self.mul_add(factor, NO_FRACTION) - NO_FRACTION
    }

    /// Two to this power, which must be a whole number in the range of normal exponents.
    #[inline(always)]
    pub(crate) fn power_of_two(self) -> Self {
        let biased = self + (UNITS_IN_UPPER_HALF + EXPONENT_BIAS);
        if S::F64_LANES == 1 {
            return self.with(cast(cast::<_, u64>(biased.values) << 20));
        }
        self.with(cast(self.simd.wrapping_dyn_shl_u32s(
            cast(biased.values),
            self.simd.splat_u32s(20),
        )))
    }

    /// The mantissa in `[floor, 2 floor)` and the exponent of a positive normal number, where
    /// `floor` is in `[1/2, 1)`.
    #[inline(always)]
    pub(crate) fn mantissa_and_exponent(self, floor: f64) -> (Self, Self) {
        let simd = self.simd;
        let shifted = simd.add_u64s(
            cast(self.values),
            simd.splat_u64s(1f64.to_bits() - floor.to_bits()),
        );
        let fraction = simd.and_u64s(shifted, simd.splat_u64s(MANTISSA_BITS));
        let mantissa = simd.add_u64s(fraction, simd.splat_u64s(floor.to_bits()));
        let field = simd.xor_u64s(shifted, fraction);
        let lowered = if S::F64_LANES == 1 {
            cast(cast::<_, u64>(field) >> 20)
        } else {
            cast(simd.wrapping_dyn_shr_u32s(cast(field), simd.splat_u32s(20)))
        };
        let exponent = simd.or_u64s(lowered, simd.splat_u64s(UNITS_IN_UPPER_HALF.to_bits()));
        (
            self.with(cast(mantissa)),
            self.with(cast(exponent)) - (UNITS_IN_UPPER_HALF + EXPONENT_BIAS),
        )
    }

    #[inline(always)]
    pub(crate) fn lt(self, other: impl Value<S>) -> Mask<S> {
        Mask {
            simd: self.simd,
            bits: self
                .simd
                .less_than_f64s(self.values, other.lanes(self.simd)),
        }
    }

    #[inline(always)]
    pub(crate) fn le(self, other: impl Value<S>) -> Mask<S> {
        Mask {
            simd: self.simd,
            bits: self
                .simd
                .less_than_or_equal_f64s(self.values, other.lanes(self.simd)),
        }
    }

    #[inline(always)]
    pub(crate) fn gt(self, other: impl Value<S>) -> Mask<S> {
        self.with(other.lanes(self.simd)).lt(self)
    }

    #[inline(always)]
    pub(crate) fn equals(self, other: impl Value<S>) -> Mask<S> {
        Mask {
            simd: self.simd,
            bits: self.simd.equal_f64s(self.values, other.lanes(self.simd)),
        }
    }

    /// Limits the value to a range, and keeps a NaN.
    #[inline(always)]
    pub(crate) fn clamp(self, low: f64, high: f64) -> Self {
        self.lt(low).select(low, self.gt(high).select(high, self))
    }
}

impl<S: Simd> Mask<S> {
    #[inline(always)]
    pub(crate) fn select(self, yes: impl Value<S>, no: impl Value<S>) -> Lanes<S> {
        Lanes::new(
            self.simd,
            self.simd
                .select_f64s(self.bits, yes.lanes(self.simd), no.lanes(self.simd)),
        )
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident => $instruction:ident;)*) => {$(
        impl<S: Simd, T: Value<S>> $trait<T> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.with(self.simd.$instruction(self.values, other.lanes(self.simd)))
            }
        }
    )*};
}

arithmetic! {
    Add add => add_f64s;
    Sub sub => sub_f64s;
    Mul mul => mul_f64s;
    Div div => div_f64s;
}

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.with(self.simd.neg_f64s(self.values))
    }
}
