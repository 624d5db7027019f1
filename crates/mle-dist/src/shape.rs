//! What a family must know about a model before it sees any numbers.

use std::fmt;

use mle_expr::setting::{
    ALT, ENDOGENOUS, ENTRY, EVENT, LEFT, RIGHT, SECOND, SELECTION, Setting, TRIALS, UPPER,
};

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
    /// The time from which a row is at risk.
    Entry,
    /// The second of two binary outcomes.
    Second,
    /// A regressor that the model explains too.
    Endogenous,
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

    /// Whether its column is the left side of a [second formula](crate::Regressors::Selection).
    pub fn has_formula(&self) -> bool {
        matches!(self, Self::Selected | Self::Second | Self::Endogenous)
    }

    /// Whether its column tells what was observed, so that a prediction does without it.
    pub fn is_outcome(&self) -> bool {
        self.has_formula()
            || matches!(
                self,
                Self::Response | Self::Upper | Self::Event | Self::Entry
            )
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
            Self::Entry => ENTRY,
            Self::Second => SECOND,
            Self::Endogenous => ENDOGENOUS,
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
    /// Whether an ordered model's cut points have regressors.
    #[cfg_attr(feature = "serde", serde(default))]
    pub nominal: bool,
    /// How alternatives are grouped, in a family that [nests](crate::Family::is_nested) them.
    #[cfg_attr(feature = "serde", serde(default))]
    pub nests: Vec<crate::Nest>,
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

    /// Refuses a response without the column in `role`. Rows for prediction have neither.
    pub(crate) fn require_beside_response(
        &self,
        family: &dyn crate::Family,
        role: &Role,
        needed: impl FnOnce() -> String,
    ) -> Result<(), crate::Error> {
        match self.has(role) || !self.has(&Role::Response) {
            true => Ok(()),
            false => Err(crate::Error::needs(family.name(), needed())),
        }
    }
}
