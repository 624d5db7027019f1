//! What `factor()` and its kin ask for.

use std::borrow::Cow;

use mle_expr::syntax::{Kind, Node, Syntax};

use super::compute::{Computer, bare, categories, column_name};
use super::levels::{LevelFinder, codes_for, levels_in};
use super::transform::Scrutiny;
use super::{FormulaError, FormulaErrorKind, Level, MAX_LEVELS};
use crate::{Column, Factor, Table, Values};

/// `factor(x, levels = c(...), ref = "b")`, `as.factor(x)` or `relevel(x, ref = "b")`. A call
/// of `cut()` or `interaction()` is its own `values`.
#[derive(Clone, Copy)]
pub(super) struct FactorCall<'n> {
    whole: Node<'n>,
    pub values: Node<'n>,
    order: Option<Node<'n>>,
    reference: Option<Node<'n>>,
    /// Whether the reference is that of `relevel()`, where R takes a number as a position.
    is_relevelled: bool,
}

/// The columns that an expression uses as categories: in `factor()`, or beside a code in quotes.
pub fn category_columns(syntax: &Syntax) -> Vec<&str> {
    let is_code =
        |node: Node<'_>| matches!(node.kind(), Kind::Text(text) if text.parse::<f64>().is_ok());
    let names = syntax
        .root()
        .descendants()
        .filter_map(|node| match node.kind() {
            Kind::Call(_) => bare(FactorCall::of(node).ok()??.values).as_name(),
            Kind::Binary(_, a, b)
                if is_code(b) || b.members().is_ok_and(|set| set.into_iter().any(is_code)) =>
            {
                a.as_name()
            }
            Kind::Binary(_, a, b) if is_code(a) => b.as_name(),
            _ => None,
        });
    names.chain(crossed_columns(syntax.root())).collect()
}

/// The columns that are factors of an `interaction()`.
pub(super) fn crossed_columns(node: Node<'_>) -> impl Iterator<Item = &str> {
    let calls = node
        .descendants()
        .filter_map(|node| node.as_call("interaction"));
    let factors = calls.flat_map(|call| call.arguments().filter(|(name, _)| name.is_none()));
    factors.filter_map(|(_, factor)| {
        let call = FactorCall::of(factor).ok().flatten();
        bare(call.map_or(factor, |call| call.values)).as_name()
    })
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
            "cut" | "interaction" => return Ok(Some(FactorCall::implied(whole))),
            _ => return Ok(None),
        };
        let inner = FactorCall::of(values)?.unwrap_or(FactorCall::implied(values));
        Ok(Some(FactorCall {
            whole,
            values: inner.values,
            order: order.or(inner.order),
            reference: reference.or(inner.reference.filter(|_| order.is_none())),
            is_relevelled: call.name() == "relevel" || reference.is_none() && inner.is_relevelled,
        }))
    }

    /// The factor that a text or logical term is without being asked.
    pub fn implied(node: Node<'n>) -> FactorCall<'n> {
        FactorCall {
            whole: node,
            values: node,
            order: None,
            reference: None,
            is_relevelled: false,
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
    pub fn levels(self, column: &Column, scrutiny: Scrutiny) -> Result<Vec<Level>, FormulaError> {
        self.arrange(levels_in(column), column, scrutiny)
    }

    /// Puts the levels that were `found` in `column` in the order that the call asks for.
    pub fn arrange(
        self,
        found: Option<Vec<Level>>,
        column: &Column,
        scrutiny: Scrutiny,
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
            let (found, is_strict) = (finder.find(&wanted), scrutiny == Scrutiny::Strict);
            if let Some(number) = reference
                .as_number()
                .filter(|_| self.is_relevelled && is_strict)
                && let Some(at) = found.filter(|&at| (at + 1) as f64 != number)
            {
                let level = levels[at].name.clone();
                return Err(FormulaError::at(
                    reference,
                    FormulaErrorKind::ReferenceByNumber { level },
                ));
            }
            let Some(at) = found else {
                if !is_strict {
                    return Ok(levels);
                }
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
        self.to_column_by(computer, computer.memory.scrutiny())
    }

    /// Whether its values are those of `cut()` or `interaction()`, which are no numbers.
    pub fn is_made(self) -> bool {
        ["cut", "interaction"]
            .iter()
            .any(|name| bare(self.values).as_call(name).is_some())
    }

    pub fn to_column_by(
        self,
        computer: &mut Computer<'_, '_>,
        scrutiny: Scrutiny,
    ) -> Result<Column, FormulaError> {
        let column = self.column(computer)?;
        if self.is_made() && self.order.is_none() && self.reference.is_none() {
            return Ok(column.into_owned());
        }
        let levels = self.levels(&column, scrutiny)?;
        let (table, same) = (computer.table, |at| at);
        let factor = Factor {
            codes: codes_for(table, self.whole, &column, &levels, same, Factor::MISSING)?,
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
