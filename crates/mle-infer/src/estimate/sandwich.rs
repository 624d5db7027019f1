//! The sandwich covariance, by rows or by clusters.

use faer::{Mat, Scale};
use mle_dist::Likelihood;
use mle_optim::linalg::{Cholesky, Symmetric, product, symmetric_eigen};

use super::bread::{Bread, Filling, batches};
use super::estimator::require_matrices;
use super::problem::Problem;
use super::root::Root;
use super::shortfall::Shortfall;
use super::{compact, two_way};
use crate::{Clusters, Error, NoEstimate, Warning, WarningCode, Weighting};

/// A root of the sandwich at the working parameters `at`.
pub(super) fn root(
    problem: &Problem<'_>,
    (at, information): (&[f64], &Cholesky),
    weighting: Weighting,
    (clusters, shortfall): (&[Clusters], Option<&Shortfall>),
    warnings: &mut Vec<Warning>,
) -> Result<Root, Error> {
    let wide = Some(Bread::of(problem, information)).filter(|bread| !bread.lone.is_empty());
    let filling = match (wide, clusters) {
        (Some(bread), []) => {
            let filling = problem.space.hessian(row_filling(problem, at, weighting));
            return bread.around(bread.standardise(&filling));
        }
        (Some(bread), [one]) => match wide_clustered(&bread, problem, at, one)? {
            Some(root) => return Ok(root),
            None => {
                require_matrices(at.len(), 0)?;
                cluster_filling(problem, at, clusters)
            }
        },
        (None, []) => row_filling(problem, at, weighting).into(),
        _ => cluster_filling(problem, at, clusters),
    };
    let (bread, filling) = (information.inverse_root(), problem.space.hessian(filling));
    let half = product(bread.transpose(), filling.as_ref());
    let inner = product(half.as_ref(), bread.as_ref());
    let inner = match shortfall.filter(|_| clusters.len() == 2) {
        None => root_of(&inner, warnings)?,
        Some(shortfall) => {
            let gradients = problem.directions(&bread);
            let reported = (0..gradients.nrows()).filter(|&own| !shortfall.withholds_at(own));
            let reported = reported.map(|own| gradients.row(own).iter().copied().collect());
            two_way::root_sparing(&inner, reported, warnings)?
        }
    };
    Ok(Root::Dense(product(bread.as_ref(), inner.as_ref())))
}

/// The root for one clustering and a wide factor. With no more clusters than parameters, each
/// cluster's score makes a column of it. More can be summed if each lies within one level;
/// otherwise `None`.
fn wide_clustered(
    bread: &Bread,
    problem: &Problem<'_>,
    at: &[f64],
    clusters: &Clusters,
) -> Result<Option<Root>, Error> {
    let unit = small_sample_factor(clusters.count as f64).sqrt();
    let sums = bread.summing(problem.working.sample(), &problem.space, unit);
    let scores = weighted_scores(&problem.working, at);
    let scores = batches(clusters.count, 4 * (at.len() - bread.lone.len()))
        .map(|groups| (groups.clone(), sums(&scores, &clusters.codes, groups)));
    if clusters.count <= at.len() {
        let (mut sparse, mut right) =
            (Vec::new(), Mat::zeros(clusters.count, bread.others.ncols()));
        for (groups, scores) in scores {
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
    for (_, scores) in scores {
        if scores.lone.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Ok(None);
        }
        filling.add_products(&scores);
    }
    bread.around(filling).map(Some)
}

/// The filling when rows are independent.
pub(super) fn row_filling(problem: &Problem<'_>, at: &[f64], weighting: Weighting) -> Symmetric {
    let sample = problem.working.sample();
    let rows = match weighting {
        Weighting::Sampling => (problem.working).over(sample.clone().with_squared_weights()),
        Weighting::Frequency => problem.working.clone(),
    };
    let products = compact::total(rows.sample(), rows.outer_product_kernel(), at).hessian;
    products.scaled(small_sample_factor(weighting.observations(sample) as f64))
}

/// The filling for one clustering, or for two less that of their intersection.
pub(super) fn cluster_filling(
    problem: &Problem<'_>,
    at: &[f64],
    clusters: &[Clusters],
) -> Mat<f64> {
    let (sample, scores) = (
        problem.working.sample(),
        weighted_scores(&problem.working, at),
    );
    let filling = |clusters: &Clusters| {
        let mut sum = Mat::zeros(at.len(), at.len());
        for groups in batches(clusters.count, at.len()) {
            let totals = sample.group_sums(&scores, &clusters.codes, groups);
            sum += product(totals.as_ref(), totals.transpose());
        }
        sum * Scale(small_sample_factor(clusters.count as f64))
    };
    match clusters {
        [first, second] => filling(first) + filling(second) - filling(&first.crossed(second)),
        _ => filling(&clusters[0]),
    }
}

/// For each predictor, each row's score times its weight.
pub(crate) fn weighted_scores(likelihood: &Likelihood<'_>, at: &[f64]) -> Vec<Vec<f64>> {
    let mut scores = likelihood.predictor_scores(at);
    let weights = likelihood.sample().weights();
    for (scores, weights) in scores.iter_mut().zip(weights.into_iter().cycle()) {
        let rows = scores.iter_mut().zip(weights.iter());
        rows.for_each(|(score, weight)| *score *= weight);
    }
    scores
}

pub(crate) fn small_sample_factor(units: f64) -> f64 {
    units / (units - 1.0)
}

/// A root of a covariance that may be singular, in units where it is near the identity.
pub(super) fn root_of(inner: &Mat<f64>, warnings: &mut Vec<Warning>) -> Result<Mat<f64>, Error> {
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
