//! What the cells of a column show of its type.
//!
//! Cells are taken in row order and leave only a bounded summary, so a file that is read in batches
//! gets the verdict that it gets when read whole.

use std::hash::BuildHasher;

use rustc_hash::{FxHashMap, FxHashSet};

use super::number::{Spelled, is_long_integer, resembles_a_number};
use super::words::folded;
use crate::read::note::excerpt;
use crate::table::{DateOrder, Place, WrittenDate};

/// How many distinct cells are remembered, to compare later ones with.
const REMEMBERED: usize = 1 << 17;

/// How many distinct numbers are counted, to weigh them against the words.
const COUNTED: usize = 1 << 10;

/// What one distinct text could be.
#[derive(Clone, Copy)]
pub enum Meaning {
    Missing,
    Number(Spelled),
    Truth(bool),
    Date(WrittenDate),
    Word,
}

/// A cell that a message can point to.
#[derive(Clone)]
pub struct Quote {
    pub value: String,
    pub place: Place,
}

/// The first cell of some kind, if there has been one.
pub type First = Option<Quote>;

/// How many rows hold each kind of cell.
#[derive(Default)]
pub struct Tally {
    pub numbers: usize,
    pub truths: usize,
    pub dates: usize,
    pub words: usize,
}

#[derive(Default)]
pub struct Evidence {
    pub rows: Tally,
    pub not_a_number: First,
    pub not_a_date: First,
    /// The first cell with bytes that the encoding does not have.
    pub undecodable: Option<Place>,
    pub numbers: NumberEvidence,
    pub dates: DateEvidence,
    pub codes: CodeEvidence,
    /// Two texts that differ only in letter case, spacing or a final period.
    pub lookalikes: Option<[Quote; 2]>,
    /// The first spelling of each folded text, and the hash of that spelling.
    spellings: FxHashMap<u64, (u64, Quote)>,
    distinct_numbers: FxHashSet<u64>,
    distinct_words: FxHashSet<u64>,
}

#[derive(Default)]
pub struct NumberEvidence {
    /// The greatest size of a number that the reader parsed, and whose spelling is therefore lost.
    pub largest_parsed: Option<f64>,
    /// Whether one of those had a decimal point.
    pub proved_point: bool,
    /// The decimal mark of the first other number that can have only one.
    pub proved: Option<u8>,
    pub ambiguous: First,
    pub ambiguous_comma: First,
    pub not_with_point: First,
    pub not_with_comma: First,
    /// The first currency or percent sign.
    pub unit: Option<(char, Quote)>,
    pub other_unit: First,
    /// Whether a number other than zero has no such sign.
    pub lacks_unit: bool,
    /// A whole number that a double cannot tell from an earlier one.
    pub too_long: First,
    long: FxHashMap<u64, u64>,
}

#[derive(Default)]
pub struct DateEvidence {
    pub needs_order: First,
    /// For each order, the first date that it cannot read.
    pub against: [First; 3],
    pub short_year: First,
}

/// Two spellings of one number, in a column of categories.
#[derive(Default)]
pub struct CodeEvidence {
    /// Such as `1` and `1.0`.
    trailing_zeros: Option<[Quote; 2]>,
    /// Such as `1` and `01`.
    others: Option<[Quote; 2]>,
    has_fractions: bool,
    first: FxHashMap<u64, Quote>,
}

