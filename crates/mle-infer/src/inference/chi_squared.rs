//! The upper tail of the chi-squared distribution.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

/// `P(X >= statistic)`, computed directly so that small values keep their digits. With no degrees
/// of freedom `X` is zero.
pub(crate) fn upper_tail(statistic: f64, df: usize) -> f64 {
    ChiSquared::new(df as f64).map_or(f64::from(statistic <= 0.0), |law| law.sf(statistic))
}

/// The same for a Wald statistic whose covariance has `denominator` degrees of freedom: the tail of F.
pub(super) fn upper_tail_of_f(statistic: f64, df: usize, denominator: f64) -> f64 {
    FisherSnedecor::new(df as f64, denominator)
        .map_or(f64::NAN, |law| law.sf(statistic / df as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_tails_keep_their_digits() {
        // With two degrees of freedom the tail is exp(-x / 2).
        assert!((upper_tail(1380.0, 2).ln() + 690.0).abs() < 1e-10);
        assert_eq!([upper_tail(0.0, 3), upper_tail(0.1, 0)], [1.0, 0.0]);
        assert_eq!(upper_tail(f64::INFINITY, 1), 0.0);
    }
}
