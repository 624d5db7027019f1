//! Deciding whether a column is numbers, logical or text.

use std::collections::HashSet;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::number::{Spelled, is_long_integer, resembles_a_number};
use super::words::{Missing, tidy, truth};
use super::{Cells, code_of, guess_encoding, levels};
use crate::read::note::{ReadNote, excerpt};
use crate::table::{Census, Column, ColumnProblem, Place, Values};

/// What is known of a column's decimal mark before its cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Known(u8),
    /// `1.234` has a decimal point unless other cells prove otherwise; `1,234` is ambiguous.
    LikelyPoint,
    /// Both `1.234` and `1,234` are ambiguous.
    Unknown,
}

/// What turns cells into a column, besides the cells.
pub struct Typing<'a> {
    pub missing: &'a Missing,
    /// `None` if the text so far gave no hint.
    pub encoding: Option<&'static Encoding>,
    pub place: &'a (dyn Fn(usize) -> Place + Sync),
}

/// What one distinct text could be, in a column that is not text.
#[derive(Clone, Copy)]
enum Meaning {
    Missing,
    Number(Spelled),
    Truth(bool),
    Word,
}

impl Meaning {
    fn number(&self) -> Option<&Spelled> {
        match self {
            Meaning::Number(spelled) => Some(spelled),
            _ => None,
        }
    }
}

impl Typing<'_> {
    /// Types a column by its content, as in a text file or a spreadsheet.
    pub fn infer(
        &self,
        name: String,
        mut cells: Cells,
        decimal: Decimal,
    ) -> (Column, Option<ReadNote>) {
        let texts = match self.decode(&mut cells) {
            Ok(texts) => texts,
            Err(problem) => return (self.text(name, cells, Vec::new(), Some(problem)), None),
        };
        if texts.is_empty() {
            return (self.numbers(name, cells), None);
        }
        let meaning = |text: &String| match Spelled::parse(text) {
            _ if self.missing.among_numbers(text) => Meaning::Missing,
            Some(spelled) => Meaning::Number(spelled),
            None => truth(text).map_or(Meaning::Word, Meaning::Truth),
        };
        let is_word = |text: &String| matches!(meaning(text), Meaning::Word | Meaning::Truth(_));
        if let Some(word) = texts.iter().position(is_word) {
            let is_truth = |text| matches!(meaning(text), Meaning::Truth(_) | Meaning::Missing);
            if texts.iter().all(is_truth) && cells.slots.iter().all(|slot| slot.is_nan()) {
                let value = |text| match meaning(text) {
                    Meaning::Truth(truth) => f64::from(truth),
                    _ => f64::NAN,
                };
                fill(&mut cells, &texts.iter().map(value).collect::<Vec<_>>());
                return (
                    Column::new(name, Values::Logical(Arc::new(cells.slots))),
                    None,
                );
            }
            let vote = |text: &String| match meaning(text) {
                Meaning::Missing => 0,
                Meaning::Word | Meaning::Truth(_) if !resembles_a_number(text) => -1,
                _ => 1,
            };
            let votes: Vec<i8> = texts.iter().map(vote).collect();
            let problem = is_mostly_numbers(&cells, &votes).then(|| {
                let (value, place) = self.quote(&cells, &texts, word);
                ColumnProblem::StrayText { value, place }
            });
            return (self.text(name, cells, texts, problem), None);
        }
        let meanings: Vec<Meaning> = texts.iter().map(meaning).collect();
        match self.values(&cells, &texts, &meanings, decimal) {
            Ok(values) => {
                fill(&mut cells, &values);
                let percent = numbers(&meanings).any(|(_, spelled)| spelled.unit == Some('%'));
                let note = percent.then(|| ReadNote::Percentages {
                    column: name.clone(),
                });
                (self.numbers(name, cells), note)
            }
            Err(problem) => (self.text(name, cells, texts, Some(problem)), None),
        }
    }

    /// Makes a column of cells that are all numbers.
    pub fn numbers(&self, name: String, mut cells: Cells) -> Column {
        for mark in &self.missing.numbers {
            cells.irregular = true;
            for slot in cells.slots.iter_mut().filter(|slot| *slot == mark) {
                *slot = f64::NAN;
            }
        }
        if cells.slots.capacity() / 2 > cells.slots.len() {
            cells.slots.shrink_to_fit();
        }
        let values = Values::Numbers(Arc::new(cells.slots));
        if cells.irregular {
            Column::new(name, values)
        } else {
            Column::counted(name, values, Census::default())
        }
    }

    /// Makes a column of cells that the file declares to be text.
    #[cfg(any(feature = "parquet", feature = "spss", feature = "stata"))]
    pub fn declared_text(&self, name: String, mut cells: Cells) -> Column {
        match self.decode(&mut cells) {
            Ok(texts) => self.text(name, cells, texts, None),
            Err(problem) => self.text(name, cells, Vec::new(), Some(problem)),
        }
    }

    fn text(
        &self,
        name: String,
        cells: Cells,
        texts: Vec<String>,
        problem: Option<ColumnProblem>,
    ) -> Column {
        let factor = levels::factor(cells.slots, texts, self.missing);
        let problem = problem.or_else(|| levels::lookalikes(&factor, self.place));
        Column::new(name, Values::Text(factor)).with_problem(problem)
    }

    /// Takes the texts out of the dictionary, in order of code.
    fn decode(&self, cells: &mut Cells) -> Result<Vec<String>, ColumnProblem> {
        let dictionary = std::mem::take(&mut cells.dictionary);
        let encoding = self.encoding.unwrap_or_else(|| {
            let telling = dictionary.texts().filter(|text| !text.is_ascii());
            guess_encoding(&telling.take(10_000).collect::<Vec<_>>().join(&b'\n'))
        });
        let decode = |(code, bytes)| {
            let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
            let text = text.ok_or_else(|| ColumnProblem::MixedEncodings {
                place: (self.place)(cells.first_row_of(code)),
                encoding: encoding.name(),
            })?;
            Ok(tidy(&text).into_owned())
        };
        dictionary.texts().enumerate().map(decode).collect()
    }

    /// The value of each text, in a column where all are numbers or missing.
    fn values(
        &self,
        cells: &Cells,
        texts: &[String],
        meanings: &[Meaning],
        decimal: Decimal,
    ) -> Result<Vec<f64>, ColumnProblem> {
        let quote = |code| self.quote(cells, texts, code);
        let proved = match decimal {
            Decimal::Known(mark) => Some(mark),
            _ if cells.proved_point => Some(b'.'),
            _ => numbers(meanings).find_map(|(_, spelled)| spelled.proves()),
        };
        // Beside 950, a column of numbers like 1.234 may well be in the thousands.
        let doubts_points = proved.is_none()
            && (decimal == Decimal::Unknown || cells.slots.iter().any(|slot| slot.abs() >= 100.0));
        let doubtful = |&(code, spelled): &(usize, &Spelled)| {
            spelled.is_ambiguous() && (doubts_points || texts[code].contains(','))
        };
        if let (None, Some((code, _))) = (proved, numbers(meanings).find(doubtful)) {
            let (value, place) = quote(code);
            let mark = if value.contains(',') { ',' } else { '.' };
            return Err(ColumnProblem::AmbiguousNumber { value, place, mark });
        }
        if let Some(code) = odd_unit(cells, meanings) {
            let (value, place) = quote(code);
            return Err(ColumnProblem::StrayText { value, place });
        }
        let mark = proved.unwrap_or(b'.');
        let mut values = vec![f64::NAN; texts.len()];
        let (mut long_texts, mut long_values) = (HashSet::new(), HashSet::new());
        for (code, spelled) in numbers(meanings) {
            let Some(number) = spelled.with(mark) else {
                let ((value, place), decimal) = (quote(code), char::from(mark));
                return Err(ColumnProblem::OtherDecimalMark {
                    value,
                    place,
                    decimal,
                });
            };
            if is_long_integer(number, texts[code].as_bytes())
                && long_texts.insert(&texts[code])
                && !long_values.insert(number.to_bits())
            {
                let (value, place) = quote(code);
                return Err(ColumnProblem::LongIdentifiers { value, place });
            }
            values[code] = number;
        }
        Ok(values)
    }

    fn quote(&self, cells: &Cells, texts: &[String], code: usize) -> (String, Place) {
        (
            excerpt(&texts[code]),
            (self.place)(cells.first_row_of(code)),
        )
    }
}

