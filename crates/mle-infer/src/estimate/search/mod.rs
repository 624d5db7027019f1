//! The search for the highest maximum: where to start, how to climb, and where else to look.

mod ascent;
mod elsewhere;
mod method;
mod scout;
mod tilt;
mod trace;
mod wild;

use mle_dist::{DEFAULT_SEED, Likelihood};
use mle_optim::{Method, Objective};

use self::ascent::Miss;
pub(crate) use self::ascent::Top;
pub use self::method::Searched;
pub use self::trace::Iteration;
pub(crate) use self::trace::Log;
use super::climb::Pace;
use super::limit::Base;
use super::problem::Problem;
use super::space::Linear;
use crate::progress::Task;
use crate::{Error, Estimator, ModelError, Names, NoEstimate, Warning, WarningCode};

/// The most starts that may be asked for.
const MOST_STARTS: usize = 100_000;
/// A likelihood without a family's guidance gets this many more starts, if it has no more cells
/// (rows times parameters) than makes them nearly free.
const FREE_STARTS: usize = 4;
const FEW_CELLS: usize = 50_000;
/// Maxima this close in height are the same, or mirror images such as a relabelled mixture.
const SAME_HEIGHT: f64 = 1e-5;
/// The most other maxima that a warning lists.
const MOST_LISTED: usize = 5;

/// The highest maximum that a search found, and what else a reader should know of the search.
pub(crate) struct Highest<'a> {
    pub(crate) top: Top<'a>,
    pub(crate) searched: Option<Searched>,
    pub(crate) warnings: Vec<Warning>,
}

/// The climbs so far.
struct Survey<'e, 'p, 'a> {
    settings: &'e Estimator,
    base: Base<'p, 'a>,
    /// Distinct maxima, the highest first.
    tops: Vec<(Top<'a>, Option<Searched>)>,
    misses: Vec<Miss>,
    climbs: u64,
}

impl Estimator {
    /// The problem of maximising a likelihood under `constraints`, and its highest maximum.
    pub(crate) fn search<'a>(
        &self,
        likelihood: &Likelihood<'a>,
        constraints: &[Linear],
    ) -> Result<(Problem<'a>, Highest<'a>), Error> {
        if !(1..=MOST_STARTS).contains(&self.starts.unwrap_or(1)) {
            return Err(ModelError::Conflict("--starts must be from 1 to 100000").into());
        }
        // A start or a method that was asked for must not be traded for a pilot's maximum.
        let mut problem = if self.optimizer == Method::Newton && self.start.is_none() && !self.firth
        {
            Problem::new(likelihood, constraints)?
        } else {
            Problem::without_pilot(likelihood, constraints)?
        };
        loop {
            match self.search_in(likelihood, &problem)? {
                Some(highest) => return Ok((problem, highest)),
                None => problem = Problem::without_pilot(likelihood, constraints)?,
            }
        }
    }

    /// None if the problem has a pilot that is no guide.
    fn search_in<'a>(
        &self,
        likelihood: &Likelihood<'a>,
        problem: &Problem<'a>,
    ) -> Result<Option<Highest<'a>>, Error> {
        let starts = self.starts.unwrap_or(1);
        let given = self.given_start(problem)?;
        if !problem.working.constant().is_finite() {
            return Err(NoEstimate::BadStart.into());
        }
        if self.firth {
            return self.penalised(problem, given).map(Some);
        }
        let mut survey = Survey {
            settings: self,
            base: Base {
                likelihood,
                problem,
            },
            tops: Vec::new(),
            misses: Vec::new(),
            climbs: 0,
        };
        let (is_free, unguided) = (given.is_none(), given.is_none() && problem.lacks_start());
        let mut start = given.unwrap_or_else(|| problem.start());
        let scouted = unguided && problem.is_hopeless(&start);
        if scouted {
            start = problem.scout().unwrap_or(start);
        }
        if problem.pilot_stride == 1 {
            survey.climb(start.clone(), &self.log)?;
        } else if !survey.climb_by_pilot(&start) {
            return Ok(None);
        }
        if survey.tops.is_empty()
            && unguided
            && !scouted
            && let Some(other) = problem.scout()
        {
            survey.climb(other, &self.log)?;
        }
        survey.retry_with_care(&start);
        let from_first_start = survey.misses.len();

        if survey.is_worth_going_on() {
            if is_free {
                survey.look_elsewhere(&start, unguided);
            }
            let task = Task::new("starts", starts - 1);
            for other in problem.scattered(&survey.centre(&start), starts - 1, survey.seed()) {
                survey.climb(other, &Log::default())?;
                task.advance(1);
            }
        }
        Ok(Some(survey.conclude(from_first_start)?))
    }

    /// The maximum with Firth's penalty, which is always finite and has a search of its own.
    fn penalised<'a>(
        &self,
        problem: &Problem<'a>,
        start: Option<Vec<f64>>,
    ) -> Result<Highest<'a>, Error> {
        if self.optimizer != Method::Newton || self.starts.is_some() || self.log.0.is_some() {
            let conflict =
                "--firth has its own search; leave out --optimizer, --starts and --trace";
            return Err(ModelError::Conflict(conflict).into());
        }
        let summit = self.firth_summit(problem, start.unwrap_or_else(|| problem.start()))?;
        Ok(Highest {
            top: Top {
                problem: problem.clone(),
                summit,
                limit: None,
            },
            searched: None,
            warnings: Vec::new(),
        })
    }

    /// The coordinates that `--start` gives, with the family's own for those that it leaves out.
    fn given_start(&self, problem: &Problem<'_>) -> Result<Option<Vec<f64>>, Error> {
        let Some(text) = &self.start else {
            return Ok(None);
        };
        let mut values = problem.parameters(&problem.start());
        for (index, value) in Names::of(problem.working.parameters()).assignments(text)? {
            values[index] = value;
        }
        Ok(Some(problem.coordinates(&values)))
    }
}

