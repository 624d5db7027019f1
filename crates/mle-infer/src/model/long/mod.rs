//! Long data, with a row for each chooser and alternative, as samples with a row for each chooser.

mod attributes;
mod choosers;
mod groups;
mod losses;
mod sample;
mod wide;

use mle_data::{Column, Factor, Recipe, Table, Values};
use mle_dist::{Family, Regressors, Shape};
use serde::{Deserialize, Serialize};

use super::Model;
use super::response::{MAX_OUTCOMES, levels_present, number_name, position_of};
use crate::setting::{ALT, BASE};
use crate::warning::listed;
use crate::{Error, ModelError};
use groups::Groups;

pub use choosers::Choosers;
pub(super) use losses::spread_fates;

/// Past this many labels, sets that hold only some of them are packed, if the model allows it.
const MOST_SPARSE_LABELS: usize = 20;

/// How a choice model reads long data, frozen at the time of the fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LongForm {
    id: String,
    alt: Option<String>,
    alternatives: Vec<String>,
    base: usize,
    is_labelled: bool,
}

impl LongForm {
    /// Learns the alternatives, if the model has long data. `parts` are its formula's.
    pub(super) fn learn(
        model: &Model,
        family: &dyn Family,
        parts: &[Recipe],
        table: &Table,
    ) -> Result<Option<Self>, Error> {
        let Some(id) = &model.spec.id else {
            return Ok(None);
        };
        let alt = model.spec.alt.as_deref();
        let alt = alt.map(|name| table.categories(name)).transpose()?;
        let labels = alt.map(levels_present).unwrap_or_default();
        let mut form = Self {
            id: id.clone(),
            alt: model.spec.alt.clone(),
            alternatives: Vec::new(),
            base: 0,
            is_labelled: true,
        };
        let needs_labels =
            model.spec.base.is_some() || model.spec.wide || tells_alternatives_apart(family, parts);
        if !needs_labels && (alt.is_none() || labels.len() > MOST_SPARSE_LABELS) {
            let largest = Groups::of(table.categories(id)?).largest();
            if largest != labels.len() {
                let places = 1..=largest.clamp(2, MAX_OUTCOMES);
                form.alternatives = places.map(|place| place.to_string()).collect();
                form.is_labelled = false;
                return Ok(Some(form));
            }
        }
        let Some(alt) = alt else {
            let needed = format!("{ALT}, the column that names each row's alternative");
            return Err(mle_dist::Error::needs(family.name(), needed).into());
        };
        if !(2..=MAX_OUTCOMES).contains(&labels.len()) {
            return Err(ModelError::LevelCount {
                column: alt.name().to_owned(),
                count: labels.len(),
                examples: listed(&labels),
                needed: format!(
                    "a model takes from 2 to {MAX_OUTCOMES} alternatives, unless it is a `clogit` that ends in `| 0`"
                ),
            }
            .into());
        }
        if let Some(base) = &model.spec.base {
            form.base = position_of(BASE, base, alt.name(), &labels)?;
        }
        form.alternatives = labels;
        Ok(Some(form))
    }

    /// The column that names each row's chooser.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The column that names each row's alternative, if one was given.
    pub fn alt(&self) -> Option<&str> {
        self.alt.as_deref()
    }

    /// Whether the outcomes are the values of [`alt`](Self::alt). Otherwise they are the places
    /// in a choice set, counted from 1 in the order of the rows.
    pub fn is_labelled(&self) -> bool {
        self.is_labelled
    }

    /// The names of the alternatives, and the position of the base among them.
    pub fn outcomes(&self) -> (&[String], usize) {
        (&self.alternatives, self.base)
    }

    /// Keeps only the choosers who have all their rows: where `keep` is false for one row of a
    /// chooser, it becomes false for the others.
    pub fn keep_whole_choosers(&self, table: &Table, keep: &mut [bool]) -> Result<(), Error> {
        let groups = Groups::of(table.categories(&self.id)?);
        let incomplete = groups.any(|row| !keep[row]);
        for (keep, &chooser) in keep.iter_mut().zip(&groups.of_row) {
            *keep = !incomplete[chooser as usize];
        }
        Ok(())
    }
}

/// Whether any parameter belongs to a particular alternative.
fn tells_alternatives_apart(family: &dyn Family, parts: &[Recipe]) -> bool {
    let mut shape = Shape::default();
    shape.outcomes = ["a", "b", "c"].map(str::to_owned).into();
    family.equations(&shape).iter().any(|equation| {
        let is_empty = |recipe: &Recipe| recipe.names().is_empty() && !recipe.has_offset();
        let recipe = equation.part().and_then(|part| parts.get(part));
        !matches!(
            equation.regressors,
            Regressors::Attributes | Regressors::Membership
        ) && !recipe.is_some_and(is_empty)
    })
}

/// A row's value as the name of a level.
fn label(column: &Column, row: usize) -> String {
    match column.values() {
        Values::Numbers(values) | Values::Logical(values) => number_name(column, values[row] + 0.0),
        Values::Text(factor) => factor.get(row).unwrap_or_default().to_owned(),
    }
}

fn is_missing(column: &Column, row: usize) -> bool {
    match column.values() {
        Values::Numbers(values) | Values::Logical(values) => values[row].is_nan(),
        Values::Text(factor) => factor.codes[row] == Factor::MISSING,
    }
}
