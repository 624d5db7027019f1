//! Distinct byte strings, numbered in order of first appearance.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// The texts share one buffer, so a million identifiers cost little more than their bytes.
#[derive(Default)]
pub struct Dictionary {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    codes: HashTable<u32>,
    hasher: RandomState,
}

fn text<'a>(bytes: &'a [u8], ends: &[usize], code: usize) -> &'a [u8] {
    let start = code.checked_sub(1).map_or(0, |before| ends[before]);
    &bytes[start..ends[code]]
}

impl Dictionary {
    /// The code of a text, which is added if it is new.
    pub fn code(&mut self, new: &[u8]) -> u32 {
        let hash = self.hasher.hash_one(new);
        let known = |&code: &u32| text(&self.bytes, &self.ends, code as usize);
        if let Some(&code) = self.codes.find(hash, |code| known(code) == new) {
            return code;
        }
        let code = self.ends.len() as u32;
        (self.codes).insert_unique(hash, code, |code| self.hasher.hash_one(known(code)));
        self.bytes.extend_from_slice(new);
        self.ends.push(self.bytes.len());
        code
    }

    /// The texts in order of code.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.ends.len()).map(|code| text(&self.bytes, &self.ends, code))
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
        self.codes.clear();
    }
}
