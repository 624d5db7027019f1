//! Heckman's two-step estimator: a probit of selection, then least squares with its Mills ratio.
//!
//! The steps are solved as one system of estimating equations, whose sandwich is Heckman's
//! corrected covariance and also gives the errors of sigma and rho. Until the end, the model's
//! predictors `log_sigma` and `atanh_rho` hold `sigma^2` and the ratio's coefficient `rho sigma`.

use faer::Mat;
use faer::linalg::solvers::Solve;
use mle_dist::{Equation, Family, Order, Role, Row, Sample, Shape};
use mle_expr::{Expr, Graph};

use mle_optim::linalg::Cholesky;

use super::RowSum;
use crate::estimate::problem::Problem;
use crate::likelihood::{LogLikelihood, Shared};
use crate::variance::root::Root;
use crate::variance::sandwich::{filling, root_of};
use crate::{Clusters, Error, Estimate, Estimator, NoEstimate, Omission, SpecError, Status, Vcov};

const MEAN: usize = 0;
const VARIANCE: usize = 1;
const MILLS: usize = 2;
const INDEX: usize = 3;

/// The stage at which each predictor is solved for. None depends on a later one.
const STAGE: [u8; 4] = [1, 2, 1, 0];

/// One row's share of the estimating equations.
struct Moments<'g> {
    selected: Expr<'g>,
    predictors: [Expr<'g>; 4],
    /// The inverse Mills ratio.
    ratio: Expr<'g>,
    residual: Expr<'g>,
    probit: Expr<'g>,
}

impl<'g> Moments<'g> {
    fn of(row: &Row<'g>) -> Self {
        let predictors = row.predictors();
        let (selected, index) = (
            row.column(&Role::Selected).unwrap_or(row.constant(1.0)),
            predictors[INDEX],
        );
        let ratio = index.inverse_mills();
        Self {
            selected,
            predictors,
            ratio,
            residual: row.response() - predictors[MEAN] - predictors[MILLS] * ratio,
            probit: selected.select(index, -index).log_pnorm(),
        }
    }

    /// What selection adds to this cumulant of the residual, from the second on.
    fn cumulant(&self, order: u8) -> Expr<'g> {
        let slope = (1..order).fold(self.ratio, |f, _| f.derivative(self.predictors[INDEX]));
        self.predictors[MILLS].pow(f64::from(order)) * slope
    }

    fn variance(&self) -> Expr<'g> {
        self.predictors[VARIANCE] + self.cumulant(2)
    }

    /// The second step's regressor in a predictor, apart from the predictor's own columns.
    fn regressor(&self, predictor: usize) -> Expr<'g> {
        if predictor == MILLS {
            self.ratio
        } else {
            self.ratio.graph().constant(1.0)
        }
    }

    /// The function whose sum against a predictor's columns is zero at the estimate.
    fn equation(&self, predictor: usize) -> Expr<'g> {
        let value = match predictor {
            INDEX => return self.probit.derivative(self.predictors[INDEX]),
            VARIANCE => self.residual.square() - self.variance(),
            _ => self.regressor(predictor) * self.residual,
        };
        self.selected.select(value, 0.0)
    }

    /// Minus the derivative of one predictor's equation by another of the same or an earlier
    /// stage, without the terms in the residual, whose mean is zero.
    fn sensitivity(&self, a: usize, b: usize) -> Expr<'g> {
        let (of, by) = if STAGE[a] >= STAGE[b] {
            (a, self.predictors[b])
        } else {
            (b, self.predictors[a])
        };
        let value = match of {
            INDEX => return -self.equation(INDEX).derivative(by),
            VARIANCE => self.variance().derivative(by),
            _ => -self.regressor(of) * self.residual.derivative(by),
        };
        self.selected.select(value, 0.0)
    }

    /// The covariance of two predictors' equations if the model is right, for `a <= b`.
    fn covariance(&self, a: usize, b: usize) -> Expr<'g> {
        let value = match (a, b) {
            (INDEX, INDEX) => return self.sensitivity(INDEX, INDEX),
            (_, INDEX) => self.ratio.graph().constant(0.0),
            (VARIANCE, VARIANCE) => self.cumulant(4) + 2.0 * self.variance().square(),
            (VARIANCE, other) | (other, VARIANCE) => self.regressor(other) * self.cumulant(3),
            _ => self.regressor(a) * self.regressor(b) * self.variance(),
        };
        self.selected.select(value, 0.0)
    }
}

