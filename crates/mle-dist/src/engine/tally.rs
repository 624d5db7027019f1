//! Rows that differ only in a small whole number, as a row for each number.

use std::ops::Range;

use super::Sample;
use super::stream::RUN_BLOCKS;
use crate::Data;

/// The whole numbers that are tallied are those below this.
const BINS: usize = 1024;
/// Fewer rows than this are as quickly taken one by one.
const FEWEST_ROWS: usize = 4096;
/// Neighbouring rows go to different copies of a bin, so that one need not wait for the other.
const COPIES: usize = 4;

impl Sample<'_> {
    /// One weighted row for each value, if the rows are many, have no regressors or offsets, and
    /// differ only in one column of small whole numbers. Every sum is then the same over both.
    pub(crate) fn tallied(&self) -> Option<Self> {
        let [column] = self.varying_columns()?[..] else {
            return None;
        };
        if self.rows() < FEWEST_ROWS || bin(self.columns[column].at(0)) == BINS {
            return None;
        }
        let bins = self.sum_of_tasks(RUN_BLOCKS, &|rows, blocks| rows.tally(column, blocks))?;
        if bins[BINS] != 0.0 {
            return None;
        }
        let filled = (0..BINS).filter(|&value| bins[value] != 0.0);
        let (values, weights): (Vec<_>, Vec<_>) =
            filled.map(|value| (value as f64, bins[value])).unzip();
        let mut tallied = self.with_rows(weights);
        tallied.columns[column] = values.into();
        Some(tallied)
    }

    /// The positions of the columns that differ between rows, unless some predictor does.
    pub(super) fn varying_columns(&self) -> Option<Vec<usize>> {
        let varies = |&column: &usize| matches!(self.columns[column], Data::Column(_));
        let is_plain = self.predictors.iter().all(|own| own.is_scalar());
        is_plain.then(|| (0..self.columns.len()).filter(varies).collect())
    }

    /// The same model over new rows with these weights. The caller replaces the varying columns.
    pub(super) fn with_rows(&self, weights: Vec<f64>) -> Self {
        let mut few = self.clone();
        (few.rows, few.stride, few.stream) = (weights.len(), 1, None);
        few.with_weights(Some(weights.into()))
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
