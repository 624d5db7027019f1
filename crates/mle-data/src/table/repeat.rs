//! A table with each row several times, as when wide data become long.

use std::iter::repeat_n;
use std::sync::Arc;

use super::{Buffer, Factor, Kept, Table, Values};

impl Table {
    /// Each row so many times in turn. A copy has the number and the place of its original.
    #[must_use]
    pub fn repeated(mut self, times: usize) -> Table {
        fn repeat<T: Copy + Default>(values: &[T], times: usize) -> Buffer<T> {
            Vec::from_iter(values.iter().flat_map(|&value| repeat_n(value, times))).into()
        }
        let times = times.max(1);
        for column in self.columns.iter_mut().filter(|own| own.len() == self.rows) {
            *column = column.with_values(match column.values() {
                Values::Numbers(values) => Values::Numbers(repeat(values, times)),
                Values::Logical(values) => Values::Logical(repeat(values, times)),
                Values::Text(Factor { codes, levels }) => Values::Text(Factor {
                    codes: repeat(codes, times),
                    levels: Arc::clone(levels),
                }),
            });
        }
        self.kept = self.kept.map(|kept| {
            let mut keep = Vec::new();
            for row in kept.originals() {
                keep.resize(row * times, false);
                keep.resize((row + 1) * times, true);
            }
            Arc::new(Kept::narrow(None, &keep))
        });
        (self.rows, self.copies) = (self.rows * times, self.copies * times);
        self
    }

    /// How many times each of the original rows has been [repeated](Self::repeated).
    pub fn copies(&self) -> usize {
        self.copies
    }
}
