//! Quantiles by R's default rule, of values that need not be held at once.

use std::ops::RangeInclusive;

use super::Weighted;
use super::weighted::{from_sortable, sortable};

impl Weighted<'_> {
    /// The quantile for each share. It lies between two observations, as in R's `quantile()`.
    /// Sampling weights count no observations, so with them it is [`quantile`](Self::quantile).
    pub fn quantiles(&self, shares: &[f64]) -> Vec<f64> {
        match self.has_shares() {
            true => shares.iter().map(|&share| self.quantile(share)).collect(),
            false => self.interpolated(shares, f64::NEG_INFINITY..=f64::INFINITY),
        }
    }

    /// At most so many of the observations themselves, evenly spaced in rank.
    pub fn order_statistics(&self, most: usize) -> Vec<f64> {
        let last = (self.count() as u64).saturating_sub(1);
        let steps = (most as u64).min(self.count() as u64);
        let ranks =
            (0..steps).map(|step| (step as f64 * last as f64 / (steps - 1).max(1) as f64) as u64);
        order_statistics(ranks, |visit| {
            self.each(|x, weight| visit(x, self.repeats(weight)))
        })
    }

    fn repeats(&self, weight: f64) -> u64 {
        if self.has_shares() { 1 } else { weight as u64 }
    }

    /// Type 7 of R's quantiles, of the observations `within` a range.
    pub(crate) fn interpolated(&self, shares: &[f64], within: RangeInclusive<f64>) -> Vec<f64> {
        let observations = |visit: &mut dyn FnMut(f64, u64)| {
            self.each(|x, weight| {
                if within.contains(&x) {
                    visit(x, self.repeats(weight));
                }
            });
        };
        let mut count = 0_u64;
        observations(&mut |_, repeats| count = count.saturating_add(repeats));
        if count == 0 || shares.is_empty() {
            return vec![f64::NAN; shares.len()];
        }
        let places = Vec::from_iter(shares.iter().map(|share| share * (count - 1) as f64));
        let ranks = places
            .iter()
            .flat_map(|place| [place.floor(), place.ceil()]);
        let values = order_statistics(ranks.map(|rank| rank as u64), observations);
        let between = |(pair, place): (&[f64], &f64)| match pair[0] == pair[1] {
            true => pair[0],
            false => (1.0 - place.fract()) * pair[0] + place.fract() * pair[1],
        };
        values.chunks(2).zip(&places).map(between).collect()
    }
}

/// The observation of each rank, from 0. Each pass finds some more bits of them all.
fn order_statistics(
    ranks: impl Iterator<Item = u64>,
    observations: impl Fn(&mut dyn FnMut(f64, u64)),
) -> Vec<f64> {
    const BITS: u32 = 11;
    // The leading bits of each, and its rank among the observations that share them.
    let mut sought: Vec<(u64, u64)> = ranks.map(|rank| (0, rank)).collect();
    for shift in (0..u64::BITS).step_by(BITS as usize).rev() {
        let mut prefixes = Vec::from_iter(sought.iter().map(|own| own.0));
        prefixes.sort_unstable();
        prefixes.dedup();
        let mut bins = vec![[0_u64; 1 << BITS]; prefixes.len()];
        observations(&mut |x, repeats| {
            let key = sortable(x) >> shift;
            if let Ok(at) = prefixes.binary_search(&(key >> BITS)) {
                let bin = &mut bins[at][key as usize % (1 << BITS)];
                *bin = bin.saturating_add(repeats);
            }
        });
        for (prefix, rank) in &mut sought {
            let bins = &bins[prefixes.partition_point(|other| other < prefix)];
            let last = bins.iter().rposition(|&count| count > 0).unwrap_or(0);
            let mut bin = 0;
            while bin < last && *rank >= bins[bin] {
                (*rank, bin) = (*rank - bins[bin], bin + 1);
            }
            *prefix = *prefix << BITS | bin as u64;
        }
    }
    sought.into_iter().map(|own| from_sortable(own.0)).collect()
}
