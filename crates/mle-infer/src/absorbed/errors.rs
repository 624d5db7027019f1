//! Standard errors of predictions and averages, with the uncertainty of the absorbed effects.

use mle_dist::{Expr, Sample};
use mle_groups::absorbed::{Influence, MOST_INVERTED, Point, Targets, Units};
use mle_optim::linalg::dot;
use rayon::prelude::*;

use super::concentrated::no_effects;
use super::fitted::Fitted;
use crate::unconditional::{WHOLE_SHARE, along};
use crate::variance::crossings;
use crate::variance::sandwich::small_sample_factor;
use crate::variance::shortfall::LEAST_SHARE;
use crate::variance::survey::SurveyDesign;
use crate::{Clusters, Deviations, Error, Fit, Unconditional, Vcov, Weighting};

/// The most rows times solves that are spent on the errors of one list of predictions.
const MOST_WORK: usize = 400_000_000;
/// The draws from which a loss is estimated: for one function, and for many at once.
const DRAWS: usize = 8;
const SHARED_DRAWS: std::ops::RangeInclusive<usize> = 32..=256;

/// The standard error of a function of absorbed effects, or why there is none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EffectsError {
    /// By the delta method.
    Delta(f64),
    /// The same with the variation of an [average between clusters](Unconditional).
    Unconditional(f64),
    /// The scores cannot estimate it.
    Withheld,
    /// Those of so many functions at once would take too long.
    TooMany,
}

/// How a fit's covariance extends to its effects.
pub(super) struct Errors<'f> {
    fit: &'f Fit,
    fitted: &'f Fitted,
    /// Each sum of squares in a sandwich, with its sign. The clusterings themselves come first.
    crossings: Vec<(f64, Clusters)>,
    design: Option<&'f SurveyDesign>,
}

impl<'f> Errors<'f> {
    pub fn of(fit: &'f Fit, fitted: &'f Fitted) -> Result<Self, Error> {
        let crossings = crossings(fit.frame()?.clusters());
        let design = fit.frame()?.design.as_ref();
        Ok(Self {
            fit,
            fitted,
            crossings,
            design,
        })
    }

    /// The units of each of the sandwich's sums of squares, with what that is multiplied by. A
    /// covariance that trusts the model has none.
    fn sums(&self) -> Vec<(Units<'_>, f64)> {
        let (fit, factor) = (self.fit, |count| small_sample_factor(count));
        let rows = match fit.covariance.weighting {
            Weighting::Frequency => Units::Repeats,
            Weighting::Sampling => Units::Rows,
        };
        match fit.covariance.method {
            Vcov::Hessian | Vcov::Opg => Vec::new(),
            _ if self.crossings.is_empty() => {
                vec![(rows, factor(fit.nobs as f64) * fit.variance_factor())]
            }
            _ => (self.crossings.iter())
                .map(|(sign, own)| {
                    (
                        Units::Clusters(&own.codes, own.count),
                        sign * factor(own.count as f64),
                    )
                })
                .collect(),
        }
    }

    fn ways(&self) -> Vec<(Units<'_>, f64)> {
        let mut sums = self.sums();
        sums.truncate(self.fit.covariance.clusters.len().max(1));
        sums
    }

