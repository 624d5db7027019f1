//! The rows' scores: their outer products, and their totals within groups.

use std::collections::BTreeMap;
use std::ops::Range;

use faer::Mat;
use mle_dist::{GroupSums, Likelihood, View};
use mle_optim::linalg::Symmetric;

use super::{RowSum, compact};
use crate::{Error, Weighting};

const ABSENT: u32 = u32::MAX;

impl RowSum<'_> {
    /// The sum of the outer products of the observations' scores. A sampling weight is a part of
    /// its row's score, where a frequency repeats it.
    pub(super) fn row_products(&self, at: &[f64]) -> Result<Symmetric, Error> {
        let rows = match self.weighting {
            Weighting::Sampling => self.rows.view(View::SquaredWeights),
            Weighting::Frequency => self.rows.clone(),
        };
        Ok(compact::total_over(&rows, self.likelihood.outer_product_kernel(), at)?.hessian)
    }

    /// The total scores of the `wanted` groups, with no zeros kept for the `levels` of a wide factor.
    pub(crate) fn group_scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
        levels: &[usize],
    ) -> Result<GroupSums, Error> {
        let mut others = Mat::zeros(at.len() - levels.len(), wanted.len());
        let (mut apart, mut slots) = (BTreeMap::new(), vec![ABSENT; wanted.len()]);
        let mut later = groups;
        // Resident rows go a run at a time too, so that their sums have the digits of a stream's.
        self.rows.for_each_run(|run| {
            let own;
            (own, later) = later.split_at(run.rows());
            let (own, present) = renumbered(own, wanted.start, &mut slots);
            let scores = weighted_scores(&self.likelihood.over(run.clone()), at);
            let sums = run.group_sums_apart(&scores, &own, 0..present.len(), levels);
            for (slot, &group) in present.iter().enumerate() {
                let totals = others.col_as_slice_mut(group).iter_mut();
                (totals.zip(sums.others.col_as_slice(slot))).for_each(|(total, sum)| *total += sum);
            }
            for (slot, level, sum) in sums.apart {
                *apart.entry((present[slot], level)).or_insert(0.0) += sum;
            }
        })?;
        let apart = apart
            .into_iter()
            .map(|((group, level), sum)| (group, level, sum))
            .collect();
        Ok(GroupSums { others, apart })
    }
}

/// Numbers the wanted groups that a run has, so that its sums need no room for the others. Gives
/// each row's number, and each number's position among the wanted groups, which begin at `first`.
/// There is a slot for each of those, which is `ABSENT` before and after.
fn renumbered(groups: &[u32], first: usize, slots: &mut [u32]) -> (Vec<u32>, Vec<usize>) {
    let mut present = Vec::new();
    let number = |&group: &u32| {
        let position = (group as usize).wrapping_sub(first);
        let Some(slot) = slots.get_mut(position) else {
            return ABSENT;
        };
        if *slot == ABSENT {
            *slot = present.len() as u32;
            present.push(position);
        }
        *slot
    };
    let numbers = groups.iter().map(number).collect();
    present
        .iter()
        .for_each(|&position| slots[position] = ABSENT);
    (numbers, present)
}

/// For each predictor, each row's score times its weight.
pub(crate) fn weighted_scores(likelihood: &Likelihood<'_>, at: &[f64]) -> Vec<Vec<f64>> {
    let mut scores = likelihood.predictor_scores(at);
    let weights = likelihood.sample().weights();
    for (scores, weights) in scores.iter_mut().zip(weights.into_iter().cycle()) {
        // A row without weight may have any score.
        let weigh = |(score, &weight): (&mut f64, &f64)| {
            *score = if weight == 0.0 { 0.0 } else { *score * weight }
        };
        scores.iter_mut().zip(weights.iter()).for_each(weigh);
    }
    scores
}
