//! Numbers as text: a fast way for the usual ones, and a thorough way for the rest.

const fn each_byte(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// Parses `bytes[start..end]` if it is an optional minus and at most eight digits and marks.
///
/// The digits are handled all at once, as one word. They and the power of ten are exact as
/// doubles, so the one division rounds correctly.
#[inline(always)]
pub fn short(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<f64> {
    const POWERS: [f64; 8] = [1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1.0];
    let word = u64::from_le_bytes(*bytes.get(..end)?.last_chunk()?);
    let negative = *bytes.get(start)? == b'-';
    let length = (end - start).wrapping_sub(usize::from(negative));
    if length.wrapping_sub(1) >= 8 {
        return None;
    }
    // Each byte becomes its digit, and the bytes before the cell become leading zeros.
    let mut digits = (word ^ each_byte(b'0')) & (u64::MAX << (64 - 8 * length));
    let others = (digits.wrapping_add(each_byte(0x76)) | digits) & each_byte(0x80);
    let mut power = 1.0;
    if others != 0 {
        let shift = others.trailing_zeros() & !7;
        let is_mark = (digits >> shift) as u8 == mark ^ b'0';
        if !is_mark || others & (others - 1) != 0 || length == 1 {
            return None;
        }
        let before = (others >> 7) - 1;
        digits = (digits & before) << 8 | digits & (!before << 8);
        power = POWERS[(shift as usize / 8) & 7];
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    let whole = fours.wrapping_mul(10_000 << 32 | 1) >> 32;
    let magnitude = f64::from(whole as i32) / power;
    Some(f64::from_bits(
        magnitude.to_bits() | u64::from(negative) << 63,
    ))
}

/// Parses a number as programs write it, of any length and with an optional exponent.
/// A whole number that a double may not hold exactly is left to the caller.
#[inline]
pub fn plain(text: &[u8], mark: u8) -> Option<f64> {
    if !text.last()?.is_ascii_digit() {
        return None;
    }
    let number: f64 = if mark == b'.' {
        fast_float2::parse(text).ok()?
    } else {
        let mut buffer = [0; 40];
        let copy = buffer.get_mut(..text.len())?;
        for (to, &from) in copy.iter_mut().zip(text) {
            *to = match from {
                b',' => b'.',
                b'.' => b',',
                other => other,
            };
        }
        fast_float2::parse(copy).ok()?
    };
    (!is_long_integer(number, text)).then_some(number)
}

/// Whether `text` is a whole number written out in full that is too long for a double.
pub fn is_long_integer(number: f64, text: &[u8]) -> bool {
    number.abs() >= (1u64 << 53) as f64 && text.iter().skip(1).all(u8::is_ascii_digit)
}

/// Whether a point in `text` could also be a separator of thousands, as in `1.234`.
pub fn could_be_grouped(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+"));
    let digits = digits.unwrap_or(text);
    matches!(digits, [b'1'..=b'9', .., b'.', _, _, _]) && digits.len() <= 7
}

/// A number as people and spreadsheets write it, under either decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelled {
    pub with_point: Option<f64>,
    pub with_comma: Option<f64>,
    /// A currency or percent sign.
    pub unit: Option<char>,
}

impl Spelled {
    /// Gives `None` unless the text is a number under at least one mark.
    pub fn parse(text: &str) -> Option<Spelled> {
        let (negative, text) = split_sign(text);
        let (unit, text) = split_unit(text);
        // The sign may stand on either side of a currency.
        let (negative, text) = match (negative, unit) {
            (false, Some(_)) => split_sign(text),
            _ => (negative, text),
        };
        let value = |mark| {
            let magnitude = unsigned(text, mark, unit == Some('%'))?;
            Some(if negative { -magnitude } else { magnitude })
        };
        let (with_point, with_comma) = (value('.'), value(','));
        with_point.or(with_comma).map(|_| Spelled {
            with_point,
            with_comma,
            unit,
        })
    }

    /// Its value under a mark that reads it.
    pub fn value(&self) -> f64 {
        self.with_point.or(self.with_comma).unwrap_or(f64::NAN)
    }

    /// The value of a code such as `250.10`, whose `text` has no separators of thousands.
    pub fn as_code(&self, text: &str) -> Option<f64> {
        self.with(if text.contains(',') { b',' } else { b'.' })
            .filter(|&number| !is_long_integer(number, text.as_bytes()))
    }

    pub fn with(&self, mark: u8) -> Option<f64> {
        if mark == b'.' {
            self.with_point
        } else {
            self.with_comma
        }
    }

    /// The decimal mark, if only one makes this a number.
    pub fn proves(&self) -> Option<u8> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(b'.'),
            (None, Some(_)) => Some(b','),
            _ => None,
        }
    }

    pub fn is_ambiguous(&self) -> bool {
        self.proves().is_none() && self.with_point != self.with_comma
    }
}

