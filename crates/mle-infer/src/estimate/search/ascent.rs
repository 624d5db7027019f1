//! From one start to a maximum, following the likelihood into a limit if that is where it leads.

use mle_optim::linalg::add_multiple;
use mle_optim::{Objective, Stop};

use super::plan::Schedule;
use super::trace::Log;
use crate::NoEstimate;
use crate::estimate::limit::{Boundaries, Clue, Edges, Limit};
use crate::estimate::newton::{Maximum, Outcome, PATIENCE, Stepping, TOLERANCE};
use crate::estimate::problem::Problem;

/// Each round finds a further limit or climbs twice as long, so few are ever needed.
const MOST_ROUNDS: usize = 40;
/// How far along a limit's direction a point near it lies, in units of the predictor.
const NEAR_LIMIT: f64 = 20.0;
/// Where to look for higher ground on the way back from a boundary, in units of the predictor.
const WAY_BACK: [f64; 12] = [
    30.0, 24.0, 19.0, 15.0, 12.0, 9.0, 7.0, 5.0, 3.0, 1.0, -4.0, -40.0,
];

/// A certified maximum, of the problem itself or of its limit.
#[derive(Debug)]
pub(crate) struct Solution<'a> {
    pub(crate) problem: Problem<'a>,
    pub(crate) maximum: Maximum,
    pub(crate) limit: Option<Limit>,
}

/// A climb that found no maximum.
pub(crate) struct Failure {
    pub(super) why: NoEstimate,
    /// The log-likelihood that it reached, without its constant.
    pub(super) value: f64,
}

impl<'a> Solution<'a> {
    pub(crate) fn ordinary(problem: Problem<'a>, maximum: Maximum) -> Self {
        let limit = None;
        Self {
            problem,
            maximum,
            limit,
        }
    }

    /// The maximum, unless it is that of a limit.
    pub(super) fn if_ordinary(&self) -> Option<&Maximum> {
        self.limit.is_none().then_some(&self.maximum)
    }

    /// Finite values of the user's parameters from which a climb leads here.
    pub(crate) fn near(&self) -> Vec<f64> {
        self.values_at(NEAR_LIMIT)
    }

    /// Finite values of the user's parameters, this far towards the limit if there is one.
    pub(crate) fn values_at(&self, distance: f64) -> Vec<f64> {
        let mut values = self.problem.parameters(&self.maximum.coordinates);
        if let Some(limit) = &self.limit {
            add_multiple(&mut values, distance, &limit.direction);
        }
        values
    }
}

/// A climb in progress.
#[derive(Clone)]
struct Stage<'a> {
    problem: Problem<'a>,
    limit: Option<Limit>,
    point: Vec<f64>,
    iterations: usize,
}

impl<'a> Stage<'a> {
    /// The same place in the limit of the `posed` problem that a clue points to, if that goes
    /// further than this stage's own.
    fn enter(&self, posed: &Problem<'a>, clue: Clue<'_>) -> Option<Self> {
        let size = |limit: &Limit| (limit.margins, limit.dimension());
        let present = self.limit.as_ref().map(size);
        let found = posed.attempt(|| self.problem.working.limit(&posed.space, clue))?;
        let (limit, model) = found.filter(|(limit, _)| Some(size(limit)) > present)?;
        let problem = limit.pinned(posed.over(model));
        Some(Self {
            point: problem.coordinates(&limit.settle(self.problem.parameters(&self.point))),
            problem,
            limit: Some(limit),
            iterations: self.iterations,
        })
    }

    fn finish(self, maximum: Maximum) -> Solution<'a> {
        let iterations = self.iterations;
        Solution {
            maximum: self.problem.conventional(Maximum {
                iterations,
                ..maximum
            }),
            problem: self.problem,
            limit: self.limit,
        }
    }

    fn dimension_of_limit(&self) -> usize {
        self.limit.as_ref().map_or(0, Limit::dimension)
    }
}

/// What came of trying a boundary.
enum Trial<'a> {
    Accepted(Box<Solution<'a>>),
    /// These coordinates on the way back from it are higher.
    Overshot(Vec<f64>),
}

