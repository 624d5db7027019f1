//! The likelihood of long data, with a row for each chooser.

use std::sync::Arc;

use mle_data::{Recipe, Table};
use mle_dist::{Builder, Family, Likelihood, Role};

use super::Choosers;
use super::choosers::ABSENT;
use crate::model::layout::{columns, design};
use crate::model::rows::numbers;
use crate::{Error, Layout, Model};

impl Choosers {
    /// Starts a likelihood with the regressors and the choice sets, or with the regressors'
    /// derivatives `by` a variable. Those are not measured from the base, so that each stays with
    /// its own alternative.
    pub(crate) fn regressors(
        &self,
        layout: &Layout,
        family: &Arc<dyn Family>,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Builder<'static>, Error> {
        self.regressors_from(
            by.is_none().then_some(layout.shape().base),
            layout,
            family,
            table,
            by,
        )
    }

    /// The same, with the attributes measured from those of a `base` if one is given.
    fn regressors_from(
        &self,
        base: Option<usize>,
        layout: &Layout,
        family: &Arc<dyn Family>,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Builder<'static>, Error> {
        let mut builder = Likelihood::of(Arc::clone(family)).rows(self.len());
        let of_choosers = |recipe: &Recipe| {
            let variables = recipe.variables().iter();
            let names: Vec<_> = variables.map(|variable| variable.name.as_str()).collect();
            Ok(design(
                recipe.names(),
                columns(recipe, &self.table(table, &names)?, by)?,
            ))
        };
        for (part, recipe) in layout.recipes().take(layout.parts()).enumerate() {
            builder = if part == 0 {
                let long = columns(recipe, table, by)?;
                builder.attributes(self.attribute_designs(base, recipe.names(), &long))
            } else {
                builder.regressors(of_choosers(recipe)?)
            };
        }
        if self.rows.iter().any(|rows| rows.contains(&ABSENT)) {
            for (alternative, rows) in self.rows.iter().enumerate() {
                let available: Vec<_> = rows.iter().map(|&row| f64::from(row != ABSENT)).collect();
                builder = builder.column(Role::Available(alternative), available);
            }
        }
        layout.completed(builder, of_choosers)
    }

    pub(in crate::model) fn likelihood(
        &self,
        model: &Model,
        layout: &Layout,
        family: &Arc<dyn Family>,
        table: &Table,
    ) -> Result<Likelihood<'static>, Error> {
        let choices = layout.response().map(|(response, coding)| {
            self.choices(
                table,
                response,
                &coding.apply(response, &layout.known.response, table)?,
            )
        });
        let choices = choices.transpose()?;
        let builder = self.regressors(layout, family, table, None)?;
        let mut builder = choices.into_iter().fold(builder, Builder::response);
        if let Some((role, _)) = model.columns.first() {
            return Err(mle_dist::Error::UnusedRole {
                family: family.name().to_owned(),
                role: role.clone(),
            }
            .into());
        }
        if let Some(name) = model.weight_column() {
            let choosers = self.table(table, &[name])?;
            builder = builder
                .weights(numbers(choosers.column(name)?, "weights are numbers")?.into_parts());
        }
        Ok(builder.build_from_finite()?)
    }
}

impl crate::Fit {
    /// As [`sample`](Self::sample), with each alternative's attributes as they are and not as
    /// differences from the base's. There is none unless this is a choice model without groups.
    pub fn sample_of_levels(
        &self,
        table: &Table,
    ) -> Result<Option<mle_dist::Sample<'static>>, Error> {
        let is_plain = self.random.is_none() && self.absorbed.is_none();
        let Some(choosers) = self.layout.choosers(table)?.filter(|_| is_plain) else {
            return Ok(None);
        };
        let family = self.family()?;
        let sample = choosers
            .regressors_from(None, &self.layout, &family, table, None)?
            .sample()?;
        Ok(Some(self.limiting_sample(&*family, sample)?))
    }
}
