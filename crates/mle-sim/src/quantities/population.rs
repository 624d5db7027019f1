//! The rows that a quantity is averaged over, and what a scenario does to them.

use std::sync::Arc;

use mle_data::{Column, Factor, Level, Table, Values};
use mle_dist::{Expr, Graph, Order, Row, Sample};
use mle_infer::Choosers;
use serde::Serialize;

use super::QuantityError;
use super::columns::{head, like, with_numbers};
use super::scenario::{Scenario, Setting, Target, To};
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
}

impl std::str::FromStr for Others {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        match name {
            "observed" => Ok(Self::Observed),
            "mean" => Ok(Self::Mean),
            _ => Err(QuantityError::Conflict(
                "the other variables are `observed` or at their `mean`",
            )),
        }
    }
}

/// An average and its gradient by the parameters.
#[derive(Clone, Debug)]
pub(super) struct Average {
    pub value: f64,
    pub gradient: Vec<f64>,
}

impl Average {
    /// The weighted average over a sample of each of the expressions that `make` writes.
    pub fn of(
        sample: &Sample<'_>,
        parameters: &[f64],
        make: impl for<'g> FnOnce(&Row<'g>) -> Vec<Expr<'g>>,
    ) -> Vec<Self> {
        let (graph, weight) = (Graph::new(), total_weight(sample));
        let average = |value| {
            let total = sample.total(&sample.kernel(value, Order::Gradient), parameters);
            Self {
                value: total.value / weight,
                gradient: total.gradient.iter().map(|x| x / weight).collect(),
            }
        };
        make(&sample.row(&graph)).into_iter().map(average).collect()
    }
}

pub(super) fn total_weight(sample: &Sample<'_>) -> f64 {
    sample
        .weights()
        .map_or(sample.rows() as f64, |weights| weights.iter().sum())
}

/// The rows that are averaged.
pub(super) struct Population<'s> {
    subject: &'s Subject<'s>,
    table: Table,
    choosers: Option<Choosers>,
    /// One for each row of a sample.
    weights: Option<Arc<Vec<f64>>>,
    others: Others,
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
        if others == Others::Mean
            && let Some(variable) = subject.variables.iter().find(is_infinite)
        {
            let variable = variable.name().to_owned();
            return Err(QuantityError::InfiniteAtMean { variable }.into());
        }
        let needs = subject.measure.needs();
        let free = || {
            subject
                .variables
                .iter()
                .filter(|own| needs.contains(&own.name()) && !fixed.contains(&own.name()))
        };
        let is_held = |variable: &Variable| others == Others::Mean && variable.levels.is_none();
        let mut means = Vec::new();
        for variable in free().filter(|variable| is_held(variable)) {
            for target in subject.each_alternative(Target {
                variable,
                alternative: None,
            }) {
                means.push(target.at(subject.moments_in(&table, target)?.mean));
            }
        }
        if subject.long.is_none() && free().all(is_held) {
            table = head(&table, 1);
        }
        let choosers = subject.measure.fit.layout().choosers(&table)?;
        let weights = subject
            .measure
            .fit
            .model()
            .weight_column()
            .map(|name| table.column(name))
            .transpose()?;
        let weights = weights.and_then(|column| match (column.values(), &choosers) {
            (Values::Text(_), _) => None,
            (Values::Numbers(all) | Values::Logical(all), None) => Some(Arc::clone(all)),
            (Values::Numbers(all) | Values::Logical(all), Some(choosers)) => Some(Arc::new(
                (0..choosers.len())
                    .map(|own| all[choosers.first_row(own)])
                    .collect(),
            )),
        });
        let mut population = Self {
            subject,
            table,
            choosers,
            weights,
            others,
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
                            codes: Arc::new(vec![code; rows]),
                            levels,
                        }),
                    )
                }
                To::Formula(syntax) => {
                    match mle_data::evaluate(syntax, &self.table)?.as_numbers() {
                        Some(numbers) => with_numbers(old, numbers.to_vec()),
                        None => {
                            return Err(QuantityError::Conflict(
                                "a numeric variable cannot be set to text",
                            )
                            .into());
                        }
                    }
                }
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

    /// The sample to average over, for a table that [`under`](Self::under) made.
    pub fn sample(&self, table: &Table) -> Result<Sample<'static>, Error> {
        self.summarised(self.subject.measure.sample(table)?)
    }

    /// As [`sample`](Self::sample), with each predictor's derivative by a variable in its place.
    pub fn slopes(&self, table: &Table, variable: &str) -> Result<Sample<'static>, Error> {
        self.summarised(self.subject.measure.fit.sample_of_slopes(table, variable)?)
    }

    fn summarised(&self, sample: Sample<'static>) -> Result<Sample<'static>, Error> {
        let sample = sample.with_weights(self.weights.clone().map(Into::into));
        match self.others {
            Others::Observed => Ok(sample),
            Others::Mean if sample.shape().has(&mle_dist::Role::Available(0)) => {
                Err(QuantityError::Conflict(
                    "choice sets differ, so there is no average chooser; leave out --others mean",
                )
                .into())
            }
            Others::Mean => Ok(sample.averaged()),
        }
    }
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
            let codes = Arc::new(splice(&own.codes, &other.codes, rows));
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
