//! A log-likelihood that is a plain closure.

use std::fmt;

use faer::Mat;
use mle_dist::{Order, Parameter, Totals};
use mle_optim::linalg::Symmetric;
use mle_optim::{Objective, from_fn};

use super::{LogLikelihood, Modality, Traits};
use crate::Error;

/// A log-likelihood that is a closure of the parameters. Its derivatives are finite differences.
///
/// ```
/// use mle_infer::{Estimator, Function, Level};
///
/// // 7 successes in 10 trials.
/// let binomial = Function::new(["p"], 10, |at| 7.0 * at[0].ln() + 3.0 * (1.0 - at[0]).ln());
/// let estimate = Estimator::new().start("p = 0.5").maximize(&binomial)?;
/// let tests = estimate.test(&binomial, "p = 0.5")?;
/// let profile = estimate.profile(&binomial, &["p"], Level::default())?;
/// assert!((estimate.std_error(0) - (0.7 * 0.3 / 10.0_f64).sqrt()).abs() < 1e-6);
/// # Ok::<(), mle_infer::Error>(())
/// ```
#[derive(Clone)]
pub struct Function<F> {
    parameters: Vec<Parameter>,
    observations: usize,
    value: F,
}

impl<F: Fn(&[f64]) -> f64 + Send + Sync> Function<F> {
    /// The log-likelihood of so many observations, as a function of parameters with these names.
    pub fn new(
        names: impl IntoIterator<Item: Into<String>>,
        observations: usize,
        value: F,
    ) -> Self {
        let parameter = |term: String| Parameter {
            equation: "parameters".to_owned(),
            term,
        };
        Self {
            parameters: names.into_iter().map(Into::into).map(parameter).collect(),
            observations,
            value,
        }
    }
}

impl<F: Fn(&[f64]) -> f64 + Send + Sync> LogLikelihood for Function<F> {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn traits(&self) -> Traits {
        Traits::new(self.observations, Modality::Unknown)
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let objective = from_fn(at.len(), &self.value);
        let (value, gradient, hessian) = match order {
            Order::Value => (objective.value(at), Vec::new(), Mat::new()),
            Order::Gradient => {
                let slope = objective.slope(at);
                (slope.value, slope.gradient, Mat::new())
            }
            Order::Hessian => {
                let at = objective.curvature(at);
                (at.value, at.gradient, at.hessian)
            }
        };
        Ok(Totals {
            value,
            gradient,
            hessian: hessian.into(),
        })
    }
}

impl<F> fmt::Debug for Function<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Function")
            .field("parameters", &self.parameters))
        .finish_non_exhaustive()
    }
}
