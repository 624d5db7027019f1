//! What the data say of each group's effects.

use super::hierarchy::Hierarchy;
use crate::sparse::{Definiteness, Factor, Ordering, Pattern};

/// The normal approximation to the posterior of all the standardised effects. They are in the order
/// of the groupings as given, then of the groups, then of a group's effects.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Posterior {
    /// The conditional modes.
    pub modes: Vec<f64>,
    /// For each effect in turn, the derivative of its mode by each parameter.
    pub tangents: Vec<f64>,
    /// The two effects of each entry of the joint curvature.
    pub entries: Vec<[u32; 2]>,
    /// The value of each. Those of the same two effects add up.
    pub curvature: Vec<f64>,
}

impl Posterior {
    /// The covariance of each of some pairs of effects, if the curvature is positive definite.
    pub fn covariances(&self, pairs: &[[u32; 2]]) -> Option<Vec<f64>> {
        let entries = [&self.entries, pairs].concat();
        let pattern = Pattern::new(self.modes.len(), &entries, Ordering::MinimumDegree);
        let (mut factor, mut values) = (Factor::default(), self.curvature.clone());
        values.resize(entries.len(), 0.0);
        (factor.compute(&pattern, &values) == Definiteness::Positive).then(|| {
            let slopes = factor.log_determinant_slopes(&pattern);
            let own = pairs.iter().zip(&slopes[self.entries.len()..]);
            own.map(|([a, b], slope)| if a == b { 2.0 * slope } else { *slope })
                .collect()
        })
    }
}

impl Hierarchy {
    /// The position in a [`Posterior`] of each effect of a batch.
    pub(super) fn positions(&self, batch: usize) -> Vec<u32> {
        let mut positions = Vec::new();
        for (tier, &given) in self.batches[batch].tiers.iter().zip(&self.given) {
            let earlier = (0..self.given.len()).filter(|&own| self.given[own] < given);
            let first: usize = earlier
                .map(|own| self.counts[own] * self.dimensions[own])
                .sum();
            for &code in &tier.codes {
                let own = first + code as usize * tier.dimension;
                positions.extend(own as u32..(own + tier.dimension) as u32);
            }
        }
        positions
    }
}
