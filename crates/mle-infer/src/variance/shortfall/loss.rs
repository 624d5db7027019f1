//! The sum `Σ H_g H⁻¹ H_g`, without a matrix for each cluster.
//!
//! In the bread's units it is `Σ A_g²`, where the `A_g` add up to the identity. It has two parts, by
//! the columns of `A_g` that are multiplied. Those of a wide factor's levels take one pass, since a
//! row has one level. The others are found from their products with a few probes, by Nyström's
//! method, which is exact if there are as many probes as columns or as the rank of `A_g`.
//!
//! The `A_g` should be expectations, which have no negative eigenvalue. Observed ones can be large and
//! of both signs, where a likelihood is not concave and they nearly cancel. That is noise and not
//! leverage, so the positive parts are measured against the sum of both parts' sizes. A direction that
//! belongs to one cluster has no negative part, and keeps its whole loss.

use std::ops::Range;

use faer::Mat;
use mle_dist::{DEFAULT_SEED, GroupSums, Rows, stream};
use mle_optim::linalg::{add_multiple, dot, product, symmetric_eigen};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::curvature::Parts;
use crate::estimate::problem::Problem;
use crate::orthonormal::Orthonormal;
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
    of_others: Columns,
    /// The sum of the negative parts of the `A_g`, without its sign.
    negative: Columns,
}

/// The columns of a root of a matrix: the lone entries of each, then the others.
#[derive(Default)]
struct Columns(Vec<Vec<f64>>);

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
            of_others: Columns::default(),
            negative: Columns::default(),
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
            for columns in [&mut self.of_others, &mut self.negative] {
                if columns.0.len() > 2 * space.free().len() {
                    columns.compress();
                }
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
        let image = |mixture: &[f64]| {
            let mut column = vec![0.0; lone + width];
            for (probe, (image, &multiple)) in images.iter().zip(mixture).enumerate() {
                let first = image.lone.partition_point(|own| own.0 < group);
                let levels = image.lone[first..].iter().take_while(|own| own.0 == group);
                levels.for_each(|&(_, level, sum)| column[level] += multiple * sum);
                add_multiple(&mut column[lone..], multiple, others.col_as_slice(probe));
            }
            column
        };
        for j in (0..values.len()).filter(|&j| values[j] < -NEGLIGIBLE) {
            let mixture = scaled(vectors.col_as_slice(j), (-values[j]).sqrt().recip());
            self.negative.0.push(image(&mixture));
        }
        let kept = Vec::from_iter((0..values.len()).filter(|&j| values[j] > NEGLIGIBLE));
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
        (self.of_others.0).extend((0..kept.len()).map(|j| image(mixtures.col_as_slice(j))));
    }

    /// A root of the coordinates' covariance that is lost, unless no function can lose this share.
    pub(super) fn root_if_above(mut self, share: f64) -> Result<Option<Root>, Error> {
        self.negative.compress();
        self.of_others.compress();
        // With N the negative parts, the sizes add up to I + 2N. This multiplies by its inverse.
        for negative in &self.negative.0 {
            let shrink = -2.0 / (1.0 + 2.0 * dot(negative, negative));
            for column in &mut self.of_others.0 {
                let along = dot(negative, column);
                add_multiple(column, shrink * along, negative);
            }
        }
        // The levels' part is at most the greatest share of a level that one cluster has.
        let of_levels = self.of_levels.lone.iter().copied().fold(0.0, f64::max);
        if self.of_others.compress() + of_levels.sqrt() <= share {
            return Ok(None);
        }
        let others = (self.bread).times(&self.of_others.matrix(self.problem.space.free().len()));
        Ok(Some(match self.bread.lone[..] {
            [] => Root::Dense(others),
            _ => self.bread.around(self.of_levels)?.beside(&others),
        }))
    }
}

impl Columns {
    fn matrix(&self, rows: usize) -> Mat<f64> {
        Mat::from_fn(rows, self.0.len(), |i, j| self.0[j][i])
    }

    /// Turns them into as few orthogonal ones as keep their outer product. Returns the greatest
    /// eigenvalue of that.
    fn compress(&mut self) -> f64 {
        let root = self.matrix(self.0.first().map_or(0, Vec::len));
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
        self.0 = Vec::from_iter(kept.map(|j| scaled(vectors.col_as_slice(j), length(j))));
        values.last().copied().unwrap_or(0.0)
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
