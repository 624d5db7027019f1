//! The gamma, beta and t distributions.

use rand::{Rng, RngExt};

use super::Law;
use super::incomplete::{BOUNDLESS, BetaPoint, odds_at};

/// The gamma distribution.
#[derive(Clone, Copy, Debug)]
pub struct Gamma {
    /// The mean.
    pub mean: f64,
    /// The shape; the variance is `mean^2 / shape`.
    pub shape: f64,
}

impl Gamma {
    /// The value for one of unit scale. Rounding must not take it to zero, which is impossible.
    fn scaled(&self, standard: f64) -> f64 {
        (standard / self.shape * self.mean).clamp(f64::MIN_POSITIVE, f64::INFINITY)
    }
}

impl Law for Gamma {
    fn cdf(&self, y: f64) -> f64 {
        if y <= 0.0 {
            return 0.0;
        }
        BetaPoint::new(
            [self.shape, BOUNDLESS],
            y / self.mean * self.shape,
            BOUNDLESS,
        )
        .below()
    }

    fn quantile(&self, p: f64) -> f64 {
        self.scaled(BOUNDLESS * odds_at([self.shape, BOUNDLESS], p, 1.0 - p))
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.scaled(rand_distr::Gamma::new(self.shape, 1.0).map_or(f64::NAN, |law| rng.sample(law)))
    }
}

/// The beta distribution.
#[derive(Clone, Copy, Debug)]
pub struct Beta {
    /// The first shape; the mean is `a / (a + b)`.
    pub a: f64,
    /// The second shape.
    pub b: f64,
}

/// The share with these odds. Rounding must not take it to 0 or 1, which are impossible.
fn share(odds: f64) -> f64 {
    (1.0 / (1.0 + odds.recip())).clamp(f64::MIN_POSITIVE, 1.0_f64.next_down())
}

impl Law for Beta {
    fn cdf(&self, y: f64) -> f64 {
        let y = y.clamp(0.0, 1.0);
        BetaPoint::new([self.a, self.b], y, 1.0 - y).below()
    }

    fn quantile(&self, p: f64) -> f64 {
        share(odds_at([self.a, self.b], p, 1.0 - p))
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        // A ratio of gammas, in logs because those of small shape underflow.
        let mut log_gamma = |shape: f64| {
            let raised = Gamma {
                mean: shape + 1.0,
                shape: shape + 1.0,
            }
            .draw(rng);
            raised.ln() - rng.sample::<f64, _>(rand_distr::Exp1) / shape
        };
        share((log_gamma(self.a) - log_gamma(self.b)).exp())
    }
}

/// Student's t distribution, shifted and scaled.
#[derive(Clone, Copy, Debug)]
pub struct Student {
    /// The centre.
    pub centre: f64,
    /// The scale.
    pub sigma: f64,
    /// The degrees of freedom. At infinity the distribution is the normal.
    pub df: f64,
}

impl Student {
    fn finite_df(&self) -> f64 {
        self.df.clamp(0.0, BOUNDLESS)
    }
}

impl Law for Student {
    fn cdf(&self, y: f64) -> f64 {
        let (t, df) = ((y - self.centre) / self.sigma, self.finite_df());
        let tail = 0.5 * BetaPoint::new([0.5, 0.5 * df], t * t, df).above();
        if t < 0.0 { tail } else { 1.0 - tail }
    }

    fn quantile(&self, p: f64) -> f64 {
        let (tails, df) = (2.0 * p.min(1.0 - p), self.finite_df());
        let size = (df * odds_at([0.5, 0.5 * df], 1.0 - tails, tails)).sqrt();
        self.centre + self.sigma * size.copysign(p - 0.5)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let precision = Gamma {
            mean: 1.0,
            shape: 0.5 * self.finite_df(),
        }
        .draw(rng);
        self.centre
            + self.sigma * rng.sample::<f64, _>(rand_distr::StandardNormal) / precision.sqrt()
    }
}
