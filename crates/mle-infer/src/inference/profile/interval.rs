//! One parameter's profile-likelihood interval.

use mle_dist::Parameter;
use serde::Serialize;

use super::side::{End, Side};
use super::{Interruption, Profiler, infinite};
use crate::inference::optimum::Optimum;
use crate::inference::slices::Conditional;
use crate::names::short_name;
use crate::random::Component;
use crate::vector::length;
use crate::{Course, Estimate, Warning, WarningCode};

/// The values of one parameter that a likelihood-ratio test does not reject.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Its shortest name.
    pub name: String,
    /// Its value at the maximum. If it has a `limit` this is infinite, or NaN if that is undetermined.
    pub estimate: f64,
    /// Where it goes, if it has no finite estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Course>,
    /// Its standard error from the observed information. If it has a `limit` this is infinite, and
    /// the Wald interval is the whole line.
    pub std_error: f64,
    /// The lower end; none if it is open.
    pub conf_low: Option<f64>,
    /// The upper end; none if it is open.
    pub conf_high: Option<f64>,
    /// The lower end of the Wald interval, for comparison.
    pub wald_low: f64,
    /// The upper end of the Wald interval.
    pub wald_high: f64,
    /// The points that were visited, in increasing order.
    pub curve: Vec<ProfilePoint>,
}

impl Interval {
    /// The log-likelihood at a value, less its maximum, on the parabola behind the Wald interval.
    pub fn wald_height(&self, value: f64) -> f64 {
        -0.5 * ((value - self.estimate) / self.std_error).powi(2)
    }
}

/// The highest log-likelihood with a parameter held at one value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProfilePoint {
    /// The parameter's value.
    pub value: f64,
    /// The log-likelihood.
    pub loglik: f64,
    /// Its exact derivative by the value.
    pub slope: f64,
}

/// The making of an interval, which comes with a warning for each end that was not found.
impl Interval {
    /// The whole line, for the parameter at a position.
    fn open(parameters: &[Parameter], position: usize) -> Self {
        let Parameter { equation, term } = parameters[position].clone();
        Self {
            equation,
            term,
            name: short_name(parameters, position),
            estimate: f64::NAN,
            limit: None,
            std_error: f64::INFINITY,
            conf_low: None,
            conf_high: None,
            wald_low: f64::NEG_INFINITY,
            wald_high: f64::INFINITY,
            curve: Vec::new(),
        }
    }

    /// That of a variance component, before its ends are found.
    pub(super) fn of_component(
        component: &Component,
        estimate: f64,
        std_error: f64,
        z: f64,
    ) -> Self {
        let parameter = Parameter {
            equation: "random effects".to_owned(),
            term: component.name().to_owned(),
        };
        Self {
            estimate,
            std_error,
            wald_low: estimate - z * std_error,
            wald_high: estimate + z * std_error,
            ..Self::open(&[parameter], 0)
        }
    }

    pub(super) fn around(
        optimum: &Optimum<'_>,
        position: usize,
        [below, above]: &[Side; 2],
        z: f64,
    ) -> (Self, Vec<Warning>) {
        let (estimate, loglik) = (optimum.values()[position], optimum.loglik());
        let std_error = length(&optimum.spread_along(&optimum.parameter(position)));
        let point = |conditional: &Conditional| ProfilePoint {
            value: estimate + conditional.shifts[0],
            loglik: loglik - conditional.drop,
            slope: 0.0 - conditional.slopes[0],
        };
        // Each side begins with the optimum.
        let conditionals = below
            .conditionals
            .iter()
            .rev()
            .chain(&above.conditionals[1..]);
        let open = Self::open(optimum.problem.working.parameters(), position);
        let mut warnings = Vec::new();
        let interval = Self {
            estimate,
            std_error,
            conf_low: open.end(below.end, estimate, "below", &mut warnings),
            conf_high: open.end(above.end, estimate, "above", &mut warnings),
            wald_low: estimate - z * std_error,
            wald_high: estimate + z * std_error,
            curve: conditionals.map(point).collect(),
            ..open
        };
        (interval, warnings)
    }

    pub(super) fn towards_limit(
        estimate: &Estimate,
        profiler: &Profiler<'_>,
        position: usize,
        z: f64,
    ) -> Result<(Self, Vec<Warning>), Interruption> {
        let (mut interval, mut warnings) =
            (Self::open(estimate.parameters(), position), Vec::new());
        interval.limit = estimate.course(position);
        // The limit is reached with any value of an undetermined parameter, so none is rejected.
        let (Some(Course::Up | Course::Down), Some(stride)) =
            (interval.limit, estimate.stride_to_limit(position))
        else {
            return Ok((interval, warnings));
        };
        let (end, curve) = infinite::explore(profiler, position, stride, 0.5 * z * z)?;
        (interval.estimate, interval.curve) = (f64::INFINITY.copysign(stride), curve);
        match stride > 0.0 {
            true => interval.conf_low = interval.end(end, 0.0, "below", &mut warnings),
            false => interval.conf_high = interval.end(end, 0.0, "above", &mut warnings),
        }
        Ok((interval, warnings))
    }

    /// The value at an end that is measured from `origin`.
    fn end(&self, end: End, origin: f64, side: &str, warnings: &mut Vec<Warning>) -> Option<f64> {
        let why = match end {
            End::At(shift) => return Some(origin + shift),
            End::LevelsOff => {
                "the likelihood levels off before it has fallen far enough".to_owned()
            }
            End::Lost(shift) if shift.is_infinite() => {
                "no maximum was found with it held at a finite value".to_owned()
            }
            End::Lost(shift) => format!(
                "the likelihood has not fallen far enough at {:.5e}, and has no maximum that can be followed beyond that",
                origin + shift
            ),
        };
        let message = format!("the interval for `{}` is open {side}: {why}", self.name);
        warnings.push(Warning::new(WarningCode::OpenBound, message).terms([&self.name]));
        None
    }
}
