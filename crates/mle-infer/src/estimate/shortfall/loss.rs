//! The sum `Σ H_g H⁻¹ H_g`, without a matrix for each cluster.
//!
//! In the bread's units it is `Σ A_g²`, where the `A_g` add up to the identity. It has two parts, by
//! the columns of `A_g` that are multiplied. Those of a wide factor's levels take one pass, since a
//! row has one level. The others are found from their products with a few probes, by Nyström's
//! method, which is exact if there are as many probes as columns or as the rank of `A_g`.

use faer::Mat;
use mle_dist::{DEFAULT_SEED, stream};
use mle_optim::linalg::{product, symmetric_eigen};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::curvature::Curvature;
use crate::estimate::bread::{Bread, Filling, Sums, batches};
use crate::estimate::problem::Problem;
use crate::estimate::root::Root;
use crate::estimate::sandwich::root_of;
use crate::inference::orthonormal::Orthonormal;
use crate::vector::scaled;
use crate::{Clusters, Error};

/// Eigenvalues of the `A_g` below this are left out. Together they lose less than this share.
const NEGLIGIBLE: f64 = 0.02;
const FEWEST_PROBES: usize = 8;
/// Further probes, up to this many, are taken while all of them together read no more cells than this.
const CHEAP_PROBES: (usize, usize) = (100, 1 << 25);

/// The sum over the rows that have been added.
pub(super) struct Loss<'l, 'a> {
    problem: &'l Problem<'a>,
    bread: &'l Bread,
    /// Without them, each row is a cluster.
    clusters: Option<&'l Clusters>,
    /// Orthogonal columns, whose outer products add up to the identity on average.
    probes: Mat<f64>,
    of_levels: Filling,
    /// The columns of a root of the other part: the lone entries of each, then the others.
    columns: Vec<Vec<f64>>,
}

impl<'l, 'a> Loss<'l, 'a> {
    pub(super) fn new(
        problem: &'l Problem<'a>,
        bread: &'l Bread,
        clusters: Option<&'l Clusters>,
    ) -> Self {
        let sample = problem.working.sample();
        let count = match clusters {
            None => FEWEST_PROBES.max(2 * sample.predictors()),
            Some(clusters) => {
                let (dense, (most, cells)) = (sample.dense_columns(), CHEAP_PROBES);
                let cheap = most.min(cells / (sample.rows() * (dense + 8)));
                // Each of a few clusters has a part in every column, which would mask a large one.
                FEWEST_PROBES.max(20 * dense / clusters.count).max(cheap)
            }
        };
        Self {
            problem,
            bread,
            clusters,
            probes: probes(bread.others.ncols(), count),
            of_levels: Filling::zeros(bread),
            columns: Vec::new(),
        }
    }

    /// Adds some rows, which must be all of them if there are clusters.
    pub(super) fn add(&mut self, rows: &Curvature<'_, '_>) {
        if !self.bread.lone.is_empty() {
            self.add_levels(rows);
        }
        if self.probes.ncols() > 0 {
            self.add_others(rows);
        }
    }

    fn add_levels(&mut self, rows: &Curvature<'_, '_>) {
        let (bread, space) = (self.bread, &self.problem.space);
        let mut step = vec![0.0; space.free().len()];
        (bread.lone.iter()).for_each(|&(row, entry)| step[row] = entry);
        let direction = space.direction(&step);
        let Some(clusters) = self.clusters else {
            let products = space.hessian(rows.outer_products(&direction));
            return self.of_levels.add(&bread.standardise(&products));
        };
        let levels: Vec<_> = bread.lone.iter().map(|own| space.free()[own.0]).collect();
        let pairs = clusters.codes.iter().zip(rows.levels_of_rows(&levels));
        let cells = Clusters::new("", pairs);
        let (sums, multipliers) = (
            bread.summing(&rows.sample, space, 1.0),
            rows.times(&direction),
        );
        for groups in batches(cells.count, 4 * (direction.len() - levels.len())) {
            (self.of_levels).add_products(&sums(&multipliers, &cells.codes, groups));
        }
    }

    fn add_others(&mut self, rows: &Curvature<'_, '_>) {
        let (bread, space) = (self.bread, &self.problem.space);
        let steps = product(bread.others.as_ref(), self.probes.as_ref());
        let directions: Vec<_> = (0..steps.ncols())
            .map(|probe| space.direction(steps.col_as_slice(probe)))
            .collect();
        let (codes, count) = self.heavy(rows, &directions);
        let sums = bread.summing(&rows.sample, space, 1.0);
        let numbers = directions.len() * (rows.sample.parameters() - bread.lone.len());
        for groups in batches(count, numbers) {
            let images: Vec<_> = (directions.iter())
                .map(|direction| sums(&rows.times(direction), &codes, groups.clone()))
                .collect();
            (0..groups.len()).for_each(|group| self.add_cluster(&images, group));
            if self.columns.len() > 2 * space.free().len() {
                self.compress();
            }
        }
    }

