//! Printing as R deparses, which is what gives terms their names.

use std::borrow::Cow;
use std::fmt;

use super::lexer::identifier_length;
use super::{BinaryOp, Kind, Node, Syntax};

/// Words that R puts in backticks when they are names. `Inf` is left out: here it is a name.
const RESERVED: [&str; 14] = [
    "TRUE", "FALSE", "NULL", "NA", "NaN", "if", "else", "repeat", "while", "function", "for",
    "next", "break", "in",
];

pub(super) fn quoted_name(name: &str) -> Cow<'_, str> {
    let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '.');
    if starts_well && identifier_length(name) == name.len() && !RESERVED.contains(&name) {
        name.into()
    } else {
        quoted(name, '`').into()
    }
}

fn quoted(text: &str, quote: char) -> String {
    let mut out = String::from(quote);
    for c in text.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if c == quote || c == '\\' => out.extend(['\\', c]),
            c => out.push(c),
        }
    }
    out.push(quote);
    out
}

/// Fixed notation unless scientific is shorter. Where R would round to 15 digits this keeps all
/// that the value needs, so that distinct numbers never print alike.
pub(super) fn number(value: f64) -> String {
    // Adding zero turns -0 into 0.
    let fixed = (value + 0.0).to_string();
    if fixed.len() <= 5 {
        return fixed;
    }
    let scientific = format!("{value:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return fixed;
    };
    let scientific = match exponent.strip_prefix('-') {
        Some(digits) => format!("{mantissa}e-{digits:0>2}"),
        None => format!("{mantissa}e+{exponent:0>2}"),
    };
    if scientific.len() < fixed.len() {
        scientific
    } else {
        fixed
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            Kind::Number(value) => f.write_str(&number(value)),
            Kind::Logical(value) => f.write_str(if value { "TRUE" } else { "FALSE" }),
            Kind::Text(text) => f.write_str(&quoted(text, '"')),
            Kind::Name(call) if self.is_derived() => f.write_str(call),
            Kind::Name(name) => f.write_str(&quoted_name(name)),
            Kind::Group(inner) => write!(f, "({inner})"),
            Kind::Unary(op, operand) => write!(f, "{}{operand}", op.symbol()),
            Kind::Binary(..) => {
                use BinaryOp::*;
                let (first, links) = self.chain(|_| true);
                write!(f, "{first}")?;
                links.iter().try_for_each(|link| {
                    let tight = matches!(link.op, Divide | Power | Colon | Modulo | FloorDivide);
                    let space = if tight { "" } else { " " };
                    write!(f, "{space}{}{space}{}", link.op.symbol(), link.right)
                })
            }
            Kind::Call(call) => {
                write!(f, "{}(", call.name())?;
                for (position, (name, value)) in call.arguments().enumerate() {
                    if position > 0 {
                        f.write_str(", ")?;
                    }
                    if let Some(name) = name {
                        write!(f, "{name} = ")?;
                    }
                    write!(f, "{value}")?;
                }
                f.write_str(")")
            }
        }
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

impl fmt::Debug for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Syntax({self})")
    }
}