fn hash(text: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

fn count(distinct: &mut FxHashSet<u64>, key: u64) {
    if distinct.len() < COUNTED {
        distinct.insert(key);
    }
}

impl Tally {
    /// The count that rows of this text go to.
    pub fn of(&mut self, meaning: &Meaning) -> Option<&mut usize> {
        match meaning {
            Meaning::Missing => None,
            Meaning::Number(_) => Some(&mut self.numbers),
            Meaning::Truth(_) => Some(&mut self.truths),
            Meaning::Date(_) => Some(&mut self.dates),
            Meaning::Word => Some(&mut self.words),
        }
    }
}

impl Evidence {
    /// Takes in a number that the reader parsed.
    #[inline]
    pub fn see_number(&mut self, number: f64, may_meet_words: bool, place: impl Fn() -> Place) {
        self.rows.numbers += 1;
        let largest = self.numbers.largest_parsed.get_or_insert(0.0);
        *largest = largest.max(number.abs());
        if may_meet_words {
            count(&mut self.distinct_numbers, number.to_bits().swap_bytes());
        }
        self.not_a_date.get_or_insert_with(|| Quote {
            value: number.to_string(),
            place: place(),
        });
    }

    /// Takes in a text that `rows` rows hold, from `place` on.
    pub fn see_text(&mut self, text: &str, meaning: &Meaning, rows: usize, place: Place) {
        let quote = || Quote {
            value: excerpt(text),
            place,
        };
        let is_numeral = matches!(meaning, Meaning::Word) && resembles_a_number(text);
        match meaning {
            Meaning::Missing => return,
            Meaning::Number(spelled) => self.numbers.see(text, spelled, &quote),
            Meaning::Date(written) => self.dates.see(written, &quote),
            Meaning::Truth(_) | Meaning::Word => {}
        }
        if !matches!(meaning, Meaning::Number(_)) {
            self.not_a_number.get_or_insert_with(quote);
        }
        if !matches!(meaning, Meaning::Date(_)) {
            self.not_a_date.get_or_insert_with(quote);
        }
        let key = hash(text);
        if is_numeral || matches!(meaning, Meaning::Number(_)) {
            self.rows.numbers += rows;
            count(&mut self.distinct_numbers, key);
        } else {
            self.rows.of(meaning).into_iter().for_each(|n| *n += rows);
            count(&mut self.distinct_words, key);
        }
        if self.lookalikes.is_none() && self.spellings.len() < REMEMBERED {
            let known = self.spellings.entry(hash(&folded(text)));
            let (first_key, first) = known.or_insert_with(|| (key, quote()));
            self.lookalikes = (*first_key != key).then(|| [first.clone(), quote()]);
        }
    }

    /// Whether any cell so far was other than a parsed number or a missing value.
    pub fn has_texts(&self) -> bool {
        !self.spellings.is_empty()
    }

    /// Whether a mix of numbers and words is a numeric column with faults, rather than categories:
    /// numbers fill most rows, or take many more values than the words do.
    pub fn is_mostly_numbers(&self) -> bool {
        let rows = &self.rows;
        rows.numbers >= rows.truths + rows.dates + rows.words
            || self.distinct_numbers.len() >= 4 + 2 * self.distinct_words.len()
    }
}

impl NumberEvidence {
    fn see(&mut self, text: &str, spelled: &Spelled, quote: &impl Fn() -> Quote) {
        self.proved = self.proved.or(spelled.proves());
        let ambiguous = spelled.is_ambiguous();
        let is_other_unit = |(first, _): &(char, Quote)| spelled.unit.is_some_and(|u| u != *first);
        let has_other_unit = self.unit.as_ref().is_some_and(is_other_unit);
        let value = spelled.value();
        let clashes = is_long_integer(value, text.as_bytes())
            && self.long.len() < 16 * REMEMBERED
            && *self
                .long
                .entry(hash(&value.to_string()))
                .or_insert(hash(text))
                != hash(text);
        for (first, applies) in [
            (&mut self.ambiguous, ambiguous),
            (&mut self.ambiguous_comma, ambiguous && text.contains(',')),
            (&mut self.not_with_point, spelled.with_point.is_none()),
            (&mut self.not_with_comma, spelled.with_comma.is_none()),
            (&mut self.other_unit, has_other_unit),
            (&mut self.too_long, clashes),
        ] {
            if applies {
                first.get_or_insert_with(quote);
            }
        }
        match spelled.unit {
            Some(unit) => _ = self.unit.get_or_insert_with(|| (unit, quote())),
            None => self.lacks_unit |= value != 0.0,
        }
    }
}

impl DateEvidence {
    fn see(&mut self, written: &WrittenDate, quote: &impl Fn() -> Quote) {
        if written.needs_order {
            self.needs_order.get_or_insert_with(quote);
        }
        if written.has_short_year {
            self.short_year.get_or_insert_with(quote);
        }
        for (order, first) in DateOrder::ALL.into_iter().zip(&mut self.against) {
            if written.read(order).is_none() {
                first.get_or_insert_with(quote);
            }
        }
    }
}

impl CodeEvidence {
    /// Takes in a number, with its spelling unless that is the plain one of a whole number.
    pub fn see(&mut self, number: f64, spelling: Option<&str>, place: impl Fn() -> Place) {
        let quote = || Quote {
            value: spelling.map_or_else(|| number.to_string(), excerpt),
            place: place(),
        };
        self.has_fractions |= number.fract() != 0.0;
        if self.first.len() >= REMEMBERED {
            return;
        }
        let first = (self.first.entry(number.to_bits().swap_bytes())).or_insert_with(quote);
        let is_plain = |text: &str| !text.starts_with('0') && !text.contains(['.', ',', 'E']);
        if spelling.map_or_else(|| is_plain(&first.value), |own| own == first.value) {
            return;
        }
        let pair = [first.clone(), quote()];
        let [a, b] = pair
            .each_ref()
            .map(|quote| quote.value.split(['.', ',']).next());
        if a != b {
            self.others.get_or_insert(pair);
        } else if pair[0].value != pair[1].value {
            self.trailing_zeros.get_or_insert(pair);
        }
    }

    /// Two codes that would merge as numbers. Where all are whole, `1.0` is how a program wrote `1`.
    pub fn twins(&self) -> Option<&[Quote; 2]> {
        let trailing_zeros = self.trailing_zeros.as_ref().filter(|_| self.has_fractions);
        self.others.as_ref().or(trailing_zeros)
    }
}
