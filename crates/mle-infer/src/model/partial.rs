//! Responses that are only partly seen: open intervals, selected samples and truncated ones.

use std::sync::Arc;

use mle_data::{Buffer, Column, Factor, Table, Values};
use mle_dist::{Data, Family, Likelihood, ResponseKind, Role};
use mle_expr::Graph;

use super::layout::given_column;
use super::parsed::{Parsed, Stochastic};
use super::rows::numbers;
use super::{Coding, Dropped, Given};
use crate::{Error, ModelError};

impl Parsed<'_> {
    fn family_and_response(&self) -> Option<(&Arc<dyn Family>, &mle_expr::Syntax)> {
        match &self.stochastic {
            Stochastic::Family { family, response } => Some((family, response.as_ref()?)),
            Stochastic::Custom { .. } => None,
        }
    }

    /// The columns of the data behind a role.
    fn names_behind(&self, role: &Role) -> Vec<&str> {
        let given = self.model.columns.iter().find(|(given, _)| given == role);
        match (role, given, self.family_and_response()) {
            (_, Some((_, Given::Column(name))), _) => vec![name],
            (Role::Response, _, Some((_, response))) => response.names(),
            _ => Vec::new(),
        }
    }

    fn bounds(&self) -> Option<[Role; 2]> {
        self.family_and_response()?.0.bounds()
    }

    /// Those of the `used` columns whose missing values need not cost a row. `regressors` has the
    /// variables of each part of the formulas, the selection's last.
    pub(super) fn may_be_missing<'n>(
        &self,
        used: &[&'n str],
        regressors: &[Vec<&str>],
    ) -> Vec<&'n str> {
        let model = self.model;
        let mut needed: Vec<_> = model
            .weight_column()
            .into_iter()
            .chain(self.cluster_names())
            .chain(
                [&model.spec.strata, &model.spec.psu]
                    .into_iter()
                    .flat_map(Option::as_deref),
            )
            .collect();
        let spared: Vec<_> = match (self.indicator(), self.bounds()) {
            (Some(indicator), _) => {
                needed.extend(indicator.names());
                needed.extend(regressors[self.parts.len()..].iter().flatten());
                used.to_vec()
            }
            (None, Some(bounds)) => {
                needed.extend(regressors.iter().flatten());
                bounds
                    .iter()
                    .flat_map(|role| self.names_behind(role))
                    .collect()
            }
            (None, None) => Vec::new(),
        };
        used.iter()
            .copied()
            .filter(|name| spared.contains(name) && !needed.contains(name))
            .collect()
    }

    /// Whether each row is selected, if the model has a selection equation.
    pub(super) fn selected(&self, table: &Table) -> Result<Option<Vec<bool>>, Error> {
        let Some(indicator) = self.indicator() else {
            return Ok(None);
        };
        let constants = &self.known.indicator;
        let coding = match &self.known.indicator_coding {
            Some(coding) => coding.clone(),
            None => Coding::learn(
                ResponseKind::Binary,
                indicator,
                constants,
                self.model,
                table,
            )?,
        };
        let values = coding.apply(indicator, constants, table)?;
        if !self.is_for_part && values.iter().all(|&value| value == values[0]) {
            return Err(ModelError::NoSelection {
                column: indicator.to_string(),
            }
            .into());
        }
        Ok(Some(values.iter().map(|&value| value != 0.0).collect()))
    }

    /// The columns of an interval's bounds, in which an open end is infinite.
    pub(super) fn bound_columns(&self, table: &Table) -> Result<Vec<(Role, Data<'static>)>, Error> {
        let ends = self
            .bounds()
            .into_iter()
            .flatten()
            .zip([f64::NEG_INFINITY, f64::INFINITY]);
        let mut columns = Vec::new();
        for (role, open) in ends {
            let column = match (
                &role,
                self.family_and_response(),
                &self.names_behind(&role)[..],
            ) {
                (Role::Response, Some((_, response)), _) => {
                    self.known.response.evaluate(response, table)?
                }
                (_, _, [name]) => table.column(name)?.clone(),
                _ => continue,
            };
            let values = numbers(&column, "a bound is a number")?;
            let filled: Buffer = values
                .iter()
                .map(|&value| if value.is_nan() { open } else { value })
                .collect();
            columns.push((role, filled.into_parts().into()));
        }
        Ok(columns)
    }

    /// Whether the model could have produced each row, if its sample is truncated.
    fn observable(&self, table: &Table) -> Result<Option<Vec<bool>>, Error> {
        let Some((family, response)) = self.family_and_response() else {
            return Ok(None);
        };
        let (graph, mut shape) = (Graph::new(), mle_dist::Shape::default());
        shape.roles = family.roles();
        let predictors = family.equations(&shape).len();
        if family
            .observable(&mle_dist::Row::new(&graph, &shape, predictors))
            .is_none()
        {
            return Ok(None);
        }
        let mut builder = Likelihood::of(Arc::clone(family)).response(
            Coding::Numeric
                .apply(response, &self.known.response, table)?
                .into_parts(),
        );
        for (role, given) in &self.model.columns {
            builder = builder.column(role.clone(), given_column(role, given, table)?);
        }
        let sample = builder.sample()?;
        let truths = family
            .observable(&sample.row(&graph))
            .map(|condition| sample.evaluate(&[condition], &[]));
        Ok(truths.map(|truths| truths[0].iter().map(|&truth| truth != 0.0).collect()))
    }

    /// Drops the rows that cannot do without the `optional` columns that they lack, and those past
    /// a limit of truncation.
    pub(super) fn keep_observed(
        &self,
        table: Table,
        optional: &[String],
        dropped: &mut Dropped,
    ) -> Result<Table, Error> {
        let gaps = optional
            .iter()
            .map(|name| Ok((name, gaps(table.categories(name)?))));
        let mut gaps = gaps.collect::<Result<Vec<_>, Error>>()?;
        gaps.retain(|(_, gaps)| !gaps.is_empty());
        let mut keep = match (self.observable(&table)?, &gaps[..]) {
            (Some(observable), _) => observable,
            (None, []) => return Ok(table),
            (None, _) => vec![true; table.rows()],
        };
        dropped.truncated = keep.iter().filter(|&&kept| !kept).count();

        let (selected, bounds) = (self.selected(&table)?, self.bound_columns(&table)?);
        let is_needed = |row: usize| match &selected {
            Some(selected) => selected[row],
            None => bounds.iter().all(|(_, bound)| bound.at(row).is_infinite()),
        };
        for (name, gaps) in gaps {
            let lost = gaps.into_iter().filter(|&row| is_needed(row));
            let count = lost.inspect(|&row| keep[row] = false).count();
            dropped
                .missing
                .extend((count > 0).then(|| (name.to_owned(), count)));
        }
        dropped.rows += keep.iter().filter(|&&kept| !kept).count();
        if !keep.contains(&true) {
            return Err(ModelError::NoRows(dropped.clone().into()).into());
        }
        Ok(table.filter(&keep))
    }
}

