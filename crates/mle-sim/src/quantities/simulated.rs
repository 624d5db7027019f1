//! The results of a simulation.

use mle_infer::{Level, Warning};
use serde::Serialize;

use super::measure::Range;
use super::{IntervalMethod, Others, Over, Settings, Value};

/// Quantities under scenarios, with intervals from draws of the parameters.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// The quantity, in words.
    pub label: String,
    /// The values that were set in every scenario.
    pub set: Settings,
    /// What happened to the other variables.
    pub others: Others,
    /// What counts equally in an average, if rows differ in their trials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub over: Option<Over>,
    /// The variables that were run over a grid.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub varied: Vec<Varied>,
    /// The number of draws.
    pub draws: usize,
    /// Their seed.
    pub seed: u64,
    /// The level of the intervals.
    pub level: Level,
    /// The results, scenario by scenario.
    pub quantities: Vec<Simulated>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// A variable that was run over a grid.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Varied {
    /// Its name.
    pub variable: String,
    /// The data's description of it, or else its name.
    pub label: String,
    /// Its values.
    pub values: Vec<Value>,
    /// Whether the values between those have a meaning too.
    pub is_continuous: bool,
    /// Some evenly spaced quantiles of it in the rows of the fit, for a rug.
    #[serde(skip)]
    pub observed: Vec<f64>,
}

/// The kinds of simulated result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SimulatedKind {
    /// The average of the quantity. Only the parameters are uncertain.
    Expected,
    /// One new response, with its own randomness as well as that of the parameters.
    Predicted,
    /// The average under `versus` minus that under `at`.
    Difference,
    /// The average under `versus` over that under `at`.
    Ratio,
    /// The difference with the values of `across`, minus the difference without them.
    SecondDifference,
}

impl SimulatedKind {
    /// The name in JSON and CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Predicted => "predicted",
            Self::Difference => "difference",
            Self::Ratio => "ratio",
            Self::SecondDifference => "second_difference",
        }
    }
}

/// One simulated result. What does not exist is `None`, and a warning says why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Simulated {
    /// What it is.
    pub quantity: SimulatedKind,
    /// The outcome, where the quantity has a value for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// The variable that changes, among first differences of every variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The data's description of that variable, or else its name.
    #[serde(skip)]
    pub variable_label: Option<String>,
    /// The scenario; for a comparison, the one that it starts from.
    pub at: Settings,
    /// What a comparison changes.
    #[serde(skip_serializing_if = "Settings::is_empty")]
    pub versus: Settings,
    /// What a second difference changes besides.
    #[serde(skip_serializing_if = "Settings::is_empty")]
    pub across: Settings,
    /// The value at the fitted parameters; for a predicted response, its expected value.
    pub estimate: Option<f64>,
    /// The standard error: the standard deviation of the draws, if they are the method.
    pub std_error: Option<f64>,
    /// The lower end of the interval.
    pub conf_low: Option<f64>,
    /// The upper end of the interval.
    pub conf_high: Option<f64>,
    /// How the interval was found, unless it is withheld.
    pub method: Option<IntervalMethod>,
    #[serde(skip)]
    pub(super) range: Range,
    /// The draws of a predicted response, until they are pooled with other imputations'.
    #[serde(skip)]
    pub(super) responses: Vec<f64>,
}
