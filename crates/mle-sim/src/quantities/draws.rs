//! Draws of the parameters, and of a quantity at each of them.

use mle_dist::{Graph, Order, Regressors, Sample, stream};
use mle_infer::progress::Task;
use mle_optim::linalg::add_multiple;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::average::{Average, total_weight};
use super::law_term::{inputs, law_at};
use super::measure::Measure;
use super::{QuantityError, quadratic};
use crate::Error;
use crate::memory::require_draws;
use crate::statistics::standard_deviation;

/// The number of draws unless another is asked for.
pub const DEFAULT_DRAWS: usize = 1000;

/// The most draws. A model of over 50 parameters has a limit that is lower in proportion.
pub const MAX_DRAWS: usize = 1_000_000;

/// About the rows times draws between two reports of progress.
const BATCH_WORK: usize = 1 << 25;

/// The most draws in a batch. Its small results pin the freed memory between them until it ends.
const BATCH_DRAWS: usize = 2048;

/// The draws that are always evaluated in every row, and that judge a [`quadratic`].
const CHECKED_DRAWS: usize = 32;

/// Draws from the normal distribution that a fit's estimates and covariance define.
pub(super) struct Draws {
    /// With absorbed effects there are fewer than `count`, and they serve for responses alone: noise
    /// in so many parameters would move the centre of an average's draws.
    vectors: Vec<Vec<f64>>,
    count: usize,
    seed: u64,
}

/// A quantity at the fitted parameters and at each draw.
#[derive(Clone, Debug)]
pub(super) struct Drawn {
    pub average: Average,
    pub draws: Vec<f64>,
    /// Whether its draws, or those that it is made of, are [off centre](Self::is_off_centre).
    pub is_displaced: bool,
}

impl Draws {
    pub fn new(measure: &Measure<'_>, count: usize, seed: u64) -> Result<Self, Error> {
        let values = measure.fit.values();
        let most = MAX_DRAWS * 50 / values.len().max(50);
        if !(2..=most).contains(&count) {
            return Err(QuantityError::Draws { most }.into());
        }
        require_draws(measure.fit, count)?;
        if let Some(vectors) = measure.fit.draws_with_effects(count)? {
            return Ok(Self {
                vectors,
                count,
                seed,
            });
        }
        let root = measure.fit.compact_root();
        let cuts = measure.equations.iter().filter_map(|equation| {
            let Regressors::CutPoints(names) = &equation.regressors else {
                return None;
            };
            let first = measure
                .fit
                .parameters()
                .iter()
                .position(|own| own.equation == equation.name)?;
            // Cuts with slopes of their own are put in order row by row.
            let is_plain = measure.fit.layout().recipe_of(equation).is_none();
            Some(first..first + names.len())
                .filter(|cuts| is_plain && values[cuts.clone()].is_sorted())
        });
        let cuts: Vec<_> = cuts.collect();
        let draw = |index: usize| {
            let mut rng = stream(seed, 2 * index as u64);
            let mut vector = root.draw(|| rng.sample(StandardNormal));
            add_multiple(&mut vector, 1.0, values);
            // Cut points that cross would give a category a negative probability.
            cuts.iter()
                .for_each(|cuts| vector[cuts.clone()].sort_by(f64::total_cmp));
            vector
        };
        let vectors = match count * values.len().pow(2) < 1 << 22 {
            true => (0..count).map(draw).collect(),
            false => (0..count).into_par_iter().map(draw).collect(),
        };
        Ok(Self {
            vectors,
            count,
            seed,
        })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Draws of the quantity's `averages` over a sample, one for each of its outcomes.
    pub fn averages(
        &self,
        measure: &Measure<'_>,
        sample: &Sample<'static>,
        averages: Vec<Average>,
        task: &Task,
    ) -> Vec<Drawn> {
        let sums = |sample: &Sample<'_>, vectors: &[Vec<f64>]| {
            sample.sums_at_each(&measure.values(&sample.row(&Graph::new())), vectors)
        };
        let alone = |vector: &Vec<f64>| {
            sums(
                &measure.expanded(sample, vector, Order::Value),
                std::slice::from_ref(vector),
            )
            .remove(0)
        };
        let weight = total_weight(sample);
        let start = |average| Drawn {
            average,
            draws: Vec::with_capacity(self.vectors.len()),
            is_displaced: false,
        };
        let mut drawn: Vec<_> = averages.into_iter().map(start).collect();
        if measure.fit.absorbed().is_some() {
            return drawn;
        }
        let add = |batch: &[Vec<f64>], drawn: &mut [Drawn]| {
            let totals = match measure.is_numerical() {
                true => batch.par_iter().map(alone).collect(),
                false => sums(sample, batch),
            };
            for totals in totals {
                let pairs = drawn.iter_mut().zip(totals);
                pairs.for_each(|(own, total)| own.draws.push(total / weight));
            }
            task.advance(batch.len());
        };
        let (first, mut rest) = self.vectors.split_at(self.vectors.len().min(CHECKED_DRAWS));
        add(first, &mut drawn);
        if let Some(all) = quadratic::draws(measure, sample, &self.vectors, &drawn) {
            let pairs = drawn.iter_mut().zip(all);
            pairs.for_each(|(own, all)| own.draws.extend(&all[first.len()..]));
            task.advance(std::mem::take(&mut rest).len());
        }
        let cost = sample.rows().max(256) * if measure.is_numerical() { 32 } else { 1 };
        let batch = (BATCH_WORK / cost).min(BATCH_DRAWS);
        for batch in rest.chunks(batch.max(16 * rayon::current_num_threads())) {
            add(batch, &mut drawn);
        }
        for own in &mut drawn {
            own.is_displaced = own.is_off_centre();
        }
        drawn
    }

