//! The parsed tree. It is stored flat, so that cloning or dropping it never recurses.

use std::ops::Range;
use std::sync::Arc;

use super::{Syntax, SyntaxError, SyntaxErrorKind};

#[derive(Clone)]
pub(super) struct Tree {
    pub source: String,
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub stored: Stored,
    pub span: Range<usize>,
}

/// A [`Kind`] whose children are positions in the tree's entries.
#[derive(Clone)]
pub(super) enum Stored {
    Number(f64),
    Logical(bool),
    Text(Box<str>),
    Name(Box<str>),
    /// A call across rows, as it prints. It is a [`Kind::Name`].
    Derived(Box<str>),
    Group(usize),
    Unary(UnaryOp, usize),
    Binary(BinaryOp, usize, usize),
    Call(Box<str>, Vec<Argument>),
}

#[derive(Clone)]
pub(super) struct Argument {
    pub name: Option<Box<str>>,
    pub value: usize,
}

/// An operator before its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `+x`
    Plus,
    /// `-x`
    Minus,
    /// `!x`
    Not,
    /// `~x`, a formula with no response
    Tilde,
}

/// An operator between its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `~`
    Tilde,
    /// `|`
    Or,
    /// `&`
    And,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%in%`
    In,
    /// `%%`
    Modulo,
    /// `%/%`
    FloorDivide,
    /// `:`
    Colon,
    /// `^`
    Power,
}

impl UnaryOp {
    /// How the operator is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Minus => "-",
            Self::Not => "!",
            Self::Tilde => "~",
        }
    }
}

impl BinaryOp {
    /// How the operator is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Tilde => "~",
            Self::Or => "|",
            Self::And => "&",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::In => "%in%",
            Self::Modulo => "%%",
            Self::FloorDivide => "%/%",
            Self::Colon => ":",
            Self::Power => "^",
        }
    }

    /// Whether this is one of `< <= > >= == !=`.
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(
            self,
            Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual
        )
    }
}

/// One place in a [`Syntax`].
///
/// Recursion over children is safe, as nesting is limited, with one exception: the left operands
/// of binary operators can run thousands deep. Walk those with [`Node::chain`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) tree: &'a Arc<Tree>,
    pub(super) index: usize,
}

/// What a [`Node`] is.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// A finite number that is not negative.
    Number(f64),
    /// `TRUE` or `FALSE`.
    Logical(bool),
    /// A quoted text, without its quotes.
    Text(&'a str),
    /// A name, without backticks.
    Name(&'a str),
    /// An expression in parentheses.
    Group(Node<'a>),
    /// An operator and its operand.
    Unary(UnaryOp, Node<'a>),
    /// An operator and its left and right operands.
    Binary(BinaryOp, Node<'a>, Node<'a>),
    /// A function and its arguments.
    Call(Call<'a>),
}

/// One step of a chain such as `a + b - c`.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    /// The operator.
    pub op: BinaryOp,
    /// Its right operand.
    pub right: Node<'a>,
    /// The chain up to and including this step.
    pub whole: Node<'a>,
}

impl<'a> Node<'a> {
    pub(super) fn new(tree: &'a Arc<Tree>, index: usize) -> Self {
        Node { tree, index }
    }

    /// What the node is, with its children.
    pub fn kind(self) -> Kind<'a> {
        let at = |index: &usize| Node::new(self.tree, *index);
        match &self.tree.entries[self.index].stored {
            Stored::Number(value) => Kind::Number(*value),
            Stored::Logical(value) => Kind::Logical(*value),
            Stored::Text(text) => Kind::Text(text),
            Stored::Name(name) | Stored::Derived(name) => Kind::Name(name),
            Stored::Group(inner) => Kind::Group(at(inner)),
            Stored::Unary(op, operand) => Kind::Unary(*op, at(operand)),
            Stored::Binary(op, left, right) => Kind::Binary(*op, at(left), at(right)),
            Stored::Call(name, arguments) => Kind::Call(Call {
                node: self,
                name,
                arguments,
            }),
        }
    }

    /// Whether the node is a call [across rows](super::ACROSS_ROWS), which counts as a name.
    pub fn is_derived(self) -> bool {
        matches!(self.tree.entries[self.index].stored, Stored::Derived(_))
    }

    /// The node's bytes in the source text.
    pub fn span(self) -> Range<usize> {
        self.tree.entries[self.index].span.clone()
    }

    /// The node as an expression of its own, which shares the source text.
    pub fn to_syntax(self) -> Syntax {
        Syntax {
            tree: Arc::clone(self.tree),
            root: self.index,
        }
    }

    /// The node without the parentheses around it.
    pub fn ungrouped(mut self) -> Node<'a> {
        while let Kind::Group(inner) = self.kind() {
            self = inner;
        }
        self
    }

    /// The name, if the node is one, in parentheses or not.
    pub fn as_name(self) -> Option<&'a str> {
        match self.ungrouped().kind() {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The value, if the node is a number with or without a sign.
    pub fn as_number(self) -> Option<f64> {
        match self.ungrouped().kind() {
            Kind::Number(value) => Some(value),
            Kind::Unary(UnaryOp::Plus, operand) => operand.as_number(),
            Kind::Unary(UnaryOp::Minus, operand) => operand.as_number().map(|value| -value),
            _ => None,
        }
    }

    /// The call, if the node is a call of this function.
    pub fn as_call(self, function: &str) -> Option<Call<'a>> {
        match self.ungrouped().kind() {
            Kind::Call(call) if call.name == function => Some(call),
            _ => None,
        }
    }

    /// The value of an option that must be written `TRUE` or `FALSE`.
    pub fn flag(self) -> Result<bool, SyntaxError> {
        match self.ungrouped().kind() {
            Kind::Logical(value) => Ok(value),
            _ => Err(self.error(SyntaxErrorKind::Misplaced("this must be TRUE or FALSE"))),
        }
    }

    /// The members of the set on the right of `%in%`: those of `c(a, b)`, or else the node alone.
    pub fn members(self) -> Result<Vec<Node<'a>>, SyntaxError> {
        self.as_call("c").map_or(Ok(vec![self]), Call::list)
    }

    /// Unrolls `a + b - c` into its first operand and the steps that follow, from left to right,
    /// through as many operators as `follows` accepts.
    pub fn chain(mut self, follows: impl Fn(BinaryOp) -> bool) -> (Node<'a>, Vec<Link<'a>>) {
        let mut links = Vec::new();
        while let Kind::Binary(op, left, right) = self.kind()
            && follows(op)
        {
            let whole = self;
            links.push(Link { op, right, whole });
            self = left;
        }
        links.reverse();
        (self, links)
    }

    /// This node and all below it, parents first and from left to right.
    pub fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        let mut first = Some(self);
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            let node = first.take().or_else(|| pending.pop())?;
            match node.kind() {
                Kind::Group(child) | Kind::Unary(_, child) => pending.push(child),
                Kind::Binary(_, left, right) => pending.extend([right, left]),
                Kind::Call(call) => pending.extend(call.arguments().rev().map(|(_, value)| value)),
                _ => {}
            }
            Some(node)
        })
    }

    /// An error that points at this node.
    pub fn error(self, kind: SyntaxErrorKind) -> SyntaxError {
        SyntaxError::new(&self.tree.source, self.span(), kind)
    }
}

/// A function and its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    node: Node<'a>,
    name: &'a str,
    arguments: &'a [Argument],
}

impl<'a> Call<'a> {
    /// The function's name.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The whole call.
    pub fn node(self) -> Node<'a> {
        self.node
    }

    /// Each argument, with its name if it was given one.
    pub fn arguments(self) -> impl DoubleEndedIterator<Item = (Option<&'a str>, Node<'a>)> {
        let tree = self.node.tree;
        let arguments = self.arguments.iter();
        arguments.map(move |argument| (argument.name.as_deref(), Node::new(tree, argument.value)))
    }

    /// Matches arguments to parameters as R does: by name first, and the rest in order.
    pub fn bind<const REQUIRED: usize, const OPTIONAL: usize>(
        self,
        required: [&str; REQUIRED],
        optional: [&str; OPTIONAL],
    ) -> Result<([Node<'a>; REQUIRED], [Option<Node<'a>>; OPTIONAL]), SyntaxError> {
        let parameters = || required.iter().chain(&optional).copied();
        let misuse = |node: Node<'_>, problem: String| {
            let usage = parameters().collect::<Vec<_>>().join(", ");
            self.misuse(node, problem, &usage)
        };
        let mut slots = vec![None; REQUIRED + OPTIONAL];
        for (name, value) in self.arguments() {
            let Some(name) = name else { continue };
            let Some(slot) = parameters().position(|parameter| parameter == name) else {
                return Err(misuse(value, format!("has no argument `{name}`")));
            };
            if slots[slot].replace(value).is_some() {
                return Err(misuse(value, format!("is given `{name}` twice")));
            }
        }
        for (_, value) in self.arguments().filter(|(name, _)| name.is_none()) {
            match slots.iter_mut().find(|slot| slot.is_none()) {
                Some(slot) => *slot = Some(value),
                None => return Err(misuse(value, "has too many arguments".into())),
            }
        }
        let mut given = [self.node; REQUIRED];
        for (slot, name) in required.iter().enumerate() {
            let absent = || misuse(self.node, format!("needs the argument `{name}`"));
            given[slot] = slots[slot].ok_or_else(absent)?;
        }
        Ok((given, std::array::from_fn(|slot| slots[REQUIRED + slot])))
    }

    /// The argument of a function that takes exactly one.
    pub fn only_argument(self) -> Result<Node<'a>, SyntaxError> {
        self.bind(["x"], []).map(|([x], [])| x)
    }

    /// The arguments of a function that takes one or more, all unnamed.
    pub fn list(self) -> Result<Vec<Node<'a>>, SyntaxError> {
        const USAGE: &str = "a, b, ...";
        if self.arguments.is_empty() {
            return Err(self.misuse(self.node, "needs an argument".into(), USAGE));
        }
        let unnamed = |(name, value)| match name {
            None => Ok(value),
            Some(name) => Err(self.misuse(value, format!("has no argument `{name}`"), USAGE)),
        };
        self.arguments().map(unnamed).collect()
    }

    fn misuse(self, node: Node<'_>, problem: String, usage: &str) -> SyntaxError {
        node.error(SyntaxErrorKind::Arguments {
            function: self.name.into(),
            problem: format!("{problem}; write {}({usage})", self.name),
        })
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Node({self})")
    }
}

impl std::fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Call({})", self.node)
    }
}
