//! Many derivatives of one expression at once, by going backwards through it.

use rustc_hash::FxHashMap;

use crate::Expr;
use crate::derivative::chain_rule;
use crate::node::{Composite, Id, Node, Unary};

/// From this many coordinates on, an average has so many inputs that going backwards pays.
const MANY_COORDINATES: usize = 3;

/// The derivative of a root by each node that it depends on.
type Adjoints<'g> = FxHashMap<Id, Expr<'g>>;

impl<'g> Expr<'g> {
    /// The derivatives by several [inputs](crate::Graph::input), in whichever way is cheaper.
    pub fn gradient(self, by: &[Self]) -> Vec<Self> {
        let coordinates = self.graph.averages.borrow().points.len();
        match coordinates >= MANY_COORDINATES {
            true => self.gradient_in_reverse(by),
            false => by.iter().map(|&own| self.derivative(own)).collect(),
        }
    }

    /// The derivatives by several inputs, which together cost a few times the expression itself.
    pub fn gradient_in_reverse(self, by: &[Self]) -> Vec<Self> {
        let graph = self.graph;
        let order = graph.operands_first([self.id]);
        let (mut varies, mut is_inside) = (vec![false; graph.len()], vec![false; graph.len()]);
        by.iter().for_each(|own| varies[own.id.index()] = true);
        for &id in &order {
            let node = graph.node(id);
            varies[id.index()] |= node.operands().any(|own| varies[own.index()]);
            is_inside[id.index()] = match node {
                Node::Coordinate(_) => true,
                Node::Unary(Unary::Average, _) => false,
                _ => node.operands().any(|own| is_inside[own.index()]),
            };
        }
        let mut adjoints = Adjoints::from_iter([(self.id, graph.constant(1.0))]);
        for &id in order
            .iter()
            .rev()
            .filter(|id| varies[id.index()] && !is_inside[id.index()])
        {
            let Node::Unary(Unary::Average, integrand) = graph.node(id) else {
                pass_back(graph.expr(id), &mut adjoints, &varies, true);
                continue;
            };
            // One average cannot enter another, so this one's own adjoint stays outside.
            let (Some(&outer), within) = (adjoints.get(&id), graph.operands_first([integrand]))
            else {
                continue;
            };
            let mut inner = Adjoints::from_iter([(integrand, graph.constant(1.0))]);
            for &own in within.iter().rev() {
                if is_inside[own.index()] {
                    pass_back(graph.expr(own), &mut inner, &varies, false);
                } else if let Some(slope) = inner.get(&own) {
                    add(
                        &mut adjoints,
                        own,
                        outer.select(outer * slope.average(), 0.0),
                    );
                }
            }
        }
        let slope = |own: &Self| {
            adjoints
                .get(&own.id)
                .copied()
                .unwrap_or(graph.constant(0.0))
        };
        by.iter().map(slope).collect()
    }
}

fn add<'g>(adjoints: &mut Adjoints<'g>, id: Id, term: Expr<'g>) {
    if !term.is_zero() {
        adjoints
            .entry(id)
            .and_modify(|sum| *sum = *sum + term)
            .or_insert(term);
    }
}

/// Adds a node's part to its operands' adjoints. If `guarded`, a NaN stays in a branch not taken.
fn pass_back<'g>(f: Expr<'g>, adjoints: &mut Adjoints<'g>, varies: &[bool], guarded: bool) {
    let (Some(&adjoint), node) = (adjoints.get(&f.id), f.node()) else {
        return;
    };
    for (position, operand) in node.operands().enumerate() {
        if !varies[operand.index()] || node.operands().take(position).any(|own| own == operand) {
            continue;
        }
        let term = match node {
            Node::Unary(Unary::Composite(Composite::Intermediate), _) => adjoint,
            _ => chain_rule(f, |id| {
                if id == operand {
                    adjoint
                } else {
                    f.graph.constant(0.0)
                }
            }),
        };
        let is_safe = !guarded || term.is_zero() || term.id == adjoint.id;
        add(
            adjoints,
            operand,
            if is_safe {
                term
            } else {
                adjoint.select(term, 0.0)
            },
        );
    }
}
