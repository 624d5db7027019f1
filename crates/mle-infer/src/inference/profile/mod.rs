//! Profile-likelihood intervals and curves.

mod side;
mod surface;

use mle_dist::{Likelihood, Parameter};
use rayon::prelude::*;
use serde::Serialize;

use super::peak::Peak;
use super::slices::{Slices, Station};
use crate::names::short_name;
use crate::progress::Task;
use crate::vector::length;
use crate::{
    Error, Estimate, Fit, InferenceError, Level, Names, NoEstimate, Status, Warning, WarningCode,
};
use side::{End, Side};

pub use surface::{Region, Surface, SurfaceAxis};

/// How many times a profile moves on to a higher maximum that it has found.
const MOST_MOVES: usize = 10;

/// Profile-likelihood intervals with their curves. It serialises as the JSON of `mle profile`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The level of the intervals.
    pub level: Level,
    /// The log-likelihood at the maximum.
    pub loglik: f64,
    /// The log-likelihood at the ends of the intervals.
    pub loglik_cutoff: f64,
    /// One for each parameter.
    pub intervals: Vec<Interval>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// The values of one parameter that a likelihood-ratio test does not reject.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Its shortest name.
    pub name: String,
    /// Its value at the maximum.
    pub estimate: f64,
    /// Its standard error from the observed information.
    pub std_error: f64,
    /// The lower end; none if it is open.
    pub conf_low: Option<f64>,
    /// The upper end; none if it is open.
    pub conf_high: Option<f64>,
    /// The lower end of the Wald interval, for comparison.
    pub wald_low: f64,
    /// The upper end of the Wald interval.
    pub wald_high: f64,
    /// The points that were visited, in increasing order.
    pub curve: Vec<ProfilePoint>,
}

impl Interval {
    /// The log-likelihood at a value, less its maximum, on the parabola behind the Wald interval.
    pub fn wald_height(&self, value: f64) -> f64 {
        -0.5 * ((value - self.estimate) / self.std_error).powi(2)
    }
}

/// The highest log-likelihood with a parameter held at one value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProfilePoint {
    /// The parameter's value.
    pub value: f64,
    /// The log-likelihood.
    pub loglik: f64,
    /// Its exact derivative by the value.
    pub slope: f64,
}

impl Estimate {
    /// Profiles the named parameters, or all that are estimated if none is named.
    ///
    /// If this finds a higher maximum, a warning gives its start, and the intervals lie around it.
    pub fn profile(
        &self,
        likelihood: &Likelihood<'_>,
        names: &[&str],
        level: Level,
    ) -> Result<Profile, Error> {
        let mut positions = self.estimated_positions(names)?;
        if names.is_empty() {
            positions.extend(
                (0..self.status().len()).filter(|&at| self.status()[at] == Status::Estimated),
            );
        }
        let (mut profile, moved) = at_highest(self.peak(likelihood)?, |peak| {
            profile(peak, &positions, level)
        })?;
        profile.warnings.splice(..0, moved);
        Ok(profile)
    }

    fn estimated_positions(&self, names: &[&str]) -> Result<Vec<usize>, Error> {
        let known = Names::of(self.parameters());
        let position = |name: &&str| {
            let position = known.position(name)?;
            self.check_estimated(position).map(|()| position)
        };
        names.iter().map(position).collect()
    }
}

impl Fit {
    /// As [`Estimate::profile`].
    pub fn profile(&self, names: &[&str], level: Level) -> Result<Profile, Error> {
        self.estimate.profile(&self.likelihood()?, names, level)
    }
}

/// Why an exploration around a peak stopped.
enum Interruption {
    /// These coordinates are higher than the peak.
    Higher(Vec<f64>),
    Refused(InferenceError),
}

/// Explores around a peak, moving on to any higher one that turns up.
fn at_highest<T>(
    mut peak: Peak<'_>,
    explore: impl Fn(&Peak<'_>) -> Result<T, Interruption>,
) -> Result<(T, Option<Warning>), Error> {
    let (first, mut moved) = (peak.loglik(), None);
    for moves in 0.. {
        let higher = match explore(&peak) {
            Ok(result) => return Ok((result, moved)),
            Err(Interruption::Refused(error)) => return Err(error.into()),
            Err(Interruption::Higher(point)) => higher_maximum(&peak, point),
        };
        let Higher { loglik, start, .. } = &higher;
        let message = format!(
            "a higher maximum was found, with log-likelihood {loglik:.4} against the fit's {first:.4}, and the results are for that one; fit the model again with --start \"{start}\""
        );
        moved = Some(Warning::new(WarningCode::HigherMaximum, message));
        match higher.peak {
            Some(next) if moves < MOST_MOVES => peak = next,
            _ => return Err(higher.into_error()),
        }
    }
    unreachable!("the moves are limited")
}

/// What a climb from a point above the supposed maximum leads to.
pub(super) struct Higher<'a> {
    peak: Option<Peak<'a>>,
    loglik: f64,
    /// The text for `--start`.
    start: String,
}

