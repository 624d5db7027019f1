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

/// The distribution of a time whose hazard is `hazard exp(shape t)`. Under a negative shape it
/// may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Gompertz {
    /// The hazard at time zero.
    pub hazard: f64,
    /// The rate at which the hazard grows.
    pub shape: f64,
}

impl Law for Gompertz {
    fn cdf(&self, y: f64) -> f64 {
        let exposure = match self.shape {
            _ if y <= 0.0 => return 0.0,
            _ if y == f64::INFINITY => return 1.0,
            0.0 => y,
            shape => (shape * y).exp_m1() / shape,
        };
        -(-self.hazard * exposure).exp_m1()
    }

    fn below(&self, y: f64) -> f64 {
        self.cdf(y.min(f64::MAX))
    }

    fn quantile(&self, p: f64) -> f64 {
        let exposure = -(-p).ln_1p() / self.hazard;
        match self.shape {
            0.0 => exposure,
            shape if shape * exposure <= -1.0 => f64::INFINITY,
            shape => (shape * exposure).ln_1p() / shape,
        }
    }
}