/// The rows in which a column is missing.
fn gaps(column: &Column) -> Vec<usize> {
    let rows = if column.missing() > 0 {
        0..column.len()
    } else {
        0..0
    };
    match column.values() {
        Values::Numbers(values) | Values::Logical(values) => {
            rows.filter(|&row| values[row].is_nan()).collect()
        }
        Values::Text(factor) => rows
            .filter(|&row| factor.codes[row] == Factor::MISSING)
            .collect(),
    }
}

/// The table with the `named` columns of its unselected rows copied from a selected one, which is
/// `spare` if it has none. Whatever those rows held, every transform and level is then one that the
/// selected rows have.
pub(super) fn with_stand_ins<'n>(
    table: &Table,
    named: impl IntoIterator<Item = &'n str>,
    selected: &[bool],
    spare: Option<&Table>,
) -> Table {
    /// `donors` are the values themselves, or the spare one.
    fn filled<T: Copy + Default>(donors: &[T], selected: &[bool]) -> Buffer<T> {
        let stand_in = selected.iter().position(|&selected| selected).unwrap_or(0);
        let rows = selected.iter().enumerate();
        rows.map(|(row, &selected)| donors[if selected { row } else { stand_in }])
            .collect()
    }
    let donors = spare.filter(|_| !selected.contains(&true)).unwrap_or(table);
    // A column that is unfit for use stays as it is, to be refused when it is read.
    let columns = named
        .into_iter()
        .filter_map(|name| donors.categories(name).ok());
    columns.fold(table.clone(), |result, column| {
        result.with_column(column.with_values(match column.values() {
            Values::Numbers(values) => Values::Numbers(filled(values, selected)),
            Values::Logical(values) => Values::Logical(filled(values, selected)),
            Values::Text(factor) => Values::Text(Factor {
                codes: filled(&factor.codes, selected),
                ..factor.clone()
            }),
        }))
    })
}
