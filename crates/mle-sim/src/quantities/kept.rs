//! The columns that are shown beside predictions: the data's own, the response and the residual.

use mle_data::{Column, Level, Table};
use mle_dist::Role;
use mle_expr::Syntax;
use mle_infer::Fit;

use super::{QuantityError, Value};
use crate::Error;

/// The response as the model codes it, unless the data have a column of this name.
const RESPONSE: &str = "response";
/// That less the prediction.
const RESIDUAL: &str = "residual";

/// A column that is shown beside the predictions.
#[derive(Clone, Debug)]
pub(super) enum Kept {
    /// One of the data, or an expression in them.
    Own(Column),
    /// The response in each row, on the scale of its expected value.
    Response(Vec<f64>),
    /// The same, from which the prediction is still to be taken.
    Residual(Vec<f64>),
}

/// The columns of the data that are needed to keep these names.
pub(super) fn inputs<'n>(fit: &'n Fit, names: &'n [String]) -> Vec<&'n str> {
    let needs_response = names
        .iter()
        .any(|name| [RESPONSE, RESIDUAL].contains(&&**name));
    let response = fit.layout().response().filter(|_| needs_response);
    let of_response = response.into_iter().flat_map(|(syntax, _)| syntax.names());
    names
        .iter()
        .map(String::as_str)
        .chain(of_response)
        .collect()
}

/// Those of these names that are only shown, so that codes such as `01` and `1` can stay apart.
/// The others are among the `used` columns, or in an expression that is kept.
pub(super) fn codes<'n>(names: &'n [String], used: &[&str]) -> Vec<&'n str> {
    let is_in_expression = |name: &str| {
        let others = names.iter().filter(|own| *own != name);
        let mut written = others.filter_map(|own| Syntax::parse(own).ok());
        written.any(|own| own.names().contains(&name))
    };
    let all = names.iter().map(String::as_str);
    all.filter(|name| !used.contains(name) && !is_in_expression(name))
        .collect()
}

impl Kept {
    /// `is_expected` says whether the predictions are of the expected value.
    pub fn of(fit: &Fit, table: &Table, name: &str, is_expected: bool) -> Result<Self, Error> {
        if table.header().iter().any(|own| own == name) || ![RESPONSE, RESIDUAL].contains(&name) {
            return Ok(Self::Own(table.categories(name)?.clone()));
        }
        let has = |role| fit.model().given().iter().any(|own| own.0 == role);
        let response = fit.response_in(table)?.ok_or(QuantityError::NoResponse)?;
        match name {
            RESPONSE => Ok(Self::Response(response)),
            _ if !is_expected
                || has(Role::Event)
                || has(Role::Upper)
                || fit.model().spec().selection.is_some() =>
            {
                Err(QuantityError::NoResidual.into())
            }
            _ => Ok(Self::Residual(response)),
        }
    }

    /// Its value beside the `estimate` for a row. Where a row has a prediction for each outcome,
    /// the response is 1 for the outcome that it had, and otherwise 0.
    pub fn value(
        &self,
        row: usize,
        outcome: Option<usize>,
        estimate: Option<f64>,
    ) -> Option<Value> {
        let observed = |all: &[f64]| {
            super::finite(all[row]).map(|y| outcome.map_or(y, |own| f64::from(y == own as f64)))
        };
        match self {
            Self::Own(column) if column.is_missing(row) => None,
            Self::Own(column) => Some(match column.as_numbers() {
                Some(numbers) if column.value_labels().is_empty() && !column.is_date() => {
                    Value::Number(numbers[row])
                }
                _ => Value::from(&Level::at(column, row)),
            }),
            Self::Response(all) => observed(all).map(Value::Number),
            Self::Residual(all) => Some(Value::Number(observed(all)? - estimate?)),
        }
    }
}
