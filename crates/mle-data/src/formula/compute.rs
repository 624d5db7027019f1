//! Expressions over a table's columns, with R's rules for missing values.

use mle_expr::syntax::{BinaryOp, Call, Kind, Node, Scope, UnaryOp, named_constant};
use mle_expr::{BLOCK_ROWS, Expr, Graph, Program};
use rustc_hash::FxHashMap;

use super::spline::Spline;
use super::transform::Memory;
use super::{FormulaError, FormulaErrorKind, dates};
use crate::table::Draft;
use crate::{Buffer, Column, Table, Values};

pub(super) type Numbers = Buffer;
pub(super) type Computed<T> = Result<T, FormulaError>;

/// Translates syntax over one table into one graph, and evaluates it.
pub(super) struct Computer<'a, 'g> {
    pub table: &'a Table,
    pub graph: &'g Graph,
    pub memory: Memory<'a>,
    inputs: Vec<Numbers>,
    /// The input that holds each column met so far: its numbers, or the ranks of its texts.
    columns: FxHashMap<&'a str, Expr<'g>>,
}

/// The column that `node` names, which must be fit to use as it is.
pub(super) fn column<'t>(table: &'t Table, node: Node<'_>, name: &str) -> Computed<&'t Column> {
    let found = table.column(name);
    found.map_err(|error| FormulaError::at(node, FormulaErrorKind::Column(error)))
}

/// The column that `node` names, for use as categories.
pub(super) fn categories<'t>(table: &'t Table, node: Node<'_>, name: &str) -> Computed<&'t Column> {
    let found = table.categories(name);
    found.map_err(|error| FormulaError::at(node, FormulaErrorKind::Column(error)))
}

/// The node without the parentheses and `I()` around it.
pub(super) fn bare(mut node: Node<'_>) -> Node<'_> {
    while let Some(inner) = node.as_call("I").and_then(|call| call.only_argument().ok()) {
        node = inner;
    }
    node.ungrouped()
}

/// The name, if the node is nothing but a column. An unknown name counts, but a constant does not.
pub(super) fn column_name<'n>(table: &Table, node: Node<'n>) -> Option<&'n str> {
    let is_constant = |name: &str| {
        named_constant(name).is_some() && !table.header().iter().any(|column| column == name)
    };
    bare(node).as_name().filter(|name| !is_constant(name))
}

/// The table's own numbers for a column.
pub(super) fn numbers_of<'t>(column: &'t Column, node: Node<'_>) -> Computed<&'t Numbers> {
    match column.values() {
        Values::Numbers(numbers) | Values::Logical(numbers) => Ok(numbers),
        Values::Text(factor) => {
            let kind = FormulaErrorKind::TextAsNumber {
                column: column.name().into(),
                example: factor.levels.first().cloned().unwrap_or_default(),
            };
            Err(FormulaError::at(node, kind))
        }
    }
}

/// Whether the node's values are true and false rather than numbers.
pub(super) fn is_logical(table: &Table, node: Node<'_>) -> bool {
    match bare(node).kind() {
        Kind::Logical(_) | Kind::Unary(UnaryOp::Not, _) => true,
        Kind::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::In, ..) => true,
        Kind::Binary(op, ..) => op.is_comparison(),
        Kind::Name(name) => {
            (table.column(name)).is_ok_and(|column| matches!(column.values(), Values::Logical(_)))
        }
        Kind::Call(call) if call.name() == "ifelse" => (call.bind(["test", "yes", "no"], []))
            .is_ok_and(|([_, yes, no], [])| is_logical(table, yes) && is_logical(table, no)),
        Kind::Call(call) => call.name() == "is.na",
        _ => false,
    }
}

