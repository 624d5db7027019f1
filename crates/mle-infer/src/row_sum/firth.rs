//! Firth's estimate of a binary model: the maximum of the log-likelihood plus half the
//! log-determinant of the expected information. It is finite even under complete separation.

use faer::Mat;
use mle_dist::{Kernel, Likelihood, Order, ResponseKind, Role, Row, Sample, Shape};
use mle_expr::{Expr, Graph};
use mle_optim::linalg::Cholesky;
use mle_optim::{Bfgs, Curvature, Objective, Optimizer, Search, Slope};

use crate::estimate::newton::{Maximum, TOLERANCE};
use crate::estimate::problem::Problem;
use crate::estimate::search::{Found, Solution};
use crate::estimate::space::Linear;
use crate::likelihood::Shared;
use crate::{Error, Estimator, Family, NoEstimate, SpecError};

/// The search restarts from the information at its latest point after each of these many steps.
const ROUNDS: [usize; 6] = [4, 16, 32, 64, 256, 1024];

impl Estimator {
    /// The maximum with Firth's penalty, which is always finite and has a search of its own.
    pub(crate) fn penalised<'a>(
        &self,
        likelihood: &Shared<'a>,
        constraints: &[Linear],
    ) -> Result<Found<'a>, Error> {
        let problem = Problem::new(likelihood, constraints)?;
        let maximum = self.penalised_maximum(&problem, self.first_start(&problem)?)?;
        Ok(Found {
            solution: Solution::ordinary(problem.clone(), maximum),
            problem,
            searched: None,
            other_maxima: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// The maximum of the penalised likelihood. Its value and its information are those of the
    /// likelihood alone at that point.
    fn penalised_maximum(
        &self,
        problem: &Problem<'_>,
        mut point: Vec<f64>,
    ) -> Result<Maximum, Error> {
        let penalised = Penalised::new(problem)?;
        let mut iterations = 0;
        for steps in ROUNDS {
            let factor = penalised.information(&point).ok_or(NoEstimate::BadStart)?;
            let search = Search::from(point)
                .tolerance(1e-5 * TOLERANCE)
                .max_iterations(steps);
            let mut outcome = Bfgs::from_factor(factor)
                .maximize(&penalised, &search)
                .map_err(|_| NoEstimate::BadStart)?;
            iterations += outcome.iterations;
            point = outcome.point.clone();
            if outcome.iterations < steps || outcome.stop.is_converged() {
                outcome.iterations = iterations;
                let outcome = outcome.with_curvature(Some(Curvature {
                    gradient: penalised.slope(&point).gradient,
                    ..problem.compact_curvature(&point)
                }));
                if let Some(maximum) = Maximum::reached_by(&outcome, TOLERANCE) {
                    return Ok(maximum);
                }
            }
        }
        Err(NoEstimate::NotConverged { iterations }.into())
    }
}

pub(super) struct Penalised<'p, 'a> {
    problem: &'p Problem<'a>,
    likelihood: &'p Likelihood<'p>,
    information: Kernel,
}

impl<'p, 'a> Penalised<'p, 'a> {
    pub(super) fn new(problem: &'p Problem<'a>) -> Result<Self, SpecError> {
        let is_plain_binary = |own: &&Likelihood<'_>| {
            own.family().response() == ResponseKind::Binary && own.sample().predictors() == 1
        };
        let likelihood = problem
            .resident()
            .filter(is_plain_binary)
            .ok_or(SpecError::FirthFamily)?;
        let (family, sample) = (likelihood.family(), likelihood.sample());
        let graph = Graph::new();
        let (zero, one_trial) = (graph.constant(0.0), one_trial());
        let weight = row_information(&**family, &sample.row(&graph), &one_trial);
        Ok(Self {
            problem,
            information: sample.kernel_of_parts(zero, Order::Hessian, |_| zero, |_, _| weight),
            likelihood,
        })
    }

    fn sample(&self) -> &Sample<'p> {
        self.likelihood.sample()
    }

    /// The factor of the expected information about the coordinates.
    fn information(&self, coordinates: &[f64]) -> Option<Cholesky> {
        let space = &self.problem.space;
        let totals = (self.sample()).total(&self.information, &space.point(coordinates));
        Cholesky::new(space.hessian(totals.hessian).as_ref())
    }

    /// The gradient of the penalty alone.
    pub(super) fn slope_of_penalty(&self, coordinates: &[f64]) -> Vec<f64> {
        let slope = |factor| self.slope_of_log_determinant(coordinates, &factor);
        let twice = self
            .information(coordinates)
            .map_or(vec![f64::NAN; coordinates.len()], slope);
        twice.into_iter().map(|own| 0.5 * own).collect()
    }

    /// The gradient of the log-determinant: each row's information changes it in proportion to
    /// the variance of that row's predictor.
    fn slope_of_log_determinant(&self, coordinates: &[f64], information: &Cholesky) -> Vec<f64> {
        let (space, graph) = (&self.problem.space, Graph::new());
        let (at, inverse_root) = (space.point(coordinates), information.inverse_root());
        let columns: Vec<_> = (0..coordinates.len())
            .map(|column| space.direction(inverse_root.col_as_slice(column)))
            .collect();
        let root = Mat::from_fn(at.len(), columns.len(), |i, j| columns[j][i]);
        let errors = (self.sample()).std_errors(graph.input(0), &at, root.as_ref());

        let role = Role::scratch("Firth", 0);
        let (sample, one_trial) = (
            self.sample().clone().with_column(role.clone(), errors),
            one_trial(),
        );
        let row = sample.row(&graph);
        let variance = row.column(&role).expect("it was just added").square();
        let weight = row_information(&**self.likelihood.family(), &row, &one_trial);
        let kernel = sample.kernel(variance * weight, Order::Gradient);
        space.gradient(&sample.total(&kernel, &at).gradient)
    }
}

impl Objective for Penalised<'_, '_> {
    fn dimension(&self) -> usize {
        self.problem.dimension()
    }

    fn value(&self, coordinates: &[f64]) -> f64 {
        self.information(coordinates).map_or(f64::NAN, |factor| {
            self.problem.value(coordinates) + 0.5 * factor.log_determinant()
        })
    }

    fn slope(&self, coordinates: &[f64]) -> Slope {
        let mut slope = self.problem.slope(coordinates);
        match self.information(coordinates) {
            None => slope.value = f64::NAN,
            Some(factor) => {
                slope.value += 0.5 * factor.log_determinant();
                let penalty = self.slope_of_log_determinant(coordinates, &factor);
                for (total, penalty) in slope.gradient.iter_mut().zip(penalty) {
                    *total += 0.5 * penalty;
                }
            }
        }
        slope
    }
}

fn one_trial() -> Shape {
    let mut shape = Shape::default();
    shape.roles = vec![Role::Response];
    shape
}

/// The expected square of a row's score by its predictor.
fn row_information<'g>(family: &dyn Family, row: &Row<'g>, one_trial: &'g Shape) -> Expr<'g> {
    let (graph, [predictor]) = (row.graph(), row.predictors());
    let trial = Row::new(graph, one_trial, 1);
    let outcomes = [0.0, 1.0].map(|y| {
        let log = family.log_density(&trial.with_response(graph.constant(y)));
        // The score of an outcome whose probability has underflowed may have overflowed.
        let term = log.exp() * log.derivative(predictor).square();
        log.gt(f64::MIN_POSITIVE.ln()).select(term, 0.0)
    });
    row.column(&Role::Trials).unwrap_or(graph.constant(1.0)) * graph.sum(outcomes)
}
