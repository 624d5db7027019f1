//! A likelihood as an optimizer sees it: a function of free, well-conditioned coordinates.

use std::sync::Arc;

use faer::Mat;
use mle_dist::{Likelihood, Order, Sample, Totals};
use mle_expr::Graph;
use mle_optim::linalg::Symmetric;
use mle_optim::{Curvature, Objective, Slope};

use super::basis::Basis;
use super::compact;
use super::plan::Plan;
use super::root::Root;
use super::space::{Dependent, Linear, Space};
use crate::vector::unit;
use crate::{Error, Estimate};

/// A likelihood as a function of free, well-conditioned coordinates, without its constant.
///
/// There are three sets of parameters. The *user's* are those of the tables. The *working* ones
/// multiply the columns of a [`Basis`]. The *coordinates* are the working parameters that neither
/// a restriction nor collinearity determines.
#[derive(Clone, Debug)]
pub(crate) struct Problem<'a> {
    /// The likelihood in the working parameters.
    pub(crate) working: Likelihood<'a>,
    pub(crate) basis: Arc<Basis>,
    pub(crate) space: Space,
    /// The parameters that are held at zero because earlier columns explain theirs.
    pub(crate) collinear: Vec<usize>,
    /// One in this many blocks of rows gave the basis its cross products.
    pub(crate) pilot_stride: usize,
}

impl<'a> Problem<'a> {
    /// The problem of maximising a likelihood under `constraints` on the user's parameters.
    pub(crate) fn new(likelihood: &Likelihood<'a>, constraints: &[Linear]) -> Result<Self, Error> {
        let sample = likelihood.sample();
        // Full rank in some rows proves it in all, so most large data never pay for a whole pass.
        let of_pilot = |stride| {
            Basis::of(&likelihood.over(sample.thinned(stride))).map(|basis| (basis, stride))
        };
        let pilot = Plan::of(sample).first_stride().map(of_pilot).transpose()?;
        match pilot.filter(|(basis, _)| basis.holds_in(sample)) {
            Some((basis, stride)) => Ok(Self::in_basis(likelihood, constraints, basis, stride)),
            None => Self::without_pilot(likelihood, constraints),
        }
    }

    /// As [`new`](Self::new), with the basis and the starting values from all the rows.
    pub(crate) fn without_pilot(
        likelihood: &Likelihood<'a>,
        constraints: &[Linear],
    ) -> Result<Self, Error> {
        Ok(Self::in_basis(
            likelihood,
            constraints,
            Basis::of(likelihood)?,
            1,
        ))
    }

    fn in_basis(
        likelihood: &Likelihood<'a>,
        constraints: &[Linear],
        basis: Basis,
        pilot_stride: usize,
    ) -> Self {
        let count = likelihood.parameters().len();
        let working = basis.rebase(likelihood);
        let mut problem = Self {
            working,
            basis: Arc::new(basis),
            space: Space::whole(count),
            collinear: Vec::new(),
            pilot_stride,
        };
        // A constraint can identify a collinear term, so constraints go first. They were checked
        // against each other in the user's parameters, where they are exact.
        for constraint in constraints {
            let _ = problem.restrict(constraint);
        }
        problem.collinear = problem
            .space
            .free()
            .iter()
            .copied()
            .filter(|&index| problem.basis.collinear[index])
            .collect();
        for &index in &problem.collinear {
            let _ = problem
                .space
                .restrict(Linear::fixing(index, 0.0, count), |_| 1.0);
        }
        problem
    }

    /// Adds a restriction on the user's parameters, which takes away one coordinate.
    pub(crate) fn restrict(&mut self, linear: &Linear) -> Result<(), Dependent> {
        let (basis, mut linear) = (&self.basis, linear.clone());
        basis.function_to_working(&mut linear.multiples);
        self.space.restrict(linear, |index| {
            if basis.collinear[index] {
                0.0
            } else {
                basis.gram[(index, index)].sqrt()
            }
        })
    }

    /// The same problem over a changed copy of the working likelihood's sample.
    pub(crate) fn over(&self, sample: Sample<'a>) -> Self {
        Self {
            working: self.working.over(sample),
            ..self.clone()
        }
    }

    /// The working parameters of a predictor, but for its intercept.
    pub(super) fn slopes_of(&self, predictor: usize) -> Vec<usize> {
        let sample = self.working.sample();
        let mut slopes = sample.parameters_of(predictor);
        slopes.retain(|&own| sample.intercept_of(predictor) != Some(own));
        slopes
    }

    /// The column that a working parameter multiplies in a predictor.
    pub(super) fn column_of(&self, predictor: usize, parameter: usize) -> Vec<f64> {
        let (sample, graph) = (self.working.sample().without_offsets(), Graph::new());
        let value = sample.row(&graph).all_predictors()[predictor];
        (sample.evaluate(&[value], &unit(parameter, sample.parameters()))).remove(0)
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
            directions
                .col_as_slice_mut(column)
                .copy_from_slice(&direction);
        }
        directions
    }

    /// A root of the coordinates' covariance as one of the user's parameters'.
    pub(super) fn root_for_user(&self, root: Root) -> Root {
        let leading = self.space.leading();
        let moved = |coordinate: usize| {
            Some(self.space.free()[coordinate])
                .filter(|&own| !leading[own] && !self.basis.is_replaced(own))
        };
        root.mapped(|steps| self.directions(steps), moved)
    }

    /// The value and gradient, with the sum of the outer products of the rows' scores.
    pub(super) fn score_products(&self, coordinates: &[f64]) -> Curvature<Symmetric> {
        let (kernel, at) = (
            self.working.outer_product_kernel(),
            self.space.point(coordinates),
        );
        self.reduce(compact::total(self.working.sample(), kernel, &at))
    }

    fn totals(&self, coordinates: &[f64], order: Order) -> Totals {
        self.working
            .evaluate_without_constant(&self.space.point(coordinates), order)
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
        self.reduce(self.totals(coordinates, Order::Hessian))
    }

    fn compact_curvature(&self, coordinates: &[f64]) -> Curvature<Symmetric> {
        let (kernel, at) = (
            self.working.kernel(Order::Hessian),
            self.space.point(coordinates),
        );
        self.reduce(compact::total(self.working.sample(), kernel, &at))
    }

    fn outer_product(&self, coordinates: &[f64]) -> Option<Curvature> {
        let mut curvature = self.score_products(coordinates).convert::<Mat<f64>>();
        curvature.hessian *= faer::Scale(-1.0);
        Some(curvature)
    }
}

impl Estimate {
    /// The problem that this estimate solves, for refits near it. Its coordinates at the estimate
    /// are `problem.coordinates(self.values())`. It is the limiting problem if the estimate is a
    /// limit, whether or not the likelihood is the [limiting](Self::limiting) one already.
    pub(crate) fn problem<'a>(&self, likelihood: &Likelihood<'a>) -> Result<Problem<'a>, Error> {
        // Refits start close to their goal, so a pilot would only lead them away.
        let problem = Problem::without_pilot(&self.limiting(likelihood), &self.constraints)?;
        Ok(match self.limit_for(likelihood.sample()) {
            Some(limit) => limit.pinned(problem),
            None => problem,
        })
    }
}
