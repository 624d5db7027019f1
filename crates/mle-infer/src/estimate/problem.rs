//! A likelihood as an optimizer sees it: a function of free, well-conditioned coordinates.

use std::sync::{Arc, Mutex};

use faer::Mat;
use mle_dist::{Likelihood, Order, Totals};
use mle_optim::linalg::Symmetric;
use mle_optim::{Curvature, Objective, Slope};

use super::basis::Basis;
use super::space::{Dependent, Linear, Space};
use crate::likelihood::{Estimable, LogLikelihood, Shared, Traits};
use crate::variance::root::Root;
use crate::{Error, Estimate, Weighting};

/// A likelihood as a function of free, well-conditioned coordinates, without its constant.
///
/// There are three sets of parameters. The *user's* are those of the tables. The *working* ones
/// multiply the columns of a [`Basis`]. The *coordinates* are the working parameters that neither
/// a restriction nor collinearity determines.
#[derive(Clone, Debug)]
pub(crate) struct Problem<'a> {
    /// The likelihood in the working parameters.
    pub(crate) working: Shared<'a>,
    pub(crate) traits: Traits,
    pub(crate) basis: Arc<Basis>,
    pub(crate) space: Space,
    /// The parameters that are held at zero because earlier columns explain theirs.
    pub(crate) collinear: Vec<usize>,
    /// Why an evaluation failed, here or in a problem made from this. An optimizer knows only bad
    /// points, so it is shown those until it stops, and [`check`](Self::check) gives the reason.
    failure: Arc<Mutex<Option<Error>>>,
}

impl<'a> Problem<'a> {
    /// The problem of maximising a likelihood under `constraints` on the user's parameters.
    pub(crate) fn new(
        likelihood: impl Estimable<'a>,
        constraints: &[Linear],
    ) -> Result<Self, Error> {
        let likelihood = likelihood.log_likelihood(Weighting::Frequency)?;
        let problem = Self::in_basis_of(None, &likelihood, constraints)?;
        Ok(problem.expect("a likelihood's own basis holds for it"))
    }

    /// The same with the basis of a `pilot`, if that holds for the whole likelihood.
    pub(super) fn in_basis_of(
        pilot: Option<&dyn LogLikelihood>,
        likelihood: &Shared<'a>,
        constraints: &[Linear],
    ) -> Result<Option<Self>, Error> {
        let Some(basis) = likelihood.basis(pilot)?.map(Arc::new) else {
            return Ok(None);
        };
        let count = likelihood.parameters().len();
        let working = likelihood
            .rebased(&basis)
            .unwrap_or_else(|| likelihood.clone());
        let mut problem = Self {
            traits: working.traits(),
            working,
            basis,
            space: Space::whole(count),
            collinear: Vec::new(),
            failure: Arc::default(),
        };
        // A constraint can identify a collinear term, so constraints go first. They were checked
        // against each other in the user's parameters, where they are exact.
        for constraint in constraints {
            let _ = problem.restrict(constraint);
        }
        let free = problem.space.free().iter().copied();
        problem.collinear = free
            .filter(|&index| problem.basis.collinear[index])
            .collect();
        for &index in &problem.collinear {
            let _ = (problem.space).restrict(Linear::fixing(index, 0.0, count), |_| 1.0);
        }
        Ok(Some(problem))
    }

    /// Adds a restriction on the user's parameters, which takes away one coordinate.
    pub(crate) fn restrict(&mut self, linear: &Linear) -> Result<(), Dependent> {
        let (basis, mut linear) = (&self.basis, linear.clone());
        basis.function_to_working(&mut linear.multiples);
        self.space
            .restrict(linear, |index| match basis.collinear[index] {
                true => 0.0,
                false => basis.size(index),
            })
    }

