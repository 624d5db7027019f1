//! The log of the normal probability of an interval.

use crate::Expr;

/// An interval is narrow below this square of its half-width, measured against the distance over
/// which the density changes. The series is then exact to rounding.
const NARROW: f64 = 1.5e-3;

impl Expr<'_> {
    /// `ln(pnorm(high) - pnorm(low))`, with derivatives, however far out or narrow the interval
    /// is. Either end may be infinite. It is NaN where `low > high`.
    pub fn log_pnorm_between(low: Self, high: Self) -> Self {
        Self::log_pnorm_across(low, high, high - low)
    }

    /// As [`log_pnorm_between`](Self::log_pnorm_between), for a caller who knows the `width` to
    /// more digits than `high - low` has.
    pub fn log_pnorm_across(low: Self, high: Self, width: Self) -> Self {
        // By symmetry the interval can lie mostly to the left, where pnorm keeps its digits.
        let middle = 0.5 * (low + high);
        let mirror = middle.gt(0.0);
        let (far, near) = (mirror.select(-high, low), mirror.select(-low, high));
        let share = far
            .equals(f64::NEG_INFINITY)
            .select(1.0, -(far.log_pnorm() - near.log_pnorm()).exp_m1());

        // The density's average over a narrow interval is a series in Hermite polynomials.
        let v = 0.25 * width.square();
        let u = v * middle.square();
        let average = 1.0 + u * (1.0 / 6.0 + u * (1.0 / 120.0 + u * (1.0 / 5040.0)))
            - v * (1.0 / 6.0 + u * (1.0 / 20.0 + u * (1.0 / 336.0))
                - v * (1.0 / 40.0 + u * (1.0 / 112.0) - v * (1.0 / 336.0)));
        let narrow = (u + v).lt(NARROW);

        let log = narrow.select(middle.log_dnorm(), near.log_pnorm())
            + narrow.select(width * average, share).ln();
        (near.equals(f64::INFINITY) & far.lt(near)).select(0.0, log)
    }
}
