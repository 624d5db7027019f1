//! The statistics of a number.

use std::fmt;

use mle_data::Weighted;
use serde::{Serialize, Serializer};

use super::DescribeError;

/// A statistic of a number. It displays as the name that it is parsed from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Statistic {
    /// The observations that have a value.
    N,
    /// Those that lack one.
    Missing,
    /// The mean.
    Mean,
    /// The standard deviation.
    Sd,
    /// A percentile from 0 to 100, such as the least value, the median or the greatest.
    Percentile(f64),
}

const NAMED: [(&str, Statistic); 7] = [
    ("n", Statistic::N),
    ("missing", Statistic::Missing),
    ("mean", Statistic::Mean),
    ("sd", Statistic::Sd),
    ("min", Statistic::Percentile(0.0)),
    ("median", Statistic::Percentile(50.0)),
    ("max", Statistic::Percentile(100.0)),
];

impl Statistic {
    pub(super) const USUAL: [Self; 8] = [
        Self::N,
        Self::Mean,
        Self::Sd,
        Self::Percentile(0.0),
        Self::Percentile(25.0),
        Self::Percentile(50.0),
        Self::Percentile(75.0),
        Self::Percentile(100.0),
    ];

    /// Each with its value. The percentiles share their passes over the sample.
    pub(super) fn all_of(
        statistics: &[Self],
        sample: &Weighted<'_>,
        missing: f64,
    ) -> Vec<(Self, f64)> {
        let shares = statistics.iter().filter_map(|own| match own {
            Self::Percentile(percent) => Some(percent / 100.0),
            _ => None,
        });
        let mut quantiles = sample.quantiles(&Vec::from_iter(shares)).into_iter();
        let value = |own: &Self| match own {
            Self::N => sample.count(),
            Self::Missing => missing,
            Self::Mean => sample.mean(),
            Self::Sd if sample.count() < 2.0 => f64::NAN,
            Self::Sd => sample.sd(),
            Self::Percentile(_) => quantiles.next().unwrap_or(f64::NAN),
        };
        statistics
            .iter()
            .copied()
            .zip(statistics.iter().map(value))
            .collect()
    }
}

impl std::str::FromStr for Statistic {
    type Err = DescribeError;

    fn from_str(name: &str) -> Result<Self, DescribeError> {
        let name = name.trim().to_lowercase();
        let percent = name.strip_prefix('p').and_then(|rest| rest.parse().ok());
        let percentile = percent
            .filter(|own| (0.0..=100.0).contains(own))
            .map(Self::Percentile);
        let named = NAMED.iter().find(|own| own.0 == name).map(|own| own.1);
        named
            .or(percentile)
            .ok_or(DescribeError::UnknownStatistic { name })
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMED.iter().find(|own| own.1 == *self), self) {
            (None, Self::Percentile(percent)) => write!(f, "p{percent}"),
            (named, _) => f.write_str(named.map_or("", |own| own.0)),
        }
    }
}

impl Serialize for Statistic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
