//! The product-limit estimate of a survival curve.

use super::Timeline;

/// A Kaplan-Meier curve from one failure time until the next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The failure time.
    pub time: f64,
    /// The weight of the rows that were at risk.
    pub at_risk: f64,
    /// The weight of those that failed.
    pub failures: f64,
    /// The probability of outlasting the time.
    pub survival: f64,
    /// Greenwood's variance of its log, if weights are frequencies.
    pub log_variance: f64,
}

/// The curve of each stratum.
pub fn kaplan_meier(timeline: &Timeline, weights: Option<&[f64]>) -> Vec<Vec<Step>> {
    // The weight that fails, that leaves, and that enters.
    let mut flows = vec![[0.0; 3]; timeline.times.len()];
    for (row, &exit) in timeline.exits.iter().enumerate() {
        let weight = weights.map_or(1.0, |own| own[row]);
        flows[exit as usize][0] += weight * f64::from(timeline.failed[row]);
        flows[exit as usize][1] += weight;
        if let Some(entries) = &timeline.entries {
            flows[entries[row] as usize][2] += weight;
        }
    }
    let curve = |stratum: &std::ops::Range<usize>| {
        let mut at_risk = 0.0;
        let step = |time: usize| {
            let [failures, left, entered] = flows[time];
            at_risk += left - entered;
            Step {
                time: timeline.times[time],
                at_risk: at_risk.max(failures),
                failures,
                survival: 1.0,
                log_variance: 0.0,
            }
        };
        let mut steps = Vec::from_iter((stratum.start + 1..stratum.end).rev().map(step));
        steps.retain(|step| step.failures > 0.0);
        steps.reverse();
        let (mut survival, mut log_variance) = (1.0, 0.0);
        for step in &mut steps {
            survival *= 1.0 - step.failures / step.at_risk;
            log_variance += step.failures / (step.at_risk * (step.at_risk - step.failures));
            (step.survival, step.log_variance) = (survival, log_variance);
        }
        steps
    };
    timeline.strata.iter().map(curve).collect()
}
