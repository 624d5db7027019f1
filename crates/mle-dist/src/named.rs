//! The usual distributions, by name and with R's parameters.

use mle_expr::density;

use crate::law::{self, Law, LogTimeError};
use crate::{Distribution, Equation, Error, Expr, Family, Point, Quantity, Regressors, Row, Shape};

impl Distribution {
    /// The normal distribution, with a mean and a standard deviation.
    pub fn normal(mean: f64, sd: f64) -> Result<Self, Error> {
        Named::Normal.at(&[mean, sd])
    }

    /// The distribution whose log is normal, with this mean and standard deviation.
    pub fn lognormal(meanlog: f64, sdlog: f64) -> Result<Self, Error> {
        Named::LogNormal.at(&[meanlog, sdlog])
    }

    /// Student's t distribution.
    pub fn student(df: f64) -> Result<Self, Error> {
        Named::Student.at(&[df])
    }

    /// The chi-squared distribution.
    pub fn chi_squared(df: f64) -> Result<Self, Error> {
        Named::ChiSquared.at(&[df])
    }

    /// The uniform distribution from `min` to `max`.
    pub fn uniform(min: f64, max: f64) -> Result<Self, Error> {
        if min >= max {
            return Err(Named::Uniform.refusal("max", max, "above `min`"));
        }
        Named::Uniform.at(&[min, max])
    }

    /// The exponential distribution, whose mean is `1 / rate`.
    pub fn exponential(rate: f64) -> Result<Self, Error> {
        Named::Exponential.at(&[rate])
    }

    /// The gamma distribution, whose mean is `shape / rate`.
    pub fn gamma(shape: f64, rate: f64) -> Result<Self, Error> {
        Named::Gamma.at(&[shape, rate])
    }

    /// The Weibull distribution: `P(Y > y) = exp(-(y / scale)^shape)`.
    pub fn weibull(shape: f64, scale: f64) -> Result<Self, Error> {
        Named::Weibull.at(&[shape, scale])
    }

    /// The beta distribution, whose mean is `shape1 / (shape1 + shape2)`.
    pub fn beta(shape1: f64, shape2: f64) -> Result<Self, Error> {
        Named::Beta.at(&[shape1, shape2])
    }

    /// 1 with this probability, and otherwise 0.
    pub fn bernoulli(probability: f64) -> Result<Self, Error> {
        Self::binomial(1, probability)
    }

    /// The number of successes in so many trials, each with this probability.
    pub fn binomial(trials: u64, probability: f64) -> Result<Self, Error> {
        Named::Binomial.at(&[trials as f64, probability])
    }

    /// The Poisson distribution with this mean.
    pub fn poisson(mean: f64) -> Result<Self, Error> {
        Named::Poisson.at(&[mean])
    }

    /// The number of failures before success number `size`, where each trial has this probability.
    pub fn negative_binomial(size: f64, probability: f64) -> Result<Self, Error> {
        Named::NegativeBinomial.at(&[size, probability])
    }

    /// The number of failures before the first success.
    pub fn geometric(probability: f64) -> Result<Self, Error> {
        Self::negative_binomial(1.0, probability)
    }
}

/// A family whose predictors are the natural parameters, so that it reaches edges such as `p = 1`.
#[derive(Clone, Copy)]
enum Named {
    Normal,
    LogNormal,
    Student,
    ChiSquared,
    Uniform,
    Exponential,
    Gamma,
    Weibull,
    Beta,
    Binomial,
    Poisson,
    NegativeBinomial,
}