/// Whether a text is a number in a form that is not read, because it has other meanings too:
/// `(5)` may be negative or unreliable, and `2-` a school grade.
pub fn resembles_a_number(text: &str) -> bool {
    let bracketed = text
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    (bracketed.or(text.strip_suffix('-'))).is_some_and(|bare| Spelled::parse(bare).is_some())
        || has_foreign_sign(text)
}

/// Whether a text is a number after one character outside ASCII, as `£5` is when it is decoded as `Ł5`.
pub fn has_foreign_sign(text: &str) -> bool {
    let mut letters = text.chars();
    letters
        .next()
        .is_some_and(|first| ('\u{80}'..'\u{2E80}').contains(&first))
        && letters.as_str().contains(['.', ','])
        && Spelled::parse(letters.as_str().trim_start()).is_some()
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn split_unit(text: &str) -> (Option<char>, &str) {
    let is_unit = |c: &char| matches!(c, '$' | '€' | '£' | '¥' | '₹' | '%');
    if let Some(unit) = text.chars().next().filter(is_unit) {
        (Some(unit), text[unit.len_utf8()..].trim_start())
    } else if let Some(unit) = text.chars().next_back().filter(is_unit) {
        (Some(unit), text[..text.len() - unit.len_utf8()].trim_end())
    } else {
        (None, text)
    }
}

fn unsigned(text: &str, mark: char, percent: bool) -> Option<f64> {
    if text.eq_ignore_ascii_case("inf") || text.eq_ignore_ascii_case("infinity") {
        return Some(f64::INFINITY);
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let separator = whole.chars().find(|c| !c.is_ascii_digit());
    if separator.is_none() && !percent && (mark == '.' || rest.is_empty()) {
        return fast_float2::parse(text).ok();
    }
    if separator.is_some_and(|separator| !is_grouped(whole, separator))
        || mark == ',' && rest.contains('.')
        || separator.is_some() && rest.contains(['e', 'E'])
    {
        return None;
    }
    let mut bare: String = whole.chars().filter(char::is_ascii_digit).collect();
    bare.extend(rest.chars().map(|c| if c == mark { '.' } else { c }));
    if percent {
        bare.push_str("e-2");
    }
    fast_float2::parse(bare).ok()
}

/// Whether digits are grouped in thousands, or as in India (`12,34,567`).
fn is_grouped(whole: &str, separator: char) -> bool {
    let digits = |group: &str, least, most| {
        (least..=most).contains(&group.len()) && group.bytes().all(|b| b.is_ascii_digit())
    };
    let mut groups = whole.split(separator);
    let shortest = if separator == ',' { 2 } else { 3 };
    matches!(separator, ',' | '.' | ' ' | '\'' | '’')
        && (groups.next()).is_some_and(|first| digits(first, 1, 3) && !first.starts_with('0'))
        && groups.next_back().is_some_and(|last| digits(last, 3, 3))
        && groups.all(|group| digits(group, shortest, 3))
}
