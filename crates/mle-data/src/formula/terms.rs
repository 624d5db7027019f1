//! Expanding one part of a formula into its terms. This needs column names, but no data.

use std::ops::Range;

use mle_expr::syntax::{BinaryOp, Kind, Link, Node, UnaryOp, named_constant};
use mle_expr::{Syntax, nearest};
use rustc_hash::{FxHashMap, FxHashSet};

use super::algebra::{Algebra, Term, TermSet};
use super::special::{ONLY_ADD_GROUPED, is_grouped};
use super::{FormulaError, FormulaErrorKind, Part};
use crate::ColumnError;

/// The terms of one equation, in R's order.
#[derive(Clone, Debug)]
pub struct Terms {
    pub(super) intercept: bool,
    /// What terms are products of: `x`, `log(x)`, `factor(g)`. Each is in at least one term.
    pub(super) components: Vec<Syntax>,
    pub(super) terms: Vec<Term>,
    /// The arguments of `offset()`.
    pub(super) offsets: Vec<Syntax>,
    pub(super) variables: Vec<String>,
}

impl Terms {
    /// The columns that the terms and offsets use, in order of appearance.
    pub fn variables(&self) -> Vec<&str> {
        self.variables.iter().map(String::as_str).collect()
    }

    /// Whether the intercept is still there after any `0` or `- 1`.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// The label of each term, such as `educ:gender`.
    pub fn labels(&self) -> Vec<String> {
        let label = |term: &Term| label(term.iter().map(|&index| &self.components[index]));
        self.terms.iter().map(label).collect()
    }
}

pub(super) fn label<'a>(components: impl Iterator<Item = &'a Syntax>) -> String {
    let labels: Vec<_> = components.map(Syntax::to_string).collect();
    labels.join(":")
}

impl Part {
    /// Expands the part over the columns in `header`.
    ///
    /// `.` stands for every column but those in the response and in `not_in_dot`.
    pub fn expand(&self, header: &[String], not_in_dot: &[&str]) -> Result<Terms, FormulaError> {
        let columns: FxHashSet<&str> = header.iter().map(String::as_str).collect();
        let mut dot = Vec::new();
        for node in self.syntax.root().descendants() {
            match node.kind() {
                Kind::Name(".") if dot.is_empty() => dot = self.dot(header, not_in_dot),
                Kind::Name(".") => {}
                Kind::Name(name) if !columns.contains(name) && named_constant(name).is_none() => {
                    return Err(unknown_column(node, name, header));
                }
                Kind::Call(call) if call.name() == "is.na" => {
                    let advice = "rows with a missing value are dropped before terms are \
                                  computed, so is.na() can only be used in {where}";
                    return Err(FormulaError::misplaced(node, advice));
                }
                _ => {}
            }
        }
        let mut expansion = Expansion {
            algebra: Algebra::new(),
            dot,
            grouped: self.grouped_nodes().into_iter().map(Node::span).collect(),
            intercept: true,
            components: Vec::new(),
            numbers: FxHashMap::default(),
            offsets: Vec::new(),
        };
        let set = expansion.terms(self.syntax.root(), Context::Added)?;
        if let Some(response) = &self.response
            && let Some(&number) = expansion.numbers.get(&response.to_string())
            && set.terms().contains(&vec![number])
        {
            let term = response.to_string();
            let kind = FormulaErrorKind::ResponseAsTerm { term };
            return Err(FormulaError::at(expansion.components[number].root(), kind));
        }
        Ok(expansion.finish(set, &columns))
    }

    fn dot<'h>(&self, header: &'h [String], not_in_dot: &[&str]) -> Vec<&'h str> {
        let response = self.response.iter().flat_map(Syntax::names);
        // A column without a name holds row names.
        let excluded: FxHashSet<_> = response
            .chain(not_in_dot.iter().copied())
            .chain([""])
            .collect();
        let names = header.iter().map(String::as_str);
        names.filter(|name| !excluded.contains(name)).collect()
    }
}

