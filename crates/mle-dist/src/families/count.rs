//! The count inside a zero-inflated or hurdle model: Poisson, or negative binomial.

use super::series::Dispersion;
use super::{negbin, poisson};
use crate::{Equation, Expr, Ratio, Regressors, law};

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
