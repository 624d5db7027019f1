//! Turns scenarios and draws into the results of a simulation.

use mle_dist::law::pnorm;
use mle_dist::{Graph, Order, Role, Sample};
use mle_infer::progress::Task;
use mle_infer::{Level, Warning, WarningCode};

use super::average::{IntervalMethod, Withheld, total_weight};
use super::draws::{Drawn, Draws, bounds};
use super::measure::Range;
use super::population::Population;
use super::scenario::{Scenario, Setting, Settings};
use super::scope::Distribution;
use super::subject::Subject;
use super::{Simulated, SimulatedKind as Kind, finite};
use crate::Error;

/// A percentile with fewer draws beyond it is too noisy to be a bound.
const FEWEST_BEYOND: f64 = 10.0;

/// Why a Cox model's default quantity may have no value.
pub(super) const LOST_RATIO: &str = "the hazard ratio against a row whose terms are all zero is beyond the range of numbers; centre the regressors, or ask for {quantity} mean or survival(t)";

/// A simulation in progress. Only one comparison's draws are held at a time.
pub(super) struct Run<'r> {
    subject: &'r Subject<'r>,
    population: Population<'r>,
    draws: Draws,
    level: Level,
    task: Task,
    pub results: Vec<Simulated>,
    undefined_draws: bool,
    /// The reason for each interval that is withheld.
    withheld: Vec<Withheld>,
}

fn paired(from: &[Drawn], to: &[Drawn], combine: fn(&Drawn, &Drawn) -> Drawn) -> Vec<Drawn> {
    to.iter()
        .zip(from)
        .map(|(to, from)| combine(to, from))
        .collect()
}

