//! Users' text: cleaning, measuring, wrapping and escaping.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

/// Characters that could drive a terminal, reorder a line or make XML ill-formed.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line: tabs and line breaks become spaces, other control characters go.
pub(crate) fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let spaced = text.chars().map(|c| {
        if c.is_whitespace() && is_unprintable(c) {
            ' '
        } else {
            c
        }
    });
    spaced.filter(|&c| !is_unprintable(c)).collect()
}

/// How many terminal columns the text takes.
pub(crate) fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.width()
    }
}

/// Breaks at spaces into at least one line. A word that is too long has a line to itself.
pub(crate) fn wrap_by(text: &str, limit: f64, measure: impl Fn(&str) -> f64) -> Vec<&str> {
    let space = measure(" ");
    let mut lines = Vec::new();
    let (mut start, mut position, mut used) = (0, 0, 0.0);
    for word in text.split(' ') {
        let length = measure(word);
        if !word.is_empty() && position > start && used + length > limit {
            lines.push(text[start..position].trim_end());
            (start, used) = (position, 0.0);
        }
        used += length + space;
        position += word.len() + 1;
    }
    lines.push(&text[start..]);
    lines
}

/// [`wrap_by`] in terminal columns.
pub(crate) fn wrap(text: &str, limit: usize) -> Vec<&str> {
    wrap_by(text, limit as f64, |word| width(word) as f64)
}

/// The text, safe inside an HTML or SVG element or a quoted attribute.
pub(crate) fn escape_xml(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in clean(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// The text with a capital first letter.
pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}
