//! The logs of the usual densities and probabilities, with R's parameters.
//!
//! As in R, each is minus infinity outside its support, takes its limit at an edge, and is NaN for
//! an impossible parameter. A textbook's sum of `lgamma`s cancels when a count or a shape is large,
//! so most are built on [`gamma_kernel`], where the large terms have been cancelled on paper.
//!
//! ```
//! use mle_expr::{Graph, density};
//!
//! let graph = Graph::new();
//! let log_probability = density::poisson(graph.input(0), graph.input(1).into());
//! assert!((log_probability.at(&[2.0, 3.0]).exp() - 4.5 * (-3.0_f64).exp()).abs() < 1e-15);
//! ```

use std::f64::consts::PI;

use crate::node::{Node, Unary};
use crate::{Expr, LN_2PI};

const INFINITY: f64 = f64::INFINITY;
/// The log of a probability of zero.
const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

/// A number that is not negative, with its log, which outlasts its overflow or underflow.
#[derive(Clone, Copy, Debug)]
pub struct Positive<'g> {
    value: Expr<'g>,
    log: Expr<'g>,
}

impl<'g> From<Expr<'g>> for Positive<'g> {
    fn from(value: Expr<'g>) -> Self {
        let log = value.ln();
        Self { value, log }
    }
}

impl<'g> Positive<'g> {
    /// The number `exp(log)`.
    pub fn exp(log: Expr<'g>) -> Self {
        let value = log.exp();
        Self { value, log }
    }

    /// As [`exp`](Self::exp), for a number that may be exactly zero, where its log has no slope.
    pub(crate) fn from_log(log: Expr<'g>) -> Self {
        let value = match log.node() {
            Node::Unary(Unary::Ln, value) => log.graph.expr(value),
            _ => log.equals(IMPOSSIBLE).select(0.0, log.exp()),
        };
        Self { value, log }
    }

    /// One over this.
    pub fn recip(self) -> Self {
        Self {
            value: 1.0 / self.value,
            log: -self.log,
        }
    }

    fn plus(self, other: Self) -> Self {
        (self.value + other.value).into()
    }

    fn is_zero(self) -> Expr<'g> {
        self.log.equals(IMPOSSIBLE)
    }

    fn is_infinite(self) -> Expr<'g> {
        self.log.equals(INFINITY)
    }

    /// Whether it is negative or missing.
    fn is_bad(self) -> Expr<'g> {
        self.log.is_nan()
    }
}

/// A probability, as the logs of it and of its complement, so that both tails keep their digits.
#[derive(Clone, Copy, Debug)]
pub struct Chance<'g> {
    /// `ln(p)`.
    pub log_success: Expr<'g>,
    /// `ln(1 - p)`.
    pub log_failure: Expr<'g>,
}

impl<'g> From<Expr<'g>> for Chance<'g> {
    fn from(p: Expr<'g>) -> Self {
        Self {
            log_success: p.ln(),
            log_failure: (-p).ln_1p(),
        }
    }
}

impl<'g> Chance<'g> {
    /// The probability `plogis(logit)`.
    pub fn from_logit(logit: Expr<'g>) -> Self {
        Self {
            log_success: logit.log_plogis(),
            log_failure: (-logit).log_plogis(),
        }
    }

    /// One less this probability.
    pub fn complement(self) -> Self {
        Self {
            log_success: self.log_failure,
            log_failure: self.log_success,
        }
    }

    fn is_bad(self) -> Expr<'g> {
        self.log_success.is_nan() | self.log_failure.is_nan()
    }
}

/// The value of the first case whose condition holds, or else `otherwise`.
macro_rules! cases {
    (_ => $otherwise:expr $(,)?) => { $otherwise };
    ($condition:expr => $value:expr, $($rest:tt)*) => { $condition.select($value, cases!($($rest)*)) };
}

/// `shape ln(shape) - shape - lgamma(shape)`: the [`gamma_kernel`] at its peak.
pub fn gamma_peak(shape: Positive<'_>) -> Expr<'_> {
    0.5 * (shape.log - LN_2PI) - shape.value.stirling_error()
}

/// The log-density of `log_ratio = ln(x / mean)`, where `x` has a gamma distribution.
pub fn gamma_kernel<'g>(log_ratio: Expr<'g>, shape: Positive<'g>) -> Expr<'g> {
    shape.value * (log_ratio - log_ratio.exp_m1()) + gamma_peak(shape)
}

/// The logs of `a / (a + b)` and `b / (a + b)`.
fn shares<'g>(a: Positive<'g>, b: Positive<'g>) -> Chance<'g> {
    Chance::from_logit(a.log - b.log)
}

/// `a ln(p) + b ln(1 - p) - lbeta(a, b)`: two independent gammas, given that their sum is one.
fn beta_kernel<'g>(p: Chance<'g>, a: Positive<'g>, b: Positive<'g>) -> Expr<'g> {
    let mean = shares(a, b);
    gamma_kernel(p.log_success - mean.log_success, a)
        + gamma_kernel(p.log_failure - mean.log_failure, b)
        - gamma_peak(a.plus(b))
}

