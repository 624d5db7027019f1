//! Precedence climbing over R's operators.

use std::ops::Range;
use std::sync::Arc;

use super::known::KnownNames;
use super::lexer::{self, Token};
use super::tree::{Argument, Entry, Stored, Tree};
use super::{
    ACROSS_ROWS, BinaryOp, MAX_DEPTH, Node, Syntax, SyntaxError, SyntaxErrorKind, UnaryOp,
};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Loosest,
    Tilde,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Special,
    Colon,
    Sign,
    Power,
}

fn precedence(op: BinaryOp) -> Precedence {
    use BinaryOp::*;
    match op {
        Tilde => Precedence::Tilde,
        Or => Precedence::Or,
        And => Precedence::And,
        Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual => Precedence::Comparison,
        Add | Subtract => Precedence::Sum,
        Multiply | Divide => Precedence::Product,
        In | Modulo | FloorDivide => Precedence::Special,
        Colon => Precedence::Colon,
        Power => Precedence::Power,
    }
}

/// Arguments for which R users write `T` and `F`. Elsewhere those are ordinary names.
const FLAGS: [&str; 6] = ["raw", "center", "scale", "log", "log.p", "lower.tail"];

type Parsed<T> = Result<T, SyntaxError>;

pub(super) struct Parser<'t> {
    source: &'t str,
    known: Option<&'t KnownNames<'t>>,
    /// The end of the last token taken.
    at: usize,
    depth: usize,
    entries: Vec<Entry>,
    /// Whether a call across rows stays a call, if it is the whole text.
    pub is_definition: bool,
}

impl<'t> Parser<'t> {
    pub fn new(source: &'t str, known: Option<&'t KnownNames<'t>>) -> Self {
        Parser {
            source,
            known,
            at: 0,
            depth: 0,
            entries: Vec::new(),
            is_definition: false,
        }
    }

    pub fn whole_expression(mut self) -> Parsed<Syntax> {
        let root = self.expression(Precedence::Loosest)?;
        if !self.take(Token::End)? {
            return Err(self.unexpected("an operator"));
        }
        let tree = self.into_tree();
        Ok(Syntax { tree, root })
    }

    pub fn equations(mut self) -> Parsed<Vec<(Syntax, Syntax)>> {
        let mut pairs = Vec::new();
        loop {
            let mut last = self.expression(Precedence::Comparison)?;
            let mut lefts = Vec::new();
            while self.take(Token::Assign)? || self.take(Token::Operator(BinaryOp::Equal))? {
                lefts.push(last);
                last = self.expression(Precedence::Comparison)?;
            }
            if lefts.is_empty() {
                return Err(self.unexpected("`=` and a value, as in `x = 0`"));
            }
            pairs.extend(lefts.into_iter().map(|left| (left, last)));
            if self.take(Token::End)? {
                break;
            }
            if !self.take(Token::Comma)? {
                return Err(self.unexpected("an operator, or `,` before another equation"));
            }
        }
        let tree = self.into_tree();
        let side = |root| Syntax {
            tree: Arc::clone(&tree),
            root,
        };
        Ok(pairs.iter().map(|&(l, r)| (side(l), side(r))).collect())
    }

    fn into_tree(self) -> Arc<Tree> {
        Arc::new(Tree {
            source: self.source.into(),
            entries: self.entries,
        })
    }

