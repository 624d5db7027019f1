//! Text held as codes into a sorted list of levels.

use std::collections::HashMap;
use std::sync::Arc;

use super::Buffer;

/// A column of text, as a code for each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Factor {
    /// For each row, an index into `levels`, or [`Factor::MISSING`].
    pub codes: Buffer<u32>,
    /// The distinct texts, sorted by code point unless a file lists them in another order. A filter
    /// may leave some of them unused.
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
    pub(crate) fn from_unsorted(mut codes: Buffer<u32>, levels: Vec<Option<String>>) -> Factor {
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
        for code in codes.make_mut() {
            *code = *renumbered.get(*code as usize).unwrap_or(&Factor::MISSING);
        }
        Factor {
            codes,
            levels: Arc::new(levels),
        }
    }

    /// The same texts with these levels first, in this order.
    pub(crate) fn arranged<'a>(mut self, listed: impl Iterator<Item = &'a String>) -> Factor {
        let mut levels: Vec<String> = listed.cloned().collect();
        let known: HashMap<String, u32> = levels.iter().cloned().zip(0..).collect();
        let position = |level: &String| {
            known.get(level).copied().unwrap_or_else(|| {
                levels.push(level.clone());
                levels.len() as u32 - 1
            })
        };
        let renumbered: Vec<u32> = self.levels.iter().map(position).collect();
        for code in self.codes.make_mut() {
            *code = *renumbered.get(*code as usize).unwrap_or(&Factor::MISSING);
        }
        self.levels = Arc::new(levels);
        self
    }

    /// The text in a row, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        let level = self.levels.get(self.codes[row] as usize);
        level.map(String::as_str)
    }
}
