//! Rows that differ only in the response, as a subsample that loses next to nothing.

use std::ops::Range;

use super::stream::RUN_BLOCKS;
use super::tasks::sum_in_fixed_order;
use super::{PassError, Rows, Sample};
use crate::{Data, Role};

const BINS: usize = 512;

/// Bins that are narrowest around a centre, and reach to infinity.
struct Grid {
    response: usize,
    selected: Option<usize>,
    centre: f64,
    width: f64,
}

impl Rows<'_> {
    /// One weighted row at the mean of each bin of the response, if the rows have no regressors or
    /// offsets, and differ otherwise at most in being selected. `some` of them place the bins.
    pub(super) fn histogram(
        &self,
        some: &Sample<'_>,
    ) -> Result<Option<Sample<'static>>, PassError> {
        let Some(grid) = Grid::of(self.pattern(), some) else {
            return Ok(None);
        };
        let bins = self.add_up(|run| {
            sum_in_fixed_order(0..run.blocks(), RUN_BLOCKS, &|blocks| {
                grid.fill(run, blocks)
            })
        })?;
        let (bins, _) = bins.as_chunks::<2>();
        let filled: Vec<_> = (0..=BINS).filter(|&bin| bins[bin][0] > 0.0).collect();
        let column = |of: &dyn Fn(usize) -> f64| filled.iter().copied().map(of).collect::<Vec<_>>();
        let mut few = some.select(&vec![0; filled.len()]);
        few.columns[grid.response] = column(&|bin| bins[bin][1] / bins[bin][0]).into();
        if let Some(selected) = grid.selected {
            few.columns[selected] = column(&|bin| f64::from(bin < BINS)).into();
        }
        Ok(Some(
            few.with_weights(Some(column(&|bin| bins[bin][0]).into())),
        ))
    }
}

impl Grid {
    fn of(pattern: &Sample<'_>, some: &Sample<'_>) -> Option<Self> {
        let place = |role| pattern.shape().roles.iter().position(|own| *own == role);
        let (response, selected) = (place(Role::Response)?, place(Role::Selected));
        if pattern
            .varying_columns()?
            .into_iter()
            .any(|own| own != response && Some(own) != selected)
        {
            return None;
        }
        let mut grid = Self {
            response,
            selected,
            centre: 0.0,
            width: 0.0,
        };
        let mut values: Vec<_> = (0..some.rows)
            .filter_map(|row| grid.seen(some, row))
            .collect();
        values.sort_unstable_by(f64::total_cmp);
        let (low, high) = (
            *values.get(values.len() / 20)?,
            values[values.len() * 19 / 20],
        );
        (grid.centre, grid.width) = (0.5 * (low + high), high - low);
        // The mean of a bin of counts or categories need not be one.
        (high > low && values.iter().any(|value| value.fract() != 0.0)).then_some(grid)
    }

    /// A row's response, unless it is not selected.
    fn seen(&self, rows: &Sample<'_>, row: usize) -> Option<f64> {
        let is_selected = (self.selected).is_none_or(|own| rows.columns[own].at(row) != 0.0);
        is_selected.then(|| rows.columns[self.response].at(row))
    }

    /// Each bin's weight and weighted sum. The rows that are not selected have a last bin.
    fn fill(&self, rows: &Sample<'_>, blocks: Range<usize>) -> Vec<f64> {
        let mut bins = vec![[0.0; 2]; BINS + 1];
        let weights = rows.weights.as_ref().unwrap_or(&Data::Scalar(1.0));
        for row in blocks.flat_map(|block| rows.block(block)) {
            let (value, weight) = (self.seen(rows, row), weights.at(row));
            let bin = value.map_or(BINS, |value| {
                let distance = value - self.centre;
                let share = 0.5 + 0.5 * distance / (self.width + distance.abs());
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
