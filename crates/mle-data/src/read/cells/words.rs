//! Cells that are words: padding, missing values and truth values.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::number::Spelled;
use crate::Date;

/// Missing in any column. A numeric column also takes them in any letter case, where a text
/// column could mean the name Nan or the element Na.
const MISSING: [&str; 10] = [
    "", "NA", "N/A", "#N/A", "NaN", "null", ".", "n/a", "nan", "NULL",
];

/// A text without padding, with plain spaces for non-breaking ones and with accents in their
/// composed form, so that what looks equal is equal.
pub fn tidy(text: &str) -> Cow<'_, str> {
    let padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200B}' | '\u{FEFF}');
    let is_hard_space = |c: char| matches!(c, '\u{A0}' | '\u{202F}' | '\u{2009}');
    let text = text.trim_matches(padding);
    if text.is_ascii() || is_nfc(text) && !text.contains(is_hard_space) {
        return Cow::Borrowed(text);
    }
    text.nfc()
        .map(|c| if is_hard_space(c) { ' ' } else { c })
        .collect()
}

/// A level without its letter case, width of letters, spacing and final period.
pub fn folded(level: &str) -> String {
    let level = level.strip_suffix('.').unwrap_or(level);
    let lower = if level.is_ascii() {
        level.to_ascii_lowercase()
    } else {
        level.nfkc().flat_map(char::to_lowercase).collect()
    };
    if !lower.contains(char::is_whitespace) {
        return lower;
    }
    lower.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn truth(text: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, truth)| text.eq_ignore_ascii_case(word).then_some(truth))
}

/// The usual marks of a missing value, and the user's own.
#[derive(Clone, Default)]
pub struct Missing {
    texts: Vec<String>,
    /// The user's marks that are numbers, so that `-99` also covers `-99.0`.
    pub numbers: Vec<f64>,
    /// Those that are dates, such as `9999-12-31`, in days.
    pub dates: Vec<f64>,
}

impl Missing {
    pub fn new(marks: &[String], decimal: Option<char>) -> Missing {
        let texts: Vec<String> = marks.iter().map(|mark| tidy(mark).into_owned()).collect();
        let value = |text: &String| {
            let spelled = Spelled::parse(text)?;
            match decimal {
                Some(',') => spelled.with_comma.or(spelled.with_point),
                _ => spelled.with_point.or(spelled.with_comma),
            }
        };
        let numbers = texts.iter().filter_map(value).collect();
        let dates = texts
            .iter()
            .filter_map(|text| Some(Date::parse(text)?.days));
        Missing {
            dates: dates.collect(),
            texts,
            numbers,
        }
    }

    pub fn among_text(&self, text: &str) -> bool {
        MISSING.contains(&text) || self.texts.iter().any(|mark| mark == text)
    }

    /// For numbers that are kept as text.
    pub fn among_codes(&self, text: &str) -> bool {
        self.among_numbers(text)
            || text
                .parse()
                .is_ok_and(|number| self.numbers.contains(&number))
    }

    /// Also takes Stata's `.a` to `.z`, as it exports them.
    pub fn among_numbers(&self, text: &str) -> bool {
        MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(text))
            || matches!(text.as_bytes(), [b'.', b'a'..=b'z'])
            || self.texts.iter().any(|mark| mark == text)
    }
}
