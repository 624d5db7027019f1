//! An average over rows, with all that its standard error needs.

use mle_dist::{Expr, Graph, Order, Row, Sample};
use mle_infer::{Deviations, EffectsError, Fit, Unconditional, Warning, WarningCode};
use serde::Serialize;

use crate::Error;

/// A slope this small beside its terms is their rounding, as when absorbed effects leave a ratio.
/// No solve could match such noise.
const CANCELLED: f64 = 1e-12;

/// How an interval was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IntervalMethod {
    /// By the delta method.
    Delta,
    /// By the delta method, with the variation of the averaged quantity between clusters.
    Unconditional,
    /// From draws of the parameters.
    Draws,
    /// By Rubin's rules, from the draws in each imputation.
    Pooled,
}

impl IntervalMethod {
    /// The name in JSON and CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delta => "delta",
            Self::Unconditional => "unconditional",
            Self::Draws => "draws",
            Self::Pooled => "pooled",
        }
    }
}

/// Why a quantity has an estimate but no interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Withheld {
    /// The scores cannot estimate its variance.
    Scores,
    /// It rests on an infinite coefficient.
    Separation,
    /// With absorbed effects, those of so many rows would take too long.
    TooMany,
    /// It moves in jumps, and absorbed effects allow only the delta method.
    Jumps,
}

impl Withheld {
    pub const ALL: [Self; 4] = [Self::Scores, Self::Separation, Self::TooMany, Self::Jumps];

    /// A standard error with absorbed effects and how it was found, or why there is none.
    pub fn unless(error: EffectsError) -> Result<(f64, IntervalMethod), Self> {
        match error {
            EffectsError::Delta(error) => Ok((error, IntervalMethod::Delta)),
            EffectsError::Unconditional(error) => Ok((error, IntervalMethod::Unconditional)),
            EffectsError::TooMany => Err(Self::TooMany),
            _ => Err(Self::Scores),
        }
    }

    /// The warning that this is so of `what`.
    pub fn warning(self, fit: &Fit, what: &str) -> Warning {
        match self {
            Self::Scores => fit.withheld_warning(what),
            Self::TooMany => Warning::new(
                WarningCode::IntervalWithheld,
                format!(
                    "standard errors are withheld for {what}: with so many absorbed levels each needs a solve of its own. Predict for fewer rows at a time"
                ),
            ),
            Self::Jumps => Warning::new(
                WarningCode::IntervalWithheld,
                format!(
                    "standard errors are withheld for {what}: a quantile of counts moves in jumps, and with absorbed effects intervals are by the delta method. Ask for a probability or the mean"
                ),
            ),
            Self::Separation => Warning::new(
                WarningCode::Separation,
                format!(
                    "intervals are withheld for {what}: the estimate rests on a term that is infinite by separation, whose uncertainty no standard error shows. Test that term by its likelihood ratio, bound it by its profile, or merge rare levels"
                ),
            ),
        }
    }
}

/// An average, to first order in the parameters.
#[derive(Clone, Debug)]
pub(super) struct Average {
    pub value: f64,
    pub gradient: Vec<f64>,
    deviations: Deviations,
    /// Whether it rests on a separated term.
    pub is_separated: bool,
}

impl Average {
    /// The weighted average over a sample of each of the expressions that `make` writes.
    pub fn of(
        sample: &Sample<'_>,
        parameters: &[f64],
        unconditional: Option<&Unconditional<'_>>,
        make: impl for<'g> FnOnce(&Row<'g>) -> Vec<Expr<'g>>,
    ) -> Vec<Self> {
        let (graph, weight) = (Graph::new(), total_weight(sample));
        let average = |value| {
            let total = sample.total(&sample.kernel(value, Order::Gradient), parameters);
            let deviations = unconditional.map(|own| own.deviations(sample, value));
            Self {
                value: total.value / weight,
                gradient: total.gradient.iter().map(|x| x / weight).collect(),
                deviations: deviations.unwrap_or_default(),
                is_separated: false,
            }
        };
        make(&sample.row(&graph)).into_iter().map(average).collect()
    }

    /// One that none of so many parameters moves.
    pub fn constant(value: f64, parameters: usize) -> Self {
        Self {
            value,
            gradient: vec![0.0; parameters],
            deviations: Deviations::default(),
            is_separated: false,
        }
    }

    /// Adds a multiple of another.
    pub fn add(&mut self, multiple: f64, other: &Self) {
        self.value += multiple * other.value;
        for (own, other) in self.gradient.iter_mut().zip(&other.gradient) {
            let sum = *own + multiple * other;
            *own = if sum.abs() < CANCELLED * own.abs() {
                0.0
            } else {
                sum
            };
        }
        self.deviations.add(multiple, &other.deviations);
        self.is_separated |= other.is_separated;
    }

    /// A function of this and another, which has this value and these slopes by the two.
    pub fn combined(&self, other: &Self, value: f64, slopes: [f64; 2]) -> Self {
        let mut combined = Self::constant(0.0, self.gradient.len());
        combined.add(slopes[0], self);
        combined.add(slopes[1], other);
        Self { value, ..combined }
    }

    /// Its standard error and how that was found, or why an honest one cannot be.
    pub fn std_error(
        &self,
        fit: &Fit,
        unconditional: Option<&Unconditional<'_>>,
    ) -> Result<Result<(f64, IntervalMethod), Withheld>, Error> {
        if self.is_separated {
            return Ok(Err(Withheld::Separation));
        } else if let Some(error) = fit.std_error_with_effects(
            &self.gradient,
            unconditional.map(|own| (own, &self.deviations)),
        )? {
            return Ok(Withheld::unless(error));
        } else if let Some(unconditional) = unconditional
            && let Some(error) = unconditional.std_error(&self.gradient, &self.deviations)?
        {
            return Ok(Ok((error, IntervalMethod::Unconditional)));
        }
        Ok(match fit.withholds(&self.gradient) {
            true => Err(Withheld::Scores),
            false => Ok((fit.std_error_along(&self.gradient), IntervalMethod::Delta)),
        })
    }
}

pub(super) fn total_weight(sample: &Sample<'_>) -> f64 {
    sample
        .weights()
        .map_or(sample.rows() as f64, |weights| weights.iter().sum())
}
