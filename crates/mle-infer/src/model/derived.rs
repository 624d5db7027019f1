//! The columns that a model computes before it chooses its rows: lags, group means, and the
//! expressions that options take in place of columns.

use mle_data::{Deriver, Reach, Table, derived_names};

use super::Model;
use super::parsed::Parsed;
use crate::{Error, Fit, Role, SpecError};

impl Model {
    /// What adds this model's computed columns, such as `lag(x)`, to other data.
    pub fn deriver(&self) -> Deriver<'_> {
        let spec = &self.spec;
        Deriver {
            panel: spec.panel.as_deref(),
            time: spec.time.as_deref(),
            set: None,
            frequencies: None,
            is_partial: true,
        }
    }
}

/// The group means that are still to be taken over the rows of a fit.
pub(super) struct PendingMeans(Vec<String>);

impl Parsed<'_> {
    fn deriver(&self) -> Deriver<'_> {
        let spec = &self.model.spec;
        Deriver {
            set: spec.imputation.as_deref(),
            frequencies: spec.frequency_weights.as_deref(),
            is_partial: self.is_for_part,
            ..self.model.deriver()
        }
    }

    /// The calls such as `lag(x)` in the formulas.
    fn calls(&self) -> impl Iterator<Item = &str> {
        let parts = self.all_parts().map(|part| part.syntax());
        parts.chain(self.outcomes()).flat_map(derived_names)
    }

    /// Every name that may have to be computed.
    pub(super) fn computed_columns(&self) -> impl Iterator<Item = &str> {
        let of_filter = self.filter.iter().flat_map(derived_names);
        let of_options = self.option_columns().chain(self.model.spec.fpc.as_deref());
        self.calls().chain(of_filter).chain(of_options)
    }

    /// The columns from which they are computed.
    pub(super) fn inputs(&self) -> Vec<String> {
        self.deriver().inputs(self.computed_columns())
    }

    /// The columns that only arrange the rows or are computed, for which `.` does not stand.
    pub(super) fn arranging_columns(&self) -> impl Iterator<Item = &str> {
        let spec = &self.model.spec;
        let columns = [&spec.panel, &spec.time, &spec.fpc, &spec.imputation];
        (columns.into_iter().flat_map(Option::as_deref)).chain(self.computed_columns())
    }

    /// What they take from other rows.
    pub(super) fn reach(&self) -> Reach {
        Reach::of(self.computed_columns())
    }

    /// Refuses an order of the rows that nothing uses.
    pub(super) fn check_time(&self) -> Result<(), SpecError> {
        let spec = &self.model.spec;
        match (spec.panel.is_some() || spec.time.is_some()) && !self.reach().periods {
            true => Err(SpecError::IdleTime),
            false => Ok(()),
        }
    }

    /// The table with the computed columns, over all its rows.
    pub(super) fn with_computed(&self, table: Table) -> Result<Table, Error> {
        Ok(self.deriver().add(table, self.computed_columns())?)
    }

    /// The group means in the formulas that the table does not have of its own.
    pub(super) fn pending_means(&self, table: &Table) -> PendingMeans {
        let is_mean = |name: &&str| name.starts_with("ave(") && table.categories(name).is_err();
        PendingMeans(self.calls().filter(is_mean).map(str::to_owned).collect())
    }
}

impl PendingMeans {
    /// The columns of a table that they are taken from.
    pub(super) fn inputs(&self, parsed: &Parsed<'_>, table: &Table) -> Table {
        let mut inputs = parsed.deriver().inputs(self.0.iter().map(String::as_str));
        inputs.retain(|name| !self.0.contains(name));
        table.clone().select(&inputs)
    }

    /// Takes them again over the rows that are left of the `whole` table. Only then does a model
    /// with group means give the within estimates.
    pub(super) fn take(
        &self,
        parsed: &Parsed<'_>,
        whole: Table,
        rows: Table,
    ) -> Result<Table, Error> {
        if self.0.is_empty() {
            return Ok(rows);
        }
        let (keep, names) = (whole.marks_of(&rows), self.0.iter().map(String::as_str));
        let means = parsed.deriver().add(whole.filter(&keep), names.clone())?;
        (names.into_iter()).try_fold(rows, |rows, name| {
            Ok(rows.with_column(means.column(name)?.clone()))
        })
    }
}

impl Fit {
    /// The response in any table's rows, as the model codes it, unless it has none. A count of
    /// successes is given as a share of its trials.
    pub fn response_in(&self, table: &Table) -> Result<Option<Vec<f64>>, Error> {
        let column = |role| self.layout.column(&role, &self.model, table);
        let (response, trials) = (column(Role::Response)?, column(Role::Trials)?);
        let trials = |row| trials.as_ref().map_or(1.0, |own| own.at(row));
        Ok(response.map(|own| {
            (0..table.rows())
                .map(|row| own.at(row) / trials(row))
                .collect()
        }))
    }
}
