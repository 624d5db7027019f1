//! Exact derivatives, as further expressions in the same graph.

use crate::Expr;
use crate::node::{Binary, Composite, Id, Node, Unary};

impl<'g> Expr<'g> {
    /// The derivative with respect to `by`, which is an [input](crate::Graph::input).
    pub fn derivative(self, by: Self) -> Self {
        let through = self
            .outermost_intermediates()
            .into_iter()
            .map(|(intermediate, inner)| match inner.derivative(by) {
                slope if slope.is_zero() => slope,
                slope => self.partial_derivative(intermediate) * slope,
            });
        self.graph.sum(through) + self.partial_derivative(by)
    }

    /// Each [intermediate](Self::intermediate) that is inside no other, with what it stands for.
    fn outermost_intermediates(self) -> Vec<(Self, Self)> {
        let (graph, mut found) = (self.graph, Vec::new());
        if graph.has_intermediates() {
            let mut seen = rustc_hash::FxHashSet::default();
            let done = |id| match (seen.insert(id), graph.node(id)) {
                (true, Node::Unary(Unary::Composite(Composite::Intermediate), inner)) => {
                    found.push((graph.expr(id), graph.expr(inner)));
                    true
                }
                (is_new, _) => !is_new,
            };
            graph.walk([self.id], done, |_| {});
        }
        found
    }

    /// The derivative by an input or an intermediate, with the other intermediates held fixed.
    pub(crate) fn partial_derivative(self, by: Self) -> Self {
        let graph = self.graph;
        let known = |id| graph.known_derivative(id, by.id);
        let slope = |id| graph.expr(known(id).expect("operands are differentiated first"));
        let settle_average = |id| {
            let Node::Unary(Unary::Average, integrand) = graph.node(id) else {
                return false;
            };
            let partial = graph.expr(graph.partial_of_integrand(integrand, by.id));
            graph.remember_derivative(id, by.id, partial.average().id);
            true
        };
        graph.walk(
            [self.id],
            |id| known(id).is_some() || settle_average(id),
            |id| {
                let derivative = if id == by.id {
                    graph.constant(1.0)
                } else {
                    chain_rule(graph.expr(id), slope)
                };
                graph.remember_derivative(id, by.id, derivative.id);
            },
        );
        slope(self.id)
    }
}

pub(crate) fn chain_rule<'g>(f: Expr<'g>, slope: impl Fn(Id) -> Expr<'g>) -> Expr<'g> {
    let (graph, node) = (f.graph, f.node());
    if node.operands().all(|operand| slope(operand).is_zero()) {
        return graph.constant(0.0);
    }
    match node {
        Node::Constant(_) | Node::Input(_) | Node::Coordinate(_) => graph.constant(0.0),
        Node::Unary(op, x) => unary_rule(op, f, graph.expr(x), slope(x)),
        Node::Binary(op, a, b) => {
            binary_rule(op, f, [graph.expr(a), graph.expr(b)], [slope(a), slope(b)])
        }
        Node::Select(condition, yes, no) => graph.expr(condition).select(slope(yes), slope(no)),
        Node::LogPbinorm(h, k, atanh) => {
            let slopes = crate::bivariate::slopes(f, [h, k, atanh].map(|id| graph.expr(id)));
            graph.sum((slopes.into_iter().zip([h, k, atanh])).map(|(outer, id)| outer * slope(id)))
        }
    }
}

/// The derivative of `f = op(x)`, given that of `x`.
fn unary_rule<'g>(op: Unary, f: Expr<'g>, x: Expr<'g>, dx: Expr<'g>) -> Expr<'g> {
    match op {
        Unary::Negate => -dx,
        Unary::Abs => x.lt(0.0).select(-dx, dx),
        Unary::Sqrt => 0.5 * dx / f,
        Unary::Exp => f * dx,
        Unary::ExpM1 => x.exp() * dx,
        Unary::Ln => dx / x,
        Unary::Ln1p => dx / (1.0 + x),
        Unary::Sin => x.cos() * dx,
        Unary::Cos => -x.sin() * dx,
        Unary::Atan => dx / (1.0 + x.square()),
        Unary::Dnorm => -x * f * dx,
        Unary::Qnorm => dx / f.dnorm(),
        Unary::TailExcess => ((x + f) * f - 1.0) * dx,
        Unary::LogGamma(order) => x.apply(Unary::LogGamma(order + 1)) * dx,
        Unary::StirlingError(order) => x.apply(Unary::StirlingError(order + 1)) * dx,
        Unary::Average => dx.average(),
        Unary::Composite(op) => composite_slope(op, f, x) * dx,
    }
}

/// Each rule avoids the textbook form's subtraction, such as `1 - plogis(x)`, which a tail wipes out.
fn composite_slope<'g>(op: Composite, f: Expr<'g>, x: Expr<'g>) -> Expr<'g> {
    match op {
        Composite::Frozen | Composite::Intermediate => f.graph.constant(0.0),
        Composite::Tanh => 4.0 * (2.0 * x).plogis() * (-(2.0 * x)).plogis(),
        Composite::Plogis => f * (-x).plogis(),
        Composite::Log1pExp => x.plogis(),
        Composite::Log1mExp => x.exp() / x.exp_m1(),
        Composite::Pnorm => x.dnorm(),
        Composite::LogPnorm => x.inverse_mills(),
        Composite::InverseMills => -f * x.apply(Unary::Composite(Composite::MillsExcess)),
        Composite::MillsExcess => 1.0 - x.inverse_mills() * f,
    }
}

fn binary_rule<'g>(
    op: Binary,
    f: Expr<'g>,
    [a, b]: [Expr<'g>; 2],
    [da, db]: [Expr<'g>; 2],
) -> Expr<'g> {
    match op {
        Binary::Add => da + db,
        Binary::Subtract => da - db,
        Binary::Multiply if a.id == b.id => 2.0 * (a * da),
        Binary::Multiply => da * b + a * db,
        Binary::Divide => (da - f * db) / b,
        Binary::Power => b * a.pow(b - 1.0) * da,
        // At a base of zero, as in a dose of zero, the naive terms are 0 times infinity.
        Binary::FreePower => {
            let through_base = da.select(b * a.pow(b - 1.0) * da, 0.0);
            through_base + a.select(f * a.ln(), 0.0) * db
        }
        Binary::Less | Binary::LessOrEqual | Binary::Equal => f.graph.constant(0.0),
    }
}
