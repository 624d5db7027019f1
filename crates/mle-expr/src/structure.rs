//! Questions about an expression's shape, and changes to it.

use crate::Expr;
use crate::node::{Binary, Node, Unary};

impl<'g> Expr<'g> {
    /// The positions of the inputs that this depends on, in increasing order.
    pub fn inputs(self) -> Vec<usize> {
        let nodes = self
            .graph
            .operands_first([self.id])
            .into_iter()
            .map(|id| self.graph.node(id));
        let mut inputs: Vec<_> = nodes
            .filter_map(|node| {
                if let Node::Input(index) = node {
                    Some(index)
                } else {
                    None
                }
            })
            .collect();
        inputs.sort_unstable();
        inputs
    }

    /// This expression with each input, by position, replaced where `replacement` gives one.
    pub fn substitute(self, replacement: impl Fn(usize) -> Option<Self>) -> Self {
        let graph = self.graph;
        let mut rebuilt = vec![self; graph.len()];
        for id in graph.operands_first([self.id]) {
            rebuilt[id.index()] = match graph.node(id) {
                Node::Input(index) => replacement(index).unwrap_or(graph.expr(id)),
                node => graph.rebuild(node, |operand| rebuilt[operand.index()]),
            };
        }
        rebuilt[self.id.index()]
    }

    /// Splits a sum into the terms that involve a `chosen` input, and the rest.
    pub fn partition_terms(self, chosen: impl Fn(usize) -> bool) -> (Self, Self) {
        let graph = self.graph;
        let zero = graph.constant(0.0);
        let mut parts = vec![(zero, zero); graph.len()];
        for id in graph.operands_first([self.id]) {
            let (whole, part) = (graph.expr(id), |operand: crate::node::Id| {
                parts[operand.index()]
            });
            let involved = match whole.node() {
                Node::Input(index) => chosen(index),
                node => node.operands().any(|operand| !part(operand).0.is_zero()),
            };
            parts[id.index()] = match whole.node() {
                _ if !involved => (zero, whole),
                Node::Unary(Unary::Negate, x) => (-part(x).0, -part(x).1),
                // A difference that must stay together, such as `y - mean`, is inside a product or a function.
                Node::Binary(op @ (Binary::Add | Binary::Subtract), a, b) => (
                    graph.binary(op, part(a).0, part(b).0),
                    graph.binary(op, part(a).1, part(b).1),
                ),
                _ => (whole, zero),
            };
        }
        parts[self.id.index()]
    }
}
