//! The highest likelihood with some finite parameters held away from their estimates.

use super::{Hill, Interruption};
use crate::inference::slices::{Slices, Station};

/// The slices of some parameters, each in whatever limit it has.
pub(super) struct Held<'p, 'a> {
    hill: &'p Hill<'a>,
    pub(super) slices: Slices<'p, 'a>,
    /// Each parameter's position and estimate.
    estimates: Vec<(usize, f64)>,
}

impl<'p, 'a> Held<'p, 'a> {
    /// None unless the parameters can vary apart from each other.
    pub(super) fn new(hill: &'p Hill<'a>, positions: &[usize]) -> Option<Self> {
        let (peak, values) = (&hill.peak, hill.peak.values());
        let gradients: Vec<_> = positions.iter().map(|&at| peak.parameter(at)).collect();
        Some(Self {
            hill,
            slices: Slices::new(peak, &gradients)?,
            estimates: positions.iter().map(|&at| (at, values[at])).collect(),
        })
    }

    /// The top at these shifts, if one is found. Its slope is known only for a single parameter.
    pub(super) fn station(
        &self,
        from: &Station,
        shifts: &[f64],
    ) -> Result<Option<Station>, Interruption> {
        let Hill { peak, refitter } = self.hill;
        let walked = self.slices.station(from, shifts);
        if let Some(station) = walked.as_ref().filter(|top| top.drop < -peak.noise()) {
            return Err(Interruption::Higher(self.slices.coordinates(station)));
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
        let drop = self.hill.drop_to(&top)?;
        if (walked.as_ref()).is_some_and(|walked| walked.drop < drop + peak.noise()) {
            return Ok(walked);
        }
        let mut station = walked.unwrap_or_else(|| from.clone());
        (station.shifts, station.drop) = (shifts.to_vec(), drop);
        if let [(position, _)] = held[..] {
            station.slopes = vec![-top.slope_by(position)];
        }
        Ok(Some(station))
    }
}
