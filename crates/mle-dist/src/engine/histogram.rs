//! Rows that differ only in one number and one flag, as a few hundred rows much like them.

use std::ops::Range;

use mle_expr::BLOCK_ROWS;

use super::Sample;
use super::stream::RUN_BLOCKS;
use crate::{Data, Role};

const BINS: usize = 200;
/// Fewer rows than this are as quickly taken one by one.
const FEWEST_ROWS: usize = 2048;

/// Bins that are narrowest around a centre, and reach to infinity.
struct Grid {
    response: usize,
    flag: Option<usize>,
    centre: f64,
    width: f64,
}

impl Sample<'_> {
    /// One weighted row at the mean of each bin of the response, if the rows are many, have no
    /// regressors or offsets, and differ otherwise at most in being selected.
    pub(crate) fn histogram(&self) -> Option<Self> {
        let grid = self.grid()?;
        let bins = self.sum_of_tasks(RUN_BLOCKS, &|rows, blocks| rows.fill(&grid, blocks))?;
        let (bins, _) = bins.as_chunks::<2>();
        let filled = || (0..=BINS).filter(|&bin| bins[bin][0] > 0.0);
        let column = |of: &dyn Fn(usize) -> f64| filled().map(of).collect::<Vec<_>>();
        let mut few = self.with_rows(column(&|bin| bins[bin][0]));
        few.columns[grid.response] = column(&|bin| bins[bin][1] / bins[bin][0]).into();
        if let Some(flag) = grid.flag {
            few.columns[flag] = column(&|bin| f64::from(bin < BINS)).into();
        }
        Some(few)
    }

    fn grid(&self) -> Option<Grid> {
        let place = |role| self.shape().roles.iter().position(|own| *own == role);
        let (response, flag) = (place(Role::Response)?, place(Role::Selected));
        let is_known = |own| own == response || Some(own) == flag;
        if self.rows() < FEWEST_ROWS || !self.varying_columns()?.into_iter().all(is_known) {
            return None;
        }
        let some = self.thinned(self.rows() / (4 * BLOCK_ROWS));
        let rows = (0..some.blocks()).flat_map(|block| some.block(block));
        let mut values: Vec<_> = rows
            .filter_map(|row| some.seen(response, flag, row))
            .collect();
        values.sort_unstable_by(f64::total_cmp);
        let (low, high) = (
            *values.get(values.len() / 20)?,
            values[values.len() * 19 / 20],
        );
        (high > low).then_some(Grid {
            response,
            flag,
            centre: 0.5 * (low + high),
            width: high - low,
        })
    }

    /// A row's response, unless it is not selected.
    fn seen(&self, response: usize, flag: Option<usize>, row: usize) -> Option<f64> {
        let is_selected = flag.is_none_or(|flag| self.columns[flag].at(row) != 0.0);
        is_selected.then(|| self.columns[response].at(row))
    }

    /// Each bin's weight and weighted sum. The rows that are not selected have a last bin.
    fn fill(&self, grid: &Grid, blocks: Range<usize>) -> Vec<f64> {
        let mut bins = vec![[0.0; 2]; BINS + 1];
        let weights = self.weights.as_ref().unwrap_or(&Data::Scalar(1.0));
        for row in blocks.flat_map(|block| self.block(block)) {
            let (value, weight) = (self.seen(grid.response, grid.flag, row), weights.at(row));
            let bin = value.map_or(BINS, |value| {
                let distance = value - grid.centre;
                let share = 0.5 + 0.5 * distance / (grid.width + distance.abs());
                ((share * BINS as f64) as usize).min(BINS - 1)
            });
            bins[bin] = [
                bins[bin][0] + weight,
                bins[bin][1] + weight * value.unwrap_or(0.0),
            ];
        }
        bins.into_flattened()
    }
}