    /// An operand, with every following operator that binds more tightly than `floor`.
    fn expression(&mut self, floor: Precedence) -> Parsed<usize> {
        if self.depth > MAX_DEPTH {
            return Err(self.error(self.peek()?.1, SyntaxErrorKind::TooDeep));
        }
        self.depth += 1;
        let start = lexer::skip_space(self.source, self.at);
        let mut left = self.operand(start)?;
        let mut compared = false;
        while let (Token::Operator(op), span) = self.peek()?
            && precedence(op) > floor
        {
            if compared && op.is_comparison() {
                let advice = "comparisons cannot be chained; write `a < x & x < b`";
                return Err(self.error(span, SyntaxErrorKind::Misplaced(advice)));
            }
            compared = op.is_comparison();
            self.at = span.end;
            let right = match op {
                // The one operator that groups to the right.
                BinaryOp::Power => self.expression(Precedence::Sign)?,
                _ => self.expression(precedence(op))?,
            };
            left = self.push(Stored::Binary(op, left, right), start);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, start: usize) -> Parsed<usize> {
        if let Some(known) = self.known
            && let Some((name, length)) = known.name_at(&self.source[start..])
        {
            self.at = start + length;
            return Ok(self.push(Stored::Name(name.into()), start));
        }
        let (token, span) = self.peek()?;
        let before = std::mem::replace(&mut self.at, span.end);
        let stored = match token {
            Token::Number(value) => Stored::Number(value),
            Token::Text(text) => Stored::Text(text.into()),
            Token::Identifier("TRUE") => Stored::Logical(true),
            Token::Identifier("FALSE") => Stored::Logical(false),
            Token::Identifier(name) if self.take(Token::Open)? => {
                let call = Stored::Call(name.into(), self.arguments()?);
                let is_defined =
                    self.is_definition && self.depth == 1 && self.peek()?.0 == Token::End;
                match ACROSS_ROWS.contains(&name) && self.known.is_none() && !is_defined {
                    true => Stored::Derived(self.printed(call, start).into()),
                    false => call,
                }
            }
            Token::Identifier(name) => Stored::Name(name.into()),
            Token::Backticked(name) => match self.known {
                Some(known) => Stored::Name(known.spelling(&name).into()),
                None => Stored::Name(name.into()),
            },
            Token::Open => {
                let inner = self.expression(Precedence::Loosest)?;
                self.close(span, "an operator or `)`")?;
                Stored::Group(inner)
            }
            Token::Operator(BinaryOp::Add) => self.unary(UnaryOp::Plus, Precedence::Sign)?,
            Token::Operator(BinaryOp::Subtract) => self.unary(UnaryOp::Minus, Precedence::Sign)?,
            Token::Operator(BinaryOp::Tilde) => self.unary(UnaryOp::Tilde, Precedence::Tilde)?,
            Token::Not => self.unary(UnaryOp::Not, Precedence::Not)?,
            _ => {
                self.at = before;
                return Err(self.unexpected("a name, a number or `(`"));
            }
        };
        Ok(self.push(stored, start))
    }

    /// How a node over the entries so far prints.
    fn printed(&mut self, stored: Stored, start: usize) -> String {
        let index = self.push(stored, start);
        let (source, entries) = (String::new(), std::mem::take(&mut self.entries));
        let tree = Arc::new(Tree { source, entries });
        let text = Node::new(&tree, index).to_string();
        self.entries = Arc::unwrap_or_clone(tree).entries;
        text
    }

    fn unary(&mut self, op: UnaryOp, precedence: Precedence) -> Parsed<Stored> {
        Ok(Stored::Unary(op, self.expression(precedence)?))
    }

    /// The arguments of a call whose `(` has just been taken.
    fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        let open = self.at - 1..self.at;
        let mut arguments = Vec::new();
        if self.take(Token::Close)? {
            return Ok(arguments);
        }
        loop {
            let name = self.argument_name();
            let value = self.expression(Precedence::Loosest)?;
            let stored = &mut self.entries[value].stored;
            if name.is_some_and(|name| FLAGS.contains(&name))
                && let Stored::Name(letter) = stored
                && matches!(&**letter, "T" | "F")
            {
                *stored = Stored::Logical(&**letter == "T");
            }
            let name = name.map(Box::from);
            arguments.push(Argument { name, value });
            if !self.take(Token::Comma)? {
                self.close(open, "an operator, `,` or `)`")?;
                return Ok(arguments);
            }
        }
    }

    /// Takes `name =` if that comes next.
    fn argument_name(&mut self) -> Option<&'t str> {
        let (Token::Identifier(name), span) = self.peek().ok()? else {
            return None;
        };
        let (Token::Assign, span) = lexer::token(self.source, span.end).ok()? else {
            return None;
        };
        self.at = span.end;
        Some(name)
    }

    fn close(&mut self, open: Range<usize>, expected: &'static str) -> Parsed<()> {
        if self.take(Token::Close)? {
            Ok(())
        } else if self.take(Token::End)? {
            Err(self.error(open, SyntaxErrorKind::Unclosed("parenthesis")))
        } else {
            Err(self.unexpected(expected))
        }
    }

    fn peek(&self) -> Parsed<(Token<'t>, Range<usize>)> {
        lexer::token(self.source, self.at)
    }

    /// Moves past the next token if it is `wanted`.
    fn take(&mut self, wanted: Token<'_>) -> Parsed<bool> {
        let (token, span) = self.peek()?;
        if token == wanted {
            self.at = span.end;
        }
        Ok(token == wanted)
    }

    fn push(&mut self, stored: Stored, start: usize) -> usize {
        let span = start..self.at;
        self.entries.push(Entry { stored, span });
        self.entries.len() - 1
    }

    fn error(&self, span: Range<usize>, kind: SyntaxErrorKind) -> SyntaxError {
        SyntaxError::new(self.source, span, kind)
    }

    /// The error for the next token, with advice on the usual mistakes.
    fn unexpected(&self, expected: &'static str) -> SyntaxError {
        let (token, mut span) = match self.peek() {
            Ok(next) => next,
            Err(error) => return error,
        };
        let typed = &self.source[span.clone()];
        let found = match token {
            Token::End => {
                // There is nothing to underline at the end, so point at the last character.
                let last = self.source.trim_end().char_indices().next_back();
                span = last.map_or(0..0, |(at, c)| at..at + c.len_utf8());
                "the end of the text".into()
            }
            Token::Assign if self.known.is_none() => "`=`; to compare, write `==`".into(),
            Token::Stray('“' | '”' | '‘' | '’') => {
                format!("`{typed}`; use straight quotes")
            }
            Token::Stray('−' | '–' | '—') => format!("`{typed}`; write a minus as `-`"),
            Token::Identifier(_) | Token::Stray(_) => {
                format!("`{typed}`; a name with spaces or symbols needs backticks around it")
            }
            Token::Text(_) | Token::Backticked(_) => typed.into(),
            _ => format!("`{typed}`"),
        };
        self.error(span, SyntaxErrorKind::Unexpected { expected, found })
    }
}