impl<'a> Survey<'_, '_, 'a> {
    fn seed(&self) -> u64 {
        self.settings.seed.unwrap_or(DEFAULT_SEED)
    }

    /// Searches from a start by the chosen method. Newton's method certifies what another finds.
    fn climb(&mut self, start: Vec<f64>, log: &Log) -> Result<(), Error> {
        let (method, problem) = (self.settings.optimizer, self.base.problem);
        let seed = self.seed().wrapping_add(self.climbs);
        self.climbs += 1;
        if method == Method::Newton || problem.dimension() == 0 {
            self.record(self.base.ascend(start, Pace::default(), log), None);
            return Ok(());
        }
        match problem.search_by(method, start, seed, log) {
            Ok((end, searched)) => {
                let polished = self.base.ascend(end, Pace::default(), log);
                self.record(polished, Some(searched));
            }
            Err(Error::NoEstimate(why)) => {
                let value = f64::NEG_INFINITY;
                self.misses.push(Miss { why, value });
            }
            Err(refusal) => return Err(refusal),
        }
        Ok(())
    }

    /// Makes the first climb by way of the pilot, and says whether that found a maximum.
    fn climb_by_pilot(&mut self, start: &[f64]) -> bool {
        let problem = self.base.problem;
        let Some((summit, path)) = problem.summit_by_pilot(start) else {
            return false;
        };
        self.settings.log.newton(problem, &path);
        self.climbs += 1;
        let top = Top {
            problem: problem.clone(),
            summit,
            limit: None,
        };
        self.record(Ok(top), None);
        true
    }

    fn record(&mut self, result: Result<Top<'a>, Miss>, mut searched: Option<Searched>) {
        let top = match result {
            Ok(top) => top,
            Err(miss) => return self.misses.push(miss),
        };
        if let Some(searched) = &mut searched {
            searched.newton_steps = top.summit.iterations;
        }
        let (height, heights) = (top.summit.value, self.heights());
        if heights
            .iter()
            .all(|other| (other - height).abs() > SAME_HEIGHT + 1e-12 * height.abs())
        {
            let rank = heights.partition_point(|&other| other > height);
            self.tops.insert(rank, (top, searched));
        }
    }

    fn heights(&self) -> Vec<f64> {
        self.tops.iter().map(|(top, _)| top.summit.value).collect()
    }

    /// Whether another start could change anything.
    fn is_worth_going_on(&self) -> bool {
        !self.misses.iter().any(|miss| miss.value == f64::INFINITY)
    }

