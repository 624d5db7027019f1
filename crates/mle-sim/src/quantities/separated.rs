//! The rows whose quantity rests on a term that is infinite by separation.
//!
//! The limit fixes such a row's value, so the delta method sees no uncertainty in it. That does no
//! harm to an average in which the separated rows stand only for themselves, as levels that are all
//! zeros do. It does once a scenario sends other rows there, or no others are averaged.

use mle_dist::{Graph, Sample};
use mle_infer::{Omission, Status};

use super::measure::Measure;

/// For each predictor that a quantity uses, the sign of its infinity in each row, or zero.
pub(super) struct Separated(Vec<Vec<f64>>);

impl Separated {
    /// Whether any term of the model is separated.
    pub fn can_be(measure: &Measure<'_>) -> bool {
        (measure.fit.status()).contains(&Status::Omitted(Omission::Separation))
            || (measure.fit.absorbed()).is_some_and(|own| own.separated_rows > 0)
    }

    pub fn of(measure: &Measure<'_>, sample: &Sample<'_>) -> Self {
        // A predictor at a boundary goes a shorter way than this, and gives a simpler model.
        const INFINITE_STEP: f64 = 1e3;
        let graph = Graph::new();
        let row = sample.row(&graph);
        let Some(further) = measure.fit.further(&row).filter(|_| Self::can_be(measure)) else {
            return Self(Vec::new());
        };
        let pairs = further.all_predictors().iter().zip(row.all_predictors());
        let used =
            (pairs.enumerate()).filter(|own| measure.uses_equation[sample.equation_of(own.0)]);
        let signs = used.map(|(_, (&further, &own))| {
            (further - own).gt(INFINITE_STEP) - (further - own).lt(-INFINITE_STEP)
        });
        Self(sample.evaluate(&Vec::from_iter(signs), &measure.parameters()))
    }

    pub fn has(&self, row: usize) -> bool {
        self.0.iter().any(|signs| signs[row].abs() == 1.0)
    }

    /// Whether some row is infinite here in a way that it is not with its `own` values.
    pub fn exceeds(&self, own: Option<&Self>) -> bool {
        self.0.iter().enumerate().any(|(predictor, signs)| {
            let own = |row: usize| own.map_or(0.0, |own| own.0[predictor][row]);
            (signs.iter().enumerate()).any(|(row, &sign)| sign.abs() == 1.0 && sign != own(row))
        })
    }
}
