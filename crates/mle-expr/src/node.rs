//! The operations that an expression is made of.

/// A node's position in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(u32);

impl Id {
    pub(crate) fn new(index: usize) -> Self {
        Self(u32::try_from(index).expect("a graph has fewer than 2^32 nodes"))
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of the number, which can be hashed.
    Constant(u64),
    Input(usize),
    /// One coordinate of the point that an average has reached.
    Coordinate(usize),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    /// The second operand where the first is not zero, otherwise the third.
    Select(Id, Id, Id),
    /// The log of the bivariate normal distribution function at two bounds and `atanh(rho)`.
    LogPbinorm(Id, Id, Id),
}

impl Node {
    pub(crate) fn operands(self) -> impl DoubleEndedIterator<Item = Id> + Clone {
        let (ids, count) = match self {
            Self::Constant(_) | Self::Input(_) | Self::Coordinate(_) => ([Id(0); 3], 0),
            Self::Unary(_, x) => ([x; 3], 1),
            Self::Binary(_, a, b) => ([a, b, b], 2),
            Self::Select(a, b, c) | Self::LogPbinorm(a, b, c) => ([a, b, c], 3),
        };
        ids.into_iter().take(count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Unary {
    Negate,
    Abs,
    Sqrt,
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    Sin,
    Cos,
    Atan,
    Dnorm,
    Qnorm,
    /// `dnorm(t) / pnorm(-t) - t` for `t >= 0`, from which every normal tail is built.
    TailExcess,
    /// The given derivative of `lgamma`.
    LogGamma(u8),
    /// The given derivative of what Stirling's formula leaves of `lgamma`.
    StirlingError(u8),
    /// The mean over the graph's points.
    Average,
    /// Functions with a derivative rule of their own, which run as compositions of the others.
    Composite(Composite),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Composite {
    /// The operand itself, with a derivative of zero.
    Frozen,
    /// The operand itself, at which the chain rule is split in two.
    Intermediate,
    Tanh,
    Plogis,
    Log1pExp,
    Log1mExp,
    Pnorm,
    LogPnorm,
    InverseMills,
    /// `x + inverse_mills(x)`, whose two terms cancel far to the left.
    MillsExcess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Correctly rounded, because powers of a regressor are nearly collinear.
    Power,
    /// A power whose exponent varies, computed by `exp` and `ln` where the base is positive.
    FreePower,
    Less,
    LessOrEqual,
    Equal,
}

impl Binary {
    pub(crate) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power | Self::FreePower => a.powf(b),
            Self::Less => f64::from(a < b),
            Self::LessOrEqual => f64::from(a <= b),
            Self::Equal => f64::from(a == b),
        }
    }
}
