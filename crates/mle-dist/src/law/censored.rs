//! A distribution whose values past a limit are recorded as the limit.

use rand::Rng;

use super::Law;

/// A distribution whose values past a limit are recorded as the limit.
#[derive(Clone, Copy, Debug)]
pub struct Censored<L> {
    /// The distribution before censoring.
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
}
