//! The sum `Σ H_g H⁻¹ H_g`, without a matrix for each cluster.
//!
//! In the bread's units it is `Σ A_g²`, where the `A_g` add up to the identity. It has two parts, by
//! the columns of `A_g` that are multiplied. Those of a wide factor's levels take one pass, since a
//! row has one level. The others are found from their products with a few probes, by Nyström's
//! method, which is exact if there are as many probes as columns or as the rank of `A_g`.

use std::ops::Range;

use faer::Mat;
use mle_dist::{DEFAULT_SEED, GroupSums, Rows, stream};
use mle_optim::linalg::{product, symmetric_eigen};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::curvature::Parts;
use crate::estimate::problem::Problem;
use crate::inference::orthonormal::Orthonormal;
use crate::variance::bread::{Bread, Filling, Sums, batches};
use crate::variance::root::Root;
use crate::variance::sandwich::root_of;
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
        rows: &Rows<'_>,
        bread: &'l Bread,
        clusters: Option<&'l Clusters>,
    ) -> Self {
        let sample = rows.pattern();
        let count = match clusters {
            None => FEWEST_PROBES.max(2 * sample.predictors()),
            Some(clusters) => {
                let (dense, (most, cells)) = (sample.dense_columns(), CHEAP_PROBES);
                let cheap = most.min(cells / (rows.count() * (dense + 8)));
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

    /// Adds the `length` rows of some parts, which must be all of them if there are clusters.
    pub(super) fn add(&mut self, parts: Parts<'_>, length: usize) -> Result<(), Error> {
        if !self.bread.lone.is_empty() {
            self.add_levels(parts)?;
        }
        if self.probes.ncols() > 0 {
            self.add_others(parts, length)?;
        }
        Ok(())
    }

    /// For each direction, the sum of the rows' `H_i d` within each of some groups.
    fn images(
        &self,
        parts: Parts<'_>,
        directions: &[Vec<f64>],
        codes: &[u32],
        groups: Range<usize>,
    ) -> Result<Vec<Sums>, Error> {
        let (space, mut images) = (
            &self.problem.space,
            vec![GroupSums::default(); directions.len()],
        );
        let levels = self.bread.levels(space);
        parts(&mut |part, rows| {
            for (image, direction) in images.iter_mut().zip(directions) {
                let (multipliers, codes) = (part.times(direction), &codes[rows.clone()]);
                image.add((part.sample).group_sums_apart(
                    &multipliers,
                    codes,
                    groups.clone(),
                    &levels,
                ));
            }
        })?;
        Ok(images
            .into_iter()
            .map(self.bread.standardising(space, 1.0))
            .collect())
    }

    fn add_levels(&mut self, parts: Parts<'_>) -> Result<(), Error> {
        let (bread, space) = (self.bread, &self.problem.space);
        let mut step = vec![0.0; space.free().len()];
        (bread.lone.iter()).for_each(|&(row, entry)| step[row] = entry);
        let direction = [space.direction(&step)];
        let Some(clusters) = self.clusters else {
            return parts(&mut |part, _| {
                let products = space.hessian(part.outer_products(&direction[0]));
                self.of_levels.add(&bread.standardise(&products));
            });
        };
        let (levels, mut of_rows) = (bread.levels(space), Vec::new());
        parts(&mut |part, _| of_rows.extend(part.levels_of_rows(&levels)))?;
        let cells = Clusters::new("", clusters.codes.iter().zip(of_rows));
        for groups in batches(cells.count, 4 * (space.parameters() - levels.len())) {
            let images = self.images(parts, &direction, &cells.codes, groups)?;
            self.of_levels.add_products(&images[0]);
        }
        Ok(())
    }

    fn add_others(&mut self, parts: Parts<'_>, length: usize) -> Result<(), Error> {
        let (bread, space) = (self.bread, &self.problem.space);
        let steps = product(bread.others.as_ref(), self.probes.as_ref());
        let directions: Vec<_> = (0..steps.ncols())
            .map(|probe| space.direction(steps.col_as_slice(probe)))
            .collect();
        let (codes, count) = self.heavy(parts, length, &directions)?;
        let numbers = directions.len() * (space.parameters() - bread.lone.len());
        for groups in batches(count, numbers) {
            let images = self.images(parts, &directions, &codes, groups.clone())?;
            (0..groups.len()).for_each(|group| self.add_cluster(&images, group));
            if self.columns.len() > 2 * space.free().len() {
                self.compress();
            }
        }
        Ok(())
    }

    /// Numbers the clusters whose leverage is not negligible, and gives the others a larger number.
    fn heavy(
        &self,
        parts: Parts<'_>,
        length: usize,
        directions: &[Vec<f64>],
    ) -> Result<(Vec<u32>, usize), Error> {
        let total_leverage = self.probes.nrows() as f64;
        let (count, largest) = match self.clusters {
            Some(all) if all.count as f64 * NEGLIGIBLE <= total_leverage => {
                return Ok((all.codes.clone(), all.count));
            }
            Some(all) => {
                let mut sizes = vec![0; all.count];
                all.codes.iter().for_each(|&own| sizes[own as usize] += 1);
                (all.count, sizes.into_iter().max().unwrap_or(0))
            }
            None => (length, 1),
        };
        // The fourth root of the sum of fourth powers bounds any one row's leverage.
        let mut fourth_powers = 0.0;
        parts(&mut |part, _| fourth_powers += part.fourth_powers(directions))?;
        if f64::from(largest) * directions.len() as f64 * fourth_powers.powf(0.25) < NEGLIGIBLE {
            return Ok((Vec::new(), 0));
        }
        let cluster = |row: usize| self.clusters.map_or(row, |all| all.codes[row] as usize);
        let mut leverages = vec![0.0; count];
        parts(&mut |part, rows| {
            for direction in directions {
                for (row, own) in rows.clone().zip(part.along(direction)) {
                    leverages[cluster(row)] += own.abs();
                }
            }
        })?;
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
        Ok((codes.collect(), heavy as usize))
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
