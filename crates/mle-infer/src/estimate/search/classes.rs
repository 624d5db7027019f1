//! Maxima of a finite mixture that are spurious, or are another's under other labels.

use super::SAME_HEIGHT;
use super::ascent::{Failure, Solution};
use super::trace::Log;
use crate::NoEstimate;
use crate::estimate::newton::Stepping;
use crate::estimate::problem::Problem;

impl Failure {
    /// However high such a climb gets, it says nothing against another's maximum.
    pub(super) fn collapsed() -> Self {
        Self {
            why: NoEstimate::Collapsed,
            value: f64::NEG_INFINITY,
        }
    }
}

impl<'a> Problem<'a> {
    /// Whether this is a mixture in which a class has shrunk onto a few rows.
    pub(super) fn has_collapsed(&self, coordinates: &[f64]) -> bool {
        let rows = (self.working.row_sum()).filter(|rows| rows.mixture().is_some());
        rows.and_then(|rows| self.attempt(|| rows.has_collapsed(&self.parameters(coordinates))))
            == Some(true)
    }

    /// A solution with any classes in order of falling share. Constraints may tell them apart, and
    /// then they stay as they are.
    pub(super) fn with_classes_in_order(
        &self,
        solution: Solution<'a>,
    ) -> Result<Solution<'a>, Failure> {
        let Some(rows) = (self.working.row_sum()).filter(|rows| rows.mixture().is_some()) else {
            return Ok(solution);
        };
        if (solution.problem).has_collapsed(&solution.maximum.coordinates) {
            return Err(Failure::collapsed());
        }
        let values = self
            .attempt(|| rows.classes_in_order(&solution.near()))
            .flatten();
        let again = values.and_then(|values| {
            (self.ascend(
                self.coordinates(&values),
                Stepping::default(),
                &Log::default(),
            ))
            .ok()
        });
        let (height, iterations) = (solution.maximum.value, solution.maximum.iterations);
        let is_as_high =
            |own: &Solution<'_>| own.maximum.value > height - SAME_HEIGHT - 1e-12 * height.abs();
        let mut best = again.filter(is_as_high).unwrap_or(solution);
        best.maximum.iterations = iterations;
        Ok(best)
    }
}
