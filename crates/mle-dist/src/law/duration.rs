//! Distributions of a time whose log has a location and a scale.

use super::{Law, plogis, pnorm, qlogis, qnorm};

/// The standard distribution of the error in a log-time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogTimeError {
    /// That of a minimum, which makes the time Weibull.
    ExtremeValue,
    /// The normal.
    Normal,
    /// The logistic.
    Logistic,
}

/// The distribution of `exp(location + sigma error)`.
#[derive(Clone, Copy, Debug)]
pub struct Duration {
    /// The location of the log-time.
    pub location: f64,
    /// The scale of the log-time.
    pub sigma: f64,
    /// The distribution of the error.
    pub error: LogTimeError,
}

impl Law for Duration {
    fn cdf(&self, y: f64) -> f64 {
        let z = (y.ln() - self.location) / self.sigma;
        match self.error {
            _ if y <= 0.0 => 0.0,
            LogTimeError::ExtremeValue => -(-z.exp()).exp_m1(),
            LogTimeError::Normal => pnorm(z),
            LogTimeError::Logistic => plogis(z),
        }
    }

    fn quantile(&self, p: f64) -> f64 {
        let z = match self.error {
            LogTimeError::ExtremeValue => (-(-p).ln_1p()).ln(),
            LogTimeError::Normal => qnorm(p),
            LogTimeError::Logistic => qlogis(p),
        };
        (self.location + self.sigma * z).exp()
    }
}