/// The count that `x` is, but for the rounding of arithmetic such as `share * n`, and whether
/// there is none.
fn count(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let nearest = x.round();
    let is_count = x.ge(0.0) & (x - nearest).abs().le((1e-14 * x).max(1e-9));
    (nearest, !is_count)
}

/// The log-density at zero of a distribution that goes as `x^(shape - 1)` there.
fn at_zero<'g>(shape: Positive<'g>, if_shape_is_one: Expr<'g>) -> Expr<'g> {
    cases! {
        shape.log.lt(0.0) => INFINITY,
        shape.log.gt(0.0) => IMPOSSIBLE,
        _ => if_shape_is_one,
    }
}

/// The log-density of a continuous distribution that has shrunk to a point.
fn spike(is_there: Expr<'_>) -> Expr<'_> {
    is_there.select(INFINITY, IMPOSSIBLE)
}

/// The Poisson log-probability of `x`.
pub fn poisson<'g>(x: Expr<'g>, mean: Positive<'g>) -> Expr<'g> {
    let (count, is_no_count) = count(x);
    cases! {
        x.is_nan() | mean.is_bad() => f64::NAN,
        is_no_count | mean.is_infinite() => IMPOSSIBLE,
        count.equals(0.0) => -mean.value,
        _ => gamma_kernel(mean.log - count.ln(), count.into()) - count.ln(),
    }
}

/// The log-probability of `x` successes in so many trials.
pub fn binomial<'g>(x: Expr<'g>, trials: Expr<'g>, chance: Chance<'g>) -> Expr<'g> {
    let ((successes, is_no_count), (trials, are_bad)) = (count(x), count(trials));
    let failures = trials - successes;
    cases! {
        x.is_nan() | are_bad | chance.is_bad() => f64::NAN,
        is_no_count | failures.lt(0.0) => IMPOSSIBLE,
        trials.equals(0.0) => 0.0,
        successes.equals(0.0) => trials * chance.log_failure,
        failures.equals(0.0) => trials * chance.log_success,
        _ => beta_kernel(chance, successes.into(), failures.into())
            + (trials / successes / failures).ln(),
    }
}

/// The log-probability of `x` failures before success number `size`, which need not be whole.
pub fn negative_binomial<'g>(x: Expr<'g>, size: Positive<'g>, chance: Chance<'g>) -> Expr<'g> {
    let (count, is_no_count) = count(x);
    let is_always_zero = size.is_zero() | chance.log_failure.equals(IMPOSSIBLE);
    cases! {
        x.is_nan() | size.is_bad() | chance.is_bad() => f64::NAN,
        chance.log_success.equals(IMPOSSIBLE) => f64::NAN,
        is_no_count => IMPOSSIBLE,
        is_always_zero => count.select(IMPOSSIBLE, 0.0),
        size.is_infinite() => IMPOSSIBLE,
        count.equals(0.0) => size.value * chance.log_success,
        _ => beta_kernel(chance, size, count.into()) - count.ln(),
    }
}

/// The [`negative_binomial`] with this mean, whose variance is `mean + mean^2 / size`.
pub fn negative_binomial_with_mean<'g>(
    x: Expr<'g>,
    size: Positive<'g>,
    mean: Positive<'g>,
) -> Expr<'g> {
    let none = Positive::from(x.graph.constant(0.0));
    cases! {
        size.is_bad() | mean.is_bad() => f64::NAN,
        size.is_zero() => poisson(x, none),
        size.value.equals(INFINITY) | mean.is_infinite() => poisson(x, mean),
        _ => negative_binomial(x, size, shares(size, mean)),
    }
}

/// The gamma log-density, whose mean is `shape * scale`.
pub fn gamma<'g>(x: Expr<'g>, shape: Positive<'g>, scale: Positive<'g>) -> Expr<'g> {
    cases! {
        x.is_nan() | shape.is_bad() | scale.is_bad() | scale.is_zero() => f64::NAN,
        x.lt(0.0) | x.equals(INFINITY) => IMPOSSIBLE,
        x.equals(0.0) => at_zero(shape, -scale.log),
        shape.is_zero() | shape.is_infinite() => IMPOSSIBLE,
        _ => gamma_kernel(x.ln() - scale.log - shape.log, shape) - x.ln(),
    }
}

