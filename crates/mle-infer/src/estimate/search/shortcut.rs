//! The cheap way to a maximum of large data: most of the climb is made on thinned rows.
//!
//! Those may lack the few rows that matter most. So the way counts only if it leads, in a few
//! steps, to a plainly ordinary maximum of all of them.

use mle_optim::linalg::{Cholesky, add_multiple, dot};
use mle_optim::{Bfgs, Newton, Objective, Optimizer, Search, Step};

use super::plan::{Schedule, TOLERANCE_FOR_EACH_UNIT};
use crate::estimate::newton::{Maximum, Outcome, PATIENCE, Stepping, TOLERANCE};
use crate::estimate::problem::Problem;

/// More Newton steps over all the rows than this show that the thinned ones were no guide.
const MOST_STEPS: usize = 8;
/// A smaller pivot shows that the pilot's basis does not suit the other rows.
const LEAST_PIVOT: f64 = 1e-8;

/// What is wanted of a maximum.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// The parameters, and the information there.
    Estimates,
    /// Only the value. The last step's predicted gain gives it to about twelve digits.
    Height,
}

impl Goal {
    /// The decrement that is small enough for so many units, if the last step moves them about equally.
    pub(super) fn tolerance(self, units: usize) -> f64 {
        let for_each = match self {
            Self::Estimates => TOLERANCE_FOR_EACH_UNIT,
            Self::Height => 1e-8,
        };
        for_each * units as f64
    }
}

impl<'a> Problem<'a> {
    fn thinned(&self, stride: usize) -> Option<Problem<'a>> {
        Some(self.over(self.attempt(|| self.working.thinned(stride))??))
    }

    /// The maximum, with Newton's steps over all the rows, if thinned rows lead to a plainly ordinary one.
    pub(super) fn shortcut(&self, start: &[f64], goal: Goal) -> Option<(Maximum, Vec<Step>)> {
        let plan = Schedule::of(&*self.working);
        let stride = plan.first_stride()?;
        let (near, mut iterations) = self.approach(&plan, stride, start, goal)?;
        let thinned = self.thinned(stride)?;
        let (mut maximum, mut outcome) = self.finish(near, goal.tolerance(self.traits.units))?;
        iterations += outcome.iterations;
        if goal == Goal::Estimates && !thinned.is_last_step_negligible(stride, &outcome, &maximum) {
            (maximum, outcome) = self.finish(maximum.coordinates, TOLERANCE)?;
            iterations += 1 + outcome.iterations;
        }
        let is_plain = maximum.information.smallest_pivot() > LEAST_PIVOT
            && !self.fits_exactly(&outcome)
            && thinned.looks_ordinary_in_part(&maximum);
        maximum.iterations = iterations;
        is_plain.then_some((maximum, outcome.path))
    }

    /// The maximum, if Newton's method reaches it in a few steps that converge quickly.
    pub(super) fn finish(&self, near: Vec<f64>, tolerance: f64) -> Option<(Maximum, Outcome)> {
        let search = Search::from(near)
            .tolerance(tolerance)
            .max_iterations(MOST_STEPS);
        let stepping = Stepping {
            damping: 0.0,
            patience: Some(PATIENCE),
        };
        let outcome = self.newton(search, stepping).ok()?;
        Some((Maximum::reached_by(&outcome, tolerance)?, outcome))
    }

    /// A point at or near the top for a fraction of the cost, and the steps taken.
    ///
    /// Thinned rows give a start and a Hessian that is good to a few per cent. With these, each cheap
    /// gradient pass over all rows gains about two digits, until one exact Hessian or two are enough.
    fn approach(
        &self,
        plan: &Schedule,
        first: usize,
        start: &[f64],
        goal: Goal,
    ) -> Option<(Vec<f64>, usize)> {
        let (mut point, mut guess, mut stride) = (start.to_vec(), None, first);
        // Their own sampling error is a unit of decrement for each parameter.
        let mut rough = 0.2 * self.dimension() as f64;
        for next in [first].into_iter().chain(plan.second_stride(first)) {
            stride = next;
            let thinned = self.thinned(stride)?;
            let search = Search::from(point)
                .tolerance(rough)
                .max_iterations(30)
                .record_path(true);
            let outcome = Newton::default().maximize_compact(&thinned, &search).ok()?;
            point = Maximum::reached_by(&outcome, rough)?.coordinates;
            let diverging = self.diverging(&outcome, &point);
            if !diverging.is_empty() {
                // These rows know nothing of those, and so are no guide for gradient passes.
                diverging
                    .into_iter()
                    .for_each(|own| point[own] = start[own]);
                return Some((point, 0));
            }
            let multiple = self.traits.units as f64 / thinned.traits.units as f64;
            guess = outcome.curvature.map(|at| (at.hessian, multiple));
            if plan.is_dear() {
                rough *= 10.0 * stride as f64;
            }
        }
        if goal == Goal::Height {
            return Some((point, 0));
        }
        let (hessian, multiple) = guess?;
        let search = Search::from(point)
            .tolerance(plan.handover(stride))
            .max_iterations(plan.most_passes());
        let bfgs = Bfgs::from_factor(Cholesky::of_scaled(&hessian, -multiple)?)
            .apply_last_step(true)
            .expecting(plan.shrinkage(stride));
        let near = bfgs.maximize(self, &search).ok()?;
        Some((near.point, near.iterations))
    }

    /// The coordinates that were running off when a climb on thinned rows ended, a step short of
    /// `top`. A rare column is often separated in its few rows there. Its steps then keep their
    /// length, and its rows come to weigh far less than those of its equation's other columns.
    fn diverging(&self, outcome: &Outcome, top: &[f64]) -> Vec<usize> {
        let (Some(at), [.., before, last]) = (&outcome.curvature, &outcome.path[..]) else {
            return Vec::new();
        };
        let (parameters, free) = (self.working.parameters(), self.space.free());
        let weight = |i: usize| (i, -at.hessian[(i, i)] / self.basis.size(free[i]).powi(2));
        let weights: Vec<_> = (0..free.len()).map(weight).collect();
        let equation = |&(i, _): &(usize, f64)| &parameters[free[i]].equation;
        let mut diverging = Vec::new();
        for own in weights.chunk_by(|a, b| equation(a) == equation(b)) {
            let usual = own.iter().map(|own| own.1).sum::<f64>() / own.len() as f64;
            let diverges = |&&(i, weight): &&(usize, f64)| {
                let pace = (top[i] - last.point[i]) / (last.point[i] - before.point[i]);
                weight < 0.5 * usual && (0.5..1.2).contains(&pace)
            };
            diverging.extend(own.iter().filter(diverges).map(|own| own.0));
        }
        diverging
    }

    /// Whether the Hessian where a climb ended will serve at the `top`, one step further.
    ///
    /// It changes with each row's share of the decrement, so the tolerance is for one row, and a
    /// step may use it once for each row that it moves. These rows, one in `stride`, tell how many.
    fn is_last_step_negligible(&self, stride: usize, outcome: &Outcome, top: &Maximum) -> bool {
        let mut step = top.coordinates.clone();
        add_multiple(&mut step, -1.0, &outcome.point);
        let decrement = (outcome.curvature.as_ref()).map_or(0.0, |at| dot(&step, &at.gradient));
        let moved = self.attempt(|| self.working.units_moved(&self.space.direction(&step)));
        decrement <= TOLERANCE * (stride as f64 * moved.unwrap_or(0.0)).max(1.0)
    }
}
