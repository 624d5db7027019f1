//! Distributions of counts.

use rand::{Rng, RngExt};
use statrs::function::{beta::checked_beta_reg, gamma::checked_gamma_ur};

use super::Law;

/// The Poisson distribution.
#[derive(Clone, Copy, Debug)]
pub struct Poisson {
    /// The mean.
    pub mean: f64,
}

impl Law for Poisson {
    fn cdf(&self, y: f64) -> f64 {
        match y {
            _ if y < 0.0 => 0.0,
            _ if self.mean == 0.0 || y == f64::INFINITY => 1.0,
            _ => checked_gamma_ur(y.floor() + 1.0, self.mean).unwrap_or(f64::NAN),
        }
    }

    fn below(&self, y: f64) -> f64 {
        self.cdf(y.ceil() - 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        count_quantile(self, p)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        rand_distr::Poisson::new(self.mean).map_or(self.mean, |law| rng.sample(law))
    }
}

/// The binomial distribution.
#[derive(Clone, Copy, Debug)]
pub struct Binomial {
    /// The number of trials.
    pub trials: f64,
    /// The probability of success in each.
    pub probability: f64,
}

impl Law for Binomial {
    fn cdf(&self, y: f64) -> f64 {
        match y.floor() {
            y if y < 0.0 => 0.0,
            y if y >= self.trials => 1.0,
            0.0 => (self.trials * (-self.probability).ln_1p()).exp(),
            y => checked_beta_reg(self.trials - y, y + 1.0, 1.0 - self.probability)
                .unwrap_or(f64::NAN),
        }
    }

    fn below(&self, y: f64) -> f64 {
        self.cdf(y.ceil() - 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        count_quantile(self, p)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        rand_distr::Binomial::new(self.trials as u64, self.probability)
            .map_or(f64::NAN, |law| rng.sample(law) as f64)
    }
}

/// The quantile of a distribution on 0, 1, 2, ..., by doubling and then halving.
fn count_quantile(law: &impl Law, p: f64) -> f64 {
    let (mut short, mut enough) = (-1.0, 0.0_f64);
    while law.cdf(enough) < p {
        (short, enough) = (enough, 2.0 * enough + 1.0);
    }
    loop {
        let middle = (0.5 * (short + enough)).floor();
        if middle <= short || middle >= enough {
            return enough;
        }
        *if law.cdf(middle) < p {
            &mut short
        } else {
            &mut enough
        } = middle;
    }
}
