//! What `factor()` and its kin ask for.

use std::borrow::Cow;

use mle_expr::syntax::{Kind, Node};

use super::compute::{Computer, bare, categories, column_name};
use super::levels::{LevelFinder, codes_for, levels_in};
use super::{FormulaError, FormulaErrorKind, Level, MAX_LEVELS};
use crate::{Column, Factor, Table, Values};

/// `factor(x, levels = c(...), ref = "b")`, `as.factor(x)` or `relevel(x, ref = "b")`.
#[derive(Clone, Copy)]
pub(super) struct FactorCall<'n> {
    whole: Node<'n>,
    pub values: Node<'n>,
    order: Option<Node<'n>>,
    reference: Option<Node<'n>>,
}

impl<'n> FactorCall<'n> {
    pub fn of(whole: Node<'n>) -> Result<Option<FactorCall<'n>>, FormulaError> {
        let Kind::Call(call) = bare(whole).kind() else {
            return Ok(None);
        };
        let ([values], [order, reference]) = match call.name() {
            "factor" | "as.factor" => call.bind(["x"], ["levels", "ref"])?,
            "relevel" => call
                .bind(["x", "ref"], [])
                .map(|([x, r], [])| ([x], [None, Some(r)]))?,
            _ => return Ok(None),
        };
        let inner = FactorCall::of(values)?.unwrap_or(FactorCall::implied(values));
        Ok(Some(FactorCall {
            whole,
            values: inner.values,
            order: order.or(inner.order),
            reference: reference.or(inner.reference.filter(|_| order.is_none())),
        }))
    }

    /// The factor that a text or logical term is without being asked.
    pub fn implied(node: Node<'n>) -> FactorCall<'n> {
        FactorCall {
            whole: node,
            values: node,
            order: None,
            reference: None,
        }
    }

    /// The column whose values are the levels.
    pub fn column<'a>(
        self,
        computer: &mut Computer<'a, '_>,
    ) -> Result<Cow<'a, Column>, FormulaError> {
        let table = computer.table;
        if let Some(name) = column_name(table, self.values) {
            let column = categories(table, self.values, name)?;
            check_not_infinite(table, column, self.values)?;
            return Ok(Cow::Borrowed(column));
        }
        computer.column(self.values).map(Cow::Owned)
    }

    /// The levels that occur in `column`, with the base first.
    pub fn levels(self, column: &Column) -> Result<Vec<Level>, FormulaError> {
        self.arrange(levels_in(column), column)
    }

    /// Puts the levels that were `found` in `column` in the order that the call asks for.
    pub fn arrange(
        self,
        found: Option<Vec<Level>>,
        column: &Column,
    ) -> Result<Vec<Level>, FormulaError> {
        let Some(mut levels) = found.filter(|levels| levels.len() <= MAX_LEVELS) else {
            let term = self.whole.to_string();
            return Err(FormulaError::at(
                self.whole,
                FormulaErrorKind::TooManyLevels { term },
            ));
        };
        if let Some(order) = self.order {
            let finder = LevelFinder::new(&levels);
            let mut ranks = vec![None; levels.len()];
            for (rank, member) in order.members()?.into_iter().enumerate() {
                if let Some(at) = finder.find(&written_level(member)?) {
                    ranks[at].get_or_insert(rank);
                }
            }
            let mut ranked: Vec<_> = ranks.into_iter().zip(levels).collect();
            ranked.sort_by_key(|(rank, _)| *rank);
            if let Some((None, level)) = ranked.first() {
                let level = level.name.clone();
                return Err(FormulaError::at(
                    order,
                    FormulaErrorKind::UnlistedLevel { level },
                ));
            }
            levels = ranked.into_iter().map(|(_, level)| level).collect();
        }
        if let Some(reference) = self.reference {
            let (finder, wanted) = (LevelFinder::new(&levels), written_level(reference)?);
            let Some(at) = finder.find(&wanted) else {
                let kind = FormulaErrorKind::UnknownLevel {
                    column: column.name().into(),
                    hint: finder.hint(&wanted),
                    level: wanted.name,
                };
                return Err(FormulaError::at(reference, kind));
            };
            levels[..=at].rotate_right(1);
        }
        Ok(levels)
    }

    /// The factor as a column of text whose levels are in the factor's order.
    pub fn to_column(self, computer: &mut Computer<'_, '_>) -> Result<Column, FormulaError> {
        let column = self.column(computer)?;
        let levels = self.levels(&column)?;
        let (table, same) = (computer.table, |at| at);
        let factor = Factor {
            codes: codes_for(table, self.whole, &column, &levels, same, Factor::MISSING)?.into(),
            levels: Vec::from_iter(levels.into_iter().map(|level| level.name)).into(),
        };
        Ok(Column::new(self.whole.to_string(), Values::Text(factor)))
    }
}

/// A level as a formula gives it.
fn written_level(node: Node<'_>) -> Result<Level, FormulaError> {
    match (node.ungrouped().kind(), node.as_number()) {
        (Kind::Text(text), _) => Ok(Level::text(text)),
        (Kind::Logical(value), _) => Ok(Level::logical(value)),
        (_, Some(value)) => Ok(Level::unlabelled(value)),
        _ => Err(FormulaError::misplaced(
            node,
            "a level is a number or a text in quotes",
        )),
    }
}

pub(super) fn check_not_infinite(
    table: &Table,
    column: &Column,
    node: Node<'_>,
) -> Result<(), FormulaError> {
    column.first_infinite().map_or(Ok(()), |row| {
        let (column, place) = (column.name().into(), table.place(row));
        Err(FormulaError::at(
            node,
            FormulaErrorKind::Infinite { column, place },
        ))
    })
}