/// The beta log-density, whose mean is `a / (a + b)`.
pub fn beta<'g>(x: Expr<'g>, a: Positive<'g>, b: Positive<'g>) -> Expr<'g> {
    let (near_zero, near_one) = (a.is_zero() | b.is_infinite(), b.is_zero() | a.is_infinite());
    let share = Chance::from(x);
    cases! {
        x.is_nan() | a.is_bad() | b.is_bad() => f64::NAN,
        x.lt(0.0) | x.gt(1.0) => IMPOSSIBLE,
        a.is_infinite() & b.is_infinite() => spike(x.equals(0.5)),
        near_zero | near_one => spike(near_zero & x.equals(0.0) | near_one & x.equals(1.0)),
        x.equals(0.0) => at_zero(a, b.log),
        x.equals(1.0) => at_zero(b, a.log),
        _ => beta_kernel(share, a, b) - (share.log_success + share.log_failure),
    }
}

/// The log-density of Student's t.
pub fn student<'g>(x: Expr<'g>, df: Positive<'g>) -> Expr<'g> {
    let ratio = x.square() / df.value;
    let log_spread = (ratio.lt(1e30)).select(ratio.ln_1p(), 2.0 * x.abs().ln() - df.log);
    let half = x.graph.constant(0.5);
    cases! {
        df.is_bad() | df.is_zero() => f64::NAN,
        // The two differ by about `x^4 / df`, and the derivatives by `df` would soon underflow.
        df.value.gt(1e100) => x.log_dnorm(),
        _ => -0.5 * ((df.value + 1.0) * log_spread + df.log) - (half * df.value).lbeta(half),
    }
}

/// The exponential log-density, whose mean is `1 / rate`.
pub fn exponential<'g>(x: Expr<'g>, rate: Positive<'g>) -> Expr<'g> {
    cases! {
        x.is_nan() | rate.is_bad() | rate.is_infinite() => f64::NAN,
        x.lt(0.0) | x.equals(INFINITY) => IMPOSSIBLE,
        _ => rate.log - x.select(rate.value * x, 0.0),
    }
}

/// The Weibull log-density, for `P(X > x) = exp(-(x / scale)^shape)`.
pub fn weibull<'g>(x: Expr<'g>, shape: Positive<'g>, scale: Positive<'g>) -> Expr<'g> {
    let log_cumulative_hazard = shape.value * (x.ln() - scale.log);
    cases! {
        x.is_nan() | shape.is_bad() | scale.is_bad() => f64::NAN,
        shape.is_zero() | scale.is_zero() => f64::NAN,
        x.lt(0.0) | x.equals(INFINITY) => IMPOSSIBLE,
        x.equals(0.0) => at_zero(shape, -scale.log),
        _ => shape.log + log_cumulative_hazard - log_cumulative_hazard.exp() - x.ln(),
    }
}

impl<'g> Expr<'g> {
    /// The log of the beta function, accurate however large either argument is.
    pub fn lbeta(self, other: Self) -> Self {
        let (a, b) = (Positive::from(self), Positive::from(other));
        let mean = shares(a, b);
        cases! {
            a.is_bad() | b.is_bad() => f64::NAN,
            a.is_zero() | b.is_zero() => INFINITY,
            a.is_infinite() | b.is_infinite() => IMPOSSIBLE,
            _ => a.value * mean.log_success + b.value * mean.log_failure
                - (gamma_peak(a) + gamma_peak(b) - gamma_peak(a.plus(b))),
        }
    }

    /// The log of the size of the binomial coefficient, for any `self` and a whole `k`.
    pub fn lchoose(self, k: Self) -> Self {
        let (whole, is_no_count) = count(k);
        let n = self.lt(0.0).select(whole - self - 1.0, self);
        let rest = n - whole + 1.0;
        // Where the gamma function's argument is negative, it is reflected.
        let sine = (PI * (n - n.round())).sin().abs();
        let is_ordinary = rest.gt(0.0);
        let beta =
            (is_ordinary.select(rest, n + 1.0)).lbeta(is_ordinary.select(whole + 1.0, whole - n));
        cases! {
            self.is_nan() => f64::NAN,
            k.lt(0.0) & k.is_whole() => IMPOSSIBLE,
            is_no_count => f64::NAN,
            whole.equals(0.0) => 0.0,
            is_ordinary => -n.ln_1p() - beta,
            _ => beta + (sine / PI).ln(),
        }
    }
}
