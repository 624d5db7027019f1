//! Rows grouped by the value of a column.

use std::collections::HashMap;

use mle_data::{Column, Values};

/// The distinct values of a column, numbered in order of appearance. Missing is one such value.
#[derive(Clone, Debug)]
pub(super) struct Groups {
    pub(super) of_row: Vec<u32>,
    pub(super) first_rows: Vec<u32>,
}

impl Groups {
    pub(super) fn of(column: &Column) -> Self {
        match column.values() {
            Values::Numbers(values) | Values::Logical(values) => Self::by(values, number_key),
            Values::Text(factor) => Self::by(&factor.codes, u64::from),
        }
    }

    /// Only the first row of each run is looked up, and none while the keys keep rising.
    fn by<T: Copy>(values: &[T], key: impl Fn(T) -> u64) -> Self {
        let mut seen = HashMap::with_hasher(foldhash::fast::FixedState::default());
        let mut first_rows: Vec<u32> = Vec::new();
        let (mut previous, mut group) = (None, 0);
        let of_row = values.iter().zip(0..).map(|(&value, row)| {
            let now = key(value);
            if previous != Some(now) {
                if seen.is_empty() && previous > Some(now) {
                    let keys = first_rows.iter().map(|&row| key(values[row as usize]));
                    seen.extend(keys.zip(0..));
                }
                let next = first_rows.len() as u32;
                group = match seen.is_empty() {
                    true => next,
                    false => *seen.entry(now).or_insert(next),
                };
                if group == next {
                    first_rows.push(row);
                }
                previous = Some(now);
            }
            group
        });
        Self {
            of_row: of_row.collect(),
            first_rows,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.first_rows.len()
    }

    /// The first row of the group that `row` is in.
    pub(super) fn first_beside(&self, row: usize) -> usize {
        self.first_rows[self.of_row[row] as usize] as usize
    }

    /// The number of rows in the largest group.
    pub(super) fn largest(&self) -> usize {
        let mut sizes = vec![0; self.len()];
        self.of_row.iter().for_each(|&g| sizes[g as usize] += 1);
        sizes.into_iter().max().unwrap_or(0)
    }

    /// For each group, whether the test holds in any of its rows.
    pub(super) fn any(&self, test: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut found = vec![false; self.len()];
        for (row, &group) in self.of_row.iter().enumerate() {
            found[group as usize] |= test(row);
        }
        found
    }

    /// The first row where a column differs from its value in the group's first row.
    pub(super) fn first_varying(&self, column: &Column) -> Option<usize> {
        let mut rows = 0..self.of_row.len();
        match column.values() {
            Values::Numbers(values) | Values::Logical(values) => rows
                .find(|&row| number_key(values[row]) != number_key(values[self.first_beside(row)])),
            Values::Text(factor) => {
                rows.find(|&row| factor.codes[row] != factor.codes[self.first_beside(row)])
            }
        }
    }
}

fn number_key(value: f64) -> u64 {
    if value.is_nan() {
        u64::MAX
    } else {
        (value + 0.0).to_bits()
    }
}
