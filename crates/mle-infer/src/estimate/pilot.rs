//! Large data: most of the work is done on a pilot, which is one in every so many blocks of rows.

use mle_dist::Sample;
use mle_expr::Graph;
use mle_optim::linalg::dot;
use mle_optim::{Bfgs, Newton, Optimizer, Outcome, Search};

use super::climb::{Summit, TOLERANCE};
use super::problem::Problem;

/// The rows that a pilot should have, overall and for each parameter.
const USUAL_ROWS: (usize, usize) = (8192, 120);
/// The same, where those would be more than one in `LEAST_STRIDE` of all the rows.
const FEWEST_ROWS: (usize, usize) = (4096, 40);
const LEAST_STRIDE: usize = 6;
/// A pilot is no smaller a share of the rows than one in this many, until it has `MANY_ROWS`.
const USUAL_STRIDE: usize = 32;
const MANY_ROWS: usize = 250_000;
/// A pilot's own sampling error is several units of decrement, so it needs no more than this.
const PILOT_TOLERANCE: f64 = 0.05;

/// The stride of a sample's pilot, if it is large enough to gain by one.
pub(super) fn stride_for(sample: &Sample<'_>) -> Option<usize> {
    let rows = sample.rows();
    let leaving = |(overall, each): (usize, usize)| rows / overall.max(each * sample.parameters());
    let usual = leaving(USUAL_ROWS).min(USUAL_STRIDE.max(rows / MANY_ROWS));
    Some(usual.max(leaving(FEWEST_ROWS).min(LEAST_STRIDE))).filter(|&stride| stride >= 4)
}

impl Problem<'_> {
    /// The same problem over the rows from which the basis and the starting values come.
    pub(crate) fn pilot(&self) -> Self {
        Self {
            pilot_stride: 1,
            ..self.over(self.working.sample().thinned(self.pilot_stride))
        }
    }

    /// A point at or near the top for a fraction of the cost, and the steps taken.
    ///
    /// The pilot gives a start and a Hessian that is good to a few per cent. With these, each cheap
    /// gradient pass over all rows gains nearly two digits, and one exact Hessian is then enough.
    pub(super) fn approach(&self, start: &[f64]) -> Option<(Vec<f64>, usize)> {
        let pilot = (self.pilot_stride > 1).then(|| self.pilot())?;
        let search = Search::from(start.to_vec())
            .tolerance(PILOT_TOLERANCE)
            .max_iterations(30);
        let outcome = Newton::default().maximize(&pilot, &search).ok()?;
        let summit = Summit::reached_by(&outcome, PILOT_TOLERANCE)?;
        let share = pilot.working.sample().rows() as f64 / self.working.sample().rows() as f64;
        let bfgs = Bfgs::from_hessian(outcome.curvature?.hessian * faer::Scale(1.0 / share));
        // Past this many gradient passes Hessians are quicker. Their cost grows with the dense columns.
        let most_passes = 6 + self.working.sample().dense_columns() / 10;
        let search = Search::from(summit.coordinates)
            .tolerance(0.4 * self.tolerance_for_all_rows())
            .max_iterations(most_passes);
        let near = bfgs.apply_last_step(true).maximize(self, &search).ok()?;
        Some((near.point, near.iterations))
    }

    /// The decrement that is small enough if the last step moves the rows about equally.
    pub(super) fn tolerance_for_all_rows(&self) -> f64 {
        TOLERANCE * self.working.sample().rows() as f64 / 4.0
    }

    /// Whether the Hessian where a climb ended will serve at the `top`, one step further.
    ///
    /// It changes with each row's share of the decrement, so the tolerance is for one row, and a
    /// step may use it once for each row that it moves. The pilot tells how many those are.
    pub(super) fn is_last_step_negligible(&self, outcome: &Outcome, top: &Summit) -> bool {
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
            let sum = |power| pilot.sum(power, &direction);
            self.pilot_stride as f64 * sum(moved.square()).powi(2) / sum(moved.square().square())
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
