//! The count inside a zero-inflated, hurdle or truncated model: Poisson, or negative binomial.

use super::series::Dispersion;
use super::{negbin, poisson};
use crate::{Equation, Expr, Ratio, Regressors, Start, law};

/// The mean's equation, that of the zeros, and the dispersion's if there is one.
pub(super) fn equations(zeros: &str, dispersed: bool) -> Vec<Equation> {
    let dispersion = dispersed.then(|| negbin::dispersion_equation(2));
    let zeros = Equation::new(zeros, Regressors::Part(1)).with_ratio(Ratio::Odds);
    [Equation::mean().with_ratio(Ratio::Rate), zeros]
        .into_iter()
        .chain(dispersion)
        .collect()
}

/// A count's parameters, as expressions or as numbers.
#[derive(Clone, Copy)]
pub(super) struct Count<T> {
    pub(super) log_mean: T,
    pub(super) log_dispersion: Option<T>,
}

impl<T: Copy> Count<T> {
    /// From the predictors of [`equations`].
    pub(super) fn of(predictors: &[T]) -> Self {
        Self {
            log_mean: predictors[0],
            log_dispersion: predictors.get(2).copied(),
        }
    }
}

impl Count<f64> {
    pub(super) fn law(self) -> law::NegativeBinomial {
        law::NegativeBinomial {
            mean: self.log_mean.exp(),
            dispersion: self.log_dispersion.map_or(0.0, f64::exp),
        }
    }
}

impl<'g> Count<Expr<'g>> {
    pub(super) fn log_probability(self, y: Expr<'g>) -> Expr<'g> {
        match self.log_dispersion {
            Some(log_dispersion) => negbin::log_probability(y, self.log_mean, log_dispersion),
            None => poisson::log_probability(y, self.log_mean),
        }
    }

    /// The log-probability of a zero, with its relative accuracy when zeros are all but certain.
    pub(super) fn log_zero(self) -> Expr<'g> {
        let mean = self.log_mean.exp();
        -self
            .log_dispersion
            .map_or(mean, |log| Dispersion::from_log(log).damp(mean))
    }

    /// The variance over the mean.
    pub(super) fn spread(self) -> Expr<'g> {
        let one = self.log_mean.graph().constant(1.0);
        self.log_dispersion
            .map_or(one, |log| one + (log + self.log_mean).exp())
    }
}

/// Past this log of alpha a positive count is logarithmic, and depends on alpha times the mean alone.
const LOGARITHMIC: f64 = 40.0;
/// Below this log-mean a positive count is 1 to the last digit.
const SURELY_ONE: f64 = -90.0;

/// A count without its zero.
#[derive(Clone, Copy)]
pub(super) struct Positive<'g> {
    /// One with the same positive part, whose chance of being positive does not underflow.
    count: Count<Expr<'g>>,
    /// How far the log-mean was raised to make it so.
    raised: Expr<'g>,
}

impl<'g> Count<Expr<'g>> {
    pub(super) fn positive(self) -> Positive<'g> {
        let excess = self.log_dispersion.map(|log| (log - LOGARITHMIC).max(0.0));
        let log_mean = excess.map_or(self.log_mean, |excess| self.log_mean + excess);
        Positive {
            count: Count {
                log_mean: log_mean.max(SURELY_ONE),
                log_dispersion: self.log_dispersion.map(|log| log.min(LOGARITHMIC)),
            },
            raised: (SURELY_ONE - log_mean).max(0.0),
        }
    }
}

impl Count<f64> {
    /// A law with the same positive part, whose chance of being positive does not underflow.
    pub(super) fn law_of_positive(self) -> law::NegativeBinomial {
        let excess = (self.log_dispersion).map_or(0.0, |log| (log - LOGARITHMIC).max(0.0));
        let count = Count {
            log_mean: (self.log_mean + excess).clamp(SURELY_ONE, f64::INFINITY),
            log_dispersion: self.log_dispersion.map(|log| log - excess),
        };
        count.law()
    }
}

impl<'g> Positive<'g> {
    /// The mean of the positive counts exceeds the count's own by between 1 and 0.
    pub(super) fn start(y: Expr<'g>) -> Start<'g> {
        Start::Level(y, |mean| (mean - mean.recip()).max(0.05).ln())
    }

    pub(super) fn log_probability(self, y: Expr<'g>) -> Expr<'g> {
        self.count.log_probability(y) - self.count.log_zero().log1mexp() - (y - 1.0) * self.raised
    }

    pub(super) fn mean(self) -> Expr<'g> {
        -self.count.log_mean.exp() / self.count.log_zero().exp_m1()
    }

    /// The variance of what is this count with some `chance`, and otherwise zero.
    pub(super) fn variance(self, chance: Expr<'g>) -> Expr<'g> {
        let mean = chance * self.mean();
        mean * (self.count.spread() + (self.count.log_mean.exp() - mean))
    }
}
