//! The shape of a set of values, ready to draw.

use serde::Serialize;

use crate::statistics::{quantile, sorted, standard_deviation};

/// The points on a [`Density`].
const POINTS: usize = 256;

/// A histogram whose bars' areas are shares of all the values.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Histogram {
    /// The bars' edges, one more than there are bars.
    pub edges: Vec<f64>,
    /// The bars' heights.
    pub densities: Vec<f64>,
    /// How many values lie beyond the edges.
    pub outside: usize,
}

impl Histogram {
    /// Bars of Freedman and Diaconis's width, over all the values but far outliers.
    pub fn of(values: &[f64]) -> Self {
        let Some(body) = Body::of(values) else {
            return Self::default();
        };
        let width = 2.7 * body.scale / (values.len() as f64).cbrt();
        let bars = ((body.high - body.low) / width).ceil().clamp(1.0, 80.0);
        Self::between(values, body.low, body.high, bars as usize)
    }

    /// This many bars of equal width from `low` to `high`.
    pub fn between(values: &[f64], low: f64, high: f64, bars: usize) -> Self {
        let bars = bars.max(1);
        let width = (high - low) / bars as f64;
        let (mut densities, mut outside) = (vec![0.0; bars], 0);
        for value in values {
            if (low..=high).contains(value) {
                let bar = ((value - low) / width) as usize;
                densities[bar.min(bars - 1)] += 1.0 / (width * values.len() as f64);
            } else {
                outside += 1;
            }
        }
        Self {
            edges: evenly(low, high, bars + 1),
            densities,
            outside,
        }
    }
}

/// A density at some points.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Density {
    /// The points, in increasing order.
    pub x: Vec<f64>,
    /// The density at each.
    pub y: Vec<f64>,
}

impl Density {
    /// A Gaussian kernel estimate with Silverman's bandwidth, over all the values but far outliers.
    pub fn of(values: &[f64]) -> Self {
        Self::within(values, f64::NEG_INFINITY, f64::INFINITY)
    }

    /// As [`of`](Self::of), for values that cannot pass these bounds, which reflect the kernels.
    pub fn within(values: &[f64], lower: f64, upper: f64) -> Self {
        let Some(body) = Body::of(values) else {
            return Self::default();
        };
        let bandwidth = 0.9 * body.scale / (values.len() as f64).powf(0.2);
        let low = lower.max(body.low - 2.0 * bandwidth);
        let high = upper.min(body.high + 2.0 * bandwidth);
        let fine = Histogram::between(values, low, high, 4 * POINTS);
        let kernel = |distance: f64| {
            (-0.5 * (distance / bandwidth).powi(2)).exp()
                / (bandwidth * std::f64::consts::TAU.sqrt())
        };
        Self::tabulate(evenly(low, high, POINTS), |x| {
            let share = |(edges, density): (&[f64], &f64)| {
                let centre = edges[0].midpoint(edges[1]);
                let images = [centre, 2.0 * lower - centre, 2.0 * upper - centre];
                let height: f64 = images.iter().map(|image| kernel(x - image)).sum();
                height * density * (edges[1] - edges[0])
            };
            fine.edges.windows(2).zip(&fine.densities).map(share).sum()
        })
    }

    pub(crate) fn tabulate(x: Vec<f64>, density: impl FnMut(f64) -> f64) -> Self {
        Self {
            y: x.iter().copied().map(density).collect(),
            x,
        }
    }
}

/// `count` evenly spaced numbers, from `low` to `high`.
pub fn evenly(low: f64, high: f64, count: usize) -> Vec<f64> {
    (0..count)
        .map(|index| low + (high - low) * index as f64 / (count - 1) as f64)
        .collect()
}

/// Where most values lie.
struct Body {
    low: f64,
    high: f64,
    /// A standard deviation that outliers do not inflate.
    scale: f64,
}

impl Body {
    fn of(values: &[f64]) -> Option<Self> {
        let values = sorted(values.iter().copied().filter(|value| value.is_finite()));
        let (&least, &most) = values.first().zip(values.last())?;
        if least == most {
            let scale = 0.01 * least.abs().max(1.0);
            return Some(Self {
                low: least - scale,
                high: most + scale,
                scale,
            });
        }
        let (first, third) = (quantile(&values, 0.25), quantile(&values, 0.75));
        let deviation = standard_deviation(&values);
        // Where over half the values are equal, as in censored data, the quartiles give no scale.
        let (scale, reach) = match third - first {
            0.0 => (deviation, f64::INFINITY),
            between => (deviation.min(between / 1.349), 5.0 * between),
        };
        Some(Self {
            low: least.max(first - reach),
            high: most.min(third + reach),
            scale,
        })
    }
}
