//! Comparisons with text. Texts become their ranks, and the rest is a comparison of numbers.

use mle_expr::Expr;
use mle_expr::syntax::{BinaryOp, Kind, Node};

use super::compute::{Computer, bare, categories, compare, numbers_of};
use super::error::level_hint;
use super::factor::FactorCall;
use super::transform::{Lesson, Scrutiny};
use super::{FormulaError, FormulaErrorKind, dates};
use crate::{Buffer, Column, ColumnError, ColumnProblem, Factor, Table, Values};

/// A truth that depends on text.
pub(super) enum TextTest<'n> {
    /// A column against a quoted text, which `flipped` says was on the left.
    Literal {
        op: BinaryOp,
        column: Node<'n>,
        text: Node<'n>,
        flipped: bool,
    },
    /// Two columns of text.
    Columns(BinaryOp, Node<'n>, Node<'n>),
    /// `column %in% c("a", "b")`
    Among(Node<'n>, Vec<Node<'n>>),
    /// `is.na(column)`
    Missing(Node<'n>),
}

fn as_text(node: Node<'_>) -> Option<&str> {
    match node.ungrouped().kind() {
        Kind::Text(text) => Some(text),
        _ => None,
    }
}

/// The node without a `factor()` around it, which changes nothing in a comparison.
fn unwrapped(node: Node<'_>) -> Node<'_> {
    match FactorCall::of(node) {
        Ok(Some(call)) => bare(call.values),
        _ => bare(node),
    }
}

impl<'n> TextTest<'n> {
    pub fn of(table: &Table, node: Node<'n>) -> Option<TextTest<'n>> {
        let is_text_column = |node: Node<'_>| {
            let column = unwrapped(node).as_name().map(|name| table.column(name));
            column.is_some_and(|column| column.is_ok_and(|column| column.as_factor().is_some()))
        };
        let literal = |op, column, text, flipped| TextTest::Literal {
            op,
            column: unwrapped(column),
            text,
            flipped,
        };
        match node.kind() {
            Kind::Binary(op, a, b) if op.is_comparison() => match (as_text(a), as_text(b)) {
                (_, Some(_)) => Some(literal(op, a, b, false)),
                (Some(_), _) => Some(literal(op, b, a, true)),
                _ => (is_text_column(a) && is_text_column(b))
                    .then(|| TextTest::Columns(op, unwrapped(a), unwrapped(b))),
            },
            Kind::Binary(BinaryOp::In, column, set) => {
                let members = set.members().ok()?;
                let has_text = members.iter().any(|member| as_text(*member).is_some());
                has_text.then(|| TextTest::Among(unwrapped(column), members))
            }
            Kind::Call(call) if call.name() == "is.na" => {
                let column = call.only_argument().ok()?;
                is_text_column(column).then(|| TextTest::Missing(unwrapped(column)))
            }
            _ => None,
        }
    }
}

/// The levels of the factors together, in code-point order.
fn sorted<'f>(factors: &[&'f Factor]) -> Vec<&'f str> {
    let levels = factors.iter().flat_map(|factor| factor.levels.iter());
    let mut levels: Vec<_> = levels.map(String::as_str).collect();
    levels.sort_unstable();
    levels.dedup();
    levels
}

/// The position of a text in `order`, or halfway between its neighbours if it is not there.
fn rank(order: &[&str], text: &str) -> f64 {
    (order.binary_search(&text)).map_or_else(|next| next as f64 - 0.5, |at| at as f64)
}

fn ranks(factor: &Factor, order: &[&str]) -> Buffer {
    let of_level: Vec<_> = factor.levels.iter().map(|text| rank(order, text)).collect();
    let of_code = |&code: &u32| of_level.get(code as usize).copied().unwrap_or(f64::NAN);
    factor.codes.iter().map(of_code).collect()
}

