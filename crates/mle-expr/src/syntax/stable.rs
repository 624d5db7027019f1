//! Textbook forms that cancel or underflow, rewritten as the same function in a form that does not.

use super::densities::Density;
use super::functions::Probability;
use super::translate::{Scope, Translated, Translator};
use super::{BinaryOp, Kind, Node, UnaryOp};
use crate::Expr;
use crate::density::Chance;

fn is_one(node: Node<'_>) -> bool {
    node.as_number() == Some(1.0)
}

/// `x`, if the node is `function(x)`.
fn argument_of<'a>(node: Node<'a>, function: &str) -> Option<Node<'a>> {
    node.as_call(function)?.only_argument().ok()
}

/// The node as a well-formed call of a distribution function, not in logs.
fn as_probability(node: Node<'_>) -> Option<Probability<'_>> {
    let Kind::Call(call) = node.ungrouped().kind() else {
        return None;
    };
    Probability::of(call)?.ok().filter(|call| !call.log)
}

fn is_product(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Multiply | BinaryOp::Divide)
}

/// What is known of a node from its form alone. A product or sum is only as good as `and` says.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Unknown,
    /// Positive, and of ordinary size.
    Constant,
    /// Positive, but it may underflow or overflow where its log is still an ordinary number.
    Extreme,
}

impl Sign {
    fn and(self, other: Sign) -> Sign {
        match (self, other) {
            (Sign::Unknown, _) | (_, Sign::Unknown) => Sign::Unknown,
            (Sign::Constant, Sign::Constant) => Sign::Constant,
            _ => Sign::Extreme,
        }
    }

    fn of(node: Node<'_>) -> Sign {
        let keeps_sign = |op| is_product(op) || op == BinaryOp::Add;
        match node.ungrouped().kind() {
            Kind::Number(value) if value > 0.0 => Sign::Constant,
            Kind::Binary(op, ..) if keeps_sign(op) => {
                let (first, links) = node.ungrouped().chain(keeps_sign);
                let signs = links.iter().map(|link| Sign::of(link.right));
                signs.fold(Sign::of(first), Sign::and)
            }
            Kind::Binary(BinaryOp::Subtract, one, p) if is_one(one) => {
                as_probability(p).map_or(Sign::Unknown, |_| Sign::Extreme)
            }
            Kind::Binary(BinaryOp::Power, base, _) if Sign::of(base) == Sign::Extreme => {
                Sign::Extreme
            }
            Kind::Call(call) if matches!(call.name(), "exp" | "pbinorm") => Sign::Extreme,
            Kind::Call(_) if Density::plain(node).is_some() => Sign::Extreme,
            _ => as_probability(node).map_or(Sign::Unknown, |_| Sign::Extreme),
        }
    }
}

