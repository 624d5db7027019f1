//! The sandwich covariance, by rows or by clusters.

use faer::{Mat, MatRef, Scale};
use mle_optim::linalg::{Cholesky, Symmetric, product, symmetric_eigen};

use super::bread::{Bread, Filling, batches};
use super::clusters::{crossings, few_clusters};
use super::root::Root;
use super::shortfall::Shortfall;
use super::{AtMaximum, Spread, Variance, two_way};
use crate::estimate::estimator::require_matrices;
use crate::likelihood::LogLikelihood;
use crate::row_sum::RowSum;
use crate::{Clusters, Error, ModelError, NoEstimate, Warning, WarningCode};

/// The sandwich over independent units, or over clusters of them in one or more ways.
pub(super) struct Sandwich<'c>(pub(super) &'c [Clusters]);

impl Variance for Sandwich<'_> {
    fn name(&self) -> &str {
        "robust"
    }

    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
        let (clusters, problem, point) = (self.0, at.problem(), at.point());
        let shortfall = Shortfall::of(at, clusters, small_sample_factor)?;
        let bread = Bread::of(problem, at.information());
        let wide = problem.working.row_sum().filter(|_| !bread.lone.is_empty());
        let compact = match (wide, clusters) {
            (Some(_), []) => {
                let filling = problem
                    .space
                    .hessian(unit_filling(&*problem.working, &point)?);
                Some(bread.around(bread.standardise(&filling))?)
            }
            (Some(rows), [one]) => wide_clustered(&bread, rows, at, one)?,
            _ => None,
        };
        let mut spread = match compact {
            Some(root) => root.into(),
            None => {
                require_matrices(point.len(), 0)?;
                let by = |clusters: &[Clusters]| filling(&*problem.working, &point, clusters);
                match (clusters, &shortfall) {
                    ([_, _, ..], Some(shortfall)) => {
                        let signed = |(sign, own)| Ok(by(&[own])? * Scale(sign));
                        let fillings = crossings(clusters).into_iter().map(signed);
                        two_way::spread(
                            at,
                            &fillings.collect::<Result<Vec<_>, Error>>()?,
                            clusters.len(),
                            shortfall,
                        )?
                    }
                    _ => around(at, problem.space.hessian(by(clusters)?).as_ref())?,
                }
            }
        };
        spread.warnings.splice(..0, few_clusters(clusters));
        Ok(Spread {
            shortfall,
            ..spread
        })
    }
}

/// The sandwich round a filling in the coordinates.
pub(super) fn around(at: &AtMaximum<'_, '_>, filling: MatRef<'_, f64>) -> Result<Spread, Error> {
    let (bread, mut warnings) = (at.information().inverse_root(), Vec::new());
    let half = product(bread.transpose(), filling);
    let inner = root_of(&product(half.as_ref(), bread.as_ref()), &mut warnings)?;
    Ok(Spread {
        warnings,
        ..Root::Dense(product(bread.as_ref(), inner.as_ref())).into()
    })
}

/// The root for one clustering and a wide factor. With no more clusters than parameters, each
/// cluster's score makes a column of it. More can be summed if each lies within one level;
/// otherwise `None`.
fn wide_clustered(
    bread: &Bread,
    rows: &RowSum<'_>,
    at: &AtMaximum<'_, '_>,
    clusters: &Clusters,
) -> Result<Option<Root>, Error> {
    let (space, at) = (&at.problem().space, at.point());
    let unit = small_sample_factor(clusters.count as f64).sqrt();
    let (levels, standardise) = (bread.levels(space), bread.standardising(space, unit));
    let scores = batches(clusters.count, 4 * (at.len() - levels.len())).map(|groups| {
        let sums = rows.group_scores(&at, &clusters.codes, groups.clone(), &levels)?;
        Ok::<_, Error>((groups, standardise(sums)))
    });
    if clusters.count <= at.len() {
        let (mut sparse, mut right) =
            (Vec::new(), Mat::zeros(clusters.count, bread.others.ncols()));
        for batch in scores {
            let (groups, scores) = batch?;
            sparse.extend(scores.lone.into_iter().map(|(group, column, score)| {
                let (row, entry) = bread.lone[column];
                (row, groups.start + group, entry * score)
            }));
            (right.subrows_mut(groups.start, groups.len())).copy_from(&scores.others);
        }
        let none = Mat::zeros(bread.others.nrows(), 0);
        return Ok(Some(Root::wide(
            sparse,
            [bread.others.clone(), right],
            none,
        )));
    }
    let mut filling = Filling::zeros(bread);
    for batch in scores {
        let (_, scores) = batch?;
        if scores.lone.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Ok(None);
        }
        filling.add_products(&scores);
    }
    bread.around(filling).map(Some)
}

/// The filling when units are independent.
fn unit_filling(likelihood: &dyn LogLikelihood, at: &[f64]) -> Result<Symmetric, Error> {
    let products = likelihood.score_products(at)?.ok_or(ModelError::NoScores)?;
    Ok(products.scaled(small_sample_factor(likelihood.observations()?.round())))
}

/// The filling for independent units, for one clustering, or for the [`crossings`] of several.
pub(crate) fn filling(
    likelihood: &dyn LogLikelihood,
    at: &[f64],
    clusters: &[Clusters],
) -> Result<Mat<f64>, Error> {
    let by = |clusters: &Clusters| -> Result<_, Error> {
        let mut sum = Mat::zeros(at.len(), at.len());
        for groups in batches(clusters.count, at.len()) {
            let totals = likelihood
                .scores(at, &clusters.codes, groups)?
                .ok_or(ModelError::NoScores)?;
            sum += product(totals.as_ref(), totals.transpose());
        }
        Ok(sum * Scale(small_sample_factor(clusters.count as f64)))
    };
    Ok(match clusters {
        [] => unit_filling(likelihood, at)?.into(),
        [only] => by(only)?,
        _ => {
            let mut sum = Mat::zeros(at.len(), at.len());
            for (sign, own) in crossings(clusters) {
                sum += by(&own)? * Scale(sign);
            }
            sum
        }
    })
}

pub(crate) fn small_sample_factor(units: f64) -> f64 {
    units / (units - 1.0)
}

/// A root of a covariance that may be singular, in units where it is near the identity.
pub(crate) fn root_of(inner: &Mat<f64>, warnings: &mut Vec<Warning>) -> Result<Mat<f64>, Error> {
    Ok(
        match Cholesky::new(inner.as_ref()).filter(|factor| factor.smallest_pivot() > 1e-4) {
            Some(factor) => product(inner.as_ref(), factor.inverse_root().as_ref()),
            None => {
                let (values, vectors) =
                    symmetric_eigen(inner.as_ref()).ok_or(NoEstimate::SingularScores)?;
                let noise = 1e-12 * values.last().copied().unwrap_or(0.0);
                if values.first().is_some_and(|&least| least < -1e4 * noise) {
                    let message = "the two-way clustered covariance is not positive semi-definite; its negative eigenvalues were set to zero";
                    warnings.push(Warning::new(WarningCode::IndefiniteCovariance, message));
                }
                Mat::from_fn(values.len(), values.len(), |i, j| {
                    if values[j] > noise {
                        vectors[(i, j)] * values[j].sqrt()
                    } else {
                        0.0
                    }
                })
            }
        },
    )
}
