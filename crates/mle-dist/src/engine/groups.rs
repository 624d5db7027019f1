//! Sums of rows' scores within groups, for clustered covariances and per-row scores.

use std::collections::HashMap;
use std::ops::Range;

use faer::Mat;
use mle_expr::InstructionSet;
use pulp::{Simd, WithSimd};

use super::stage::Panel;
use super::{Sample, products};

/// The result of [`Sample::group_sums_apart`].
#[derive(Clone, Debug)]
pub struct GroupSums {
    /// A column for each group, and a row for each parameter that is not apart, in their order.
    pub others: Mat<f64>,
    /// The column, the parameter and the sum wherever a group has rows of a level that is apart,
    /// in increasing order.
    pub apart: Vec<(usize, usize, f64)>,
}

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
        self.group_sums_apart(multipliers, groups, wanted, &[])
            .others
    }

    /// As [`group_sums`](Self::group_sums), keeping no zeros for the parameters `apart`, which must
    /// be among the [`levels_apart`](Self::levels_apart).
    pub fn group_sums_apart(
        &self,
        multipliers: &[Vec<f64>],
        groups: &[u32],
        wanted: Range<usize>,
        apart: &[usize],
    ) -> GroupSums {
        let mut others = 0..;
        let mut places = vec![Some(0); self.parameters()];
        apart.iter().for_each(|&level| places[level] = None);
        for place in places.iter_mut().filter(|place| place.is_some()) {
            *place = others.next();
        }
        InstructionSet::current().dispatch(Summing {
            sample: self,
            multipliers,
            groups,
            wanted,
            places,
        })
    }
}

struct Summing<'s, 'a> {
    sample: &'s Sample<'a>,
    multipliers: &'s [Vec<f64>],
    groups: &'s [u32],
    wanted: Range<usize>,
    /// Each parameter's row among those that are not apart.
    places: Vec<Option<usize>>,
}

impl WithSimd for Summing<'_, '_> {
    type Output = GroupSums;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> GroupSums {
        let Self {
            sample,
            multipliers,
            groups,
            wanted,
            places,
        } = self;
        // Rows of other groups go to one spare group at the end.
        let spare = wanted.len();
        let mut others = Mat::zeros(places.iter().flatten().count(), spare);
        let (mut apart, mut slots) = (HashMap::new(), Vec::new());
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
                    for (row, &slot) in rows.clone().zip(&slots) {
                        let (slot, code) = (slot as usize, factor.codes[row] as usize);
                        if slot == spare || code >= factor.width {
                            continue;
                        }
                        let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
                        *match places[first + code] {
                            Some(place) => &mut others[(place, slot)],
                            None => apart.entry((slot, first + code)).or_default(),
                        } += multipliers[row] * value;
                    }
                }
            }
            for (slot, sums) in dense.chunks(width.max(1)).take(spare).enumerate() {
                for ((parameter, _), sum) in predictor.dense.iter().zip(sums) {
                    let place = places[*parameter].expect("only levels are apart");
                    others[(place, slot)] += sum;
                }
            }
        }
        let entries = apart.into_iter();
        let mut apart: Vec<_> = entries
            .map(|((slot, level), sum)| (slot, level, sum))
            .collect();
        apart.sort_unstable_by_key(|&(slot, level, _)| (slot, level));
        GroupSums { others, apart }
    }
}
