//! Standard errors of averages over rows, where dummies are nested in the clusters.
//!
//! Such a dummy absorbs its cluster's noise, which the scores then lack. The noise is in the fitted
//! values instead, so their variation between clusters puts it back. This is Stata's
//! `vce(unconditional)`.

use mle_dist::{DEFAULT_SEED, Expr, Graph, Sample, stream};
use mle_optim::linalg::{add_multiple, dot};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::row_sum::scores::weighted_scores;
use crate::variance::sandwich::small_sample_factor;
use crate::variance::shortfall::{LEAST_SHARE, Shortfall};
use crate::vector::length;
use crate::{Clusters, Error, Fit};

/// An average whose variance the scores recover this well needs nothing put back.
pub(crate) const WHOLE_SHARE: f64 = 0.9;
/// The clusters times the draws from which the noise that is put back is estimated, to about 7%.
const DRAWN_CLUSTERS: usize = 400;

/// Gives standard errors to averages over some of a fit's rows.
#[derive(Debug)]
pub struct Unconditional<'f> {
    fit: &'f Fit,
    /// None if there are absorbed effects, which have their own.
    shortfall: Option<&'f Shortfall>,
    clusterings: &'f [Clusters],
    /// The fit's rows that share a cluster in every way.
    cells: Clusters,
    /// The cell of each row that is averaged.
    averaged: Vec<u32>,
    /// Draws of the parameters' error, if the model is right.
    errors: Vec<Vec<f64>>,
    /// The parameters of the samples that are averaged.
    values: &'f [f64],
}

/// What each cluster adds to an average beyond its share. It is linear in the quantity.
#[derive(Clone, Debug, Default)]
pub struct Deviations(
    /// For each cell the deviation, and then for each cell its change under each drawn error.
    Vec<f64>,
);

impl Deviations {
    /// Adds a multiple of those of another average over the same rows.
    pub fn add(&mut self, multiple: f64, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0.0);
        add_multiple(&mut self.0, multiple, &other.0);
    }
}

impl Fit {
    /// Whether some absorbed level's rows lie in so few clusters that its dummy's error would be withheld.
    fn has_nested_effects(&self) -> Result<bool, Error> {
        let Some((_, fitted)) = self.fitted()? else {
            return Ok(false);
        };
        let clusterings = self.frame()?.clusters();
        Ok(fitted.terms().iter().any(|term| {
            let levels = Clusters::of_codes("", &term.codes, term.levels);
            (clusterings.iter()).any(|own| 1.0 - greatest_concentration(&levels, own) < LEAST_SHARE)
        }))
    }

    /// Prepares standard errors of averages over these rows of the likelihood. There is no need,
    /// and so none, unless the fit is clustered and [withholds](crate::Estimate::withholds_at) some.
    pub fn unconditional(
        &self,
        rows: impl Iterator<Item = usize>,
    ) -> Result<Option<Unconditional<'_>>, Error> {
        let is_needed = !self.covariance.clusters.is_empty()
            && !self.covariance.two_step
            && !self.family()?.is_partial()
            && self.random.is_none()
            && ((0..self.parameters.len()).any(|own| self.withholds_at(own))
                || self.has_nested_effects()?);
        if !is_needed {
            return Ok(None);
        }
        let (clusterings, shortfall) = (
            self.frame()?.clusters(),
            self.shortfall.as_ref().filter(|_| self.absorbed.is_none()),
        );
        let cells =
            (clusterings[1..].iter()).fold(clusterings[0].clone(), |cells, own| cells.crossed(own));
        let rows: Vec<_> = rows.collect();
        let present =
            |all: &Clusters| Clusters::new("", rows.iter().map(|&own| all.codes[own])).count;
        let fewest = clusterings.iter().map(present).min().unwrap_or(0);
        if fewest < 2 {
            return Ok(None);
        }
        let error = |(draw, shortfall): (usize, &Shortfall)| {
            let mut random = stream(DEFAULT_SEED, draw as u64);
            let normals = (0..shortfall.model.columns()).map(|_| random.sample(StandardNormal));
            shortfall.model.times(&Vec::from_iter(normals))
        };
        let count = DRAWN_CLUSTERS.div_ceil(fewest);
        let errors = match self.fitted()? {
            Some((_, fitted)) => fitted
                .draws(count)
                .map(|own| [own.coefficients, own.effects].concat())
                .collect(),
            None => (0..count)
                .zip(shortfall.into_iter().cycle())
                .map(error)
                .collect(),
        };
        Ok(Some(Unconditional {
            fit: self,
            shortfall,
            clusterings,
            averaged: rows.iter().map(|&own| cells.codes[own]).collect(),
            cells,
            errors,
            values: self.sample_values()?,
        }))
    }
}