impl<'a> Problem<'a> {
    /// Climbs from `start`, and on into any limit.
    pub(crate) fn ascend(
        &self,
        start: Vec<f64>,
        stepping: Stepping,
        log: &Log,
    ) -> Result<Solution<'a>, Failure> {
        let stage = Stage {
            problem: self.clone(),
            limit: None,
            point: start,
            iterations: 0,
        };
        // Large data often come here because a rare column separates, which needs no climb to see.
        let screens = Schedule::of(&*self.working).first_stride().is_some()
            && self.working.edges() != Edges::None;
        let screened = screens.then(|| stage.enter(self, Clue::Columns)).flatten();
        let solution = self.ascend_from(screened.unwrap_or(stage), stepping, log)?;
        let Solution {
            problem,
            maximum,
            limit,
        } = &solution;
        let at = problem.space.point(&maximum.coordinates);
        match limit {
            Some(limit)
                if self.attempt(|| problem.working.is_at_limit(limit, &at)) != Some(true) =>
            {
                Err(Failure {
                    why: NoEstimate::NotConverged {
                        iterations: maximum.iterations,
                    },
                    value: maximum.value,
                })
            }
            _ => Ok(solution),
        }
    }

    fn ascend_from(
        &self,
        mut stage: Stage<'a>,
        first: Stepping,
        log: &Log,
    ) -> Result<Solution<'a>, Failure> {
        let has_edges = self.working.edges() != Edges::None;
        let patience = has_edges.then_some(PATIENCE);
        let mut stepping = Stepping { patience, ..first };
        let mut value = f64::NEG_INFINITY;
        for _ in 0..MOST_ROUNDS {
            let Ok(outcome) = stage.problem.climb(stage.point.clone(), stepping) else {
                let why = NoEstimate::BadStart;
                return Err(Failure { why, value });
            };
            log.newton(&stage.problem, &outcome.path);
            if stage.problem.has_collapsed(&outcome.point) {
                return Err(Failure::collapsed());
            }
            stage.iterations += outcome.iterations;
            stage.point.clone_from(&outcome.point);
            value = outcome.value;
            let maximum = Maximum::reached_by(&outcome, TOLERANCE)
                .filter(|_| !stage.problem.fits_exactly(&outcome));
            let maximum = match maximum {
                Some(maximum) if stage.problem.looks_ordinary(&maximum) => {
                    return Ok(stage.finish(maximum));
                }
                doubtful => doubtful,
            };

            if has_edges {
                let at = stage.problem.space.point(&stage.point);
                if let Some(next) = stage.enter(self, Clue::Climb(&at, Boundaries::Kept)) {
                    // A wild step can leave rows at a boundary that is not where they belong.
                    match self
                        .is_at_boundary(&next)
                        .then(|| self.weigh(&stage, next.clone(), &outcome, first, log))
                        .flatten()
                    {
                        Some(Trial::Accepted(solution)) => return Ok(*solution),
                        Some(Trial::Overshot(point)) => {
                            (stage.point, stepping) = (point, stepping.resumed())
                        }
                        None => stage = next,
                    }
                    continue;
                }
                match self.try_boundary(&stage, &outcome, first, log) {
                    Some(Trial::Accepted(solution)) => return Ok(*solution),
                    Some(Trial::Overshot(point)) => {
                        (stage.point, stepping) = (point, stepping.resumed());
                        continue;
                    }
                    None => {}
                }
            }
            match maximum.and_then(|maximum| self.confirmed(&stage.problem, maximum)) {
                Some(maximum) => return Ok(stage.finish(maximum)),
                None if outcome.stop == Stop::Interrupted => stepping = stepping.resumed(),
                None => {
                    let why = self.leaves_nothing(stage.limit.as_ref());
                    let why = why.unwrap_or_else(|| stage.problem.diagnose(&outcome));
                    return Err(Failure { why, value });
                }
            }
        }
        let iterations = stage.iterations;
        let why = NoEstimate::NotConverged { iterations };
        Err(Failure { why, value })
    }

    /// A doubtful maximum that leads to no limit, if it stands up to a closer look.
    fn confirmed(&self, problem: &Problem<'_>, maximum: Maximum) -> Option<Maximum> {
        if problem.is_steady(&maximum) {
            return Some(maximum);
        }
        (self.working.edges() == Edges::Separation).then(|| problem.faint_maximum(maximum))?
    }

    /// The error for a limit that leaves no parameter with an estimate, if it is one.
    pub(crate) fn leaves_nothing(&self, limit: Option<&Limit>) -> Option<NoEstimate> {
        let mut stays: Vec<_> = limit?.runoffs.iter().map(Option::is_none).collect();
        (self.space.fixed()).for_each(|(parameter, _)| stays[parameter] = false);
        limit
            .filter(|_| !stays.contains(&true))
            .map(|limit| limit.leaves_nothing(&*self.working))
    }

    /// Fits the limit at the boundary that a climb was heading for. Unlike separation, that need
    /// not be an improvement, so the limit must beat both the climb and the way back to it.
    fn try_boundary(
        &self,
        stage: &Stage<'a>,
        outcome: &Outcome,
        stepping: Stepping,
        log: &Log,
    ) -> Option<Trial<'a>> {
        self.working
            .equations()
            .iter()
            .find_map(|own| own.boundary)?;
        let (problem, at) = (&stage.problem, stage.problem.space.point(&stage.point));
        let step = Maximum::reached_by(outcome, f64::INFINITY).map(|mut next| {
            add_multiple(&mut next.coordinates, -1.0, &outcome.point);
            problem.space.direction(&next.coordinates)
        });
        let approached = step.as_deref().map(Boundaries::Approached);
        let mut choices = [Boundaries::Reached].into_iter().chain(approached);
        choices.find_map(|allowed| {
            let next = stage.enter(self, Clue::Climb(&at, allowed))?;
            // There is one way back to check, so an unfinished climb may skip ahead in only one.
            let is_early = outcome.stop == Stop::Interrupted;
            if is_early && next.dimension_of_limit() > stage.dimension_of_limit() + 1 {
                return None;
            }
            self.weigh(stage, next, outcome, stepping, log)
        })
    }

    /// Whether a stage's limit takes along any parameter of an equation that has a boundary.
    fn is_at_boundary(&self, stage: &Stage<'_>) -> bool {
        let equations = self.working.equations();
        let is_bounded = |name: &String| {
            (equations.iter()).any(|own| own.name == *name && own.boundary.is_some())
        };
        let runoffs = stage.limit.iter().flat_map(|limit| &limit.runoffs);
        (runoffs.zip(self.working.parameters()))
            .any(|(runoff, own)| runoff.is_some() && is_bounded(&own.equation))
    }

    /// Fits the `next` limit, and compares it with the climb so far and with the way back to that.
    fn weigh(
        &self,
        stage: &Stage<'a>,
        next: Stage<'a>,
        outcome: &Outcome,
        stepping: Stepping,
        log: &Log,
    ) -> Option<Trial<'a>> {
        let (problem, noise) = (&stage.problem, 1e-9 + 1e-13 * outcome.value.abs());
        let solution = self.ascend_from(next, stepping, log).ok()?;
        let way_back = WAY_BACK.map(|distance| {
            let values = solution.values_at(distance);
            let point = problem.coordinates(&match &stage.limit {
                Some(limit) => limit.settle(values),
                None => values,
            });
            (problem.value(&point), point)
        });
        // If the way back is level too, the data say nothing about the parameter.
        let is_level = |(value, _): &(f64, _)| (value - solution.maximum.value).abs() < noise;
        if way_back.iter().all(is_level) {
            return None;
        }
        let higher = way_back
            .into_iter()
            .filter(|(value, _)| *value > solution.maximum.value.max(outcome.value) + noise)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        match higher {
            Some((_, point)) => Some(Trial::Overshot(point)),
            None => (solution.maximum.value >= outcome.value - noise)
                .then(|| Trial::Accepted(Box::new(solution))),
        }
    }
}