/// The values that a parameter may take, as a test and in words.
type Range = (fn(f64) -> bool, &'static str);

const ANY: Range = (|_| true, "a finite number");
const POSITIVE: Range = (|x| x > 0.0, "a finite number above 0");
const NOT_NEGATIVE: Range = (|x| x >= 0.0, "a finite number, 0 or more");
const PROBABILITY: Range = (|p| (0.0..=1.0).contains(&p), "from 0 to 1");
const POSSIBLE: Range = (|p| p > 0.0 && p <= 1.0, "above 0 and at most 1");

impl Named {
    fn signature(self) -> (&'static str, &'static [(&'static str, Range)]) {
        match self {
            Self::Normal => ("normal", &[("mean", ANY), ("sd", POSITIVE)]),
            Self::LogNormal => ("lognormal", &[("meanlog", ANY), ("sdlog", POSITIVE)]),
            Self::Student => ("student", &[("df", POSITIVE)]),
            Self::ChiSquared => ("chi-squared", &[("df", POSITIVE)]),
            Self::Uniform => ("uniform", &[("min", ANY), ("max", ANY)]),
            Self::Exponential => ("exponential", &[("rate", POSITIVE)]),
            Self::Gamma => ("gamma", &[("shape", POSITIVE), ("rate", POSITIVE)]),
            Self::Weibull => ("weibull", &[("shape", POSITIVE), ("scale", POSITIVE)]),
            Self::Beta => ("beta", &[("shape1", POSITIVE), ("shape2", POSITIVE)]),
            Self::Binomial => ("binomial", &[("trials", ANY), ("probability", PROBABILITY)]),
            Self::Poisson => ("poisson", &[("mean", NOT_NEGATIVE)]),
            Self::NegativeBinomial => (
                "negative binomial",
                &[("size", POSITIVE), ("probability", POSSIBLE)],
            ),
        }
    }

    fn at(self, values: &[f64]) -> Result<Distribution, Error> {
        for (&(parameter, (allows, expected)), &value) in self.signature().1.iter().zip(values) {
            if !(value.is_finite() && allows(value)) {
                return Err(self.refusal(parameter, value, expected));
            }
        }
        Distribution::new(self, values)
    }

    fn refusal(self, parameter: &'static str, value: f64, expected: &'static str) -> Error {
        Error::BadParameter {
            distribution: self.signature().0,
            parameter,
            value,
            expected,
        }
    }

    /// The mean and the variance; NaN where there is none.
    fn moments<'g>(self, row: &Row<'g>) -> [Expr<'g>; 2] {
        let [a, b] = first_and_last(row.all_predictors());
        match self {
            Self::Normal => [a, b.square()],
            Self::LogNormal => {
                let mean = (a + 0.5 * b.square()).exp();
                [mean, mean.square() * b.square().exp_m1()]
            }
            Self::Student => [
                a.gt(1.0).select(0.0, f64::NAN),
                a.gt(2.0).select(a / (a - 2.0), f64::NAN),
            ],
            Self::ChiSquared => [a, 2.0 * a],
            Self::Uniform => [0.5 * (a + b), (b - a).square() / 12.0],
            Self::Exponential => [1.0 / a, 1.0 / a.square()],
            Self::Gamma => [a / b, a / b.square()],
            Self::Weibull => {
                let [first, second] = [1.0, 2.0].map(|power| (1.0 + power / a).lgamma());
                let mean = b * first.exp();
                [mean, mean.square() * (second - 2.0 * first).exp_m1()]
            }
            Self::Beta => [a / (a + b), a * b / (a + b).square() / (a + b + 1.0)],
            Self::Binomial => [a * b, a * b * (1.0 - b)],
            Self::Poisson => [a, a],
            Self::NegativeBinomial => [a * (1.0 - b) / b, a * (1.0 - b) / b.square()],
        }
    }
}

/// The two parameters, or the only one twice.
fn first_and_last<T: Copy>(parameters: &[T]) -> [T; 2] {
    [parameters[0], parameters[parameters.len() - 1]]
}

impl Family for Named {
    fn name(&self) -> &str {
        self.signature().0
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        (self.signature().1.iter().enumerate())
            .map(|(part, (name, _))| Equation::new(*name, Regressors::Part(part)))
            .collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([a, b], y) = (first_and_last(row.all_predictors()), row.response());
        let normal = |y: Expr<'g>| ((y - a) / b).log_dnorm() - b.ln();
        match self {
            Self::Normal => normal(y),
            Self::LogNormal => (y.gt(0.0)).select(normal(y.ln()) - y.ln(), f64::NEG_INFINITY),
            Self::Student => density::student(y, a.into()),
            Self::ChiSquared => density::gamma(y, (0.5 * a).into(), row.constant(2.0).into()),
            Self::Uniform => (y.ge(a) & y.le(b)).select(-(b - a).ln(), f64::NEG_INFINITY),
            Self::Exponential => density::exponential(y, a.into()),
            Self::Gamma => density::gamma(y, a.into(), density::Positive::from(b).recip()),
            Self::Weibull => density::weibull(y, a.into(), b.into()),
            Self::Beta => density::beta(y, a.into(), b.into()),
            Self::Binomial => density::binomial(y, a, b.into()),
            Self::Poisson => density::poisson(y, a.into()),
            Self::NegativeBinomial => density::negative_binomial(y, a.into(), b.into()),
        }
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(self.moments(row)[0])
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        vec![Quantity::variance(self.moments(row)[1])]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [a, b] = first_and_last(at.all_predictors);
        let time = |location, sigma, error| {
            Box::new(law::Duration {
                location,
                sigma,
                error,
            })
        };
        Some(match self {
            Self::Normal => Box::new(law::Normal { mean: a, sd: b }),
            Self::LogNormal => time(a, b, LogTimeError::Normal),
            Self::Student => Box::new(law::Student {
                centre: 0.0,
                sigma: 1.0,
                df: a,
            }),
            Self::ChiSquared => Box::new(law::Gamma {
                mean: a,
                shape: 0.5 * a,
            }),
            Self::Uniform => Box::new(Uniform { min: a, max: b }),
            Self::Exponential => time(-a.ln(), 1.0, LogTimeError::ExtremeValue),
            Self::Gamma => Box::new(law::Gamma {
                mean: a / b,
                shape: a,
            }),
            Self::Weibull => time(b.ln(), a.recip(), LogTimeError::ExtremeValue),
            Self::Beta => Box::new(law::Beta { a, b }),
            Self::Binomial => Box::new(law::Binomial {
                trials: a,
                probability: b,
            }),
            Self::Poisson => Box::new(law::Poisson { mean: a }),
            Self::NegativeBinomial => Box::new(law::NegativeBinomial {
                mean: a * (1.0 - b) / b,
                dispersion: a.recip(),
            }),
        })
    }
}

struct Uniform {
    min: f64,
    max: f64,
}

impl Law for Uniform {
    fn cdf(&self, y: f64) -> f64 {
        ((y - self.min) / (self.max - self.min)).clamp(0.0, 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        (self.min + p * (self.max - self.min)).min(self.max)
    }
}
