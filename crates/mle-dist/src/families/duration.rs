//! Accelerated failure times: `ln(t) = mean + sigma e`, where `t` may be censored on the right.

#![allow(
    non_upper_case_globals,
    reason = "the constants are used like the other families' unit structs"
)]

use std::f64::consts::{LN_2, PI};

use rand::Rng;

use super::lifetime;
use crate::law::{self, Law, LogTimeError};
use crate::{
    Equation, Expr, Family, Manual, Margin, Observation, Point, Quantity, Ratio, Requirement, Role,
    Row, Shape, SpecialCase, Start,
};

/// A model of durations. The four that exist are constants of this type.
#[derive(Clone, Copy, Debug)]
pub struct Duration {
    name: &'static str,
    manual: &'static Manual,
    error: LogTimeError,
    /// Whether sigma is estimated; otherwise it is 1.
    scaled: bool,
}

const EXAMPLE: &str =
    r#""durat ~ workprg + priors + alcohol + age" fixtures/recid.csv {event} returned"#;

/// Durations with a constant hazard.
pub const Exponential: Duration = Duration {
    name: "exponential",
    manual: &Manual {
        summary: "durations with a constant hazard",
        model: "P(T > t) = exp(-t / exp(mean))",
        example: EXAMPLE,
    },
    error: LogTimeError::ExtremeValue,
    scaled: false,
};

/// Durations whose hazard only rises or only falls.
pub const Weibull: Duration = Duration {
    name: "weibull",
    manual: &Manual {
        summary: "durations whose hazard only rises or only falls",
        model: "log(T) = mean + sigma e, P(e > z) = exp(-exp(z)); the hazard rises if sigma < 1",
        example: EXAMPLE,
    },
    error: LogTimeError::ExtremeValue,
    scaled: true,
};

/// Durations whose log is normal.
pub const LogNormal: Duration = Duration {
    name: "lognormal",
    manual: &Manual {
        summary: "durations or amounts whose log is normal",
        model: "log(T) = mean + sigma e, e ~ Normal(0, 1)",
        example: EXAMPLE,
    },
    error: LogTimeError::Normal,
    scaled: true,
};

/// Durations whose log is logistic.
pub const LogLogistic: Duration = Duration {
    name: "loglogistic",
    manual: &Manual {
        summary: "durations with a heavy tail, whose hazard may rise and then fall",
        model: "log(T) = mean + sigma e, P(e > z) = plogis(-z); T has a mean only if sigma < 1",
        example: EXAMPLE,
    },
    error: LogTimeError::Logistic,
    scaled: true,
};

/// The location and the log of the scale.
fn parameters<'g>(row: &Row<'g>) -> (Expr<'g>, Expr<'g>) {
    let predictors = row.all_predictors();
    (
        predictors[0],
        predictors.get(1).copied().unwrap_or(row.constant(0.0)),
    )
}

impl Duration {
    /// The log-density of a failure at `time`, or the log-probability of outlasting it.
    fn since_zero<'g>(&self, row: &Row<'g>, time: Expr<'g>, event: Expr<'g>) -> Expr<'g> {
        let ((location, log_sigma), log_time) = (parameters(row), time.ln());
        let z = (log_time - location) * (-log_sigma).exp();
        let of_error = match self.error {
            LogTimeError::ExtremeValue => event * z - z.exp(),
            LogTimeError::Normal => event.select(z.log_dnorm(), (-z).log_pnorm()),
            LogTimeError::Logistic => event * z.log_plogis() + (-z).log_plogis(),
        };
        of_error - event * log_sigma - event * log_time
    }

    /// The log of `E exp(power e)`; NaN where that is infinite.
    fn log_moment<'g>(&self, power: Expr<'g>) -> Expr<'g> {
        match self.error {
            LogTimeError::ExtremeValue => (1.0 + power).lgamma(),
            LogTimeError::Normal => 0.5 * power.square(),
            LogTimeError::Logistic => power
                .lt(1.0)
                .select((PI * power / (PI * power).sin()).ln(), f64::NAN),
        }
    }
}

impl Family for Duration {
    fn name(&self) -> &str {
        self.name
    }

    fn manual(&self) -> Manual {
        *self.manual
    }

    fn roles(&self) -> Vec<Role> {
        lifetime::roles()
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        let scale = self.scaled.then(Equation::log_sigma);
        [Equation::mean().with_ratio(Ratio::Time)]
            .into_iter()
            .chain(scale)
            .collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let plain = lifetime::log_density(row, |time, event| self.since_zero(row, time, event));
        let Some(entry) =
            (row.column(&Role::Entry)).filter(|_| self.error == LogTimeError::Logistic)
        else {
            return plain;
        };
        // The logistic's tail is so heavy that two tiny survival probabilities have an ordinary ratio.
        let ((location, log_sigma), log_time) = (parameters(row), row.response().ln());
        let standard = |distance: Expr<'g>| distance * (-log_sigma).exp();
        let (z, width) = (
            standard(log_time - location),
            standard(log_time - entry.ln()),
        );
        let log_hazard = z.log_plogis() - log_sigma - log_time;
        let log_odds = width + (-width).log1mexp() + (z - width).log_plogis();
        entry.select(
            lifetime::event(row).select(log_hazard, 0.0) - log_odds.log1pexp(),
            plain,
        )
    }

    fn log_survival<'g>(&self, row: &Row<'g>, time: Expr<'g>) -> Option<Expr<'g>> {
        let log = self.since_zero(row, time, row.constant(0.0));
        Some(time.gt(0.0).select(log, 0.0))
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        lifetime::support(row)
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        let is_weibull = self.scaled && self.error == LogTimeError::ExtremeValue;
        is_weibull
            .then(|| SpecialCase::of("exponential").at("log_sigma", 0.0))
            .into_iter()
            .collect()
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([location], log_time) = (row.predictors(), row.response().ln());
        let censored = row.column(&Role::Event).map(|event| event.equals(0.0));
        Vec::from_iter(censored.map(|censored| Margin::open_where(censored, location - log_time)))
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([location], log_time) = (row.predictors(), row.response().ln());
        // Censored times are too short and too alike, so both starts lean upwards.
        let event = row.column(&Role::Event).unwrap_or(row.constant(1.0));
        let target = log_time + (1.0 - event) * 0.5;
        vec![
            Start::Regress(target),
            Start::Level((target - location).square(), |variance| 0.5 * variance.ln()),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let (location, log_sigma) = parameters(row);
        Some((location + self.log_moment(log_sigma.exp())).exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let (location, log_sigma) = parameters(row);
        let sigma = log_sigma.exp();
        let (first, second) = (self.log_moment(sigma), self.log_moment(2.0 * sigma));
        let median_error = if self.error == LogTimeError::ExtremeValue {
            LN_2.ln()
        } else {
            0.0
        };
        vec![
            Quantity::new("latent", "location of the log of the time", location),
            Quantity::variance((2.0 * (location + first)).exp() * (second - 2.0 * first).exp_m1()),
            Quantity::median((location + median_error * sigma).exp()),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Some(Box::new(law::Duration {
            location: at.all_predictors[0],
            sigma: at.all_predictors.get(1).map_or(1.0, |log| log.exp()),
            error: self.error,
        }))
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        Some(lifetime::draw(&*self.law(at)?, at, rng))
    }

    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        lifetime::probability_range(&*self.law(at)?, at)
    }

    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        lifetime::possibilities(&*self.law(at)?, at)
    }
}
