//! The distribution of a category.

use super::Law;

/// A category, as its position among the outcomes.
#[derive(Clone, Debug)]
pub struct Categorical {
    /// The probability of each outcome. They sum to one.
    pub probabilities: Vec<f64>,
}

impl Law for Categorical {
    fn cdf(&self, y: f64) -> f64 {
        match (y.floor() + 1.0) as usize {
            count if count >= self.probabilities.len() => 1.0,
            count => self.probabilities[..count].iter().fold(0.0, |a, b| a + b),
        }
    }

    fn below(&self, y: f64) -> f64 {
        self.cdf(y.ceil() - 1.0)
    }

    fn quantile(&self, p: f64) -> f64 {
        // Rounding may leave the total short of `p`, which must not pick an impossible outcome.
        let (mut total, mut last_possible) = (0.0, f64::NAN);
        for (position, &probability) in self.probabilities.iter().enumerate() {
            if probability > 0.0 {
                (total, last_possible) = (total + probability, position as f64);
                if total >= p {
                    break;
                }
            }
        }
        last_possible
    }
}