    /// That of one function, whose gradient is `solved` by the information.
    fn of_one(
        &self,
        gradient: &Point,
        solved: &Point,
        average: Option<(&Unconditional<'_>, &Deviations)>,
    ) -> EffectsError {
        let (influence, sums, variance) =
            (&self.fitted.influence, self.sums(), gradient.dot(solved));
        let spread = self.fit.root.spread_along(&influence.reduced(gradient));
        let (listed, through) = (
            dot(&spread, &spread),
            influence.through_coefficients(gradient),
        );
        if sums.is_empty() || variance == 0.0 || variance.is_nan() {
            let rest = (variance - gradient.dot(&through)).max(0.0);
            return EffectsError::Delta((listed + rest * self.fit.variance_factor()).sqrt());
        }
        let (ways, factors): (Vec<_>, Vec<_>) = self.ways().into_iter().unzip();
        let losses = influence.loss([gradient, solved], self.fitted.errors(DRAWS), &ways);
        let shares: Vec<_> = losses
            .iter()
            .zip(&factors)
            .map(|(loss, factor)| factor * (1.0 - loss))
            .collect();
        let sandwich = |terms: &[f64]| match self.design {
            Some(design) => design.variance_of(terms),
            None => sums
                .iter()
                .map(|&(units, by)| by * influence.squares(terms, units))
                .sum(),
        };
        let mut terms = influence.of_rows(solved);
        if let Some((unconditional, deviations)) =
            average.filter(|_| shares.iter().any(|&own| own < WHOLE_SHARE))
        {
            let restored = |way: usize| {
                shares[way] + factors[way] * unconditional.noise(way, deviations) / variance
            };
            if (0..ways.len()).all(|way| restored(way) >= LEAST_SHARE)
                && unconditional.add_to_rows(deviations, &mut terms)
            {
                let variance = sandwich(&terms);
                return if variance > 0.0 {
                    EffectsError::Unconditional(variance.sqrt())
                } else {
                    EffectsError::Withheld
                };
            }
        }
        // The coefficients' own part is that of the fit, which may be a bootstrap's or repaired.
        let variance = listed + sandwich(&terms) - sandwich(&influence.of_rows(&through));
        match shares.iter().all(|&own| own >= LEAST_SHARE) && variance > 0.0 {
            true => EffectsError::Delta(variance.sqrt()),
            false => EffectsError::Withheld,
        }
    }

    /// Those of many functions, by whichever way takes fewer solves.
    pub fn of_all(&self, targets: &dyn Targets) -> Result<Vec<EffectsError>, Error> {
        let (influence, sums, count) = (&self.fitted.influence, self.sums(), targets.count());
        let rows = self.fitted.model.levels().rows();
        let shared = match sums.is_empty() {
            true if influence.other_levels() <= MOST_INVERTED => {
                influence.other_levels().pow(2) / rows
            }
            false if self.design.is_none() => sums.iter().map(|own| own.0.count(rows)).sum(),
            _ => usize::MAX,
        };
        let alone = count * if sums.is_empty() { 1 } else { DRAWS };
        if alone < shared.min(MOST_WORK / rows) {
            return self.one_by_one(targets);
        } else if sums.is_empty() {
            let Some(rest) = influence.variances_of_effects(targets) else {
                return Ok(vec![EffectsError::TooMany; count]);
            };
            let columns = self.fit.covariance_root().col_iter();
            let columns = columns.map(|own| influence.following(own.iter().copied().collect()));
            let parts = Influence::squared_changes(targets, columns)
                .into_iter()
                .zip(rest);
            let error =
                |(listed, rest): (f64, f64)| (listed + rest * self.fit.variance_factor()).sqrt();
            return Ok(parts.map(error).map(EffectsError::Delta).collect());
        }
        let (mut errors, mut variances) = (vec![EffectsError::TooMany; count], vec![0.0; count]);
        let draws = (MOST_WORK / 32 / rows).clamp(*SHARED_DRAWS.start(), *SHARED_DRAWS.end());
        for (units, factor) in self.ways() {
            let losses = influence
                .all_losses(targets, units, draws)
                .ok_or_else(no_effects)?;
            let lossy = errors
                .iter_mut()
                .zip(losses)
                .filter(|own| factor * (1.0 - own.1) < LEAST_SHARE);
            lossy.for_each(|own| *own.0 = EffectsError::Withheld);
        }
        if shared > MOST_WORK / rows || !errors.contains(&EffectsError::TooMany) {
            return Ok(errors);
        }
        for (units, factor) in sums {
            let squares = influence
                .all_squares(targets, units)
                .ok_or_else(no_effects)?;
            mle_optim::linalg::add_multiple(&mut variances, factor, &squares);
        }
        let error = |(error, variance): (EffectsError, f64)| match error {
            EffectsError::TooMany if variance >= 0.0 => EffectsError::Delta(variance.sqrt()),
            _ => EffectsError::Withheld,
        };
        Ok(errors.into_iter().zip(variances).map(error).collect())
    }

    fn one_by_one(&self, targets: &dyn Targets) -> Result<Vec<EffectsError>, Error> {
        if !self.sums().is_empty() {
            self.fitted.errors(DRAWS);
        }
        let batch = |own: &[usize]| {
            let gradients: Vec<_> = own.iter().map(|&own| targets.gradient(own)).collect();
            let solved = self.fitted.influence.solve(&gradients)?;
            let pairs = gradients.iter().zip(&solved);
            Some(Vec::from_iter(pairs.map(|(gradient, solved)| {
                self.of_one(gradient, solved, None)
            })))
        };
        let all: Option<Vec<_>> = Vec::from_iter(0..targets.count())
            .par_chunks(4)
            .map(batch)
            .collect();
        Ok(all.ok_or_else(no_effects)?.concat())
    }
}

impl Fitted {
    /// So many draws of the error in the coefficients and the effects.
    fn errors(&self, count: usize) -> &[Point] {
        if self.errors.get().is_none() {
            let _ = self.errors.set(self.draws(count).collect());
        }
        self.errors.get().expect("they were set")
    }

