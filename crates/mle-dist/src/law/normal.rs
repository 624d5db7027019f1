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

pub(super) fn log_dnorm(z: f64) -> f64 {
    -0.5 * (z * z + crate::LN_2PI)
}

/// Past here the log of `pnorm` comes from its asymptotic series, since `pnorm` soon underflows.
const FAR_TAIL: f64 = -30.0;

pub(super) fn log_pnorm(z: f64) -> f64 {
    match z {
        ..FAR_TAIL => {
            let series = (1..9).rfold(1.0, |sum, n| 1.0 - f64::from(2 * n - 1) * sum / (z * z));
            log_dnorm(z) + (series / -z).ln()
        }
        ..0.0 => pnorm(z).ln(),
        _ => (-pnorm(-z)).ln_1p(),
    }
}

/// The inverse of [`log_pnorm`].
pub(super) fn qnorm_of_log(log: f64) -> f64 {
    match log {
        f64::NEG_INFINITY => log,
        // Newton's method, with the slope's own series.
        _ if log < -0.5 * FAR_TAIL * FAR_TAIL => (0..5).fold(-(-2.0 * log).sqrt(), |z, _| {
            z + (log_pnorm(z) - log) / (z + z.recip())
        }),
        ..-1.0 => qnorm(log.exp()),
        _ => -qnorm(-log.exp_m1()),
    }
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
