//! Single expressions over a table: responses, row filters, and the text in custom likelihoods.

use mle_expr::{Graph, Syntax};

use super::compute::{Computer, column, column_name};
use super::factor::FactorCall;
use super::text::TextTest;
use super::transform::{Lessons, Memory, Scrutiny};
use super::{FormulaError, dates};
use crate::{Column, Table};

/// The value of an expression in every row of a table.
///
/// A bare name gives the column itself, `factor(x)` gives text with its levels in order of value,
/// and a comparison gives a logical column. Missing values propagate as in R. A value that is
/// infinite or undefined although its inputs are present, such as `log(0)`, is an error, so filter
/// the table first.
///
/// ```
/// use mle_data::{Column, Table, evaluate};
///
/// let table = Table::new(vec![
///     Column::numbers("age", vec![25.0, 40.0, 61.0]),
///     Column::text("region", ["north", "south", "south"]),
/// ])?;
/// let keep = evaluate(&"age < 60 & region == 'south'".parse()?, &table)?;
/// assert_eq!(keep.as_numbers(), Some(&[0.0, 1.0, 0.0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn evaluate(syntax: &Syntax, table: &Table) -> Result<Column, FormulaError> {
    dates::check(table, syntax.root())?;
    evaluate_by(syntax, table, &mut Lessons::new(), Scrutiny::Strict)
}

pub(super) fn evaluate_by(
    syntax: &Syntax,
    table: &Table,
    lessons: &mut Lessons,
    scrutiny: Scrutiny,
) -> Result<Column, FormulaError> {
    let node = syntax.root();
    if let Some(name) = column_name(table, node) {
        return column(table, node, name).cloned();
    }
    let graph = Graph::new();
    let mut computer = Computer::new(table, &graph, Memory::learning(lessons, scrutiny));
    match FactorCall::of(node)? {
        Some(factor) => factor.to_column(&mut computer),
        None => computer.column(node),
    }
}

/// Replaces each comparison with text by the name of a new logical column, so that the rest of the
/// expression is numeric. A text that is no level of its column is an error.
pub fn hoist_text(syntax: &Syntax, table: &Table) -> Result<(Syntax, Vec<Column>), FormulaError> {
    dates::check(table, syntax.root())?;
    hoist(
        syntax,
        table,
        Memory::learning(&mut Lessons::new(), Scrutiny::Strict),
    )
}

/// As [`hoist_text`], for data that need not have every level that the expression mentions.
pub fn hoist_text_in_new_data(
    syntax: &Syntax,
    table: &Table,
) -> Result<(Syntax, Vec<Column>), FormulaError> {
    hoist(syntax, table, Memory::Recalling(&Lessons::new()))
}

fn hoist<'a>(
    syntax: &Syntax,
    table: &'a Table,
    memory: Memory<'a>,
) -> Result<(Syntax, Vec<Column>), FormulaError> {
    let graph = Graph::new();
    let mut computer = Computer::new(table, &graph, memory);
    let (mut replacements, mut columns) = (Vec::new(), Vec::<Column>::new());
    for node in syntax.root().descendants() {
        if TextTest::of(table, node).is_none() {
            continue;
        }
        let name = node.to_string();
        if columns.iter().all(|column| column.name() != name) {
            columns.push(computer.column(node)?);
        }
        replacements.push((node, name));
    }
    Ok((syntax.with_names_for(&replacements), columns))
}
