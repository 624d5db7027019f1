//! A distribution whose values past a limit are recorded as the limit.

use rand::Rng;

use super::Law;
use super::quadrature::between_probabilities;

/// A distribution whose values past a limit are recorded as the limit.
#[derive(Clone, Copy, Debug)]
pub struct Censored<L> {
    /// The distribution before censoring, which is continuous.
    pub latent: L,
    /// The lower limit, or minus infinity.
    pub left: f64,
    /// The upper limit, or infinity.
    pub right: f64,
}

impl<L: Law> Law for Censored<L> {
    fn cdf(&self, y: f64) -> f64 {
        match y {
            _ if y < self.left => 0.0,
            _ if y >= self.right => 1.0,
            _ => self.latent.cdf(y),
        }
    }

    fn below(&self, y: f64) -> f64 {
        match y {
            _ if y <= self.left => 0.0,
            _ if y > self.right => 1.0,
            _ => self.latent.below(y),
        }
    }

    fn quantile(&self, p: f64) -> f64 {
        self.latent.quantile(p).max(self.left).min(self.right)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.latent.draw(rng).max(self.left).min(self.right)
    }

    fn nodes(&self) -> Vec<(f64, f64)> {
        let (from, to) = (self.latent.cdf(self.left), self.latent.cdf(self.right));
        let inside = between_probabilities(&self.latent, from, to)
            .filter(|&(y, _)| self.left < y && y < self.right);
        let limits = [(self.left, from), (self.right, 1.0 - to)];
        inside
            .chain(limits)
            .filter(|&(_, weight)| weight > 0.0)
            .collect()
    }
}
