//! Average effects, as plain data.

use mle_infer::{Level, Uncertainty, Warning};
use serde::Serialize;

use super::{
    Between, EqualityTest, IntervalMethod, Others, Over, QuantityError, Settings, Value, Varied,
    finite,
};

/// The average effects of a model's variables on a quantity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Effects {
    /// The quantity, in words.
    pub label: String,
    /// The values that were set.
    pub at: Settings,
    /// What happened to the other variables.
    pub others: Others,
    /// What counts equally in `effects`, if rows differ in their trials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub over: Option<Over>,
    /// The column that groups the rows, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The variable that was run over a grid, if one was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub varied: Option<Varied>,
    /// The units of the effects.
    pub slope: Slope,
    /// The level of the intervals.
    pub level: Level,
    /// Whether tests and intervals use Student's t.
    #[serde(skip)]
    pub uses_t: bool,
    /// The effects, by group, value of the varied variable, variable, contrast and outcome.
    pub effects: Vec<Effect>,
    /// The same over trials, if rows differ in those and neither average was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects_over_trials: Vec<Effect>,
    /// What the `differences` are between, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub between: Option<Between>,
    /// Some of the `effects`, each [less another](Effect::minus).
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Effect>,
    /// Joint tests, where three or more effects are compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<EqualityTest>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// One average effect. What does not exist is `None`, and a warning says why.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The variable, or one alternative's attribute as in `cost[air]`.
    pub variable: String,
    /// The data's description of the variable, or else its name.
    #[serde(skip)]
    pub label: String,
    /// A [`Slope`] such as `dydx`, or the two values compared, as in `male - female`.
    pub contrast: String,
    /// Those two values, unless it is a derivative.
    #[serde(skip)]
    pub compared: Option<[String; 2]>,
    /// The outcome, where the quantity has a value for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// The group of rows, if there are groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Value>,
    /// The value of the varied variable, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Value>,
    /// In a difference, the group, value or variable whose effect is taken from this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minus: Option<Value>,
    /// The effect.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub std_error: Option<f64>,
    /// The estimate over its standard error.
    pub statistic: Option<f64>,
    /// The two-sided p-value.
    pub p_value: Option<f64>,
    /// The lower end of the interval.
    pub conf_low: Option<f64>,
    /// The upper end of the interval.
    pub conf_high: Option<f64>,
    /// The degrees of freedom of its t distribution, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub df: Option<f64>,
    /// How the standard error was found, if there is one.
    pub method: Option<IntervalMethod>,
}

impl Effect {
    /// Whether it is a derivative, and not a contrast of two values.
    pub fn is_derivative(&self) -> bool {
        self.contrast.parse::<Slope>().is_ok()
    }

    /// The same with these numbers, of which any may be NaN.
    pub(super) fn with(self, estimate: f64, uncertainty: Uncertainty) -> Self {
        let known = |value| finite(value).filter(|_| estimate.is_finite());
        let std_error = known(uncertainty.std_error);
        Self {
            estimate: finite(estimate),
            std_error,
            statistic: known(uncertainty.statistic),
            p_value: known(uncertainty.statistic).map(|_| uncertainty.p_value),
            conf_low: known(uncertainty.conf_low),
            conf_high: known(uncertainty.conf_high),
            df: std_error.and(uncertainty.df),
            method: std_error.and(self.method),
            ..self
        }
    }
}

/// The units of an effect, under Stata's names: `d` is a change, and `e` a change in the logarithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Slope {
    /// The derivative.
    #[default]
    Dydx,
    /// The elasticity, averaged over the rows where the quantity is not zero.
    Eyex,
    /// The elasticity of the quantity's total, such as a market share, when the variable rises in every row.
    Aggregate,
    /// The proportional change in the quantity for a unit of the variable.
    Eydx,
    /// The change in the quantity for a proportional change in the variable.
    Dyex,
}

impl Slope {
    /// The name in tables and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dydx => "dydx",
            Self::Eyex | Self::Aggregate => "eyex",
            Self::Eydx => "eydx",
            Self::Dyex => "dyex",
        }
    }

    /// Whether the change in the quantity is proportional.
    pub fn logs_quantity(self) -> bool {
        matches!(self, Self::Eyex | Self::Aggregate | Self::Eydx)
    }

    /// Whether the change in the variable is proportional.
    pub fn logs_variable(self) -> bool {
        matches!(self, Self::Eyex | Self::Aggregate | Self::Dyex)
    }
}

impl std::str::FromStr for Slope {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        Ok(match name {
            "dydx" => Self::Dydx,
            "eyex" | "average" => Self::Eyex,
            "aggregate" => Self::Aggregate,
            "eydx" => Self::Eydx,
            "dyex" => Self::Dyex,
            _ => return Err(QuantityError::UnknownSlope),
        })
    }
}
