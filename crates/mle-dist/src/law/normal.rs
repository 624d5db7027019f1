//! The normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::Law;

/// The standard normal distribution function. Small values keep their relative accuracy.
pub fn pnorm(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// The standard normal quantile function.
pub fn qnorm(p: f64) -> f64 {
    -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * p)
}

/// The normal distribution.
#[derive(Clone, Copy, Debug)]
pub struct Normal {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
}

impl Law for Normal {
    fn cdf(&self, y: f64) -> f64 {
        pnorm((y - self.mean) / self.sd)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.mean + self.sd * qnorm(p)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.mean + self.sd * rng.sample::<f64, _>(StandardNormal)
    }
}
