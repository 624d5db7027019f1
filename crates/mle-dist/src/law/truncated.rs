//! The normal distribution seen only between limits.

use super::normal::{log_pnorm, qnorm_of_log};
use super::{Law, Normal};

/// A normal distribution, given that the value lies between two limits.
#[derive(Clone, Copy, Debug)]
pub struct Truncated {
    /// The distribution before truncation.
    pub latent: Normal,
    /// The lower limit, or minus infinity.
    pub left: f64,
    /// The upper limit, or infinity.
    pub right: f64,
}

/// The limits in standard units, mirrored if need be to lie where `pnorm` keeps its digits.
struct Window {
    /// The standard deviation, negative if mirrored.
    unit: f64,
    /// The log-probability below the upper end.
    log_near: f64,
    /// The probability below the lower end, as a share of that below the upper.
    far: f64,
}

impl Truncated {
    fn window(&self) -> Window {
        let Normal { mean, sd } = self.latent;
        let (unit, far, near) = if self.left + self.right > 2.0 * mean {
            (-sd, self.right, self.left)
        } else {
            (sd, self.left, self.right)
        };
        let log_near = log_pnorm((near - mean) / unit);
        Window {
            unit,
            log_near,
            far: (log_pnorm((far - mean) / unit) - log_near).exp(),
        }
    }
}

impl Law for Truncated {
    fn cdf(&self, y: f64) -> f64 {
        let Window {
            unit,
            log_near,
            far,
        } = self.window();
        let log_share = log_pnorm((y - self.latent.mean) / unit) - log_near;
        let inside = if unit < 0.0 {
            -log_share.exp_m1()
        } else {
            log_share.exp() - far
        };
        (inside / (1.0 - far)).clamp(0.0, 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        let Window {
            unit,
            log_near,
            far,
        } = self.window();
        let log_share = if unit < 0.0 {
            (-p * (1.0 - far)).ln_1p()
        } else {
            (far + p * (1.0 - far)).ln()
        };
        let y = self.latent.mean + unit * qnorm_of_log(log_near + log_share);
        // The limits themselves cannot be observed.
        match y {
            _ if y <= self.left => self.left.next_up(),
            _ if y >= self.right => self.right.next_down(),
            _ => y,
        }
    }
}
