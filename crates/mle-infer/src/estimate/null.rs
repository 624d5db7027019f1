//! The log-likelihood of the model with intercepts alone.

use mle_dist::{Likelihood, Start};
use mle_expr::Graph;
use mle_optim::{Newton, Objective, Optimizer, Outcome, Search};

use super::climb::Summit;
use super::problem::Problem;
use crate::{Estimate, Estimator};

/// Below this many rows, a null model that may have several maxima gets a search for them.
const SEARCHED_ROWS: usize = 16_384;

impl Estimate {
    /// The highest log-likelihood of the [null model](Likelihood::null_model) of the likelihood that
    /// this estimate came from, if it has one.
    pub fn null_loglik(&self, likelihood: &Likelihood<'_>) -> Option<f64> {
        self.loglik()?;
        let (null, sample) = (likelihood.null_model(), likelihood.sample());
        if null.parameters() == likelihood.parameters() && self.df() == null.parameters().len() {
            return self.loglik();
        }
        // Newton's method alone can stop at a stationary point, as at a correlation of zero.
        let has_looks = null.equations().iter().any(|own| !own.looks.is_empty());
        if has_looks
            && sample.rows() < SEARCHED_ROWS
            && let Ok(estimate) = Estimator::new().maximize(&null)
        {
            return estimate.loglik();
        }
        let mut problem = Problem::new(&null, &[]).ok()?;
        let stride = std::mem::replace(&mut problem.pilot_stride, 1);
        let graph = Graph::new();
        let mut rules = likelihood
            .family()
            .start(&problem.working.sample().row(&graph));
        if rules.is_empty() {
            // With no rule to go by, each predictor's fitted average is the nearest known point.
            let some = sample.thinned(stride);
            let total = |value| some.sum(value, self.values());
            let row = sample.row(&graph);
            rules = row
                .all_predictors()
                .iter()
                .map(|&predictor| Start::At(total(predictor) / total(graph.constant(1.0))))
                .collect();
        }
        // Only the value is wanted. The last step's predicted gain gives it to about twelve digits.
        let tolerance = 1e-8 * sample.rows() as f64;
        let newton = |problem: &Problem<'_>, start| {
            Newton::default()
                .maximize(
                    problem,
                    &Search::from(start).tolerance(tolerance).max_iterations(200),
                )
                .ok()
        };
        // On all the rows many families' starts are exact. The pilot improves on the others.
        let mut start = problem.start_from(&rules, &graph);
        if stride > 1 {
            let pilot = problem.over(problem.working.sample().thinned(stride));
            let noise = 10.0 + 2.0 * start.len() as f64;
            let gains = |outcome: &Outcome| {
                outcome.stop.is_converged() && outcome.value > pilot.value(&start) + noise
            };
            start = newton(&pilot, start.clone())
                .filter(gains)
                .map_or(start, |outcome| outcome.point);
        }
        let outcome = newton(&problem, start).filter(|outcome| outcome.stop.is_converged())?;
        Some(
            Summit::reached_by(&outcome, tolerance).map_or(outcome.value, |summit| summit.value)
                + null.constant(),
        )
    }
}
