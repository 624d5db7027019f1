//! Wide data, with a row for each chooser and a column for each attribute of each alternative, as long data.

use std::sync::Arc;

use mle_data::{Column, Factor, Part, Table, Values};

use super::label;
use crate::model::Model;
use crate::model::parsed::Parsed;
use crate::model::response::{MAX_OUTCOMES, levels_present};
use crate::{ChoiceError, Error, Fit, Spec};

/// What may stand between an attribute and its alternative, as in `cost.bus`, `cost_bus` or `cost1`.
const SEPARATORS: [&str; 3] = [".", "_", ""];

impl Spec {
    /// Names the columns that wide data get for the chooser and the alternative, unless it has.
    pub(crate) fn with_long_names(mut self) -> Self {
        if self.wide {
            self.id.get_or_insert_with(|| ".chooser".to_owned());
            self.alt.get_or_insert_with(|| ".alternative".to_owned());
        }
        self
    }
}

impl Model {
    /// Reads a row for each chooser: the response names the alternative chosen, and an attribute
    /// `cost` has the columns `cost.bus`, `cost.car` and so on.
    pub fn wide(mut self) -> Self {
        self.spec.wide = true;
        self.spec = self.spec.with_long_names();
        self
    }
}

impl Fit {
    /// A table as the model reads it: with a row for each chooser and alternative, if it is wide.
    pub fn long_table(&self, table: Table) -> Result<Table, Error> {
        Parsed::of(&self.model)?.lengthened(table, Some(&self.layout))
    }
}

impl Parsed<'_> {
    /// The table in long form, if the model is of wide data. A `frozen` layout knows the alternatives.
    pub(in crate::model) fn lengthened(
        &self,
        table: Table,
        frozen: Option<&crate::Layout>,
    ) -> Result<Table, Error> {
        let long = frozen
            .and_then(|own| own.long_form())
            .filter(|own| own.is_labelled());
        let known = long.map(|own| own.outcomes().0);
        let spec = &self.model.spec;
        let (Some(id), Some(alt), Some(response)) = (&spec.id, &spec.alt, self.response()) else {
            return Ok(table);
        };
        if !spec.wide || table.copies() > 1 {
            return Ok(table);
        }
        let has = |name: &str| table.header().iter().any(|own| own == name);
        let name = (response.as_name())
            .ok_or_else(|| Error::misplaced(response, "the column that names each choice"))?;
        let choices = (known.is_none() || has(name))
            .then(|| table.categories(name))
            .transpose()?;
        if has(alt) {
            return Err(ChoiceError::AlternativeExists {
                column: alt.clone(),
            }
            .into());
        }
        let mut attributes = Vec::from_iter(self.parts.iter().take(1).flat_map(Part::names));
        attributes.retain(|own| {
            !has(own) && own != alt && table.header().iter().any(|column| column.starts_with(own))
        });
        attributes.sort_unstable();
        attributes.dedup();
        let alternatives = match known {
            Some(known) => known.to_vec(),
            None => alternatives(
                &table,
                &attributes,
                choices.map(levels_present).unwrap_or_default(),
            ),
        };
        if !(2..=MAX_OUTCOMES).contains(&alternatives.len()) {
            return Err(ChoiceError::AlternativeCount {
                column: name.to_owned(),
                most: MAX_OUTCOMES,
            }
            .into());
        }

        // The attributes' own columns are not repeated, unless something else names them.
        let named = Vec::from_iter(self.names());
        let is_stacked = |own: &str| {
            attributes.iter().any(|stem| own.starts_with(stem))
                && !named.iter().any(|name| name == own)
        };
        let kept = Vec::from_iter(table.header().iter().filter(|own| !is_stacked(own)));
        let (each, mut long) = (
            alternatives.len(),
            table.clone().select(&kept).repeated(alternatives.len()),
        );
        let rows = || (0..table.rows() * each).map(move |row| (row / each, row % each));
        let mut is_offered = vec![attributes.is_empty(); long.rows()];
        for attribute in attributes {
            let column = stacked(&table, attribute, &alternatives)?;
            (is_offered.iter_mut().enumerate())
                .for_each(|(row, own)| *own |= !column.is_missing(row));
            long = long.with_column(column);
        }
        if let Some(choices) = choices {
            let position = |row| {
                (!choices.is_missing(row)).then(|| {
                    let choice = label(choices, row);
                    alternatives.iter().position(|own| *own == choice)
                })
            };
            let positions = Vec::from_iter((0..table.rows()).map(position));
            let marks = Vec::from_iter(rows().map(|(row, own)| {
                positions[row].map_or(f64::NAN, |at| f64::from(at == Some(own)))
            }));
            (is_offered.iter_mut().zip(&marks)).for_each(|(own, &mark)| *own |= mark == 1.0);
            long = long.with_column(Column::numbers(name, marks));
        }
        // A chooser with nothing on offer stays, to be counted among those with missing values.
        for own in is_offered
            .chunks_mut(each.max(1))
            .filter(|own| !own.contains(&true))
        {
            own.fill(true);
        }
        if !has(id) {
            long = long.with_column(Column::numbers(
                id,
                rows()
                    .map(|(row, _)| table.row_number(row) as f64)
                    .collect(),
            ));
        }
        let names = Factor {
            codes: rows().map(|(_, own)| own as u32).collect(),
            levels: Arc::new(alternatives),
        };
        Ok(long
            .with_column(Column::new(alt, Values::Text(names)))
            .filter(&is_offered))
    }
}

