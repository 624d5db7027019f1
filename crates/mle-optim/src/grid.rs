use crate::error::require;
use crate::run::{Limits, Run, highest};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// Grid points held in memory at a time.
const BATCH: usize = 4096;
/// A window this much narrower than the first has closed in on a jump or on noise.
const NARROWEST: f64 = 1e-14;

/// Iterated grid search: evaluate an even grid over the [box](crate::Bounds), lay a finer one
/// between the neighbours of the best point, and repeat.
///
/// An iteration is one zoom and costs exactly `points ^ dimension` evaluations; the start is not
/// evaluated, and so is not on the path. When the best point lies on an edge of the grid that is
/// not a bound, the next grid is wider instead of finer. It stops when the values on a grid agree to
/// the tolerance (1e-8), or after 200 zooms.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    /// Points on each axis (11).
    pub points: usize,
    /// The most evaluations that one zoom may take (2,000,000, which allows 11 points on 6 axes).
    pub limit: u64,
}

impl Default for Grid {
    fn default() -> Self {
        Self {
            points: 11,
            limit: 2_000_000,
        }
    }
}

/// The highest point of a grid, and its lowest value.
struct Scan {
    point: Vec<f64>,
    value: f64,
    lowest: f64,
}

impl Grid {
    /// The evaluations that each zoom takes in `dimension` dimensions, unless that is over the limit.
    pub fn size(&self, dimension: usize) -> Result<usize, Error> {
        let Self { points, limit } = *self;
        require(points >= 4, "the number of grid points", "at least 4")?;
        let size = u32::try_from(dimension)
            .ok()
            .and_then(|power| points.checked_pow(power));
        size.filter(|&size| size as u64 <= limit)
            .ok_or(Error::GridTooLarge {
                points,
                dimension,
                limit,
            })
    }

    /// Evaluates the `size` points of the grid from `lower` to `upper`.
    fn scan(&self, run: &mut Run, size: usize, lower: &[f64], upper: &[f64]) -> Scan {
        let last = self.points - 1;
        let node = |mut index: usize| {
            let coordinate = |(&lower, &upper): (&f64, &f64)| {
                let tick = index % self.points;
                index /= self.points;
                if tick == last {
                    upper
                } else {
                    lower + (upper - lower) * (tick as f64 / last as f64)
                }
            };
            lower.iter().zip(upper).map(coordinate).collect()
        };
        let mut scan = Scan {
            point: Vec::new(),
            value: f64::NEG_INFINITY,
            lowest: f64::INFINITY,
        };
        for first in (0..size).step_by(BATCH) {
            let mut nodes: Vec<Vec<f64>> = (first..size.min(first + BATCH)).map(node).collect();
            let values = run.values(&nodes);
            let best = highest(&values);
            if values[best] > scan.value {
                (scan.point, scan.value) = (nodes.swap_remove(best), values[best]);
            }
            scan.lowest = values.into_iter().fold(scan.lowest, f64::min);
        }
        scan
    }
}

impl Optimizer for Grid {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let size = self.size(objective.dimension())?;
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 200,
                tolerance: 1e-8,
            },
        )?;
        run.skip_start();
        let region = run.region();
        let (mut lower, mut upper) = (region.lower().to_vec(), region.upper().to_vec());
        let mut widths = region.widths();
        let (mut point, mut value) = (run.start.clone(), f64::NEG_INFINITY);
        let mut magnified = 1.0;
        let stop = loop {
            let scan = self.scan(&mut run, size, &lower, &upper);
            let improved = scan.value > value;
            if improved {
                (point, value) = (scan.point, scan.value);
            }
            let converged = run.agree(scan.value, scan.lowest) || magnified < NARROWEST;
            if let Some(stop) = run.record(&point, value, None, converged) {
                break stop;
            }
            let (below, above) = (
                run.along(&point, &widths, -1.0),
                run.along(&point, &widths, 1.0),
            );
            let on_open_edge = (0..point.len()).any(|i| {
                (point[i] == lower[i] && below[i] < point[i])
                    || (point[i] == upper[i] && above[i] > point[i])
            });
            let zoom = if improved && on_open_edge {
                2.0
            } else {
                2.0 / (self.points - 1) as f64
            };
            magnified *= zoom;
            widths.iter_mut().for_each(|width| *width *= zoom);
            (lower, upper) = (
                run.along(&point, &widths, -0.5),
                run.along(&point, &widths, 0.5),
            );
        };
        run.finish(point, value, stop)
    }
}