impl<'g, S: Scope<'g>> Translator<'_, 'g, S> {
    /// `1 - pnorm(x)`, `1 - plogis(x)`, `1 - exp(x)` and `exp(x) - 1`.
    pub fn stable_difference(
        &mut self,
        op: BinaryOp,
        left: Node<'_>,
        right: Node<'_>,
    ) -> Result<Option<Expr<'g>>, S::Error> {
        if op != BinaryOp::Subtract {
            return Ok(None);
        }
        Ok(if is_one(left) {
            if let Some(mut p) = as_probability(right) {
                p.lower_tail = !p.lower_tail;
                Some(self.probability(p)?)
            } else if let Some(x) = argument_of(right, "exp") {
                Some(-self.value(x)?.exp_m1())
            } else {
                None
            }
        } else if let (Some(x), true) = (argument_of(left, "exp"), is_one(right)) {
            Some(self.value(x)?.exp_m1())
        } else {
            None
        })
    }

    /// The log of the node.
    pub fn log(&mut self, node: Node<'_>) -> Translated<'g, S> {
        let node = node.ungrouped();
        if let Some(mut p) = as_probability(node) {
            p.log = true;
            return self.probability(p);
        }
        if let Some(x) = argument_of(node, "exp") {
            return self.value(x);
        }
        if let Some(call) = node.as_call("pbinorm") {
            return self.log_pbinorm(call);
        }
        if let Some(mut density) = Density::plain(node) {
            density.log = true;
            return self.density(density);
        }
        match node.kind() {
            Kind::Unary(UnaryOp::Minus, inner) if let Some(x) = argument_of(inner, "expm1") => {
                Ok(self.value(x)?.log1mexp())
            }
            Kind::Binary(BinaryOp::Add, one, x) | Kind::Binary(BinaryOp::Add, x, one)
                if is_one(one) =>
            {
                self.log_of_one_plus(x)
            }
            Kind::Binary(BinaryOp::Subtract, one, x) if is_one(one) => {
                Ok(self.chance(x)?.log_failure)
            }
            Kind::Binary(BinaryOp::Subtract, x, one)
                if is_one(one)
                    && let Some(x) = argument_of(x, "exp") =>
            {
                let x = self.value(x)?;
                Ok(x + (-x).log1mexp())
            }
            Kind::Binary(BinaryOp::Subtract, upper, lower)
                if Sign::of(upper).and(Sign::of(lower)) == Sign::Extreme =>
            {
                self.log_of_difference(upper, lower)
            }
            Kind::Binary(BinaryOp::Add, ..) if Sign::of(node) == Sign::Extreme => {
                let (first, links) = node.chain(|op| op == BinaryOp::Add);
                let mut sum = self.log(first)?;
                for link in links {
                    sum = sum.logsumexp(self.log(link.right)?);
                }
                Ok(sum)
            }
            Kind::Binary(BinaryOp::Power, base, exponent) if Sign::of(base) == Sign::Extreme => {
                let (log, exponent) = (self.log(base)?, self.value(exponent)?);
                // `0^0` is 1, as when an indicator switches off a density of zero.
                let is_one = log.abs().equals(f64::INFINITY) & exponent.equals(0.0);
                Ok(is_one.select(0.0, log * exponent))
            }
            Kind::Binary(op, ..) if is_product(op) => self.log_of_product(node),
            _ => Ok(self.value(node)?.ln()),
        }
    }

    /// The log of one plus the node.
    pub fn log_of_one_plus(&mut self, x: Node<'_>) -> Translated<'g, S> {
        match x.ungrouped().kind() {
            Kind::Unary(UnaryOp::Minus, x) => Ok(self.chance(x)?.log_failure),
            _ if Sign::of(x) == Sign::Extreme => Ok(self.log(x)?.log1pexp()),
            _ => Ok(self.value(x)?.ln_1p()),
        }
    }

    /// The logs of the node and of one less it.
    pub fn chance(&mut self, node: Node<'_>) -> Result<Chance<'g>, S::Error> {
        if let Some(p) = as_probability(node) {
            return self.tails(p);
        }
        Ok(match node.ungrouped().kind() {
            Kind::Binary(BinaryOp::Subtract, one, p) if is_one(one) => self.chance(p)?.complement(),
            _ if Sign::of(node) == Sign::Extreme => {
                let log = self.log(node)?;
                Chance {
                    log_success: log,
                    log_failure: log.log1mexp(),
                }
            }
            _ => self.value(node)?.into(),
        })
    }

    /// Serves `log(pnorm(b) - pnorm(a))` in both tails: near one, the logs are small numbers that
    /// keep their relative accuracy.
    fn log_of_difference(&mut self, upper: Node<'_>, lower: Node<'_>) -> Translated<'g, S> {
        let (upper, lower) = (self.log(upper)?, self.log(lower)?);
        let nothing_below = lower.equals(f64::NEG_INFINITY);
        Ok(nothing_below.select(upper, upper + (lower - upper).log1mexp()))
    }

    /// Extreme factors come out as logs. The others stay together, as two may be negative.
    fn log_of_product(&mut self, node: Node<'_>) -> Translated<'g, S> {
        let (first, links) = node.chain(is_product);
        let others = links.iter().map(|link| (link.op, link.right));
        let (mut logs, mut rest) = (self.graph.constant(0.0), self.graph.constant(1.0));
        for (op, factor) in [(BinaryOp::Multiply, first)].into_iter().chain(others) {
            match (Sign::of(factor), op) {
                (Sign::Extreme, BinaryOp::Multiply) => logs = logs + self.log(factor)?,
                (Sign::Extreme, _) => logs = logs - self.log(factor)?,
                (_, BinaryOp::Multiply) => rest = rest * self.value(factor)?,
                _ => rest = rest / self.value(factor)?,
            }
        }
        Ok(logs + rest.ln())
    }
}
