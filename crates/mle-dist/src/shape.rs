//! What a family must know about a model before it sees any numbers.

use std::fmt;

use mle_expr::setting::{ALT, EVENT, LEFT, RIGHT, SELECTION, Setting, TRIALS, UPPER};

/// The part that a column of data plays in a likelihood, other than as a regressor.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Role {
    /// What the model explains. A category is its position among the outcomes.
    Response,
    /// The number of trials behind a binomial count.
    Trials,
    /// The lower limit of censoring or truncation.
    Left,
    /// The upper limit of censoring or truncation.
    Right,
    /// The upper bound of an interval.
    Upper,
    /// 1 for a failure, 0 for a duration censored on the right.
    Event,
    /// 1 where the response is observed, 0 where it is not.
    Selected,
    /// 1 where the alternative at this position is in the choice set.
    Available(usize),
    /// Any other column, by name.
    Named(String),
    /// A column that a computation [adds for itself](Self::scratch).
    Scratch(String),
}

impl Role {
    /// The role of a computation's own column. `which` tells apart several with one `purpose`.
    pub fn scratch(purpose: &str, which: impl fmt::Debug) -> Self {
        Self::Scratch(format!("{purpose} {which:?}"))
    }

    /// The option that gives a column this role, if one does.
    pub fn setting(&self) -> Option<Setting> {
        Some(match self {
            Self::Trials => TRIALS,
            Self::Left => LEFT,
            Self::Right => RIGHT,
            Self::Upper => UPPER,
            Self::Event => EVENT,
            Self::Selected => SELECTION,
            Self::Available(_) => ALT,
            Self::Response | Self::Named(_) | Self::Scratch(_) => return None,
        })
    }
}

impl fmt::Display for Role {
    /// The option for this role, or else a description.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.setting(), self) {
            (Some(setting), _) => setting.fmt(f),
            (_, Self::Named(name)) => f.write_str(name),
            (_, Self::Scratch(_)) => f.write_str("a working column"),
            _ => f.write_str("the response"),
        }
    }
}

/// What a family must know about a model before it sees any numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Shape {
    /// The columns that are given.
    pub roles: Vec<Role>,
    /// How many sets of regressors were written, as the parts of a formula.
    pub parts: usize,
    /// The names of the categories or alternatives, where the response has them.
    pub outcomes: Vec<String>,
    /// The position of the base category among the outcomes.
    pub base: usize,
    /// Whether rows that do not [inform](crate::Family::informs) an equation have stand-ins for
    /// its regressors, whose true values are unknown.
    #[cfg_attr(feature = "serde", serde(default))]
    pub stand_ins: bool,
    /// How probabilities are simulated, in a family that [must](crate::Family::is_simulated).
    #[cfg_attr(feature = "serde", serde(default))]
    pub simulation: Simulation,
}

/// The points over which a simulated probability is averaged. All rows use the same ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Simulation {
    /// How many points there are. A power of two spreads them most evenly.
    pub draws: usize,
    /// The seed of their scrambling.
    pub seed: u64,
}

impl Simulation {
    /// The most draws, which is the length of the sequence that they come from.
    pub const MAX_DRAWS: usize = 1 << 16;
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            draws: 512,
            seed: crate::DEFAULT_SEED,
        }
    }
}

impl Shape {
    /// Whether a column is given in this role.
    pub fn has(&self, role: &Role) -> bool {
        self.roles.contains(role)
    }
}
