//! Sums of rows' scores within groups, for clustered covariances and per-row scores.

use std::ops::Range;
use std::sync::Mutex;

use faer::Mat;
use mle_expr::InstructionSet;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::predictor::Dense;
use super::products::{self, GROUP};
use super::stage::Panel;
use super::{Predictor, Sample};

/// The result of [`Sample::group_sums_apart`].
#[derive(Clone, Debug)]
pub struct GroupSums {
    /// A column for each group, and a row for each parameter that is not apart, in their order.
    pub others: Mat<f64>,
    /// The column, the parameter and the sum wherever a group has rows of a level that is apart,
    /// in increasing order.
    pub apart: Vec<(usize, usize, f64)>,
}

impl Default for GroupSums {
    /// The sums of no rows.
    fn default() -> Self {
        Self {
            others: Mat::new(),
            apart: Vec::new(),
        }
    }
}

impl GroupSums {
    /// Adds the sums of some more rows.
    pub fn add(&mut self, more: Self) {
        if self.others.ncols() == 0 {
            return *self = more;
        }
        self.others += more.others;
        self.apart.extend(more.apart);
        self.apart.sort_by_key(|&(group, level, _)| (group, level));
        self.apart.dedup_by(|later, earlier| {
            let is_same = (later.0, later.1) == (earlier.0, earlier.1);
            earlier.2 += if is_same { later.2 } else { 0.0 };
            is_same
        });
    }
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
        let mut sums = GroupSums {
            others: Mat::zeros(others.start, wanted.len()),
            apart: Vec::new(),
        };
        let (instructions, mut levels) = (InstructionSet::current(), FxHashMap::default());
        let slots = Slots { groups, wanted };
        for (predictor, multipliers) in self.predictors.iter().zip(multipliers) {
            // A few columns at a time keep their sums in cache, and can be shared among threads.
            let others = Mutex::new(&mut sums.others);
            let add_columns = |columns: &[(usize, Dense<'_>)]| {
                let totals = instructions.dispatch(Scatter {
                    sample: self,
                    predictor: &predictor.with_only(columns),
                    multipliers,
                    slots: &slots,
                });
                let mut others = others.lock().expect("nothing panics under the lock");
                for (slot, totals) in totals.chunks(columns.len()).take(slots.spare()).enumerate() {
                    for ((parameter, _), total) in columns.iter().zip(totals) {
                        others[(places[*parameter].expect("only levels are apart"), slot)] += total;
                    }
                }
            };
            if self.is_worth_sharing(self.rows()) {
                predictor.dense.par_chunks(GROUP).for_each(add_columns);
            } else {
                predictor.dense.chunks(GROUP).for_each(add_columns);
            }
            for (first, factor) in &predictor.coded {
                for row in (0..self.blocks()).flat_map(|block| self.block(block)) {
                    let (slot, code) = (slots.of(row) as usize, factor.codes[row] as usize);
                    if slot == slots.spare() || code >= factor.width {
                        continue;
                    }
                    let value = factor.values.as_ref().map_or(1.0, |values| values[row]);
                    *match places[first + code] {
                        Some(place) => &mut sums.others[(place, slot)],
                        None => levels.entry((slot, first + code)).or_default(),
                    } += multipliers[row] * value;
                }
            }
        }
        let entries = levels.into_iter();
        sums.apart = entries
            .map(|((slot, level), sum)| (slot, level, sum))
            .collect();
        sums.apart
            .sort_unstable_by_key(|&(slot, level, _)| (slot, level));
        sums
    }
}

/// Where each row's terms go: to its group's place among those wanted, or to a spare one after them.
struct Slots<'g> {
    groups: &'g [u32],
    wanted: Range<usize>,
}

impl Slots<'_> {
    fn spare(&self) -> usize {
        self.wanted.len()
    }

    #[inline(always)]
    fn of(&self, row: usize) -> u32 {
        (self.groups[row].wrapping_sub(self.wanted.start as u32)).min(self.spare() as u32)
    }
}

/// The sums of a predictor's dense columns in each slot.
struct Scatter<'s, 'a> {
    sample: &'s Sample<'s>,
    predictor: &'s Predictor<'a>,
    multipliers: &'s [f64],
    slots: &'s Slots<'s>,
}

impl WithSimd for Scatter<'_, '_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let (mut panel, spare, mut slots) =
            (Panel::new(self.predictor), self.slots.spare(), Vec::new());
        let mut sums = vec![0.0; (spare + 1) * panel.width()];
        for rows in (0..self.sample.blocks()).map(|block| self.sample.block(block)) {
            slots.clear();
            slots.extend(rows.clone().map(|row| self.slots.of(row)));
            if slots.iter().any(|&slot| slot as usize != spare) {
                panel.load(simd, &rows);
                products::scatter_columns(&mut sums, &slots, &self.multipliers[rows], &panel);
            }
        }
        sums
    }
}