impl<'a, 'g> Computer<'a, 'g> {
    /// The node's truth, if it is a test on text.
    pub(super) fn text_test(&mut self, node: Node<'_>) -> Result<Option<Expr<'g>>, FormulaError> {
        let Some(test) = TextTest::of(self.table, node) else {
            return Ok(None);
        };
        Ok(Some(match test {
            TextTest::Literal {
                op,
                column,
                text,
                flipped,
            } => {
                let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
                let ranked = if is_equality {
                    None
                } else {
                    self.ranked(column, text)?
                };
                let (values, codes) = match ranked {
                    Some((values, rank)) => (values, vec![rank]),
                    None => self.coded(column, &[text], is_equality)?,
                };
                let is = |&code: &f64| match flipped {
                    true => compare(op, self.graph.constant(code), values),
                    false => compare(op, values, self.graph.constant(code)),
                };
                // A label may name several codes.
                let any_or_all: fn(Expr<'g>, Expr<'g>) -> Expr<'g> = match op {
                    BinaryOp::Equal | BinaryOp::LessOrEqual | BinaryOp::GreaterOrEqual => Expr::max,
                    _ => Expr::min,
                };
                let truth = codes.iter().map(is).reduce(any_or_all);
                truth.expect("a text has at least one code")
            }
            TextTest::Among(column, members) => {
                let (values, codes) = self.coded(column, &members, true)?;
                let found = |found, &code: &f64| found | values.equals(code);
                codes.iter().fold(self.graph.constant(0.0), found)
            }
            TextTest::Missing(column) => self.coded(column, &[], true)?.0.is_nan(),
            TextTest::Columns(op, a, b) => {
                let columns = [self.compared_column(a)?, self.compared_column(b)?];
                let factors = columns.map(|column| column.as_factor().expect("both hold text"));
                if columns.iter().any(|column| column.is_ranked())
                    && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
                {
                    let advice = "ordered levels can only be ranked against one of them in quotes";
                    return Err(FormulaError::misplaced(node, advice));
                }
                let order = sorted(&factors);
                let [a, b] = factors.map(|factor| self.input(ranks(factor, &order)));
                compare(op, a, b)
            }
        }))
    }

