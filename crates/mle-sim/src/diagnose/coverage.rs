//! How often prediction intervals hold the response, against how often the model says they should.

use mle_infer::Level;
use serde::Serialize;

use super::rows::{Rows, average, groups, sort};

/// The coverage of the intervals between two quantiles of each row's fitted distribution.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The level of the intervals.
    pub level: Level,
    /// All the observations whose response was seen and whose interval is finite.
    #[serde(flatten)]
    pub overall: CoverageGroup,
    /// What the groups are ordered by.
    pub grouped_by: Grouping,
    /// Thirds of the observations from the lowest, or fewer groups where many are tied.
    pub groups: Vec<CoverageGroup>,
}

/// What orders the groups of a [`Coverage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// The width of the interval, and then the fitted value.
    Spread,
    /// The fitted value, because all the intervals are equally wide.
    Fitted,
}

/// The coverage in some observations.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct CoverageGroup {
    /// Their number.
    pub count: f64,
    /// The mean width of their intervals.
    pub width: f64,
    /// The share inside. A response known only to lie in a range counts by the fitted chance that
    /// it is inside, given that range.
    pub observed: f64,
    /// The share that the model implies. It exceeds the level where the ends of an interval have
    /// probability of their own, as for counts or at a limit of censoring.
    pub expected: f64,
}

struct Interval {
    width: f64,
    fitted: f64,
    weight: f64,
    observed: f64,
    expected: f64,
}

impl Interval {
    /// Single precision ties the widths that differ by rounding alone.
    fn spread(&self) -> f32 {
        self.width as f32
    }
}

pub(super) fn of(
    rows: &Rows<'_>,
    ranges: &[Option<[f64; 2]>],
    fitted: &[f64],
    level: Level,
) -> Option<Coverage> {
    let family = rows.family();
    let ends = rows.map("prediction intervals", |at| {
        let law = family.law(at)?;
        let (low, high) = (law.quantile(level.tail()), law.quantile(1.0 - level.tail()));
        Some((high - low, [law.below(low), law.cdf(high)]))
    });
    let interval = |row: usize| {
        let (range, (width, inside)) = ranges[row].zip(ends[row])?;
        let expected = inside[1] - inside[0];
        // A distribution that has run off to infinity has no interval to judge.
        (range[0] + range[1] + expected + width)
            .is_finite()
            .then(|| Interval {
                width,
                fitted: fitted[row],
                weight: rows.weight(row),
                observed: share_inside(range, inside),
                expected,
            })
    };
    let mut all: Vec<_> = (0..rows.len()).filter_map(interval).collect();
    let order = |a: &Interval, b: &Interval| {
        let by_spread = a.spread().total_cmp(&b.spread());
        by_spread.then(a.fitted.total_cmp(&b.fitted))
    };
    sort(&mut all, order);
    let is_even = all.first()?.spread() == all.last()?.spread();
    let thirds = groups(&all, 3, |one| one.weight, |a, b| order(a, b).is_eq());
    Some(Coverage {
        level,
        overall: summary(&all),
        grouped_by: if is_even {
            Grouping::Fitted
        } else {
            Grouping::Spread
        },
        groups: thirds.into_iter().map(summary).collect(),
    })
}

/// How much of the range of probability that a response occupies is inside another.
fn share_inside([low, high]: [f64; 2], [first, last]: [f64; 2]) -> f64 {
    if high > low {
        ((high.min(last) - low.max(first)) / (high - low)).max(0.0)
    } else {
        // A point at 0 or 1 lies past everything that the model thinks possible.
        f64::from(low > 0.0 && low < 1.0 && (first..=last).contains(&low))
    }
}

fn summary(intervals: &[Interval]) -> CoverageGroup {
    let mean =
        |of: fn(&Interval) -> f64| average(intervals.iter().map(|one| (one.weight, of(one))));
    CoverageGroup {
        count: intervals.iter().map(|one| one.weight).sum(),
        width: mean(|one| one.width),
        observed: mean(|one| one.observed),
        expected: mean(|one| one.expected),
    }
}
