//! Columns that are computed from a table's own, and then used as if the file had them.
//!
//! `lag(x)`, `lead(x)`, `diff(x)` and `ave(x, g)` take a row's value from other rows, so to the
//! parser each is the name of such a column. So is an expression that an option takes for a column.

mod lags;
mod means;

use mle_expr::syntax::{BinaryOp, Call, Kind, Node, named_constant};
use mle_expr::{Graph, Syntax};

use super::compute::{Computed, Computer, categories, column_name};
use super::evaluate::evaluate_by;
use super::factor::FactorCall;
use super::transform::{Lessons, Memory, Scrutiny};
use super::{FormulaError, dates, whole_column_call};
use crate::{Column, Table, Values};
use lags::Calendar;

/// Adds computed columns to a table. It knows how the rows are arranged.
///
/// ```
/// use mle_data::{Column, Deriver, Table};
///
/// let table = Table::new(vec![
///     Column::numbers("year", vec![2021.0, 2019.0, 2020.0]),
///     Column::numbers("gdp", vec![9.0, 4.0, 6.0]),
/// ])?;
/// let deriver = Deriver { time: Some("year"), ..Deriver::default() };
/// let table = deriver.add(table, ["diff(gdp)", "gdp > 5"])?;
/// assert_eq!(table.column("diff(gdp)")?.as_numbers().unwrap()[0], 3.0);
/// assert_eq!(table.column("gdp > 5")?.as_numbers(), Some(&[1.0, 0.0, 1.0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Deriver<'a> {
    /// The column that names each row's unit, unless there is one series.
    pub panel: Option<&'a str>,
    /// The column that numbers the periods.
    pub time: Option<&'a str>,
    /// The column that tells stacked data sets apart. Nothing is taken from one into another.
    pub set: Option<&'a str>,
    /// The column of frequency weights, for group means.
    pub frequencies: Option<&'a str>,
    /// Whether the table may lack a level that an expression names, as new data may.
    pub is_partial: bool,
}

/// What a computed column takes from other rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    /// Values of other periods.
    pub periods: bool,
    /// Means within groups.
    pub groups: bool,
    /// Statistics of a whole column.
    pub column: bool,
}

impl Reach {
    /// That of the columns with these names, if they are computed.
    pub fn of<'n>(names: impl IntoIterator<Item = &'n str>) -> Reach {
        let mut reach = Reach::default();
        for syntax in definitions(names) {
            let is_mean = syntax.root().as_call("ave").is_some();
            reach.groups |= is_mean;
            reach.periods |= !is_mean && across_rows(syntax.root()).is_some();
            reach.column |= whole_column_call(&syntax).is_some();
        }
        reach
    }

    /// Whether any other row is needed.
    pub fn any(self) -> bool {
        self != Reach::default()
    }
}

fn definition(name: &str) -> Option<Syntax> {
    let syntax = Syntax::parse_definition(name).ok()?;
    (syntax.as_name() != Some(name)).then_some(syntax)
}

/// The definitions of these names, and of the names in those.
fn definitions<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<Syntax> {
    let mut all: Vec<_> = names.into_iter().filter_map(definition).collect();
    let mut next = 0;
    while let Some(syntax) = all.get(next).cloned() {
        all.extend(derived_names(&syntax).into_iter().filter_map(definition));
        next += 1;
    }
    all
}

/// The names in an expression that stand for calls such as `lag(x)`.
pub fn derived_names(syntax: &Syntax) -> Vec<&str> {
    let nodes = syntax.root().descendants().filter(|node| node.is_derived());
    nodes.filter_map(Node::as_name).collect()
}

fn across_rows(node: Node<'_>) -> Option<Call<'_>> {
    mle_expr::syntax::ACROSS_ROWS
        .iter()
        .find_map(|name| node.as_call(name))
}

fn is_loaded(table: &Table, name: &str) -> bool {
    table.columns().iter().any(|column| column.name() == name)
}

impl<'a> Deriver<'a> {
    /// The columns to read so that those with these names are there, or can be computed.
    pub fn inputs<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<String> {
        let mut names: Vec<&str> = Vec::from_iter(names);
        let reach = Reach::of(names.iter().copied());
        names.extend(
            [self.panel, self.time]
                .into_iter()
                .flatten()
                .filter(|_| reach.periods),
        );
        names.extend(self.frequencies.filter(|_| reach.groups));
        names.extend(self.set.filter(|_| reach.any()));
        let definitions = definitions(names.iter().copied());
        let all = names
            .into_iter()
            .chain(definitions.iter().flat_map(Syntax::names));
        all.map(str::to_owned).collect()
    }

    /// The table with a column for each of the names that it lacks and that is an expression.
    pub fn add<'n>(
        &self,
        table: Table,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Result<Table, FormulaError> {
        let mut work = Work {
            deriver: self,
            table,
            calendar: None,
        };
        names.into_iter().try_for_each(|name| work.add(name))?;
        Ok(work.table)
    }
}

struct Work<'w> {
    deriver: &'w Deriver<'w>,
    table: Table,
    /// It is made for the first lag, and serves them all.
    calendar: Option<Calendar>,
}

