//! The one search for the highest maximum: a climb from the first start, then a multistart.
//!
//! `pilot` finds a stand-in for large data, `starts` follows each of the likelihood's starts a
//! little way on it, `ascent` takes the promising ones to a certified maximum or limit of all the
//! data, and `shortcut` saves passes on the way. Sizes decide only how much is saved.

mod ascent;
mod classes;
mod method;
mod pilot;
mod plan;
mod shortcut;
mod starts;
mod trace;

use mle_dist::DEFAULT_SEED;
use mle_optim::{Method, Objective};
use serde::{Deserialize, Serialize};

use self::ascent::Failure;
pub(crate) use self::ascent::Solution;
pub use self::method::Searched;
use self::pilot::Pilot;
pub(crate) use self::plan::pilot_rows;
use self::shortcut::Goal;
pub use self::trace::Iteration;
pub(crate) use self::trace::Log;
use super::newton::Stepping;
use super::problem::Problem;
use super::space::Linear;
use crate::likelihood::{Modality, Shared};
use crate::progress::Task;
use crate::{Error, Estimator, NoEstimate, Warning, WarningCode};

/// Maxima this close in height are the same, or mirror images such as a relabelled mixture.
const SAME_HEIGHT: f64 = 1e-5;
/// A maximum further below the highest than this lies outside any usual confidence region.
const NEAR_ENOUGH: f64 = 10.0;
/// The most other maxima that are recorded.
const MOST_RECORDED: usize = 5;

/// The highest maximum that a search found, and what else a reader should know of the search.
pub(crate) struct Found<'a> {
    /// The problem that was posed, which the solution's is a limit of.
    pub(crate) problem: Problem<'a>,
    pub(crate) solution: Solution<'a>,
    pub(crate) searched: Option<Searched>,
    pub(crate) other_maxima: Vec<OtherMaximum>,
    pub(crate) warnings: Vec<Warning>,
}

/// A lower maximum that a search also found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OtherMaximum {
    /// The log-likelihood there.
    pub loglik: f64,
    /// The text of a [start](Estimator::start) that leads to it.
    pub start: String,
}

/// The climbs so far.
struct Multistart<'e, 'a> {
    settings: &'e Estimator,
    problem: Problem<'a>,
    /// Distinct maxima, the highest first.
    maxima: Vec<(Solution<'a>, Option<Searched>)>,
    failures: Vec<Failure>,
    /// How many of the failures came from the first start.
    first_failures: usize,
    climbs: u64,
}

impl Estimator {
    /// The highest maximum of a likelihood under `constraints`.
    pub(crate) fn search<'a>(
        &self,
        likelihood: &Shared<'a>,
        constraints: &[Linear],
    ) -> Result<Found<'a>, Error> {
        Ok(self
            .multistart(likelihood, constraints, Goal::Estimates)?
            .conclude()?)
    }

    /// The maximum of a likelihood whose own start is near that of an `earlier`, all but equal one,
    /// with what that search found besides.
    pub(crate) fn search_near<'a>(
        &self,
        likelihood: &Shared<'a>,
        constraints: &[Linear],
        earlier: Found<'a>,
    ) -> Result<Found<'a>, Error> {
        let problem = Problem::new(likelihood, constraints)?;
        let climbed = problem.ascend(problem.start(), Stepping::default(), &self.log);
        problem.check()?;
        let mut solution = climbed.map_err(|failure| failure.why)?;
        solution.maximum.iterations += earlier.solution.maximum.iterations;
        Ok(Found {
            problem,
            solution,
            ..earlier
        })
    }

    /// The user's parameters at the first start.
    pub(crate) fn given_start<'a>(
        &self,
        likelihood: impl crate::Estimable<'a>,
    ) -> Result<Vec<f64>, Error> {
        let problem = Problem::new(likelihood, &[])?;
        Ok(problem.parameters(&self.first_start(&problem)?))
    }

    /// The least upper bound of a log-likelihood as far as a search can tell, even if no point has it.
    pub(crate) fn supremum(&self, likelihood: &Shared<'_>) -> Result<Option<f64>, Error> {
        let search = self.multistart(likelihood, &[], Goal::Height)?;
        let is_level = |failure: &&Failure| {
            matches!(
                failure.why,
                NoEstimate::NotIdentified { .. } | NoEstimate::Runaway { .. }
            )
        };
        let level = search
            .failures
            .iter()
            .filter(is_level)
            .map(|failure| failure.value);
        let highest = search
            .heights()
            .first()
            .copied()
            .or_else(|| level.reduce(f64::max));
        highest.map(|value| likelihood.loglik(value)).transpose()
    }

    fn multistart<'a>(
        &self,
        likelihood: &Shared<'a>,
        constraints: &[Linear],
        goal: Goal,
    ) -> Result<Multistart<'_, 'a>, Error> {
        let random = self.starts.map_or(0, |starts| starts.saturating_sub(1));
        // A start or a method that was asked for must not be traded for a pilot's maximum.
        let is_free = self.start.is_none();
        let (problem, pilot) = match is_free && self.optimizer == Method::Newton && !self.no_pilot {
            true => Pilot::choose(likelihood, constraints, goal)?,
            false => (Problem::new(likelihood, constraints)?, None),
        };
        if !problem.working.loglik(0.0)?.is_finite() {
            return Err(NoEstimate::BadStart.into());
        }
        let start = match &pilot {
            Some(pilot) => pilot.start.clone(),
            None => self.first_start(&problem)?,
        };
        let mut search = Multistart {
            settings: self,
            problem,
            maxima: Vec::new(),
            failures: Vec::new(),
            first_failures: 0,
            climbs: 0,
        };
        search.climb_first(&start, pilot.as_ref())?;
        if is_free && search.problem.traits.modality != Modality::Single {
            search.climb_others(&start, pilot.as_ref());
        }
        let task = Task::new("starts", random);
        for other in search
            .problem
            .scattered(search.centre(&start), random, search.seed())
        {
            search.climb(other, &Log::default())?;
            task.advance(1);
        }
        search.problem.check()?;
        Ok(search)
    }

    /// The coordinates that were given to start from, with the likelihood's own for the rest.
    pub(crate) fn first_start(&self, problem: &Problem<'_>) -> Result<Vec<f64>, Error> {
        let own = problem.start();
        problem.check()?;
        let Some(text) = &self.start else {
            return Ok(own);
        };
        let mut values = problem.parameters(&own);
        for (index, value) in problem.working.names().assignments(text)? {
            values[index] = value;
        }
        Ok(problem.coordinates(&values))
    }
}

