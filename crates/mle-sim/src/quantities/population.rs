//! The rows that a quantity is averaged over, and what a scenario does to them.

use std::sync::{Arc, OnceLock};

use mle_data::{Buffer, Column, Factor, Level, Table, Values, Weighted};
use mle_dist::{Expr, Row, Sample};
use mle_infer::{Choosers, Unconditional};
use serde::Serialize;

use super::QuantityError;
use super::average::{Average, IntervalMethod, Withheld};
use super::columns::{head, like, with_numbers};
use super::scenario::{Scenario, Setting, Target, To};
use super::separated::Separated;
use super::subject::Subject;
use super::variables::Variable;
use crate::Error;

/// What happens to the variables that a scenario does not set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Others {
    /// Each row keeps its own values, and the results are averaged.
    #[default]
    Observed,
    /// Each number is held at its mean, before any transform, and each factor at its shares.
    Mean,
    /// The same, with each number at its median.
    Median,
}

impl std::str::FromStr for Others {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        match name {
            "observed" => Ok(Self::Observed),
            "mean" => Ok(Self::Mean),
            "median" => Ok(Self::Median),
            _ => Err(QuantityError::UnknownOthers {
                name: name.to_owned(),
            }),
        }
    }
}

/// What counts equally in an average, where rows have numbers of trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Over {
    /// Each row.
    #[default]
    Rows,
    /// Each trial, as in the same data with a row for each.
    Trials,
}

impl std::str::FromStr for Over {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        match name {
            "rows" => Ok(Self::Rows),
            "trials" => Ok(Self::Trials),
            _ => Err(QuantityError::UnknownOver {
                name: name.to_owned(),
            }),
        }
    }
}

/// The rows that are averaged.
pub(super) struct Population<'s> {
    subject: &'s Subject<'s>,
    table: Table,
    choosers: Option<Choosers>,
    /// One for each row of a sample.
    weights: Option<Buffer>,
    others: Others,
    unconditional: Option<Unconditional<'s>>,
    /// Those of the rows with their own values, if all have such.
    separated: OnceLock<Option<Separated>>,
}