    /// The same problem for another likelihood in the same working parameters.
    pub(crate) fn over<'b>(&self, working: Shared<'b>) -> Problem<'b> {
        Problem {
            traits: working.traits(),
            working,
            basis: Arc::clone(&self.basis),
            space: self.space.clone(),
            collinear: self.collinear.clone(),
            failure: Arc::clone(&self.failure),
        }
    }

    /// The working likelihood, if it is a sum over rows in memory.
    pub(crate) fn resident(&self) -> Option<&Likelihood<'_>> {
        self.working.row_sum()?.resident()
    }

    /// What `work` on the likelihood gives, unless it or any earlier work has failed.
    pub(crate) fn attempt<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Option<T> {
        crate::progress::checkpoint();
        let failure = || self.failure.lock().expect("nothing panics under the lock");
        let has_failed = failure().is_some();
        let result = (!has_failed).then(work)?;
        result.map_err(|error| *failure() = Some(error)).ok()
    }

    /// The first failure of any [attempt](Self::attempt). Whatever was found since then is void.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let failure = self
            .failure
            .lock()
            .expect("nothing panics under the lock")
            .take();
        failure.map_or(Ok(()), Err)
    }

    /// The log-likelihood, with every constant, for a value of this objective.
    pub(crate) fn loglik(&self, value: f64) -> f64 {
        self.attempt(|| self.working.loglik(value))
            .unwrap_or(f64::NAN)
    }

    /// The user's parameters at a point.
    pub(crate) fn parameters(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut values = self.space.point(coordinates);
        self.basis.to_user(&mut values);
        values
    }

    /// The point with these user's parameters, or one near it if they break a restriction.
    pub(crate) fn coordinates(&self, parameters: &[f64]) -> Vec<f64> {
        let mut values = parameters.to_vec();
        self.basis.to_working(&mut values);
        self.space.coordinates(&values)
    }

    /// Each column of `steps`, a change in the coordinates, as a change in the user's parameters.
    pub(crate) fn directions(&self, steps: &Mat<f64>) -> Mat<f64> {
        let mut directions = Mat::zeros(self.working.parameters().len(), steps.ncols());
        for column in 0..steps.ncols() {
            let mut direction = self.space.direction(steps.col_as_slice(column));
            self.basis.to_user(&mut direction);
            (directions.col_as_slice_mut(column)).copy_from_slice(&direction);
        }
        directions
    }

    /// A root of the coordinates' covariance as one of the user's parameters'.
    pub(crate) fn root_for_user(&self, root: Root) -> Root {
        let leading = self.space.leading();
        let moved = |coordinate: usize| {
            Some(self.space.free()[coordinate])
                .filter(|&own| !leading[own] && !self.basis.is_replaced(own))
        };
        root.mapped(|steps| self.directions(steps), moved)
    }

    /// The sum of the outer products of the units' scores, if the likelihood has them.
    pub(crate) fn score_products(&self, coordinates: &[f64]) -> Option<Symmetric> {
        let products = || self.working.score_products(&self.space.point(coordinates));
        Some(self.space.hessian(self.attempt(products)??))
    }

    fn totals(&self, coordinates: &[f64], order: Order) -> Totals<Symmetric> {
        let at = self.space.point(coordinates);
        self.attempt(|| self.working.evaluate(&at, order))
            .unwrap_or_else(|| Totals {
                value: f64::NAN,
                gradient: vec![f64::NAN; at.len()],
                hessian: Symmetric::zeros(at.len(), &(0..at.len()).collect::<Vec<_>>()),
            })
    }

    /// Totals by the working parameters as derivatives by the coordinates.
    pub(crate) fn reduce<Matrix>(&self, totals: Totals<Matrix>) -> Curvature<Matrix>
    where
        Matrix: From<Symmetric> + Into<Symmetric>,
    {
        Curvature {
            value: totals.value,
            gradient: self.space.gradient(&totals.gradient),
            hessian: self.space.hessian(totals.hessian),
        }
    }
}

impl Objective for Problem<'_> {
    fn dimension(&self) -> usize {
        self.space.free().len()
    }

    fn value(&self, coordinates: &[f64]) -> f64 {
        self.totals(coordinates, Order::Value).value
    }

    fn slope(&self, coordinates: &[f64]) -> Slope {
        let totals = self.totals(coordinates, Order::Gradient);
        Slope {
            value: totals.value,
            gradient: self.space.gradient(&totals.gradient),
        }
    }

    fn curvature(&self, coordinates: &[f64]) -> Curvature {
        self.compact_curvature(coordinates).convert()
    }

    fn compact_curvature(&self, coordinates: &[f64]) -> Curvature<Symmetric> {
        self.reduce(self.totals(coordinates, Order::Hessian))
    }

    fn outer_product(&self, coordinates: &[f64]) -> Option<Curvature> {
        let hessian = self.score_products(coordinates)?.scaled(-1.0).into();
        let Slope { value, gradient } = self.slope(coordinates);
        Some(Curvature {
            value,
            gradient,
            hessian,
        })
    }
}

impl Estimate {
    /// The problem that this estimate solves, for refits near it. Its coordinates at the estimate
    /// are `problem.coordinates(self.values())`. It is the limiting problem if the estimate is a
    /// limit, whether or not the likelihood is the [limiting](Self::limiting) one already.
    pub(crate) fn problem<'a>(&self, likelihood: &Shared<'a>) -> Result<Problem<'a>, Error> {
        let limiting = self
            .limit
            .as_ref()
            .and_then(|limit| Some((limit, likelihood.limiting(limit)?)));
        match limiting {
            Some((limit, model)) => Ok(limit.pinned(Problem::new(&model, &self.constraints)?)),
            None => Problem::new(likelihood, &self.constraints),
        }
    }
}
