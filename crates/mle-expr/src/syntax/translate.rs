//! From syntax to an expression graph.

use super::functions::floor;
use super::{BinaryOp, Kind, Node, Syntax, SyntaxError, SyntaxErrorKind, UnaryOp, named_constant};
use crate::{Expr, Graph};

/// Gives meaning to names, and to any other node that it wants to handle itself.
pub trait Scope<'g> {
    /// The scope's own errors, which include those of syntax.
    type Error: From<SyntaxError>;

    /// The value of `node`, or `None` to give it its usual meaning. Parents are offered before
    /// their children. Smooth functions inside a logarithm may be rewritten without being offered.
    fn resolve(&mut self, node: Node<'_>) -> Result<Option<Expr<'g>>, Self::Error>;

    /// Functions that this scope adds, as candidates for a misspelt one.
    fn functions(&self) -> &[&str] {
        &[]
    }
}

struct Names<'r, 'g>(&'r mut dyn FnMut(&str) -> Option<Expr<'g>>);

impl<'g> Scope<'g> for Names<'_, 'g> {
    type Error = SyntaxError;

    fn resolve(&mut self, node: Node<'_>) -> Result<Option<Expr<'g>>, SyntaxError> {
        Ok(match node.kind() {
            Kind::Name(name) => (self.0)(name),
            _ => None,
        })
    }
}

impl Syntax {
    /// Builds the expression in `graph`, asking `resolve` what each name stands for.
    ///
    /// Compositions that would lose the tails, such as `log(1 - pnorm(x))`, become the primitives
    /// that keep them.
    ///
    /// ```
    /// use mle_expr::{Graph, Input, Syntax, evaluate};
    ///
    /// let graph = Graph::new();
    /// let syntax = Syntax::parse("log(1 + exp(x))")?;
    /// let softplus = syntax.to_expr(&graph, &mut |name| (name == "x").then(|| graph.input(0)))?;
    /// assert_eq!(evaluate(&[softplus], &[Input::Scalar(1000.0)], 1), [[1000.0]]);
    /// # Ok::<(), mle_expr::SyntaxError>(())
    /// ```
    pub fn to_expr<'g>(
        &self,
        graph: &'g Graph,
        resolve: &mut dyn FnMut(&str) -> Option<Expr<'g>>,
    ) -> Result<Expr<'g>, SyntaxError> {
        self.root().to_expr_in(graph, &mut Names(resolve))
    }
}

impl Node<'_> {
    /// Builds this node in `graph`, letting `scope` take over any part of it.
    pub fn to_expr_in<'g, S: Scope<'g>>(
        self,
        graph: &'g Graph,
        scope: &mut S,
    ) -> Result<Expr<'g>, S::Error> {
        Translator { graph, scope }.value(self)
    }
}

impl BinaryOp {
    /// The operator applied to two numbers. `~`, `:` and `%in%` have no such meaning.
    pub fn apply<'g>(self, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
        Some(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => floor(a / b),
            Self::Modulo => a - b * floor(a / b),
            Self::Power => a.pow(b),
            Self::Less => a.lt(b),
            Self::LessOrEqual => a.le(b),
            Self::Greater => a.gt(b),
            Self::GreaterOrEqual => a.ge(b),
            Self::Equal => a.equals(b),
            Self::NotEqual => a.differs(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Tilde | Self::Colon | Self::In => return None,
        })
    }
}

pub(super) struct Translator<'s, 'g, S> {
    pub graph: &'g Graph,
    pub scope: &'s mut S,
}

pub(super) type Translated<'g, S> = Result<Expr<'g>, <S as Scope<'g>>::Error>;

pub(super) fn misplaced<E: From<SyntaxError>>(node: Node<'_>, advice: &'static str) -> E {
    node.error(SyntaxErrorKind::Misplaced(advice)).into()
}

const NO_TILDE: &str = "`~` belongs between the two sides of a formula, not in an expression";

impl<'g, S: Scope<'g>> Translator<'_, 'g, S> {
    pub fn value(&mut self, mut node: Node<'_>) -> Translated<'g, S> {
        // Left operands are walked in a loop, because a long sum is a very deep tree.
        let mut pending = Vec::new();
        let mut value = loop {
            if let Some(value) = self.scope.resolve(node)? {
                break value;
            }
            break match node.kind() {
                Kind::Binary(op, left, right) => match self.stable_difference(op, left, right)? {
                    Some(value) => value,
                    None => {
                        pending.push((node, op, right));
                        node = left;
                        continue;
                    }
                },
                Kind::Number(value) => self.graph.constant(value),
                Kind::Logical(value) => self.graph.constant(f64::from(value)),
                Kind::Name(name) => self.graph.constant(constant(node, name)?),
                Kind::Group(inner) | Kind::Unary(UnaryOp::Plus, inner) => self.value(inner)?,
                Kind::Unary(UnaryOp::Minus, operand) => -self.value(operand)?,
                Kind::Unary(UnaryOp::Not, operand) => !self.value(operand)?,
                Kind::Unary(UnaryOp::Tilde, _) => return Err(misplaced(node, NO_TILDE)),
                Kind::Call(call) => self.call(call)?,
                Kind::Text(_) => {
                    let advice = "text can only be compared with a column, as in `x == \"text\"`";
                    return Err(misplaced(node, advice));
                }
            };
        };
        for (whole, op, right) in pending.into_iter().rev() {
            value = self.binary(whole, op, value, right)?;
        }
        Ok(value)
    }

    fn binary(
        &mut self,
        whole: Node<'_>,
        op: BinaryOp,
        left: Expr<'g>,
        right: Node<'_>,
    ) -> Translated<'g, S> {
        if op == BinaryOp::In {
            let mut found = self.graph.constant(0.0);
            for member in right.members()? {
                found = found | self.is_member(left, member)?;
            }
            return Ok(found);
        }
        op.apply(left, self.value(right)?).ok_or_else(|| match op {
            BinaryOp::Tilde => misplaced(whole, NO_TILDE),
            _ => misplaced(whole, "`:` makes an interaction; to multiply, write `*`"),
        })
    }

    /// Whether `x` equals `member`, or is in it if that is a range such as `1:5`.
    fn is_member(&mut self, x: Expr<'g>, member: Node<'_>) -> Translated<'g, S> {
        let Kind::Binary(BinaryOp::Colon, from, to) = member.ungrouped().kind() else {
            return Ok(x.equals(self.value(member)?));
        };
        let (Some(from), Some(to)) = (from.as_number(), to.as_number()) else {
            return Err(misplaced(member, "a range needs two numbers, as in `1:5`"));
        };
        Ok(x.ge(from.min(to)) & x.le(from.max(to)) & (x - from).is_whole())
    }
}

fn constant(node: Node<'_>, name: &str) -> Result<f64, SyntaxError> {
    named_constant(name).ok_or_else(|| {
        node.error(SyntaxErrorKind::UnknownName {
            name: name.into(),
            nearest: None,
        })
    })
}
