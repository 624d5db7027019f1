//! The rows' scores: their outer products, and their totals within groups.

use std::ops::Range;

use mle_dist::{GroupSums, Likelihood};
use mle_optim::linalg::Symmetric;

use super::{RowSum, compact};
use crate::{Error, Weighting};

impl RowSum<'_> {
    /// The sum of the outer products of the observations' scores. A sampling weight is a part of
    /// its row's score, where a frequency repeats it.
    pub(super) fn row_products(&self, at: &[f64]) -> Result<Symmetric, Error> {
        let rows = match self.weighting {
            Weighting::Sampling => self.rows.map(|rows| rows.with_squared_weights()),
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
        let mut sums = GroupSums::default();
        self.rows.for_each_part(|part, rows| {
            let scores = weighted_scores(&self.likelihood.over(part.clone()), at);
            sums.add(part.group_sums_apart(&scores, &groups[rows], wanted.clone(), levels));
        })?;
        Ok(sums)
    }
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
