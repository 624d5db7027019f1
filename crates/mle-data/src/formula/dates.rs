//! Dates in expressions. They are numbers of days, which must not be mixed up with other numbers.

use mle_expr::Expr;
use mle_expr::syntax::{BinaryOp, Kind, Node};

use super::compute::{Computed, Computer, bare, compare};
use super::{FormulaError, FormulaErrorKind};
use crate::table::WrittenDate;
use crate::{Column, Date, Table};

/// The text of `"2024-02-29"` or of `as.Date("2024-02-29")`.
fn literal(node: Node<'_>) -> Option<&str> {
    let call = node.ungrouped().as_call("as.Date");
    let inner = call.and_then(|call| call.only_argument().ok());
    match inner.unwrap_or(node).ungrouped().kind() {
        Kind::Text(text) => Some(text),
        _ => None,
    }
}

fn date_of(node: Node<'_>, text: &str) -> Computed<Date> {
    let kind = || FormulaErrorKind::NotADate { text: text.into() };
    Date::parse(text).ok_or_else(|| FormulaError::at(node, kind()))
}

/// Whether the node's values are dates. The difference of two dates is a number.
pub(super) fn is_date(table: &Table, node: Node<'_>) -> bool {
    let node = bare(node);
    match node.kind() {
        Kind::Name(name) => (table.columns().iter()).any(|c| c.is_date() && c.name() == name),
        Kind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..) => {
            let (first, links) = node.chain(|op| matches!(op, BinaryOp::Add | BinaryOp::Subtract));
            let dates = |term| i64::from(is_date(table, term) || literal(term).is_some());
            let signed = links.iter().map(|link| match link.op {
                BinaryOp::Add => dates(link.right),
                _ => -dates(link.right),
            });
            dates(first) + signed.sum::<i64>() == 1
        }
        Kind::Call(call) => match call.name() {
            "as.Date" => true,
            "min" | "max" | "pmin" | "pmax" | "mean" | "median" | "floor" | "ifelse" => {
                let skipped = usize::from(call.name() == "ifelse");
                (call.arguments().skip(skipped)).any(|(_, argument)| is_date(table, argument))
            }
            _ => false,
        },
        _ => false,
    }
}

/// Whether a text is a date, or a month such as `Jan 2024`, and so does not sort as text does.
pub(super) fn looks_like_a_date(text: &str) -> bool {
    let as_day = |day| WrittenDate::parse(&format!("{day}{text}")).is_some();
    ["", "1 ", "1-", "1/", "1."].into_iter().any(as_day)
}

/// Refuses a date without quotes, which would be arithmetic, and a date compared with a number.
pub(super) fn check(table: &Table, whole: Node<'_>) -> Computed<()> {
    let syntax = whole.to_syntax();
    let has_dates = table.columns().iter().any(Column::is_date)
        || whole
            .descendants()
            .any(|node| node.as_call("as.Date").is_some());
    for node in whole.descendants() {
        let sides = match node.kind() {
            Kind::Number(_) => {
                let rest = syntax.source_text().get(node.span().start..).unwrap_or("");
                let belongs = |c: &char| c.is_ascii_digit() || matches!(c, '-' | '/');
                let written: String = rest.chars().take_while(belongs).take(11).collect();
                let is_recent = |date: Date| date.days.abs() < 100_000.0;
                let is_a_date = WrittenDate::parse(written.trim_end_matches(['-', '/']))
                    .is_some_and(|own| {
                        let mut readings = crate::DateOrder::ALL
                            .into_iter()
                            .filter_map(|order| own.read(order));
                        !own.has_short_year && readings.any(is_recent)
                    });
                if is_a_date {
                    let advice = "this looks like a date but would be arithmetic; put it in \
                                  quotes, as in \"2024-02-29\"";
                    return Err(FormulaError::misplaced(node, advice));
                }
                continue;
            }
            _ if !has_dates => continue,
            Kind::Binary(op, a, b) if op.is_comparison() => vec![a, b],
            Kind::Binary(BinaryOp::In, x, set) => [vec![x], set.members()?].concat(),
            _ => continue,
        };
        let is_number = |side: &&Node<'_>| literal(**side).is_none() && !is_date(table, **side);
        if let Some(number) = sides.iter().find(is_number)
            && sides.iter().any(|side| is_date(table, *side))
            // A column with a fault is refused for that, later.
            && bare(*number).as_name().is_none_or(|name| table.column(name).is_ok())
        {
            let advice = "a date can only be compared with a date; write one in quotes, as in \
                          \"2024-02-29\", or use as.numeric() for days since 1970";
            return Err(FormulaError::misplaced(*number, advice));
        }
    }
    Ok(())
}

impl<'g> Computer<'_, 'g> {
    /// The node's value, if it is a written date or a comparison with some.
    pub(super) fn dated(&mut self, node: Node<'_>) -> Computed<Option<Expr<'g>>> {
        let table = self.table;
        let is_computed = |side| literal(side).is_none() && is_date(table, side);
        Ok(Some(match node.kind() {
            Kind::Binary(op, a, b) if op.is_comparison() => match (literal(a), literal(b)) {
                (_, Some(text)) if is_computed(a) => {
                    let (values, date) = self.beside(a, b, text)?;
                    compare(op, values, date)
                }
                (Some(text), _) if is_computed(b) => {
                    let (values, date) = self.beside(b, a, text)?;
                    compare(op, date, values)
                }
                _ => return Ok(None),
            },
            Kind::Binary(BinaryOp::In, x, set) if is_computed(x) => {
                let mut found = self.graph.constant(0.0);
                for member in set.members()? {
                    let (values, date) = match literal(member) {
                        Some(text) => self.beside(x, member, text)?,
                        None => (self.expr(x)?, self.expr(member)?),
                    };
                    found = found | values.equals(date);
                }
                found
            }
            Kind::Text(text) => return Ok(Date::parse(text).map(|d| self.graph.constant(d.days))),
            Kind::Call(call) if call.name() == "as.Date" => {
                match (literal(node), call.only_argument()?) {
                    (Some(text), _) => self.graph.constant(date_of(node, text)?.days.floor()),
                    (None, x) => {
                        let values = self.expr(x)?;
                        if !is_date(table, x) {
                            return Err(FormulaError::misplaced(
                                x,
                                "as.Date() takes a date or a time",
                            ));
                        }
                        day_of(values)
                    }
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Values and the date that they are compared with. A day stands for all its hours.
    fn beside(
        &mut self,
        x: Node<'_>,
        written: Node<'_>,
        text: &str,
    ) -> Computed<(Expr<'g>, Expr<'g>)> {
        let (values, date) = (self.expr(x)?, date_of(written, text)?);
        let values = if text.contains(':') {
            values
        } else {
            day_of(values)
        };
        Ok((values, self.graph.constant(date.days)))
    }
}

fn day_of(moments: Expr<'_>) -> Expr<'_> {
    let days = BinaryOp::FloorDivide.apply(moments, moments.graph().constant(1.0));
    days.expect("numbers divide")
}
