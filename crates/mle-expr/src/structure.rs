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

    /// Whether this is written as a constant plus multiples of inputs.
    pub fn is_linear(self) -> bool {
        // 0 for a constant, 1 for a linear function, and 2 for anything else.
        let mut degrees = vec![0_u8; self.graph.len()];
        for id in self.graph.operands_first([self.id]) {
            let degree = |operand: crate::node::Id| degrees[operand.index()];
            degrees[id.index()] = match self.graph.node(id) {
                Node::Input(_) => 1,
                Node::Unary(Unary::Negate, x) => degree(x),
                Node::Binary(Binary::Add | Binary::Subtract, a, b) => degree(a).max(degree(b)),
                Node::Binary(Binary::Multiply, a, b) => (degree(a) + degree(b)).min(2),
                Node::Binary(Binary::Divide, a, b) if degree(b) == 0 => degree(a),
                node => 2 * u8::from(node.operands().any(|operand| degree(operand) > 0)),
            };
        }
        degrees[self.id.index()] < 2
    }

    /// The top of this expression as one fraction: `a - 2 b` for `a / b - 2`. It is zero wherever
    /// the expression is, and may also be zero where a denominator is.
    pub fn numerator(self) -> Self {
        let (graph, one) = (self.graph, self.graph.constant(1.0));
        let mut fractions = vec![(one, one); graph.len()];
        for id in graph.operands_first([self.id]) {
            let of = |operand: crate::node::Id| fractions[operand.index()];
            fractions[id.index()] = match graph.node(id) {
                Node::Unary(Unary::Negate, x) => (-of(x).0, of(x).1),
                Node::Binary(op, left, right) => {
                    let ((a, b), (c, d)) = (of(left), of(right));
                    match (op, graph.expr(right).as_constant()) {
                        (Binary::Add | Binary::Subtract, _) if b.id == d.id => {
                            (graph.binary(op, a, c), b)
                        }
                        (Binary::Add | Binary::Subtract, _) => {
                            (graph.binary(op, a * d, c * b), b * d)
                        }
                        (Binary::Multiply, _) => (a * c, b * d),
                        (Binary::Divide, Some(_)) => (a / c, b),
                        (Binary::Divide, None) => (a * d, b * c),
                        (Binary::Power, Some(-1.0)) => (b, a),
                        _ => (graph.expr(id), one),
                    }
                }
                _ => (graph.expr(id), one),
            };
        }
        fractions[self.id.index()].0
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
