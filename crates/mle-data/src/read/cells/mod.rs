//! Cells on their way to becoming a column, for every format.
//!
//! A reader stores a plain number as itself, and any other cell once, in a dictionary. What the
//! column is (numbers, logical, dates or text) is decided when all its cells have been seen.

mod dictionary;
mod evidence;
pub mod number;
mod typing;
mod verdict;
pub mod words;

use encoding_rs::Encoding;

use typing::Rules;
pub use typing::Typist;
pub use verdict::Verdict;

use super::{ReadFault, memory};
use crate::ValueLabel;
use crate::table::Draft;
use dictionary::Dictionary;

/// What is known of a column's decimal mark before its cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Known(u8),
    /// `1.234` has a decimal point unless other cells prove otherwise; `1,234` is ambiguous.
    LikelyPoint,
    /// Both `1.234` and `1,234` are ambiguous.
    Unknown,
}

/// What a file says that a column holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "only the binary formats declare types")]
pub enum Declared {
    /// The cells must tell, as in text or a spreadsheet.
    Nothing(Decimal),
    Logical,
    /// Days since 1970.
    Dates,
    /// Text, in which digits are not numbers.
    Text,
    Categories {
        levels: Vec<String>,
        are_ranked: bool,
    },
    Unsupported(&'static str),
}

impl Declared {
    /// Numbers need no type of their own: cells that hold only numbers are nothing else.
    #[allow(dead_code, reason = "only the binary formats declare types")]
    pub const NUMBERS: Declared = Declared::Nothing(Decimal::Known(b'.'));
}

/// All that a file says about a column besides its cells.
#[derive(Clone)]
pub struct Heading {
    pub name: String,
    pub label: String,
    pub declared: Declared,
    pub value_labels: Vec<ValueLabel>,
    /// `None` if the text so far gave no hint.
    pub encoding: Option<&'static Encoding>,
    /// Whether the encoding is a guess.
    pub is_guessed: bool,
}

impl Heading {
    /// A column in UTF-8 without labels.
    pub fn new(name: &str, declared: Declared) -> Heading {
        Heading {
            name: name.to_owned(),
            label: String::new(),
            declared,
            value_labels: Vec::new(),
            encoding: Some(encoding_rs::UTF_8),
            is_guessed: false,
        }
    }
}

/// The bits of a NaN whose low half is a code of the dictionary.
const CODED: u64 = 0x7FFC_0001 << 32;

fn coded(code: u32) -> f64 {
    f64::from_bits(CODED | u64::from(code))
}

fn code_of(slot: f64) -> Option<usize> {
    let bits = slot.to_bits();
    (bits >> 32 == CODED >> 32).then_some(bits as u32 as usize)
}

/// The cells of one column.
#[derive(Default)]
pub struct Cells {
    /// For each row a number, NaN for missing, or a [`coded`] text.
    slots: Draft,
    dictionary: Dictionary,
    /// Whether any slot may be other than a finite number.
    irregular: bool,
    /// Whether a number proved that the column's decimal mark is the point.
    pub proved_point: bool,
}

impl Cells {
    pub fn with_room(rows: usize) -> Cells {
        Cells {
            slots: memory::column_for(rows),
            ..Cells::default()
        }
    }

    #[inline(always)]
    pub fn push_finite(&mut self, number: f64) {
        self.slots.push(number);
    }

    /// Adds any number. NaN is missing.
    pub fn push_number(&mut self, number: f64) {
        self.irregular |= !number.is_finite();
        self.slots
            .push(if number.is_nan() { f64::NAN } else { number });
    }

    pub fn push_text(&mut self, text: &[u8]) {
        self.irregular = true;
        self.slots.push(coded(self.dictionary.code(text)));
    }

    /// Moves the rows of `later` to the end of these, and leaves it empty for reuse.
    pub fn append(&mut self, later: &mut Cells) -> Result<(), ReadFault> {
        if !later.dictionary.is_empty() {
            let texts = later.dictionary.texts();
            let codes: Vec<u32> = texts.map(|text| self.dictionary.code(text)).collect();
            for slot in later.slots.iter_mut() {
                if let Some(code) = code_of(*slot) {
                    *slot = coded(codes[code]);
                }
            }
            later.dictionary.clear();
        }
        self.slots.try_reserve(later.slots.len())?;
        self.slots.extend_from_slice(&later.slots);
        later.slots.truncate(0);
        self.irregular |= std::mem::take(&mut later.irregular);
        self.proved_point |= std::mem::take(&mut later.proved_point);
        Ok(())
    }

    /// Adds one text to many rows.
    #[cfg(feature = "parquet")]
    pub fn push_text_times(&mut self, text: &[u8], rows: usize) {
        if rows > 0 {
            self.irregular = true;
            let slot = coded(self.dictionary.code(text));
            self.slots.extend(std::iter::repeat_n(slot, rows));
        }
    }

    /// Takes out rows, given in order, and the texts that only they had.
    pub fn remove(&mut self, rows: &[usize]) {
        let (slots, dictionary) = (
            std::mem::take(&mut self.slots),
            std::mem::take(&mut self.dictionary),
        );
        let texts: Vec<&[u8]> = dictionary.texts().collect();
        let mut removed = rows.iter().peekable();
        for (row, &slot) in slots.iter().enumerate() {
            match code_of(slot) {
                _ if removed.next_if_eq(&&row).is_some() => {}
                Some(code) => self.push_text(texts[code]),
                None => self.slots.push(slot),
            }
        }
    }

    /// Makes room for more rows, failing rather than aborting when memory runs out.
    #[cfg(any(feature = "parquet", feature = "spss"))]
    pub fn reserve(&mut self, rows: usize) -> Result<(), ReadFault> {
        Ok(self.slots.try_reserve(rows)?)
    }

    /// Adds many numbers at once.
    #[cfg(feature = "parquet")]
    pub fn extend(&mut self, numbers: impl Iterator<Item = f64>) {
        let start = self.slots.len();
        self.slots
            .extend(numbers.map(|x| if x.is_nan() { f64::NAN } else { x }));
        self.irregular |= self.slots[start..]
            .iter()
            .filter(|x| !x.is_finite())
            .count()
            > 0;
    }

    /// Replaces each coded text by its value.
    fn fill(&mut self, values: &[f64]) {
        if !values.is_empty() {
            for slot in self.slots.iter_mut() {
                *slot = code_of(*slot).map_or(*slot, |code| values[code]);
            }
        }
    }

    /// Makes these numbers missing.
    fn blank(&mut self, marks: &[f64]) {
        for mark in marks {
            self.irregular = true;
            for slot in self.slots.iter_mut().filter(|slot| *slot == mark) {
                *slot = f64::NAN;
            }
        }
    }
}

/// The encoding that some text is most likely in.
pub fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
    // The detector's answer to valid UTF-8 is known, and would take longer than the whole read.
    if str::from_utf8(bytes).is_ok() {
        return encoding_rs::UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}