impl Work<'_> {
    fn add(&mut self, name: &str) -> Computed<()> {
        let Some(syntax) = definition(name).filter(|_| !is_loaded(&self.table, name)) else {
            return Ok(());
        };
        derived_names(&syntax)
            .into_iter()
            .try_for_each(|name| self.add(name))?;
        dates::check(&self.table, syntax.root())?;
        let column = match (across_rows(syntax.root()), syntax.root().kind()) {
            (Some(call), _) if call.name() == "ave" => self.group_means(call)?,
            (Some(call), _) => self.shifted(call)?,
            (None, Kind::Binary(BinaryOp::Colon, ..)) => self.crossed(syntax.root())?,
            (None, _) => self.value(syntax.root())?,
        };
        self.table = self.table.clone().with_column(column.renamed(name));
        Ok(())
    }

    /// `a:b`, which is `interaction(a, b, sep = ":")`.
    fn crossed(&self, node: Node<'_>) -> Computed<Column> {
        let (first, links) = node.chain(|op| op == BinaryOp::Colon);
        let factors = [first]
            .into_iter()
            .chain(links.iter().map(|link| link.right));
        let factors = Vec::from_iter(factors.map(|own| own.to_string())).join(", ");
        self.value(Syntax::parse(&format!("interaction({factors}, sep = \":\")"))?.root())
    }

    /// An expression in every row, whichever a fit will use. So a value such as `log(0)` is no
    /// error yet. It is infinite, which is refused if its row is used.
    fn value(&self, node: Node<'_>) -> Computed<Column> {
        let (table, mut lessons) = (&self.table, Lessons::new());
        let scrutiny = match self.deriver.is_partial {
            true => Scrutiny::Lenient,
            false => Scrutiny::Strict,
        };
        if let Some(name) = column_name(table, node) {
            return categories(table, node, name).cloned();
        } else if FactorCall::of(node)?.is_some() {
            return evaluate_by(&node.to_syntax(), table, &mut lessons, scrutiny);
        }
        let (graph, memory) = (Graph::new(), Memory::learning(&mut lessons, scrutiny));
        let mut computer = Computer::new(table, &graph, memory);
        let expr = computer.expr(node)?;
        let mut values = computer.run(&[expr]).swap_remove(0);
        let syntax = node.to_syntax();
        let names = syntax.names().into_iter();
        let names = names.filter(|name| named_constant(name).is_none() || is_loaded(table, name));
        let inputs: Vec<_> = names
            .filter_map(|name| table.categories(name).ok())
            .collect();
        for (row, value) in values.iter_mut().enumerate().filter(|own| own.1.is_nan()) {
            if !inputs.iter().any(|column| column.is_missing(row)) {
                *value = f64::INFINITY;
            }
        }
        Ok(computer.named(node, values.finish()))
    }

    /// The variable of a call, which must mean the same in any table.
    fn argument(&self, x: Node<'_>) -> Computed<Column> {
        let syntax = x.to_syntax();
        if whole_column_call(&syntax).is_some() || Reach::of(derived_names(&syntax)).groups {
            let advice = "a statistic goes outside, as in scale(lag(x)) or ave(lag(x), g)";
            return Err(FormulaError::misplaced(x, advice));
        }
        match column_name(&self.table, x) {
            Some(name) => super::compute::column(&self.table, x, name).cloned(),
            None => self.value(x),
        }
    }

    /// The column that an option names.
    fn option(&mut self, name: &str) -> Computed<Column> {
        self.add(name)?;
        let column = self.table.categories(name).cloned();
        Ok(column.map_err(super::FormulaErrorKind::Column)?)
    }
}

/// A column of plain numbers, without the labels of those that it was computed from.
fn plain(numbers: Vec<f64>) -> Column {
    Column::new("", Values::Numbers(numbers.into()))
}
