//! A likelihood as a function of its free parameters, for samplers and searches outside this crate.

use faer::Mat;
use mle_dist::Parameter;
use mle_optim::linalg::Symmetric;
use mle_optim::{Curvature, Objective, Slope};

use super::problem::Problem;
use crate::{Error, Estimable, Estimator, Fit, Omission, Status};

/// A log-likelihood, without its constant, as an [`Objective`] in free and well-conditioned
/// coordinates. The parameters are a linear function of them that meets every constraint.
#[derive(Clone, Debug)]
pub struct FreeLikelihood<'a> {
    problem: Problem<'a>,
    status: Vec<Status>,
    start: Vec<f64>,
}

impl Estimator {
    /// A likelihood under these settings' constraints and starting values.
    pub fn free_likelihood<'a>(
        &self,
        likelihood: impl Estimable<'a>,
    ) -> Result<FreeLikelihood<'a>, Error> {
        let likelihood = likelihood.log_likelihood(crate::Weighting::Frequency)?;
        let parameters = likelihood.parameters();
        let (constraints, fixed) = self.linear_constraints(&*likelihood)?;
        let problem = Problem::new(&likelihood, &constraints)?;
        let mut status = vec![Status::Estimated; parameters.len()];
        for &position in &problem.collinear {
            status[position] = Status::Omitted(Omission::Collinear);
        }
        for (position, _) in fixed {
            status[position] = Status::Fixed;
        }
        let start = problem.parameters(&self.first_start(&problem)?);
        Ok(FreeLikelihood {
            problem,
            status,
            start,
        })
    }
}

impl Fit {
    /// The model's plain likelihood under its constraints: with no penalty, and not its limit
    /// where the estimate is one.
    pub fn free_likelihood(&self) -> Result<FreeLikelihood<'static>, Error> {
        if self.absorbed.is_some() {
            let what = "a posterior, which integrates over the effects,";
            return Err(crate::AbsorbedError::NeedsLevels { what }.into());
        }
        if self.random.is_some() {
            let (what, why) = (
                "a posterior",
                "flat priors on their variances need not give a proper one; use a profile",
            );
            return Err(crate::RandomError::Unsupported { what, why }.into());
        }
        self.model
            .estimator()
            .free_likelihood(&self.log_likelihood()?)
    }
}

impl FreeLikelihood<'_> {
    /// The names of the parameters.
    pub fn parameters(&self) -> &[Parameter] {
        self.problem.working.parameters()
    }

    /// Whether each parameter varies, is fixed, or is held at zero as collinear.
    pub fn status(&self) -> &[Status] {
        &self.status
    }

    /// The parameters' starting values.
    pub fn start(&self) -> &[f64] {
        &self.start
    }

    /// The parameters' values at a point.
    pub fn values_at(&self, coordinates: &[f64]) -> Vec<f64> {
        self.problem.parameters(coordinates)
    }

    /// The point with these values, or one near it if they break a constraint.
    pub fn coordinates_of(&self, values: &[f64]) -> Vec<f64> {
        self.problem.coordinates(values)
    }

    /// The derivatives of the parameters, in rows, by the coordinates.
    pub fn jacobian(&self) -> Mat<f64> {
        let dimension = self.dimension();
        self.problem
            .directions(&Mat::identity(dimension, dimension))
    }
}

impl Objective for FreeLikelihood<'_> {
    fn dimension(&self) -> usize {
        self.problem.dimension()
    }

    fn value(&self, coordinates: &[f64]) -> f64 {
        self.problem.value(coordinates)
    }

    fn slope(&self, coordinates: &[f64]) -> Slope {
        self.problem.slope(coordinates)
    }

    fn curvature(&self, coordinates: &[f64]) -> Curvature {
        self.problem.curvature(coordinates)
    }

    fn compact_curvature(&self, coordinates: &[f64]) -> Curvature<Symmetric> {
        self.problem.compact_curvature(coordinates)
    }
}
