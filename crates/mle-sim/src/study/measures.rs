//! What an estimator makes of one data set.

use mle_infer::{
    ComponentKind, Estimate, Fit, Level, Omission, Status, VarianceComponent, short_name,
};

/// One estimate or test statistic.
///
/// A standard error implies a normal interval and a z test of zero, unless others are given.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Measure {
    pub(super) estimate: f64,
    pub(super) std_error: Option<f64>,
    pub(super) interval: Option<(f64, f64)>,
    pub(super) p_value: Option<f64>,
    /// Whether its interval is a test of zero.
    pub(super) is_tested: bool,
    /// Why it lacks the interval that it would usually have.
    pub(super) withheld: Option<&'static str>,
}

impl Measure {
    /// An estimate with no statement of its uncertainty.
    pub fn new(estimate: f64) -> Self {
        Self {
            estimate,
            std_error: None,
            interval: None,
            p_value: None,
            is_tested: true,
            withheld: None,
        }
    }

    /// Gives the standard error.
    pub fn std_error(mut self, std_error: f64) -> Self {
        self.std_error = Some(std_error);
        self
    }

    /// Gives the interval whose coverage is counted.
    pub fn interval(mut self, low: f64, high: f64) -> Self {
        self.interval = Some((low, high));
        self
    }

    /// Gives the p-value of the test whose rejections are counted.
    pub fn p_value(mut self, p_value: f64) -> Self {
        self.p_value = Some(p_value);
        self
    }

    /// Says that its interval is no test of zero, as for a scale, whose interval never holds zero.
    pub fn untested(mut self) -> Self {
        self.is_tested = false;
        self
    }

    /// Records that this data set gives the estimate without its usual interval, and why.
    pub fn without_interval(mut self, cause: &'static str) -> Self {
        self.withheld = Some(cause);
        self
    }

    /// Whether it can be averaged and judged. An interval may be open.
    pub(super) fn is_finite(&self) -> bool {
        let mut numbers = (self.std_error.into_iter().chain(self.p_value)).chain([self.estimate]);
        numbers.all(f64::is_finite) && self.interval.is_none_or(|(low, high)| low <= high)
    }
}

/// The named estimates and tests that an estimator makes of one data set.
///
/// An [`Estimate`] or a [`Fit`] converts to one, and more can then be added.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Measures(pub(super) Vec<(String, Result<Measure, String>)>);

impl Measures {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds any measure.
    pub fn with(mut self, name: impl Into<String>, measure: Measure) -> Self {
        self.0.push((name.into(), Ok(measure)));
        self
    }

    /// Adds a plain number.
    pub fn value(self, name: impl Into<String>, value: f64) -> Self {
        self.with(name, Measure::new(value))
    }

    /// Adds an estimate with its standard error.
    pub fn estimate(self, name: impl Into<String>, estimate: f64, std_error: f64) -> Self {
        self.with(name, Measure::new(estimate).std_error(std_error))
    }

    /// Adds a test.
    pub fn test(self, name: impl Into<String>, statistic: f64, p_value: f64) -> Self {
        self.with(name, Measure::new(statistic).p_value(p_value))
    }

    /// Adds the standard deviations and correlations of an estimate's random effects.
    pub fn components(self, estimate: &Estimate, level: Level) -> Self {
        let add = |all: Self, own: VarianceComponent| {
            let Some(measure) = own.estimate.map(Measure::new) else {
                return all.omitted(own.name, cause(Omission::Boundary));
            };
            let measure = match own.std_error.zip(own.conf_low) {
                Some((error, low)) => Measure {
                    is_tested: own.parameter == ComponentKind::Cor,
                    ..measure
                        .std_error(error)
                        .interval(low, own.conf_high.unwrap_or(f64::INFINITY))
                },
                None if own.boundary => measure.without_interval("boundary"),
                None => measure,
            };
            all.with(own.name, measure)
        };
        estimate
            .variance_components(level)
            .into_iter()
            .fold(self, add)
    }

    /// Records that this data set gives no value of a parameter, and why.
    pub fn omitted(mut self, name: impl Into<String>, cause: impl Into<String>) -> Self {
        self.0.push((name.into(), Err(cause.into())));
        self
    }
}

/// The cause as JSON spells it.
pub(super) fn cause(why: Omission) -> String {
    serde_json::json!(why)
        .as_str()
        .unwrap_or("omitted")
        .to_owned()
}

/// The cause that is given where a fit has an estimate but states no error for it.
pub(super) const WITHHELD: &str = "withheld";

impl From<&Estimate> for Measures {
    fn from(estimate: &Estimate) -> Self {
        let measure = |(position, status): (usize, &Status)| {
            let measure = Measure::new(estimate.values()[position]);
            let outcome = match status {
                Status::Estimated => {
                    let coefficient = estimate.coefficient_at(position, Level::default());
                    let uncertainty = coefficient.and_then(|own| own.uncertainty);
                    Ok(match uncertainty.filter(|own| !own.std_error.is_nan()) {
                        Some(uncertainty) => measure.std_error(uncertainty.std_error),
                        None => measure.without_interval(WITHHELD),
                    })
                }
                Status::Fixed => Ok(measure),
                Status::Omitted(why) => Err(cause(*why)),
            };
            (short_name(estimate.parameters(), position), outcome)
        };
        let coefficients = estimate.status()[..estimate.coefficient_count()].iter();
        Self(coefficients.enumerate().map(measure).collect())
    }
}

impl From<Estimate> for Measures {
    fn from(estimate: Estimate) -> Self {
        Self::from(&estimate)
    }
}

impl From<Fit> for Measures {
    fn from(fit: Fit) -> Self {
        Self::from(fit.estimate())
    }
}
