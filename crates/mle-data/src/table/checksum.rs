//! A digest of a column's values. Saved models record it, so it must never change.

use super::{Column, Values};

/// A column's [checksum](Column::checksum), taken over its values in any number of parts.
#[derive(Clone, Debug)]
pub struct Checksum {
    /// Independent lanes keep the multiplier busy.
    lanes: [u64; LANES],
    /// The words that do not yet fill the lanes.
    rest: Vec<u64>,
    count: u64,
}

const LANES: usize = 8;

/// Each step is one to one, so a change to a single value always shows.
fn mix(state: u64, word: u64) -> u64 {
    let product = (state ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 29)
}

impl Default for Checksum {
    fn default() -> Self {
        Self {
            lanes: [1, 2, 3, 4, 5, 6, 7, 8],
            rest: Vec::new(),
            count: 0,
        }
    }
}

impl Checksum {
    /// Takes in the next values.
    pub fn add(&mut self, part: &Column) -> &mut Self {
        match part.values() {
            // Adding zero makes -0 and 0 one value.
            Values::Numbers(numbers) | Values::Logical(numbers) => {
                self.absorb(
                    numbers,
                    |x| if x.is_nan() { !0 } else { (x + 0.0).to_bits() },
                )
            }
            Values::Text(factor) => {
                let of_level =
                    |level: &String| Self::default().absorb(level.as_bytes(), u64::from).value();
                let levels: Vec<u64> = factor.levels.iter().map(of_level).collect();
                self.absorb(&factor.codes, |code| {
                    levels.get(code as usize).copied().unwrap_or(!0)
                })
            }
        }
    }

    /// The digest of all values so far.
    pub fn value(&self) -> u64 {
        self.lanes
            .iter()
            .chain(&self.rest)
            .copied()
            .fold(self.count, mix)
    }

    fn absorb<T: Copy>(&mut self, items: &[T], word: impl Fn(T) -> u64) -> &mut Self {
        self.count += items.len() as u64;
        let (first, items) = items.split_at(items.len().min((LANES - self.rest.len()) % LANES));
        self.rest.extend(first.iter().map(|&item| word(item)));
        let mut lanes = self.lanes;
        if self.rest.len() == LANES {
            lanes
                .iter_mut()
                .zip(self.rest.drain(..))
                .for_each(|(lane, word)| *lane = mix(*lane, word));
        }
        let (groups, rest) = items.as_chunks::<LANES>();
        for group in groups {
            lanes
                .iter_mut()
                .zip(group)
                .for_each(|(lane, &item)| *lane = mix(*lane, word(item)));
        }
        self.lanes = lanes;
        self.rest.extend(rest.iter().map(|&item| word(item)));
        self
    }
}