    /// For each draw, the response of one row, which is picked in proportion to its weight.
    pub fn responses(&self, measure: &Measure<'_>, sample: &Sample<'_>) -> Vec<f64> {
        let running = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum)
        };
        let ends: Option<Vec<_>> = sample
            .weights()
            .map(|weights| weights.iter().scan(0.0, running).collect());
        let graph = Graph::new();
        let row = sample.row(&graph);
        let mut outputs = inputs(&row);
        outputs.push(measure.is_law_open(&row).unwrap_or(graph.constant(0.0)));
        let mut responses = Vec::with_capacity(self.vectors.len());
        let vectors: Vec<_> = self.vectors.iter().cycle().take(self.count).collect();
        for batch in vectors.chunks(BATCH_DRAWS) {
            let mut streams: Vec<_> = (responses.len()..responses.len() + batch.len())
                .map(|index| stream(self.seed, 2 * index as u64 + 1))
                .collect();
            let picks = streams.iter_mut().zip(batch).map(|(rng, vector)| {
                let share: f64 = rng.random();
                let row = match &ends {
                    Some(ends) => ends.partition_point(|&end| end <= share * ends[ends.len() - 1]),
                    None => (share * sample.rows() as f64) as usize,
                };
                (row.min(sample.rows() - 1), &vector[..])
            });
            let points = sample.evaluate_picks(&outputs, picks);
            let laws = points.iter().map(|point| match point.split_last()? {
                (0.0, at) => law_at(&*measure.family, sample.shape(), at),
                _ => None,
            });
            let draws = laws.zip(&mut streams);
            responses.extend(draws.map(|(law, rng)| law.map_or(f64::NAN, |law| law.draw(rng))));
        }
        responses
    }
}

impl Drawn {
    /// This less another, draw by draw.
    pub fn minus(&self, other: &Self) -> Self {
        let mut difference = self.combined(other, |a, b| a - b, [1.0, -1.0]);
        difference.is_displaced = difference.is_off_centre();
        difference
    }

    /// This over another. A divisor near zero moves the draws' centre too, and rightly so.
    pub fn over(&self, other: &Self) -> Self {
        let (a, b) = (self.average.value, other.average.value);
        let mut ratio = self.combined(other, |a, b| a / b, [1.0 / b, -a / (b * b)]);
        ratio.is_displaced = (self.is_displaced || other.is_displaced) && ratio.is_off_centre();
        ratio
    }

    fn combined(&self, other: &Self, combine: fn(f64, f64) -> f64, slopes: [f64; 2]) -> Self {
        let pairs = self.draws.iter().zip(&other.draws);
        let value = combine(self.average.value, other.average.value);
        Self {
            average: self.average.combined(&other.average, value, slopes),
            draws: pairs.map(|(&a, &b)| combine(a, b)).collect(),
            is_displaced: false,
        }
    }

    /// Whether the draws' median lies a quarter of their spread or more from the estimate, beyond
    /// what chance explains. Noise in many parameters adds up so through a curved link. The estimate
    /// has that bias once already, and percentiles would add it again.
    fn is_off_centre(&self) -> bool {
        const QUARTER_SPREAD: f64 = 0.1;
        let side = |draw: &f64| {
            f64::from(*draw > self.average.value) - f64::from(*draw < self.average.value)
        };
        let count = self.draws.len() as f64;
        let excess = 0.5 * self.draws.iter().map(side).sum::<f64>() / count;
        excess.abs() > QUARTER_SPREAD + 1.5 / count.sqrt()
    }

    /// The standard deviation of the draws.
    pub fn spread(&self) -> f64 {
        standard_deviation(&self.draws)
    }
}

/// The percentiles that leave a share of the draws on each side. Each is itself a draw, so the bounds
/// of a count are whole. A draw that is undefined could be anywhere, and so counts against both.
pub(super) fn bounds(draws: &[f64], tail: f64) -> [f64; 2] {
    let mut defined: Vec<_> = draws.iter().copied().filter(|x| !x.is_nan()).collect();
    let beyond = ((tail * (draws.len() + 1) as f64).round() as usize).max(1) - 1;
    match beyond.checked_sub(draws.len() - defined.len()) {
        Some(rank) if rank < defined.len() => [rank, defined.len() - 1 - rank]
            .map(|rank| *defined.select_nth_unstable_by(rank, f64::total_cmp).1),
        _ => [f64::NAN; 2],
    }
}