    /// Bold first steps can leap past a maximum that cautious ones reach.
    fn retry_with_care(&mut self, start: &[f64]) {
        for damping in [1.0, 100.0] {
            let by_newton = self.settings.optimizer == Method::Newton;
            if self.tops.is_empty() && by_newton && self.is_worth_going_on() {
                let log = &self.settings.log;
                self.record(
                    self.base.ascend(start.to_vec(), Pace::damped(damping), log),
                    None,
                );
            }
        }
    }

    /// The best ordinary maximum so far, or else the start.
    fn centre(&self, start: &[f64]) -> Vec<f64> {
        match self.tops.first() {
            Some((top, _)) if top.limit.is_none() => top.summit.coordinates.clone(),
            _ => start.to_vec(),
        }
    }

    /// Looks for other maxima where the family suggests, or at random if that is nearly free.
    fn look_elsewhere(&mut self, start: &[f64], unguided: bool) {
        let (problem, mut known) = (self.base.problem, self.heights());
        let mut starts = problem.looks(start, self.tops.first().map(|top| &top.0), &mut known);
        if unguided && problem.working.sample().rows() * start.len() <= FEW_CELLS {
            let scattered = problem.scattered(&self.centre(start), FREE_STARTS, self.seed());
            let others = problem.scout().into_iter().chain(scattered);
            starts.extend(others.filter_map(|other| problem.new_ground(other, &mut known)));
        }
        for other in starts {
            self.record(
                self.base.ascend(other, Pace::default(), &Log::default()),
                None,
            );
        }
    }

    /// The highest maximum, unless a climb from the first start shows that it is not the answer.
    fn conclude(mut self, from_first_start: usize) -> Result<Highest<'a>, NoEstimate> {
        let best = self.heights().first().copied().unwrap_or(f64::NEG_INFINITY);
        let is_edge = |why: &NoEstimate| {
            use NoEstimate::{ExactFit, Runaway, Soaring, Unbounded};
            matches!(
                why,
                Runaway { .. } | Soaring { .. } | ExactFit { .. } | Unbounded
            )
        };
        let higher = |miss: &&Miss| miss.value > best + 100.0 * SAME_HEIGHT;
        let first = self.misses[..from_first_start].iter();
        let fatal = match self.tops.is_empty() {
            true => first.reduce(|a, b| if b.value > a.value + 1.0 { b } else { a }),
            false => first.filter(higher).find(|miss| !is_edge(&miss.why)),
        };
        if let Some(miss) = fatal {
            return Err(miss.why.clone());
        }

        let (constant, mut warnings) = (self.base.problem.working.constant(), Vec::new());
        let (top, searched) = self.tops.remove(0);
        warnings.extend(top.problem.near_wall(&top.summit));
        if !self.tops.is_empty() {
            let others = self.tops.iter().take(MOST_LISTED).map(|(other, _)| {
                let loglik = other.summit.value + constant;
                format!("{loglik:.4} with --start \"{}\"", start_of(other))
            });
            let message = format!(
                "the likelihood has several maxima. The highest found is reported, with \
                 log-likelihood {:.4}; also found: {}",
                best + constant,
                others.collect::<Vec<_>>().join("; "),
            );
            warnings.push(Warning::new(WarningCode::SeveralMaxima, message));
        }
        if let Some(miss) = self
            .misses
            .iter()
            .filter(higher)
            .min_by_key(|miss| !is_edge(&miss.why))
        {
            let message = format!(
                "this is only a local maximum. Another climb passed it, reached a log-likelihood \
                 of {:.4}, and found no estimate: {}",
                miss.value + constant,
                miss.why,
            );
            warnings.push(Warning::new(WarningCode::LocalMaximum, message));
        }
        Ok(Highest {
            top,
            searched,
            warnings,
        })
    }
}

/// The text of a `--start` that leads to a maximum.
fn start_of(top: &Top<'_>) -> String {
    let parameters = top.problem.working.parameters().iter();
    let assignments = parameters
        .zip(top.values_at(20.0))
        .map(|(parameter, value)| {
            let rounded = format!("{value:.7e}").parse().unwrap_or(value);
            format!("{parameter} = {rounded:?}")
        });
    assignments.collect::<Vec<_>>().join(", ")
}
