//! A start from the rows whose regressors are not wild.
//!
//! A few rows with a huge regressor hold its slope near zero. A family that can put such rows down
//! to a heavy tail or a large scale may have a higher maximum where they count for little.

use mle_optim::Search;

use crate::estimate::problem::Problem;

/// A value is wild this many times further from the middle than the bulk of its column is wide.
const WILD: f64 = 20.0;
/// The share of a column at each end that is not its bulk.
const TAIL: f64 = 0.2;
/// Each column takes a pass, so the look is made only if rows times squared columns are below this.
const MOST_WORK: usize = 200_000_000;

impl Problem<'_> {
    /// Near the top of the likelihood of the other rows, if some are wild.
    pub(super) fn top_of_tame_rows(&self) -> Option<Vec<f64>> {
        let tame = self
            .over((self.working.sample().clone()).with_weights(Some(self.tame_weights()?.into())));
        Some(
            tame.rough_climb(Search::from(tame.start()).tolerance(1.0))?
                .point,
        )
    }

    /// The rows' weights, with zeros for the wild ones, if there are any.
    fn tame_weights(&self) -> Option<Vec<f64>> {
        let sample = self.working.sample();
        let (rows, count) = (sample.rows(), sample.parameters());
        if sample.is_streamed() || rows.saturating_mul(count * count) > MOST_WORK {
            return None;
        }
        let mut weights = None;
        for predictor in 0..sample.predictors() {
            for slope in self.slopes_of(predictor) {
                let column = self.column_of(predictor, slope);
                let mut some: Vec<_> = column.iter().copied().step_by(rows.div_ceil(128)).collect();
                some.sort_unstable_by(f64::total_cmp);
                let [low, high] =
                    [TAIL, 1.0 - TAIL].map(|share| some[(share * some.len() as f64) as usize]);
                let is_wild = |value: f64| {
                    high > low && (value - 0.5 * (low + high)).abs() > WILD * (high - low)
                };
                for row in (0..rows).filter(|&row| is_wild(column[row])) {
                    let given = || sample.weights().map_or(vec![1.0; rows], |own| own.to_vec());
                    weights.get_or_insert_with(given)[row] = 0.0;
                }
            }
        }
        weights
    }
}
