//! The value labels that a fit keeps for its tables. Terms and outcomes are still named by their codes.

use std::collections::BTreeMap;

use mle_data::{Column, Recipe, Table, VariableKind};
use mle_expr::Syntax;
use serde::{Deserialize, Serialize};

use crate::Coding;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ValueLabels {
    /// Those of 0 and 1, for each regressor or response that has no other values.
    indicators: BTreeMap<String, [String; 2]>,
    /// That of each outcome, by its name.
    outcomes: BTreeMap<String, String>,
}

fn label(column: &Column, value: f64) -> Option<String> {
    let mut labels = column.value_labels().iter();
    labels
        .find(|own| own.value == value)
        .map(|own| own.label.clone())
}

impl ValueLabels {
    pub(super) fn of<'r>(
        recipes: impl Iterator<Item = &'r Recipe>,
        response: Option<&(Syntax, Coding)>,
        table: &Table,
    ) -> Self {
        let variables = recipes.flat_map(Recipe::variables);
        let numeric = variables.filter(|own| own.kind == VariableKind::Numeric);
        let of_response = response.and_then(|own| own.0.as_name());
        let indicator = |name: &str| {
            let column = table.column(name).ok()?;
            let labels = [label(column, 0.0)?, label(column, 1.0)?];
            let is_binary =
                (column.as_numbers()?.iter()).all(|&x| x == 0.0 || x == 1.0 || x.is_nan());
            (is_binary && labels[0] != labels[1]).then(|| (name.to_owned(), labels))
        };
        let outcomes = || {
            let (column, (names, _)) = (table.column(of_response?).ok()?, response?.1.outcomes()?);
            let named = |name: &String| Some((name.clone(), label(column, name.parse().ok()?)?));
            let all = BTreeMap::from_iter(names.iter().filter_map(named));
            let distinct = std::collections::BTreeSet::from_iter(all.values());
            (distinct.len() == all.len()).then_some(all)
        };
        Self {
            indicators: numeric
                .map(|own| &*own.name)
                .chain(of_response)
                .filter_map(indicator)
                .collect(),
            outcomes: outcomes().unwrap_or_default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl super::Layout {
    /// The data's labels for 0 and 1, if a regressor or the response is a number with no other values.
    pub fn indicator_labels(&self, variable: &str) -> Option<[&str; 2]> {
        let labels = self.value_labels.indicators.get(variable)?;
        Some(labels.each_ref().map(String::as_str))
    }

    /// The data's label for the outcome that is named by this code.
    pub fn outcome_label(&self, outcome: &str) -> Option<&str> {
        self.value_labels.outcomes.get(outcome).map(String::as_str)
    }

    /// A name that is made of outcomes, such as an equation's or the cut point `1|2`, with their labels.
    pub fn with_outcome_labels(&self, name: &str) -> String {
        let parts = name
            .split('|')
            .map(|part| self.outcome_label(part).unwrap_or(part));
        Vec::from_iter(parts).join("|")
    }
}

impl crate::Model {
    /// What is [given](Self::given), for a reader, as in `left = 0`.
    pub fn given_in_words(&self) -> impl Iterator<Item = String> {
        self.columns.iter().map(|(role, given)| {
            let name =
                (role.setting()).map_or_else(|| role.to_string(), |own| own.name().to_owned());
            match given {
                crate::Given::Number(number) => format!("{name} = {number}"),
                crate::Given::Column(column) => format!("{name} = {column}"),
            }
        })
    }
}
