//! The handle from which expressions are built with operators and methods.

use std::fmt;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use crate::Graph;
use crate::node::{Binary, Composite, Id, Node, Unary};

/// `ln(2 pi)`.
pub const LN_2PI: f64 = 1.837_877_066_409_345_5;

/// From 2^52 on doubles have no fraction, so adding it rounds.
const NO_FRACTION: f64 = 4_503_599_627_370_496.0;

/// An expression in a [`Graph`]. It is a small handle, and copies freely.
///
/// Comparisons give 1 or 0, and any number but 0 counts as true.
#[derive(Clone, Copy)]
pub struct Expr<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) id: Id,
}

/// An expression or a plain number.
pub trait Operand<'g>: Copy {
    /// The operand as an expression in `graph`.
    fn into_expr(self, graph: &'g Graph) -> Expr<'g>;
}

impl<'g> Operand<'g> for Expr<'g> {
    fn into_expr(self, _: &'g Graph) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn into_expr(self, graph: &'g Graph) -> Expr<'g> {
        graph.constant(self)
    }
}

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident => $op:expr;)*) => {
        $($(#[$doc])* pub fn $name(self) -> Self { self.apply($op) })*
    };
}

impl<'g> Expr<'g> {
    functions! {
        /// The absolute value.
        abs => Unary::Abs;
        /// The square root.
        sqrt => Unary::Sqrt;
        /// The exponential.
        exp => Unary::Exp;
        /// `exp(x) - 1`, accurate near zero.
        exp_m1 => Unary::ExpM1;
        /// The natural logarithm.
        ln => Unary::Ln;
        /// `ln(1 + x)`, accurate near zero.
        ln_1p => Unary::Ln1p;
        /// The sine.
        sin => Unary::Sin;
        /// The cosine.
        cos => Unary::Cos;
        /// The arctangent.
        atan => Unary::Atan;
        /// The hyperbolic tangent.
        tanh => Unary::Composite(Composite::Tanh);
        /// The logistic distribution function, `1 / (1 + exp(-x))`.
        plogis => Unary::Composite(Composite::Plogis);
        /// `ln(1 + exp(x))`, without overflow.
        log1pexp => Unary::Composite(Composite::Log1pExp);
        /// `ln(1 - exp(x))` for `x < 0`, accurate at both ends.
        log1mexp => Unary::Composite(Composite::Log1mExp);
        /// The standard normal density.
        dnorm => Unary::Dnorm;
        /// The standard normal distribution function.
        pnorm => Unary::Composite(Composite::Pnorm);
        /// The standard normal quantile function.
        qnorm => Unary::Qnorm;
        /// `ln(pnorm(x))`, accurate in both tails.
        log_pnorm => Unary::Composite(Composite::LogPnorm);
        /// The inverse Mills ratio, `dnorm(x) / pnorm(x)`.
        inverse_mills => Unary::Composite(Composite::InverseMills);
        /// The log of the gamma function, for `x >= 0`.
        lgamma => Unary::LogGamma(0);
        /// The first derivative of [`lgamma`](Self::lgamma).
        digamma => Unary::LogGamma(1);
        /// The second derivative of [`lgamma`](Self::lgamma).
        trigamma => Unary::LogGamma(2);
        /// `lgamma(x) - ((x - 1/2) ln(x) - x + ln(2 pi) / 2)`, about `1 / (12 x)`.
        ///
        /// With it the large parts of a difference of `lgamma`s can be cancelled on paper.
        stirling_error => Unary::StirlingError(0);
        /// The same value, treated as a constant by differentiation.
        frozen => Unary::Composite(Composite::Frozen);
    }

    /// The same value, as a variable of its own in the chain rule. Where a costly function of a few
    /// such values has many inputs, it is then differentiated once for each value, not each input.
    /// A value that differs between the points of an [average](Self::average) is left as it is.
    pub fn intermediate(self) -> Self {
        if self.differs_by_point() {
            return self;
        }
        self.graph.note_intermediate();
        self.apply(Unary::Composite(Composite::Intermediate))
    }

    /// The square.
    pub fn square(self) -> Self {
        self * self
    }

    /// This raised to a power.
    pub fn pow(self, exponent: impl Operand<'g>) -> Self {
        let exponent = exponent.into_expr(self.graph);
        let op = if exponent.as_constant().is_some() {
            Binary::Power
        } else {
            Binary::FreePower
        };
        self.combine(op, exponent)
    }

    /// This raised to a whole power.
    pub fn powi(self, exponent: i32) -> Self {
        self.pow(f64::from(exponent))
    }

    /// The nearest whole number, with ties going to the even one as in R. Its derivative is zero.
    pub(crate) fn round(self) -> Self {
        let shift = self.lt(0.0).select(-NO_FRACTION, NO_FRACTION);
        let rounded = (self.abs().lt(NO_FRACTION)).select(self + shift - shift, self);
        rounded.frozen()
    }

    /// The log of the standard normal density.
    pub fn log_dnorm(self) -> Self {
        -0.5 * self.square() - 0.5 * LN_2PI
    }

    /// `ln(plogis(x))`, accurate in both tails.
    pub fn log_plogis(self) -> Self {
        -(-self).log1pexp()
    }

    /// `ln(exp(x) + exp(other))`, without overflow.
    pub fn logsumexp(self, other: impl Operand<'g>) -> Self {
        let other = other.into_expr(self.graph);
        let first = self.gt(other);
        let (larger, smaller) = (first.select(self, other), first.select(other, self));
        // A term of weight zero has no usable derivative, and two of them no usable difference.
        smaller
            .equals(f64::NEG_INFINITY)
            .select(larger, larger + (smaller - larger).log1pexp())
    }

    /// The larger of the two.
    pub fn max(self, other: impl Operand<'g>) -> Self {
        self.lt(other).select(other, self)
    }

    /// The smaller of the two.
    pub fn min(self, other: impl Operand<'g>) -> Self {
        self.gt(other).select(other, self)
    }

    /// Whether this is less than `other`.
    pub fn lt(self, other: impl Operand<'g>) -> Self {
        self.combine(Binary::Less, other)
    }

    /// Whether this is at most `other`.
    pub fn le(self, other: impl Operand<'g>) -> Self {
        self.combine(Binary::LessOrEqual, other)
    }

    /// Whether this is greater than `other`.
    pub fn gt(self, other: impl Operand<'g>) -> Self {
        other.into_expr(self.graph).lt(self)
    }

    /// Whether this is at least `other`.
    pub fn ge(self, other: impl Operand<'g>) -> Self {
        other.into_expr(self.graph).le(self)
    }

    /// Whether this equals `other`.
    pub fn equals(self, other: impl Operand<'g>) -> Self {
        self.combine(Binary::Equal, other)
    }

    /// Whether this differs from `other`.
    pub fn differs(self, other: impl Operand<'g>) -> Self {
        !self.equals(other)
    }

    /// Whether this is NaN, which is how a missing value arrives.
    pub fn is_nan(self) -> Self {
        self.differs(self)
    }

    /// Whether this is a whole number.
    pub fn is_whole(self) -> Self {
        let size = self.abs();
        (size + NO_FRACTION - NO_FRACTION).equals(size) | size.ge(NO_FRACTION)
    }

    /// `yes` where this is true, otherwise `no`.
    ///
    /// Derivatives select in the same way, so a NaN in the branch not taken stays there.
    pub fn select(self, yes: impl Operand<'g>, no: impl Operand<'g>) -> Self {
        self.graph
            .select(self, yes.into_expr(self.graph), no.into_expr(self.graph))
    }

    /// The graph that holds this expression.
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// The value, if this is a plain number.
    pub fn as_constant(self) -> Option<f64> {
        match self.node() {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Whether this is the constant zero, as the derivative of an unrelated expression is.
    pub fn is_zero(self) -> bool {
        self.as_constant() == Some(0.0)
    }

    pub(crate) fn node(self) -> Node {
        self.graph.node(self.id)
    }

    /// `x`, if this is `-x`.
    pub(crate) fn negated(self) -> Option<Self> {
        match self.node() {
            Node::Unary(Unary::Negate, inner) => Some(self.graph.expr(inner)),
            _ => None,
        }
    }

    pub(crate) fn apply(self, op: Unary) -> Self {
        self.graph.unary(op, self)
    }

    fn combine(self, op: Binary, other: impl Operand<'g>) -> Self {
        self.graph.binary(op, self, other.into_expr(self.graph))
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node().fmt(f)
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident => $op:expr;)*) => {$(
        impl<'g, T: Operand<'g>> $trait<T> for Expr<'g> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.combine($op, other)
            }
        }

        impl<'g> $trait<Expr<'g>> for f64 {
            type Output = Expr<'g>;
            fn $method(self, other: Expr<'g>) -> Expr<'g> {
                other.graph.constant(self).combine($op, other)
            }
        }
    )*};
}

arithmetic! {
    Add add => Binary::Add;
    Sub sub => Binary::Subtract;
    Mul mul => Binary::Multiply;
    Div div => Binary::Divide;
}

impl Neg for Expr<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.apply(Unary::Negate)
    }
}

impl Not for Expr<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.equals(0.0)
    }
}

impl BitAnd for Expr<'_> {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.select(other.select(1.0, 0.0), 0.0)
    }
}

impl BitOr for Expr<'_> {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.select(1.0, other.select(1.0, 0.0))
    }
}
