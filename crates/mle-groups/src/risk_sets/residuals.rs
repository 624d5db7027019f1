//! Each row's part in the partial likelihood's score and information.

use std::ops::Range;

use faer::Mat;
use mle_dist::Graph;

use super::PartialLikelihood;
use super::ties::Steps;

impl PartialLikelihood<'_> {
    /// For each `wanted` group, as a column, the total of its rows' score residuals, as Lin and Wei
    /// define them. Each is weighted, and multiplied by the row's `multiple`.
    pub fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
        multiple: impl Fn(usize) -> f64,
    ) -> Mat<f64> {
        let (mut risks, weights) = (self.risks(at), self.sample.weights());
        let means = self.means(&risks);
        let mut failed = Vec::from_iter(self.timeline.failed.iter().map(|&own| f64::from(own)));
        for (row, (failed, risk)) in failed.iter_mut().zip(&mut risks.of_rows).enumerate() {
            *failed *= multiple(row) * weights.map_or(1.0, |own| own[row]);
            *risk *= multiple(row);
        }
        let mut residuals = self.exposures(&risks, &self.jumps(&risks, &self.failures.weights));
        for ((residual, failed), risk) in residuals.iter_mut().zip(&failed).zip(&risks.of_rows) {
            *residual = failed - risk * *residual;
        }
        let mut totals = self.sample.group_sums(&[residuals], groups, wanted.clone());
        for regressor in 0..at.len() {
            let expected = self.exposures(&risks, &self.jumps_times(&risks, &means, regressor));
            let mut centres = Vec::from_iter(means.row(regressor).iter().copied());
            for (time, slot, Steps { first, .. }) in self.ties(&risks) {
                centres[slot] = first[0] * centres[time] - first[1] * centres[slot];
            }
            let mut sums = vec![0.0; wanted.len() + 1];
            for (row, (&group, &slot)) in groups.iter().zip(&self.failures.slots).enumerate() {
                sums[(group as usize)
                    .wrapping_sub(wanted.start)
                    .min(wanted.len())] +=
                    risks.of_rows[row] * expected[row] - failed[row] * centres[slot as usize];
            }
            (totals.row_mut(regressor).iter_mut().zip(sums)).for_each(|(total, sum)| *total += sum);
        }
        totals
    }

    /// For each regressor, each row's distance from the means of its risk sets, times the root of
    /// its expected failures. Weighted, their cross products are about each row's part of the information.
    pub fn information_by_row(&self, at: &[f64]) -> Vec<Vec<f64>> {
        let (risks, graph) = (self.risks(at), Graph::new());
        let (means, bare) = (self.means(&risks), self.sample.without_offsets());
        let exposures = self.exposures(&risks, &self.jumps(&risks, &self.failures.weights));
        let ratios = self.sample.evaluate(&[graph.input(0).exp()], at).remove(0);
        let distances = |regressor: usize| {
            let unit = Vec::from_iter((0..at.len()).map(|own| f64::from(own == regressor)));
            let mut column = bare.evaluate(&[graph.input(0)], &unit).remove(0);
            let expected = self.exposures(&risks, &self.jumps_times(&risks, &means, regressor));
            for (row, x) in column.iter_mut().enumerate() {
                *x = match exposures[row] > 0.0 {
                    true => {
                        (*x - expected[row] / exposures[row])
                            * (ratios[row] * exposures[row]).sqrt()
                    }
                    false => 0.0,
                };
            }
            column
        };
        (0..at.len()).map(distances).collect()
    }
}
