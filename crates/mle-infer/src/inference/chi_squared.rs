//! The upper tail of the chi-squared distribution.

use statrs::distribution::{ChiSquared, ContinuousCDF};

/// `P(X >= statistic)`, computed directly so that small values keep their digits. With no degrees
/// of freedom `X` is zero.
pub(super) fn upper_tail(statistic: f64, df: usize) -> f64 {
    ChiSquared::new(df as f64).map_or(f64::from(statistic <= 0.0), |law| law.sf(statistic))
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
