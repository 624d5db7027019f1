//! Fits of one model under further restrictions or other weights.
//!
//! Each is a search of its own, which finds its own limit and inherits none from the first fit.

use mle_dist::{Likelihood, Order, Sample};
use mle_expr::Graph;
use mle_optim::Objective;
use mle_optim::linalg::{add_multiple, dot};

use super::problem::Problem;
use super::search::{Log, Top};
use super::space::{Linear, Space};
use crate::vector::unit;
use crate::{Error, Estimate, Estimator, Fit, NoEstimate, Omission, Status};

/// How far along a limit's direction a start for it lies.
const TOWARDS_LIMIT: f64 = 20.0;

/// A fitted model, ready to be fitted again under further restrictions.
#[derive(Clone, Debug)]
pub(crate) struct Refitter<'a> {
    likelihood: Likelihood<'a>,
    /// The model's own, then a zero for each collinear term, so that the rest keep their meaning.
    constraints: Vec<Linear>,
    is_limit: bool,
    /// The parameters that have finite estimates.
    finite: Vec<usize>,
}

/// Why a restricted search has no result.
pub(crate) enum NoRefit {
    /// The restrictions hold every finite parameter of a limit. The search gives up on a limit that
    /// leaves no estimate, so it would have succeeded only by leaving this one.
    AllInfinite,
    Unidentified,
    NotFound,
}

/// The highest point that meets some restrictions.
pub(crate) struct Restricted<'a> {
    /// The problem without those restrictions, in the limit that the point is at.
    pub(crate) problem: Problem<'a>,
    pub(crate) coordinates: Vec<f64>,
    /// The log-likelihood without its constant.
    pub(crate) value: f64,
    /// The direction of that limit in the user's parameters, if it is the point's own.
    pub(crate) direction: Option<Vec<f64>>,
}

impl Estimate {
    /// Prepares restricted fits of the likelihood that this estimate came from.
    pub(crate) fn refitter<'a>(&self, likelihood: &Likelihood<'a>) -> Refitter<'a> {
        let count = self.parameters.len();
        let zeros = self.collinear().map(|at| Linear::fixing(at, 0.0, count));
        Refitter {
            likelihood: likelihood.clone(),
            constraints: self.constraints.iter().cloned().chain(zeros).collect(),
            is_limit: self.is_limit(),
            finite: (0..count)
                .filter(|&at| self.status[at] == Status::Estimated)
                .collect(),
        }
    }

    /// A change in an infinite parameter that takes the rows some way towards their limit.
    pub(crate) fn stride_to_limit(&self, position: usize) -> Option<f64> {
        Some(self.limit.as_ref()?.direction[position])
    }

    fn collinear(&self) -> impl Iterator<Item = usize> {
        (0..self.status.len()).filter(|&at| self.status[at] == Status::Omitted(Omission::Collinear))
    }
}

impl<'a> Refitter<'a> {
    /// Whether some equation can reach a boundary.
    pub(crate) fn has_boundary(&self) -> bool {
        let equations = self.likelihood.equations();
        equations.iter().any(|equation| equation.boundary.is_some())
    }

    /// Whether a restriction on finite parameters can draw the fit back from its limit. It cannot
    /// from separation, which lowers no row whatever those parameters are.
    pub(crate) fn may_leave_limit(&self) -> bool {
        self.is_limit && self.has_boundary()
    }

    /// The highest maximum under these restrictions.
    pub(crate) fn under(&self, restrictions: &[Linear]) -> Result<Restricted<'a>, NoRefit> {
        let all = [&self.constraints, restrictions].concat();
        let Top {
            mut problem,
            summit,
            limit,
        } = match Estimator::new().search(&self.likelihood, &all) {
            Ok((_, highest)) => highest.top,
            Err(_) if self.is_limit && self.holds_all_finite(all) => {
                return Err(NoRefit::AllInfinite);
            }
            Err(Error::NoEstimate(NoEstimate::NotIdentified { .. })) => {
                return Err(NoRefit::Unidentified);
            }
            Err(_) => return Err(NoRefit::NotFound),
        };
        let point = problem.space.point(&summit.coordinates);
        problem.space = Space::whole(point.len());
        for constraint in &self.constraints {
            let _ = problem.restrict(constraint);
        }
        if let Some(limit) = &limit {
            problem = limit.pinned(problem);
        }
        Ok(Restricted {
            coordinates: problem.space.coordinates(&point),
            problem,
            value: summit.value,
            direction: limit.map(|limit| limit.direction),
        })
    }

    fn holds_all_finite(&self, restrictions: Vec<Linear>) -> bool {
        let mut space = Space::whole(self.likelihood.parameters().len());
        for restriction in restrictions {
            let _ = space.restrict(restriction, |_| 1.0);
        }
        let held: Vec<_> = space.fixed().map(|(position, _)| position).collect();
        self.finite.iter().all(|position| held.contains(position))
    }

    /// The highest maximum with the parameters at these positions held at these values.
    pub(crate) fn holding(&self, held: &[(usize, f64)]) -> Result<Restricted<'a>, NoRefit> {
        let count = self.likelihood.parameters().len();
        let fixing = |&(position, value): &(usize, f64)| Linear::fixing(position, value, count);
        self.under(&held.iter().map(fixing).collect::<Vec<_>>())
    }
}

