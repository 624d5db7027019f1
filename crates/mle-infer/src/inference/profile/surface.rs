//! The profile likelihood of two parameters, on a grid.

use mle_dist::Parameter;
use rayon::prelude::*;
use serde::Serialize;

use super::held::Held;
use super::side::End;
use super::{Interruption, Profiler, at_highest, sides};
use crate::inference::slices::Conditional;
use crate::names::short_name;
use crate::progress::Task;
use crate::{Error, Estimate, Fit, InferenceError, Level, Warning, WarningCode};

const FEWEST_POINTS: usize = 5;
const MOST_POINTS: usize = 501;
/// The levels of the regions that are given beside the one asked for.
const USUAL_LEVELS: [f64; 3] = [0.5, 0.8, 0.99];

/// The highest log-likelihood with two parameters held at each point of a grid. It serialises as
/// the JSON of `mle profile --surface`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Surface {
    /// The first parameter.
    pub x: SurfaceAxis,
    /// The second parameter.
    pub y: SurfaceAxis,
    /// The log-likelihood at the maximum.
    pub loglik: f64,
    /// A row for each value of `y`, with an entry for each of `x`; none where there is no maximum.
    pub heights: Vec<Vec<Option<f64>>>,
    /// Joint confidence regions, from the smallest.
    pub regions: Vec<Region>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// One of a surface's parameters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SurfaceAxis {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Its shortest name.
    pub name: String,
    /// Its value at the maximum.
    pub estimate: f64,
    /// Its values on the grid.
    pub values: Vec<f64>,
}

/// A joint confidence region: the points at which the surface is at least this high.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// Its confidence level.
    pub level: Level,
    /// The log-likelihood on its edge.
    pub loglik: f64,
}

impl Estimate {
    /// The profile of two parameters, on a grid with this many `points` a side that covers their
    /// joint confidence regions.
    pub fn surface<'a>(
        &self,
        likelihood: impl crate::Estimable<'a>,
        names: [&str; 2],
        points: usize,
        level: Level,
    ) -> Result<Surface, Error> {
        if !(FEWEST_POINTS..=MOST_POINTS).contains(&points) {
            return Err(InferenceError::GridSize {
                least: FEWEST_POINTS,
                most: MOST_POINTS,
            }
            .into());
        }
        let positions = self.free_positions(&names)?;
        for &position in &positions {
            self.check_estimated(position)?;
        }
        let mut levels = vec![level];
        for usual in USUAL_LEVELS
            .into_iter()
            .filter(|&usual| usual != level.get())
        {
            levels.push(usual.try_into()?);
        }
        levels.sort_by(|a, b| a.get().total_cmp(&b.get()));
        let (mut surface, moved) = at_highest(self.profiler(likelihood)?, |profiler| {
            surface(
                profiler,
                &positions,
                points,
                &levels,
                self.variance_factor(),
            )
        })?;
        surface.warnings.splice(..0, moved);
        Ok(surface)
    }
}

impl Fit {
    /// As [`Estimate::surface`].
    pub fn surface(&self, names: [&str; 2], points: usize, level: Level) -> Result<Surface, Error> {
        self.estimate
            .surface(&self.log_likelihood()?, names, points, level)
    }
}

/// The drop on the edge of a region: half the quantile of chi-squared with two degrees of freedom.
fn drop_at(level: Level) -> f64 {
    -(-level.get()).ln_1p()
}

fn surface(
    profiler: &Profiler<'_>,
    positions: &[usize],
    points: usize,
    levels: &[Level],
    variance_factor: f64,
) -> Result<Surface, Interruption> {
    let optimum = &profiler.optimum;
    let held = Held::new(profiler, positions)
        .ok_or_else(|| Interruption::Refused(InferenceError::NotAPlane.into()))?;
    let (parameters, values, loglik) = (
        optimum.problem.working.parameters(),
        optimum.values(),
        optimum.loglik(),
    );

    let drop_at = |level| variance_factor * drop_at(level);
    // A region's shadow on an axis is that parameter's own profile interval at the same drop.
    let z = (2.0 * drop_at(levels[levels.len() - 1])).sqrt();
    let (sides, mut warnings) = (sides(profiler, positions, z)?, Vec::new());
    let [across, up] = [0, 1].map(|axis| {
        let [low, high] =
            [(0, -1.0), (1, 1.0)].map(|(side, sign)| match sides[2 * axis + side].end {
                End::At(shift) => 1.08 * shift,
                _ => {
                    let name = short_name(parameters, positions[axis]);
                    let message = format!(
                        "the largest region is open {} in `{name}`",
                        ["below", "above"][side]
                    );
                    warnings.push(Warning::new(WarningCode::OpenBound, message).terms([name]));
                    sign * 2.0 * z * held.slices.errors[axis]
                }
            });
        (0..points)
            .map(|step| low + (high - low) * step as f64 / (points - 1) as f64)
            .collect::<Vec<_>>()
    });

    let task = Task::new("profiling", points);
    let line = |&shift: &f64| {
        let drops = line(&held, &across, shift);
        task.advance(1);
        Ok(drops?
            .into_iter()
            .map(|drop| Some(loglik - drop?))
            .collect())
    };
    let heights: Vec<_> = up.par_iter().map(line).collect();
    let axis = |position: usize, shifts: &[f64]| {
        let Parameter { equation, term } = parameters[position].clone();
        SurfaceAxis {
            equation,
            term,
            name: short_name(parameters, position),
            estimate: values[position],
            values: shifts
                .iter()
                .map(|shift| values[position] + shift)
                .collect(),
        }
    };
    let region = |&level: &Level| Region {
        level,
        loglik: loglik - drop_at(level),
    };
    Ok(Surface {
        x: axis(positions[0], &across),
        y: axis(positions[1], &up),
        loglik,
        heights: heights.into_iter().collect::<Result<_, _>>()?,
        regions: levels.iter().map(region).collect(),
        warnings,
    })
}

/// The drops along one line of the grid, found from its middle outwards, each from its neighbour.
fn line(held: &Held<'_, '_>, across: &[f64], up: f64) -> Result<Vec<Option<f64>>, Interruption> {
    let middle = across.partition_point(|&shift| shift < 0.0);
    let slices = &held.slices;
    let entry = slices
        .walk(&slices.origin(), &[0.0, up])
        .unwrap_or_else(|| slices.origin());
    let mut drops = vec![None; across.len()];
    let (left, right): (Vec<_>, Vec<_>) = (
        (0..middle).rev().collect(),
        (middle..across.len()).collect(),
    );
    for half in [left, right] {
        let mut from: Conditional = entry.clone();
        for index in half {
            let Some(conditional) = held.conditional(&from, &[across[index], up])? else {
                continue;
            };
            (drops[index], from) = (Some(conditional.drop), conditional);
        }
    }
    Ok(drops)
}