impl Unconditional<'_> {
    /// Those of the weighted average of `value` over a sample of the rows that are averaged.
    pub fn deviations(&self, sample: &Sample<'_>, value: Expr<'_>) -> Deviations {
        let inputs = (0..sample.predictors()).map(|own| value.graph().input(own));
        let outputs = inputs.map(|own| value.derivative(own)).chain([value]);
        let mut slopes = sample.evaluate(&Vec::from_iter(outputs), self.values);
        let values = slopes.pop().expect("the value came last");
        let changes = self.errors.iter().map(|own| along(sample, &slopes, own));
        let each = [values].into_iter().chain(changes);
        Deviations(each.flat_map(|own| self.centred(sample, &own)).collect())
    }

    /// Each cell's part of the average of some values less that average.
    fn centred(&self, sample: &Sample<'_>, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![[0.0; 2]; self.cells.count];
        for (row, (&cell, value)) in self.averaged.iter().zip(values).enumerate() {
            let weight = sample.weights().map_or(1.0, |weights| weights[row]);
            if weight > 0.0 {
                sums[cell as usize][0] += weight * value;
                sums[cell as usize][1] += weight;
            }
        }
        let [total, weight] = [0, 1].map(|part| sums.iter().map(|own| own[part]).sum::<f64>());
        let part = |[sum, own]: [f64; 2]| (sum - own * total / weight) / weight;
        sums.into_iter().map(part).collect()
    }

    /// The sum of squares of the clusters' totals, given those of the cells.
    fn squares(&self, clusters: &Clusters, of_cells: &[f64]) -> f64 {
        let (mut totals, mut next) = (vec![0.0; clusters.count], 0);
        for (&cell, &cluster) in self.cells.codes.iter().zip(&clusters.codes) {
            // Cells are numbered in order of appearance.
            if cell as usize == next {
                totals[cluster as usize] += of_cells[next];
                next += 1;
            }
        }
        dot(&totals, &totals)
    }

    /// The variance that the parameters' error alone would give an average between the clusters of one way.
    pub(crate) fn noise(&self, way: usize, deviations: &Deviations) -> f64 {
        let draws = deviations.0.chunks(self.cells.count).skip(1);
        let noise: f64 = draws
            .map(|own| self.squares(&self.clusterings[way], own))
            .sum();
        noise / self.errors.len() as f64
    }

    /// Adds each cell's deviation to the first of its rows, if there are any deviations.
    pub(crate) fn add_to_rows(&self, deviations: &Deviations, rows: &mut [f64]) -> bool {
        let mut left = deviations
            .0
            .iter()
            .take(self.cells.count)
            .enumerate()
            .peekable();
        for (row, &cell) in rows.iter_mut().zip(&self.cells.codes) {
            *row += left
                .next_if(|own| own.0 == cell as usize)
                .map_or(0.0, |own| *own.1);
        }
        !deviations.0.is_empty()
    }

    /// The standard error of an average, if the scores lose some of its variance and its variation
    /// between clusters makes that good. It does not for the effect of one cluster's dummy.
    pub fn std_error(
        &self,
        gradient: &[f64],
        deviations: &Deviations,
    ) -> Result<Option<f64>, Error> {
        let (Some(own), Some(shortfall)) = (deviations.0.get(..self.cells.count), self.shortfall)
        else {
            return Ok(None);
        };
        let spread = shortfall.model.spread_along(gradient);
        let (error, mut is_needed) = (length(&spread), false);
        for way in &shortfall.ways {
            let noise = self.noise(way.clustering.unwrap_or(0), deviations);
            let share = way.share_along(gradient, error);
            if share + way.factor * noise / error.powi(2) < LEAST_SHARE {
                return Ok(None);
            }
            is_needed |= share < WHOLE_SHARE;
        }
        if !is_needed {
            return Ok(None);
        }
        let (likelihood, mut influences) = (self.fit.likelihood()?, own.to_vec());
        let scores = weighted_scores(&likelihood, self.fit.values());
        let direction = shortfall.model.times(&spread);
        let of_rows = along(likelihood.sample(), &scores, &direction);
        for (&cell, influence) in self.cells.codes.iter().zip(of_rows) {
            influences[cell as usize] += influence;
        }
        let variance =
            |own: &Clusters| small_sample_factor(own.count as f64) * self.squares(own, &influences);
        let crossings = crate::variance::crossings(self.clusterings);
        let variance: f64 = crossings
            .iter()
            .map(|(sign, own)| sign * variance(own))
            .sum();
        Ok((variance > 0.0).then(|| variance.sqrt()))
    }
}

/// The most, over the levels, that the squared shares of a level's rows in each cluster sum to.
fn greatest_concentration(levels: &Clusters, clusters: &Clusters) -> f64 {
    let cells = levels.crossed(clusters);
    let (mut sizes, mut sums) = (vec![0.0; cells.count], vec![[0.0; 2]; levels.count]);
    cells
        .codes
        .iter()
        .for_each(|&own| sizes[own as usize] += 1.0);
    for (&level, &cell) in levels.codes.iter().zip(&cells.codes) {
        let [squares, rows] = &mut sums[level as usize];
        *squares += sizes[cell as usize];
        *rows += 1.0;
    }
    let concentration = |[squares, rows]: [f64; 2]| squares / (rows * rows);
    sums.into_iter().map(concentration).fold(0.0, f64::max)
}

/// Each row's change along a direction in the parameters, given its slopes by the predictors.
pub(crate) fn along(sample: &Sample<'_>, slopes: &[Vec<f64>], direction: &[f64]) -> Vec<f64> {
    let (bare, graph) = (sample.without_offsets(), Graph::new());
    let changes = bare.evaluate(bare.row(&graph).all_predictors(), direction);
    let mut totals = vec![0.0; sample.rows()];
    for (slopes, changes) in slopes.iter().zip(changes) {
        for (total, (slope, change)) in totals.iter_mut().zip(slopes.iter().zip(changes)) {
            // A predictor without parameters may have any slope.
            *total += if change == 0.0 { 0.0 } else { slope * change };
        }
    }
    totals
}
