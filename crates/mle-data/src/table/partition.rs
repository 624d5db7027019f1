//! The rows that share a value in each of some columns.

use rustc_hash::FxHashMap;

use super::weighted::sortable;
use super::{Column, Factor, Values};

/// The rows that share a value in each of some columns. The groups are numbered in the order of
/// the first column's values, and then of the next's, so the order of the rows plays no part.
///
/// ```
/// use mle_data::{Column, Partition};
///
/// let groups = Partition::of([&Column::numbers("year", vec![2021.0, 2019.0, 2021.0])]);
/// assert_eq!((groups.codes(), groups.first_rows()), (&[1, 0, 1][..], &[1, 0][..]));
/// ```
#[derive(Clone, Debug)]
pub struct Partition {
    codes: Vec<u32>,
    first_rows: Vec<usize>,
}

impl Partition {
    /// The code of a row that lacks a value, and so is in no group.
    pub const NONE: u32 = Factor::MISSING;

    /// # Panics
    /// If there is no column.
    pub fn of<'c>(columns: impl IntoIterator<Item = &'c Column>) -> Partition {
        let each = columns.into_iter().map(|column| match column.values() {
            Values::Text(factor) => Partition::of_keys(
                (factor.codes.iter()).map(|&own| (own != Self::NONE).then_some(own.into())),
            ),
            Values::Numbers(all) | Values::Logical(all) => {
                Partition::of_keys(all.iter().map(|&x| (!x.is_nan()).then(|| sortable(x))))
            }
        });
        let crossed = each.reduce(|outer, inner| {
            let pairs = outer.codes.iter().zip(&inner.codes);
            Partition::of_keys(pairs.map(|(&a, &b)| {
                (a != Self::NONE && b != Self::NONE).then(|| u64::from(a) << 32 | u64::from(b))
            }))
        });
        crossed.expect("there is a column")
    }

    fn of_keys(keys: impl Iterator<Item = Option<u64>>) -> Partition {
        let (mut seen, mut firsts) = (FxHashMap::default(), Vec::new());
        let mut previous = (None, Self::NONE);
        let code = |(row, key): (usize, Option<u64>)| {
            // Panels are usually sorted, so most rows need no look-up.
            if key != previous.0 {
                // Whole numbers differ only in their high bits, which the hash all but ignores.
                let code = key.map_or(Self::NONE, |key| {
                    *seen.entry(key ^ key >> 32).or_insert_with(|| {
                        firsts.push((key, row, firsts.len()));
                        firsts.len() as u32 - 1
                    })
                });
                previous = (key, code);
            }
            previous.1
        };
        let mut codes: Vec<u32> = keys.enumerate().map(code).collect();
        firsts.sort_unstable();
        let mut ranks = vec![0; firsts.len()];
        (firsts.iter().zip(0..)).for_each(|(first, rank)| ranks[first.2] = rank);
        for code in &mut codes {
            *code = ranks.get(*code as usize).copied().unwrap_or(Self::NONE);
        }
        let first_rows = firsts.into_iter().map(|first| first.1).collect();
        Partition { codes, first_rows }
    }

    /// The rows that are in some group, each as a group of its own.
    pub fn singly(&self) -> Partition {
        let mut first_rows = Vec::with_capacity(self.codes.len());
        let code = |(row, &code): (usize, &u32)| match code {
            Self::NONE => Self::NONE,
            _ => {
                first_rows.push(row);
                first_rows.len() as u32 - 1
            }
        };
        let codes = self.codes.iter().enumerate().map(code).collect();
        Partition { codes, first_rows }
    }

    /// Each row's group, or [`NONE`](Self::NONE).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// Each group's first row.
    pub fn first_rows(&self) -> &[usize] {
        &self.first_rows
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.first_rows.len()
    }

    /// Whether each row is in this group.
    pub fn members(&self, group: usize) -> Vec<bool> {
        self.codes
            .iter()
            .map(|&own| own as usize == group)
            .collect()
    }

    /// Each group's rows, in order.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.count()];
        for (row, &code) in self.codes.iter().enumerate() {
            rows.get_mut(code as usize)
                .into_iter()
                .for_each(|own| own.push(row));
        }
        rows
    }
}
