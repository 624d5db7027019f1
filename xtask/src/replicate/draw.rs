//! Layers that several replications draw.

use mle_report::Layer;
use mle_sim::{Density, Histogram};

/// `count` evenly spaced numbers from `low` to `high`.
pub(super) fn evenly(low: f64, high: f64, count: usize) -> Vec<f64> {
    let step = (high - low) / (count - 1) as f64;
    (0..count).map(|index| low + step * index as f64).collect()
}

/// The graph of a function.
pub(super) fn curve(low: f64, high: f64, function: impl Fn(f64) -> f64) -> Layer {
    let x = evenly(low, high, 401);
    Layer::line(&x, x.iter().map(|&x| function(x)))
}

pub(super) fn histogram(bars: Histogram) -> Layer {
    Layer::histogram(bars.edges, bars.densities)
}

/// A kernel estimate of the values' density.
pub(super) fn density(values: &[f64]) -> Layer {
    let Density { x, y } = Density::of(values);
    Layer::line(x, y)
}
