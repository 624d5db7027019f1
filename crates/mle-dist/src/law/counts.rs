//! Distributions of counts with no upper limit.

use rand::{Rng, RngExt};

use super::incomplete::{BOUNDLESS, BetaPoint};
use super::quadrature::Bulk;
use super::{Gamma, Law};

/// What sets one distribution on 0, 1, 2, ... apart from another. Its [`Law`] follows.
pub(super) trait Counts: Send + Sync {
    /// `P(Y <= count)`, for a whole count that is possible and is not the largest.
    fn up_to(&self, count: f64) -> f64;
    /// `P(Y = count)`, continued smoothly between whole counts.
    fn mass(&self, count: f64) -> f64;
    fn bulk(&self) -> Bulk;
    fn sample(&self, rng: &mut dyn Rng) -> f64;

    fn listed(&self) -> Vec<(f64, f64)> {
        self.bulk().nodes(f64::INFINITY, |count| self.mass(count))
    }
}

impl<C: Counts> Law for C {
    fn cdf(&self, y: f64) -> f64 {
        match y {
            _ if y < 0.0 => 0.0,
            _ if y >= self.bulk().most => 1.0,
            _ => self.up_to(y.floor()),
        }
    }

    fn below(&self, y: f64) -> f64 {
        self.cdf(y.ceil() - 1.0)
    }

    /// By doubling and then halving.
    fn quantile(&self, p: f64) -> f64 {
        let Bulk { mean, most, .. } = self.bulk();
        if p.is_nan() || mean.is_nan() {
            return f64::NAN;
        } else if p >= 1.0 {
            return most;
        }
        let (mut short, mut enough) = (-1.0, mean.floor());
        while self.cdf(enough) < p {
            (short, enough) = (enough, 2.0 * enough + 1.0);
        }
        loop {
            let middle = (0.5 * (short + enough)).floor();
            if middle <= short || middle >= enough {
                return enough;
            }
            *if self.cdf(middle) < p {
                &mut short
            } else {
                &mut enough
            } = middle;
        }
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.sample(rng)
    }

    fn nodes(&self) -> Vec<(f64, f64)> {
        self.listed()
    }
}

/// The Poisson distribution.
#[derive(Clone, Copy, Debug)]
pub struct Poisson {
    /// The mean.
    pub mean: f64,
}

impl From<Poisson> for NegativeBinomial {
    fn from(Poisson { mean }: Poisson) -> Self {
        Self {
            mean,
            dispersion: 0.0,
        }
    }
}

impl Counts for Poisson {
    fn up_to(&self, count: f64) -> f64 {
        NegativeBinomial::from(*self).up_to(count)
    }

    fn mass(&self, count: f64) -> f64 {
        NegativeBinomial::from(*self).mass(count)
    }

    fn bulk(&self) -> Bulk {
        NegativeBinomial::from(*self).bulk()
    }

    fn sample(&self, rng: &mut dyn Rng) -> f64 {
        rand_distr::Poisson::new(self.mean).map_or(self.mean, |law| rng.sample(law))
    }
}

/// The negative binomial distribution, whose variance is `mean + dispersion mean^2`.
#[derive(Clone, Copy, Debug)]
pub struct NegativeBinomial {
    /// The mean.
    pub mean: f64,
    /// Alpha. At zero the distribution is the Poisson.
    pub dispersion: f64,
}

impl NegativeBinomial {
    fn size(&self) -> f64 {
        self.dispersion.recip().clamp(0.0, BOUNDLESS)
    }

    fn point(&self, count: f64) -> BetaPoint {
        BetaPoint::new([self.size(), count + 1.0], self.size(), self.mean)
    }

    /// `P(Y > count)`.
    pub(super) fn above(&self, count: f64) -> f64 {
        self.point(count).above()
    }

    pub(super) fn log_mass(&self, count: f64) -> f64 {
        let (size, mean) = (self.size(), self.mean);
        if count == 0.0 {
            -size * (mean / size).ln_1p()
        } else {
            BetaPoint::new([size, count], size, mean).log_kernel() - count.ln()
        }
    }
}

impl Counts for NegativeBinomial {
    fn up_to(&self, count: f64) -> f64 {
        self.point(count).below()
    }

    fn mass(&self, count: f64) -> f64 {
        self.log_mass(count).exp()
    }

    fn bulk(&self) -> Bulk {
        let tail = 1.0 + self.dispersion * self.mean;
        Bulk {
            mean: self.mean,
            sd: (self.mean * tail).sqrt(),
            tail,
            most: f64::INFINITY,
        }
    }

    fn sample(&self, rng: &mut dyn Rng) -> f64 {
        let mean = self.mean
            * Gamma {
                mean: 1.0,
                shape: self.size(),
            }
            .draw(rng);
        Poisson { mean }.sample(rng)
    }
}
