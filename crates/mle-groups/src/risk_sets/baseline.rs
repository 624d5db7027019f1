//! The baseline's cumulative hazard, by Breslow's estimator or by Efron's.

use super::PartialLikelihood;

/// The cumulative hazard of a row whose predictor is zero, in one stratum and at one time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CumulativeHazard {
    /// Its estimate.
    pub value: f64,
    /// Its variance at given parameters.
    pub variance: f64,
    /// Its derivatives by the parameters.
    pub gradient: Vec<f64>,
}

impl PartialLikelihood<'_> {
    /// For each of the `times`, the cumulative hazard in each stratum. Weights count as frequencies,
    /// unless they are `sampled`, when a failure's weight is squared in the variance.
    pub fn cumulative_hazards(
        &self,
        at: &[f64],
        times: &[f64],
        sampled: bool,
    ) -> Vec<Vec<CumulativeHazard>> {
        let (risks, timeline) = (self.risks(at), &*self.timeline);
        let (means, mut squares) = (self.means(&risks), self.failures.weights.clone());
        if let Some(weights) = self.sample.weights().filter(|_| sampled) {
            squares.fill(0.0);
            for row in (0..weights.len()).filter(|&row| timeline.failed[row]) {
                squares[timeline.exits[row] as usize] += weights[row].powi(2);
            }
        }
        for (square, total) in squares
            .iter_mut()
            .zip(&risks.totals)
            .filter(|own| *own.0 > 0.0)
        {
            *square /= total * total;
        }
        (self.ties(&risks)).for_each(|(time, _, steps)| squares[time] *= steps.second[0]);

        let values = timeline.running(&self.jumps(&risks, &self.failures.weights));
        let variances = timeline.running(&squares);
        let slopes =
            (0..at.len()).map(|own| timeline.running(&self.jumps_times(&risks, &means, own)));
        let slopes = Vec::from_iter(slopes);
        let hazard = |position: usize| CumulativeHazard {
            value: values[position],
            variance: variances[position],
            gradient: slopes.iter().map(|own| -own[position]).collect(),
        };
        let strata = 0..timeline.strata();
        let of_time = |&time: &f64| {
            strata
                .clone()
                .map(|own| hazard(timeline.position(own, time)))
                .collect()
        };
        times.iter().map(of_time).collect()
    }
}
