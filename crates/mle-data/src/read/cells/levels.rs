//! The levels of a text column.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::code_of;
use super::words::Missing;
use crate::read::note::excerpt;
use crate::table::{ColumnProblem, Factor, Place};

/// Makes a factor of slots whose codes index `texts`. A plain number becomes a level too.
pub fn factor(slots: Vec<f64>, texts: Vec<String>, missing: &Missing) -> Factor {
    let known = texts.len();
    let present = |text: String| (!missing.among_text(&text)).then_some(text);
    let mut levels: Vec<Option<String>> = texts.into_iter().map(present).collect();
    let mut numbers = HashMap::new();
    let code = |&slot: &f64| match code_of(slot) {
        Some(code) if code < known => code as u32,
        _ if slot.is_nan() => Factor::MISSING,
        _ => *numbers.entry(slot.to_bits()).or_insert_with(|| {
            levels.push(present(slot.to_string()));
            levels.len() as u32 - 1
        }),
    };
    let codes = slots.iter().map(code).collect();
    drop(slots);
    Factor::from_unsorted(codes, levels)
}

/// Finds two levels that are probably one. Merging them would be a guess: `AA` and `aa` are
/// different genotypes.
pub fn lookalikes(factor: &Factor, place: &dyn Fn(usize) -> Place) -> Option<ColumnProblem> {
    let levels = &factor.levels;
    // Sorting hashes takes far less memory than a map of a million folded identifiers.
    let hasher = foldhash::quality::FixedState::default();
    let hash = |level: &String| std::hash::BuildHasher::hash_one(&hasher, folded(level));
    let mut hashes: Vec<(u64, usize)> = levels.iter().map(hash).zip(0..).collect();
    hashes.sort_unstable();
    let (first, second) = hashes
        .array_windows()
        .filter(|[a, b]| a.0 == b.0 && folded(&levels[a.1]) == folded(&levels[b.1]))
        .map(|[a, b]| (a.1, b.1))
        .min()?;
    let first_place = |level| {
        let row = factor.codes.iter().position(|&code| code as usize == level);
        place(row.unwrap_or_default())
    };
    Some(ColumnProblem::LookalikeLevels {
        first: excerpt(&levels[first]),
        first_place: first_place(first),
        second: excerpt(&levels[second]),
        second_place: first_place(second),
    })
}

/// A level without its letter case, width of letters, spacing and final period.
fn folded(level: &str) -> String {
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
