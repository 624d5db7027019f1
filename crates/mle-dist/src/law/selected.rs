//! A normal outcome that is seen only when a correlated normal is large enough.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::Normal;
use super::normal::{log_dnorm, log_pnorm};
use super::quadrature::gauss_rule;

/// The outcome of Heckman's model together with its selection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    pub(crate) outcome: Normal,
    pub(crate) atanh_rho: f64,
    /// The row is selected when this and a standard normal error have a positive sum.
    pub(crate) index: f64,
}

impl Selection {
    /// The outcome, if the row is selected.
    pub(crate) fn draw(&self, rng: &mut dyn Rng) -> Option<f64> {
        let [shared, own]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
        let error = shared * self.atanh_rho.tanh() + own / self.atanh_rho.cosh();
        (self.index + error > 0.0).then_some(self.outcome.mean + self.outcome.sd * shared)
    }

    /// Outcomes up to `last`, with weights that integrate over their distribution given selection.
    pub(crate) fn nodes(&self, last: f64) -> Vec<(f64, f64)> {
        const REACH: f64 = 8.5;
        let (Normal { mean, sd }, index) = (self.outcome, self.index);
        let (rho, cosh, sinh) = (
            self.atanh_rho.tanh(),
            self.atanh_rho.cosh(),
            self.atanh_rho.sinh(),
        );
        let log_selected = log_pnorm(index);
        let centre = rho * (log_dnorm(index) - log_selected).exp();
        let end = (centre + REACH).min((last - mean) / sd);
        let (rule, mut from, mut nodes) = (gauss_rule(f64::INFINITY), centre - REACH, Vec::new());
        while from < end {
            // Panels shrink towards the outcome at which selection turns from unlikely to likely.
            let near_turn = (0.4 * (from + index / rho).abs()).max(sinh.abs().recip());
            let width = near_turn
                .clamp(1e-9 * (1.0 + from.abs()), f64::INFINITY)
                .min(1.5)
                .min(end - from);
            nodes.extend(rule.map(|(place, weight)| {
                let z = from + place * width;
                let log_density = log_dnorm(z) + log_pnorm(index * cosh + z * sinh) - log_selected;
                (mean + sd * z, weight * width * log_density.exp())
            }));
            from = (from + width).max(from.next_up());
        }
        nodes
    }
}
