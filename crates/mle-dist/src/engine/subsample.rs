//! A weighted sample that stands in for many rows, and does not depend on their order.
//!
//! Rows fall into small buckets by a hash of their contents, so equal rows stay together. A bucket is
//! drawn with a probability that grows with its weight and with how far out its rows lie in any
//! column, and is weighted by the inverse of that probability (Horvitz and Thompson). The few rows
//! that can make a maximum of their own are therefore drawn, and sums stay unbiased.

use std::collections::HashSet;
use std::collections::hash_map::Entry;

use mle_expr::InstructionSet;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::predictor::Dense;
use super::{PassError, Rows, Sample};
use crate::{Data, Parameter};

/// The average number of rows in a bucket. With fewer, the buckets' totals would not stay in cache.
const BUCKET_ROWS: usize = 8;
/// A value is outlying if its squared standard score is above this.
const OUTLYING: f64 = 64.0;
/// The rows that are hashed at a time, while their keys are in cache.
const CHUNK: usize = 2048;
const LANES: usize = 8;

/// Some rows with weights that make them stand for all.
#[derive(Clone, Debug)]
pub struct Subsample {
    /// The rows. Their weights add up to about their effective number.
    pub sample: Sample<'static>,
    /// That number as a share of the weight of all the rows: 1 if nothing was lost, as when the
    /// rows have few distinct values.
    pub share: f64,
}

impl Rows<'_> {
    /// About `size` distinct rows. Their columns must be the user's own, not [rebased](Sample::rebased).
    /// The `parameters` name them, so that the order of the terms does not matter either.
    pub fn subsample(&self, size: usize, parameters: &[Parameter]) -> Result<Subsample, PassError> {
        match self.histogram()? {
            Some(sample) => Ok(Subsample { sample, share: 1.0 }),
            None => self.draw(size, parameters),
        }
    }

    fn draw(&self, size: usize, parameters: &[Parameter]) -> Result<Subsample, PassError> {
        let buckets = self.count().div_ceil(BUCKET_ROWS);
        let (mut weights, mut spread) = (vec![0.0_f64; buckets], Spread::default());
        // Resident rows remember their buckets. Streamed ones are hashed again.
        let mut remembered = Vec::new();
        self.for_each_run(|run| {
            let (places, of_run) = Columns::of(run, parameters).scan(buckets);
            match run.weights() {
                Some(own) => (places.iter().zip(&**own))
                    .for_each(|(&place, weight)| weights[place as usize] += weight),
                None => (places.iter()).for_each(|&place| weights[place as usize] += 1.0),
            }
            spread.merge(of_run);
            remembered.extend(self.resident().map(|_| places));
        })?;
        let with_buckets = |visit: &mut dyn FnMut(&Sample<'_>, &[u32])| {
            let mut remembered = remembered.iter();
            self.for_each_run(|run| match remembered.next() {
                Some(places) => visit(run, places),
                None => visit(run, &Columns::of(run, parameters).scan(buckets).0),
            })
        };

        let total: f64 = weights.iter().sum();
        let mut chances = weights;
        let scale = size as f64 / BUCKET_ROWS as f64;
        chances
            .iter_mut()
            .for_each(|chance| *chance *= scale / total);
        if spread.has_outliers(self.count()) {
            let mut leverages = vec![0.0; buckets];
            with_buckets(&mut |run, places| {
                let add = |row: usize, score: f64| leverages[places[row] as usize] += score;
                spread.outliers(&Columns::of(run, parameters), self.count(), add);
            })?;
            // Outliers may take up to four times as many buckets as the other rows.
            let most = (leverages.iter().sum::<f64>() / 4.0).max(0.25 * self.count() as f64);
            (chances.iter_mut().zip(leverages))
                .for_each(|(chance, own)| *chance += scale * own / most);
        }
        let is_drawn: Vec<_> = (chances.iter().zip(0..))
            .map(|(&chance, bucket)| (mix(bucket) as f64) < chance * u64::MAX as f64)
            .collect();

        let (mut parts, mut seen, mut drawn) = (Vec::new(), FxHashMap::default(), Vec::new());
        with_buckets(&mut |run, places| {
            let drawn_in = |(chunk, places): (usize, &[u32])| {
                let rows = (chunk * CHUNK..)
                    .zip(places)
                    .filter(|&(_, &own)| is_drawn[own as usize]);
                rows.map(|(row, _)| row).collect::<Vec<_>>()
            };
            let rows: Vec<_> = places
                .par_chunks(CHUNK)
                .enumerate()
                .flat_map_iter(drawn_in)
                .collect();
            let part = run.select(&rows);
            let mut firsts = Vec::new();
            for (index, key) in Columns::of(&part, parameters)
                .keys()
                .into_iter()
                .enumerate()
            {
                let weight = part.weights().map_or(1.0, |weights| weights[index]);
                let position = match seen.entry(key) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        firsts.push(index);
                        drawn.push((0.0, chances[places[rows[index]] as usize].min(1.0)));
                        *new.insert(drawn.len() - 1)
                    }
                };
                drawn[position].0 += weight;
            }
            parts.push(part.select(&firsts));
        })?;

        // A sum over the draw varies about the true one this many times as much as that varies itself.
        let variance = |&(weight, chance): &(f64, f64)| (weight / chance).powi(2) * (1.0 - chance);
        let share = (1.0 + drawn.iter().map(variance).sum::<f64>() / total).recip();
        let weights = drawn.iter().map(|(weight, chance)| share * weight / chance);
        let sample = Sample::stack(&parts).with_weights(Some(weights.collect::<Vec<_>>().into()));
        Ok(Subsample { sample, share })
    }
}

