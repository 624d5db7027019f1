//! Rows that differ only in one number, as a subsample that loses next to nothing.

use std::ops::Range;

use mle_expr::BLOCK_ROWS;

use super::stream::RUN_BLOCKS;
use super::tasks::sum_in_fixed_order;
use super::{PassError, Rows, Sample};
use crate::{Data, Role};

const BINS: usize = 512;

/// Bins that are narrowest around a centre, and reach to infinity.
struct Grid {
    column: usize,
    selected: Option<usize>,
    centre: f64,
    width: f64,
}

impl Rows<'_> {
    /// One weighted row at the mean of each bin of a column, if the rows have no regressors or
    /// offsets, and differ otherwise at most in being selected.
    pub(super) fn histogram(&self) -> Result<Option<Sample<'static>>, PassError> {
        let roles = &self.pattern().shape().roles;
        let selected = roles.iter().position(|own| *own == Role::Selected);
        let mut varying = self.pattern().varying_columns().unwrap_or_default();
        varying.retain(|&own| Some(own) != selected);
        let [column] = varying[..] else {
            return Ok(None);
        };
        let some = self.thinned((self.count() / (16 * BLOCK_ROWS)).max(1))?;
        let Some(grid) = Grid::over(&some, column, selected) else {
            return Ok(None);
        };
        let bins = self.add_up(|run| {
            sum_in_fixed_order(0..run.blocks(), RUN_BLOCKS, &|blocks| {
                grid.fill(run, blocks)
            })
        })?;
        let (bins, _) = bins.as_chunks::<2>();
        let filled: Vec<_> = (0..=BINS).filter(|&bin| bins[bin][0] > 0.0).collect();
        let values = |of: &dyn Fn(usize) -> f64| filled.iter().copied().map(of).collect::<Vec<_>>();
        let mut few = some.select(&vec![0; filled.len()]);
        few.columns[column] = values(&|bin| bins[bin][1] / bins[bin][0]).into();
        if let Some(selected) = selected {
            few.columns[selected] = values(&|bin| f64::from(bin < BINS)).into();
        }
        Ok(Some(
            few.with_weights(Some(values(&|bin| bins[bin][0]).into())),
        ))
    }
}

impl Grid {
    /// The bins that suit some of the rows, unless the column has atoms, which a bin would blur.
    fn over(some: &Sample<'_>, column: usize, selected: Option<usize>) -> Option<Self> {
        let rows = (0..some.blocks()).flat_map(|block| some.block(block));
        let seen = rows.filter(|&row| selected.is_none_or(|own| some.columns[own].at(row) != 0.0));
        let mut values: Vec<_> = seen.map(|row| some.columns[column].at(row)).collect();
        values.sort_unstable_by(f64::total_cmp);
        let tail = values.len() / 20;
        let (low, high) = (*values.get(tail)?, values[values.len() - 1 - tail]);
        let has_atom = values.chunk_by(f64::eq).any(|ties| ties.len() > tail);
        let is_count = selected.is_none() && values.iter().all(|value| value.fract() == 0.0);
        (!has_atom && !is_count).then_some(Self {
            column,
            selected,
            centre: 0.5 * (low + high),
            width: high - low,
        })
    }

    /// Each bin's weight and weighted sum. The rows that are not selected have a last bin.
    fn fill(&self, rows: &Sample<'_>, blocks: Range<usize>) -> Vec<f64> {
        let mut bins = vec![[0.0; 2]; BINS + 1];
        for block in blocks.map(|block| rows.block(block)) {
            let of = |data: Option<&Data<'_>>| {
                let mut values = [data.map_or(1.0, |data| data.at(block.start)); BLOCK_ROWS];
                if let Some(Data::Column(all)) = data {
                    values[..block.len()].copy_from_slice(&all[block.clone()]);
                }
                values
            };
            let (values, weights) = (
                of(Some(&rows.columns[self.column])),
                of(rows.weights.as_ref()),
            );
            let selected = of(self.selected.map(|own| &rows.columns[own]));
            for row in 0..block.len() {
                let distance = values[row] - self.centre;
                let share = 0.5 + 0.5 * distance / (self.width + distance.abs());
                let (bin, value) = match selected[row] != 0.0 {
                    true => (
                        ((share * BINS as f64) as u32).min(BINS as u32 - 1) as usize,
                        values[row],
                    ),
                    false => (BINS, 0.0),
                };
                bins[bin] = [
                    bins[bin][0] + weights[row],
                    bins[bin][1] + weights[row] * value,
                ];
            }
        }
        bins.into_flattened()
    }
}