/// Refuses a value that is not finite although all that it was made from is present. Where
/// something is missing, the value becomes missing.
pub(super) fn check_finite(
    table: &Table,
    values: &mut [f64],
    nodes: &[Node<'_>],
    term: impl FnOnce() -> String,
) -> Computed<()> {
    if values
        .iter()
        .fold(true, |all, value| all & value.is_finite())
    {
        return Ok(());
    }
    let parts: Vec<_> = nodes.iter().map(|node| node.to_syntax()).collect();
    let names = parts.iter().flat_map(|part| part.names());
    let columns: Vec<_> = names
        .filter_map(|name| table.categories(name).ok())
        .collect();
    for (row, value) in values.iter_mut().enumerate() {
        if value.is_finite() {
            continue;
        }
        if !columns.iter().any(|column| column.is_missing(row)) {
            let input = |column: &&Column| Some((column.name().into(), column.as_numbers()?[row]));
            let kind = FormulaErrorKind::NotFinite {
                term: term(),
                value: *value,
                place: table.place(row),
                inputs: columns.iter().filter_map(input).collect(),
            };
            return Err(FormulaError::at(nodes[0], kind));
        }
        *value = f64::NAN;
    }
    Ok(())
}

/// `value`, but missing where `a` or `b` is.
pub(super) fn unless_missing<'g>(a: Expr<'g>, b: Expr<'g>, value: Expr<'g>) -> Expr<'g> {
    a.is_nan().select(a, b.is_nan().select(b, value))
}

pub(super) fn compare<'g>(op: BinaryOp, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let truth = op.apply(a, b).expect("comparisons apply to any operands");
    // Frozen, because the missing branch would otherwise pass a derivative on.
    unless_missing(a, b, truth).frozen()
}

impl<'a, 'g> Computer<'a, 'g> {
    pub fn new(table: &'a Table, graph: &'g Graph, memory: Memory<'a>) -> Self {
        Computer {
            table,
            graph,
            memory,
            inputs: Vec::new(),
            columns: FxHashMap::default(),
        }
    }