/// A stand-in family whose scores are the estimating equations, so that the robust and clustered
/// fillings are those of any other model.
struct Scores;

impl Family for Scores {
    fn name(&self) -> &str {
        "two-step"
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        mle_dist::families::Heckman.equations(shape)
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let moments = Moments::of(row);
        row.graph()
            .sum((0..4).map(|own| moments.equation(own).frozen() * moments.predictors[own]))
    }
}

impl Estimator {
    /// Estimates a [selection model](mle_dist::families::Heckman) in Heckman's two steps, with
    /// corrected standard errors. The result has no log-likelihood.
    pub fn two_step(self) -> Self {
        Self {
            two_step: true,
            ..self
        }
    }

    /// The parameters of `log_sigma` and `atanh_rho`, if the model allows two steps.
    fn check_two_step(sample: &Sample<'_>) -> Result<[usize; 2], SpecError> {
        let scalar = |predictor| {
            let alone =
                sample.parameters_of(predictor).len() == 1 && sample.offset_of(predictor).is_none();
            sample.intercept_of(predictor).filter(|_| alone)
        };
        if !sample.shape().has(&Role::Selected) || sample.predictors() != STAGE.len() {
            return Err(SpecError::TwoStepFamily);
        }
        let scalars = scalar(VARIANCE).zip(scalar(MILLS));
        scalars.map(Into::into).ok_or(SpecError::TwoStepParts)
    }

    pub(crate) fn in_two_steps(
        &self,
        likelihood: &Shared<'_>,
        clusters: &[Clusters],
    ) -> Result<Estimate, Error> {
        let rows = likelihood.row_sum().ok_or(SpecError::TwoStepFamily)?;
        let [variance, mills] = Self::check_two_step(rows.pattern())?;
        let mut covariance = self.choose_covariance(rows.rows.count(), clusters)?;
        covariance.two_step = true;
        // With no correlation the likelihood falls apart into the probit and plain least squares.
        let uncorrelated = format!("{} = 0", likelihood.parameters()[mills]);
        let mut estimate = Estimator::new()
            .weighting(self.weighting)
            .constrain(uncorrelated)
            .vcov(covariance.method)
            .maximize_clustered(likelihood, clusters)?;
        let is_limit =
            |status: &Status| matches!(status, Status::Omitted(why) if *why != Omission::Collinear);
        if let Some(position) = estimate.status.iter().position(is_limit) {
            let term = crate::names::short_name(&estimate.parameters, position);
            return Err(NoEstimate::NoFirstStep { term }.into());
        }

        let problem = Problem::new(likelihood, &[])?;
        let model = problem
            .working
            .row_sum()
            .unwrap_or(rows)
            .with_family(Scores);
        let mut at = problem.space.point(&problem.coordinates(&estimate.values));
        second_step(&problem, &model, &mut at, variance)?;
        let (sigma, rho) = (at[variance].sqrt(), at[mills] / at[variance].sqrt());
        if rho.is_nan() || rho.abs() >= 1.0 {
            return Err(NoEstimate::ImpossibleRho { rho }.into());
        }

        let filling = match covariance.method {
            Vcov::Robust => filling(&model, &at, clusters)?,
            _ => sum_of_pairs(&model, &at, |moments, a, b| moments.covariance(a, b))?,
        };
        let filling = problem.space.hessian(filling);
        let spread: Vec<_> = filling
            .diagonal()
            .column_vector()
            .iter()
            .map(|square| square.sqrt())
            .collect();
        let size = spread.len();
        let correlation =
            Mat::from_fn(size, size, |i, j| filling[(i, j)] / (spread[i] * spread[j]));
        let root = root_of(&correlation, &mut estimate.warnings)?;
        let (stages, sensitivity) = (
            stages(&problem, &model),
            sensitivity(&problem, &model, &at)?,
        );
        let bread = Mat::from_fn(size, size, |i, j| {
            if stages[i] >= stages[j] {
                sensitivity[(i, j)] / spread[i]
            } else {
                0.0
            }
        });
        let mut root = problem.directions(&bread.partial_piv_lu().solve(&root));
        if !root.is_all_finite() {
            return Err(NoEstimate::SingularScores.into());
        }

        estimate.values = problem.parameters(&problem.space.coordinates(&at));
        (estimate.values[variance], estimate.values[mills]) = (sigma.ln(), rho.atanh());
        for column in 0..size {
            let log_sigma = root[(variance, column)] / (2.0 * sigma * sigma);
            root[(variance, column)] = log_sigma;
            root[(mills, column)] =
                (root[(mills, column)] / sigma - rho * log_sigma) / (1.0 - rho * rho);
        }
        for &omitted in &problem.collinear {
            estimate.values[omitted] = 0.0;
            root.row_mut(omitted).fill(0.0);
        }
        estimate.status[mills] = Status::Estimated;
        estimate.constraints.clear();
        Ok(Estimate {
            limit: None,
            searched: None,
            other_maxima: Vec::new(),
            sets: Vec::new(),
            tally: Default::default(),
            root: Root::Dense(root),
            covariance,
            loglik: None,
            is_penalised: false,
            df: size,
            ..estimate
        })
    }
}

