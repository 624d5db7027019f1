//! The log-likelihood of the model with intercepts alone.

use mle_dist::{Likelihood, Start};
use mle_expr::Graph;
use mle_optim::{Newton, Objective, Search};

use super::climb::Summit;
use super::compact::Outcome;
use super::plan::Plan;
use super::problem::Problem;
use crate::{Estimate, Estimator};

/// From this many rows on, a start from the moments is near the highest.
const STEADY_MOMENTS: usize = 4096;

impl Estimate {
    /// The highest log-likelihood of the [null model](Likelihood::null_model) of the likelihood that
    /// this estimate came from, if it has one.
    pub fn null_loglik(&self, likelihood: &Likelihood<'_>) -> Option<f64> {
        self.loglik()?;
        let null = likelihood.null_model();
        if null.parameters() == likelihood.parameters() && self.df() == null.parameters().len() {
            return self.loglik();
        }
        (likelihood.sample()).among_threads(|| self.highest(likelihood, null))
    }

    fn highest(&self, likelihood: &Likelihood<'_>, null: Likelihood<'_>) -> Option<f64> {
        let null = null.tallied().unwrap_or(null);
        let (graph, rows) = (Graph::new(), null.sample().rows());
        let by_moments = (rows >= STEADY_MOMENTS)
            .then(|| start_by_moments(&null))
            .flatten();
        // Newton's method alone can stop at a stationary point, as at a correlation of zero.
        let has_looks = null.equations().iter().any(|own| !own.looks.is_empty());
        let search = || has_looks.then(|| Estimator::new().maximize(&null).ok()?.loglik())?;
        let searches_first = by_moments.is_none();
        if searches_first && let Some(loglik) = search() {
            return Some(loglik);
        }

        let mut problem = Problem::new(&null, &[]).ok()?;
        let mut stride = std::mem::replace(&mut problem.pilot_stride, 1);
        let mut rules = null.family().start(&problem.working.sample().row(&graph));
        if let Some(levels) = by_moments {
            (rules, stride) = (levels.into_iter().map(Start::At).collect(), 1);
        } else if rules.is_empty() {
            rules = self
                .average_predictors(likelihood)
                .into_iter()
                .map(Start::At)
                .collect();
        }
        // Only the value is wanted. The last step's predicted gain gives it to about twelve digits.
        let tolerance = 1e-8 * likelihood.sample().rows() as f64;
        let outcome = climb(
            &problem,
            problem.start_from(&rules, &graph),
            stride,
            tolerance,
        );
        match outcome
            .as_ref()
            .and_then(|end| Summit::reached_by(end, tolerance))
        {
            Some(summit) => Some(summit.value + null.constant()),
            None => (!searches_first)
                .then(search)
                .flatten()
                .or_else(|| Some(outcome?.value + null.constant())),
        }
    }

    /// Each predictor's fitted average. With no rule for a start, that is the nearest known point.
    fn average_predictors(&self, likelihood: &Likelihood<'_>) -> Vec<f64> {
        let (graph, sample) = (Graph::new(), likelihood.sample());
        let some = sample.thinned(Plan::of(sample).first_stride().unwrap_or(1));
        let row = sample.row(&graph);
        let averages = row.all_predictors().iter().map(|&predictor| {
            let [sum, count] = some.sum_each([predictor, graph.constant(1.0)], self.values());
            sum / count
        });
        averages.collect()
    }
}

fn start_by_moments(null: &Likelihood<'_>) -> Option<Vec<f64>> {
    let (graph, sample) = (Graph::new(), null.sample());
    if (0..sample.predictors()).any(|predictor| sample.offset_of(predictor).is_some()) {
        return None;
    }
    let average = |value| {
        let [sum, count] = sample.sum_each([value, graph.constant(1.0)], &[]);
        sum / count
    };
    let levels = (null.family()).start_by_moments(&sample.row(&graph), &average);
    levels.filter(|levels| levels.iter().all(|level| level.is_finite()))
}

/// Newton's method, if it comes to rest. On all the rows many families' starts are exact, and one
/// in `stride` blocks improves on the others.
fn climb(
    problem: &Problem<'_>,
    mut start: Vec<f64>,
    stride: usize,
    tolerance: f64,
) -> Option<Outcome> {
    let newton = |problem: &Problem<'_>, start| {
        let search = Search::from(start).tolerance(tolerance).max_iterations(200);
        let outcome = Newton::default().maximize_compact(problem, &search).ok();
        outcome.filter(|outcome| outcome.stop.is_converged())
    };
    if stride > 1 {
        let pilot = problem.over(problem.working.sample().thinned(stride));
        let noise = 10.0 + 2.0 * start.len() as f64;
        let gains = |outcome: &Outcome| outcome.value > pilot.value(&start) + noise;
        start = newton(&pilot, start.clone())
            .filter(gains)
            .map_or(start, |outcome| outcome.point);
    }
    newton(problem, start)
}
