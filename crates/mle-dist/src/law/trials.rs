//! Distributions of the successes in a known number of trials.

use rand::{Rng, RngExt};

use super::counts::Counts;
use super::incomplete::BetaPoint;
use super::quadrature::Bulk;
use super::{Beta, Law, NegativeBinomial};

/// The binomial distribution.
#[derive(Clone, Copy, Debug)]
pub struct Binomial {
    /// The number of trials.
    pub trials: f64,
    /// The probability of success in each.
    pub probability: f64,
}

impl Counts for Binomial {
    fn up_to(&self, count: f64) -> f64 {
        let Self {
            trials,
            probability: p,
        } = *self;
        if count == 0.0 {
            return self.mass(0.0);
        }
        BetaPoint::new([count + 1.0, trials - count], p, 1.0 - p).above()
    }

    fn mass(&self, count: f64) -> f64 {
        let Self {
            trials,
            probability: p,
        } = *self;
        let failures = trials - count;
        if count == 0.0 {
            (trials * (-p).ln_1p()).exp()
        } else if failures == 0.0 {
            p.powf(trials)
        } else {
            BetaPoint::new([count, failures], p, 1.0 - p)
                .log_kernel()
                .exp()
                * trials
                / (count * failures)
        }
    }

    fn bulk(&self) -> Bulk {
        let mean = self.trials * self.probability;
        Bulk {
            mean,
            sd: (mean * (1.0 - self.probability)).sqrt(),
            tail: 1.0,
            most: self.trials,
        }
    }

    fn sample(&self, rng: &mut dyn Rng) -> f64 {
        rand_distr::Binomial::new(self.trials as u64, self.probability)
            .map_or(f64::NAN, |law| rng.sample(law) as f64)
    }
}

/// The binomial distribution whose probability is itself drawn from a beta distribution.
#[derive(Clone, Copy, Debug)]
pub struct BetaBinomial {
    /// The number of trials.
    pub trials: f64,
    /// The distribution of the probability of success.
    pub probability: Beta,
}

impl Counts for BetaBinomial {
    fn up_to(&self, count: f64) -> f64 {
        let nodes = self.bulk().nodes(count, |count| self.mass(count));
        nodes.iter().fold(0.0, |sum, (_, mass)| sum + mass).min(1.0)
    }

    /// The successes and failures are independent negative binomials, given their sum.
    fn mass(&self, count: f64) -> f64 {
        let Self {
            trials,
            probability: Beta { a, b },
        } = *self;
        let part = |count: f64, shape: f64| {
            NegativeBinomial {
                mean: trials * shape / (a + b),
                dispersion: shape.recip(),
            }
            .log_mass(count)
        };
        (part(count, a) + part(trials - count, b) - part(trials, a + b)).exp()
    }

    fn bulk(&self) -> Bulk {
        let Self {
            trials,
            probability: Beta { a, b },
        } = *self;
        let mean = trials * a / (a + b);
        Bulk {
            mean,
            sd: (mean * b / (a + b) * (a + b + trials) / (a + b + 1.0)).sqrt(),
            tail: 1.0 + trials / (a + b + 1.0),
            most: trials,
        }
    }

    fn sample(&self, rng: &mut dyn Rng) -> f64 {
        Binomial {
            trials: self.trials,
            probability: self.probability.draw(rng),
        }
        .sample(rng)
    }
}
