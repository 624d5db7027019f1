//! Distributions of counts whose zeros have a model of their own.

use rand::{Rng, RngExt};

use super::counts::Counts;
use super::quadrature::Bulk;
use super::{Law, NegativeBinomial};

/// A count that is replaced by zero with some probability.
#[derive(Clone, Copy, Debug)]
pub struct ZeroInflated {
    /// The probability of a structural zero.
    pub zero: f64,
    /// The distribution otherwise.
    pub count: NegativeBinomial,
}

/// Zero, or else a count that is known to be positive.
#[derive(Clone, Copy, Debug)]
pub struct Hurdle {
    /// The probability of a positive count.
    pub positive: f64,
    /// The distribution whose positive part is used.
    pub count: NegativeBinomial,
}

/// The nodes of `law`: zero, and the positive counts where `count` has its probability.
fn with_zero(law: &impl Counts) -> Vec<(f64, f64)> {
    let mut nodes = law.bulk().nodes(f64::INFINITY, |count| law.mass(count));
    if nodes.first().is_none_or(|&(first, _)| first > 0.0) {
        nodes.insert(0, (0.0, law.mass(0.0)));
    }
    nodes
}

impl Counts for ZeroInflated {
    fn up_to(&self, count: f64) -> f64 {
        self.zero + (1.0 - self.zero) * self.count.up_to(count)
    }

    fn mass(&self, count: f64) -> f64 {
        f64::from(count == 0.0) * self.zero + (1.0 - self.zero) * self.count.mass(count)
    }

    fn bulk(&self) -> Bulk {
        self.count.bulk()
    }

    fn sample(&self, rng: &mut dyn Rng) -> f64 {
        if rng.random::<f64>() < self.zero {
            0.0
        } else {
            self.count.sample(rng)
        }
    }

    fn listed(&self) -> Vec<(f64, f64)> {
        with_zero(self)
    }
}

impl Hurdle {
    /// The probability that the hurdle's count would be positive by itself.
    fn clearance(&self) -> f64 {
        -self.count.log_mass(0.0).exp_m1()
    }
}

impl Counts for Hurdle {
    fn up_to(&self, count: f64) -> f64 {
        let beyond = if count == 0.0 {
            1.0
        } else {
            self.count.above(count) / self.clearance()
        };
        1.0 - self.positive * beyond
    }

    fn mass(&self, count: f64) -> f64 {
        if count == 0.0 {
            1.0 - self.positive
        } else {
            self.positive * self.count.mass(count) / self.clearance()
        }
    }

    fn bulk(&self) -> Bulk {
        self.count.bulk()
    }

    fn sample(&self, rng: &mut dyn Rng) -> f64 {
        if rng.random::<f64>() >= self.positive {
            return 0.0;
        }
        // Trying again is quickest, unless zeros are so likely that inversion must take over.
        (0..8)
            .map(|_| self.count.sample(rng))
            .find(|&count| count != 0.0)
            .unwrap_or_else(|| {
                Self {
                    positive: 1.0,
                    ..*self
                }
                .quantile(rng.sample(rand::distr::Open01))
            })
    }

    fn listed(&self) -> Vec<(f64, f64)> {
        with_zero(self)
    }
}