/// Those that were `chosen`, and any other for which every attribute has a column.
fn alternatives(table: &Table, attributes: &[&str], mut chosen: Vec<String>) -> Vec<String> {
    let has = |name: String| table.header().contains(&name);
    let prefix = |attribute: &&str| {
        let mut prefixes = SEPARATORS
            .into_iter()
            .map(|own| format!("{attribute}{own}"));
        prefixes.find(|own| chosen.iter().any(|name| has(format!("{own}{name}"))))
    };
    let prefixes = Vec::from_iter(attributes.iter().filter_map(prefix));
    // Without a separator, only a number is plainly the name of an alternative.
    let is_plain =
        |first: &str, name: &str| first.ends_with(['.', '_']) || name.parse::<u32>().is_ok();
    for column in table.header() {
        let name = (prefixes.first()).and_then(|first| {
            column
                .strip_prefix(first)
                .filter(|name| is_plain(first, name))
        });
        if let Some(name) =
            name.filter(|name| prefixes.iter().all(|own| has(format!("{own}{name}"))))
            && !chosen.iter().any(|own| own == name)
        {
            chosen.push(name.to_owned());
        }
    }
    chosen
}

/// One attribute's columns, as one with each chooser's values together.
fn stacked(table: &Table, attribute: &str, alternatives: &[String]) -> Result<Column, Error> {
    let column = |alternative: &String| {
        let mut names = SEPARATORS
            .into_iter()
            .map(|own| format!("{attribute}{own}{alternative}"));
        let name = names.find(|own| table.header().contains(own));
        let lacking = || ChoiceError::NoAttribute {
            attribute: attribute.to_owned(),
            alternative: alternative.clone(),
        };
        Ok::<_, Error>(table.column(&name.ok_or_else(lacking)?)?)
    };
    let columns = alternatives
        .iter()
        .map(column)
        .collect::<Result<Vec<_>, _>>()?;
    let cells =
        || (0..table.rows()).flat_map(|row| columns.iter().map(move |&column| (column, row)));
    if columns.iter().all(|own| own.as_numbers().is_some()) {
        let numbers =
            cells().map(|(column, row)| column.as_numbers().map_or(f64::NAN, |all| all[row]));
        return Ok(Column::numbers(attribute, numbers.collect()));
    }
    let texts =
        Vec::from_iter(cells().map(|(own, row)| (!own.is_missing(row)).then(|| label(own, row))));
    Ok(Column::text(attribute, texts.iter().map(Option::as_deref)))
}
