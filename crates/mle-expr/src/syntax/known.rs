//! Finding parameter names, which are seldom identifiers, in a hypothesis.

use super::Syntax;
use super::lexer::{identifier_length, is_name_char, number_length, quotation};

/// Functions that only ever name a term. `I(x^3)` must not be read as the cube of a coefficient
/// just because the model has no such term.
const TERM_FUNCTIONS: [&str; 6] = ["I(", "factor(", "as.factor(", "poly(", "scale(", "offset("];

pub(super) struct KnownNames<'k> {
    /// Each name under its [`key`], sorted, so that names with a common front are adjacent.
    entries: Vec<(Vec<char>, &'k str)>,
}

/// What counts when names are compared: neither spaces nor the kind of quote.
fn significant(c: char) -> Option<char> {
    match c {
        '\'' => Some('"'),
        c if c.is_whitespace() => None,
        c => Some(c),
    }
}

fn key(text: &str) -> Vec<char> {
    text.chars().filter_map(significant).collect()
}

/// Among names that differ only in spacing, the one that was typed exactly, or else the first.
fn choose<'k>(alike: &[(Vec<char>, &'k str)], typed: &str) -> Option<&'k str> {
    let exact = alike.iter().find(|(_, name)| *name == typed);
    exact.or(alike.first()).map(|(_, name)| *name)
}

impl<'k> KnownNames<'k> {
    pub fn new(names: &'k [String]) -> Self {
        let mut entries: Vec<_> = names.iter().map(|name| (key(name), &**name)).collect();
        // The term of an oddly named column has backticks in it, which one may leave out.
        let backticked = names.iter().filter(|name| name.contains('`'));
        entries.extend(backticked.map(|name| (key(&name.replace('`', "")), &**name)));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        KnownNames { entries }
    }

    /// The known name that `typed` spells, or `typed` itself.
    pub fn spelling(&self, typed: &str) -> String {
        let find = |typed: &str| {
            let key = key(typed);
            let from = self.entries.partition_point(|entry| entry.0 < key);
            let to = self.entries.partition_point(|entry| entry.0 <= key);
            choose(&self.entries[from..to], typed)
        };
        // Terms are named as R prints them, so `I(x/100000)` is known as `I(x/1e+05)`.
        let reprinted = || {
            let (equation, term) = typed.split_at(equation_length(typed));
            find(&format!("{equation}{}", Syntax::parse(term).ok()?))
        };
        find(typed).or_else(reprinted).unwrap_or(typed).into()
    }

    /// The name that `text` starts with and its length: the longest known one, or else an unknown
    /// one that has the look of a term. `None` leaves the text to the ordinary grammar.
    pub fn name_at(&self, text: &str) -> Option<(String, usize)> {
        if let Some((name, length)) = self.longest(text) {
            return Some((name.into(), length));
        }
        let length = term_length(text)?;
        Some((self.spelling(&text[..length]), length))
    }

    fn longest(&self, text: &str) -> Option<(&'k str, usize)> {
        let number = number_length(text);
        let mut candidates = &self.entries[..];
        let mut best = None;
        let significant = |(at, c): (usize, char)| Some((at + c.len_utf8(), significant(c)?));
        for (depth, (end, c)) in text.char_indices().filter_map(significant).enumerate() {
            let from = candidates.partition_point(|entry| entry.0.get(depth) < Some(&c));
            let to = candidates.partition_point(|entry| entry.0.get(depth) <= Some(&c));
            candidates = &candidates[from..to];
            if candidates.is_empty() {
                break;
            }
            let complete = candidates.partition_point(|entry| entry.0.len() == depth + 1);
            let (typed, after) = text.split_at(end);
            if complete > 0 && end > number && ends_a_name(after) {
                best = choose(&candidates[..complete], typed).map(|name| (name, end));
            }
        }
        best
    }
}

/// Whether a name can stop before this text: it is not the front of a longer name or of a call.
fn ends_a_name(after: &str) -> bool {
    !after.starts_with(is_name_char) && !after.trim_start().starts_with(['(', ':'])
}

/// The length of the `[equation]` that `text` starts with, or zero.
fn equation_length(text: &str) -> usize {
    let inside = text.strip_prefix('[').and_then(|rest| rest.find(']'));
    inside.map_or(0, |length| length + 2)
}

/// The length of what `text` starts with, if that can only be meant as the name of a term:
/// `[zero]age`, `educ:male`, `poly(x, 2)3`, `I(x^3)`, `low|mid`.
fn term_length(text: &str) -> Option<usize> {
    let mut end = equation_length(text);
    if end == 0 && identifier_length(text) == 0 {
        return None;
    }
    let mut is_term = end > 0 || TERM_FUNCTIONS.iter().any(|name| text.starts_with(name));
    if end > 0 {
        end = text.len() - text[end..].trim_start().len();
    }
    while let Some(c) = text[end..].chars().next() {
        let rest = &text[end..];
        end += match c {
            '(' => bracket_length(rest)?,
            '`' => quotation(rest)?.1,
            ':' | '|' if rest[1..].starts_with(|c| is_name_char(c) || c == '`') => {
                is_term = true;
                1
            }
            c if is_name_char(c) => {
                is_term |= text[..end].ends_with(')');
                c.len_utf8()
            }
            _ => break,
        };
    }
    is_term.then_some(end)
}

/// The length of the parenthesis that `text` starts with, up to and including its partner.
fn bracket_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0_usize, 0);
    loop {
        at += text[at..].find(['(', ')', '"', '\'', '`'])?;
        match text.as_bytes()[at] {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(at + 1),
            b')' => depth -= 1,
            _ => at += quotation(&text[at..])?.1 - 1,
        }
        at += 1;
    }
}
