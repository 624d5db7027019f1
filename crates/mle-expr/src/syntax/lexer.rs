//! Tokens. The parser asks for one at a time, because a known name may span several.

use std::ops::Range;

use super::{BinaryOp, SyntaxError, SyntaxErrorKind};

#[derive(Debug, PartialEq)]
pub(super) enum Token<'t> {
    Number(f64),
    Text(String),
    Identifier(&'t str),
    Backticked(String),
    Operator(BinaryOp),
    Not,
    Assign,
    Open,
    Close,
    Comma,
    /// A character that the grammar has no use for.
    Stray(char),
    End,
}

/// Longer spellings come before their prefixes.
const OPERATORS: [(&str, BinaryOp); 21] = [
    ("+", BinaryOp::Add),
    ("-", BinaryOp::Subtract),
    ("**", BinaryOp::Power),
    ("*", BinaryOp::Multiply),
    ("/", BinaryOp::Divide),
    ("^", BinaryOp::Power),
    (":", BinaryOp::Colon),
    ("~", BinaryOp::Tilde),
    ("||", BinaryOp::Or),
    ("|", BinaryOp::Or),
    ("&&", BinaryOp::And),
    ("&", BinaryOp::And),
    ("<=", BinaryOp::LessOrEqual),
    ("<", BinaryOp::Less),
    (">=", BinaryOp::GreaterOrEqual),
    (">", BinaryOp::Greater),
    ("==", BinaryOp::Equal),
    ("!=", BinaryOp::NotEqual),
    ("%in%", BinaryOp::In),
    ("%%", BinaryOp::Modulo),
    ("%/%", BinaryOp::FloorDivide),
];

pub(super) fn is_name_char(c: char) -> bool {
    // Some systems store an accented letter as the letter and a combining mark.
    c.is_alphanumeric() || matches!(c, '.' | '_' | '\u{300}'..='\u{36f}')
}

/// The length of the identifier that `text` starts with, or zero.
pub(super) fn identifier_length(text: &str) -> usize {
    if number_length(text) > 0 {
        return 0;
    }
    text.find(|c| !is_name_char(c)).unwrap_or(text.len())
}

/// The length of the unsigned number that `text` starts with, or zero.
pub(super) fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits_from = |at: usize| {
        bytes[at..]
            .iter()
            .take_while(|b| b.is_ascii_digit())
            .count()
    };
    let mut digits = digits_from(0);
    let mut end = digits;
    if bytes.get(end) == Some(&b'.') {
        digits += digits_from(end + 1);
        end = digits + 1;
    }
    if digits == 0 {
        return 0;
    }
    if let Some(b'e' | b'E') = bytes.get(end) {
        let exponent = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        if digits_from(exponent) > 0 {
            end = exponent + digits_from(exponent);
        }
    }
    end
}

pub(super) fn skip_space(source: &str, at: usize) -> usize {
    source.len() - source[at..].trim_start().len()
}

/// The contents and the whole length of the quotation that `text` starts with, if it is closed.
pub(super) fn quotation(text: &str) -> Option<(String, usize)> {
    let mut chars = text.char_indices();
    let (_, quote) = chars.next()?;
    let mut contents = String::new();
    while let Some((at, c)) = chars.next() {
        match c {
            c if c == quote => return Some((contents, at + 1)),
            '\\' => match chars.next()?.1 {
                'n' => contents.push('\n'),
                'r' => contents.push('\r'),
                't' => contents.push('\t'),
                c @ ('\\' | '"' | '\'' | '`') => contents.push(c),
                c => contents.extend(['\\', c]),
            },
            c => contents.push(c),
        }
    }
    None
}

/// The first token at or after byte `at`, and its span.
pub(super) fn token(source: &str, at: usize) -> Result<(Token<'_>, Range<usize>), SyntaxError> {
    let start = skip_space(source, at);
    let rest = &source[start..];
    let fail = |length: usize, kind| SyntaxError::new(source, start..start + length, kind);
    let quoted = |what| quotation(rest).ok_or_else(|| fail(1, SyntaxErrorKind::Unclosed(what)));
    let Some(first) = rest.chars().next() else {
        return Ok((Token::End, start..start));
    };
    let (token, length) = if let length @ 1.. = number_length(rest) {
        let (digits, after) = rest.split_at(length);
        let suffix = &after[..after.find(|c| !is_name_char(c)).unwrap_or(after.len())];
        let length = length + suffix.len();
        let misplaced = |advice| fail(length, SyntaxErrorKind::Misplaced(advice));
        if !matches!(suffix, "" | "L") {
            return Err(misplaced(
                "this is neither a number nor a name; write a product with `*`, \
                 and put backticks around a name that starts with a digit",
            ));
        }
        match digits.parse::<f64>() {
            Ok(value) if value.is_finite() => (Token::Number(value), length),
            _ => return Err(misplaced("this number is too large")),
        }
    } else if let length @ 1.. = identifier_length(rest) {
        (Token::Identifier(&rest[..length]), length)
    } else if let Some((symbol, op)) = OPERATORS.iter().find(|(s, _)| rest.starts_with(s)) {
        (Token::Operator(*op), symbol.len())
    } else {
        match first {
            '"' | '\'' => quoted("quote").map(|(text, length)| (Token::Text(text), length))?,
            '`' => quoted("backtick").map(|(name, length)| (Token::Backticked(name), length))?,
            '!' => (Token::Not, 1),
            '=' => (Token::Assign, 1),
            '(' => (Token::Open, 1),
            ')' => (Token::Close, 1),
            ',' => (Token::Comma, 1),
            other => (Token::Stray(other), other.len_utf8()),
        }
    };
    Ok((token, start..start + length))
}
