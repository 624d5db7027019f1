//! How expressions depend on a variable, which decides what an effect of it can mean.

use std::ops::{BitOr, Range};

use mle_expr::Syntax;
use mle_expr::syntax::{BinaryOp, Kind, Node, UnaryOp};

use super::compute::bare;
use super::factor::FactorCall;
use super::{Constants, Level, Recipe};
use crate::{Partition, Table};

/// The ways in which a variable is used. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// It is a term by itself, so that the slope is one coefficient.
    pub plain: bool,
    /// It is in a transform, an interaction or an offset that has a derivative.
    pub curved: bool,
    /// It is in a factor, a comparison or a rounding, whose jumps no derivative sees.
    pub stepped: bool,
}

impl Usage {
    /// How an expression uses a variable.
    pub fn in_expression(syntax: &Syntax, variable: &str) -> Self {
        let nodes = || syntax.root().descendants();
        let mut places = nodes()
            .filter(|node| matches!(node.kind(), Kind::Name(name) if name == variable))
            .peekable();
        if places.peek().is_none() {
            return Self::default();
        }
        let steps: Vec<Range<usize>> = nodes()
            .filter(|&node| jumps(node))
            .map(Node::span)
            .collect();
        places.fold(Self::default(), |usage, place| {
            let stepped = steps.iter().any(|step| step.contains(&place.span().start));
            usage
                | Self {
                    plain: false,
                    curved: !stepped,
                    stepped,
                }
        })
    }

    /// Whether the variable is used at all.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

impl BitOr for Usage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            plain: self.plain | other.plain,
            curved: self.curved | other.curved,
            stepped: self.stepped | other.stepped,
        }
    }
}

fn jumps(node: Node<'_>) -> bool {
    use BinaryOp::{And, FloorDivide, In, Or};
    match node.kind() {
        Kind::Unary(op, _) => op == UnaryOp::Not,
        Kind::Binary(op, ..) => op.is_comparison() || matches!(op, And | Or | In | FloorDivide),
        Kind::Call(call) => matches!(
            call.name(),
            "floor"
                | "ceiling"
                | "round"
                | "is.na"
                | "factor"
                | "as.factor"
                | "relevel"
                | "cut"
                | "interaction"
        ),
        _ => false,
    }
}

impl Recipe {
    /// If a variable enters only through one `cut()`, a value of it in each bin that a table has.
    pub fn bins(&self, variable: &str, table: &Table) -> Option<Vec<Level>> {
        let all = self.plan.components.iter().map(|own| &own.expression);
        let mut uses = all
            .chain(&self.plan.offsets)
            .filter(|own| own.names().contains(&variable));
        let only = uses.next().filter(|_| uses.next().is_none())?;
        let values = FactorCall::of(only.root()).ok()??.values;
        bare(values)
            .as_call("cut")
            .filter(|_| only.names() == [variable])?;
        let bins = Constants(self.plan.constants.clone())
            .evaluate(only, table)
            .ok()?;
        let numbers = table.column(variable).ok()?.as_numbers()?;
        let level = |&row: &usize| Level {
            value: Some(numbers[row]),
            ..Level::at(&bins, row)
        };
        Some(
            Partition::of([&bins])
                .first_rows()
                .iter()
                .map(level)
                .collect(),
        )
    }

    /// How the terms and offsets use a variable.
    pub fn usage(&self, variable: &str) -> Usage {
        let plan = &self.plan;
        let in_terms = plan.terms.iter().flat_map(|term| {
            plan.components_of(term).map(move |component| {
                let is_bare = bare(component.expression.root()).as_name() == Some(variable);
                let mut usage = Usage::in_expression(&component.expression, variable);
                if component.levels.is_some() {
                    (usage.stepped, usage.curved) = (usage.any(), false);
                } else if is_bare && term.len() == 1 {
                    (usage.plain, usage.curved) = (true, false);
                }
                usage
            })
        });
        let in_offsets = plan
            .offsets
            .iter()
            .map(|offset| Usage::in_expression(offset, variable));
        in_terms
            .chain(in_offsets)
            .fold(Usage::default(), BitOr::bitor)
    }
}
