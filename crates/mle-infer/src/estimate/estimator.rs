//! The settings of an estimation, and the way from a likelihood to an estimate.

use mle_dist::{Batches, Likelihood, Parameter};
use mle_expr::Graph;
use mle_optim::Method;
use serde::{Deserialize, Serialize};

use super::relations::Relation;
use super::search::{Highest, Iteration, Log, Top};
use super::shortfall::Shortfall;
use super::space::{Dependent, Linear, Space};
use crate::{
    Clusters, Error, Estimate, Memory, ModelError, Names, Omission, Status, Vcov, Weighting,
};

/// The most parameters in a model. Its covariance matrix then takes 800 MB.
pub const MAX_PARAMETERS: usize = 10_000;

/// About how many matrices of the size of the information a fit holds at once.
const MATRICES: usize = 6;

/// Refuses a model whose matrices would not fit in memory, with this many of their rows `apart`.
pub(super) fn require_matrices(parameters: usize, apart: usize) -> Result<(), ModelError> {
    Memory::of_numbers(MATRICES * parameters * (parameters - apart))
        .require(|| format!("a model with {parameters} parameters"))
}

/// How to estimate. The default is Newton's method, with errors from the observed information.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Estimator {
    pub(crate) constraints: Option<String>,
    pub(crate) start: Option<String>,
    pub(crate) vcov: Option<Vcov>,
    pub(crate) replicates: Option<usize>,
    pub(crate) seed: Option<u64>,
    pub(crate) weighting: Weighting,
    #[serde(default)]
    pub(crate) two_step: bool,
    #[serde(default)]
    pub(crate) firth: bool,
    #[serde(default)]
    pub(crate) optimizer: Method,
    pub(crate) starts: Option<usize>,
    #[serde(skip)]
    pub(crate) log: Log,
}

impl Estimator {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fixes parameters or ties them together by linear equations, as in `"a = b, c = 1"`.
    pub fn constrain(self, equations: impl Into<String>) -> Self {
        Self {
            constraints: Some(equations.into()),
            ..self
        }
    }

    /// Climbs only from these values, as in `"[mu](Intercept) = 1, z = 0"`. Parameters that are
    /// not named keep the family's own starting values.
    pub fn start(self, values: impl Into<String>) -> Self {
        Self {
            start: Some(values.into()),
            ..self
        }
    }

    /// Chooses the method that searches for the maximum. Newton's method then checks the result,
    /// and polishes it if need be.
    pub fn optimizer(self, optimizer: Method) -> Self {
        Self { optimizer, ..self }
    }

    /// Searches from this many starts: the usual one, and others scattered at random.
    pub fn starts(self, starts: usize) -> Self {
        let starts = Some(starts);
        Self { starts, ..self }
    }

    /// Calls `tell` with each step of the search from the first start.
    pub fn trace(self, tell: impl Fn(&Iteration) + Send + Sync + 'static) -> Self {
        let log = Log(Some(std::sync::Arc::new(tell)));
        Self { log, ..self }
    }

    /// Chooses the covariance.
    pub fn vcov(self, vcov: Vcov) -> Self {
        Self {
            vcov: Some(vcov),
            ..self
        }
    }

    /// Sets the number of bootstrap replicates, which is 1,000 by default.
    pub fn replicates(self, replicates: usize) -> Self {
        Self {
            replicates: Some(replicates),
            ..self
        }
    }

