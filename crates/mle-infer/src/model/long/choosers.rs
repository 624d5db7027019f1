//! Which row of a long table belongs to each chooser and alternative.

use mle_data::{Column, Table};
use mle_expr::syntax::{Syntax, format_number};

use super::groups::Groups;
use super::{LongForm, is_missing, label};
use crate::model::rows::bad_value;
use crate::{ChoiceError, Error, ModelError};

/// In place of the row of an alternative that a chooser does not have.
pub(super) const ABSENT: u32 = u32::MAX;

/// The rows of a long table, arranged by chooser and alternative.
///
/// Choosers are in order of appearance, which is the order of a sample's rows. Alternatives are in
/// the order of the shape's outcomes.
#[derive(Clone, Debug)]
pub struct Choosers {
    id: Column,
    groups: Groups,
    /// For each alternative, each chooser's row.
    pub(super) rows: Vec<Vec<u32>>,
}

impl Choosers {
    pub(in crate::model) fn arrange(form: &LongForm, table: &Table) -> Result<Self, Error> {
        let complete = |name: &str| {
            let column = table.categories(name)?;
            let rows = if column.missing() > 0 {
                table.rows()
            } else {
                0
            };
            match (0..rows).find(|&row| is_missing(column, row)) {
                None => Ok::<_, Error>(column),
                Some(row) => Err(ChoiceError::Unplaced {
                    column: name.to_owned(),
                    place: table.place(row),
                }
                .into()),
            }
        };
        let (id, alt) = (complete(&form.id)?, form.alt().map(complete).transpose()?);
        let groups = Groups::of(id);
        let mut choosers = Self {
            id: id.clone(),
            rows: vec![vec![ABSENT; groups.len()]; form.alternatives.len()],
            groups,
        };
        match alt {
            Some(alt) if form.is_labelled => choosers.place_by_label(form, table, alt)?,
            _ => choosers.place_in_order(table, alt)?,
        }
        Ok(choosers)
    }

    fn place_by_label(
        &mut self,
        form: &LongForm,
        table: &Table,
        alt: &Column,
    ) -> Result<(), Error> {
        let labels = Groups::of(alt);
        let position = |&row: &u32| {
            let (row, name) = (row as usize, label(alt, row as usize));
            let position = form.alternatives.iter().position(|known| *known == name);
            position.ok_or_else(|| bad_value(table, alt, row, "one of the model's alternatives"))
        };
        let positions = labels.first_rows.iter().map(position);
        let positions = positions.collect::<Result<Vec<_>, _>>()?;
        for (row, (&chooser, &label)) in self.groups.of_row.iter().zip(&labels.of_row).enumerate() {
            let cell = &mut self.rows[positions[label as usize]][chooser as usize];
            match std::mem::replace(cell, row as u32) {
                ABSENT => {}
                first => return Err(self.repeated(table, alt, first as usize, row)),
            }
        }
        Ok(())
    }

    fn place_in_order(&mut self, table: &Table, alt: Option<&Column>) -> Result<(), Error> {
        let labels = alt.map(|alt| (alt, Groups::of(alt).of_row));
        let mut sizes = vec![0; self.len()];
        for (row, &chooser) in self.groups.of_row.iter().enumerate() {
            let (chooser, size) = (chooser as usize, &mut sizes[chooser as usize]);
            if let Some((alt, labels)) = &labels
                && let Some(first) = (self.rows[..*size].iter())
                    .map(|rows| rows[chooser] as usize)
                    .find(|&earlier| labels[earlier] == labels[row])
            {
                return Err(self.repeated(table, alt, first, row));
            }
            if *size == self.rows.len() {
                return Err(ChoiceError::SetTooLarge {
                    chooser: self.name_at(row),
                    place: table.place(row),
                    most: *size,
                }
                .into());
            }
            self.rows[*size][chooser] = row as u32;
            *size += 1;
        }
        Ok(())
    }

    fn repeated(&self, table: &Table, alt: &Column, first: usize, again: usize) -> Error {
        ChoiceError::RepeatedAlternative {
            chooser: self.name_at(again),
            column: alt.name().to_owned(),
            alternative: label(alt, again),
            places: [first, again].map(|row| table.place(row)),
        }
        .into()
    }

    /// The number of choosers.
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The table's row for a chooser and an alternative, unless it is not in the choice set.
    pub fn row(&self, chooser: usize, alternative: usize) -> Option<usize> {
        let row = self.rows[alternative][chooser];
        (row != ABSENT).then_some(row as usize)
    }

    /// The first of a chooser's rows in the table.
    pub fn first_row(&self, chooser: usize) -> usize {
        self.groups.first_rows[chooser] as usize
    }

    /// The chooser that a row of the table belongs to.
    pub fn of_row(&self, row: usize) -> usize {
        self.groups.of_row[row] as usize
    }

    /// A table with a row for each chooser and these columns, which must not vary within one.
    pub fn table(&self, long: &Table, columns: &[&str]) -> Result<Table, Error> {
        for &name in columns {
            if let Some(row) = self.groups.first_varying(long.categories(name)?) {
                let rows = [self.groups.first_beside(row), row];
                return Err(varies(long, &self.id, name, rows));
            }
        }
        let mut is_first = vec![false; long.rows()];
        for &row in &self.groups.first_rows {
            is_first[row as usize] = true;
        }
        Ok(long.clone().select(columns).filter(&is_first))
    }

    /// The position of each chooser's choice, from the `marks` that the response gives each row.
    pub(in crate::model) fn choices(
        &self,
        table: &Table,
        response: &Syntax,
        marks: &[f64],
    ) -> Result<Vec<f64>, Error> {
        if let Some(row) = marks.iter().position(|&m| (m != 0.0) & (m != 1.0)) {
            return Err(ModelError::BadValue {
                column: response.to_string(),
                value: format_number(marks[row]),
                place: table.place(row),
                expected: "1 for the alternative chosen and 0 for the others",
            }
            .into());
        }
        let (mut counts, mut choices) = (vec![0_u8; self.len()], vec![0.0; self.len()]);
        for (position, rows) in self.rows.iter().enumerate() {
            for ((&row, count), choice) in rows.iter().zip(&mut counts).zip(&mut choices) {
                let mark = marks.get(row as usize).copied().unwrap_or(0.0);
                *count += u8::from(mark != 0.0);
                *choice += mark * position as f64;
            }
        }
        let Some(chooser) = counts.iter().position(|&count| count != 1) else {
            return Ok(choices);
        };
        let (column, start) = (response.to_string(), self.first_row(chooser));
        let mut chosen = (start..table.rows())
            .filter(|&row| self.of_row(row) == chooser && marks[row] == 1.0)
            .map(|row| table.place(row));
        let chooser = self.name_at(start);
        Err(match chosen.next().zip(chosen.next()) {
            Some(places) => ChoiceError::TwoChoices {
                chooser,
                column,
                places: places.into(),
            },
            None => ChoiceError::NoChoice {
                chooser,
                column,
                place: table.place(start),
            },
        }
        .into())
    }

    fn name_at(&self, row: usize) -> String {
        chooser_name(&self.id, row)
    }
}

fn chooser_name(id: &Column, row: usize) -> String {
    format!("`{}` = {}", id.name(), label(id, row))
}

/// A column that should describe the chooser differs between two of that chooser's rows.
pub(super) fn varies(table: &Table, id: &Column, column: &str, rows: [usize; 2]) -> Error {
    ChoiceError::VariesWithinChooser {
        chooser: chooser_name(id, rows[0]),
        column: column.to_owned(),
        places: rows.map(|row| table.place(row)),
    }
    .into()
}
