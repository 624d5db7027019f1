//! Where rows came from, in a few bits for each.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where a user will find a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// A line of a text file, counted from 1 as an editor does.
    Line(usize),
    /// A data row counted from 1, or a row of a spreadsheet as its margin numbers it.
    Row(usize),
}

impl Place {
    fn plus(self, rows: usize) -> Place {
        match self {
            Place::Line(line) => Place::Line(line + rows),
            Place::Row(row) => Place::Row(row + rows),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line(line) => write!(f, "line {line}"),
            Place::Row(row) => write!(f, "row {row}"),
        }
    }
}

/// The place of every row, stored only where it does not follow from the row before.
#[derive(Clone, Debug, Default)]
pub(crate) struct Places {
    jumps: Vec<(usize, Place)>,
}

impl Places {
    /// Records the place of a row. Rows must come in order.
    pub fn push(&mut self, row: usize, place: Place) {
        let follows = |&(from, at): &(usize, Place)| at.plus(row - from) == place;
        if !self.jumps.last().is_some_and(follows) {
            self.jumps.push((row, place));
        }
    }

    pub fn of(&self, row: usize) -> Option<Place> {
        let after = self.jumps.partition_point(|&(from, _)| from <= row);
        let (from, place) = self.jumps[after.checked_sub(1)?];
        Some(place.plus(row - from))
    }
}

/// The rows that filters kept, as one bit for each original row.
#[derive(Debug)]
pub(super) struct Kept {
    words: Vec<u64>,
    /// How many rows are kept before each word.
    before: Vec<usize>,
}

impl Kept {
    /// Applies `keep` to the rows that an earlier filter left.
    pub fn narrow(earlier: Option<&Kept>, keep: &[bool]) -> Kept {
        let words: Vec<u64> = match earlier {
            None => keep
                .chunks(64)
                .map(|bits| {
                    bits.iter()
                        .rfold(0, |word, &bit| word << 1 | u64::from(bit))
                })
                .collect(),
            Some(earlier) => (earlier.words.iter().zip(&earlier.before))
                .map(|(&word, &before)| {
                    (set_bits(word).zip(&keep[before..]))
                        .fold(0, |word, (bit, &kept)| word | u64::from(kept) << bit)
                })
                .collect(),
        };
        let before = words
            .iter()
            .scan(0, |count, word| {
                Some(std::mem::replace(
                    count,
                    *count + word.count_ones() as usize,
                ))
            })
            .collect();
        Kept { words, before }
    }

    /// The [original](Self::original) index of every kept row.
    pub fn originals(&self) -> impl Iterator<Item = usize> {
        let words = self.words.iter().enumerate();
        words.flat_map(|(at, &word)| set_bits(word).map(move |bit| at * 64 + bit))
    }

    /// The index that a kept row had before any filter.
    pub fn original(&self, row: usize) -> usize {
        let word = self.before.partition_point(|&before| before <= row) - 1;
        let bit = set_bits(self.words[word]).nth(row - self.before[word]);
        word * 64 + bit.expect("the row is in the table")
    }
}

fn set_bits(word: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}
