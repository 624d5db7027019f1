//! Rows that a fit says nothing about, because they break a dependence among its regressors.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use mle_dist::{Expr, Role, Row, Sample};
use mle_infer::{Fit, Omission, Status, Warning, WarningCode, listed, short_name};

use crate::Error;

/// The column that is positive in the rows where a predictor is open.
fn role(predictor: usize) -> Role {
    Role::scratch("open", predictor)
}

/// Each predictor that is open in some rows, and whether it is in this one.
pub(super) fn flags<'g>(row: &Row<'g>) -> Vec<(usize, Expr<'g>)> {
    let flag = |predictor| Some((predictor, row.column(&role(predictor))?.gt(0.0)));
    (0..row.all_predictors().len()).filter_map(flag).collect()
}

/// Marks the open predictors of samples, and remembers which omitted terms they needed, and
/// whether any was open among absorbed effects.
#[derive(Default)]
pub(super) struct OpenTerms(Mutex<BTreeSet<usize>>, AtomicBool);

impl OpenTerms {
    /// The sample with the columns that [`flags`] reads.
    pub fn mark(&self, fit: &Fit, mut sample: Sample<'static>) -> Result<Sample<'static>, Error> {
        let is_collinear = |&own: &usize| fit.status()[own] == Status::Omitted(Omission::Collinear);
        let mut omitted: Vec<_> = (0..fit.status().len()).filter(is_collinear).collect();
        let open = fit.open_predictors(&sample, &omitted)?;
        if fit.absorbed().is_some() && open.iter().any(|own| own.0 == 0) {
            self.1.store(true, Ordering::Relaxed);
        } else if !open.is_empty() {
            let mut known = self.0.lock().expect("no holder panics");
            omitted.retain(|own| !known.contains(own));
            add_needed(fit, &sample, &omitted, &mut known)?;
        }
        for (predictor, rows) in open {
            let column: Vec<_> = rows.into_iter().map(f64::from).collect();
            sample = sample.with_column(role(predictor), column);
        }
        Ok(sample)
    }

    /// Explains why a result is `lacking`, if any sample had open rows.
    pub fn warning(&self, fit: &Fit, lacking: &str) -> Option<Warning> {
        if self.1.load(Ordering::Relaxed) {
            let message = format!(
                "{lacking}: the fitted rows cannot speak for those values together, as when no row links two absorbed levels, or a term that the effects explain is changed"
            );
            return Some(Warning::new(WarningCode::Collinear, message));
        }
        let known = self.0.lock().expect("no holder panics");
        let terms = Vec::from_iter(known.iter().map(|&own| short_name(fit.parameters(), own)));
        let names = listed(&terms);
        let message = format!(
            "{lacking}: that would need {names}, omitted as collinear, because the regressors take values together that the fitted rows cannot speak for"
        );
        (!known.is_empty()).then(|| Warning::new(WarningCode::Collinear, message).terms(terms))
    }
}

/// Finds by halving those of the `omitted` parameters that some row needs.
fn add_needed(
    fit: &Fit,
    sample: &Sample<'_>,
    omitted: &[usize],
    needed: &mut BTreeSet<usize>,
) -> Result<(), Error> {
    match omitted {
        _ if fit.open_predictors(sample, omitted)?.is_empty() => {}
        [one] => needed.extend([one]),
        _ => {
            for half in omitted.chunks(omitted.len().div_ceil(2)) {
                add_needed(fit, sample, half, needed)?;
            }
        }
    }
    Ok(())
}
