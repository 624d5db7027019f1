//! Kaplan-Meier curves, and Grambsch and Therneau's test of proportional hazards.

use std::sync::Arc;

use faer::Mat;
use mle_dist::{Order, Role};
use mle_groups::risk_sets::kaplan_meier;
use mle_optim::linalg::{Cholesky, dot, product};
use serde::Serialize;

use super::{CoxLikelihood, RiskSets, timeline};
use crate::estimate::problem::Problem;
use crate::likelihood::Shared;
use crate::model::Structure;
use crate::{Error, Fit, Level, TermTest, Weighting};

/// The product-limit estimate of a survival curve.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KaplanMeier {
    /// The stratum, if the model has such.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stratum: Option<String>,
    /// The curve from each failure time on.
    pub steps: Vec<SurvivalStep>,
}

/// A Kaplan-Meier curve from one failure time until the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SurvivalStep {
    /// The failure time.
    pub time: f64,
    /// The observations that were at risk.
    pub at_risk: f64,
    /// Those that failed.
    pub failures: f64,
    /// The probability of outlasting the time.
    pub survival: f64,
    /// The lower end of its interval, by Greenwood's variance on the log-log scale. There is none
    /// with sampling weights, or once all have failed.
    pub conf_low: Option<f64>,
    /// The upper end.
    pub conf_high: Option<f64>,
}

impl Fit {
    /// The risk sets and the likelihood, if this is a Cox model.
    pub(crate) fn cox(&self) -> Result<Option<(&RiskSets, CoxLikelihood)>, Error> {
        if !self.family()?.is_partial() {
            return Ok(None);
        }
        let frame = self.frame()?;
        let Structure::RiskSets(sets) = &frame.structure else {
            return Ok(None);
        };
        Ok(Some((
            sets,
            sets.likelihood(&frame.likelihood, self.covariance.weighting)?,
        )))
    }

    /// The largest response among the fitted rows, which for a duration is the end of follow-up.
    pub fn last_time(&self) -> Result<f64, Error> {
        let sample = self.frame()?.likelihood.sample();
        let times = sample.column(&Role::Response).into_iter();
        let times = times.flat_map(|times| (0..sample.rows()).map(|row| times.at(row)));
        Ok(times.fold(f64::NEG_INFINITY, f64::max))
    }

    /// The Kaplan-Meier curve of the fitted rows, or of each stratum. There is none unless the
    /// response is a duration.
    pub fn kaplan_meier(&self, level: Level) -> Result<Vec<KaplanMeier>, Error> {
        let frame = self.frame()?;
        if !frame.likelihood.family().roles().contains(&Role::Event) {
            return Ok(Vec::new());
        }
        let sample = frame.likelihood.sample();
        let (timeline, strata) = match &frame.structure {
            Structure::RiskSets(sets) => (Arc::clone(&sets.timeline), sets.strata.as_ref()),
            _ => (timeline(sample, None), None),
        };
        let names = strata.map(|own| own.names(&frame.table)).transpose()?;
        let weights = sample.weights().map(|own| &**own);
        let unit = weights.map_or(1.0, |own| self.nobs as f64 / own.iter().sum::<f64>());
        let step = |step: mle_groups::risk_sets::Step| {
            let reach = level.z() * step.log_variance.sqrt() / step.survival.ln();
            let is_known = self.covariance.weighting == Weighting::Frequency && step.survival > 0.0;
            let [conf_low, conf_high] =
                [-reach, reach].map(|own| is_known.then(|| step.survival.powf(own.exp())));
            SurvivalStep {
                time: step.time,
                at_risk: step.at_risk * unit,
                failures: step.failures * unit,
                survival: step.survival,
                conf_low,
                conf_high,
            }
        };
        let curves = kaplan_meier(&timeline, weights).into_iter().enumerate();
        Ok(Vec::from_iter(curves.map(|(stratum, steps)| KaplanMeier {
            stratum:
                (names.as_ref()).map(|own| format!("{} = {}", own.grouping(), own.name(stratum))),
            steps: steps.into_iter().map(step).collect(),
        })))
    }

    /// For each term of a Cox model and then for all, the score test of its product with the pooled
    /// Kaplan-Meier probability of having failed. Terms without a free estimate are left out, and
    /// there is no test with sampling weights.
    pub fn proportional_hazards(&self) -> Result<Vec<TermTest>, Error> {
        let cox = self
            .cox()?
            .filter(|_| self.covariance.weighting == Weighting::Frequency);
        let Some((_, mut model)) = cox else {
            return Ok(Vec::new());
        };
        let sample = model.given.sample();
        let pooled = kaplan_meier(&timeline(sample, None), model.copies.as_deref()).remove(0);
        let failed_before =
            |time: f64| match pooled.partition_point(|own| own.time < time - 1e-13 * time.abs()) {
                0 => 0.0,
                passed => 1.0 - pooled[passed - 1].survival,
            };
        let problem: Problem<'_> = self.problem(&Shared::new(model.clone()))?;
        if let Some(limit) = &self.limit {
            model = model.along(&limit.direction).0;
        }
        let (partial, mut at) = (model.in_basis(&problem.basis).partial, self.values.clone());
        problem.basis.to_working(&mut at);
        let [plain, once, twice] = [0, 1, 2].map(|power| {
            partial.evaluate_over_time(&at, Order::Hessian, |time| failed_before(time).powi(power))
        });
        // What the fitted coefficients leave of the information on their changes over time.
        let Some(fitted) = Cholesky::new(problem.space.hessian(-plain.hessian).as_ref()) else {
            return Ok(Vec::new());
        };
        let free = problem.space.free().len();
        let (mut shared, mut slopes) = (Mat::zeros(free, at.len()), Mat::zeros(free, at.len()));
        for column in 0..at.len() {
            let own = problem.space.gradient(once.hessian.col_as_slice(column));
            (slopes.col_as_slice_mut(column)).copy_from_slice(&fitted.solve(&own));
            shared.col_as_slice_mut(column).copy_from_slice(&own);
        }
        let information = -twice.hessian - product(shared.transpose(), slopes.as_ref());

        let test = |(term, columns): (String, std::ops::Range<usize>)| {
            let free =
                Vec::from_iter(columns.filter(|&own| self.status[own] == crate::Status::Estimated));
            let mut steps = Mat::zeros(at.len(), free.len());
            for (column, &parameter) in free.iter().enumerate() {
                steps[(parameter, column)] = 1.0;
                problem.basis.to_working(steps.col_as_slice_mut(column));
            }
            let scores = Vec::from_iter(
                (0..free.len()).map(|own| dot(steps.col_as_slice(own), &once.gradient)),
            );
            let variance = product(
                steps.transpose(),
                product(information.as_ref(), steps.as_ref()).as_ref(),
            );
            TermTest::of(term, &scores, &variance, free.len())
        };
        let terms = self.layout.recipes().flat_map(mle_data::Recipe::terms);
        Ok(terms
            .chain([(TermTest::GLOBAL.to_owned(), 0..at.len())])
            .filter_map(test)
            .collect())
    }
}