fn unknown_column(node: Node<'_>, name: &str, header: &[String]) -> FormulaError {
    let error = ColumnError::Unknown {
        name: name.into(),
        nearest: nearest(name, header.iter().map(String::as_str)).map(String::from),
    };
    FormulaError::at(node, FormulaErrorKind::Column(error))
}

/// Under an odd number of minus signs `1` removes the intercept and `0` restores it.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Added,
    Removed,
}

impl Context {
    fn flipped(self) -> Context {
        match self {
            Context::Added => Context::Removed,
            Context::Removed => Context::Added,
        }
    }
}

struct Expansion<'h> {
    algebra: Algebra,
    dot: Vec<&'h str>,
    /// Where the grouped terms are, which have no columns.
    grouped: Vec<Range<usize>>,
    intercept: bool,
    components: Vec<Syntax>,
    /// Each component's number, by its label.
    numbers: FxHashMap<String, usize>,
    /// Every `offset()` met so far, repeats included.
    offsets: Vec<Syntax>,
}

fn is_term_operator(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Add | Subtract | Multiply | Divide | Colon | In | Power)
}

impl Expansion<'_> {
    fn terms(&mut self, node: Node<'_>, context: Context) -> Result<TermSet, FormulaError> {
        let refuse = |advice| Err(FormulaError::misplaced(node, advice));
        match node.kind() {
            _ if self.grouped.contains(&node.span()) => Ok(TermSet::default()),
            _ if is_grouped(node) => refuse(ONLY_ADD_GROUPED),
            Kind::Binary(op, ..) if is_term_operator(op) => {
                let offsets_before = self.offsets.len();
                let (mut first, mut links) = node.chain(is_term_operator);
                // A leading `fe(g):x` is the start of this chain.
                let is_grouped = |link: &Link<'_>| self.grouped.contains(&link.whole.span());
                if let Some(last) = links.iter().position(is_grouped) {
                    first = links[last].whole;
                    links.drain(..=last);
                }
                let mut set = self.terms(first, context)?;
                for link in links {
                    set = self.apply(set, link, context)?;
                    let is_sum = matches!(link.op, BinaryOp::Add | BinaryOp::Subtract);
                    if !is_sum && self.offsets.len() > offsets_before {
                        return Err(FormulaError::misplaced(link.whole, ONLY_ADD_OFFSETS));
                    }
                }
                Ok(set)
            }
            Kind::Group(inner) => match inner.kind() {
                Kind::Binary(op, ..) if !is_term_operator(op) => self.components_of(node, inner),
                _ => self.terms(inner, context),
            },
            Kind::Unary(UnaryOp::Plus, operand) => self.terms(operand, context),
            Kind::Unary(UnaryOp::Minus, operand) => {
                self.terms(operand, context.flipped())?;
                Ok(TermSet::default())
            }
            Kind::Number(value @ (0.0 | 1.0)) => {
                self.intercept = (value == 1.0) == (context == Context::Added);
                Ok(TermSet::default())
            }
            Kind::Call(call) if call.name() == "offset" => {
                if context == Context::Removed {
                    return refuse(ONLY_ADD_OFFSETS);
                }
                self.offsets.push(call.only_argument()?.to_syntax());
                Ok(TermSet::default())
            }
            Kind::Name(_) | Kind::Call(_) => self.components_of(node, node),
            Kind::Number(_) | Kind::Logical(_) => refuse(NO_NUMBERS),
            Kind::Text(_) => refuse("a column's name goes in backticks, not in quotes"),
            Kind::Unary(..) | Kind::Binary(..) => {
                refuse("this operator has no meaning between terms; write I(), as in I(x > 0)")
            }
        }
    }

    fn apply(
        &mut self,
        left: TermSet,
        link: Link<'_>,
        context: Context,
    ) -> Result<TermSet, FormulaError> {
        let located = |kind| FormulaError::at(link.whole, kind);
        if link.op == BinaryOp::Power {
            let exponent = exponent(&left, link)?;
            return self.algebra.power(&left, exponent).map_err(located);
        }
        let right = match link.op {
            BinaryOp::Subtract => self.terms(link.right, context.flipped())?,
            _ => self.terms(link.right, context)?,
        };
        match link.op {
            BinaryOp::Add => self.algebra.add(left, &right),
            BinaryOp::Subtract => self.algebra.remove(left, &right),
            // R would silently drop the other operand of `1/x`.
            _ if left.terms().is_empty() || right.terms().is_empty() => {
                let advice = match self.offsets.last() {
                    Some(offset) if link.whole.span().contains(&offset.root().span().start) => {
                        ONLY_ADD_OFFSETS
                    }
                    _ => "one side of this has no terms; for arithmetic write I(), as in I(1/x)",
                };
                return Err(FormulaError::misplaced(link.whole, advice));
            }
            BinaryOp::Multiply => self.algebra.cross(left, &right),
            BinaryOp::Divide => self.algebra.nest(left, &right),
            BinaryOp::In => self.algebra.within(&left, &right),
            _ => self.algebra.interact(&left, &right),
        }
        .map_err(located)
    }

    /// The main effect of one component, or of every column that `.` stands for.
    fn components_of(&mut self, place: Node<'_>, node: Node<'_>) -> Result<TermSet, FormulaError> {
        let mut set = TermSet::default();
        let is_dot = node.as_name() == Some(".");
        for index in 0..if is_dot { self.dot.len() } else { 1 } {
            let syntax = match is_dot {
                true => Syntax::variable(self.dot[index]),
                false => node.to_syntax(),
            };
            let number = *self.numbers.entry(syntax.to_string()).or_insert_with(|| {
                self.components.push(syntax);
                self.components.len() - 1
            });
            let inserted = self.algebra.insert(&mut set, &[number], &[]);
            inserted.map_err(|kind| FormulaError::at(place, kind))?;
        }
        Ok(set)
    }

    /// Sorts the terms, and forgets the components that only removed terms had.
    fn finish(mut self, set: TermSet, columns: &FxHashSet<&str>) -> Terms {
        let mut terms = set.into_sorted();
        let mut used = terms.concat();
        used.sort_unstable();
        used.dedup();
        for number in terms.iter_mut().flatten() {
            *number = used.partition_point(|other| other < number);
        }
        let components: Vec<_> = used.iter().map(|&n| self.components[n].clone()).collect();

        let mut labels = FxHashSet::default();
        self.offsets
            .retain(|offset| labels.insert(offset.to_string()));

        let mut seen = FxHashSet::default();
        let names = components
            .iter()
            .chain(&self.offsets)
            .flat_map(Syntax::names);
        let names = names.filter(|name| columns.contains(name) && seen.insert(*name));
        Terms {
            variables: names.map(String::from).collect(),
            intercept: self.intercept,
            components,
            terms,
            offsets: self.offsets,
        }
    }
}

const ONLY_ADD_OFFSETS: &str =
    "an offset can only be added to a formula; do any arithmetic inside offset()";

const NO_NUMBERS: &str =
    "the only numbers among terms are 0 and 1; for arithmetic write I(), as in I(x/100)";

fn exponent(base: &TermSet, link: Link<'_>) -> Result<usize, FormulaError> {
    // R reads `x^2` as `x`, which is never what was meant.
    if let Kind::Binary(_, left, _) = link.whole.kind()
        && base.terms().len() == 1
        && left.descendants().all(|node| node.as_name() != Some("."))
    {
        let (base, power) = (left.to_string(), link.whole.to_string());
        let kind = FormulaErrorKind::PowerOfOneTerm { base, power };
        return Err(FormulaError::at(link.whole, kind));
    }
    match link.right.as_number() {
        Some(exponent) if exponent >= 1.0 && exponent.fract() == 0.0 => Ok(exponent as usize),
        _ => Err(FormulaError::misplaced(
            link.right,
            "terms can only be crossed a whole number of times; for a power write I()",
        )),
    }
}
