//! Large data: most of the work is done on a pilot, which is one in every so many blocks of rows.
//!
//! A pilot may lack the few rows that matter most. So it can only save time on the way to an
//! ordinary maximum: on any other outcome the caller starts again from all the rows.

use mle_expr::Graph;
use mle_optim::linalg::{Cholesky, dot};
use mle_optim::{Bfgs, Newton, Objective, Optimizer, Search, Step};

use super::climb::{PATIENCE, Pace, Summit, TOLERANCE};
use super::compact::Outcome;
use super::plan::{Plan, TOLERANCE_FOR_EACH_ROW};
use super::problem::Problem;

/// More Newton steps over all the rows than this show that the pilot was no guide.
const MOST_STEPS: usize = 8;
/// A smaller pivot shows that the pilot's basis does not suit the other rows.
const LEAST_PIVOT: f64 = 1e-8;
/// A predictor this many of the pilot's standard deviations from its mean is unlike any there.
const FAR_OUT: f64 = 10.0;

impl Problem<'_> {
    /// The same problem over the rows from which the basis and the starting values come.
    pub(crate) fn pilot(&self) -> Self {
        Self {
            pilot_stride: 1,
            ..self.over(self.working.sample().thinned(self.pilot_stride))
        }
    }

    /// The maximum, with Newton's steps over all the rows, if a pilot leads to a plainly ordinary one.
    pub(super) fn summit_by_pilot(&self, start: &[f64]) -> Option<(Summit, Vec<Step>)> {
        let (near, mut iterations) = self.approach(start)?;
        let mut newton = |start, tolerance| {
            let search = Search::from(start).tolerance(tolerance);
            let pace = Pace {
                damping: 0.0,
                patience: Some(PATIENCE),
            };
            let outcome = self.newton(search.max_iterations(MOST_STEPS), pace).ok()?;
            iterations += outcome.iterations;
            Some((Summit::reached_by(&outcome, tolerance)?, outcome))
        };
        let (mut summit, mut outcome) = newton(near, self.tolerance_for_all_rows())?;
        if !self.is_last_step_negligible(&outcome, &summit) {
            (summit, outcome) = newton(summit.coordinates, TOLERANCE)?;
            iterations += 1;
        }
        let is_plain = summit.information.smallest_pivot() > LEAST_PIVOT
            && !self.fits_exactly(&outcome)
            && self.looks_ordinary(&summit)
            && !(self.may_mislead() && self.has_rows_unlike_the_pilot(&summit));
        is_plain.then_some((
            Summit {
                iterations,
                ..summit
            },
            outcome.path,
        ))
    }

    /// Whether some row's predictor is far outside the range of the pilot's.
    fn has_rows_unlike_the_pilot(&self, summit: &Summit) -> bool {
        let (sample, graph) = (self.working.sample(), Graph::new());
        let (pilot, row) = (sample.thinned(self.pilot_stride), sample.row(&graph));
        let at = self.space.point(&summit.coordinates);
        let has_slopes = |&(index, _): &(usize, _)| !self.slopes_of(index).is_empty();
        let predictors = row.all_predictors().iter().enumerate().filter(has_slopes);
        let far_out = predictors.map(|(_, &predictor)| {
            let [sum, count] = pilot.sum_each([predictor, graph.constant(1.0)], &at);
            let square = (predictor - sum / count).square();
            square.gt(FAR_OUT * FAR_OUT * pilot.sum(square, &at) / count)
        });
        sample.sum(graph.sum(far_out), &at) != 0.0
    }

    /// A point at or near the top for a fraction of the cost, and the steps taken.
    ///
    /// The pilot gives a start and a Hessian that is good to a few per cent. With these, each cheap
    /// gradient pass over all rows gains about two digits, until one exact Hessian or two are enough.
    fn approach(&self, start: &[f64]) -> Option<(Vec<f64>, usize)> {
        let (sample, mut point, mut hessian) = (self.working.sample(), start.to_vec(), None);
        // A pilot's own sampling error is a unit of decrement for each parameter.
        let mut rough = 0.2 * self.dimension() as f64;
        let (plan, mut stride) = (Plan::of(sample), self.pilot_stride);
        for next in [stride].into_iter().chain(plan.second_stride(stride)) {
            stride = next;
            let pilot = (stride > 1).then(|| self.over(sample.thinned(stride)))?;
            let search = Search::from(point)
                .tolerance(rough)
                .max_iterations(30)
                .record_path(true);
            let outcome = Newton::default().maximize_compact(&pilot, &search).ok()?;
            point = Summit::reached_by(&outcome, rough)?.coordinates;
            let stray = self.strays(&outcome, &point);
            if !stray.is_empty() {
                // The pilot knows nothing of these, and so is no guide for gradient passes.
                stray.into_iter().for_each(|own| point[own] = start[own]);
                return Some((point, 0));
            }
            hessian = outcome.curvature.map(|at| at.hessian);
            if plan.is_dear() {
                rough *= 10.0 * stride as f64;
            }
        }
        let share = sample.thinned(stride).rows() as f64 / sample.rows() as f64;
        let guess = Cholesky::of_scaled(&hessian?, -share.recip())?;
        let search = Search::from(point)
            .tolerance(plan.handover(stride))
            .max_iterations(plan.most_passes());
        let bfgs = Bfgs::from_factor(guess).apply_last_step(true);
        let near = (bfgs
            .expecting(plan.shrinkage(stride))
            .maximize(self, &search))
        .ok()?;
        Some((near.point, near.iterations))
    }

    /// The coordinates that were running off when a pilot's climb ended, a step short of `top`. A
    /// rare column is often separated in its few rows there. Its steps then keep their length, and
    /// its rows come to weigh far less than those of the other columns.
    fn strays(&self, outcome: &Outcome, top: &[f64]) -> Vec<usize> {
        let (Some(at), [.., before, last]) = (&outcome.curvature, &outcome.path[..]) else {
            return Vec::new();
        };
        let (sample, gram) = (self.working.sample(), &self.basis.gram);
        let mut strays = Vec::new();
        for predictor in 0..sample.predictors() {
            let own = sample.parameters_of(predictor).into_iter();
            let weights: Vec<_> = own
                .filter_map(|parameter| {
                    let i = self.space.free().binary_search(&parameter).ok()?;
                    Some((i, -at.hessian[(i, i)] / gram[(parameter, parameter)]))
                })
                .collect();
            let usual = weights.iter().map(|own| own.1).sum::<f64>() / weights.len() as f64;
            let is_stray = |&(i, weight): &(usize, f64)| {
                let pace = (top[i] - last.point[i]) / (last.point[i] - before.point[i]);
                weight < 0.5 * usual && (0.5..1.2).contains(&pace)
            };
            strays.extend(weights.into_iter().filter(is_stray).map(|own| own.0));
        }
        strays
    }

    /// The decrement that is small enough if the last step moves the rows about equally.
    fn tolerance_for_all_rows(&self) -> f64 {
        TOLERANCE_FOR_EACH_ROW * self.working.sample().rows() as f64
    }

    /// Whether the Hessian where a climb ended will serve at the `top`, one step further.
    ///
    /// It changes with each row's share of the decrement, so the tolerance is for one row, and a
    /// step may use it once for each row that it moves. The pilot tells how many those are.
    fn is_last_step_negligible(&self, outcome: &Outcome, top: &Summit) -> bool {
        let step: Vec<_> = top
            .coordinates
            .iter()
            .zip(&outcome.point)
            .map(|(to, from)| to - from)
            .collect();
        let decrement = outcome
            .curvature
            .as_ref()
            .map_or(0.0, |at| dot(&step, &at.gradient));
        let (pilot, direction) = (
            self.working.sample().thinned(self.pilot_stride),
            self.space.direction(&step),
        );
        let pilot = pilot.without_offsets().with_weights(None);
        let graph = Graph::new();
        let rows_moved = |&moved: &mle_expr::Expr<'_>| {
            let square = moved.square();
            let [second, fourth] = pilot.sum_each([square, square.square()], &direction);
            self.pilot_stride as f64 * second.powi(2) / fourth
        };
        let fewest = pilot
            .row(&graph)
            .all_predictors()
            .iter()
            .map(rows_moved)
            .fold(f64::INFINITY, f64::min);
        decrement <= TOLERANCE * fewest.max(1.0)
    }
}