    fn compared_column(&self, node: Node<'_>) -> Result<&'a Column, FormulaError> {
        let advice = "only a column can be compared with text";
        let name = node
            .as_name()
            .ok_or_else(|| FormulaError::misplaced(node, advice))?;
        let column = categories(self.table, node, name)?;
        match column
            .problem()
            .filter(|problem| problem.misleads_comparisons())
        {
            Some(problem) => Err(unusable(column, problem, node)),
            None => Ok(column),
        }
    }

    /// A column and one of its levels as ranks, if the file gives the levels an order. That is
    /// remembered, because new data may come without it.
    fn ranked(
        &mut self,
        node: Node<'_>,
        literal: Node<'_>,
    ) -> Result<Option<(Expr<'g>, f64)>, FormulaError> {
        let column = self.compared_column(node)?;
        let (Some(factor), Some(text)) = (column.as_factor(), as_text(literal)) else {
            return Ok(None);
        };
        let key = format!("levels({})", column.name());
        let order = match self.memory.recall(&key) {
            Some(Lesson::Ranks(order)) => order.clone(),
            _ if column.is_ranked() => factor.levels.to_vec(),
            _ => return self.check_sorts_as_text(column, node, text).map(|()| None),
        };
        self.memory.keep(key, Lesson::Ranks(order.clone()));
        let rank = |text: &str| match order.iter().position(|level| level == text) {
            Some(rank) => Ok(rank as f64),
            None => Err(unknown_level(
                column,
                literal,
                text,
                order.iter().map(String::as_str),
            )),
        };
        let of_level: Vec<_> = factor.levels.iter().map(|level| rank(level)).collect();
        let of_code = |&code: &u32| of_level.get(code as usize).cloned().unwrap_or(Ok(f64::NAN));
        let ranks = factor.codes.iter().map(of_code).collect::<Result<_, _>>()?;
        Ok(Some((self.input(ranks), rank(text)?)))
    }

    fn check_sorts_as_text(
        &self,
        column: &Column,
        node: Node<'_>,
        text: &str,
    ) -> Result<(), FormulaError> {
        let first = column.as_factor().and_then(|factor| factor.levels.first());
        let has_dates =
            (first.map(String::as_str).into_iter().chain([text])).any(dates::looks_like_a_date);
        match column.problem() {
            Some(problem @ ColumnProblem::StrayDate { .. }) => Err(unusable(column, problem, node)),
            _ if has_dates && self.memory.scrutiny() == Scrutiny::Strict => {
                let (column, example) = (column.name().into(), first.cloned().unwrap_or_default());
                Err(FormulaError::at(
                    node,
                    FormulaErrorKind::TextAsDate { column, example },
                ))
            }
            _ => Ok(()),
        }
    }

    /// A column as numbers, and the numbers that stand for `texts` in it.
    fn coded(
        &mut self,
        node: Node<'_>,
        texts: &[Node<'_>],
        must_be_levels: bool,
    ) -> Result<(Expr<'g>, Vec<f64>), FormulaError> {
        let column = self.compared_column(node)?;
        let order = column.as_factor().map(|factor| sorted(&[factor]));
        // New data need not have every level, but when fitting an unknown one is a misspelling.
        let must_be_levels = must_be_levels && self.memory.scrutiny() == Scrutiny::Strict;
        let mut codes = Vec::new();
        for &literal in texts {
            let advice = "a set holds either texts or numbers; put this in quotes";
            let text = as_text(literal).ok_or_else(|| FormulaError::misplaced(literal, advice))?;
            match &order {
                Some(order) if must_be_levels && order.binary_search(&text).is_err() => {
                    return Err(unknown_level(column, literal, text, order.iter().copied()));
                }
                Some(order) => codes.push(rank(order, text)),
                None => codes.extend(self.labelled_codes(column, literal, text)?),
            }
        }
        let values = match (column.as_factor(), &order) {
            (Some(factor), Some(order)) => self.input_for(column, || ranks(factor, order)),
            _ => {
                let numbers = numbers_of(column, node)?;
                self.input_for(column, || numbers.clone())
            }
        };
        Ok((values, codes))
    }

    /// The codes that a text stands for in a column of numbers. They are remembered, because new
    /// data may come without labels.
    fn labelled_codes(
        &mut self,
        column: &Column,
        literal: Node<'_>,
        text: &str,
    ) -> Result<Vec<f64>, FormulaError> {
        let key = format!("{} == {literal}", column.name());
        let labels = column.value_labels();
        let named = labels.iter().filter(|label| label.label == text);
        let codes: Vec<_> = named.map(|label| label.value).collect();
        if !codes.is_empty() {
            self.memory.keep(key, Lesson::Codes(codes.clone()));
            return Ok(codes);
        }
        if let Some(Lesson::Codes(codes)) = self.memory.recall(&key) {
            return Ok(codes.clone());
        }
        let number = match (column.values(), text.to_lowercase().as_str()) {
            (Values::Logical(_), "true" | "yes") => Some(1.0),
            (Values::Logical(_), "false" | "no") => Some(0.0),
            _ => text.parse().ok().filter(|number: &f64| number.is_finite()),
        };
        match number {
            Some(number) => Ok(vec![number]),
            // New data in which a text column is all missing read as numbers.
            None if column.missing() == column.len() => Ok(vec![0.0]),
            None if labels.is_empty() => {
                let column = column.name().into();
                let kind = FormulaErrorKind::NumbersAsText { column };
                Err(FormulaError::at(literal, kind))
            }
            None => {
                let labels = labels.iter().map(|label| label.label.as_str());
                Err(unknown_level(column, literal, text, labels))
            }
        }
    }
}

fn unusable(column: &Column, problem: &ColumnProblem, node: Node<'_>) -> FormulaError {
    let (name, problem) = (column.name().into(), Box::new(problem.clone()));
    FormulaError::at(
        node,
        FormulaErrorKind::Column(ColumnError::Unusable { name, problem }),
    )
}

fn unknown_level<'l>(
    column: &Column,
    literal: Node<'_>,
    text: &str,
    levels: impl Iterator<Item = &'l str> + Clone,
) -> FormulaError {
    let kind = FormulaErrorKind::UnknownLevel {
        column: column.name().into(),
        level: text.into(),
        hint: level_hint(text, levels),
    };
    FormulaError::at(literal, kind)
}
