//! Expected values, predicted values and their comparisons, from draws of the parameters.

use mle_data::Table;
use mle_dist::DEFAULT_SEED;
use mle_infer::{Extras, Fit, Level, Warning};

use super::draws::{DEFAULT_DRAWS, Draws};
use super::population::{Others, Over, Population, fixed_in};
use super::read::{self, MAX_GRID_POINTS};
use super::run::Run;
use super::scenario::{Scenario, Setting, To};
use super::subject::Subject;
use super::{QuantityError, Simulation, Varied};
use crate::Error;

/// The most marks of a rug.
const RUG: usize = 200;

/// Asks for a simulation. [`Simulation::of`] starts one.
#[derive(Clone, Debug)]
#[must_use]
pub struct SimulationQuery<'f> {
    fit: &'f Fit,
    quantity: Option<String>,
    set: Vec<String>,
    versus: Vec<String>,
    across: Vec<String>,
    vary: Vec<String>,
    each: bool,
    others: Others,
    over: Over,
    draws: usize,
    seed: u64,
    level: Level,
    whole: Option<&'f Table>,
}

impl Simulation {
    /// Starts to ask for the average expected value in the rows of the fit.
    pub fn of(fit: &Fit) -> SimulationQuery<'_> {
        SimulationQuery {
            fit,
            quantity: None,
            set: Vec::new(),
            versus: Vec::new(),
            across: Vec::new(),
            vary: Vec::new(),
            each: false,
            others: Others::default(),
            over: Over::default(),
            draws: DEFAULT_DRAWS,
            seed: DEFAULT_SEED,
            level: Level::default(),
            whole: None,
        }
    }
}

impl<'f> SimulationQuery<'f> {
    /// Asks about another quantity: one that the family names, or an expression.
    pub fn quantity(self, quantity: impl Into<String>) -> Self {
        Self {
            quantity: Some(quantity.into()),
            ..self
        }
    }

    /// Gives variables their values, as in `"age=40, region=north"`. A number may also be `mean`,
    /// `median`, `min`, `max`, `p25`, or an expression in each row's own values, such as `income*1.1`.
    pub fn set(mut self, settings: impl Into<String>) -> Self {
        self.set.push(settings.into());
        self
    }

    /// Compares the scenario with one that has these values instead.
    pub fn versus(mut self, settings: impl Into<String>) -> Self {
        self.versus.push(settings.into());
        self
    }

    /// Makes that comparison again with these values, and takes the second difference.
    pub fn across(mut self, settings: impl Into<String>) -> Self {
        self.across.push(settings.into());
        self
    }

    /// Runs a variable over `"age=20:60"`, `"age=20:60:5"`, `"age=20,40"`, or for `"age"` alone its
    /// whole range. A second call runs the first variable once for each value of another.
    pub fn vary(mut self, grid: impl Into<String>) -> Self {
        self.vary.push(grid.into());
        self
    }

    /// Asks for every variable's first difference: from the base to each other level, from 0 to 1,
    /// or from the mean to one standard deviation above it.
    pub fn each_variable(self) -> Self {
        Self { each: true, ..self }
    }

    /// Chooses what happens to the variables that are not set.
    pub fn others(self, others: Others) -> Self {
        Self { others, ..self }
    }

    /// Chooses whether rows or their trials count equally.
    pub fn over(self, over: Over) -> Self {
        Self { over, ..self }
    }

    /// Sets the number of draws.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets their seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the level of the intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Gives the table that was fitted, as the source of columns that the model does not use.
    /// A model that was fitted to a file needs none.
    pub fn columns_from(self, table: &'f Table) -> Self {
        Self {
            whole: Some(table),
            ..self
        }
    }

    fn check(&self) -> Result<(), QuantityError> {
        if self.vary.len() > 2 {
            Err(QuantityError::TooManyVaried {
                count: self.vary.len(),
            })
        } else if self.each && !(self.vary.is_empty() && self.versus.is_empty()) {
            Err(QuantityError::EachCompares)
        } else if self.versus.is_empty() && !self.across.is_empty() {
            Err(QuantityError::NothingToRepeat)
        } else {
            Ok(())
        }
    }

