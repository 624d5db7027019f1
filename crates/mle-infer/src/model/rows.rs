//! Which rows a fit uses, and why the others are left out.

use std::fmt;

use mle_data::{
    Buffer, Column, Constants, Deriver, Factor, Population, Table, Values, Weights, derived_names,
};
use mle_expr::syntax::{Syntax, format_number};
use serde::{Deserialize, Serialize};

use super::parsed::Parsed;
use crate::setting::WHERE;
use crate::{Error, ModelError, Weighting};

/// The rows of the data that a fit left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Dropped {
    /// Rows that were wanted but could not be used.
    pub rows: usize,
    /// How many of those lack a value of each column. A row may count under several.
    pub missing: Vec<(String, usize)>,
    /// How many of those are at or past a limit of truncation.
    #[serde(default)]
    pub truncated: usize,
    /// Rows that the condition or a weight of zero excluded. They are not among `rows`.
    pub excluded: usize,
}

impl Dropped {
    pub(crate) fn why_none_are_left(&self) -> String {
        match (self.rows, self.excluded) {
            (0, 0) => "the data have none".to_owned(),
            (0, all) => format!("{WHERE} and weights of zero exclude all {all}"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let were = |count| {
            if count == 1 {
                "1 row was".to_owned()
            } else {
                format!("{count} rows were")
            }
        };
        let counts = self
            .missing
            .iter()
            .map(|(column, count)| format!("{column}: {count}"));
        let (counts, incomplete) = (
            counts.collect::<Vec<_>>().join(", "),
            self.rows.saturating_sub(self.truncated),
        );
        let causes = [
            (incomplete > 0 || self.truncated == 0)
                .then(|| format!("{} dropped for missing values ({counts})", were(incomplete))),
            (self.truncated > 0).then(|| {
                format!(
                    "{} dropped for being at or past a limit of truncation",
                    were(self.truncated)
                )
            }),
        ];
        f.write_str(&causes.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Kept,
    Excluded,
    Dropped,
}

/// Keeps the rows that the model asks for and that have a value in each of the `used` columns,
/// but for those that are `optional` in some rows.
pub(super) fn keep_wanted(
    parsed: &Parsed<'_>,
    table: Table,
    used: &[String],
    optional: &[String],
) -> Result<(Table, Dropped), Error> {
    let required = used.iter().filter(|name| !optional.contains(name));
    let required: Vec<_> = required.map(String::as_str).collect();
    let total = table.rows();
    let (mut fates, missing) = fates(parsed, &table, &required)?;
    super::long::spread_fates(parsed, &table, &mut fates)?;
    let count = |fate| fates.iter().filter(|&&other| other == fate).count();
    let dropped = Dropped {
        truncated: 0,
        rows: count(Fate::Dropped),
        missing,
        excluded: count(Fate::Excluded),
    };
    let table = match dropped.rows + dropped.excluded {
        0 if total > 0 => table,
        left_out if left_out < total => table.select(used).filter(
            &fates
                .into_iter()
                .map(|fate| fate == Fate::Kept)
                .collect::<Vec<_>>(),
        ),
        _ => return Err(ModelError::NoRows(dropped.into()).into()),
    };
    if let Some(name) = parsed.model.weight_column() {
        check_weights(&table, table.column(name)?, parsed.model.spec.weighting())?;
    }
    Ok((table, dropped))
}

/// Each row's fate, or nothing if all are plainly kept, and the rows that each column cost.
#[allow(clippy::type_complexity)]
fn fates(
    parsed: &Parsed<'_>,
    table: &Table,
    used: &[&str],
) -> Result<(Vec<Fate>, Vec<(String, usize)>), Error> {
    let mut gaps = Vec::new();
    for &name in used {
        gaps.extend(Some(table.categories(name)?).filter(|column| column.missing() > 0));
    }
    let condition = parsed
        .filter
        .as_ref()
        .map(|filter| parsed.known.condition.evaluate(filter, table))
        .transpose()?;
    let weights = parsed
        .model
        .weight_column()
        .map(|name| table.column(name))
        .transpose()?;
    if gaps.is_empty() && condition.is_none() && weights.is_none() {
        return Ok(Default::default());
    }

    let mut fates = vec![Fate::Kept; table.rows()];
    if let Some((filter, condition)) = parsed.filter.as_ref().zip(condition.as_ref()) {
        exclude_zeros(&mut fates, truths(filter, condition)?);
    }
    if let Some(weights) = weights {
        exclude_zeros(&mut fates, &numbers(weights, "weights are numbers")?);
    }
    let mut missing = Vec::new();
    for column in gaps.into_iter().chain(
        condition
            .as_ref()
            .filter(|condition| condition.missing() > 0),
    ) {
        let count = match column.values() {
            Values::Numbers(values) | Values::Logical(values) => {
                drop_where(&mut fates, values, f64::is_nan)
            }
            Values::Text(factor) => {
                drop_where(&mut fates, &factor.codes, |code| code == Factor::MISSING)
            }
        };
        missing.extend((count > 0).then(|| (column.name().to_owned(), count)));
    }
    Ok((fates, missing))
}

fn truths<'c>(filter: &Syntax, condition: &'c Column) -> Result<&'c [f64], Error> {
    let is_truth = |values: &&[f64]| {
        (values.iter()).all(|&value| value == 0.0 || value == 1.0 || value.is_nan())
    };
    let truths = condition.as_numbers().filter(is_truth);
    truths
        .ok_or_else(|| Error::misplaced(filter, "a condition that is true or false, such as x > 0"))
}

impl super::Model {
    /// The rows of a table that meet a condition and have a positive weight, as a fit would choose them.
    pub fn wanted_rows(
        table: Table,
        condition: Option<&str>,
        weights: Option<&(Weighting, String)>,
    ) -> Result<Table, Error> {
        let table = Deriver::default().add(table, weights.map(|own| &*own.1))?;
        let column = weights.map(|own| table.column(&own.1)).transpose()?;
        let values = column
            .map(|own| numbers(own, "weights are numbers"))
            .transpose()?;
        let mut keep = vec![true; table.rows()];
        let mut require =
            |all: &[f64]| (keep.iter_mut().zip(all)).for_each(|(keep, x)| *keep &= x.abs() > 0.0);
        values.iter().for_each(|all| require(all));
        if let Some(filter) = condition.map(Syntax::parse).transpose()? {
            let table = Deriver::default().add(table.clone(), derived_names(&filter))?;
            let (mut constants, population) = (
                Constants::default(),
                match (&values, weights) {
                    (Some(all), Some((Weighting::Frequency, _))) => Weights::Frequency(all),
                    (Some(all), _) => Weights::Sampling(all),
                    (None, _) => Weights::Equal,
                },
            );
            constants.learn(&filter, &table, Population::Table(population))?;
            require(truths(&filter, &constants.evaluate(&filter, &table)?)?);
        }
        let table = table.filter(&keep);
        if let Some((weighting, name)) = weights {
            check_weights(&table, table.column(name)?, *weighting)?;
        }
        Ok(table)
    }
}

fn exclude_zeros(fates: &mut [Fate], values: &[f64]) {
    for (fate, &value) in fates.iter_mut().zip(values) {
        *fate = if value == 0.0 { Fate::Excluded } else { *fate };
    }
}

/// Drops the wanted rows whose value is missing, and counts them.
fn drop_where<T: Copy>(fates: &mut [Fate], values: &[T], is_missing: impl Fn(T) -> bool) -> usize {
    let mut count = 0;
    for (fate, &value) in fates.iter_mut().zip(values) {
        let hit = is_missing(value) & (*fate != Fate::Excluded);
        *fate = if hit { Fate::Dropped } else { *fate };
        count += usize::from(hit);
    }
    count
}

fn check_weights(table: &Table, column: &Column, weighting: Weighting) -> Result<(), ModelError> {
    let weights = finite_numbers(table, column, "weights are numbers")?;
    if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
        return Err(bad_value(table, column, row, "zero or more, as a weight"));
    }
    // A cast is as good as `trunc` for any weight that could be a count, and needs no library call.
    match weights
        .iter()
        .position(|&weight| weighting == Weighting::Frequency && weight as i64 as f64 != weight)
    {
        Some(row) => Err(bad_value(
            table,
            column,
            row,
            "a whole number, as a frequency weight; for survey weights use {sampling_weights}",
        )),
        None => Ok(()),
    }
}

/// A column's numbers. `needed` says why text will not do.
pub(super) fn numbers(column: &Column, needed: &'static str) -> Result<Buffer, ModelError> {
    match column.values() {
        Values::Numbers(values) | Values::Logical(values) => Ok(values.clone()),
        Values::Text(factor) => {
            let example = factor.levels.first().cloned().unwrap_or_default();
            Err(ModelError::NotNumeric {
                column: column.name().to_owned(),
                example,
                needed,
            })
        }
    }
}

/// A column's numbers, none of them infinite.
pub(super) fn finite_numbers(
    table: &Table,
    column: &Column,
    needed: &'static str,
) -> Result<Buffer, ModelError> {
    match column.first_infinite() {
        Some(row) => Err(bad_value(
            table,
            column,
            row,
            "finite; correct it, or leave the row out with {where}",
        )),
        None => numbers(column, needed),
    }
}

/// The value in this row of the column is not what was `expected`.
pub(super) fn bad_value(
    table: &Table,
    column: &Column,
    row: usize,
    expected: &'static str,
) -> ModelError {
    let value = match column.values() {
        Values::Numbers(values) | Values::Logical(values) => format_number(values[row]),
        Values::Text(factor) => format!("`{}`", factor.get(row).unwrap_or_default()),
    };
    ModelError::BadValue {
        column: column.name().to_owned(),
        value,
        place: table.place(row),
        expected,
    }
}
