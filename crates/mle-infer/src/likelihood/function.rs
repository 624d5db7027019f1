//! A log-likelihood that is a plain closure.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use faer::Mat;
use mle_dist::{Order, Parameter, Totals};
use mle_optim::linalg::Symmetric;

use super::differences::{Neighbourhood, slope_from};
use super::{LogLikelihood, Modality, Shared, Start, Traits};
use crate::Error;

/// A log-likelihood that is a closure of the parameters.
///
/// Its derivatives are finite differences, whose steps suit parameters in any units. The closure
/// should give NaN or minus infinity where the model is undefined.
///
/// ```
/// use mle_infer::{Estimator, Function, Level};
///
/// // 7 successes in 10 trials.
/// let binomial = Function::new(["p"], 10, |at| 7.0 * at[0].ln() + 3.0 * (1.0 - at[0]).ln());
/// let estimate = Estimator::new().start("p = 0.5").maximize(&binomial)?;
/// let tests = estimate.test(&binomial, "p = 0.5")?;
/// let profile = estimate.profile(&binomial, &["p"], Level::default())?;
/// println!("{estimate}\n\n{tests}\n\n{profile}");
/// assert!((estimate.std_error(0) - (0.7 * 0.3 / 10.0_f64).sqrt()).abs() < 1e-8);
/// # Ok::<(), mle_infer::Error>(())
/// ```
#[derive(Clone)]
pub struct Function<'a> {
    parameters: Vec<Parameter>,
    observations: usize,
    closure: Closure<'a>,
    start: Vec<f64>,
}

type Whole<'a> = dyn Fn(&[f64]) -> f64 + Send + Sync + 'a;
type Term<'a> = dyn Fn(&[f64], usize) -> f64 + Send + Sync + 'a;

#[derive(Clone)]
enum Closure<'a> {
    Whole(Arc<Whole<'a>>),
    /// One observation's log-density, by its position.
    Term(Arc<Term<'a>>),
}

impl<'a> Function<'a> {
    /// The log-likelihood of so many observations, as a function of parameters with these names.
    pub fn new(
        names: impl IntoIterator<Item: Into<String>>,
        observations: usize,
        loglik: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
    ) -> Self {
        Self::of(names, observations, Closure::Whole(Arc::new(loglik)))
    }

    /// The sum of a log-density over independent observations. Knowing the terms brings BHHH and
    /// the outer-product, robust, clustered and bootstrap covariances.
    ///
    /// ```
    /// use mle_infer::{Estimator, Function, Vcov};
    ///
    /// let visits = [0.0, 1.0, 1.0, 2.0, 11.0];
    /// let poisson = Function::sum_over(["mean"], &visits, |at, y| y * at[0].ln() - at[0]);
    /// let estimate = Estimator::new().vcov(Vcov::Robust).maximize(&poisson.starting_at([1.0]))?;
    /// assert!((estimate.std_error(0) - 4.1_f64.sqrt()).abs() < 1e-6); // that of a sample mean
    /// # Ok::<(), mle_infer::Error>(())
    /// ```
    pub fn sum_over<T: Sync>(
        names: impl IntoIterator<Item: Into<String>>,
        observations: &'a [T],
        log_density: impl Fn(&[f64], &T) -> f64 + Send + Sync + 'a,
    ) -> Self {
        let term = move |at: &[f64], row: usize| log_density(at, &observations[row]);
        Self::of(names, observations.len(), Closure::Term(Arc::new(term)))
    }

    fn of(
        names: impl IntoIterator<Item: Into<String>>,
        observations: usize,
        closure: Closure<'a>,
    ) -> Self {
        let parameter = |term: String| Parameter {
            equation: "parameters".to_owned(),
            term,
        };
        let parameters: Vec<_> = names.into_iter().map(Into::into).map(parameter).collect();
        let start = vec![0.0; parameters.len()];
        Self {
            parameters,
            observations,
            closure,
            start,
        }
    }

    /// Starts the search at these values, one for each parameter, in place of zeros.
    #[must_use]
    pub fn starting_at(self, values: impl Into<Vec<f64>>) -> Self {
        let start = values.into();
        Self { start, ..self }
    }

    fn value(&self, at: &[f64]) -> f64 {
        let term = match &self.closure {
            Closure::Whole(loglik) => return loglik(at),
            Closure::Term(term) => term,
        };
        // Kahan's sum, since differences magnify its rounding.
        let (mut sum, mut lost) = (0.0, 0.0);
        for row in 0..self.observations {
            let (before, next) = (sum, term(at, row) + lost);
            sum += next;
            lost = next - (sum - before);
        }
        sum
    }

    fn check_count(&self, values: &[f64]) -> Result<(), Error> {
        match (self.parameters.len(), values.len()) {
            (expected, found) if expected == found => Ok(()),
            (expected, found) => Err(mle_dist::Error::ParameterCount { expected, found }.into()),
        }
    }
}

impl LogLikelihood for Function<'_> {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn traits(&self) -> Traits {
        Traits::new(self.observations, Modality::Unknown)
    }

    fn start(&self) -> Result<Start<'_>, Error> {
        self.check_count(&self.start)?;
        Ok(Start::At(self.start.clone()))
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        self.check_count(at)?;
        let function = |at: &[f64]| self.value(at);
        let near = Neighbourhood::new(&function, at);
        let (gradient, hessian) = match order {
            Order::Value => (Vec::new(), Mat::new()),
            Order::Gradient => (near.gradient(), Mat::new()),
            Order::Hessian => near.derivatives(),
        };
        Ok(Totals {
            value: near.value,
            gradient,
            hessian: hessian.into(),
        })
    }

    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let Closure::Term(term) = &self.closure else {
            return Ok(None);
        };
        self.check_count(at)?;
        let mut totals = Mat::zeros(at.len(), wanted.len());
        let steps = Neighbourhood::new(&|at: &[f64]| self.value(at), at).axes();
        for (parameter, step) in steps.iter().enumerate() {
            let points = [1.0, -1.0, 0.5, -0.5].map(|share| {
                let mut point = at.to_vec();
                point[parameter] += share * step.length;
                point
            });
            let groups = groups.iter().map(|&group| group as usize).enumerate();
            for (row, group) in groups.filter(|(_, group)| wanted.contains(group)) {
                let [a, b, c, d] = points.each_ref().map(|point| term(point, row));
                totals[(parameter, group - wanted.start)] += slope_from(a - b, c - d) / step.length;
            }
        }
        Ok(Some(totals))
    }

    fn reweighted<'s>(&self, multiples: Vec<f64>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        let Closure::Term(term) = self.closure.clone() else {
            return None;
        };
        // An observation that is left out may be impossible.
        let weighted = move |at: &[f64], row: usize| match multiples[row] {
            0.0 => 0.0,
            multiple => multiple * term(at, row),
        };
        let closure = Closure::Term(Arc::new(weighted));
        Some(Shared::new(Self {
            closure,
            ..self.clone()
        }))
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Function")
            .field("parameters", &self.parameters))
        .finish_non_exhaustive()
    }
}
