//! The log-likelihood of the model with intercepts alone.

use mle_dist::{Likelihood, Start};
use mle_expr::Graph;
use mle_optim::{Newton, Objective, Search};

use super::climb::Summit;
use super::compact::Outcome;
use super::plan::Plan;
use super::problem::Problem;
use crate::{Estimate, Estimator};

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
        // Only the value is wanted. The last step's predicted gain gives it to about twelve digits.
        let tolerance = 1e-8 * likelihood.sample().rows() as f64;
        // Newton's method alone can stop at a stationary point, as at a correlation of zero.
        let has_looks = null.equations().iter().any(|own| !own.looks.is_empty());
        let searched = || {
            by_histogram(&null, tolerance)
                .or_else(|| Estimator::new().maximize(&null).ok()?.loglik())
        };
        if has_looks && let Some(loglik) = searched() {
            return Some(loglik);
        }

        let (graph, mut problem) = (Graph::new(), Problem::new(&null, &[]).ok()?);
        let stride = std::mem::replace(&mut problem.pilot_stride, 1);
        let mut rules = null.family().start(&problem.working.sample().row(&graph));
        if rules.is_empty() {
            rules = (self.average_predictors(likelihood).into_iter())
                .map(Start::At)
                .collect();
        }
        let outcome = climb(
            &problem,
            problem.start_from(&rules, &graph),
            stride,
            tolerance,
        )?;
        let summit = Summit::reached_by(&outcome, tolerance);
        Some(summit.map_or(outcome.value, |summit| summit.value) + null.constant())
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

/// The highest maximum of a histogram of the rows, taken to the top of the rows themselves.
fn by_histogram(null: &Likelihood<'_>, tolerance: f64) -> Option<f64> {
    let near = Estimator::new().maximize(&null.binned()?).ok();
    let near = near.filter(|estimate| !estimate.is_limit())?;
    let problem = Problem::new(null, &[]).ok()?;
    let outcome = climb(&problem, problem.coordinates(near.values()), 1, tolerance)?;
    Some(Summit::reached_by(&outcome, tolerance)?.value + null.constant())
}

/// Newton's method, if it comes to rest. On all the rows many families' starts are exact, and one
/// in `stride` blocks improves on the others.
fn climb(problem: &Problem<'_>, start: Vec<f64>, stride: usize, tolerance: f64) -> Option<Outcome> {
    let newton = |problem: &Problem<'_>, start| {
        let search = Search::from(start).tolerance(tolerance).max_iterations(200);
        let outcome = Newton::default().maximize_compact(problem, &search).ok();
        outcome.filter(|outcome| outcome.stop.is_converged())
    };
    if stride > 1 {
        let pilot = problem.over(problem.working.sample().thinned(stride));
        let noise = 10.0 + 2.0 * start.len() as f64;
        let gains = |outcome: &Outcome| outcome.value > pilot.value(&start) + noise;
        let near = newton(&pilot, start.clone()).filter(gains);
        let end = near.and_then(|near| newton(problem, near.point));
        // A long way from the pilot's top shows that it was no guide.
        if let Some(end) = end.filter(|end| end.iterations <= 3) {
            return Some(end);
        }
    }
    newton(problem, start)
}
