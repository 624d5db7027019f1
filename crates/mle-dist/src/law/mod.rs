//! Distributions at given parameters: their distribution functions, quantiles and draws.

mod categorical;
mod censored;
mod counts;
mod normal;

use rand::distr::Open01;
use rand::{Rng, RngExt};

pub use categorical::Categorical;
pub use censored::Censored;
pub use counts::{Binomial, Poisson};
pub use normal::{Normal, pnorm, qnorm};

/// The distribution of one row's response.
pub trait Law {
    /// `P(Y <= y)`.
    fn cdf(&self, y: f64) -> f64;

    /// `P(Y < y)`, which is less than the [`cdf`](Self::cdf) where `y` has a probability of its own.
    fn below(&self, y: f64) -> f64 {
        self.cdf(y)
    }

    /// The smallest `y` whose [`cdf`](Self::cdf) is at least `p`.
    fn quantile(&self, p: f64) -> f64;

    /// A random value.
    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.quantile(rng.sample(Open01))
    }
}
