//! Distributions at given parameters: their distribution functions, quantiles and draws.

mod categorical;
mod censored;
mod continuous;
mod counts;
mod duration;
mod incomplete;
mod mixed;
mod normal;
mod quadrature;
mod selected;
mod trials;
mod truncated;
mod zeros;

use rand::distr::Open01;
use rand::{Rng, RngExt};

pub use categorical::Categorical;
pub use censored::Censored;
pub use continuous::{Beta, Gamma, Student};
pub use counts::{NegativeBinomial, Poisson};
pub use duration::{Duration, Gompertz, LogTimeError};
pub(crate) use mixed::Mixed;
pub use mixed::mixture;
pub use normal::{Normal, pnorm, qnorm};
pub(crate) use selected::Selection;
pub use trials::{BetaBinomial, Binomial};
pub use truncated::Truncated;
pub use zeros::{Hurdle, ZeroInflated};

/// The logistic distribution function.
pub fn plogis(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// The logistic quantile function.
pub fn qlogis(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

/// The distribution of one row's response.
pub trait Law: Send + Sync {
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

    /// Values and weights whose weighted sum of a smooth function is its expectation, to about nine
    /// digits. The default suits a continuous distribution.
    ///
    /// Counts are listed with their probabilities, but where hundreds of them are likely, a few
    /// fractional values stand for each long run.
    fn nodes(&self) -> Vec<(f64, f64)> {
        quadrature::between_probabilities(self, 0.0, 1.0).collect()
    }
}
