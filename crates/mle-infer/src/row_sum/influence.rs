//! How much each observation moves the estimates: leverage, Cook's distance and DFBETAS.
//!
//! Leaving a row out is one Newton step from the maximum, which is exact for a linear regression.

use faer::Mat;
use faer::linalg::solvers::Solve;
use mle_dist::{Expr, Graph, INTERCEPT, Likelihood, Order, Regressors};
use mle_optim::Objective;
use mle_optim::linalg::Cholesky;
use serde::Serialize;

use crate::estimate::estimator::matrices;
use crate::names::short_name;
use crate::variance::root::Root;
use crate::{Error, Fit, Status, Weighting};

/// The rows that are listed.
const LISTED: usize = 5;
/// The work grows with the square of the predictors, and with the rows times the square of the parameters.
const MOST_PREDICTORS: usize = 12;

/// How much each observation moves the coefficients of the equations that have regressors.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Influence {
    /// Each observation's share of the information. In a linear regression they sum to the coefficients.
    #[serde(skip)]
    pub leverages: Vec<f64>,
    /// Cook's distance of each; NaN for one that alone determines a coefficient.
    #[serde(skip)]
    pub distances: Vec<f64>,
    /// The mean leverage.
    pub mean_leverage: f64,
    /// The rows with the greatest distances, from the greatest.
    pub rows: Vec<InfluentialRow>,
}

/// One row's influence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InfluentialRow {
    /// Its number among the data rows of its file, from 1; for a chooser, that of the first.
    pub row: usize,
    /// Its leverage.
    pub leverage: f64,
    /// Cook's distance.
    pub cooks_distance: f64,
    /// The coefficient that it moves most.
    pub term: String,
    /// That coefficient with the row less that without, in model-based standard errors.
    pub dfbetas: f64,
}

/// The score and the information of each row by some of its predictors, and their covariance.
struct Moments {
    predictors: Vec<usize>,
    scores: Vec<Vec<f64>>,
    information: Vec<Vec<f64>>,
    covariance: Vec<Vec<f64>>,
}

impl Moments {
    fn of(
        likelihood: &Likelihood<'_>,
        at: &[f64],
        root: &Root,
        predictors: Vec<usize>,
        is_weighted: bool,
    ) -> Self {
        let (sample, graph) = (likelihood.sample(), Graph::new());
        let row = sample.row(&graph);
        let inputs = Vec::from_iter(predictors.iter().map(|&own| row.all_predictors()[own]));
        let density = likelihood.family().log_density(&row);
        let scores = Vec::from_iter(inputs.iter().map(|&by| density.derivative(by)));
        let curvatures = scores
            .iter()
            .flat_map(|&score| inputs.iter().map(move |&by| -score.derivative(by)));
        let mut information = sample.evaluate(
            &Vec::from_iter(curvatures.chain(scores.iter().copied())),
            at,
        );
        // Leaving out one of several identical observations leaves the others.
        if let Some(weights) = sample.weights().filter(|_| is_weighted) {
            let cells = information
                .iter_mut()
                .flat_map(|own| own.iter_mut().zip(weights.iter()));
            cells.for_each(|(cell, weight)| *cell *= weight);
        }
        let variance = |of: Expr<'_>| {
            Vec::from_iter(root.std_errors(sample, of, at).into_iter().map(|x| x * x))
        };
        let own = Vec::from_iter(inputs.iter().map(|&input| variance(input)));
        let mut covariance: Vec<Vec<f64>> = Vec::new();
        for (a, b) in (0..inputs.len()).flat_map(|a| (0..inputs.len()).map(move |b| (a, b))) {
            covariance.push(match a.cmp(&b) {
                std::cmp::Ordering::Equal => own[a].clone(),
                std::cmp::Ordering::Greater => covariance[b * inputs.len() + a].clone(),
                std::cmp::Ordering::Less => {
                    let both = variance(inputs[a] + inputs[b]).into_iter().enumerate();
                    both.map(|(row, both)| 0.5 * (both - own[a][row] - own[b][row]))
                        .collect()
                }
            });
        }
        let scores = information.split_off(covariance.len());
        Self {
            predictors,
            scores,
            information,
            covariance,
        }
    }

    /// A row's leverage, the squared length of the step that leaves it out, and its score as that step scales it.
    fn step(&self, row: usize) -> (f64, f64, Vec<f64>) {
        const ALONE: f64 = 1e-8;
        let count = self.predictors.len();
        if count == 1 {
            let (variance, leverage) = (
                self.covariance[0][row],
                self.covariance[0][row] * self.information[0][row],
            );
            let score = if 1.0 - leverage > ALONE {
                self.scores[0][row] / (1.0 - leverage)
            } else {
                f64::NAN
            };
            return (leverage, score * score * variance, vec![score]);
        }
        let matrix = |all: &[Vec<f64>]| Mat::from_fn(count, count, |a, b| all[a * count + b][row]);
        let covariance = matrix(&self.covariance);
        let hat = matrix(&self.information) * &covariance;
        let rest = Mat::<f64>::identity(count, count) - &hat;
        let score = match rest.determinant().abs() > ALONE {
            true => rest
                .partial_piv_lu()
                .solve(Mat::from_fn(count, 1, |a, _| self.scores[a][row])),
            false => Mat::full(count, 1, f64::NAN),
        };
        let length = (score.transpose() * &covariance * &score)[(0, 0)];
        (
            (0..count).map(|a| hat[(a, a)]).sum(),
            length,
            score.col_as_slice(0).to_vec(),
        )
    }
}