    /// Runs the simulation.
    pub fn run(&self) -> Result<Simulation, Error> {
        self.check()?;
        let sets = self.fit.imputations(Extras::default())?;
        if !sets.is_empty() {
            // With draws of their own, the sets' simulation errors average out.
            let of_set = |(fit, set)| {
                Self {
                    fit,
                    seed: self.seed.wrapping_add(set),
                    ..self.clone()
                }
                .run()
            };
            let each: Result<Vec<_>, _> = sets.iter().zip(0..).map(of_set).collect();
            return super::pooling::simulation(self.fit, &each?);
        }
        let extended = super::curves::with_baseline(self.fit, self.quantity.as_deref())?;
        let subject = Subject::new(
            extended.as_ref().unwrap_or(self.fit),
            self.quantity.as_deref(),
            None,
            self.whole,
            self.over,
        )?;
        let draws = Draws::new(&subject.measure, self.draws, self.seed)?;
        let [set, versus, across] =
            [&self.set, &self.versus, &self.across].map(|lists| read::scenario(&subject, lists));
        let (set, versus, across, mut warnings) = (set?, versus?, across?, Vec::new());
        let grids = self
            .vary
            .iter()
            .map(|text| read::grid(&subject, text))
            .collect::<Result<Vec<_>, _>>()?;
        across
            .0
            .iter()
            .try_for_each(|setting| versus.refuse_repeat(setting.target))?;
        let mut points = vec![set.clone()];
        for grid in grids.iter().rev() {
            [&points[0], &versus, &across]
                .into_iter()
                .try_for_each(|own| own.refuse_repeat(grid[0].target))?;
            if points.len() * grid.len() > MAX_GRID_POINTS {
                return Err(QuantityError::GridTooLarge.into());
            }
            points = points
                .iter()
                .flat_map(|point| grid.chunks(1).map(|setting| point.with(setting)))
                .collect();
        }
        subject.vet(
            [&set.0, &versus.0, &across.0]
                .into_iter()
                .chain(&grids)
                .flatten(),
            &mut warnings,
        )?;

        let each = if self.each {
            first_differences(&subject, &set, &mut warnings)?
        } else {
            Vec::new()
        };
        let mut scenarios = points.clone();
        for changes in [&versus, &across]
            .into_iter()
            .filter(|changes| !changes.0.is_empty())
        {
            scenarios.extend(
                scenarios
                    .iter()
                    .map(|own| own.with(&changes.0))
                    .collect::<Vec<_>>(),
            );
        }
        let steps = if self.each {
            each.iter().map(Vec::len).sum()
        } else {
            scenarios.len()
        };
        let fixed = fixed_in(&scenarios);
        let population = Population::new(
            &subject,
            subject.complete(&fixed, &mut warnings)?,
            &fixed,
            self.others,
        )?;
        let mut run = Run::new(&subject, population, draws, self.level, steps);
        if self.each {
            each.iter()
                .try_for_each(|settings| run.first_differences(&set, settings))?;
        } else if versus.0.is_empty() {
            points.iter().try_for_each(|point| run.alone(point))?;
        } else {
            points
                .iter()
                .try_for_each(|point| run.comparisons(point, &versus, &across))?;
        }
        warnings.extend(run.warnings());
        Ok(Simulation {
            label: subject.measure.label.clone(),
            set: set.shown(),
            others: self.others,
            over: subject.trials_differ().then_some(self.over),
            varied: grids.iter().map(|grid| varied(&subject, grid)).collect(),
            draws: self.draws,
            seed: self.seed,
            level: self.level,
            quantities: run.results,
            warnings: super::distinct(warnings),
        })
    }
}

pub(super) fn varied(subject: &Subject<'_>, grid: &[Setting<'_>]) -> Varied {
    let target = grid[0].target;
    Varied {
        variable: target.name(),
        label: subject.label(target),
        observed: (subject.statistic_in(&subject.table, target, |x| x.order_statistics(RUG)))
            .unwrap_or_default(),
        values: grid.iter().map(Setting::value).collect(),
        is_continuous: grid.len() > 2 && grid.iter().all(|own| matches!(own.to, To::Number(_))),
    }
}

/// For each variable that is not set, the value to start from and those to move to.
fn first_differences<'v>(
    subject: &'v Subject<'_>,
    set: &Scenario<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Vec<Setting<'v>>>, Error> {
    let mut all = Vec::new();
    for target in subject
        .targets()
        .into_iter()
        .filter(|&target| set.refuse_repeat(target).is_ok())
    {
        if target.variable.is_left_out() {
            warnings.extend(subject.caveat(target.variable));
            continue;
        }
        all.push(match target.at_each_level() {
            Some(levels) => levels,
            None => {
                let ends = |x: &mle_data::Weighted<'_>| [x.mean(), x.mean() + x.sd()];
                let ends = subject.statistic_in(&subject.table, target, ends)?;
                ends.map(|end| target.at(end)).into()
            }
        });
    }
    if all.is_empty() {
        return Err(QuantityError::NothingToChange.into());
    }
    subject.vet(all.iter().flatten(), warnings)?;
    Ok(all)
}
