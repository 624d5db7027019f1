//! Failures that share a time.

/// How failures at the same time count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ties {
    /// They leave the risk set by equal parts, as if in an unknown order.
    #[default]
    Efron,
    /// Each faces the whole risk set.
    Breslow,
}

impl std::str::FromStr for Ties {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "efron" => Ok(Self::Efron),
            "breslow" => Ok(Self::Breslow),
            _ => Err("the rule for ties is efron or breslow"),
        }
    }
}

/// Averages over Efron's steps. At each, a part `c` of the failures has gone, and a part `left` of
/// the risk is left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Steps {
    /// Of `ln(left)`.
    pub(super) log: f64,
    /// Of `1 / left` and `c / left`.
    pub(super) first: [f64; 2],
    /// Of `1 / left^2`, and of that times `c` and `c^2`.
    pub(super) second: [f64; 3],
}

impl Steps {
    /// Those of so many failures, which hold this `share` of the risk.
    pub(super) fn of(count: f64, share: f64) -> Self {
        /// A product of this many parts cannot underflow, and needs one logarithm.
        const RUN: u64 = 16;
        /// Past this many failures, the first steps are summed a stretch at a time.
        const ONE_BY_ONE: u64 = 1 << 12;
        let (share, unit, count) = (share.min(1.0), count.recip(), count as u64);
        let mut sums = [0.0; 5];
        let mut add = |step: f64, weight: f64| {
            let gone = step * unit;
            let left = 1.0 - gone * share;
            let (first, second) = (weight / left, weight / (left * left));
            let terms = [
                first,
                gone * first,
                second,
                gone * second,
                gone * gone * second,
            ];
            (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
            left
        };
        let (mut log, mut done) = (0.0, 0);
        // The terms are smooth on the scale of the steps that remain. Gauss's three-point rule for
        // equally spaced values is exact to rounding over a 256th of those.
        while count - done > ONE_BY_ONE {
            let length = (count - done) / 256;
            let size = length as f64;
            let (middle, reach) = (done as f64 + 0.5 * (size - 1.0), 0.15 * size * size - 0.35);
            let outer = size * (size * size - 1.0) / (24.0 * reach);
            for (side, weight) in [(-1.0, outer), (0.0, size - 2.0 * outer), (1.0, outer)] {
                log += weight * add(middle + side * reach.sqrt(), weight).ln();
            }
            done += length;
        }
        for from in (done..count).step_by(RUN as usize) {
            let parts = (from..count.min(from + RUN)).map(|step| add(step as f64, 1.0));
            log += parts.product::<f64>().ln();
        }
        let [a, b, c, d, e] = sums.map(|sum| sum * unit);
        Self {
            log: log * unit,
            first: [a, b],
            second: [c, d, e],
        }
    }
}
