//! A stand-in for large data, on which the basis and the starts are found.
//!
//! Where there is one maximum, any rows will do. Where there may be several, the pilot is a
//! subsample that does not depend on the order of the rows, and is large enough to tell them apart.

use mle_dist::{DEFAULT_SEED, INTERCEPT};
use mle_optim::linalg::{add_multiple, dot};
use mle_optim::{Objective, Step};

use super::NEAR_ENOUGH;
use super::ascent::Solution;
use super::plan::Schedule;
use super::shortcut::Goal;
use crate::Error;
use crate::estimate::newton::{Maximum, Outcome};
use crate::estimate::problem::Problem;
use crate::estimate::space::Linear;
use crate::likelihood::{Modality, Shared};
use crate::vector::unit;

/// The least units in a subsample, overall and for each parameter, and the most.
const FEWEST_UNITS: (usize, usize) = (2048, 50);
const MOST_UNITS: usize = 1 << 18;
/// The sampling error, in an equation that has rival maxima, below which they can be told apart.
const SHARP: f64 = 0.15;
/// A maximum this far below the best of a small subsample cannot matter to all the data.
const HOPELESS: f64 = 40.0;
/// A variance above this is that of an equation on its way to a boundary.
const AT_BOUNDARY: f64 = 100.0;
/// A subsample with this share of the information is a better guide than any thinned rows.
const LARGE_SHARE: f64 = 0.25;

/// What was learnt from a stand-in.
pub(super) struct Pilot<'a> {
    pub(super) start: Vec<f64>,
    /// The maximum of all the data, with Newton's steps there, if a shortcut led to it.
    pub(super) reached: Option<(Maximum, Vec<Step>)>,
    /// The maximum of a subsample, and the share of the information that it holds.
    subsample: Option<(Solution<'a>, f64)>,
}

impl<'a> Pilot<'a> {
    /// The problem, and a pilot for it unless the data are small or no part of them is a guide.
    pub(super) fn choose(
        likelihood: &Shared<'a>,
        constraints: &[Linear],
        goal: Goal,
    ) -> Result<(Problem<'a>, Option<Self>), Error> {
        let found = match likelihood.traits().modality {
            Modality::Single => Self::thinned(likelihood, constraints, goal)?,
            _ => Self::subsampled(likelihood, constraints, goal)?,
        };
        Ok(match found {
            Some((problem, pilot)) => (problem, Some(pilot)),
            None => (Problem::new(likelihood, constraints)?, None),
        })
    }

    /// The problem in the basis of some of its units, and the same problem over those.
    fn posed(
        some: &Shared<'a>,
        likelihood: &Shared<'a>,
        constraints: &[Linear],
    ) -> Result<Option<[Problem<'a>; 2]>, Error> {
        let problem = Problem::in_basis_of(Some(&**some), likelihood, constraints)?;
        Ok(problem.map(|problem| {
            let pilot = problem.over(some.rebased(&problem.basis).unwrap_or_else(|| some.clone()));
            [problem, pilot]
        }))
    }

    /// Rows taken by position may lack the few that matter most, so they count only if they lead
    /// straight to a plainly ordinary maximum.
    fn thinned(
        likelihood: &Shared<'a>,
        constraints: &[Linear],
        goal: Goal,
    ) -> Result<Option<(Problem<'a>, Self)>, Error> {
        let stride = Schedule::of(&**likelihood).first_stride();
        let some = stride
            .map(|stride| likelihood.thinned(stride))
            .transpose()?
            .flatten();
        let posed = some.map(|some| Self::posed(&some, likelihood, constraints));
        let Some([problem, pilot]) = posed.transpose()?.flatten() else {
            return Ok(None);
        };
        let start = pilot.start();
        let reached = problem.shortcut(&start, goal);
        problem.check()?;
        let subsample = None;
        Ok(reached.is_some().then_some((
            problem,
            Self {
                start,
                reached,
                subsample,
            },
        )))
    }

