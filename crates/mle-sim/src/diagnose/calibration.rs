//! How well fitted probabilities match what happened, and how well they tell the outcomes apart.

use serde::Serialize;

use super::rows::{average, groups, sort};

const GROUPS: usize = 10;
/// The least distance along both axes together between the points kept of an ROC curve.
const ROC_STEP: f64 = 0.002;

/// The observations that share one fitted probability of an event.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub chance: f64,
    pub failures: f64,
    pub successes: f64,
}

impl Tally {
    pub fn all(&self) -> f64 {
        self.failures + self.successes
    }
}

/// Observed shares of one outcome against its fitted probabilities.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The outcome.
    pub outcome: String,
    /// Tenths of the observations by fitted probability, or fewer groups where many are tied.
    pub groups: Vec<CalibrationGroup>,
}

/// Observations with similar fitted probabilities.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct CalibrationGroup {
    /// Their number; for a binomial response, their trials.
    pub count: f64,
    /// Their mean fitted probability.
    pub expected: f64,
    /// The share that had the outcome.
    pub observed: f64,
}

/// How well the fitted probabilities rank successes above failures.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Discrimination {
    /// The area under the whole ROC curve: the chance that a success outranks a failure, ties
    /// counting half.
    pub auc: f64,
    /// The mean squared difference between an outcome and its fitted probability.
    pub brier: f64,
    /// Up to a thousand points of the curve, as false and true positive rates.
    pub roc: Vec<[f64; 2]>,
}

/// A tally for each distinct probability, from the lowest. `counts` gives a row's failures and
/// successes.
pub(super) fn in_order(chances: &[f64], counts: impl Fn(usize) -> [f64; 2]) -> Vec<Tally> {
    let tally = |(row, &chance)| {
        let [failures, successes] = counts(row);
        Tally {
            chance,
            failures,
            successes,
        }
    };
    let mut tallies: Vec<_> = chances.iter().enumerate().map(tally).collect();
    sort(&mut tallies, |a, b| a.chance.total_cmp(&b.chance));
    tallies.dedup_by(|later, kept| {
        let is_tied = later.chance == kept.chance;
        if is_tied {
            kept.failures += later.failures;
            kept.successes += later.successes;
        }
        is_tied
    });
    tallies
}

pub(super) fn curve(outcome: &str, tallies: &[Tally]) -> Calibration {
    let group = |tallies: &[Tally]| {
        let count = tallies.iter().map(Tally::all).sum();
        CalibrationGroup {
            count,
            expected: average(tallies.iter().map(|tally| (tally.all(), tally.chance))),
            observed: tallies.iter().map(|tally| tally.successes).sum::<f64>() / count,
        }
    };
    let groups = groups(tallies, GROUPS, Tally::all, |_, _| false);
    Calibration {
        outcome: outcome.to_owned(),
        groups: groups.into_iter().map(group).collect(),
    }
}

/// The ROC curve, if both outcomes occur.
pub(super) fn discrimination(tallies: &[Tally]) -> Option<Discrimination> {
    let total = |of: fn(&Tally) -> f64| tallies.iter().rev().map(of).sum::<f64>();
    let (failures, successes) = (total(|t| t.failures), total(|t| t.successes));
    if failures == 0.0 || successes == 0.0 {
        return None;
    }
    let (mut roc, mut area, mut passed) = (vec![[0.0, 0.0]], 0.0, [0.0, 0.0]);
    for (index, tally) in tallies.iter().enumerate().rev() {
        area += tally.failures * (passed[1] + 0.5 * tally.successes);
        passed = [passed[0] + tally.failures, passed[1] + tally.successes];
        let ([x, y], [last_x, last_y]) = (
            [passed[0] / failures, passed[1] / successes],
            roc[roc.len() - 1],
        );
        if index == 0 || (x - last_x) + (y - last_y) >= ROC_STEP {
            roc.push([x, y]);
        }
    }
    let squares = total(|t| t.failures * t.chance.powi(2) + t.successes * (1.0 - t.chance).powi(2));
    Some(Discrimination {
        auc: area / (failures * successes),
        brier: squares / (failures + successes),
        roc,
    })
}