/// The distinct columns of some rows, each with a salt that its name gives.
struct Columns<'s> {
    rows: usize,
    numbers: Vec<(u64, &'s [f64])>,
    /// With the number of codes that each may have.
    factors: Vec<(u64, &'s [u32], usize)>,
}

impl<'s> Columns<'s> {
    fn of(sample: &'s Sample<'_>, parameters: &[Parameter]) -> Self {
        let (mut numbers, mut factors) = (Vec::new(), Vec::new());
        for (index, predictor) in sample.predictors.iter().enumerate() {
            let salt = |name: &str| {
                (name.bytes()).fold(index as u64, |hash, byte| mix(hash ^ u64::from(byte)))
            };
            let mut coded: Vec<_> = predictor
                .coded
                .iter()
                .map(|(first, own)| (first, own))
                .collect();
            for (parameter, column) in &predictor.dense {
                match column {
                    Dense::Numeric(values) => {
                        numbers.push((salt(&parameters[*parameter].term), &**values))
                    }
                    Dense::Indicator(factor, 0) => coded.push((parameter, factor)),
                    _ => {}
                }
            }
            for (first, factor) in coded {
                let salt = salt(&parameters[*first].term);
                factors.push((salt, &*factor.codes, factor.width + 1));
                numbers.extend(factor.values.as_deref().map(|values| (mix(salt), values)));
            }
            numbers.extend((predictor.offset.as_deref()).map(|own| (mix(!(index as u64)), own)));
        }
        for (index, column) in sample.columns.iter().enumerate() {
            if let Data::Column(values) = column {
                numbers.push((mix(index as u64), values));
            }
        }
        // Equations often share a regressor.
        let mut met = HashSet::new();
        numbers.retain(|(_, values)| met.insert(values.as_ptr()));
        Self {
            rows: sample.rows,
            numbers,
            factors,
        }
    }

    /// A hash of each row.
    fn keys(&self) -> Vec<u64> {
        let chunks = (0..self.rows).step_by(CHUNK);
        let instructions = InstructionSet::current();
        chunks
            .flat_map(|start| instructions.dispatch(Scan(self, start)).0)
            .collect()
    }

    /// Each row's bucket, and the columns' spread.
    fn scan(&self, buckets: usize) -> (Vec<u32>, Spread) {
        let (mut places, instructions) = (vec![0; self.rows], InstructionSet::current());
        let scan = |(chunk, places): (usize, &mut [u32])| {
            let (keys, spread) = instructions.dispatch(Scan(self, chunk * CHUNK));
            for (place, key) in places.iter_mut().zip(keys) {
                *place = (((key >> 32) * buckets as u64) >> 32) as u32;
            }
            spread
        };
        let spreads: Vec<_> = places.par_chunks_mut(CHUNK).enumerate().map(scan).collect();
        let mut spread = Spread::default();
        spreads.into_iter().for_each(|part| spread.merge(part));
        for &(_, codes, levels) in &self.factors {
            let mut counts = vec![0; levels];
            (codes.iter()).for_each(|&code| counts[(code as usize).min(levels - 1)] += 1);
            spread.levels.push(counts);
        }
        (places, spread)
    }
}

/// The keys and moments of one chunk of rows, from this row on.
struct Scan<'c, 's>(&'c Columns<'s>, usize);

impl WithSimd for Scan<'_, '_> {
    type Output = (Vec<u64>, Spread);

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let Self(columns, start) = self;
        let rows = start..columns.rows.min(start + CHUNK);
        let (mut keys, mut spread) = (
            vec![0_u64; rows.len().next_multiple_of(LANES)],
            Spread::default(),
        );
        for &(salt, values) in &columns.numbers {
            (spread.numbers).push(Moments::hashing(&values[rows.clone()], salt, &mut keys));
        }
        for &(salt, codes, _) in &columns.factors {
            for (key, &code) in keys.iter_mut().zip(&codes[rows.clone()]) {
                *key = key.wrapping_add(u64::from(code).wrapping_mul(salt));
            }
        }
        keys.truncate(rows.len());
        for key in &mut keys {
            *key = mix(*key);
        }
        (keys, spread)
    }
}