impl<'s> Population<'s> {
    /// `fixed` names the variables to which every scenario gives one value for all rows.
    pub fn new(
        subject: &'s Subject<'s>,
        mut table: Table,
        fixed: &[&str],
        others: Others,
    ) -> Result<Self, Error> {
        let is_infinite = |own: &&Variable| own.is_at_limit() && !fixed.contains(&own.name());
        if others != Others::Observed
            && let Some(variable) = subject.variables.iter().find(is_infinite)
        {
            let variable = variable.name().to_owned();
            return Err(QuantityError::InfiniteAtMean { variable }.into());
        }
        let absorbed = subject
            .measure
            .fit
            .absorbed()
            .filter(|own| own.separated_rows > 0);
        if let Some(own) =
            absorbed.filter(|_| others != Others::Observed && subject.measure.uses_equation[0])
        {
            let variable = own.terms[0].term.clone();
            return Err(QuantityError::InfiniteAtMean { variable }.into());
        }
        let needs = subject.measure.needs();
        let free = || {
            subject
                .variables
                .iter()
                .filter(|own| needs.contains(&own.name()) && !fixed.contains(&own.name()))
        };
        let is_held = |variable: &Variable| others != Others::Observed && variable.levels.is_none();
        let centre = |x: &Weighted<'_>| {
            if others == Others::Median {
                x.median()
            } else {
                x.mean()
            }
        };
        let mut means = Vec::new();
        for variable in free().filter(|variable| is_held(variable)) {
            for target in subject.each_alternative(Target {
                variable,
                alternative: None,
            }) {
                means.push(target.at(subject.statistic_in(&table, target, centre)?));
            }
        }
        let is_one_row = subject.long.is_none() && free().all(is_held);
        if is_one_row {
            table = head(&table, 1);
        }
        let choosers = subject.measure.fit.layout().choosers(&table)?;
        let firsts = (choosers.as_ref())
            .map(|all| Vec::from_iter((0..all.len()).map(|own| all.first_row(own))));
        let weights = subject.weights(&table)?.map(|all| match &firsts {
            Some(firsts) => firsts.iter().map(|&row| all[row]).collect(),
            None => all,
        });
        let unconditional = match others == Others::Observed && !is_one_row {
            true => unconditional(subject, &table, firsts)?,
            false => None,
        };
        let mut population = Self {
            subject,
            table,
            choosers,
            weights,
            others,
            unconditional,
            separated: OnceLock::new(),
        };
        population.table = population.under(&Scenario(means))?;
        Ok(population)
    }

    /// The rows with a scenario's values in place of their own.
    pub fn under(&self, scenario: &Scenario<'_>) -> Result<Table, Error> {
        let mut table = self.table.clone();
        for Setting { target, to } in &scenario.0 {
            let (old, rows) = (table.categories(target.variable.name())?, table.rows());
            let new = match to {
                To::Number(number)
                | To::Level(Level {
                    value: Some(number),
                    ..
                }) => with_numbers(old, vec![*number; rows]),
                To::Level(Level { name, .. }) => {
                    let levels = old
                        .as_factor()
                        .map(|factor| Arc::clone(&factor.levels))
                        .unwrap_or_default();
                    let code = levels
                        .iter()
                        .position(|level| level == name)
                        .map_or(Factor::MISSING, |code| code as u32);
                    like(
                        old,
                        Values::Text(Factor {
                            codes: vec![code; rows].into(),
                            levels,
                        }),
                    )
                }
                To::Formula(formula) => with_numbers(old, formula.values(&self.table)?),
            };
            let column = match (target.alternative, &self.choosers) {
                (Some((alternative, _)), Some(choosers)) => spliced(
                    old,
                    &new,
                    (0..choosers.len()).filter_map(|own| choosers.row(own, alternative)),
                ),
                _ => new,
            };
            table = table.with_column(column);
        }
        Ok(table)
    }

    /// A numeric variable's value in each row of a sample, for a table that [`under`](Self::under) made.
    pub fn values_of(&self, table: &Table, target: Target<'_>) -> Result<Vec<f64>, Error> {
        let values = table
            .column(target.variable.name())?
            .as_numbers()
            .unwrap_or_default();
        let Some(choosers) = &self.choosers else {
            return Ok(values.to_vec());
        };
        let row = |chooser| match target.alternative {
            Some((alternative, _)) => choosers.row(chooser, alternative),
            None => Some(choosers.first_row(chooser)),
        };
        Ok(Vec::from_iter(
            (0..choosers.len()).map(|own| row(own).map_or(0.0, |row| values[row])),
        ))
    }

    /// The sample to average over, for a table that [`under`](Self::under) made.
    pub fn sample(&self, table: &Table) -> Result<Sample<'static>, Error> {
        self.summarised(self.subject.measure.sample(table)?)
    }

    /// As [`sample`](Self::sample), with each predictor's derivative by a variable in its place.
    pub fn slopes(&self, table: &Table, variable: &str) -> Result<Sample<'static>, Error> {
        self.summarised(self.subject.measure.fit.sample_of_slopes(table, variable)?)
    }

    /// The average of each of the expressions that `make` writes, over a sample of these rows.
    pub fn averages(
        &self,
        sample: &Sample<'_>,
        make: impl for<'g> FnOnce(&Row<'g>) -> Vec<Expr<'g>>,
    ) -> Vec<Average> {
        let parameters = self.subject.measure.sample_values;
        Average::of(sample, parameters, self.unconditional.as_ref(), make)
    }

    /// The standard error of an average over these rows, or why it is withheld.
    pub fn std_error(
        &self,
        average: &Average,
    ) -> Result<Result<(f64, IntervalMethod), Withheld>, Error> {
        average.std_error(self.subject.measure.fit, self.unconditional.as_ref())
    }

    /// Whether an average over a table that [`under`](Self::under) made rests on a separated term.
    pub fn is_separated(&self, table: &Table) -> Result<bool, Error> {
        let measure = &self.subject.measure;
        if !Separated::can_be(measure) {
            return Ok(false);
        }
        let sample = measure.fit.sample(table)?;
        let own = self.separated.get_or_init(|| {
            let sample = measure.fit.sample(&self.table).ok()?;
            Some(Separated::of(measure, &sample))
        });
        let separated = Separated::of(measure, &sample);
        let counts = |&row: &usize| self.weights.as_ref().is_none_or(|all| all[row] > 0.0);
        let mut rows = (0..sample.rows()).filter(counts);
        Ok(separated.exceeds(own.as_ref()) || rows.all(|row| separated.has(row)))
    }

    fn summarised(&self, sample: Sample<'static>) -> Result<Sample<'static>, Error> {
        let sample = sample.with_weights(self.weights.clone().map(|all| all.into_parts().into()));
        match self.others {
            Others::Observed => Ok(sample),
            _ if sample.shape().has(&mle_dist::Role::Available(0)) => {
                Err(QuantityError::NoAverageChooser.into())
            }
            _ => Ok(sample.averaged()),
        }
    }
}

