//! Logarithms of numbers next to one, in forms that stay exact as a family nears its limit.

use crate::Expr;

/// Below this size of `x` the series in [`curvature`] is exact to rounding.
const SMALL: f64 = 1e-3;

/// A dispersion below `exp` of this is zero to the last digit, yet its inverse can be squared.
const LEAST_LOG_DISPERSION: f64 = -300.0;

/// `(ln(1 + x) - x) / x^2` for small `x`.
fn curvature(x: Expr<'_>) -> Expr<'_> {
    -0.5 + x * (1.0 / 3.0 - x * (0.25 - x * (0.2 - x * (1.0 / 6.0 - x * (1.0 / 7.0)))))
}

/// A parameter at whose zero a family becomes a simpler one: alpha, or one over the degrees of freedom.
#[derive(Clone, Copy)]
pub(super) struct Dispersion<'g> {
    pub(super) value: Expr<'g>,
    pub(super) inverse: Expr<'g>,
}

impl<'g> Dispersion<'g> {
    pub(super) fn from_log(log: Expr<'g>) -> Self {
        let log = log.max(LEAST_LOG_DISPERSION);
        Self {
            value: log.exp(),
            inverse: (-log).exp(),
        }
    }

    /// `ln(1 + dispersion a) / dispersion`, which tends to `a`.
    pub(super) fn damp(self, a: Expr<'g>) -> Expr<'g> {
        let x = self.value * a;
        x.lt(SMALL)
            .select(a + a * x * curvature(x), x.ln_1p() * self.inverse)
    }

    /// [`damp`](Self::damp) less `a`, for `a` of either sign, given `ratio = 1 + dispersion a`.
    pub(super) fn damping(self, a: Expr<'g>, ratio: Expr<'g>) -> Expr<'g> {
        let x = self.value * a;
        x.abs().lt(SMALL).select(
            a * x * curvature(x),
            (ratio.ln() - (ratio - 1.0)) * self.inverse,
        )
    }
}