fn numbers(meanings: &[Meaning]) -> impl Iterator<Item = (usize, &Spelled)> {
    (meanings.iter().enumerate()).filter_map(|(code, meaning)| Some((code, meaning.number()?)))
}

/// A number whose currency or percent sign the others lack. Zero needs no sign.
fn odd_unit(cells: &Cells, meanings: &[Meaning]) -> Option<usize> {
    let (first, unit) = numbers(meanings).find_map(|(code, n)| Some((code, n.unit?)))?;
    let bare = |n: &Spelled| n.unit.is_none() && n.with_point.or(n.with_comma) != Some(0.0);
    if cells.slots.iter().any(|slot| slot.abs() > 0.0) || numbers(meanings).any(|(_, n)| bare(n)) {
        return Some(first);
    }
    let other = numbers(meanings).find(|(_, n)| n.unit.is_some_and(|other| other != unit));
    other.map(|(code, _)| code)
}

/// Whether a mix of numbers and words is a numeric column with faults, rather than categories:
/// numbers fill most rows, or take many more values than the words do.
/// Each text has a vote: 1 for a number, -1 for a word and 0 for a missing value.
fn is_mostly_numbers(cells: &Cells, votes: &[i8]) -> bool {
    let distinct = |vote| votes.iter().filter(|&&other| other == vote).count();
    let many = 4 + 2 * distinct(-1);
    let mut plain = HashSet::new();
    let mut balance = 0;
    for &slot in &cells.slots {
        if let Some(code) = code_of(slot) {
            balance += i64::from(votes[code]);
        } else if !slot.is_nan() {
            balance += 1;
            if plain.len() < many {
                plain.insert(slot.to_bits());
            }
        }
    }
    balance >= 0 || plain.len() + distinct(1) >= many
}

/// Replaces each coded text by its value.
fn fill(cells: &mut Cells, values: &[f64]) {
    for slot in &mut cells.slots {
        if let Some(code) = code_of(*slot) {
            *slot = values[code];
        }
    }
}