impl Fit {
    /// The influence of each observation, if the model's likelihood is an exact sum over them.
    pub fn influence(&self) -> Result<Option<Influence>, Error> {
        let (frame, likelihood) = (self.frame()?, self.likelihood()?);
        let (sample, equations) = (likelihood.sample(), likelihood.equations());
        let has_slopes = |equation: &usize| {
            let own = &equations[*equation];
            let mut terms = own
                .positions(&self.parameters)
                .map(|at| &self.parameters[at].term);
            !matches!(
                own.regressors,
                Regressors::CutPoints(_) | Regressors::Scalars(_)
            ) && (*equation == 0 || terms.any(|term| term != INTERCEPT))
        };
        let predictors = Vec::from_iter(
            (0..sample.predictors()).filter(|&own| has_slopes(&sample.equation_of(own))),
        );
        let positions = (0..equations.len())
            .filter(has_slopes)
            .flat_map(|own| equations[own].positions(&self.parameters));
        let positions =
            Vec::from_iter(positions.filter(|&own| self.status[own] == Status::Estimated));
        let is_plain = frame.has_independent_rows()
            && self.loglik.is_some()
            && !likelihood.family().is_simulated();
        let is_affordable = predictors.len() <= MOST_PREDICTORS
            && matrices(self.parameters.len(), 0)
                .require(String::new)
                .is_ok();
        if !is_plain || !is_affordable || positions.is_empty() {
            return Ok(None);
        }
        // Frequency weights are taken as they are, so that the information has the scale of the rows'.
        let problem = self.problem(&frame.log_likelihood(Weighting::Frequency)?)?;
        let hessian = problem
            .compact_curvature(&problem.coordinates(&self.values))
            .hessian;
        let Some(factor) = Cholesky::of_scaled(&hessian, -1.0) else {
            return Ok(None);
        };
        let root = problem.root_for_user(Root::of_inverse(&factor));
        let is_weighted = self.covariance.weighting == Weighting::Sampling;
        let moments = Moments::of(&likelihood, &self.values, &root, predictors, is_weighted);

        let weight = |row: usize| sample.weights().map_or(1.0, |all| all[row]);
        let total: f64 = (0..sample.rows()).map(weight).sum();
        // The scale of sampling weights is no part of a distance.
        let scale = if is_weighted {
            total / sample.rows() as f64
        } else {
            1.0
        };
        let steps = (0..sample.rows()).map(|row| moments.step(row));
        let (leverages, distances): (Vec<_>, Vec<_>) = steps
            .map(|own| (own.0, own.1 / (scale * positions.len() as f64)))
            .unzip();
        let mut order =
            Vec::from_iter((0..sample.rows()).filter(|&row| distances[row].is_finite()));
        order.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));

        let describe = |&row: &usize| {
            let (graph, score) = (Graph::new(), moments.step(row).2);
            let moved = graph.sum(
                moments
                    .predictors
                    .iter()
                    .zip(score)
                    .map(|(&own, score)| graph.input(own) * score),
            );
            let alone = Vec::from_iter((0..sample.rows()).map(|own| f64::from(own == row)));
            let alone = sample.clone().with_weights(Some(alone.into()));
            let gradient = alone
                .total(&alone.kernel(moved, Order::Gradient), &self.values)
                .gradient;
            let change = root.times(&root.spread_along(&gradient));
            let dfbetas = |at: usize| change[at] / (root.std_error(at) * scale.sqrt());
            let most = positions
                .iter()
                .copied()
                .max_by(|&a, &b| dfbetas(a).abs().total_cmp(&dfbetas(b).abs()))?;
            Some(InfluentialRow {
                row: frame.table.row_number(frame.table_row(row)),
                leverage: leverages[row],
                cooks_distance: distances[row],
                term: short_name(&self.parameters, most),
                dfbetas: dfbetas(most),
            })
        };
        let repeats = |row: usize| if is_weighted { 1.0 } else { weight(row) };
        let known = leverages.iter().enumerate().filter(|own| own.1.is_finite());
        Ok(Some(Influence {
            rows: order.iter().take(LISTED).filter_map(describe).collect(),
            mean_leverage: known.map(|(row, own)| repeats(row) * own).sum::<f64>()
                / self.nobs as f64,
            leverages,
            distances,
        }))
    }
}