    /// Seeds whatever is random.
    pub fn seed(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// Says what the likelihood's weights stand for.
    pub fn weighting(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// Penalises a binary model's likelihood by Firth's method, which keeps every estimate finite
    /// under separation and, in a logit, removes the first-order bias.
    pub fn firth(self) -> Self {
        Self {
            firth: true,
            ..self
        }
    }

    /// Finds the maximum, or says why there is none.
    pub fn maximize(&self, likelihood: &Likelihood<'_>) -> Result<Estimate, Error> {
        self.maximize_clustered(likelihood, &[])
    }

    /// As [`maximize`](Self::maximize), with standard errors clustered in one or two ways.
    pub fn maximize_clustered(
        &self,
        likelihood: &Likelihood<'_>,
        clusters: &[Clusters],
    ) -> Result<Estimate, Error> {
        self.maximize_streamed(likelihood, clusters, None)
    }

    /// `stream` has the likelihood's rows, if they are not in memory.
    pub(crate) fn maximize_streamed(
        &self,
        likelihood: &Likelihood<'_>,
        clusters: &[Clusters],
        stream: Option<&dyn Batches>,
    ) -> Result<Estimate, Error> {
        (likelihood.sample()).among_threads(|| self.estimate(likelihood, clusters, stream))
    }

    fn estimate(
        &self,
        likelihood: &Likelihood<'_>,
        clusters: &[Clusters],
        stream: Option<&dyn Batches>,
    ) -> Result<Estimate, Error> {
        if self.two_step {
            return self.in_two_steps(likelihood, clusters);
        }
        let parameters = likelihood.parameters();
        if parameters.len() > MAX_PARAMETERS {
            return Err(ModelError::TooManyParameters {
                count: parameters.len(),
                limit: MAX_PARAMETERS,
            }
            .into());
        }
        let is_compact = self.optimizer == Method::Newton
            && self.starts.is_none()
            && !self.firth
            && self.vcov != Some(Vcov::Bootstrap)
            && clusters.len() < 2;
        let apart = is_compact.then(|| likelihood.sample().levels_apart().len());
        require_matrices(parameters.len(), apart.unwrap_or(0))?;
        let mut covariance = self.choose_covariance(likelihood.sample(), clusters)?;
        let (constraints, fixed) = self.linear_constraints(parameters)?;
        let (problem, highest) = self.search(likelihood, &constraints)?;
        let relations = Relation::all(&problem, &constraints);
        let df = problem.space.free().len();
        let Highest {
            top:
                Top {
                    problem,
                    summit,
                    limit,
                },
            searched,
            mut warnings,
        } = highest;

        let (mut values, mut status) = (
            problem.parameters(&summit.coordinates),
            vec![Status::Estimated; parameters.len()],
        );
        if let Some(limit) = &limit {
            warnings.splice(..0, limit.warnings(likelihood));
            // Their values and covariances stay, for their finite combinations are estimated.
            for (status, runoff) in status.iter_mut().zip(&limit.runoffs) {
                *status = runoff.map_or(*status, |runoff| Status::Omitted(runoff.reason));
            }
        }
        let shortfall = Shortfall::of(&problem, &summit, &covariance, clusters, stream)?;
        let mut root = problem.root_for_user(self.covariance_root(
            &problem,
            &summit,
            &mut covariance,
            (clusters, shortfall.as_ref()),
            &mut warnings,
        )?);
        let omitted = problem
            .collinear
            .iter()
            .map(|&index| (index, 0.0, Status::Omitted(Omission::Collinear)));
        for (index, value, why) in omitted.chain(
            fixed
                .into_iter()
                .map(|(index, value)| (index, value, Status::Fixed)),
        ) {
            (values[index], status[index]) = (value, why);
            root.clear_row(index);
        }
        let mut estimate = Estimate {
            parameters: parameters.to_vec(),
            values,
            status,
            constraints,
            relations,
            root,
            covariance,
            shortfall,
            incidental: 0,
            r_squared: None,
            loglik: Some(summit.value + likelihood.constant()),
            is_penalised: self.firth,
            df,
            limit,
            searched,
            nobs: self.weighting.observations(likelihood.sample()),
            iterations: summit.iterations,
            warnings,
        };
        estimate.warn_of_withheld();
        Ok(estimate)
    }

    /// The constraints, and the parameters that they leave only one value.
    #[allow(clippy::type_complexity)]
    pub(crate) fn linear_constraints(
        &self,
        parameters: &[Parameter],
    ) -> Result<(Vec<Linear>, Vec<(usize, f64)>), Error> {
        let Some(text) = &self.constraints else {
            return Ok(Default::default());
        };
        let graph = Graph::new();
        let (mut space, mut constraints) = (Space::whole(parameters.len()), Vec::new());
        for (constraint, difference) in Names::of(parameters).equations(text, &graph)? {
            let Some(linear) = Linear::exactly(difference, parameters.len()) else {
                return Err(ModelError::NonlinearConstraint { constraint }.into());
            };
            match space.restrict(linear.clone(), |_| 1.0) {
                Ok(()) => constraints.push(linear),
                Err(Dependent::Redundant) => {}
                Err(Dependent::Contradictory) => {
                    return Err(ModelError::Contradiction { constraint }.into());
                }
            }
        }
        Ok((constraints, space.fixed().collect()))
    }
}
