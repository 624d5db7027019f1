//! Observed outcomes against those that the model finds likeliest.

use serde::Serialize;

use super::calibration::Tally;
use super::rows::Rows;

/// How often the likeliest outcome is the observed one. Of outcomes that tie, the first is taken.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Classification {
    /// The outcomes.
    pub outcomes: Vec<String>,
    /// For each observed outcome, the observations by predicted outcome.
    pub confusion: Vec<Vec<f64>>,
    /// The share predicted correctly.
    pub correct: f64,
    /// The commonest outcome.
    pub modal_outcome: String,
    /// The share that is right by always guessing the commonest outcome.
    pub modal_correct: f64,
    /// The share of that guess's errors that the model avoids, if it makes any.
    pub error_reduction: Option<f64>,
}

impl Classification {
    fn new(outcomes: Vec<String>, confusion: Vec<Vec<f64>>) -> Self {
        let observed: Vec<f64> = confusion.iter().map(|row| row.iter().sum()).collect();
        let (total, modal): (f64, _) = (observed.iter().sum(), first_largest(&observed));
        let hits: f64 = confusion.iter().enumerate().map(|(at, row)| row[at]).sum();
        let (correct, modal_correct) = (hits / total, observed[modal] / total);
        Self {
            modal_outcome: outcomes[modal].clone(),
            error_reduction: (modal_correct < 1.0)
                .then(|| (correct - modal_correct) / (1.0 - modal_correct)),
            outcomes,
            confusion,
            correct,
            modal_correct,
        }
    }
}

fn first_largest<'v>(values: impl IntoIterator<Item = &'v f64>) -> usize {
    let larger =
        |best: (usize, &'v f64), next: (usize, &'v f64)| if next.1 > best.1 { next } else { best };
    let best = values.into_iter().enumerate().reduce(larger);
    best.map_or(0, |(position, _)| position)
}

pub(super) fn of_successes(outcomes: [&str; 2], tallies: &[Tally]) -> Classification {
    let mut confusion = vec![vec![0.0; 2]; 2];
    for tally in tallies {
        let predicted = usize::from(tally.chance > 0.5);
        confusion[0][predicted] += tally.failures;
        confusion[1][predicted] += tally.successes;
    }
    Classification::new(outcomes.map(str::to_owned).into(), confusion)
}

pub(super) fn of_categories(rows: &Rows<'_>, probabilities: &[Vec<f64>]) -> Classification {
    let mut confusion = vec![vec![0.0; probabilities.len()]; probabilities.len()];
    for row in 0..rows.len() {
        let predicted = first_largest(probabilities.iter().map(|column| &column[row]));
        confusion[rows.response(row) as usize][predicted] += rows.weight(row);
    }
    Classification::new(rows.shape().outcomes.clone(), confusion)
}