/// What standard errors need for averages over some of a subject's rows, or their choosers.
fn unconditional<'s>(
    subject: &'s Subject<'s>,
    table: &Table,
    firsts: Option<Vec<usize>>,
) -> Result<Option<Unconditional<'s>>, Error> {
    let fit = subject.measure.fit;
    let (frame, numbers) = (fit.frame()?, OnceLock::new());
    let all = || Vec::from_iter((0..subject.table.rows()).map(|row| subject.table.row_number(row)));
    let count = firsts.as_ref().map_or(table.rows(), Vec::len);
    let rows = (0..count).map(|own| {
        let number = table.row_number(firsts.as_ref().map_or(own, |firsts| firsts[own]));
        let row = numbers
            .get_or_init(all)
            .partition_point(|&other| other < number);
        frame.choosers().map_or(row, |all| all.of_row(row))
    });
    Ok(fit.unconditional(rows)?)
}

/// The variables to which all of the scenarios give one value for every row.
pub(super) fn fixed_in<'v>(scenarios: &[Scenario<'v>]) -> Vec<&'v str> {
    let settings = || scenarios.iter().flat_map(|scenario| &scenario.0);
    let fixes = |scenario: &Scenario<'_>, name: &str| {
        scenario
            .0
            .iter()
            .any(|own| own.target.variable.name() == name && own.target.alternative.is_none())
    };
    // An expression reads the rows' own values, so none can be given up.
    if settings().any(|own| matches!(own.to, To::Formula(_))) {
        return Vec::new();
    }
    let first = scenarios.iter().take(1).flat_map(|scenario| &scenario.0);
    let names = first.map(|own| own.target.variable.name());
    names
        .filter(|name| scenarios.iter().all(|scenario| fixes(scenario, name)))
        .collect()
}

/// `old`, with the values of `new` in some rows.
fn spliced(old: &Column, new: &Column, rows: impl Iterator<Item = usize>) -> Column {
    fn splice<T: Copy>(old: &[T], new: &[T], rows: impl Iterator<Item = usize>) -> Vec<T> {
        let mut values = old.to_vec();
        rows.for_each(|row| values[row] = new[row]);
        values
    }
    match (old.as_factor(), new.as_factor()) {
        (Some(own), Some(other)) => {
            let codes = splice(&own.codes, &other.codes, rows).into();
            like(
                old,
                Values::Text(Factor {
                    codes,
                    levels: Arc::clone(&own.levels),
                }),
            )
        }
        _ => with_numbers(
            old,
            splice(
                old.as_numbers().unwrap_or_default(),
                new.as_numbers().unwrap_or_default(),
                rows,
            ),
        ),
    }
}