/// The stage of each coordinate.
fn stages(problem: &Problem<'_>, model: &RowSum<'_>) -> Vec<u8> {
    let sample = model.pattern();
    let mut by_parameter = vec![0; sample.parameters()];
    for (predictor, stage) in STAGE.into_iter().enumerate() {
        sample
            .parameters_of(predictor)
            .into_iter()
            .for_each(|parameter| by_parameter[parameter] = stage);
    }
    problem
        .space
        .free()
        .iter()
        .map(|&parameter| by_parameter[parameter])
        .collect()
}

/// The sum over the rows of a function of two predictors, times the products of their columns.
fn sum_of_pairs(
    model: &RowSum<'_>,
    at: &[f64],
    part: impl for<'g> Fn(&Moments<'g>, usize, usize) -> Expr<'g>,
) -> Result<Mat<f64>, Error> {
    let (sample, graph) = (model.pattern(), Graph::new());
    let (moments, zero) = (Moments::of(&sample.row(&graph)), graph.constant(0.0));
    let kernel =
        sample.kernel_of_parts(zero, Order::Hessian, |_| zero, |a, b| part(&moments, a, b));
    Ok(model.rows.total(&kernel, at)?.hessian)
}

/// The sensitivities by the coordinates, mirrored into the places where the true ones are zero.
fn sensitivity(problem: &Problem<'_>, model: &RowSum<'_>, at: &[f64]) -> Result<Mat<f64>, Error> {
    let sums = sum_of_pairs(model, at, |moments, a, b| moments.sensitivity(a, b))?;
    Ok(problem.space.hessian(sums))
}

/// Moves the working parameters to the least-squares fit with the Mills ratio, and to its variance.
fn second_step(
    problem: &Problem<'_>,
    model: &RowSum<'_>,
    at: &mut Vec<f64>,
    variance: usize,
) -> Result<(), Error> {
    let (stages, all) = (stages(problem, model), sensitivity(problem, model, at)?);
    let own: Vec<_> = (0..stages.len())
        .filter(|&index| stages[index] == STAGE[MEAN])
        .collect();
    let products =
        Cholesky::new(Mat::from_fn(own.len(), own.len(), |i, j| all[(own[i], own[j])]).as_ref())
            .filter(|factor| factor.smallest_pivot() > 1e-12)
            .ok_or(NoEstimate::CollinearMills)?;
    let sums = |at: &[f64]| {
        model
            .evaluate(at, Order::Gradient)
            .map(|sums| sums.gradient)
    };
    // A second round wins back the digits that a nearly collinear ratio costs the first.
    for _ in 0..2 {
        let (mut coordinates, sums) = (
            problem.space.coordinates(at),
            problem.space.gradient(&sums(at)?),
        );
        let step = products.solve(&own.iter().map(|&index| sums[index]).collect::<Vec<_>>());
        own.iter()
            .zip(step)
            .for_each(|(&index, step)| coordinates[index] += step);
        *at = problem.space.point(&coordinates);
    }
    at[variance] = 0.0;
    let (sample, graph) = (model.pattern(), Graph::new());
    at[variance] = sums(at)?[variance]
        / model
            .rows
            .sum(Moments::of(&sample.row(&graph)).selected, at)?;
    Ok(())
}
