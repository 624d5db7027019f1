//! Confidence levels, and normal-theory statistics for one estimate.

use std::fmt;
use std::str::FromStr;

use mle_dist::law::{Law, Student, pnorm, qnorm};
use serde::{Deserialize, Serialize};

use crate::ModelError;

/// A confidence level, strictly between 0 and 1. The default is 0.95. It displays as a percentage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Level(f64);

impl Level {
    /// The level as a probability.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The probability outside an interval on each side.
    pub fn tail(self) -> f64 {
        0.5 * (1.0 - self.0)
    }

    /// The half-width of a normal interval, in standard errors.
    pub fn z(self) -> f64 {
        -qnorm(self.tail())
    }

    /// That of Student's t, if there are degrees of freedom.
    pub fn t(self, df: Option<f64>) -> f64 {
        student(df).map_or_else(|| self.z(), |law| -law.quantile(self.tail()))
    }
}

/// Past ten billion degrees of freedom, t is normal to ten digits.
fn student(df: Option<f64>) -> Option<Student> {
    let (centre, sigma) = (0.0, 1.0);
    (df.filter(|&df| df < 1e10)).map(|df| Student { centre, sigma, df })
}

impl Default for Level {
    fn default() -> Self {
        Self(0.95)
    }
}

impl TryFrom<f64> for Level {
    type Error = ModelError;

    fn try_from(level: f64) -> Result<Self, ModelError> {
        if level > 0.0 && level < 1.0 {
            Ok(Self(level))
        } else {
            Err(ModelError::BadLevel)
        }
    }
}

impl FromStr for Level {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<Self, ModelError> {
        text.parse::<f64>()
            .map_err(|_| ModelError::BadLevel)?
            .try_into()
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1e10).round() / 1e8)
    }
}

/// An estimate's standard error with its z test against zero and its normal interval. All are NaN,
/// and `null` in JSON, where the error is [withheld](crate::Estimate::withholds).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Uncertainty {
    /// The standard error.
    pub std_error: f64,
    /// The estimate over its standard error.
    pub statistic: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// The lower end of the interval.
    pub conf_low: f64,
    /// The upper end of the interval.
    pub conf_high: f64,
    /// The degrees of freedom of its t distribution, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub df: Option<f64>,
    /// The share of the information that missing values cost, if it is pooled over imputations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_information: Option<f64>,
}

impl Uncertainty {
    /// As [`new`](Self::new), by Student's t if there are degrees of freedom.
    pub fn with_df(estimate: f64, std_error: f64, level: Level, df: Option<f64>) -> Self {
        let normal = Self::new(estimate, std_error, level);
        let Some(law) = student(df).filter(|_| normal.statistic.is_finite()) else {
            return Self { df, ..normal };
        };
        let reach = -law.quantile(level.tail()) * std_error;
        Self {
            p_value: 2.0 * law.cdf(-normal.statistic.abs()),
            conf_low: estimate - reach,
            conf_high: estimate + reach,
            df,
            ..normal
        }
    }

    /// The test and the interval for an estimate with this standard error.
    pub fn new(estimate: f64, std_error: f64, level: Level) -> Self {
        let (statistic, reach) = (estimate / std_error, level.z() * std_error);
        Self {
            std_error,
            statistic,
            p_value: 2.0 * pnorm(-statistic.abs()),
            conf_low: estimate - reach,
            conf_high: estimate + reach,
            df: None,
            missing_information: None,
        }
    }
}