impl<'a> Multistart<'_, 'a> {
    fn seed(&self) -> u64 {
        self.settings.seed.unwrap_or(DEFAULT_SEED)
    }

    fn climb_first(&mut self, start: &[f64], pilot: Option<&Pilot<'a>>) -> Result<(), Error> {
        let log = &self.settings.log;
        match pilot.and_then(|pilot| pilot.reached.clone()) {
            Some((maximum, path)) => {
                log.newton(&self.problem, &path);
                self.climbs += 1;
                self.record(Ok(Solution::ordinary(self.problem.clone(), maximum)), None);
            }
            None => self.climb(pilot.map_or(start, Pilot::end).to_vec(), log)?,
        }
        // Bold first steps can leap past a maximum that cautious ones reach.
        for damping in [1.0, 100.0] {
            let by_newton = self.settings.optimizer == Method::Newton;
            if self.maxima.is_empty() && by_newton {
                self.record(
                    self.problem
                        .ascend(start.to_vec(), Stepping::damped(damping), log),
                    None,
                );
            }
        }
        self.first_failures = self.failures.len();
        Ok(())
    }

    /// Climbs from each of the likelihood's other starts that leads somewhere new.
    fn climb_others(&mut self, start: &[f64], pilot: Option<&Pilot<'a>>) {
        let ends = match pilot {
            Some(pilot) => pilot.contenders(self.seed()),
            None => {
                let best = self.maxima.first().map(|(best, _)| best);
                self.problem
                    .contenders(start, best, self.heights(), 1.0, self.seed())
            }
        };
        for end in ends {
            self.record(
                self.problem
                    .ascend(end.point, Stepping::default(), &Log::default()),
                None,
            );
        }
    }

    /// Searches from a start by the chosen method. Newton's method certifies what another finds.
    fn climb(&mut self, start: Vec<f64>, log: &Log) -> Result<(), Error> {
        let (method, problem) = (self.settings.optimizer, &self.problem);
        let seed = self.seed().wrapping_add(self.climbs);
        self.climbs += 1;
        if method == Method::Newton || problem.dimension() == 0 {
            self.record(problem.ascend(start, Stepping::default(), log), None);
            return Ok(());
        }
        match problem.search_by(method, start, seed, log) {
            Ok((end, searched)) => self.record(
                problem.ascend(end, Stepping::default(), log),
                Some(searched),
            ),
            Err(Error::NoEstimate(why)) => {
                let value = f64::NEG_INFINITY;
                self.failures.push(Failure { why, value });
            }
            Err(refusal) => return Err(refusal),
        }
        Ok(())
    }

    fn record(&mut self, result: Result<Solution<'a>, Failure>, mut searched: Option<Searched>) {
        let solution = match result.and_then(|own| self.problem.with_classes_in_order(own)) {
            Ok(solution) => solution,
            Err(failure) => return self.failures.push(failure),
        };
        if let Some(searched) = &mut searched {
            searched.newton_steps = solution.maximum.iterations;
        }
        let (height, heights) = (solution.maximum.value, self.heights());
        let differs = |other: &f64| (other - height).abs() > SAME_HEIGHT + 1e-12 * height.abs();
        if heights.iter().all(differs) {
            let rank = heights.partition_point(|&other| other > height);
            self.maxima.insert(rank, (solution, searched));
        }
    }

    fn heights(&self) -> Vec<f64> {
        self.maxima
            .iter()
            .map(|(own, _)| own.maximum.value)
            .collect()
    }

    /// The best maximum so far if it is an ordinary one, or else the start.
    fn centre<'s>(&'s self, start: &'s [f64]) -> &'s [f64] {
        let best = self.maxima.first().and_then(|(best, _)| best.if_ordinary());
        best.map_or(start, |maximum| &maximum.coordinates)
    }

    /// The highest maximum, unless a climb from the first start shows that it is not the answer.
    fn conclude(mut self) -> Result<Found<'a>, NoEstimate> {
        let best = self.heights().first().copied().unwrap_or(f64::NEG_INFINITY);
        let is_edge = |why: &NoEstimate| {
            use NoEstimate::{ExactFit, Runaway, Soaring, Unbounded};
            matches!(
                why,
                Runaway { .. } | Soaring { .. } | ExactFit { .. } | Unbounded
            )
        };
        let higher = |failure: &&Failure| failure.value > best + 100.0 * SAME_HEIGHT;
        let first = self.failures[..self.first_failures].iter();
        let fatal = match self.maxima.is_empty() {
            // A start at which the likelihood is undefined says less than any climb.
            true => (first.filter(|own| own.value > f64::NEG_INFINITY))
                .reduce(|a, b| if b.value > a.value + 1.0 { b } else { a })
                .or(self.failures.last()),
            false => first.filter(higher).find(|own| !is_edge(&own.why)),
        };
        if let Some(failure) = fatal {
            return Err(failure.why.clone());
        }

        let (solution, searched) = self.maxima.remove(0);
        let mut warnings = Vec::from_iter(solution.problem.near_wall(&solution.maximum));
        let gap = self.heights().first().map(|next| best - next);
        if let Some(gap) = gap.filter(|&gap| gap < NEAR_ENOUGH) {
            let message = format!(
                "the likelihood has another maximum, only {gap:.3} lower; `other_maxima` in the JSON says how to reach it"
            );
            warnings.push(Warning::new(WarningCode::SeveralMaxima, message).values(&[gap]));
        }
        let passed = self.failures.iter().filter(higher);
        if let Some(failure) = passed.min_by_key(|own| !is_edge(&own.why)) {
            let message = format!(
                "this is only a local maximum. Another climb passed it, reached a log-likelihood \
                 of {:.4}, and found no estimate: {}",
                self.problem.loglik(failure.value),
                failure.why,
            );
            warnings.push(
                Warning::new(WarningCode::LocalMaximum, message)
                    .values(&[self.problem.loglik(failure.value)]),
            );
        }
        let others = self.maxima.iter().take(MOST_RECORDED);
        Ok(Found {
            other_maxima: others.map(|(other, _)| OtherMaximum::of(other)).collect(),
            problem: self.problem,
            solution,
            searched,
            warnings,
        })
    }
}

impl OtherMaximum {
    fn of(solution: &Solution<'_>) -> Self {
        let parameters = solution.problem.working.parameters().iter();
        let assignments = parameters.zip(solution.near()).map(|(parameter, value)| {
            let rounded = format!("{value:.7e}").parse().unwrap_or(value);
            format!("{parameter} = {rounded:?}")
        });
        Self {
            loglik: solution.problem.loglik(solution.maximum.value),
            start: assignments.collect::<Vec<_>>().join(", "),
        }
    }
}