pub(super) fn higher_maximum<'a>(from: &Peak<'a>, point: Vec<f64>) -> Higher<'a> {
    let problem = &from.problem;
    let peak = problem
        .summit(point.clone())
        .ok()
        .map(|summit| Peak::new(problem.clone(), summit));
    let point = peak
        .as_ref()
        .map_or(&point, |peak| &peak.summit.coordinates);
    let parameters = problem.working.parameters();
    let values = problem.parameters(point).into_iter().enumerate();
    let start: Vec<_> = values
        .map(|(at, value)| format!("{} = {value:?}", short_name(parameters, at)))
        .collect();
    Higher {
        loglik: mle_optim::Objective::value(problem, point) + problem.working.constant(),
        start: start.join(", "),
        peak,
    }
}

impl Higher<'_> {
    pub(super) fn into_error(self) -> Error {
        let Self { loglik, start, .. } = self;
        NoEstimate::NotHighest { loglik, start }.into()
    }
}

/// The slices of one parameter.
fn slices_of<'p, 'a>(peak: &'p Peak<'a>, position: usize) -> Result<Slices<'p, 'a>, Interruption> {
    let term = || short_name(peak.problem.working.parameters(), position);
    Slices::new(peak, &[peak.parameter(position)])
        .ok_or_else(|| Interruption::Refused(InferenceError::Fixed { term: term() }))
}

/// Both sides of each parameter's profile, out to the signed root `z` and a little beyond.
fn sides(peak: &Peak<'_>, positions: &[usize], z: f64) -> Result<Vec<Side>, Interruption> {
    let task = Task::new("profiling", 2 * positions.len());
    let side = |index: usize| {
        let side = Side::explore(
            &slices_of(peak, positions[index / 2])?,
            [-1.0, 1.0][index % 2],
            z,
        );
        task.advance(1);
        side
    };
    // Collecting every result first makes the first interruption the same on any number of threads.
    let sides: Vec<_> = (0..2 * positions.len()).into_par_iter().map(side).collect();
    sides.into_iter().collect()
}

fn profile(peak: &Peak<'_>, positions: &[usize], level: Level) -> Result<Profile, Interruption> {
    let (z, loglik, values) = (level.z(), peak.loglik(), peak.values());
    let (parameters, sides) = (
        peak.problem.working.parameters(),
        sides(peak, positions, z)?,
    );
    let (mut intervals, mut warnings) = (Vec::new(), Vec::new());
    for (&position, [below, above]) in positions.iter().zip(sides.as_chunks::<2>().0) {
        let (estimate, name) = (values[position], short_name(parameters, position));
        let std_error = length(&peak.spread_along(&peak.parameter(position)));
        let mut end = |side: &Side, which: &str| {
            let why = match side.end {
                End::At(shift) => return Some(estimate + shift),
                End::LevelsOff => {
                    "the likelihood levels off before it has fallen far enough".to_owned()
                }
                End::Lost(shift) => format!(
                    "the likelihood has not fallen far enough at {:.5e}, and has no maximum that can be followed beyond that",
                    estimate + shift
                ),
            };
            let message = format!("the interval for `{name}` is open {which}: {why}");
            warnings.push(Warning::new(WarningCode::OpenBound, message));
            None
        };
        let (conf_low, conf_high) = (end(below, "below"), end(above, "above"));
        let point = |station: &Station| ProfilePoint {
            value: estimate + station.shifts[0],
            loglik: loglik - station.drop,
            slope: 0.0 - station.slopes[0],
        };
        // Each side begins with the peak.
        let stations = below.stations.iter().rev().chain(&above.stations[1..]);
        let Parameter { equation, term } = parameters[position].clone();
        intervals.push(Interval {
            equation,
            term,
            name,
            estimate,
            std_error,
            conf_low,
            conf_high,
            wald_low: estimate - z * std_error,
            wald_high: estimate + z * std_error,
            curve: stations.map(point).collect(),
        });
    }
    Ok(Profile {
        level,
        loglik,
        loglik_cutoff: loglik - 0.5 * z * z,
        intervals,
        warnings,
    })
}
