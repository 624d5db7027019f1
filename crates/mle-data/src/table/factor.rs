//! Text held as codes into a sorted list of levels.

use std::collections::HashMap;
use std::sync::Arc;

/// A column of text, as a code for each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Factor {
    /// For each row, an index into `levels`, or [`Factor::MISSING`].
    pub codes: Arc<Vec<u32>>,
    /// The distinct texts, sorted by code point. A filter may leave some of them unused.
    pub levels: Arc<Vec<String>>,
}

impl Factor {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// Codes the texts exactly as they are given.
    pub fn new<'a>(texts: impl IntoIterator<Item = Option<&'a str>>) -> Factor {
        let mut known = HashMap::new();
        let mut levels = Vec::new();
        let mut code_of = |text: &'a str| {
            *known.entry(text).or_insert_with(|| {
                levels.push(Some(text.to_owned()));
                levels.len() as u32 - 1
            })
        };
        let codes = texts
            .into_iter()
            .map(|text| text.map_or(Factor::MISSING, &mut code_of))
            .collect();
        Factor::from_unsorted(codes, levels)
    }

    /// Sorts the levels and renumbers the codes. Equal levels merge, and `None` is missing.
    pub(crate) fn from_unsorted(mut codes: Vec<u32>, levels: Vec<Option<String>>) -> Factor {
        let mut renumbered = vec![Factor::MISSING; levels.len()];
        let mut order: Vec<(String, usize)> = (levels.into_iter().zip(0..))
            .filter_map(|(level, old)| Some((level?, old)))
            .collect();
        order.sort_unstable();
        let mut levels: Vec<String> = Vec::with_capacity(order.len());
        for (level, old) in order {
            if levels.last() != Some(&level) {
                levels.push(level);
            }
            renumbered[old] = levels.len() as u32 - 1;
        }
        for code in &mut codes {
            *code = *renumbered.get(*code as usize).unwrap_or(&Factor::MISSING);
        }
        Factor {
            codes: Arc::new(codes),
            levels: Arc::new(levels),
        }
    }

    /// The text in a row, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        let level = self.levels.get(self.codes[row] as usize);
        level.map(String::as_str)
    }
}
