//! The sandwich covariance, by rows or by clusters.
//!
//! It is worked out in the bread's units. There it is the identity if the model is right, so its
//! eigenvalues are comparable, and the levels of a wide factor stay apart from one another.

use std::ops::Range;

use faer::{Mat, Scale};
use mle_optim::linalg::{Cholesky, Symmetric, product, symmetric_eigen};

use super::compact;
use super::estimator::require_matrices;
use super::problem::Problem;
use super::root::Root;
use crate::{Clusters, Error, NoEstimate, Warning, WarningCode, Weighting};

/// The most of the clusters' sums that are held at once, however many clusters there are.
const BATCH: usize = 1 << 22;

/// A root of the inverse information.
struct Bread {
    /// The coordinate and entry of each column that has only one: the levels of a wide factor.
    lone: Vec<(usize, f64)>,
    others: Mat<f64>,
}

/// A filling in the bread's units, in which no two lone columns meet.
struct Filling {
    lone: Vec<f64>,
    /// A row for each lone column.
    links: Mat<f64>,
    others: Mat<f64>,
}

/// A root of the sandwich at the working parameters `at`.
pub(super) fn root(
    problem: &Problem<'_>,
    (at, information): (&[f64], &Cholesky),
    weighting: Weighting,
    clusters: &[Clusters],
    warnings: &mut Vec<Warning>,
) -> Result<Root, Error> {
    let filling = match (Bread::with_levels_apart(problem, information), clusters) {
        (Some(bread), []) => {
            let filling = problem.space.hessian(row_filling(problem, at, weighting));
            let filling = bread.standardise(&filling);
            return bread.around(filling);
        }
        (Some(bread), [one]) => match bread.clustered(problem, at, one)? {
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
    let inner = root_of(&product(half.as_ref(), bread.as_ref()), warnings)?;
    Ok(Root::Dense(product(bread.as_ref(), inner.as_ref())))
}

impl Bread {
    /// None unless it has lone columns, and no row depends on two of them.
    fn with_levels_apart(problem: &Problem<'_>, information: &Cholesky) -> Option<Self> {
        let levels = problem.working.sample().levels_apart();
        levels.first()?;
        let (lone, others) = information.inverse_root_in_parts();
        let (free, leading) = (problem.space.free(), problem.space.leading());
        let is_level = |own: usize| levels.binary_search(&own).is_ok() && !leading[own];
        (!lone.is_empty() && lone.iter().all(|&(row, _)| is_level(free[row])))
            .then_some(Self { lone, others })
    }

    fn standardise(&self, filling: &Symmetric) -> Filling {
        let mut half = self.others.clone();
        for column in 0..half.ncols() {
            let cells = half.col_as_slice_mut(column);
            cells.copy_from_slice(&filling.times(cells));
        }
        let own = |&(row, entry): &(usize, f64)| entry * filling[(row, row)] * entry;
        Filling {
            lone: self.lone.iter().map(own).collect(),
            links: Mat::from_fn(self.lone.len(), half.ncols(), |i, j| {
                self.lone[i].1 * half[(self.lone[i].0, j)]
            }),
            others: product(self.others.transpose(), half.as_ref()),
        }
    }

    /// This bread times the Cholesky factor of a filling that takes the lone columns first.
    fn around(self, filling: Filling) -> Result<Root, Error> {
        let Filling {
            lone,
            mut links,
            others,
        } = filling;
        let mut sparse = Vec::new();
        for (column, (&(row, entry), square)) in self.lone.iter().zip(lone).enumerate() {
            let pivot = square.sqrt();
            sparse.push((row, column, entry * pivot));
            let mut link = links.row_mut(column);
            link *= Scale(if pivot > 0.0 { pivot.recip() } else { 0.0 });
        }
        let rest = others - product(links.transpose(), links.as_ref());
        // A sum of squares has no negative eigenvalue but by rounding, so there is nothing to warn of.
        let dense = product(
            self.others.as_ref(),
            root_of(&rest, &mut Vec::new())?.as_ref(),
        );
        Ok(Root::wide(sparse, [self.others, links], dense))
    }

    /// The root for one clustering. With no more clusters than parameters, each cluster's score
    /// makes a column of it. More can be summed if each lies within one level; otherwise `None`.
    fn clustered(
        self,
        problem: &Problem<'_>,
        at: &[f64],
        clusters: &Clusters,
    ) -> Result<Option<Root>, Error> {
        let (count, width) = (self.lone.len(), self.others.ncols());
        if clusters.count <= at.len() {
            let (mut sparse, mut right) = (Vec::new(), Mat::zeros(clusters.count, width));
            for (groups, lone, others) in self.scores(problem, at, clusters) {
                sparse.extend(lone.into_iter().map(|(group, column, score)| {
                    let (row, entry) = self.lone[column];
                    (row, groups.start + group, entry * score)
                }));
                (right.subrows_mut(groups.start, groups.len())).copy_from(&others);
            }
            let none = Mat::zeros(self.others.nrows(), 0);
            return Ok(Some(Root::wide(sparse, [self.others, right], none)));
        }
        let mut filling = Filling {
            lone: vec![0.0; count],
            links: Mat::zeros(count, width),
            others: Mat::zeros(width, width),
        };
        for (_, lone, others) in self.scores(problem, at, clusters) {
            if lone.windows(2).any(|pair| pair[0].0 == pair[1].0) {
                return Ok(None);
            }
            for (group, column, score) in lone {
                filling.lone[column] += score * score;
                (0..width).for_each(|j| filling.links[(column, j)] += score * others[(group, j)]);
            }
            filling.others += product(others.transpose(), others.as_ref());
        }
        self.around(filling).map(Some)
    }

    /// The clusters' scores in this bread's units, with the small-sample factor, in batches.
    fn scores(
        &self,
        problem: &Problem<'_>,
        at: &[f64],
        clusters: &Clusters,
    ) -> impl Iterator<Item = Scores> {
        let (sample, space) = (problem.working.sample(), &problem.space);
        let levels: Vec<_> = self.lone.iter().map(|own| space.free()[own.0]).collect();
        let unit = small_sample_factor(clusters.count as f64).sqrt();
        let steps: Vec<_> = (0..self.others.ncols())
            .map(|column| space.direction(self.others.col_as_slice(column)))
            .collect();
        let rest: Vec<_> = (0..at.len())
            .filter(|own| levels.binary_search(own).is_err())
            .collect();
        let of_rest = Mat::from_fn(rest.len(), steps.len(), |i, j| unit * steps[j][rest[i]]);
        let scores = weighted_scores(problem, at);
        batches(clusters, 4 * rest.len()).map(move |groups| {
            let sums = sample.group_sums_apart(&scores, &clusters.codes, groups.clone(), &levels);
            let mut others = product(sums.others.transpose(), of_rest.as_ref());
            let lone = sums.apart.into_iter().map(|(group, level, sum)| {
                for (j, step) in steps.iter().enumerate() {
                    others[(group, j)] += unit * sum * step[level];
                }
                let column = levels.partition_point(|&other| other < level);
                (group, column, unit * sum * self.lone[column].1)
            });
            (groups, lone.collect(), others)
        })
    }
}

/// Some clusters; the cluster, column and score where one meets a lone column; and a row for each
/// with its other scores.
type Scores = (Range<usize>, Vec<(usize, usize, f64)>, Mat<f64>);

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
    let (sample, scores) = (problem.working.sample(), weighted_scores(problem, at));
    let filling = |clusters: &Clusters| {
        let mut sum = Mat::zeros(at.len(), at.len());
        for groups in batches(clusters, at.len()) {
            let totals = sample.group_sums(&scores, &clusters.codes, groups);
            sum += product(totals.as_ref(), totals.transpose());
        }
        sum * Scale(small_sample_factor(clusters.count as f64))
    };
    match clusters {
        [first, second] => {
            filling(first) + filling(second)
                - filling(&Clusters::new("", first.codes.iter().zip(&second.codes)))
        }
        _ => filling(&clusters[0]),
    }
}

/// For each predictor, each row's score times its weight.
fn weighted_scores(problem: &Problem<'_>, at: &[f64]) -> Vec<Vec<f64>> {
    let mut scores = problem.working.predictor_scores(at);
    let weights = problem.working.sample().weights();
    for (scores, weights) in scores.iter_mut().zip(weights.into_iter().cycle()) {
        let rows = scores.iter_mut().zip(weights.iter());
        rows.for_each(|(score, weight)| *score *= weight);
    }
    scores
}

/// Runs of clusters that may be held at once, at this many numbers for each.
fn batches(clusters: &Clusters, numbers: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let (count, size) = (clusters.count, (BATCH / numbers.max(1)).max(1));
    (0..count)
        .step_by(size)
        .map(move |first| first..count.min(first + size))
}

fn small_sample_factor(units: f64) -> f64 {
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