fn differences(from: &[Drawn], to: &[Drawn]) -> Vec<Drawn> {
    paired(from, to, Drawn::minus)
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
            withheld: Vec::new(),
        }
    }

    /// A scenario's sample, and the draws of its average for each outcome.
    fn simulate(&self, scenario: &Scenario<'_>) -> Result<(Sample<'static>, Vec<Drawn>), Error> {
        let (measure, table) = (&self.subject.measure, self.population.under(scenario)?);
        let sample = self.population.sample(&table)?;
        let expanded = measure.expanded(&sample, measure.sample_values, Order::Gradient);
        let mut averages = self.population.averages(&expanded, |row| {
            // A quantity that jumps has no slope, but it is as well determined as its predictor.
            let first = row.all_predictors()[0];
            let slope = (first.abs().lt(f64::INFINITY)).select(first - first.frozen(), 0.0);
            let values = measure.values(row).into_iter();
            Vec::from_iter(values.map(|own| if measure.jumps() { own + slope } else { own }))
        });
        let is_separated = self.population.is_separated(&table)?;
        (averages.iter_mut()).for_each(|own| own.is_separated = is_separated);
        let drawn = self.draws.averages(measure, &sample, averages, &self.task);
        Ok((sample, drawn))
    }

    fn averages(&self, scenario: &Scenario<'_>) -> Result<Vec<Drawn>, Error> {
        Ok(self.simulate(scenario)?.1)
    }

    fn range(&self, quantity: Kind) -> Range {
        match (quantity, self.subject.measure.range) {
            (Kind::Expected, range) => range,
            (Kind::Ratio, Range::Positive | Range::Share) => Range::Positive,
            _ => Range::Any,
        }
    }

    /// The method, and the standard error and bounds that it gives.
    fn interval(
        &mut self,
        quantity: Kind,
        drawn: &Drawn,
    ) -> Result<Option<(IntervalMethod, [f64; 3])>, Error> {
        let (measure, estimate) = (&self.subject.measure, drawn.average.value);
        let verdict = match self.population.std_error(&drawn.average)? {
            _ if !estimate.is_finite() => Ok((f64::NAN, IntervalMethod::Delta)),
            Ok((_, IntervalMethod::Unconditional)) if measure.jumps() => Err(Withheld::Scores),
            Ok(_) if measure.jumps() && drawn.draws.is_empty() => Err(Withheld::Jumps),
            verdict => verdict,
        };
        let (error, method) = match verdict {
            Ok(found) => found,
            Err(why) => {
                self.withheld.push(why);
                return Ok(None);
            }
        };
        let is_smooth = quantity != Kind::Predicted && !measure.jumps() && error > 0.0;
        // The draws are normal, so a t interval takes percentiles as far out as t's own quantile.
        let df = (measure.fit.covariance().df).filter(|_| quantity != Kind::Predicted);
        let reach = self.level.t(df);
        let tail = df.map_or(self.level.tail(), |_| pnorm(-reach));
        let is_too_far = df.is_some() && tail * (drawn.draws.len() as f64) < FEWEST_BEYOND;
        if drawn.draws.is_empty()
            || is_smooth
                && (drawn.is_displaced || is_too_far || method == IntervalMethod::Unconditional)
        {
            let [low, high] = self.range(quantity).interval(estimate, reach * error);
            return Ok(Some((method, [error, low, high])));
        }
        self.undefined_draws |= !drawn.draws.iter().all(|x| x.is_finite());
        let [low, high] = bounds(&drawn.draws, tail);
        Ok(Some((IntervalMethod::Draws, [drawn.spread(), low, high])))
    }

    /// Adds a result for each outcome, and returns them.
    fn record(
        &mut self,
        quantity: Kind,
        at: &Scenario<'_>,
        drawn: &[Drawn],
    ) -> Result<&mut [Simulated], Error> {
        let first = self.results.len();
        let is_pooled = self.subject.measure.fit.model().spec().imputation.is_some();
        for (outcome, drawn) in self.subject.measure.outcome_names().into_iter().zip(drawn) {
            let (method, numbers) = self.interval(quantity, drawn)?.unzip();
            let [std_error, conf_low, conf_high] = numbers.unwrap_or([f64::NAN; 3]).map(finite);
            self.results.push(Simulated {
                quantity,
                outcome,
                variable: None,
                variable_label: None,
                at: at.shown(),
                versus: Settings::default(),
                across: Settings::default(),
                estimate: finite(drawn.average.value),
                std_error,
                conf_low,
                conf_high,
                method,
                range: self.range(quantity),
                responses: match quantity == Kind::Predicted && is_pooled {
                    true => drawn.draws.clone(),
                    false => Vec::new(),
                },
            });
        }
        Ok(&mut self.results[first..])
    }

    /// The expected value under one scenario, and a predicted one if the quantity is the response's.
    pub fn alone(&mut self, scenario: &Scenario<'_>) -> Result<(), Error> {
        let (measure, (sample, mut drawn)) = (&self.subject.measure, self.simulate(scenario)?);
        self.record(Kind::Expected, scenario, &drawn)?;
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
            let count = sample.sum(trials * measure.values(&row)[0], measure.sample_values);
            drawn[0].average.value = count / total_weight(&sample);
        }
        self.record(Kind::Predicted, scenario, &drawn)?;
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
        self.record(Kind::Expected, at, &from)?;
        self.record(Kind::Expected, &other, &to)?;
        let (differences, ratios) = (differences(&from, &to), paired(&from, &to, Drawn::over));
        for (kind, drawn) in [(Kind::Difference, &differences), (Kind::Ratio, &ratios)] {
            self.record(kind, at, drawn)?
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
            for result in self.record(Kind::SecondDifference, at, &differences(&first, &second))? {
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
            for result in self.record(Kind::Difference, &at, &drawn)? {
                (result.variable, result.variable_label) =
                    (Some(target.name()), Some(label.clone()));
                result.versus = Scenario(change.to_vec()).shown();
            }
        }
        Ok(())
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let withheld = Withheld::ALL.into_iter().filter_map(|why| {
            let count = self.withheld.iter().filter(|&&own| own == why).count();
            let what = format!("{count} of the {} results", self.results.len());
            (count > 0).then(|| {
                why.warning(self.subject.measure.fit, &what)
                    .share(count, self.results.len())
            })
        });
        self.undefined().into_iter().chain(withheld).collect()
    }

    fn undefined(&self) -> Option<Warning> {
        let measure = &self.subject.measure;
        let lacking = || self.results.iter().filter(|own| own.estimate.is_none());
        let open = measure.open_warning("some results have no estimate");
        let message = if self.undefined_draws && open.is_some() {
            return open;
        } else if lacking().any(|own| own.quantity != Kind::Ratio) {
            match measure.is_expected() && !measure.fit.is_limit() {
                true if measure.family.is_partial() => LOST_RATIO,
                true => {
                    "some results are infinite or do not exist at the fitted parameters, as when a distribution has no mean; {quantity} median may serve"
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
        Some(Warning::new(
            WarningCode::UndefinedQuantity,
            mle_infer::setting::worded(message),
        ))
    }
}
