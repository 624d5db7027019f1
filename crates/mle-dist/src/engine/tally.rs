//! Rows that differ only in a small whole number, as a row for each number.

use std::ops::Range;

use super::request::Job;
use super::stream::RUN_BLOCKS;
use super::tasks::sum_in_fixed_order;
use super::{PassError, Rows, Sample};
use crate::Data;

/// The whole numbers that are tallied are those below this.
const BINS: usize = 1024;
/// Fewer rows than this are as quickly taken one by one.
const FEWEST_ROWS: usize = 4096;
/// Neighbouring rows go to different copies of a bin, so that one need not wait for the other.
const COPIES: usize = 4;

impl Rows<'_> {
    /// One weighted row for each value, if the rows are many, have no regressors or offsets, and
    /// differ only in one column of small whole numbers. Every sum is then the same over both.
    pub fn tallied(&self) -> Result<Option<Sample<'static>>, PassError> {
        let pattern = self.pattern();
        let varying = pattern
            .varying_columns()
            .filter(|_| self.count() >= FEWEST_ROWS);
        let Some(&[column]) = varying.as_deref() else {
            return Ok(None);
        };
        if bin(pattern.columns[column].at(0)) == BINS {
            return Ok(None);
        }
        let bins = (self.elsewhere(|| Job::Tally(column)))
            .unwrap_or_else(|| self.add_up(|run| run.tally_all(column)))?;
        let filled = (0..BINS).filter(|&value| bins[value] != 0.0);
        let (values, weights): (Vec<_>, Vec<_>) =
            filled.map(|value| (value as f64, bins[value])).unzip();
        let mut tallied = pattern.select(&vec![0; values.len()]);
        tallied.columns[column] = values.into();
        Ok((bins[BINS] == 0.0).then(|| tallied.with_weights(Some(weights.into()))))
    }
}

impl Sample<'_> {
    /// The positions of the columns that differ between rows, unless some predictor does.
    pub(super) fn varying_columns(&self) -> Option<Vec<usize>> {
        let varies = |&column: &usize| matches!(self.columns[column], Data::Column(_));
        let is_plain = self.predictors.iter().all(|own| own.is_scalar());
        is_plain.then(|| (0..self.columns.len()).filter(varies).collect())
    }

    pub(super) fn tally_all(&self, column: usize) -> Vec<f64> {
        sum_in_fixed_order(0..self.blocks(), RUN_BLOCKS, &|blocks| {
            self.tally(column, blocks)
        })
    }

    /// The weight of each value in some blocks, followed by that of the values that have no bin.
    fn tally(&self, column: usize, blocks: Range<usize>) -> Vec<f64> {
        let Data::Column(values) = &self.columns[column] else {
            unreachable!("the column varies");
        };
        let mut bins = vec![[0.0; COPIES]; BINS + 1];
        for rows in blocks.map(|block| self.block(block)) {
            let weights = self.weights().map(|weights| &weights[rows.clone()]);
            for (row, &value) in values[rows].iter().enumerate() {
                bins[bin(value)][row % COPIES] += weights.map_or(1.0, |weights| weights[row]);
            }
            if bins[BINS] != [0.0; COPIES] {
                break;
            }
        }
        bins.iter().map(|copies| copies.iter().sum()).collect()
    }
}

/// A small whole number as itself, and anything else as `BINS`.
fn bin(value: f64) -> usize {
    // Adding 2^52 leaves the nearest whole number in the low bits, which is quicker than a cast.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let shifted = value + SHIFT;
    let whole = shifted.to_bits().wrapping_sub(SHIFT.to_bits());
    if shifted - SHIFT == value {
        whole.min(BINS as u64) as usize
    } else {
        BINS
    }
}
