//! Expressions as users type them, in R's grammar.
//!
//! One parser serves formulas, row filters, custom likelihoods and hypotheses. A [`Syntax`] keeps
//! its source text, so that any later stage can point at the place that it cannot use.
//!
//! ```
//! use mle_expr::syntax::Syntax;
//!
//! let syntax = Syntax::parse("log( income )/2+age^2")?;
//! assert_eq!(syntax.to_string(), "log(income)/2 + age^2");
//! assert_eq!(syntax.names(), ["income", "age"]);
//!
//! let known = ["exper".to_string(), "I(exper^2)".to_string()];
//! let peak = Syntax::parse_with_names("-exper / (2 * I(exper ^ 2))", &known)?;
//! assert_eq!(peak.names(), ["exper", "I(exper^2)"]);
//! # Ok::<(), mle_expr::syntax::SyntaxError>(())
//! ```

mod densities;
mod error;
mod functions;
mod known;
mod lexer;
mod parser;
mod print;
mod stable;
#[cfg(test)]
mod tests;
mod translate;
mod tree;

use std::collections::HashSet;
use std::sync::Arc;

#[cfg(feature = "serde")]
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use error::{SyntaxError, SyntaxErrorKind, did_you_mean, nearest};
pub use translate::Scope;
pub use tree::{BinaryOp, Call, Kind, Link, Node, UnaryOp};

use known::KnownNames;
use parser::Parser;
use tree::{Entry, Stored, Tree};

/// The functions that take a row's value from other rows. A call of one is parsed as the name of a
/// column, such as `lag(x, 2)`, which has to be computed before any row is left out.
pub const ACROSS_ROWS: [&str; 4] = ["lag", "lead", "diff", "ave"];

/// The longest text that is parsed, in bytes.
pub const MAX_LENGTH: usize = 1_000_000;

/// How deep brackets, calls and operands may nest. A chain such as `a + b + c + ...` does not
/// nest, however long it is.
pub const MAX_DEPTH: usize = 200;

/// A parsed expression that keeps its source text. Cloning is cheap.
///
/// It prints as R would deparse it, and that text parses back to the same expression. Two
/// expressions are equal when they print alike.
#[derive(Clone)]
pub struct Syntax {
    tree: Arc<Tree>,
    root: usize,
}

impl Syntax {
    /// Parses one expression.
    pub fn parse(text: &str) -> Result<Syntax, SyntaxError> {
        check_length(text)?;
        Parser::new(text, None).whole_expression()
    }

    /// As [`parse`](Self::parse), but a text that is one call [across rows](ACROSS_ROWS) gives that call.
    pub fn parse_definition(text: &str) -> Result<Syntax, SyntaxError> {
        check_length(text)?;
        let mut parser = Parser::new(text, None);
        parser.is_definition = true;
        parser.whole_expression()
    }

    /// Parses one expression over names that need not be identifiers, such as `I(exper^2)` or
    /// `[zero](Intercept)`.
    ///
    /// The longest known name wins over other readings, spaces inside it do not matter, and
    /// backticks settle doubt. Text that looks like a term but is not known becomes a name too,
    /// which is reported as unknown when it is resolved.
    pub fn parse_with_names(text: &str, known: &[String]) -> Result<Syntax, SyntaxError> {
        check_length(text)?;
        Parser::new(text, Some(&KnownNames::new(known))).whole_expression()
    }

    /// Parses `a = b, c = 2*d` into left and right sides, reading names as
    /// [`parse_with_names`](Self::parse_with_names) does.
    ///
    /// `==` may stand for `=`, and `a = b = 0` gives `a = 0` and `b = 0`.
    pub fn parse_equations(
        text: &str,
        known: &[String],
    ) -> Result<Vec<(Syntax, Syntax)>, SyntaxError> {
        check_length(text)?;
        Parser::new(text, Some(&KnownNames::new(known))).equations()
    }

    /// The expression that is just this name, whatever characters the name holds.
    pub fn variable(name: &str) -> Syntax {
        let source = print::quoted_name(name).into_owned();
        let entries = vec![Entry {
            stored: Stored::Name(name.into()),
            span: 0..source.len(),
        }];
        Syntax {
            tree: Arc::new(Tree { source, entries }),
            root: 0,
        }
    }

    /// The top of the tree.
    pub fn root(&self) -> Node<'_> {
        Node::new(&self.tree, self.root)
    }

    /// The whole text that was parsed, of which this expression may be a part.
    pub fn source_text(&self) -> &str {
        &self.tree.source
    }

    /// This expression as it was typed.
    pub fn text(&self) -> &str {
        &self.tree.source[self.root().span()]
    }

    /// The name, if the expression is nothing else.
    pub fn as_name(&self) -> Option<&str> {
        self.root().as_name()
    }

    /// The distinct variable names, in order of appearance. Constants such as `pi` are among
    /// them, because a column of that name would take precedence.
    pub fn names(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let names = self
            .root()
            .descendants()
            .filter_map(|node| match node.kind() {
                Kind::Name(name) => Some(name),
                _ => None,
            });
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// A copy in which each of the given nodes of this expression has become a name.
    ///
    /// # Panics
    /// If a node belongs to another expression.
    pub fn with_names_for(&self, replacements: &[(Node<'_>, String)]) -> Syntax {
        let mut tree = Tree::clone(&self.tree);
        for (node, name) in replacements {
            assert!(Arc::ptr_eq(node.tree, &self.tree), "a foreign node");
            tree.entries[node.index].stored = Stored::Name(name.as_str().into());
        }
        Syntax {
            tree: Arc::new(tree),
            root: self.root,
        }
    }
}

/// The value of `pi` or `Inf`, which a variable of the same name hides.
pub fn named_constant(name: &str) -> Option<f64> {
    match name {
        "pi" => Some(std::f64::consts::PI),
        "Inf" => Some(f64::INFINITY),
        _ => None,
    }
}

/// A number as R writes it: `10000`, `1e+05`, `0.25`.
pub fn format_number(value: f64) -> String {
    print::number(value)
}

fn check_length(text: &str) -> Result<(), SyntaxError> {
    if text.len() <= MAX_LENGTH {
        return Ok(());
    }
    // Nobody wants a megabyte echoed back.
    let opening = &text[..text.floor_char_boundary(60)];
    let kind = SyntaxErrorKind::TooLong { length: text.len() };
    Err(SyntaxError::new(opening, 0..opening.len(), kind))
}

impl PartialEq for Syntax {
    fn eq(&self, other: &Syntax) -> bool {
        self.to_string() == other.to_string()
    }
}

impl std::str::FromStr for Syntax {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Syntax, SyntaxError> {
        Syntax::parse(text)
    }
}

#[cfg(feature = "serde")]
impl Serialize for Syntax {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> Deserialize<'de> for Syntax {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Syntax, D::Error> {
        // No limit on length here: printing adds spaces, and what was saved must load.
        let text = String::deserialize(deserializer)?;
        let parser = Parser::new(&text, None);
        parser.whole_expression().map_err(de::Error::custom)
    }
}

/// The items of a list such as `a, f(b, c)`, which is cut only at commas outside brackets and quotes.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0_usize, None);
    let items = text.split(move |letter| {
        match (letter, quote) {
            (_, Some(open)) => quote = (letter != open).then_some(open),
            ('"' | '`', _) => quote = Some(letter),
            // An apostrophe may be part of a column's name.
            ('\'', _) if depth > 0 => quote = Some(letter),
            ('(', _) => depth += 1,
            (')', _) => depth = depth.saturating_sub(1),
            _ => return letter == ',' && depth == 0,
        }
        false
    });
    items.map(str::trim)
}
