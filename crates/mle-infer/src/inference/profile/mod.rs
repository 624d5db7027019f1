//! Profile-likelihood intervals and curves.

mod component;
mod held;
mod infinite;
mod interval;
mod side;
mod surface;

use mle_dist::Parameter;
use rayon::prelude::*;
use serde::Serialize;

use super::optimum::Optimum;
use crate::Caveat;
use crate::estimate::refit::{Refitter, Restricted};
use crate::names::short_name;
use crate::progress::Task;
use crate::random::Component;
use crate::setting::START;
use crate::{Error, Estimate, Fit, InferenceError, Level, NoEstimate, Warning, WarningCode};
use held::Held;
use side::Side;

pub use interval::{Interval, ProfilePoint};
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

impl Estimate {
    /// Profiles the named parameters, or all that are free if none is named. One whose estimate is
    /// infinite has an interval with one end.
    ///
    /// `likelihood` is the one that was maximised, and not its [limit](Self::limiting).
    ///
    /// If this finds a higher maximum, a warning gives its start, and the intervals lie around it.
    pub fn profile<'a>(
        &self,
        likelihood: impl crate::Estimable<'a>,
        names: &[&str],
        level: Level,
    ) -> Result<Profile, Error> {
        let known = self.names();
        let component = |name: &str| {
            let own = known.components_in(name).into_iter().next();
            own.filter(|own| own.spellings.iter().any(|own| own == name.trim()))
                .cloned()
        };
        let plain: Vec<_> = names
            .iter()
            .copied()
            .filter(|own| component(own).is_none())
            .collect();
        let mut components: Vec<_> = names.iter().filter_map(|own| component(own)).collect();
        let mut positions = self.free_positions(&plain)?;
        let is_free = |own: &Component| {
            own.parameter()
                .is_none_or(|own| self.check_free(own).is_ok())
        };
        if names.is_empty() {
            let is_valid =
                |at: usize| self.caveat_for([at].into_iter()) != Some(Caveat::Restricted);
            positions.extend(
                (0..self.coefficient_count())
                    .filter(|&at| self.check_free(at).is_ok() && is_valid(at)),
            );
            components.extend(self.components().into_iter().filter(is_free));
        } else if let Some(fixed) = components.iter().find(|own| !is_free(own)) {
            return Err(InferenceError::Fixed {
                term: fixed.name().to_owned(),
            }
            .into());
        }
        let (mut profile, moved) = at_highest(self.profiler(likelihood)?, |profiler| {
            let mut profile = profile(self, profiler, &positions, level)?;
            let task = Task::new("profiling", components.len());
            for own in &components {
                let (interval, warnings) =
                    component::interval(&profiler.optimum, own, self.values(), level.z());
                profile.intervals.push(interval);
                profile.warnings.extend(warnings);
                task.advance(1);
            }
            Ok(profile)
        })?;
        profile.warnings.splice(..0, moved);
        Ok(profile)
    }

    fn profiler<'a>(&self, likelihood: impl crate::Estimable<'a>) -> Result<Profiler<'a>, Error> {
        let likelihood = &likelihood.log_likelihood(self.covariance.weighting)?;
        let (estimate, objective) = self.with_its_objective(likelihood)?;
        Ok(Profiler {
            optimum: estimate.optimum(&objective)?,
            refitter: estimate.refitter(&objective),
        })
    }

    fn free_positions(&self, names: &[&str]) -> Result<Vec<usize>, Error> {
        let known = self.names();
        let position = |name: &&str| {
            let position = known.position(name)?;
            let caveat = self.caveat_for([position].into_iter());
            if let Some(caveat) = caveat.filter(|&own| own != Caveat::Firth) {
                return Err(InferenceError::NoLikelihood(caveat).into());
            } else if position >= self.coefficient_count() {
                let (what, why) = (
                    "the surface of a variance",
                    "it folds at zero; profile each by itself",
                );
                return Err(crate::RandomError::Unsupported { what, why }.into());
            }
            self.check_free(position).map(|()| position)
        };
        names.iter().map(position).collect()
    }
}

impl Fit {
    /// As [`Estimate::profile`].
    pub fn profile(&self, names: &[&str], level: Level) -> Result<Profile, Error> {
        self.estimate.profile(&self.log_likelihood()?, names, level)
    }
}

/// An optimum, with the means to search around it beyond its own limit.
struct Profiler<'a> {
    optimum: Optimum<'a>,
    refitter: Refitter<'a>,
}

impl Profiler<'_> {
    /// How far a restricted maximum is below the optimum, unless it is above.
    fn drop_to(&self, top: &Restricted<'_>) -> Result<f64, Interruption> {
        match self.optimum.maximum.value - top.value {
            drop if drop < -self.optimum.noise() => Err(Interruption::Refused(not_highest(top))),
            drop => Ok(drop.max(0.0)),
        }
    }
}

/// Why an exploration around an optimum stopped.
enum Interruption {
    /// These coordinates are higher than the optimum.
    Higher(Vec<f64>),
    Refused(Error),
}

