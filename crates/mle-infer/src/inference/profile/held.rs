//! The highest likelihood with some finite parameters held away from their estimates.

use super::{Interruption, Profiler};
use crate::inference::slices::{Conditional, Slices};

/// The slices of some parameters, each in whatever limit it has.
pub(super) struct Held<'p, 'a> {
    profiler: &'p Profiler<'a>,
    pub(super) slices: Slices<'p, 'a>,
    /// Each parameter's position and estimate.
    estimates: Vec<(usize, f64)>,
}

impl<'p, 'a> Held<'p, 'a> {
    /// None unless the parameters can vary apart from each other.
    pub(super) fn new(profiler: &'p Profiler<'a>, positions: &[usize]) -> Option<Self> {
        let (optimum, values) = (&profiler.optimum, profiler.optimum.values());
        let gradients: Vec<_> = positions.iter().map(|&at| optimum.parameter(at)).collect();
        Some(Self {
            profiler,
            slices: Slices::new(optimum, &gradients)?,
            estimates: positions.iter().map(|&at| (at, values[at])).collect(),
        })
    }

    /// The top at these shifts, if one is found. Its slope is known only for a single parameter.
    pub(super) fn conditional(
        &self,
        from: &Conditional,
        shifts: &[f64],
    ) -> Result<Option<Conditional>, Interruption> {
        let Profiler { optimum, refitter } = self.profiler;
        let walked = self.slices.conditional(from, shifts);
        if let Some(conditional) = walked.as_ref().filter(|top| top.drop < -optimum.noise()) {
            return Err(Interruption::Higher(self.slices.coordinates(conditional)));
        } else if !refitter.may_leave_limit() {
            return Ok(walked);
        }
        let pairs = self.estimates.iter().zip(shifts);
        let held: Vec<_> = pairs
            .map(|(&(position, estimate), shift)| (position, estimate + shift))
            .collect();
        let Ok(top) = refitter.holding(&held) else {
            return Ok(None);
        };
        let drop = self.profiler.drop_to(&top)?;
        if (walked.as_ref()).is_some_and(|walked| walked.drop < drop + optimum.noise()) {
            return Ok(walked);
        }
        let mut conditional = walked.unwrap_or_else(|| from.clone());
        (conditional.shifts, conditional.drop) = (shifts.to_vec(), drop);
        if let [(position, _)] = held[..] {
            conditional.slopes = vec![-top.slope_by(position)];
        }
        Ok(Some(conditional))
    }
}