    fn subsampled(
        likelihood: &Shared<'a>,
        constraints: &[Linear],
        goal: Goal,
    ) -> Result<Option<(Problem<'a>, Self)>, Error> {
        let mut units = FEWEST_UNITS
            .0
            .max(FEWEST_UNITS.1 * likelihood.parameters().len());
        while units <= MOST_UNITS
            && let Some((some, share)) = likelihood.subsample(units)?
        {
            let Some([problem, pilot]) = Self::posed(&some, likelihood, constraints)? else {
                units *= 4;
                continue;
            };
            let start = pilot.start();
            let certified = |end: Outcome| Maximum::reached_by(&end, 1.0);
            // A start can be a stationary point, as a correlation of zero often is.
            let maximum = pilot
                .rough_climb(start.clone())
                .and_then(certified)
                .or_else(|| {
                    let ends = pilot.contenders(&start, None, Vec::new(), share, DEFAULT_SEED);
                    (ends.into_iter().filter_map(certified))
                        .max_by(|a, b| a.value.total_cmp(&b.value))
                });
            problem.check()?;
            let Some(maximum) = maximum else { break };
            let vagueness = pilot.vagueness(&maximum);
            let shortfall = (1.0 - share) * vagueness / SHARP.powi(2);
            if shortfall > 1.0 {
                // Repeated rows make a subsample exact long before its errors say so.
                units = ((1.5 * shortfall).min(8.0) * units as f64) as usize;
                continue;
            }
            // The shortcut's rows may lack those that make this maximum, and lead to another.
            let is_the_same = |(reached, _): &(Maximum, _)| {
                let mut step = reached.coordinates.clone();
                add_multiple(&mut step, -1.0, &maximum.coordinates);
                let scores = maximum.information.whiten(&step);
                dot(&scores, &scores) < 40.0 + 4.0 * problem.dimension() as f64
            };
            let reached = match goal {
                _ if share < LARGE_SHARE => problem.shortcut(&maximum.coordinates, goal),
                Goal::Height if vagueness < AT_BOUNDARY => {
                    let tolerance = goal.tolerance(problem.traits.units);
                    let end = problem.finish(maximum.coordinates.clone(), tolerance);
                    end.map(|(reached, outcome)| (reached, outcome.path))
                }
                _ => None,
            };
            let reached = reached.filter(is_the_same);
            let subsample = Some((Solution::ordinary(pilot, maximum), share));
            return Ok(Some((
                problem,
                Self {
                    start,
                    reached,
                    subsample,
                },
            )));
        }
        Ok(None)
    }

    /// The furthest that the pilot's own climb got.
    pub(super) fn end(&self) -> &[f64] {
        (self.subsample.as_ref()).map_or(&self.start, |(own, _)| &own.maximum.coordinates)
    }

    /// The other maxima of the subsample that could be the highest of all the data.
    pub(super) fn contenders(&self, seed: u64) -> Vec<Outcome> {
        let Some((own, share)) = &self.subsample else {
            return Vec::new();
        };
        let height = own.maximum.value;
        let mut ends = own
            .problem
            .contenders(&self.start, Some(own), vec![height], *share, seed);
        let highest = ends.iter().map(|end| end.value).fold(height, f64::max);
        ends.retain(|end| end.value > highest - NEAR_ENOUGH - (1.0 - share) * HOPELESS);
        ends
    }
}

impl Problem<'_> {
    /// The largest variance of the level of an equation along which there may be other maxima.
    fn vagueness(&self, maximum: &Maximum) -> f64 {
        let (parameters, mut largest) = (self.working.parameters(), 0.0_f64);
        for equation in self.working.equations() {
            if equation.looks.is_empty() && equation.boundary.is_none() {
                continue;
            }
            let free = self.space.free().iter().copied().enumerate();
            let own: Vec<_> = free
                .filter(|&(_, at)| parameters[at].equation == equation.name)
                .collect();
            let intercept = own
                .iter()
                .find(|&&(_, at)| parameters[at].term == INTERCEPT);
            let whitened = |coordinate| {
                maximum
                    .information
                    .whiten(&unit(coordinate, self.dimension()))
            };
            let Some(ones) = intercept.map(|&(coordinate, _)| whitened(coordinate)) else {
                for &(coordinate, at) in &own {
                    largest =
                        largest.max(maximum.variance(coordinate) * self.basis.size(at).powi(2));
                }
                continue;
            };
            // The level at the columns' means, weighted by the information, so that no origin matters.
            let mut means = vec![0.0; self.dimension()];
            for &(coordinate, _) in &own {
                means[coordinate] = dot(&whitened(coordinate), &ones) / dot(&ones, &ones);
            }
            largest = largest.max(dot(&maximum.information.solve(&means), &means));
        }
        largest
    }
}