    /// The same, without keeping them.
    pub(crate) fn draws(&self, count: usize) -> impl Iterator<Item = Point> {
        let batches = (0..count).map_while(|batch| self.influence.errors(batch));
        batches.flatten().take(count)
    }

    pub(super) fn split(&self, whole: &[f64]) -> Point {
        let (coefficients, effects) = whole.split_at(self.listed());
        Point::new(coefficients.to_vec(), effects.to_vec())
    }
}

/// A function in each row of a sample.
struct Rows<'r> {
    fitted: &'r Fitted,
    sample: &'r Sample<'r>,
    /// Each row's derivative by each predictor.
    slopes: Vec<Vec<f64>>,
}

impl Targets for Rows<'_> {
    fn count(&self) -> usize {
        self.sample.rows()
    }

    fn changes(&self, direction: &Point) -> Vec<f64> {
        along(
            self.sample,
            &self.slopes,
            &[&direction.coefficients[..], &direction.effects].concat(),
        )
    }

    fn gradient(&self, row: usize) -> Point {
        let slopes: Vec<_> = self.slopes.iter().map(|own| vec![own[row]]).collect();
        let sums = self.sample.select(&[row]).group_sums(&slopes, &[0], 0..1);
        self.fitted.split(sums.col_as_slice(0))
    }

    fn effects(&self, row: usize) -> Vec<(usize, f64)> {
        let entry = |(own, value): (usize, f64)| {
            Some((
                own.checked_sub(self.fitted.listed())?,
                value * self.slopes[0][row],
            ))
        };
        self.sample.levels_in(0, row).filter_map(entry).collect()
    }
}

impl Fit {
    /// The standard error of a function with this gradient by the [sample values](Self::sample_values),
    /// which may be an `average` over the fit's rows. There is none without absorbed effects.
    pub fn std_error_with_effects(
        &self,
        gradient: &[f64],
        average: Option<(&Unconditional<'_>, &Deviations)>,
    ) -> Result<Option<EffectsError>, Error> {
        let Some((_, fitted)) = self.fitted()? else {
            return Ok(None);
        };
        if !gradient.iter().all(|own| own.is_finite()) {
            return Ok(Some(EffectsError::Delta(f64::NAN)));
        }
        let gradient = [fitted.split(gradient)];
        let solved = fitted.influence.solve(&gradient).ok_or_else(no_effects)?;
        Ok(Some(Errors::of(self, fitted)?.of_one(
            &gradient[0],
            &solved[0],
            average,
        )))
    }

    /// The same for an expression in each row of a [sample](Self::sample).
    pub fn std_errors_with_effects(
        &self,
        sample: &Sample<'_>,
        value: Expr<'_>,
    ) -> Result<Option<Vec<EffectsError>>, Error> {
        let Some((_, fitted)) = self.fitted()? else {
            return Ok(None);
        };
        let inputs = (0..sample.predictors()).map(|own| value.derivative(value.graph().input(own)));
        let mut slopes = sample.evaluate(&Vec::from_iter(inputs), &fitted.values);
        let is_defined = |row: usize| slopes.iter().all(|own| own[row].is_finite());
        let undefined: Vec<_> = (0..sample.rows()).filter(|&row| !is_defined(row)).collect();
        for &row in &undefined {
            slopes.iter_mut().for_each(|own| own[row] = 0.0);
        }
        let mut errors = Errors::of(self, fitted)?.of_all(&Rows {
            fitted,
            sample,
            slopes,
        })?;
        (undefined.into_iter()).for_each(|row| errors[row] = EffectsError::Delta(f64::NAN));
        Ok(Some(errors))
    }
}

impl Fit {
    /// Draws of the [sample values](Self::sample_values) by the model's own covariance: at most so
    /// many, and fewer with very many levels. There are none without absorbed effects.
    pub fn draws_with_effects(&self, most: usize) -> Result<Option<Vec<Vec<f64>>>, Error> {
        let Some((_, fitted)) = self.fitted()? else {
            return Ok(None);
        };
        let draw = |error: Point| {
            let errors = error.coefficients.into_iter().chain(error.effects);
            let unit = self.variance_factor().sqrt();
            Vec::from_iter(
                fitted
                    .values
                    .iter()
                    .zip(errors)
                    .map(|(value, error)| value + unit * error),
            )
        };
        let count = most.min((10_000_000 / fitted.values.len()).clamp(DRAWS, *SHARED_DRAWS.end()));
        let draws: Vec<_> = fitted.draws(count).map(draw).collect();
        (draws.len() == count)
            .then_some(Some(draws))
            .ok_or_else(no_effects)
    }
}
