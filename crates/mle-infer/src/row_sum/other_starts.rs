//! The starts from which a sum over rows may reach another maximum. No size of data leaves any out.

use mle_dist::{Likelihood, ResponseKind};
use mle_expr::Graph;

use super::RowSum;
use crate::Error;
use crate::likelihood::{Incumbent, LogLikelihood, Modality, Shared, Start};

/// A value is an outlier this many times further from the middle than the bulk of its column is wide.
const OUTLYING: f64 = 20.0;
/// The share of a column at each end that is not its bulk.
const TAIL: f64 = 0.2;
/// About the number of rows among which outliers are sought.
const SCREENED_ROWS: usize = 2048;
/// The random starts for data with outliers, which make many maxima, and for an unknown family.
const FOR_OUTLIERS: usize = 6;
const FOR_UNKNOWN: usize = 4;

/// How many maxima a family's likelihood may have. Nothing is known of one with no rule for a start.
pub(super) fn modality(likelihood: &Likelihood<'_>) -> Modality {
    let (sample, equations, graph) = (likelihood.sample(), likelihood.equations(), Graph::new());
    let has_rivals = |predictor| {
        let equation = &equations[sample.equation_of(predictor)];
        !equation.looks.is_empty()
            || equation.boundary.is_some()
            || !second_slopes(likelihood, predictor, equation).is_empty()
    };
    if likelihood.family().start(&sample.row(&graph)).is_empty() {
        Modality::Unknown
    } else if (0..sample.predictors()).any(has_rivals) {
        Modality::Several
    } else {
        Modality::Single
    }
}

/// The slopes of a predictor, if it belongs to a second equation such as that of a scale.
fn second_slopes(
    likelihood: &Likelihood<'_>,
    predictor: usize,
    equation: &mle_dist::Equation,
) -> Vec<usize> {
    let is_second = equation.part().is_some_and(|part| part > 0);
    if !is_second || likelihood.family().response() == ResponseKind::Choice {
        return Vec::new();
    }
    let mut slopes = likelihood.sample().parameters_of(predictor);
    slopes.retain(|&own| likelihood.sample().intercept_of(predictor) != Some(own));
    slopes
}

impl RowSum<'_> {
    pub(super) fn starts_beside(&self, best: &Incumbent<'_>) -> Result<Vec<Start<'_>>, Error> {
        let (sample, equations) = (self.pattern(), self.equations());
        let mut starts = self.starts_of_classes(false)?;
        starts.extend(self.mixture().map(|_| Start::Random(FOR_UNKNOWN)));
        for predictor in 0..sample.predictors() {
            let equation = &equations[sample.equation_of(predictor)];
            starts.extend((equation.looks.iter()).map(|&level| self.at_level(predictor, level)));
            // A climb from the model without these slopes cannot end below it.
            let slopes = second_slopes(&self.likelihood, predictor, equation);
            starts.push(Start::Holding(
                slopes.into_iter().map(|own| (own, 0.0)).collect(),
            ));
            if let Some(boundary) = equation.boundary {
                starts.extend(self.at_ends(predictor, boundary.sign, best)?);
            }
        }
        if let Some(inliers) = self.without_outliers()? {
            starts.extend([
                Start::MaximumOf(Shared::new(inliers)),
                Start::Random(FOR_OUTLIERS),
            ]);
        }
        if self.modality == Modality::Unknown {
            starts.extend(self.best_constants()?.map(Start::At));
            starts.push(Start::Random(FOR_UNKNOWN));
        }
        Ok(starts)
    }

    /// A predictor held at a level, or without an intercept, at about that size.
    fn at_level(&self, predictor: usize, level: f64) -> Start<'_> {
        let own = self.pattern().parameters_of(predictor);
        let size = |parameter| {
            self.basis
                .as_ref()
                .map_or(1.0, |basis| basis.size(parameter))
        };
        let value = |parameter| match self.pattern().intercept_of(predictor) {
            Some(intercept) => level * f64::from(parameter == intercept),
            None => level / size(parameter) / own.len() as f64,
        };
        Start::Holding(own.iter().map(|&own| (own, value(own))).collect())
    }

    /// The model of the other rows, if some have an outlying regressor.
    ///
    /// A few such rows hold its slope near zero. A family that can put them down to a heavy tail or
    /// a large scale may have a higher maximum where they count for little.
    fn without_outliers(&self) -> Result<Option<Self>, Error> {
        let some = self.bounded(SCREENED_ROWS)?;
        let sample = some.given.pattern();
        let given = sample.weights().map(|weights| &**weights);
        let mut weights = None;
        for (_, column) in (0..sample.predictors()).flat_map(|own| sample.regressors_of(own)) {
            if is_spread_out(&column, given) {
                continue;
            }
            let [low, high] = bulk(&column, given);
            let is_outlier = |value: f64| {
                high > low && (value - 0.5 * (low + high)).abs() > OUTLYING * (high - low)
            };
            for row in (0..column.len()).filter(|&row| is_outlier(column[row])) {
                let all = || given.map_or(vec![1.0; column.len()], <[f64]>::to_vec);
                weights.get_or_insert_with(all)[row] = 0.0;
            }
        }
        let inliers = weights.map(|weights| sample.clone().with_weights(Some(weights.into())));
        Ok(inliers.map(|sample| self.over(sample.into())))
    }
}

/// Whether a column's bulk is plainly too wide for any outlier, which spares sorting it.
fn is_spread_out(column: &[f64], weights: Option<&[f64]>) -> bool {
    const BINS: usize = OUTLYING as usize;
    let range = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
    let [low, high] = column
        .iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], range);
    let (mut bins, scale) = ([0.0; BINS + 1], OUTLYING / (high - low));
    for (row, value) in column.iter().enumerate() {
        bins[(((value - low) * scale) as usize).min(BINS)] += weights.map_or(1.0, |own| own[row]);
    }
    let bulk = (1.0 - 2.0 * TAIL) * bins.iter().sum::<f64>();
    bins.array_windows()
        .all(|[first, second]| first + second < bulk)
}

/// The quantiles between which the bulk of a column lies.
fn bulk(column: &[f64], weights: Option<&[f64]>) -> [f64; 2] {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let mut rows: Vec<_> = (0..column.len())
        .map(|row| (column[row], weight(row)))
        .collect();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = rows.iter().map(|row| row.1).sum();
    [TAIL, 1.0 - TAIL].map(|share| {
        let mut rest = share * total;
        let reached = rows.iter().find(|row| {
            rest -= row.1;
            rest < 0.0
        });
        reached.map_or(0.0, |row| row.0)
    })
}
