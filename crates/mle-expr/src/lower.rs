//! Composite functions spelt out in the operations that the evaluator has.
//!
//! This happens after differentiation. A function and its derivatives then meet in the same
//! subexpressions: `log_pnorm`, `inverse_mills` and its slope need one exponential between them.

use std::f64::consts::LN_2;

use crate::node::{Composite, Node, Unary};
use crate::{Expr, LN_2PI};

pub(crate) fn lower(expr: Expr<'_>) -> Expr<'_> {
    let Node::Unary(Unary::Composite(op), operand) = expr.node() else {
        return expr;
    };
    let x = expr.graph.expr(operand);
    let left = x.lt(0.0);
    match op {
        Composite::Frozen | Composite::Intermediate => x,
        Composite::Tanh => {
            let shortfall = (-2.0 * x.abs()).exp_m1();
            let negative = shortfall / (shortfall + 2.0);
            left.select(negative, -negative)
        }
        Composite::Plogis => {
            let odds = (-x.abs()).exp();
            let larger = 1.0 / (1.0 + odds);
            left.select(odds * larger, larger)
        }
        Composite::Log1pExp => left.select(0.0, x) + (-x.abs()).exp().ln_1p(),
        Composite::Log1mExp => x.gt(-LN_2).select((-x.exp_m1()).ln(), (-x.exp()).ln_1p()),
        Composite::Pnorm => {
            let tail = NormalTail::beyond(x).mass;
            left.select(tail, 1.0 - tail)
        }
        Composite::LogPnorm => {
            let tail = NormalTail::beyond(x);
            // One logarithm serves both sides.
            let log = left.select(tail.hazard - 1.0, -tail.mass).ln_1p();
            left.select(-0.5 * x.square() - 0.5 * LN_2PI - log, log)
        }
        Composite::InverseMills => {
            let tail = NormalTail::beyond(x);
            left.select(tail.hazard, x.dnorm() / (1.0 - tail.mass))
        }
        Composite::MillsExcess => {
            left.select(NormalTail::beyond(x).excess, x + lower(x.inverse_mills()))
        }
    }
}

/// The standard normal tail beyond `|x|`.
struct NormalTail<'g> {
    /// The density over the mass.
    hazard: Expr<'g>,
    /// The hazard less `|x|`.
    excess: Expr<'g>,
    mass: Expr<'g>,
}

impl<'g> NormalTail<'g> {
    fn beyond(x: Expr<'g>) -> Self {
        let excess = x.abs().apply(Unary::TailExcess);
        let hazard = x.abs() + excess;
        Self {
            hazard,
            excess,
            mass: x.dnorm() / hazard,
        }
    }
}
