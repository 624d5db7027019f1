//! The settings of an estimation, and the way from a likelihood to an estimate.

use mle_expr::Graph;
use mle_optim::Method;
use serde::{Deserialize, Serialize};

use super::search::{Found, Iteration, Log, Solution};
use super::space::{Dependent, Linear, Space};
use crate::likelihood::{Estimable, LogLikelihood, Shared};
use crate::row_sum::relations::Relation;
use crate::variance::{AtMaximum, Variance};
use crate::{
    Clusters, Covariance, Error, Estimate, Memory, ModelError, Omission, SpecError, Status, Vcov,
    Weighting,
};

/// The most parameters in a model. Its covariance matrix then takes 800 MB.
pub const MAX_PARAMETERS: usize = 10_000;

/// About how many matrices of the size of the information a fit holds at once.
const MATRICES: usize = 6;

/// The memory of a model's matrices, with this many of their rows `apart`.
pub(crate) fn matrices(parameters: usize, apart: usize) -> Memory {
    Memory::of_numbers(MATRICES * parameters * (parameters - apart))
}

/// Refuses a model whose matrices would not fit in memory, with this many of their rows `apart`.
pub(crate) fn require_matrices(parameters: usize, apart: usize) -> Result<(), crate::MemoryError> {
    matrices(parameters, apart).require(|| format!("a model with {parameters} parameters"))
}

/// Linear constraints, and the parameters that they leave only one value.
type Constraints = (Vec<Linear>, Vec<(usize, f64)>);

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
    #[serde(skip)]
    pub(crate) no_pilot: bool,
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

    /// Searches on all the rows from the first step. A pilot only saves time, so this serves to check that.
    pub fn without_pilot(self) -> Self {
        Self {
            no_pilot: true,
            ..self
        }
    }

    /// Finds the maximum, or says why there is none.
    pub fn maximize<'a>(&self, likelihood: impl Estimable<'a>) -> Result<Estimate, Error> {
        self.maximize_clustered(likelihood, &[])
    }

    /// As [`maximize`](Self::maximize), with standard errors clustered in one or two ways.
    pub fn maximize_clustered<'a>(
        &self,
        likelihood: impl Estimable<'a>,
        clusters: &[Clusters],
    ) -> Result<Estimate, Error> {
        self.check(clusters.len())?;
        let likelihood = likelihood.log_likelihood(self.weighting)?;
        if self.two_step {
            return self.in_two_steps(&likelihood, clusters);
        }
        let covariance = self.choose_covariance(likelihood.traits().units, clusters)?;
        self.estimate(&likelihood, &*covariance.variance(clusters), covariance)
    }

    /// As [`maximize`](Self::maximize), with a covariance of the caller's own.
    pub fn maximize_with<'a>(
        &self,
        likelihood: impl Estimable<'a>,
        variance: &dyn Variance,
    ) -> Result<Estimate, Error> {
        if self.two_step || self.vcov.is_some() || self.replicates.is_some() {
            return Err(SpecError::SecondCovariance.into());
        }
        self.check(0)?;
        let covariance = Covariance::named(variance.name(), self.weighting);
        self.estimate(
            &likelihood.log_likelihood(self.weighting)?,
            variance,
            covariance,
        )
    }

    pub(crate) fn estimate(
        &self,
        likelihood: &Shared<'_>,
        variance: &dyn Variance,
        covariance: Covariance,
    ) -> Result<Estimate, Error> {
        let (count, rows) = (
            likelihood.parameters().len(),
            likelihood.row_sum().map(|own| &own.rows),
        );
        if count > MAX_PARAMETERS {
            let limit = MAX_PARAMETERS;
            return Err(ModelError::TooManyParameters { count, limit }.into());
        }
        let is_compact =
            self.optimizer == Method::Newton && !self.firth && covariance.bootstrap.is_none();
        let levels = rows
            .filter(|_| is_compact)
            .map(|rows| rows.pattern().levels_apart().len());
        require_matrices(count, levels.unwrap_or(0))?;
        let work = || self.solve(likelihood, variance, covariance);
        match rows {
            Some(rows) => rows.among_threads(work),
            None => work(),
        }
    }

    fn solve(
        &self,
        likelihood: &Shared<'_>,
        variance: &dyn Variance,
        covariance: Covariance,
    ) -> Result<Estimate, Error> {
        let constraints = self.linear_constraints(&**likelihood)?;
        let found = match self.firth {
            true => self.penalised(likelihood, &constraints.0)?,
            false => self.search(likelihood, &constraints.0)?,
        };
        self.conclude(likelihood, found, constraints, variance, covariance)
    }

    /// The estimate at what a search has found.
    pub(crate) fn conclude(
        &self,
        likelihood: &Shared<'_>,
        found: Found<'_>,
        (constraints, fixed): Constraints,
        variance: &dyn Variance,
        covariance: Covariance,
    ) -> Result<Estimate, Error> {
        let parameters = likelihood.parameters();
        let Found {
            problem: posed,
            solution,
            searched,
            other_maxima,
            mut warnings,
        } = found;
        if let Some(why) = posed.leaves_nothing(solution.limit.as_ref()) {
            return Err(why.into());
        }
        let spread = variance.spread(&AtMaximum {
            posed: &posed,
            solution: &solution,
            weighting: self.weighting,
        });
        posed.check()?;
        let (
            spread,
            Solution {
                problem,
                maximum,
                limit,
            },
        ) = (spread?, solution);

        let mut values = problem.parameters(&maximum.coordinates);
        let mut status = vec![Status::Estimated; parameters.len()];
        if let Some(limit) = &limit {
            warnings.splice(..0, limit.warnings(&**likelihood));
            // Their values and covariances stay, for their finite combinations are estimated.
            for (status, runoff) in status.iter_mut().zip(&limit.runoffs) {
                *status = runoff.map_or(*status, |runoff| Status::Omitted(runoff.reason));
            }
        }
        warnings.extend(spread.warnings);
        let mut root = problem.root_for_user(spread.root);
        let omitted =
            (problem.collinear.iter()).map(|&own| (own, 0.0, Status::Omitted(Omission::Collinear)));
        let fixed = (fixed.into_iter()).map(|(own, value)| (own, value, Status::Fixed));
        for (index, value, why) in omitted.chain(fixed) {
            (values[index], status[index]) = (value, why);
            root.clear_row(index);
        }
        let mut estimate = Estimate {
            parameters: parameters.to_vec(),
            values,
            status,
            relations: Relation::all(&posed, &constraints),
            constraints,
            root,
            covariance: Covariance {
                bootstrap: spread.bootstrap,
                df: spread.df,
                ..covariance
            },
            shortfall: spread.shortfall,
            incidental: 0,
            absorbed: None,
            random: None,
            r_squared: None,
            loglik: Some(posed.working.loglik(maximum.value)?),
            is_penalised: self.firth,
            df: posed.space.free().len(),
            limit,
            searched,
            other_maxima,
            sets: Vec::new(),
            tally: Default::default(),
            nobs: likelihood.observations()?.round() as u64,
            iterations: maximum.iterations,
            warnings,
        };
        estimate.warn_of_withheld();
        Ok(estimate)
    }

    pub(crate) fn linear_constraints(
        &self,
        likelihood: &dyn LogLikelihood,
    ) -> Result<Constraints, Error> {
        let parameters = likelihood.parameters();
        let Some(text) = &self.constraints else {
            return Ok(Default::default());
        };
        let graph = Graph::new();
        let (mut space, mut constraints) = (Space::whole(parameters.len()), Vec::new());
        for (constraint, difference) in likelihood.names().equations(text, &graph)? {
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
