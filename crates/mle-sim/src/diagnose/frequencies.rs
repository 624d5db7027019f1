//! How often each count or category occurs, against how often the model expects it.

use mle_dist::{Expr, Point, Role, Row};
use serde::Serialize;

use super::calibration::Tally;
use super::rows::{Rows, sort};

/// The most bins that each hold a single count.
const SINGLE_BINS: usize = 30;
/// The number of bins of wider counts, each of which costs every row a distribution function.
const WIDE_BINS: f64 = 12.0;
/// The share of rows whose counts may be pooled in the bin at either end.
const TAIL: f64 = 0.005;

/// One category, count or range of counts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Frequency {
    /// Its name, such as `3`, `10-19` or `20+`.
    pub outcome: String,
    /// The observations that have it.
    pub observed: f64,
    /// The sum of its fitted probabilities.
    pub expected: f64,
}

pub(super) fn of_outcome(outcome: &str, tallies: &[Tally]) -> Frequency {
    Frequency {
        outcome: outcome.to_owned(),
        observed: tallies.iter().map(|tally| tally.successes).sum(),
        expected: tallies.iter().map(|t| t.all() * t.chance).sum(),
    }
}

/// The frequencies of a response that is a count; otherwise none.
pub(super) fn of_counts(rows: &Rows<'_>) -> Vec<Frequency> {
    if !is_count(rows) {
        return Vec::new();
    }
    let mut counts: Vec<_> = (0..rows.len()).map(|row| rows.response(row)).collect();
    sort(&mut counts, f64::total_cmp);
    let pooled = (TAIL * counts.len() as f64) as usize;
    let (low, high) = (counts[pooled], counts[counts.len() - 1 - pooled].max(1.0));

    // Each bin starts at an edge, and the last has no end.
    let (edges, mut expected): (Vec<f64>, Vec<f64>) = if high < SINGLE_BINS as f64 {
        let edges: Vec<_> = (0..=high as u32).map(f64::from).collect();
        let singles = edges[..edges.len() - 1].iter();
        let expected = singles.map(|&count| rows.total(|row| probability(rows, row, count)));
        (edges.clone(), expected.collect())
    } else {
        let edges = wide_edges(low, high);
        let Some(expected) = expected_between(rows, &edges) else {
            return Vec::new();
        };
        (edges, expected)
    };
    let mut observed = vec![0.0; edges.len()];
    for row in 0..rows.len() {
        let count = rows.response(row);
        observed[edges.partition_point(|&edge| edge <= count) - 1] += rows.weight(row);
    }
    expected.push((observed.iter().sum::<f64>() - expected.iter().sum::<f64>()).max(0.0));

    let bin = |(index, &first): (usize, &f64)| Frequency {
        outcome: match edges.get(index + 1).map(|next| next - 1.0) {
            None => format!("{first}+"),
            Some(last) if last == first => first.to_string(),
            Some(last) => format!("{first}-{last}"),
        },
        observed: observed[index],
        expected: expected[index],
    };
    edges.iter().enumerate().map(bin).collect()
}

/// Whether the family would accept a row with this response.
fn allows<'g>(rows: &Rows<'_>, row: &Row<'g>, response: Expr<'g>) -> Expr<'g> {
    let support = rows.family().support(&row.with_response(response));
    let all = row.constant(1.0);
    support.iter().fold(all, |all, rule| all & rule.holds)
}

/// Whether every response is a count, and the family would refuse anything between counts.
fn is_count(rows: &Rows<'_>) -> bool {
    let exceptions = || {
        rows.total(|row| {
            let y = row.response();
            !(y.ge(0.0) & y.is_whole()) | allows(rows, row, y + 0.5)
        })
    };
    rows.shape().has(&Role::Response) && exceptions() == 0.0
}

fn probability<'g>(rows: &Rows<'_>, row: &Row<'g>, count: f64) -> Expr<'g> {
    let count = row.constant(count);
    let log_probability = rows.family().log_density(&row.with_response(count));
    allows(rows, row, count).select(log_probability.exp(), 0.0)
}

/// Edges at multiples of a round width. Zero has a bin of its own if it is not rare, since an
/// excess of zeros is the commonest misfit.
fn wide_edges(low: f64, high: f64) -> Vec<f64> {
    let least = ((high - low) / WIDE_BINS).max(1.0);
    let unit = 10_f64.powf(least.log10().floor());
    let round = [1.0, 2.0, 3.0, 5.0].into_iter().map(|step| step * unit);
    let width = round
        .into_iter()
        .find(|&width| width >= least)
        .unwrap_or(10.0 * unit);
    let first = (low / width).floor() + 1.0;
    let inner = (0..WIDE_BINS as u32).map(|step| (first + f64::from(step)) * width);
    let inner = inner.take_while(|&edge| edge <= high);
    let mut edges = vec![0.0];
    edges.extend((low == 0.0).then_some(1.0).into_iter().chain(inner));
    edges
}

/// The expected observations from each edge up to the next, if the family has a law.
fn expected_between(rows: &Rows<'_>, edges: &[f64]) -> Option<Vec<f64>> {
    let (family, bins) = (rows.family(), edges.len() - 1);
    let add = |sums: &mut Vec<f64>, weight: f64, at: &Point<'_>| {
        let (law, mut before) = (family.law(at), 0.0);
        for (sum, &end) in sums.iter_mut().zip(&edges[1..]) {
            let reached = law.as_ref().map_or(f64::NAN, |law| law.below(end));
            *sum += weight * (reached - std::mem::replace(&mut before, reached));
            if reached == 1.0 {
                break;
            }
        }
    };
    let chunks = rows.fold("expected counts", || vec![0.0; bins], add);
    let total = |bin: usize| chunks.iter().map(|sums| sums[bin]).sum::<f64>();
    let totals = (0..bins).map(total);
    totals.map(|sum| sum.is_finite().then_some(sum)).collect()
}