    /// Numbers the clusters whose leverage is not negligible, and gives the others a larger number.
    fn heavy(&self, rows: &Curvature<'_, '_>, directions: &[Vec<f64>]) -> (Vec<u32>, usize) {
        let (total_leverage, length) = (self.probes.nrows() as f64, rows.sample.rows());
        let (count, largest) = match self.clusters {
            Some(all) if all.count as f64 * NEGLIGIBLE <= total_leverage => {
                return (all.codes.clone(), all.count);
            }
            Some(all) => {
                let mut sizes = vec![0; all.count];
                all.codes.iter().for_each(|&own| sizes[own as usize] += 1);
                (all.count, sizes.into_iter().max().unwrap_or(0))
            }
            None => (length, 1),
        };
        let most = f64::from(largest) * directions.len() as f64 * rows.bound_along(directions);
        if most < NEGLIGIBLE {
            return (Vec::new(), 0);
        }
        let cluster = |row: usize| self.clusters.map_or(row, |all| all.codes[row] as usize);
        let mut leverages = vec![0.0; count];
        for direction in directions {
            for (row, part) in rows.along(direction).into_iter().enumerate() {
                leverages[cluster(row)] += part.abs();
            }
        }
        let mut heavy = 0;
        let number = |leverage: f64| match leverage > NEGLIGIBLE {
            true => {
                heavy += 1;
                heavy - 1
            }
            false => u32::MAX,
        };
        let numbers: Vec<_> = leverages.into_iter().map(number).collect();
        let codes = (0..length).map(|row| numbers[cluster(row)]);
        (codes.collect(), heavy as usize)
    }

    /// With `Y = A Z` for the probes `Z`, a cluster's `A` is taken to be `Y (Z' Y)⁺ Y'`.
    fn add_cluster(&mut self, images: &[Sums], group: usize) {
        let (lone, width) = (self.bread.lone.len(), self.probes.nrows());
        let others = Mat::from_fn(width, images.len(), |i, j| images[j].others[(group, i)]);
        let core = product(self.probes.transpose(), others.as_ref());
        let eigen = (core.norm_l2() > NEGLIGIBLE).then(|| symmetric_eigen(core.as_ref()));
        let Some((values, vectors)) = eigen.flatten() else {
            return;
        };
        let kept = Vec::from_iter((0..values.len()).filter(|&j| values[j].abs() > NEGLIGIBLE));
        let vectors = Mat::from_fn(values.len(), kept.len(), |i, j| vectors[(i, kept[j])]);
        let turned = product(others.as_ref(), vectors.as_ref());
        let squares = product(turned.transpose(), turned.as_ref());
        let Ok(inner) = root_of(&squares, &mut Vec::new()) else {
            return;
        };
        let inner = Mat::from_fn(kept.len(), kept.len(), |i, j| {
            inner[(i, j)] / values[kept[i]]
        });
        let mixtures = product(vectors.as_ref(), inner.as_ref());
        let of_others = product(others.as_ref(), mixtures.as_ref());
        for j in 0..kept.len() {
            let mut column = vec![0.0; lone];
            for (probe, image) in images.iter().enumerate() {
                let first = image.lone.partition_point(|own| own.0 < group);
                for &(_, level, sum) in image.lone[first..].iter().take_while(|own| own.0 == group)
                {
                    column[level] += sum * mixtures[(probe, j)];
                }
            }
            column.extend(of_others.col_as_slice(j));
            self.columns.push(column);
        }
    }

    fn matrix(&self) -> Mat<f64> {
        let rows = self.problem.space.free().len();
        Mat::from_fn(rows, self.columns.len(), |i, j| self.columns[j][i])
    }

    /// Turns the columns into as few orthogonal ones as keep their outer product. Returns the
    /// greatest eigenvalue of that.
    fn compress(&mut self) -> f64 {
        let root = self.matrix();
        let is_tall = root.nrows() > root.ncols();
        let square = match is_tall {
            true => product(root.transpose(), root.as_ref()),
            false => product(root.as_ref(), root.transpose()),
        };
        let Some((values, mut vectors)) = symmetric_eigen(square.as_ref()) else {
            return f64::INFINITY;
        };
        if is_tall {
            vectors = product(root.as_ref(), vectors.as_ref());
        }
        let length = |j: usize| if is_tall { 1.0 } else { values[j].sqrt() };
        let kept = (0..values.len()).filter(|&j| values[j] > NEGLIGIBLE * NEGLIGIBLE);
        self.columns = Vec::from_iter(kept.map(|j| scaled(vectors.col_as_slice(j), length(j))));
        values.last().copied().unwrap_or(0.0)
    }

    /// A root of the coordinates' covariance that is lost, unless no function can lose this share.
    pub(super) fn root_if_above(mut self, share: f64) -> Result<Option<Root>, Error> {
        // The levels' part is at most the greatest share of a level that one cluster has.
        let of_levels = self.of_levels.lone.iter().copied().fold(0.0, f64::max);
        if self.compress() + of_levels.sqrt() <= share {
            return Ok(None);
        }
        let others = self.bread.times(&self.matrix());
        Ok(Some(match self.bread.lone[..] {
            [] => Root::Dense(others),
            _ => self.bread.around(self.of_levels)?.beside(&others),
        }))
    }
}

/// The identity if `count` allows, and otherwise that many orthogonal columns at random.
fn probes(width: usize, count: usize) -> Mat<f64> {
    if width <= count {
        return Mat::identity(width, width);
    }
    let (mut random, mut basis) = (stream(DEFAULT_SEED, 0), Orthonormal::default());
    while basis.units.len() < count {
        let column = (0..width).map(|_| random.sample(StandardNormal));
        basis.push(column.collect(), 1e-6);
    }
    let length = (width as f64 / count as f64).sqrt();
    Mat::from_fn(width, count, |i, j| length * basis.units[j][i])
}