impl Restricted<'_> {
    /// The user's parameters, with placeholders for those that are infinite.
    pub(crate) fn values(&self) -> Vec<f64> {
        self.problem.parameters(&self.coordinates)
    }

    /// Finite values from which a search reaches this point.
    pub(crate) fn start(&self) -> Vec<f64> {
        let mut values = self.values();
        if let Some(direction) = &self.direction {
            add_multiple(&mut values, TOWARDS_LIMIT, direction);
        }
        values
    }

    /// The derivative of this maximum by the value of the one parameter that was held. The gradient
    /// is that multiple of the parameter's own.
    pub(crate) fn slope_by(&self, position: usize) -> f64 {
        let problem = &self.problem;
        let mut normal = unit(position, problem.working.parameters().len());
        problem.basis.function_to_working(&mut normal);
        let normal = problem.space.gradient(&normal);
        dot(&problem.slope(&self.coordinates).gradient, &normal) / dot(&normal, &normal)
    }
}

/// Why rows that a fit has not seen have no log-likelihood under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FoldFailure {
    /// The other rows give no estimate.
    #[error("the other folds give no estimate")]
    NoEstimate,
    /// The fit to the other rows rules out what happened in one of these.
    #[error("a held-out row is impossible")]
    Impossible,
    /// One of these rows depends on a term that the others leave open, such as a level that they lack.
    #[error("a held-out row has no prediction")]
    Unpredicted,
}

impl Fit {
    /// The log-likelihood of the rows weighted by `held_out`, under a new fit to the same rows
    /// weighted by `training`. That fit has this one's settings, levels and transforms, and its own
    /// collinear terms and limit. No data are copied.
    ///
    /// # Panics
    /// If there is not one weight of each kind for each row.
    pub fn held_out_loglik(
        &self,
        training: Vec<f64>,
        held_out: Vec<f64>,
    ) -> Result<Result<f64, FoldFailure>, Error> {
        let likelihood = self.frame()?.likelihood();
        let weighted = |weights: Vec<f64>| {
            let sample = likelihood.sample().clone();
            assert_eq!(weights.len(), sample.rows(), "one weight for each row");
            sample.with_weights(Some(weights.into()))
        };
        let estimator = Estimator {
            vcov: None,
            replicates: None,
            log: Log::default(),
            ..self.model.estimator.clone()
        };
        let estimate = match estimator.maximize(&likelihood.over(weighted(training))) {
            Ok(estimate) => estimate,
            Err(Error::NoEstimate(_)) => return Ok(Err(FoldFailure::NoEstimate)),
            Err(error) => return Err(error),
        };
        let refit = Self {
            estimate,
            ..self.clone()
        };
        let held_out = weighted(held_out);
        if refit.leaves_open(&held_out)? {
            return Ok(Err(FoldFailure::Unpredicted));
        }
        Ok(
            match refit.limiting_sample(&**likelihood.family(), held_out) {
                Ok(sample) => refit.loglik_of(&likelihood.over(sample)),
                Err(NoEstimate::Undetermined { .. }) => Err(FoldFailure::Unpredicted),
                Err(error) => return Err(error.into()),
            },
        )
    }

    /// Whether the density of a row with any weight rests on the placeholder of a collinear term.
    fn leaves_open(&self, sample: &Sample<'_>) -> Result<bool, Error> {
        let (family, graph) = (self.family()?, Graph::new());
        let open = self.open_predictors(sample, &self.collinear().collect::<Vec<_>>())?;
        Ok(open.into_iter().any(|(predictor, is_open)| {
            let informs = family.informs(&sample.row(&graph), predictor);
            let informs = informs.unwrap_or(graph.constant(1.0));
            let informs = sample.evaluate(&[informs], self.values()).remove(0);
            let counts = |row: usize| sample.weights().is_none_or(|weights| weights[row] > 0.0);
            (0..sample.rows()).any(|row| is_open[row] && informs[row] != 0.0 && counts(row))
        }))
    }

    /// The value of a likelihood that is already in this fit's limit.
    fn loglik_of(&self, likelihood: &Likelihood<'_>) -> Result<f64, FoldFailure> {
        let (family, sample, graph) = (likelihood.family(), likelihood.sample(), Graph::new());
        let row = sample.row(&graph);
        // A row that the limit rules out is as unlikely as the stand-in for infinity is large.
        let is_ruled_out = self.further(&row).is_some_and(|further| {
            let kept = (family.log_density(&further) - family.log_density(&row)).gt(-1.0);
            sample.sum(kept.select(graph.constant(0.0), 1.0), self.values()) > 0.0
        });
        let loglik = likelihood.evaluate(self.values(), Order::Value).value;
        (loglik.is_finite() && !is_ruled_out)
            .then_some(loglik)
            .ok_or(FoldFailure::Impossible)
    }
}
