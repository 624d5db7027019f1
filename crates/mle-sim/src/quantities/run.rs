//! Turns scenarios and draws into the results of a simulation.

use mle_dist::{Graph, Role, Sample};
use mle_infer::progress::Task;
use mle_infer::{Level, Warning, WarningCode};

use super::draws::{Drawn, Draws};
use super::population::{Population, total_weight};
use super::scenario::{Scenario, Setting, Settings};
use super::scope::Distribution;
use super::subject::Subject;
use super::{Simulated, SimulatedKind as Kind, finite};
use crate::Error;

/// A simulation in progress. Only one comparison's draws are held at a time.
pub(super) struct Run<'r> {
    subject: &'r Subject<'r>,
    population: Population<'r>,
    draws: Draws,
    level: Level,
    task: Task,
    pub results: Vec<Simulated>,
    undefined_draws: bool,
}

fn paired(from: &[Drawn], to: &[Drawn], combine: fn(f64, f64) -> f64) -> Vec<Drawn> {
    to.iter()
        .zip(from)
        .map(|(to, from)| to.combined(from, combine))
        .collect()
}

fn differences(from: &[Drawn], to: &[Drawn]) -> Vec<Drawn> {
    paired(from, to, |to, from| to - from)
}

impl<'r> Run<'r> {
    /// A run that will evaluate the quantity at every draw under this many `scenarios`.
    pub fn new(
        subject: &'r Subject<'r>,
        population: Population<'r>,
        draws: Draws,
        level: Level,
        scenarios: usize,
    ) -> Self {
        let task = Task::new("draws", scenarios * draws.count());
        Self {
            subject,
            population,
            draws,
            level,
            task,
            results: Vec::new(),
            undefined_draws: false,
        }
    }

    fn sample(&self, scenario: &Scenario<'_>) -> Result<Sample<'static>, Error> {
        self.population.sample(&self.population.under(scenario)?)
    }

    fn averages(&self, scenario: &Scenario<'_>) -> Result<Vec<Drawn>, Error> {
        Ok(self
            .draws
            .averages(&self.subject.measure, &self.sample(scenario)?, &self.task))
    }

    /// Adds a result for each outcome, and returns them.
    fn record(&mut self, quantity: Kind, at: &Scenario<'_>, drawn: &[Drawn]) -> &mut [Simulated] {
        let first = self.results.len();
        for (outcome, drawn) in self.subject.measure.outcome_names().into_iter().zip(drawn) {
            let [conf_low, conf_high] = drawn.bounds(self.level).map(finite);
            self.undefined_draws |= !drawn.draws.iter().all(|x| x.is_finite());
            self.results.push(Simulated {
                quantity,
                outcome,
                variable: None,
                variable_label: None,
                at: at.shown(),
                versus: Settings::default(),
                across: Settings::default(),
                estimate: finite(drawn.estimate),
                std_error: finite(drawn.spread()),
                conf_low,
                conf_high,
            });
        }
        &mut self.results[first..]
    }

    /// The expected value under one scenario, and a predicted one if the quantity is the response's.
    pub fn alone(&mut self, scenario: &Scenario<'_>) -> Result<(), Error> {
        let (measure, sample) = (&self.subject.measure, self.sample(scenario)?);
        let mut drawn = self.draws.averages(measure, &sample, &self.task);
        self.record(Kind::Expected, scenario, &drawn);
        // An average number of trials need not be whole, and then nothing can be drawn.
        let trials = sample.column(&Role::Trials);
        let is_drawable = measure.distribution != Distribution::Unknown
            && trials.is_none_or(|trials| trials.at(0).fract() == 0.0);
        if !measure.is_expected() || !is_drawable {
            return Ok(());
        }
        let responses = self.draws.responses(measure, &sample);
        for (position, own) in drawn.iter_mut().enumerate() {
            own.draws = match measure.outcomes {
                Some(_) => responses
                    .iter()
                    .map(|&y| {
                        if y.is_nan() {
                            y
                        } else {
                            f64::from(y == position as f64)
                        }
                    })
                    .collect(),
                None => responses.clone(),
            };
        }
        let graph = Graph::new();
        let row = sample.row(&graph);
        if let Some(trials) = row.column(&Role::Trials) {
            let count = sample.sum(trials * measure.values(&row)[0], measure.fit.values());
            drawn[0].estimate = count / total_weight(&sample);
        }
        self.record(Kind::Predicted, scenario, &drawn);
        Ok(())
    }

    /// Records the two expected values, their difference and their ratio. Returns the difference.
    fn comparison(
        &mut self,
        at: &Scenario<'_>,
        versus: &Scenario<'_>,
    ) -> Result<Vec<Drawn>, Error> {
        let other = at.with(&versus.0);
        let (from, to) = (self.averages(at)?, self.averages(&other)?);
        self.record(Kind::Expected, at, &from);
        self.record(Kind::Expected, &other, &to);
        let (differences, ratios) = (
            differences(&from, &to),
            paired(&from, &to, |to, from| to / from),
        );
        for (kind, drawn) in [(Kind::Difference, &differences), (Kind::Ratio, &ratios)] {
            self.record(kind, at, drawn)
                .iter_mut()
                .for_each(|result| result.versus = versus.shown());
        }
        Ok(differences)
    }

    pub fn comparisons(
        &mut self,
        at: &Scenario<'_>,
        versus: &Scenario<'_>,
        across: &Scenario<'_>,
    ) -> Result<(), Error> {
        let first = self.comparison(at, versus)?;
        if !across.0.is_empty() {
            let second = self.comparison(&at.with(&across.0), versus)?;
            for result in self.record(Kind::SecondDifference, at, &differences(&first, &second)) {
                (result.versus, result.across) = (versus.shown(), across.shown());
            }
        }
        Ok(())
    }

    /// The difference from the first of one variable's `settings` to each of the others.
    pub fn first_differences(
        &mut self,
        set: &Scenario<'_>,
        settings: &[Setting<'_>],
    ) -> Result<(), Error> {
        let (at, target) = (set.with(&settings[..1]), settings[0].target);
        let (from, label) = (self.averages(&at)?, self.subject.label(target));
        for change in settings[1..].chunks(1) {
            let drawn = differences(&from, &self.averages(&set.with(change))?);
            for result in self.record(Kind::Difference, &at, &drawn) {
                (result.variable, result.variable_label) =
                    (Some(target.name()), Some(label.clone()));
                result.versus = Scenario(change.to_vec()).shown();
            }
        }
        Ok(())
    }

    pub fn warning(&self) -> Option<Warning> {
        let measure = &self.subject.measure;
        let lacking = || self.results.iter().filter(|own| own.estimate.is_none());
        let open = measure.open_warning("some results have no estimate");
        let message = if self.undefined_draws && open.is_some() {
            return open;
        } else if lacking().any(|own| own.quantity != Kind::Ratio) {
            match measure.is_expected() && !measure.fit.is_limit() {
                true => {
                    "some results are infinite or do not exist at the fitted parameters, as when a distribution has no mean; --quantity median may serve"
                }
                false => "some results are infinite or do not exist at the fitted parameters",
            }
        } else if lacking().next().is_some() {
            "a ratio divides by zero, so it has no value; the difference is unaffected"
        } else if self.undefined_draws {
            "the quantity is infinite or does not exist at some draws of the parameters; these count as beyond both bounds, which are left open if there are too many"
        } else {
            return None;
        };
        Some(Warning::new(WarningCode::UndefinedQuantity, message))
    }
}