/// Explores around an optimum, moving on to any higher one that turns up.
fn at_highest<T>(
    mut profiler: Profiler<'_>,
    explore: impl Fn(&Profiler<'_>) -> Result<T, Interruption>,
) -> Result<(T, Option<Warning>), Error> {
    let (first, mut moved) = (profiler.optimum.loglik(), None);
    for moves in 0.. {
        let higher = match explore(&profiler) {
            Ok(result) => return Ok((result, moved)),
            Err(Interruption::Refused(error)) => return Err(error),
            Err(Interruption::Higher(point)) => higher_maximum(&profiler.optimum, point),
        };
        let Higher { loglik, start, .. } = &higher;
        let message = format!(
            "a higher maximum was found, with log-likelihood {loglik:.4} against the fit's {first:.4}, and the results are for that one; fit the model again with {START} \"{start}\""
        );
        let mut warning = Warning::new(WarningCode::HigherMaximum, message);
        warning.facts.start = Some(start.clone());
        moved = Some(warning.values(&[*loglik, first]));
        match higher.optimum {
            Some(next) if moves < MOST_MOVES => profiler.optimum = next,
            _ => return Err(higher.into_error()),
        }
    }
    unreachable!("the moves are limited")
}

/// What a climb from a point above the supposed maximum leads to.
pub(super) struct Higher<'a> {
    optimum: Option<Optimum<'a>>,
    pub(super) loglik: f64,
    /// The text for `--start`.
    start: String,
}

pub(super) fn higher_maximum<'a>(from: &Optimum<'a>, point: Vec<f64>) -> Higher<'a> {
    let problem = &from.problem;
    let optimum = problem
        .local_maximum(point.clone())
        .ok()
        .map(|maximum| Optimum::new(problem.clone(), maximum));
    let point = optimum
        .as_ref()
        .map_or(&point, |optimum| &optimum.maximum.coordinates);
    Higher {
        loglik: problem.loglik(mle_optim::Objective::value(problem, point)),
        start: start_at(problem.working.parameters(), &problem.parameters(point)),
        optimum,
    }
}

/// The error for a restricted maximum that is higher than the fit.
pub(super) fn not_highest(top: &Restricted<'_>) -> Error {
    let likelihood = &top.problem.working;
    NoEstimate::NotHighest {
        loglik: top.problem.loglik(top.value),
        start: start_at(likelihood.parameters(), &top.start()),
    }
    .into()
}

fn start_at(parameters: &[Parameter], values: &[f64]) -> String {
    let values = values.iter().enumerate();
    let assignments =
        values.map(|(at, value)| format!("{} = {value:?}", short_name(parameters, at)));
    assignments.collect::<Vec<_>>().join(", ")
}

impl Higher<'_> {
    pub(super) fn into_error(self) -> Error {
        let Self { loglik, start, .. } = self;
        NoEstimate::NotHighest { loglik, start }.into()
    }
}

/// Both sides of each parameter's profile, out to the signed root `z` and a little beyond.
fn sides(profiler: &Profiler<'_>, positions: &[usize], z: f64) -> Result<Vec<Side>, Interruption> {
    let task = Task::new("profiling", 2 * positions.len());
    let side = |index: usize| {
        let position = positions[index / 2];
        let held = Held::new(profiler, &[position]).ok_or_else(|| {
            let term = short_name(profiler.optimum.problem.working.parameters(), position);
            Interruption::Refused(InferenceError::Fixed { term }.into())
        })?;
        let side = Side::explore(&held, [-1.0, 1.0][index % 2], z);
        task.advance(1);
        side
    };
    // Collecting every result first makes the first interruption the same on any number of threads.
    let sides: Vec<_> = (0..2 * positions.len()).into_par_iter().map(side).collect();
    sides.into_iter().collect()
}

fn profile(
    estimate: &Estimate,
    profiler: &Profiler<'_>,
    positions: &[usize],
    level: Level,
) -> Result<Profile, Interruption> {
    let (z, loglik) = (
        level.z() * estimate.variance_factor().sqrt(),
        profiler.optimum.loglik(),
    );
    let (finite, infinite): (Vec<usize>, Vec<usize>) = positions
        .iter()
        .partition(|&&at| estimate.course(at).is_none());
    let sides = sides(profiler, &finite, z)?;
    let pairs = finite.iter().zip(sides.as_chunks::<2>().0);
    let mut finite = pairs.map(|(&at, sides)| Interval::around(&profiler.optimum, at, sides, z));
    let task = Task::new("profiling", infinite.len());
    let one_sided = |&position: &usize| {
        let interval = Interval::towards_limit(estimate, profiler, position, z);
        task.advance(1);
        interval
    };
    let mut infinite = (infinite.par_iter().map(one_sided))
        .collect::<Vec<_>>()
        .into_iter();
    let in_order = positions
        .iter()
        .filter_map(|&at| match estimate.course(at) {
            Some(_) => infinite.next(),
            None => finite.next().map(Ok),
        });
    let (intervals, warnings): (Vec<_>, Vec<_>) = in_order.collect::<Result<_, _>>()?;
    Ok(Profile {
        level,
        loglik,
        loglik_cutoff: loglik - 0.5 * z * z,
        intervals,
        warnings: warnings.concat(),
    })
}
