//! Four right-hand sides at once, which cost little more than one.

use std::ops::{Add, AddAssign, Mul, Sub, SubAssign};

/// The numbers in a [`Lanes`].
pub(super) const LANES: usize = 4;

/// One level's entry in each of four vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub(super) struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn from_fn(mut entry: impl FnMut(usize) -> f64) -> Self {
        Self([entry(0), entry(1), entry(2), entry(3)])
    }

    /// These where every bit of `mask` is set, and zeros where none is. It needs no branch.
    #[inline(always)]
    pub fn masked(self, mask: u64) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| f64::from_bits(self.0[lane].to_bits() & mask),
        )
    }

    /// The inner product in each lane.
    #[inline(always)]
    pub fn dot(left: &[Self], right: &[Self]) -> Self {
        let mut sum = Self::ZERO;
        for (&left, &right) in left.iter().zip(right) {
            sum += left * right;
        }
        sum
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn total(self) -> f64 {
        (self.0[0] + self.0[1]) + (self.0[2] + self.0[3])
    }
}

macro_rules! by_lane {
    ($($operation:ident $method:ident $sign:tt),+) => {$(
        impl $operation for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let (a, b) = (self.0, other.0);
                Self([a[0] $sign b[0], a[1] $sign b[1], a[2] $sign b[2], a[3] $sign b[3]])
            }
        }
    )+};
}
by_lane!(Add add +, Sub sub -, Mul mul *);

impl Mul<f64> for Lanes {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        self * Self([factor; LANES])
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Lanes {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// Runs some code with a set of vector instructions. What it calls must be inlined to have them.
macro_rules! vectorised {
    ($instructions:expr, $work:expr) => {
        $crate::absorbed::lanes::dispatch(
            $instructions,
            #[inline(always)]
            || $work,
        )
    };
}
pub(super) use vectorised;

/// The bound makes the closure one that is called once. Any other is called through a shim, which
/// is not inlined and so loses the instructions.
#[inline(always)]
pub(crate) fn dispatch<T>(instructions: mle_expr::InstructionSet, work: impl FnOnce() -> T) -> T {
    instructions.dispatch(work)
}
