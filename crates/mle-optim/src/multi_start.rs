use std::fmt;

use rand::RngExt;

use crate::error::require;
use crate::linalg::difference;
use crate::outcome::write_peak;
use crate::run::{Limits, Run};
use crate::{Error, Evaluations, Objective, Optimizer, Outcome, Search, Stop, parallel};

/// Runs another optimizer from many starts, in parallel, and keeps the highest result.
///
/// The first start is the search's own; the others are spread over the [box](crate::Bounds). The
/// iteration limit applies to each run. A watcher hears from all of them, in no fixed order, and its
/// `Break` ends only the run that it was called from.
#[derive(Debug, Clone, Copy)]
pub struct MultiStart<O> {
    /// The method of each run.
    pub optimizer: O,
    /// The number of runs (20).
    pub starts: usize,
}

impl<O: Default> Default for MultiStart<O> {
    fn default() -> Self {
        Self {
            optimizer: O::default(),
            starts: 20,
        }
    }
}

/// What the runs of a [`MultiStart`] found.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Survey {
    /// The highest run, converged or not. Its evaluations are those of all the runs together.
    pub best: Outcome,
    /// The distinct points at which runs converged, highest first.
    pub maxima: Vec<Maximum>,
    /// The runs that began at a bad point or did not converge.
    pub unconverged: usize,
}

/// A local maximum.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Maximum {
    /// Where it is.
    pub point: Vec<f64>,
    /// The objective's value there.
    pub value: f64,
    /// The first start that led to it.
    pub start: Vec<f64>,
    /// The seed of that run, which only matters to a random method.
    pub seed: u64,
    /// How many starts led to it.
    pub hits: usize,
}

/// A line for each maximum, and one for the runs that found none.
impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for maximum in &self.maxima {
            maximum.fmt(f)?;
            writeln!(f)?;
        }
        write!(f, "runs that did not converge: {}", self.unconverged)
    }
}

impl fmt::Display for Maximum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_peak(f, self.value, &self.point)?;
        write!(f, ", from {} of the starts", self.hits)
    }
}

/// Multi-start makes no iterations of its own.
const NO_LIMITS: Limits = Limits {
    iterations: 0,
    tolerance: 0.0,
};

impl<O: Optimizer> MultiStart<O> {
    /// Runs `optimizer` from `starts` starts.
    pub fn new(optimizer: O, starts: usize) -> Self {
        Self { optimizer, starts }
    }

    /// Like [`maximize`](Optimizer::maximize), but also lists the distinct maxima.
    pub fn survey(&self, objective: &dyn Objective, search: &Search) -> Result<Survey, Error> {
        require(
            (1..=1_000_000).contains(&self.starts),
            "the number of starts",
            "from 1 to 1,000,000",
        )?;
        let run = Run::begin(objective, search, NO_LIMITS)?;
        self.survey_from(
            objective,
            search,
            run.population(self.starts, &mut run.random()),
        )
    }

    /// A survey from exactly these starts.
    pub fn survey_from(
        &self,
        objective: &dyn Objective,
        search: &Search,
        starts: Vec<Vec<f64>>,
    ) -> Result<Survey, Error> {
        require(!starts.is_empty(), "the number of starts", "at least 1")?;
        let mut run = Run::begin(objective, search, NO_LIMITS)?;
        let mut random = run.random();
        let seeds = std::iter::once(search.seed).chain(std::iter::repeat_with(|| random.random()));
        let starts: Vec<(Vec<f64>, u64)> = starts.into_iter().zip(seeds).collect();
        let results = parallel::map(&starts, |(start, seed)| {
            let search = Search {
                start: start.clone(),
                seed: *seed,
                ..search.clone()
            };
            self.optimizer.maximize(objective, &search)
        });

        let mut best: Option<Outcome> = None;
        let mut maxima: Vec<Maximum> = Vec::new();
        let mut evaluations = Evaluations::default();
        let mut interrupted = false;
        let runs = starts.len();
        for ((start, seed), result) in starts.into_iter().zip(results) {
            let outcome = match result {
                Err(Error::BadStart) => continue,
                other => other?,
            };
            evaluations += outcome.evaluations;
            interrupted |= outcome.stop == Stop::Interrupted;
            if outcome.stop.is_converged() {
                match maxima
                    .iter_mut()
                    .find(|known| is_same_peak(&mut run, known, &outcome))
                {
                    Some(known) => known.hits += 1,
                    None => maxima.push(Maximum {
                        point: outcome.point.clone(),
                        value: outcome.value,
                        start,
                        seed,
                        hits: 1,
                    }),
                }
            }
            if best.as_ref().is_none_or(|best| beats(&outcome, best)) {
                best = Some(outcome);
            }
        }
        let mut best = best.ok_or(Error::BadStart)?;
        evaluations += run.evaluations;
        best.evaluations = evaluations;
        if interrupted {
            best.stop = Stop::Interrupted;
        }
        // By insertion, so that maxima of equal height stay in the order they were found.
        for next in 1..maxima.len() {
            let value = maxima[next].value;
            let place = maxima[..next]
                .iter()
                .position(|known| value > known.value + slack(value));
            maxima[place.unwrap_or(next)..=next].rotate_right(1);
        }
        let unconverged = runs - maxima.iter().map(|maximum| maximum.hits).sum::<usize>();
        Ok(Survey {
            best,
            maxima,
            unconverged,
        })
    }
}

impl<O: Optimizer> Optimizer for MultiStart<O> {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        Ok(self.survey(objective, search)?.best)
    }
}

/// Values closer than this count as the same height.
fn slack(value: f64) -> f64 {
    1e-6 + 1e-10 * value.abs()
}

/// Among runs of the same height the earliest wins, unless only a later one converged.
fn beats(challenger: &Outcome, holder: &Outcome) -> bool {
    let lead = challenger.value - holder.value;
    if lead.abs() <= slack(holder.value) {
        challenger.stop.is_converged() && !holder.stop.is_converged()
    } else {
        lead > 0.0
    }
}

/// The same height with no valley between: a test that needs no scale for the coordinates.
fn is_same_peak(run: &mut Run, known: &Maximum, found: &Outcome) -> bool {
    let slack = slack(known.value);
    if (known.value - found.value).abs() > slack {
        return false;
    }
    let across = difference(&found.point, &known.point);
    // Odd fractions, so as not to land on other peaks of an evenly spaced row.
    [0.382, 0.854].into_iter().all(|part| {
        let between = run.along(&known.point, &across, part);
        run.value(&between) >= known.value - 2.0 * slack
    })
}
