//! From one start to a maximum, following the likelihood into a limit if that is where it leads.

use mle_optim::linalg::add_multiple;
use mle_optim::{Objective, Stop};

use super::trace::Log;
use crate::NoEstimate;
use crate::estimate::climb::{PATIENCE, Pace, Summit, TOLERANCE};
use crate::estimate::compact::Outcome;
use crate::estimate::limit::{Base, Boundaries, Found, Limit, boundaries};
use crate::estimate::problem::Problem;

/// Each round finds a further limit or climbs twice as long, so few are ever needed.
const MOST_ROUNDS: usize = 40;
/// From this many rows on, a climb is stopped as soon as it looks like an asymptote.
const MANY_ROWS: usize = 20_000;
/// Where to look for higher ground on the way back from a boundary, in units of the predictor.
const WAY_BACK: [f64; 12] = [
    30.0, 24.0, 19.0, 15.0, 12.0, 9.0, 7.0, 5.0, 3.0, 1.0, -4.0, -40.0,
];

/// A certified maximum, of the problem itself or of its limit.
pub(crate) struct Top<'a> {
    pub(crate) problem: Problem<'a>,
    pub(crate) summit: Summit,
    pub(crate) limit: Option<Limit>,
}

/// A climb that found no maximum.
pub(super) struct Miss {
    pub(super) why: NoEstimate,
    /// The log-likelihood that it reached, without its constant.
    pub(super) value: f64,
}

impl Top<'_> {
    /// Finite values of the user's parameters, this far towards the limit if there is one.
    pub(super) fn values_at(&self, distance: f64) -> Vec<f64> {
        let mut values = self.problem.parameters(&self.summit.coordinates);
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
    /// The same place in a limit, if that goes further than this stage's own.
    fn enter(&self, found: Option<Found<'a>>) -> Option<Self> {
        let size = |limit: &Limit| (limit.margins, limit.dimension());
        let present = self.limit.as_ref().map(size);
        let (limit, problem) = found.filter(|(limit, _)| Some(size(limit)) > present)?;
        Some(Self {
            point: problem.coordinates(&limit.settle(self.problem.parameters(&self.point))),
            problem,
            limit: Some(limit),
            iterations: self.iterations,
        })
    }

    fn finish(self, summit: Summit) -> Top<'a> {
        Top {
            problem: self.problem,
            summit: Summit {
                iterations: self.iterations,
                ..summit
            },
            limit: self.limit,
        }
    }

    fn dimension_of_limit(&self) -> usize {
        self.limit.as_ref().map_or(0, Limit::dimension)
    }
}

/// What came of trying a boundary.
enum Trial<'a> {
    Highest(Box<Top<'a>>),
    /// These coordinates on the way back from it are higher.
    Overshot(Vec<f64>),
}