/// What tells an outlying row: each numeric column's moments, and each factor's counts.
#[derive(Default)]
struct Spread {
    numbers: Vec<Moments>,
    levels: Vec<Vec<usize>>,
}

impl Spread {
    fn merge(&mut self, other: Self) {
        if self.numbers.is_empty() && self.levels.is_empty() {
            return *self = other;
        }
        (self.numbers.iter_mut().zip(other.numbers)).for_each(|(own, other)| own.merge(other));
        let counts = self.levels.iter_mut().flatten();
        (counts.zip(other.levels.into_iter().flatten())).for_each(|(own, other)| *own += other);
    }

    /// The score of a level with this many of the rows, if it is rare among the factor's levels.
    fn rarity(count: usize, levels: usize, rows: usize) -> Option<f64> {
        let score = rows as f64 / (count * levels) as f64;
        (count > 0 && score > OUTLYING / 4.0).then_some(score)
    }

    fn has_outliers(&self, rows: usize) -> bool {
        let has_rare = |counts: &Vec<usize>| {
            (counts.iter()).any(|&count| Self::rarity(count, counts.len(), rows).is_some())
        };
        self.numbers.iter().any(Moments::has_outliers) || self.levels.iter().any(has_rare)
    }

    /// Passes on each row and squared standard score that is outlying, among this many rows in all.
    fn outliers(&self, columns: &Columns<'_>, rows: usize, mut found: impl FnMut(usize, f64)) {
        let numbers = self.numbers.iter().zip(&columns.numbers);
        for (moments, (_, values)) in numbers.filter(|(moments, _)| moments.has_outliers()) {
            let limit = (OUTLYING * moments.squares / moments.count).sqrt();
            for (row, &value) in values.iter().enumerate() {
                if (value - moments.mean).abs() > limit {
                    found(row, moments.score(value));
                }
            }
        }
        for (counts, &(_, codes, levels)) in self.levels.iter().zip(&columns.factors) {
            let scores = counts
                .iter()
                .map(|&count| Self::rarity(count, levels, rows));
            let scores: Vec<_> = scores.collect();
            for (row, &code) in codes.iter().enumerate() {
                scores[(code as usize).min(levels - 1)].inspect(|&score| found(row, score));
            }
        }
    }
}

/// The count, mean, sum of squared deviations and range of a column.
#[derive(Clone, Copy)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
    range: [f64; 2],
}

impl Moments {
    /// The moments of some values, each of which is also added to its row's key. There is a key for
    /// each lane of the last vector.
    #[inline(always)]
    fn hashing(values: &[f64], salt: u64, keys: &mut [u64]) -> Self {
        // Deviations from the first value keep their digits where the origin is far away.
        let (origin, count) = (values[0], values.len() as f64);
        let (whole, rest) = values.as_chunks::<LANES>();
        let mut last = [origin; LANES];
        last[..rest.len()].copy_from_slice(rest);
        let (keys, last_keys) = keys.as_chunks_mut::<LANES>().0.split_at_mut(whole.len());
        let [mut sum, mut squares, mut low, mut high] = [[0.0; LANES]; 4];
        for (chunks, keys) in [(whole, keys), (&[last], last_keys)] {
            for (chunk, keys) in chunks.iter().zip(keys) {
                for lane in 0..LANES {
                    // The NH hash: a sum over the columns, with one small multiplication for each.
                    let salted = chunk[lane].to_bits() ^ salt;
                    keys[lane] = keys[lane].wrapping_add((salted >> 32) * (salted & 0xffff_ffff));
                }
                for lane in 0..LANES {
                    let value = chunk[lane] - origin;
                    sum[lane] += value;
                    squares[lane] += value * value;
                    low[lane] = if low[lane] < value { low[lane] } else { value };
                    high[lane] = if high[lane] > value {
                        high[lane]
                    } else {
                        value
                    };
                }
            }
        }
        let [sum, squares] = [sum, squares].map(|lanes| lanes.iter().sum::<f64>());
        let (low, high) = (
            low.into_iter().fold(0.0, f64::min),
            high.into_iter().fold(0.0, f64::max),
        );
        Self {
            count,
            mean: origin + sum / count,
            squares: squares - sum * sum / count,
            range: [origin + low, origin + high],
        }
    }

    fn merge(&mut self, other: Self) {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        *self = Self {
            count,
            mean: self.mean + gap * other.count / count,
            squares: self.squares + other.squares + gap * gap * self.count * other.count / count,
            range: [
                self.range[0].min(other.range[0]),
                self.range[1].max(other.range[1]),
            ],
        };
    }

    fn score(&self, value: f64) -> f64 {
        (value - self.mean).powi(2) * (self.count / self.squares)
    }

    fn has_outliers(&self) -> bool {
        let is_outlying = |score: f64| score > OUTLYING && score.is_finite();
        self.range.iter().any(|&end| is_outlying(self.score(end)))
    }
}

/// The finaliser of SplitMix64, in which every bit moves every other.
#[inline(always)]
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
