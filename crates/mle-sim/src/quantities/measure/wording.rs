//! A quantity in words: its label, and what a model offers in place of an unknown one.

use mle_data::Table;
use mle_dist::{ResponseKind, Role, Row};
use mle_expr::syntax::SyntaxErrorKind;
use mle_infer::Coding;

use super::Measure;
use crate::quantities::columns::label_of;
use crate::quantities::error::listed;
use crate::quantities::scope::{Distribution, EXPECTED, predictor_names};
use crate::{Error, QuantityError};

impl Measure<'_> {
    /// The quantity's label in tables and figures.
    pub(super) fn describe(&self, row: &Row<'_>, table: &Table) -> String {
        let name = self.written.as_name();
        let quantities = self.family.quantities(row);
        if let Some(quantity) = quantities.iter().find(|own| Some(own.name) == name) {
            let mut letters = quantity.meaning.chars();
            return letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters)
                .collect();
        }
        if let Some(equation) = self.equations.iter().find(|own| Some(&*own.name) == name) {
            return format!("Linear predictor of {}", equation.name);
        }
        let Some((response, coding)) = self.fit.layout().response() else {
            return self.written.to_string();
        };
        let response = response
            .as_name()
            .map_or_else(|| response.to_string(), |name| label_of(table, name));
        match (coding, self.family.response()) {
            _ if self.called().is_some() || name == Some("median") => {
                format!("{} of {response}", self.written)
            }
            _ if !self.is_expected() => self.written.to_string(),
            _ if self.family.is_partial() => "Hazard ratio".to_owned(),
            _ if self.outcome_is_category() => format!("Pr({response})"),
            _ if row.shape().has(&Role::Trials) => format!("Probability per trial of {response}"),
            (Coding::Binary { success, .. }, _) => format!("Pr({response} = {success})"),
            (_, ResponseKind::Binary) => format!("Pr({response} = 1)"),
            _ if self.family.roles().contains(&Role::Selected) => {
                format!("Expected {response} before selection")
            }
            _ if self.family.roles().contains(&Role::Event) => {
                format!("Expected {response} without censoring")
            }
            _ => format!("Expected {response}"),
        }
    }

    /// Turns an unknown name into a list of what the model offers.
    pub(super) fn explain(&self, error: Error, row: &Row<'_>) -> Error {
        let Error::Infer(mle_infer::Error::Syntax(fault)) = &error else {
            return error;
        };
        let SyntaxErrorKind::UnknownName { name, .. } = &fault.kind else {
            return error;
        };
        let has_mean =
            self.family.mean(row).is_some() || self.distribution == Distribution::Categories;
        let mut offers = Vec::from_iter(has_mean.then(|| EXPECTED.to_owned()));
        let named = self.family.quantities(row).into_iter();
        offers.extend(named.map(|own| format!("{} ({})", own.name, own.meaning)));
        offers.extend(
            match (self.distribution, self.family.response()) {
                _ if self.family.is_partial() => Some("survival(t), cdf(t), cumulative_hazard(t)"),
                _ if self.family.roles().contains(&Role::Event) => {
                    Some("survival(t), cdf(t), hazard(t), cumulative_hazard(t), quantile(p)")
                }
                (Distribution::Unknown, _) => None,
                (_, ResponseKind::Ordered) => {
                    Some(r#"prob("level"), cdf("level"), survival("level")"#)
                }
                (Distribution::Categories, _) => Some(r#"prob("level")"#),
                (Distribution::Counts, _) => Some("prob(k), cdf(k), survival(k), quantile(p)"),
                (Distribution::Continuous, _) => Some("cdf(y), survival(y), quantile(p)"),
            }
            .map(str::to_owned),
        );
        let mut predictors = predictor_names(&self.equations, 1);
        predictors.dedup();
        offers.push(format!(
            "any expression over columns and the equations {}",
            listed(predictors.iter().map(|(name, _)| name))
        ));
        let offers = format!("{} offers {}", self.family.name(), offers.join("; "));
        match name.as_str() {
            EXPECTED => QuantityError::NoExpectedValue { offers },
            _ => QuantityError::UnknownQuantity {
                name: name.clone(),
                offers,
            },
        }
        .into()
    }
}
