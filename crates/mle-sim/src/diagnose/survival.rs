//! A duration's Kaplan-Meier curves, beside the model's own.

use mle_dist::Role;
use mle_infer::{Fit, KaplanMeier, Level};
use serde::Serialize;

use super::rows::Rows;
use crate::Error;

/// The most steps that a curve keeps, and the most of all curves together.
const MOST_STEPS: usize = 400;
const MOST_IN_ALL: usize = 20_000;
/// The times at which the model's curve is taken.
const FITTED_TIMES: usize = 40;

/// What the rows say of their survival without a model, and what the model says.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Survival {
    /// The level of the intervals.
    pub level: Level,
    /// The curve of all rows, or of each stratum. One of many steps is thinned evenly.
    pub kaplan_meier: Vec<KaplanMeier>,
    /// Pairs of a time and the rows' average fitted survival. There are none for a Cox model, or
    /// with late entry, where those at risk are no sample of the rows.
    pub fitted: Vec<[f64; 2]>,
}

pub(super) fn of(fit: &Fit, rows: &Rows<'_>, level: Level) -> Result<Option<Survival>, Error> {
    let mut kaplan_meier = fit.kaplan_meier(level)?;
    if kaplan_meier.is_empty() {
        return Ok(None);
    }
    let most = (MOST_IN_ALL / kaplan_meier.len()).clamp(1, MOST_STEPS);
    for curve in &mut kaplan_meier {
        let every = curve.steps.len().div_ceil(most).max(1);
        curve.steps = curve
            .steps
            .iter()
            .copied()
            .rev()
            .step_by(every)
            .rev()
            .collect();
    }
    let (family, last) = (rows.family(), fit.last_time()?);
    let has_curve = !rows.shape().has(&Role::Entry) && fit.frame()?.has_independent_rows();
    let fitted = (0..=FITTED_TIMES).filter(|_| has_curve).map(|step| {
        let time = last * step as f64 / FITTED_TIMES as f64;
        let total = rows.total(|row| {
            let log = family.log_survival(row, row.constant(time));
            log.map_or(row.constant(f64::NAN), |log| log.exp())
        });
        [time, total / fit.nobs() as f64]
    });
    Ok(Some(Survival {
        level,
        fitted: fitted.filter(|[_, share]| share.is_finite()).collect(),
        kaplan_meier,
    }))
}
