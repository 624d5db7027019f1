//! Terms that tie rows together, and so are not columns of the design.

use std::fmt;

use mle_expr::Syntax;
use mle_expr::syntax::{BinaryOp, Kind, Node};
use serde::{Deserialize, Serialize};

use super::{FormulaError, MAX_ORDER, Part};

/// The columns whose values together name a row's group. It displays as `a:b`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grouping(pub Vec<String>);

impl fmt::Display for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(":"))
    }
}

/// A term that ties the rows of each group together.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupedTerm {
    /// The term as it was written, which knows its place in the formula.
    pub syntax: Syntax,
    /// Its groups.
    pub grouping: Grouping,
    /// What it does with them.
    pub kind: GroupedKind,
}

/// What a [`GroupedTerm`] does with its groups.
#[derive(Clone, Debug, PartialEq)]
pub enum GroupedKind {
    /// `(1 + x | g)` or `(1 + x || g)`: random effects.
    Random {
        /// The terms whose coefficients vary.
        effects: Part,
        /// Whether one bar was written, and not two.
        are_correlated: bool,
    },
    /// `fe(g)` or `fe(g):x`: a coefficient for each group, which is not listed.
    Absorbed {
        /// The factors that the coefficient multiplies; none for an intercept.
        slope: Vec<Syntax>,
    },
    /// `strata(g)`: the likelihood is conditional within each group.
    Strata,
}

pub(super) const ONLY_ADD_GROUPED: &str = "random effects, fe() and strata() can only be added to \
    a formula, as in `y ~ x + (1 | g)` or `y ~ x + fe(g)`; for a logical or write I(a | b)";

const GROUPING: &str = "groups are named by a column, or by several as in `a:b`";

impl Part {
    /// The part's random effects, `fe()` and `strata()`, which [`expand`](Self::expand) passes
    /// over. `(1 | a/b)` gives two terms.
    pub fn grouped_terms(&self) -> Result<Vec<GroupedTerm>, FormulaError> {
        let mut terms = Vec::new();
        for node in self.grouped_nodes() {
            let term = |(grouping, kind)| GroupedTerm {
                syntax: node.to_syntax(),
                grouping,
                kind,
            };
            terms.extend(meaning(node)?.into_iter().map(term));
        }
        Ok(terms)
    }

    /// The grouped terms among those that the part adds.
    pub(super) fn grouped_nodes(&self) -> Vec<Node<'_>> {
        let is_sum = |op| matches!(op, BinaryOp::Add | BinaryOp::Subtract);
        let (first, links) = self.syntax.root().chain(is_sum);
        let added = links.iter().filter(|link| link.op == BinaryOp::Add);
        let nodes = [first].into_iter().chain(added.map(|link| link.right));
        nodes
            .filter(|&node| is_grouped(node) || factors(node).into_iter().any(is_absorbed))
            .collect()
    }
}

/// Whether a node is by itself a grouped term.
pub(super) fn is_grouped(node: Node<'_>) -> bool {
    is_absorbed(node) || node.as_call("strata").is_some() || sides_of_bar(node).is_some()
}

fn is_absorbed(node: Node<'_>) -> bool {
    node.as_call("fe").is_some()
}

fn sides_of_bar(node: Node<'_>) -> Option<[Node<'_>; 2]> {
    match (node.kind(), node.ungrouped().kind()) {
        (Kind::Group(_), Kind::Binary(BinaryOp::Or, left, right)) => Some([left, right]),
        _ => None,
    }
}

/// `a`, `b` and `c` of `a:b:c`.
fn factors(node: Node<'_>) -> Vec<Node<'_>> {
    let (first, links) = node.chain(|op| op == BinaryOp::Colon);
    let rest = links.iter().map(|link| link.right);
    [first].into_iter().chain(rest).collect()
}

fn meaning(node: Node<'_>) -> Result<Vec<(Grouping, GroupedKind)>, FormulaError> {
    if let Some([left, right]) = sides_of_bar(node) {
        let effects = Part {
            syntax: left.to_syntax(),
            response: None,
        };
        let is_nested = |own: Node<'_>| is_grouped(own) || own.as_call("offset").is_some();
        if matches!(left.kind(), Kind::Binary(BinaryOp::Or, ..))
            || left.descendants().any(is_nested)
            || effects.has_dot()
        {
            let advice =
                "before the bar come the plain terms whose coefficients vary, as in `(1 + x | g)`";
            return Err(FormulaError::misplaced(left, advice));
        }
        let syntax = node.to_syntax();
        let between = &syntax.source_text()[left.span().end..right.span().start];
        let kind = GroupedKind::Random {
            effects,
            are_correlated: !between.contains("||"),
        };
        let with_kind = |grouping| (grouping, kind.clone());
        return Ok(nested(right)?.into_iter().map(with_kind).collect());
    }
    if let Some(call) = node.as_call("strata") {
        let columns = call.list()?.into_iter().map(columns);
        let columns = columns.collect::<Result<Vec<_>, _>>()?.concat();
        return match columns.is_empty() {
            true => Err(FormulaError::misplaced(node, GROUPING)),
            false => Ok(vec![(Grouping(columns), GroupedKind::Strata)]),
        };
    }
    let (absorbed, others): (Vec<_>, Vec<_>) =
        factors(node).into_iter().partition(|&own| is_absorbed(own));
    let mut grouping = Vec::new();
    for call in absorbed.iter().filter_map(|own| own.as_call("fe")) {
        grouping.extend(columns(call.only_argument()?)?);
    }
    if let Some(&other) = others.iter().find(|&&own| is_grouped(own)) {
        return Err(FormulaError::misplaced(other, ONLY_ADD_GROUPED));
    }
    let slope = others.into_iter().map(Node::to_syntax).collect();
    Ok(vec![(Grouping(grouping), GroupedKind::Absorbed { slope })])
}

/// `a` and `a:b` of `a/b`.
fn nested(node: Node<'_>) -> Result<Vec<Grouping>, FormulaError> {
    let (first, links) = node.ungrouped().chain(|op| op == BinaryOp::Divide);
    if links.len() > MAX_ORDER {
        return Err(FormulaError::at(
            node,
            super::FormulaErrorKind::InteractionTooLong,
        ));
    }
    let mut groupings = vec![Grouping(columns(first)?)];
    for link in links {
        let outer = groupings[groupings.len() - 1].0.clone();
        groupings.push(Grouping([outer, columns(link.right)?].concat()));
    }
    Ok(groupings)
}

/// The columns of `a:b`. Each is a factor already, so `factor()` changes nothing.
fn columns(node: Node<'_>) -> Result<Vec<String>, FormulaError> {
    let column = |own: Node<'_>| {
        let call = own.as_call("factor").or_else(|| own.as_call("as.factor"));
        let inner = call.map_or(Ok(own), |call| call.only_argument())?;
        let name = inner.as_name().filter(|&name| name != ".");
        (name.map(str::to_owned)).ok_or_else(|| FormulaError::misplaced(own, GROUPING))
    };
    factors(node.ungrouped()).into_iter().map(column).collect()
}
