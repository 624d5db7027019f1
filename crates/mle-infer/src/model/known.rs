//! What a part of the data cannot tell about the whole, and must be told.

use mle_data::{Constants, Population, Table, Weights};
use serde::{Deserialize, Serialize};

use super::parsed::Parsed;
use super::{Coding, Model};
use crate::{Error, Weighting};

/// What was learnt from all the rows, besides the regressors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Known {
    /// Of the condition, over every row of the data.
    #[serde(skip_serializing_if = "Constants::is_empty")]
    pub(super) condition: Constants,
    /// Of the indicator of selection, over the wanted rows.
    #[serde(skip_serializing_if = "Constants::is_empty")]
    pub(super) indicator: Constants,
    /// Of the response, over those of them that are selected.
    #[serde(skip_serializing_if = "Constants::is_empty")]
    pub(super) response: Constants,
    /// The layout saves this with the indicator.
    #[serde(skip)]
    pub(super) indicator_coding: Option<Coding>,
    /// A selected row, to stand in where a batch has none.
    #[serde(skip)]
    pub(super) selected_row: Option<Table>,
    /// Whether some other batch needs stand-ins, so that all must have them.
    #[serde(skip)]
    pub(super) needs_stand_ins: bool,
}

impl Known {
    pub(super) fn has_no_constants(&self) -> bool {
        self.condition.is_empty() && self.indicator.is_empty() && self.response.is_empty()
    }
}

impl Model {
    /// The weights of a table's rows. A column that cannot hold weights is refused elsewhere.
    pub(crate) fn weights_in<'t>(&self, table: &'t Table) -> Weights<'t> {
        let column = self
            .weight_column()
            .and_then(|name| table.column(name).ok());
        match (
            column.and_then(|own| own.as_numbers()),
            self.spec.weighting(),
        ) {
            (None, _) => Weights::Equal,
            (Some(weights), Weighting::Frequency) => Weights::Frequency(weights),
            (Some(weights), Weighting::Sampling) => Weights::Sampling(weights),
        }
    }
}

impl Parsed<'_> {
    /// Learns the condition's constants from every row of the data.
    pub(super) fn learn_condition(&mut self, table: &Table) -> Result<(), Error> {
        if let Some(filter) = self.filter.as_ref().filter(|_| !self.is_for_part) {
            let rows = Population::Table(self.model.weights_in(table));
            self.known.condition.learn(filter, table, rows)?;
        }
        Ok(())
    }

    /// Learns the constants of the indicator and the response from the wanted rows.
    pub(super) fn learn_outcomes(&mut self, table: &Table) -> Result<(), Error> {
        let model = self.model;
        if self.is_for_part {
            return Ok(());
        }
        if let Some((indicator, _)) = &self.selection {
            let rows = Population::Table(model.weights_in(table));
            self.known.indicator.learn(indicator, table, rows)?;
        }
        let response = self.response().filter(|own| own.as_name().is_none());
        if let Some(response) = response.cloned() {
            let mut names = response.names();
            names.extend(model.weight_column());
            let table = (self.selected(table)?.iter())
                .fold(table.clone().select(&names), |table, keep| {
                    table.filter(keep)
                });
            let rows = Population::Table(model.weights_in(&table));
            self.known.response.learn(&response, &table, rows)?;
        }
        Ok(())
    }
}
