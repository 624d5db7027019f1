//! `interaction(a, b)`: one factor with a level for each combination that occurs.

use mle_expr::syntax::{Call, Kind, Node};
use rustc_hash::FxHashSet;

use super::compute::{Computed, Computer};
use super::factor::FactorCall;
use super::transform::Scrutiny;
use super::{FormulaError, Level};
use crate::{Column, Factor, Partition, Values};

/// The factors, and the text between their levels.
pub(super) fn arguments(call: Call<'_>) -> Computed<(Vec<Node<'_>>, &str)> {
    let (mut factors, mut separator) = (Vec::new(), ".");
    for (name, value) in call.arguments() {
        match (name, value.kind()) {
            (None, _) => factors.push(value),
            (Some("sep"), Kind::Text(text)) => separator = text,
            // Combinations that do not occur never have a level.
            (Some("drop"), _) => {}
            _ => return Err(FormulaError::misplaced(value, USAGE)),
        }
    }
    match factors.len() {
        2.. => Ok((factors, separator)),
        _ => Err(FormulaError::misplaced(call.node(), USAGE)),
    }
}

const USAGE: &str = "write interaction(a, b) with two or more columns, and perhaps sep = \"_\"";

impl Computer<'_, '_> {
    /// As in R, the first factor varies fastest.
    pub(super) fn interaction(&mut self, call: Call<'_>) -> Computed<Column> {
        let (factors, separator) = arguments(call)?;
        let mut columns = Vec::new();
        for node in factors {
            columns.push(match FactorCall::of(node)? {
                Some(factor) => factor.to_column_by(self, Scrutiny::Lenient)?,
                None => FactorCall::implied(node).column(self)?.into_owned(),
            });
        }
        let cells = Partition::of(columns.iter().rev());
        let name = |&row: &usize| {
            let levels = columns.iter().map(|column| Level::at(column, row).name);
            Vec::from_iter(levels).join(separator)
        };
        let levels: Vec<_> = cells.first_rows().iter().map(name).collect();
        if FxHashSet::from_iter(&levels).len() < levels.len() {
            let advice =
                "two combinations would have one name; choose another `sep`, as in sep = \"|\"";
            return Err(FormulaError::misplaced(call.node(), advice));
        }
        let (codes, levels) = (cells.codes().to_vec().into(), levels.into());
        Ok(Column::new(
            call.node().to_string(),
            Values::Text(Factor { codes, levels }),
        ))
    }
}