    pub fn expr(&mut self, node: Node<'_>) -> Computed<Expr<'g>> {
        node.to_expr_in(self.graph, self)
    }

    /// The columns of a numeric component: several for `poly()` and splines, otherwise one.
    pub fn exprs(&mut self, node: Node<'_>) -> Computed<Vec<Expr<'g>>> {
        if let Some(spline) = Spline::of(node)? {
            return self.spline(spline);
        }
        match bare(node).as_call("poly") {
            Some(call) => self.polynomials(call),
            None => Ok(vec![self.expr(node)?]),
        }
    }

    /// The values of `exprs` in every row, not yet checked.
    pub fn run(&self, exprs: &[Expr<'g>]) -> Vec<Draft> {
        let (rows, program) = (self.table.rows(), Program::compile(exprs, |_| false));
        let mut machine = program.machine(|_| unreachable!("every input is a column"));
        let mut columns = Vec::from_iter(exprs.iter().map(|_| Draft::with_room(rows)));
        for start in (0..rows).step_by(BLOCK_ROWS) {
            let length = BLOCK_ROWS.min(rows - start);
            machine.columns(|input, register| {
                register[..length].copy_from_slice(&self.inputs[input][start..][..length]);
            });
            machine.run(length);
            for (output, column) in columns.iter_mut().enumerate() {
                column.extend_from_slice(&machine.output(output)[..length]);
            }
        }
        columns
    }

    /// The node's value in every row.
    pub fn values(&mut self, node: Node<'_>) -> Computed<Numbers> {
        let expr = self.expr(node)?;
        self.checked(node, expr)
    }

    /// The value in every row of `expr`, which is `node` translated.
    pub fn checked(&self, node: Node<'_>, expr: Expr<'g>) -> Computed<Numbers> {
        let mut values = self.run(&[expr]).swap_remove(0);
        check_finite(self.table, &mut values, &[node], || node.to_string())?;
        Ok(values.finish())
    }

    /// The node's values as a column that is named after it.
    pub fn column(&mut self, node: Node<'_>) -> Computed<Column> {
        match bare(node).kind() {
            Kind::Call(call) if call.name() == "cut" => self.cut(call),
            Kind::Call(call) if call.name() == "interaction" => self.interaction(call),
            _ => self.values(node).map(|numbers| self.named(node, numbers)),
        }
    }

    /// A node's values as a column of the node's type.
    pub fn named(&self, node: Node<'_>, numbers: Numbers) -> Column {
        let values = match is_logical(self.table, node) {
            true => Values::Logical(numbers),
            false => Values::Numbers(numbers),
        };
        let column = Column::new(node.to_string(), values);
        match dates::is_date(self.table, node) {
            true => column.into_dates(),
            false => column,
        }
    }

    pub fn input(&mut self, numbers: Numbers) -> Expr<'g> {
        self.inputs.push(numbers);
        self.graph.input(self.inputs.len() - 1)
    }

    /// The input that stands for a column, made by `numbers` when the column is first met.
    pub fn input_for(&mut self, column: &'a Column, numbers: impl FnOnce() -> Numbers) -> Expr<'g> {
        self.input_of(column.name()).unwrap_or_else(|| {
            let input = self.input(numbers());
            self.columns.insert(column.name(), input);
            input
        })
    }

    /// The input that stands for a column, if any expression so far has used it.
    pub fn input_of(&self, name: &str) -> Option<Expr<'g>> {
        self.columns.get(name).copied()
    }

    /// `&` and `|`, where a missing value matters only if it could change the answer.
    fn logic(&mut self, node: Node<'_>) -> Computed<Expr<'g>> {
        let (first, links) = node.chain(|op| matches!(op, BinaryOp::And | BinaryOp::Or));
        let mut a = self.expr(first)?;
        for link in links {
            let b = self.expr(link.right)?;
            let (decided, answer) = match link.op {
                BinaryOp::And => (!a | !b, 0.0),
                _ => (a.abs().gt(0.0) | b.abs().gt(0.0), 1.0),
            };
            let otherwise = unless_missing(a, b, self.graph.constant(1.0 - answer));
            a = decided.select(answer, otherwise);
        }
        Ok(a.frozen())
    }

    fn call(&mut self, call: Call<'_>) -> Computed<Option<Expr<'g>>> {
        let refuse = |advice| Err(FormulaError::misplaced(call.node(), advice));
        Ok(Some(match call.name() {
            "ifelse" => {
                let ([test, yes, no], []) = call.bind(["test", "yes", "no"], [])?;
                let test = self.expr(test)?;
                let chosen = test.select(self.expr(yes)?, self.expr(no)?);
                test.is_nan().select(f64::NAN, chosen)
            }
            "scale" => self.scale(call)?,
            "poly" => match self.polynomials(call)?[..] {
                [line] => line,
                _ => {
                    return refuse("poly() gives several columns, so it must be a term of its own");
                }
            },
            "ns" | "bs" => {
                return refuse("a spline gives several columns, so it must be a term of its own");
            }
            "quantile" => self.quantile(call)?,
            "factor" | "as.factor" | "relevel" | "cut" | "interaction" => {
                return refuse("a factor is not a number");
            }
            "offset" => return refuse("offset() must be a term of its own"),
            "cbind" => return refuse("make the successes the response, and pass {trials}"),
            "Surv" => return refuse("make the duration the response, and pass {event}"),
            _ => return self.statistic(call),
        }))
    }
}

impl<'g> Scope<'g> for Computer<'_, 'g> {
    type Error = FormulaError;

    fn resolve(&mut self, node: Node<'_>) -> Computed<Option<Expr<'g>>> {
        if let Some(value) = self.dated(node)? {
            return Ok(Some(value));
        }
        if let Some(truth) = self.text_test(node)? {
            return Ok(Some(truth));
        }
        Ok(Some(match node.kind() {
            Kind::Name(name) if column_name(self.table, node).is_some() => {
                let column = column(self.table, node, name)?;
                let numbers = numbers_of(column, node)?;
                self.input_for(column, || numbers.clone())
            }
            Kind::Binary(op, a, b) if op.is_comparison() => {
                compare(op, self.expr(a)?, self.expr(b)?)
            }
            Kind::Binary(BinaryOp::And | BinaryOp::Or, ..) => self.logic(node)?,
            Kind::Unary(UnaryOp::Not, x) => {
                compare(BinaryOp::Equal, self.expr(x)?, self.graph.constant(0.0))
            }
            Kind::Call(call) => return self.call(call),
            _ => return Ok(None),
        }))
    }

    fn functions(&self) -> &[&str] {
        &[
            "factor",
            "relevel",
            "offset",
            "poly",
            "scale",
            "mean",
            "sd",
            "median",
            "as.Date",
            "ns",
            "bs",
            "cut",
            "quantile",
            "interaction",
            "lag",
            "lead",
            "diff",
            "ave",
        ]
    }
}
