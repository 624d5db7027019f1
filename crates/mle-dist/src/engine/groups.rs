//! Sums of rows' scores within groups, for clustered covariances and per-row scores.

use std::ops::Range;

use faer::Mat;
use mle_expr::InstructionSet;
use pulp::{Simd, WithSimd};

use super::stage::Panel;
use super::{Sample, products};

impl Sample<'_> {
    /// For each group in `wanted`, as a column of the result, the sum over its rows of each
    /// predictor's columns times that predictor's `multipliers`. With a likelihood's [predictor
    /// scores](crate::Likelihood::predictor_scores) these are the groups' scores.
    ///
    /// `groups` gives each row's group. Weights are not applied.
    pub fn group_sums(
        &self,
        multipliers: &[Vec<f64>],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Mat<f64> {
        let (parameters, spare) = (self.parameters(), wanted.len());
        let tasks = GroupSums {
            sample: self,
            multipliers,
            groups,
            wanted,
        };
        let sums = InstructionSet::current().dispatch(tasks);
        Mat::from_fn(parameters, spare, |parameter, group| {
            sums[group * parameters + parameter]
        })
    }
}

struct GroupSums<'s, 'a> {
    sample: &'s Sample<'a>,
    multipliers: &'s [Vec<f64>],
    groups: &'s [u32],
    wanted: Range<usize>,
}

impl WithSimd for GroupSums<'_, '_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self {
            sample,
            multipliers,
            groups,
            wanted,
        } = self;
        // Rows of other groups go to one spare group at the end.
        let (parameters, spare) = (sample.parameters(), wanted.len());
        let mut sums = vec![0.0; (spare + 1) * parameters];
        let mut slots = Vec::new();
        for (predictor, multipliers) in sample.predictors.iter().zip(multipliers) {
            let (mut panel, width) = (Panel::new(predictor), predictor.dense.len());
            let mut dense = vec![0.0; (spare + 1) * width];
            for rows in (0..sample.blocks()).map(|block| sample.block(block)) {
                slots.clear();
                slots.extend(
                    groups[rows.clone()]
                        .iter()
                        .map(|&group| group.wrapping_sub(wanted.start as u32).min(spare as u32)),
                );
                if slots.iter().all(|&slot| slot as usize == spare) {
                    continue;
                }
                panel.load(simd, &rows);
                products::scatter_columns(&mut dense, &slots, &multipliers[rows.clone()], &panel);
                for (first, factor) in &predictor.coded {
                    for (row, &slot) in rows
                        .clone()
                        .zip(&slots)
                        .filter(|(row, _)| (factor.codes[*row] as usize) < factor.width)
                    {
                        let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
                        sums[slot as usize * parameters + first + factor.codes[row] as usize] +=
                            multipliers[row] * value;
                    }
                }
            }
            for (sums, dense) in sums
                .chunks_mut(parameters.max(1))
                .zip(dense.chunks(width.max(1)))
            {
                predictor
                    .dense
                    .iter()
                    .zip(dense)
                    .for_each(|((parameter, _), value)| sums[*parameter] += value);
            }
        }
        sums
    }
}
