//! Cells on their way to becoming a column, for every format.
//!
//! A reader stores a plain number as itself, and any other cell once, in a dictionary. What the
//! column is (numbers, logical or text) is decided at the end, from the dictionary alone.

mod dictionary;
mod levels;
pub mod number;
mod typing;
pub mod words;

use encoding_rs::Encoding;

pub use typing::{Decimal, Typing};

use super::{ReadFault, memory};
use dictionary::Dictionary;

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
    slots: Vec<f64>,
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
            for slot in &mut later.slots {
                if let Some(code) = code_of(*slot) {
                    *slot = coded(codes[code]);
                }
            }
            later.dictionary.clear();
        }
        memory::append(&mut self.slots, &later.slots)?;
        later.slots.clear();
        self.irregular |= std::mem::take(&mut later.irregular);
        self.proved_point |= std::mem::take(&mut later.proved_point);
        Ok(())
    }

    /// The numbers, of cells that hold no text.
    #[cfg(feature = "parquet")]
    pub fn into_numbers(self) -> Vec<f64> {
        self.slots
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

    fn first_row_of(&self, code: usize) -> usize {
        let row = self.slots.iter().position(|&s| code_of(s) == Some(code));
        row.unwrap_or_default()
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
