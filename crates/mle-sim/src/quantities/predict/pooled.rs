//! Predictions that are pooled over imputations.

use mle_data::Table;
use mle_infer::{Extras, Fit, SavedError};

use super::super::pooling::{all_warnings, pooled};
use super::{Entry, Prediction, PredictionQuery, Predictions};
use crate::Error;

impl PredictionQuery<'_> {
    /// Each set predicts for its own table, whose rows are `matched` with the first's, or else all
    /// predict for one table. The rows and what is kept of them are those of the first.
    pub(super) fn pooled(
        &self,
        tables: &[Table],
        matched: Option<&[Vec<usize>]>,
    ) -> Result<Predictions, Error> {
        let of_sets = |sets: &[Fit]| {
            let of_set = |(fit, table)| {
                PredictionQuery {
                    fit,
                    ..self.clone()
                }
                .of_one_fit(table)
            };
            (sets.iter().zip(tables.iter().cycle()).map(of_set)).collect::<Result<Vec<_>, _>>()
        };
        let each = match of_sets(&self.fit.imputations_for_new_data()) {
            // Absorbed effects and baseline hazards are found from the fitted rows.
            Err(Error::Infer(mle_infer::Error::Saved(SavedError::NoData))) => {
                of_sets(self.fit.imputations(Extras::default())?)
            }
            found => found,
        }?;
        let lists = Vec::from_iter(each.iter().map(|own| Vec::from_iter(own.iter())));
        let mut all = each[0].clone();
        let (columns, count) = (&mut all.columns, lists[0].len());
        let (per_row, outcomes) = (columns.per_row, columns.estimates.len());
        let blank = vec![vec![f64::NAN; count]; outcomes];
        (columns.estimates, columns.std_errors, columns.pooled_z) =
            (blank.clone(), blank.clone(), blank);
        let mut bounds = Vec::new();
        for (at, entry) in columns.entries.iter_mut().enumerate() {
            let place = |set: usize| {
                matched.map_or(at, |rows| rows[set][at / per_row] * per_row + at % per_row)
            };
            let own: Vec<Prediction<'_>> =
                (0..lists.len()).map(|set| lists[set][place(set)]).collect();
            let pooled = pooled(
                self.fit,
                own.iter().map(|one| (one.estimate, one.std_error)),
            );
            *entry = Entry {
                position: Some(at as u32),
                ..*entry
            };
            let outcome = entry.outcome.unwrap_or(0) as usize;
            columns.estimates[outcome][at] = pooled.estimate;
            columns.std_errors[outcome][at] = pooled.std_error;
            columns.pooled_z[outcome][at] = self.level.t(pooled.df);
            // A mixture of the sets' distributions has its quantiles within the widest of theirs.
            let widest = |end: fn(&Prediction<'_>) -> Option<f64>, wider: fn(f64, f64) -> f64| {
                own.iter()
                    .map(end)
                    .reduce(|a, b| Some(wider(a?, b?)))
                    .flatten()
                    .unwrap_or(f64::NAN)
            };
            bounds.extend([
                widest(|one| one.pred_low, f64::min),
                widest(|one| one.pred_high, f64::max),
            ]);
        }
        columns.bounds = columns.bounds.take().map(|_| bounds);
        all.warnings = all_warnings(each.iter().map(|own| &own.warnings));
        Ok(all)
    }
}