impl<'a> Base<'_, 'a> {
    /// Climbs from `start`, and on into any limit.
    pub(super) fn ascend(&self, start: Vec<f64>, pace: Pace, log: &Log) -> Result<Top<'a>, Miss> {
        let stage = Stage {
            problem: self.problem.clone(),
            limit: None,
            point: start,
            iterations: 0,
        };
        // Large data come here when a pilot is no guide, as with rare columns, which often separate.
        let screens = self.is_large() && self.problem.pilot_stride == 1 && self.may_have_limit();
        let screened = screens.then(|| stage.enter(self.limit_of_columns()));
        let top = self.ascend_from(screened.flatten().unwrap_or(stage), pace, log)?;
        match &top.limit {
            Some(limit) if !limit.is_reached(&top.problem, &top.summit.coordinates) => Err(Miss {
                why: NoEstimate::NotConverged {
                    iterations: top.summit.iterations,
                },
                value: top.summit.value,
            }),
            _ => Ok(top),
        }
    }

    fn is_large(&self) -> bool {
        self.likelihood.sample().rows() >= MANY_ROWS
    }

    fn ascend_from(&self, mut stage: Stage<'a>, first: Pace, log: &Log) -> Result<Top<'a>, Miss> {
        let patience = (self.is_large() && self.has_edges()).then_some(PATIENCE);
        let mut pace = Pace { patience, ..first };
        let mut value = f64::NEG_INFINITY;
        for _ in 0..MOST_ROUNDS {
            if let Some(limit) = stage.limit.as_ref().filter(|limit| self.takes_all(limit)) {
                let (why, value) = (limit.leaves_nothing(self.likelihood), f64::INFINITY);
                return Err(Miss { why, value });
            }
            let Ok(outcome) = stage.problem.climb(stage.point.clone(), pace) else {
                let why = NoEstimate::BadStart;
                return Err(Miss { why, value });
            };
            log.newton(&stage.problem, &outcome.path);
            stage.iterations += outcome.iterations;
            stage.point.clone_from(&outcome.point);
            value = outcome.value;
            let summit = Summit::reached_by(&outcome, TOLERANCE)
                .filter(|_| !stage.problem.fits_exactly(&outcome));
            let summit = match summit {
                Some(summit) if stage.problem.looks_ordinary(&summit) => {
                    return Ok(stage.finish(summit));
                }
                doubtful => doubtful,
            };

            if self.may_have_limit() {
                let separated = self.limit_beyond(&stage.problem, &stage.point, Boundaries::Kept);
                if let Some(next) = stage.enter(separated) {
                    // A wild step can leave rows at a boundary that is not where they belong.
                    match self
                        .is_at_boundary(&next)
                        .then(|| self.weigh(&stage, next.clone(), &outcome, first, log))
                        .flatten()
                    {
                        Some(Trial::Highest(top)) => return Ok(*top),
                        Some(Trial::Overshot(point)) => {
                            (stage.point, pace) = (point, pace.resumed())
                        }
                        None => stage = next,
                    }
                    continue;
                }
                match self.try_boundary(&stage, &outcome, first, log) {
                    Some(Trial::Highest(top)) => return Ok(*top),
                    Some(Trial::Overshot(point)) => {
                        (stage.point, pace) = (point, pace.resumed());
                        continue;
                    }
                    None => {}
                }
            }
            match summit.and_then(|summit| self.confirmed(&stage.problem, summit)) {
                Some(summit) => return Ok(stage.finish(summit)),
                None if outcome.stop == Stop::Interrupted => pace = pace.resumed(),
                None => {
                    let why = stage.problem.diagnose(&outcome);
                    return Err(Miss { why, value });
                }
            }
        }
        let iterations = stage.iterations;
        let why = NoEstimate::NotConverged { iterations };
        Err(Miss { why, value })
    }

    /// A doubtful summit that leads to no limit, if it stands up to a closer look.
    fn confirmed(&self, problem: &Problem<'_>, summit: Summit) -> Option<Summit> {
        if problem.is_steady(&summit) {
            return Some(summit);
        }
        self.only_separates()
            .then(|| problem.faint_summit(summit))?
    }

    /// Whether a limit leaves no parameter with an estimate.
    fn takes_all(&self, limit: &Limit) -> bool {
        let mut stays: Vec<_> = limit.runoffs.iter().map(Option::is_none).collect();
        let fixed = self.problem.space.fixed().map(|(parameter, _)| parameter);
        fixed.for_each(|parameter| stays[parameter] = false);
        !stays.contains(&true)
    }

    /// Fits the limit at the boundary that a climb was heading for. Unlike separation, that need
    /// not be an improvement, so the limit must beat both the climb and the way back to it.
    fn try_boundary(
        &self,
        stage: &Stage<'a>,
        outcome: &Outcome,
        pace: Pace,
        log: &Log,
    ) -> Option<Trial<'a>> {
        boundaries(self.likelihood).into_iter().flatten().next()?;
        let problem = &stage.problem;
        let step = Summit::reached_by(outcome, f64::INFINITY).map(|mut next| {
            add_multiple(&mut next.coordinates, -1.0, &outcome.point);
            problem.space.direction(&next.coordinates)
        });
        let approached = step.as_deref().map(Boundaries::Approached);
        let mut choices = [Boundaries::Reached].into_iter().chain(approached);
        choices.find_map(|allowed| {
            let next = stage.enter(self.limit_beyond(problem, &stage.point, allowed))?;
            // There is one way back to check, so an unfinished climb may skip ahead in only one.
            let is_early = outcome.stop == Stop::Interrupted;
            if is_early && next.dimension_of_limit() > stage.dimension_of_limit() + 1 {
                return None;
            }
            self.weigh(stage, next, outcome, pace, log)
        })
    }

    /// Whether a stage's limit takes along any parameter of an equation that has a boundary.
    fn is_at_boundary(&self, stage: &Stage<'_>) -> bool {
        let (sample, boundaries) = (self.likelihood.sample(), boundaries(self.likelihood));
        let bounded = (0..boundaries.len()).filter(|&predictor| boundaries[predictor].is_some());
        let mut parameters = bounded.flat_map(|predictor| sample.parameters_of(predictor));
        (stage.limit.as_ref())
            .is_some_and(|limit| parameters.any(|own| limit.runoffs[own].is_some()))
    }

    /// Fits the `next` limit, and compares it with the climb so far and with the way back to that.
    fn weigh(
        &self,
        stage: &Stage<'a>,
        next: Stage<'a>,
        outcome: &Outcome,
        pace: Pace,
        log: &Log,
    ) -> Option<Trial<'a>> {
        let (problem, noise) = (&stage.problem, 1e-9 + 1e-13 * outcome.value.abs());
        let top = self.ascend_from(next, pace, log).ok()?;
        let way_back = WAY_BACK.map(|distance| {
            let values = top.values_at(distance);
            let point = problem.coordinates(&match &stage.limit {
                Some(limit) => limit.settle(values),
                None => values,
            });
            (problem.value(&point), point)
        });
        // If the way back is level too, the data say nothing about the parameter.
        let is_level = |(value, _): &(f64, _)| (value - top.summit.value).abs() < noise;
        if way_back.iter().all(is_level) {
            return None;
        }
        let higher = way_back
            .into_iter()
            .filter(|(value, _)| *value > top.summit.value.max(outcome.value) + noise)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        match higher {
            Some((_, point)) => Some(Trial::Overshot(point)),
            None => {
                (top.summit.value >= outcome.value - noise).then(|| Trial::Highest(Box::new(top)))
            }
        }
    }
}
