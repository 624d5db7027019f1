//! The cheapest way to the top of large data: how large the pilots are, and which passes follow.
//!
//! Costs are counted in gradient passes over all the rows, and distances are decrements for each
//! row. The plan rests on sizes alone and never on a clock, so the digits are reproducible.

use crate::estimate::newton::TOLERANCE;
use crate::likelihood::LogLikelihood;

/// The distance that is small enough if the last step moves the rows about equally.
pub(super) const TOLERANCE_FOR_EACH_UNIT: f64 = TOLERANCE / 4.0;
/// What gradient passes aim for, so that the next Hessian is the last.
const AT_THE_TOP: f64 = 0.4 * TOLERANCE_FOR_EACH_UNIT;
/// The distance from which one Newton step usually gets there.
const ONE_STEP_AWAY: f64 = 7e-8;

/// The rows that a pilot should have, overall and for each parameter.
const USUAL_ROWS: (usize, usize) = (8192, 120);
/// The same, where Hessians are dear, or those would be more than one in `LEAST_STRIDE` of the rows.
const FEWEST_ROWS: (usize, usize) = (4096, 40);
const LEAST_STRIDE: usize = 6;
/// A pilot is no smaller a share of the rows than one in this many, until it has `MANY_ROWS`.
const USUAL_STRIDE: usize = 32;
const MANY_ROWS: usize = 250_000;
/// The cost from which a Hessian is dear.
const DEAR: f64 = 3.0;

/// The sizes that decide the plan.
pub(super) struct Schedule {
    rows: usize,
    parameters: usize,
    /// The cost of a Hessian pass.
    hessian: f64,
}

/// The rows of the first and second pilots of a likelihood; zero for one that it will not have.
pub(crate) fn pilot_rows(likelihood: &dyn LogLikelihood) -> [usize; 2] {
    let plan = Schedule::of(likelihood);
    let first = plan.first_stride();
    let second = first.and_then(|first| plan.second_stride(first));
    [first, second].map(|stride| stride.map_or(0, |stride| plan.rows / stride))
}

impl Schedule {
    pub(super) fn of(likelihood: &dyn LogLikelihood) -> Self {
        let traits = likelihood.traits();
        Self {
            rows: traits.units,
            parameters: likelihood.parameters().len(),
            hessian: traits.hessian_cost,
        }
    }

    /// The stride of the first pilot, if the rows are enough to gain by one.
    pub(super) fn first_stride(&self) -> Option<usize> {
        let leaving =
            |(overall, each): (usize, usize)| self.rows / overall.max(each * self.parameters);
        let wanted = if self.is_dear() {
            FEWEST_ROWS
        } else {
            USUAL_ROWS
        };
        let usual = leaving(wanted).min(USUAL_STRIDE.max(self.rows / MANY_ROWS));
        Some(usual.max(leaving(FEWEST_ROWS).min(LEAST_STRIDE))).filter(|&stride| stride >= 4)
    }

    /// The stride of a second, larger pilot, if its Hessians save more than they cost.
    pub(super) fn second_stride(&self, first: usize) -> Option<usize> {
        let rest = |stride| {
            let [by_gradients, by_newton] = self.endings(stride);
            by_gradients.min(by_newton)
        };
        let hessians = if self.is_dear() { 1.0 } else { 2.0 };
        let cost = |stride: usize| hessians * self.hessian / stride as f64 + rest(stride);
        ((self.rows / MANY_ROWS).max(2)..first)
            .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
            .filter(|&stride| cost(stride) < rest(first))
    }

    /// Whether a second pilot should make do with its Hessian at the first one's top. The many
    /// gradient passes that follow a dear one can correct it.
    pub(super) fn is_dear(&self) -> bool {
        self.hessian > DEAR
    }

    /// About the factor by which the first gradient pass shrinks the distance, with the Hessian of a pilot.
    pub(super) fn shrinkage(&self, stride: usize) -> f64 {
        1.5 * self.distance(stride)
    }

    /// The decrement at which gradient passes hand over to Newton's method.
    pub(super) fn handover(&self, stride: usize) -> f64 {
        let [by_gradients, by_newton] = self.endings(stride);
        let distance = if by_newton < by_gradients {
            ONE_STEP_AWAY
        } else {
            AT_THE_TOP
        };
        distance * self.rows as f64
    }

    /// Past this many gradient passes the pilot was a poor guide, and Hessians are quicker.
    pub(super) fn most_passes(&self) -> usize {
        (4.0 * self.hessian) as usize
    }

    /// How far a pilot's top is from that of all the rows.
    fn distance(&self, stride: usize) -> f64 {
        (self.parameters * (stride - 1)) as f64 / self.rows as f64
    }

    /// The cost from a pilot's top to the last Hessian: by gradients alone, and with a Newton step.
    fn endings(&self, stride: usize) -> [f64; 2] {
        // The start is random and later passes gain a little less, so both are taken to be worse.
        let worse = 2.0 * self.distance(stride);
        let passes_to = |distance: f64| ((distance / worse).ln() / worse.ln()).ceil();
        [
            passes_to(AT_THE_TOP),
            passes_to(ONE_STEP_AWAY) + self.hessian,
        ]
    }
}
