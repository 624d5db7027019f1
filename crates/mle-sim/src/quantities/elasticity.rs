//! Effects in per cent of the quantity for one per cent of a variable.

use mle_data::Table;
use mle_dist::{Expr, Role};
use serde::Serialize;

use super::QuantityError;
use super::scenario::Target;
use super::subject::Subject;
use crate::Error;

/// The contrast of an elasticity.
pub(super) const ELASTICITY: &str = "eyex";

/// How the rows' elasticities are summed up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Elasticity {
    /// Their average, over the rows where the quantity is not zero.
    Average,
    /// That of the quantity's total, such as a market share, when the variable rises in every row.
    Aggregate,
}

impl std::str::FromStr for Elasticity {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        match name {
            "average" => Ok(Self::Average),
            "aggregate" => Ok(Self::Aggregate),
            _ => Err(QuantityError::Malformed {
                text: name.to_owned(),
                expected: "an elasticity is `average` or `aggregate`",
            }),
        }
    }
}

impl Elasticity {
    /// The column of the variable's values.
    pub(super) fn level() -> Role {
        Role::scratch("elasticity", ())
    }

    /// Two functions of a row, whose averages have the elasticity as their ratio. `change` is the
    /// quantity's derivative times the variable.
    pub(super) fn parts<'g>(self, value: Expr<'g>, change: Expr<'g>) -> [Expr<'g>; 2] {
        match self {
            Self::Average => [value.select(change / value, 0.0), value.differs(0.0)],
            Self::Aggregate => [change, value],
        }
    }
}

impl Subject<'_> {
    /// A numeric target's value in each row of a table's sample; 0 for an alternative that is not on offer.
    pub fn levels_of(&self, target: Target<'_>, table: &Table) -> Result<Vec<f64>, Error> {
        let values = table
            .column(target.variable.name())?
            .as_numbers()
            .unwrap_or_default();
        let Some(choosers) = self.measure.fit.layout().choosers(table)? else {
            return Ok(values.to_vec());
        };
        let row = |chooser| match target.alternative {
            Some((alternative, _)) => choosers.row(chooser, alternative),
            None => Some(choosers.first_row(chooser)),
        };
        Ok(Vec::from_iter(
            (0..choosers.len()).map(|own| row(own).map_or(0.0, |row| values[row])),
        ))
    }
}
