//! Sums over the rows that are at risk at each time, and over the times at which each row is.
//!
//! Running totals are quick, but with late entry they subtract, and a row of huge risk that has left
//! takes the others' digits with it. A tree of spans of 1, 2, 4, ... times then does without subtraction.

use faer::{Mat, MatMut, MatRef};

use super::Timeline;

/// In place of the span of a row that has none.
const NO_SPAN: u32 = u32::MAX;

impl Timeline {
    /// Turns sums by exit, with a column for each time, into sums over the rows then at risk.
    pub(super) fn accumulate(&self, mut sums: MatMut<'_, f64>, entered: Option<MatRef<'_, f64>>) {
        for stratum in &self.strata {
            for time in (stratum.start + 1..stratum.end).rev() {
                for row in 0..sums.nrows() {
                    let later = if time + 1 < stratum.end {
                        sums[(row, time + 1)]
                    } else {
                        0.0
                    };
                    sums[(row, time)] += later - entered.map_or(0.0, |own| own[(row, time)]);
                }
            }
        }
    }

    /// Calls `visit` twice for each level of the tree, with the span of that level, if any, that
    /// each row's times before `end` begin with, and then with the one that they end with.
    fn each_span(&self, end: impl Fn(usize) -> u32, mut visit: impl FnMut(usize, &[u32])) {
        let entries = self.entries.iter().flatten().enumerate();
        let mut ranges: Vec<_> = entries.map(|(row, entry)| [entry + 1, end(row)]).collect();
        for level in 0..=self.times.len().ilog2() as usize {
            for side in [0, 1] {
                let take = |range: &mut [u32; 2]| match *range {
                    [low, high] if low >= high || range[side] & 1 == 0 => NO_SPAN,
                    [low, _] if side == 0 => std::mem::replace(&mut range[0], low + 1),
                    [_, high] => std::mem::replace(&mut range[1], high - 1) - 1,
                };
                visit(level, &Vec::from_iter(ranges.iter_mut().map(take)));
            }
            (ranges.iter_mut()).for_each(|range| *range = range.map(|end| end / 2));
        }
    }

    /// As [`accumulate`](Self::accumulate), without subtraction. `sum_by` gives the rows' sums
    /// within so many groups, passing over the rows of any later group.
    pub(super) fn accumulate_exactly(
        &self,
        mut sums: MatMut<'_, f64>,
        sum_by: impl Fn(&[u32], usize) -> Mat<f64>,
    ) {
        let count = self.times.len();
        sums.as_mut().subcols_mut(0, count).fill(0.0);
        let add = |level: usize, spans: &[u32]| {
            let totals = sum_by(spans, (count >> level) + 1);
            for (time, row) in (0..count).flat_map(|t| (0..totals.nrows()).map(move |r| (t, r))) {
                sums[(row, time)] += totals[(row, time >> level)];
            }
        };
        self.each_span(|row| self.exits[row] + 1, add);
    }

    /// The running totals of a value for each time, within each stratum.
    pub(super) fn running(&self, values: &[f64]) -> Vec<f64> {
        let mut totals = values[..self.times.len()].to_vec();
        for stratum in &self.strata {
            let mut total = 0.0;
            for value in &mut totals[stratum.clone()] {
                total += *value;
                *value = total;
            }
        }
        totals
    }

    /// For each row, the sum of a value over the times at which it is at risk but for its last,
    /// without subtraction.
    pub(super) fn before_exit_exactly(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.exits.len()];
        let add = |level: usize, spans: &[u32]| {
            let totals = values[..self.times.len()].chunks(1 << level);
            let totals: Vec<f64> = totals.map(|span| span.iter().sum()).collect();
            for (sum, &span) in sums.iter_mut().zip(spans) {
                *sum += totals.get(span as usize).unwrap_or(&0.0);
            }
        };
        self.each_span(|row| self.exits[row], add);
        sums
    }
}
