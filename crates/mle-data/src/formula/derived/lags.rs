//! `lag()`, `lead()` and `diff()`: a unit's value in another period, in whatever order the rows are.

use mle_expr::syntax::{Call, Node};
use rayon::slice::ParallelSliceMut;

use super::super::compute::{Computed, numbers_of};
use super::super::{FormulaError, FormulaErrorKind, Level};
use super::{Reach, Work, plain};
use crate::{Column, Factor, Partition, Table, Values};

/// The row of a period that a unit lacks.
const GAP: usize = usize::MAX;

/// The unit, period and position of each row that has a unit and a period, in increasing order.
pub(super) struct Calendar(Vec<(u32, i64, usize)>);

impl Calendar {
    fn of(table: &Table, units: &[Column], time: &Column, call: Node<'_>) -> Computed<Self> {
        let periods = time.as_numbers().unwrap_or_default();
        let is_period = |row: usize| match periods.get(row) {
            Some(period) => period.is_nan() || period.fract() == 0.0 && period.abs() < 1e15,
            None => time.is_missing(row),
        };
        if let Some(row) = (0..table.rows()).find(|&row| !is_period(row)) {
            let (column, value) = (time.name().into(), Level::at(time, row).name);
            let place = table.place(row);
            return Err(FormulaError::at(
                call,
                FormulaErrorKind::NotAPeriod {
                    column,
                    value,
                    place,
                },
            ));
        }
        let groups = (!units.is_empty()).then(|| Partition::of(units));
        let unit = |row: usize| groups.as_ref().map_or(0, |groups| groups.codes()[row]);
        let rows = (0..periods.len())
            .filter(|&row| unit(row) != Partition::NONE && !periods[row].is_nan());
        let mut rows: Vec<_> = rows
            .map(|row| (unit(row), periods[row] as i64, row))
            .collect();
        match rows.len() {
            ..100_000 => rows.sort_unstable(),
            _ => rows.par_sort_unstable(),
        }
        let mut pairs = rows.windows(2);
        let Some(pair) = pairs.find(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) else {
            return Ok(Self(rows));
        };
        let value = |column: &Column| (column.name().into(), Level::at(column, pair[0].2).name);
        let kind = FormulaErrorKind::RepeatedPeriod {
            values: units.iter().chain([time]).map(value).collect(),
            places: [0, 1].map(|at| table.place(pair[at].2)),
        };
        Err(FormulaError::at(call, kind))
    }

    /// For each of so many rows, its unit's row `periods` earlier.
    fn earlier(&self, periods: i64, rows: usize) -> Vec<usize> {
        let (mut sources, mut others) = (vec![GAP; rows], self.0.iter().peekable());
        for &(unit, period, row) in &self.0 {
            let wanted = (unit, period - periods);
            while others
                .next_if(|other| (other.0, other.1) < wanted)
                .is_some()
            {}
            if let Some(other) = others.peek().filter(|other| (other.0, other.1) == wanted) {
                sources[row] = other.2;
            }
        }
        sources
    }
}

fn gathered<T: Copy>(values: &[T], sources: &[usize], missing: T) -> Vec<T> {
    let value = |&source: &usize| values.get(source).copied().unwrap_or(missing);
    sources.iter().map(value).collect()
}

impl Work<'_> {
    pub(super) fn shifted(&mut self, call: Call<'_>) -> Computed<Column> {
        let count = if call.name() == "diff" { "lag" } else { "k" };
        let ([x], [periods]) = call.bind(["x"], [count])?;
        let periods = periods.map_or(Ok(1), |node| {
            let number = node
                .as_number()
                .filter(|k| k.fract() == 0.0 && k.abs() < 1e15);
            let advice = "this must be a whole number of periods; write a term for each lag";
            number
                .map(|k| k as i64)
                .ok_or_else(|| FormulaError::misplaced(node, advice))
        })?;
        let (column, rows) = (self.argument(x)?, self.table.rows());
        let periods = if call.name() == "lead" {
            -periods
        } else {
            periods
        };
        let sources = self.calendar(call.node())?.earlier(periods, rows);
        if call.name() == "diff" {
            let now = numbers_of(&column, x)?;
            let before = gathered(now, &sources, f64::NAN);
            // Two infinities must not pass for a missing value.
            let change = |(&now, before): (&f64, f64)| match now.is_infinite() && now == before {
                true => now,
                false => now - before,
            };
            return Ok(plain(now.iter().zip(before).map(change).collect()));
        }
        let values = match column.values() {
            Values::Numbers(all) => Values::Numbers(gathered(all, &sources, f64::NAN).into()),
            Values::Logical(all) => Values::Logical(gathered(all, &sources, f64::NAN).into()),
            Values::Text(factor) => Values::Text(Factor {
                codes: gathered(&factor.codes, &sources, Factor::MISSING).into(),
                ..factor.clone()
            }),
        };
        Ok(column.with_values(values).with_label(""))
    }

    fn calendar(&mut self, call: Node<'_>) -> Computed<&Calendar> {
        let deriver = self.deriver;
        let calendar = match self.calendar.take() {
            Some(calendar) => calendar,
            None => {
                let is_plain = !Reach::of(deriver.time.into_iter().chain(deriver.panel)).periods;
                let Some(time) = deriver.time.filter(|_| is_plain) else {
                    let advice = "this needs the order of the rows: name the column of periods with \
                        {time}, and in a panel the column of units with {panel}";
                    return Err(FormulaError::misplaced(call, advice));
                };
                let time = self.option(time)?;
                let units = deriver.set.into_iter().chain(deriver.panel);
                let units: Vec<_> = units
                    .map(|name| self.option(name))
                    .collect::<Computed<_>>()?;
                Calendar::of(&self.table, &units, &time, call)?
            }
        };
        Ok(self.calendar.insert(calendar))
    }
}
