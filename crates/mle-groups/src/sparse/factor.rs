//! The numbers of a factor: finding them, solving with them, and differentiating through them.

use std::sync::{Arc, Mutex};

use faer::{MatMut, MatRef};
use rayon::prelude::*;

use super::{Pattern, dense};

/// The factor `L` of a matrix `L L'` with a [`Pattern`], which each method must be given again.
#[derive(Clone, Debug, Default)]
pub struct Factor {
    /// The leading columns, then the tail as a square.
    values: Vec<f64>,
    /// Room for the inverse of the tail and for its root. Fresh pages are slow, so clones and
    /// [siblings](Self::sibling) take turns with it.
    spare: Arc<Mutex<[Vec<f64>; 2]>>,
}

/// What a factorisation found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definiteness {
    /// The matrix is positive definite.
    Positive,
    /// It is not. The factor is that of one that is, with the signs of some pivots changed.
    Repaired,
    /// It is not, and there is no factor.
    Failed,
}

impl Factor {
    /// A factor of nothing yet, which shares this one's working room.
    pub fn sibling(&self) -> Self {
        Self {
            values: Vec::new(),
            spare: Arc::clone(&self.spare),
        }
    }

    /// Factors the matrix with these values of its entries.
    pub fn compute(&mut self, pattern: &Pattern, entries: &[f64]) -> Definiteness {
        match self.values.len() == pattern.stored() {
            true => self.values.fill(0.0),
            false => self.values = vec![0.0; pattern.stored()],
        }
        if pattern.slots.is_empty() {
            self.values[..entries.len()].copy_from_slice(entries);
        }
        for (&slot, entry) in pattern.slots.iter().zip(entries) {
            self.values[slot] += entry;
        }
        let (rows, leading) = (&pattern.columns.items, pattern.columns.count());
        let (sparse, tail) = self.values.split_at_mut(rows.len());
        let (mut verdict, mut work) = (Definiteness::Positive, vec![0.0; pattern.size]);
        for column in 0..leading {
            let span = pattern.span(column);
            if !pattern.rows.of(column).is_empty() {
                subtract_earlier(pattern, sparse, column, &mut work, 0);
                for at in span.clone() {
                    sparse[at] += std::mem::take(&mut work[rows[at] as usize]);
                }
            }
            let (pivot, below) = sparse[span].split_first_mut().expect("it has a diagonal");
            if !pivot.is_finite() {
                return Definiteness::Failed;
            } else if *pivot <= 0.0 {
                (*pivot, verdict) = ((-*pivot).max(1.0), Definiteness::Repaired);
            }
            *pivot = pivot.sqrt();
            below.iter_mut().for_each(|value| *value /= *pivot);
        }
        let size = pattern.tail();
        if size == 0 {
            return verdict;
        }
        let columns = tail.par_chunks_mut(size).enumerate().with_min_len(64);
        columns.for_each(|(own, work)| {
            subtract_earlier(pattern, sparse, leading + own, work, leading)
        });
        let done = dense::factor(MatMut::from_column_major_slice_mut(tail, size, size));
        done.map_or(Definiteness::Failed, |()| verdict)
    }

    /// The values of the leading columns, each with its diagonal first.
    pub(crate) fn leading(&self) -> &[f64] {
        &self.values
    }

    fn tail(&self, pattern: &Pattern) -> MatRef<'_, f64> {
        let (values, size) = (&self.values[pattern.columns.items.len()..], pattern.tail());
        MatRef::from_column_major_slice(values, size, size)
    }

    /// The diagonal, in the order of elimination.
    pub fn diagonal(&self, pattern: &Pattern) -> impl Iterator<Item = f64> {
        let starts = pattern.columns.starts[..pattern.columns.count()].iter();
        let tail = self
            .tail(pattern)
            .diagonal()
            .column_vector()
            .iter()
            .copied();
        starts.map(|&at| self.values[at as usize]).chain(tail)
    }

    /// Solves for `width` right-hand sides, which are stored row by row.
    pub fn solve(&self, pattern: &Pattern, right: &mut [f64], width: usize) {
        if pattern.ranks.is_empty() {
            self.forward(pattern, right, width);
            return self.backward(pattern, right, width);
        }
        let mut ranked = vec![0.0; right.len()];
        let place = |rank: u32| rank as usize * width..(rank as usize + 1) * width;
        for (row, &rank) in right.chunks_exact(width).zip(&pattern.ranks) {
            ranked[place(rank)].copy_from_slice(row);
        }
        self.forward(pattern, &mut ranked, width);
        self.backward(pattern, &mut ranked, width);
        for (row, &rank) in right.chunks_exact_mut(width).zip(&pattern.ranks) {
            row.copy_from_slice(&ranked[place(rank)]);
        }
    }

    /// Solves with `L`, in the order of elimination.
    fn forward(&self, pattern: &Pattern, right: &mut [f64], width: usize) {
        let (rows, leading) = (&pattern.columns.items, pattern.columns.count());
        for column in 0..leading {
            let (span, (done, later)) = (
                pattern.span(column),
                right.split_at_mut((column + 1) * width),
            );
            let (own, scale) = (&mut done[column * width..], self.values[span.start].recip());
            own.iter_mut().for_each(|value| *value *= scale);
            for (&row, &times) in rows[span.clone()].iter().zip(&self.values[span]).skip(1) {
                let row = row as usize - column - 1;
                match own {
                    [own] => later[row] -= times * *own,
                    _ => subtract(&mut later[row * width..][..width], times, own),
                }
            }
        }
        if pattern.tail() > 0 {
            let rest = &mut right[leading * width..];
            let rest = MatMut::from_row_major_slice_mut(rest, pattern.tail(), width);
            self.tail(pattern).solve_lower_triangular_in_place(rest);
        }
    }

    /// Solves with `L'`, in the order of elimination.
    pub(crate) fn backward(&self, pattern: &Pattern, right: &mut [f64], width: usize) {
        let (rows, leading) = (&pattern.columns.items, pattern.columns.count());
        if pattern.tail() > 0 {
            let rest = &mut right[leading * width..];
            let rest = MatMut::from_row_major_slice_mut(rest, pattern.tail(), width);
            (self.tail(pattern).transpose()).solve_upper_triangular_in_place(rest);
        }
        for column in (0..leading).rev() {
            let (span, (open, later)) = (
                pattern.span(column),
                right.split_at_mut((column + 1) * width),
            );
            let (own, scale) = (&mut open[column * width..], self.values[span.start].recip());
            for (&row, &times) in rows[span.clone()].iter().zip(&self.values[span]).skip(1) {
                let row = row as usize - column - 1;
                match own {
                    [own] => *own -= times * later[row],
                    _ => subtract(own, times, &later[row * width..][..width]),
                }
            }
            own.iter_mut().for_each(|value| *value *= scale);
        }
    }

    /// The derivative of half the log-determinant by each entry. Off the diagonal that is the entry
    /// of the inverse, and on it half of that.
    pub fn log_determinant_slopes(&self, pattern: &Pattern) -> Vec<f64> {
        let mut seeds = vec![0.0; pattern.columns.items.len()];
        for &at in &pattern.columns.starts[..pattern.columns.count()] {
            seeds[at as usize] = self.values[at as usize].recip();
        }
        let size = pattern.tail();
        if size == 0 {
            return self.pull_back(pattern, seeds, None);
        }
        let shared = || self.spare.lock().expect("nothing panics under the lock");
        let mut spare = std::mem::take(&mut *shared());
        if spare[0].len() != size * size {
            // Pages that are only asked for are first touched by the threads that fill them.
            spare = [(); 2].map(|()| vec![0.0; size * size]);
        }
        let [mut inverse, root] =
            (spare.each_mut()).map(|own| MatMut::from_column_major_slice_mut(own, size, size));
        dense::invert(self.tail(pattern), inverse.as_mut(), root);
        (0..size).for_each(|own| inverse[(own, own)] *= 0.5);
        let slopes = self.pull_back(pattern, seeds, Some(&spare[0]));
        *shared() = spare;
        slopes
    }

    /// The derivative of a function by each entry of the matrix, from its derivatives by the
    /// factor's leading values and by the entries of the Schur complement that the tail factors.
    pub(crate) fn pull_back(
        &self,
        pattern: &Pattern,
        mut slopes: Vec<f64>,
        tail: Option<&[f64]>,
    ) -> Vec<f64> {
        let (rows, leading, values) = (
            &pattern.columns.items,
            pattern.columns.count(),
            &self.values,
        );
        let pass_on = |slopes: &mut [f64], column: usize, own: &[f64], first: usize| {
            for &[at, end] in pattern.rows.of(column) {
                let (span, mut sum) = (at as usize..end as usize, 0.0);
                let times = values[span.start];
                let entries = rows[span.clone()].iter().zip(&values[span.clone()]);
                for (slope, (&row, value)) in slopes[span].iter_mut().zip(entries) {
                    let own = own[row as usize - first];
                    *slope -= own * times;
                    sum += own * value;
                }
                slopes[at as usize] -= sum;
            }
        };
        let columns = tail.into_iter().flat_map(|own| own.chunks(pattern.tail()));
        for (own, column) in columns.enumerate() {
            pass_on(&mut slopes, leading + own, column, leading);
        }
        let mut work = vec![0.0; pattern.size];
        for column in (0..leading).rev() {
            let span = pattern.span(column);
            let (scale, mut of_pivot) = (values[span.start].recip(), slopes[span.start]);
            for at in span.start + 1..span.end {
                slopes[at] *= scale;
                of_pivot -= slopes[at] * values[at];
            }
            slopes[span.start] = 0.5 * scale * of_pivot;
            if !pattern.rows.of(column).is_empty() {
                span.for_each(|at| work[rows[at] as usize] = slopes[at]);
                pass_on(&mut slopes, column, &work, 0);
            }
        }
        if pattern.slots.is_empty() {
            return slopes;
        }
        let slope = |&slot: &usize| match slot.checked_sub(rows.len()).zip(tail) {
            Some((at, tail)) => tail[at],
            None => slopes[slot],
        };
        pattern.slots.iter().map(slope).collect()
    }
}

/// Subtracts what the earlier leading columns owe to a column, of which `work` holds the rows from
/// `first` on.
#[inline(always)]
fn subtract_earlier(
    pattern: &Pattern,
    values: &[f64],
    column: usize,
    work: &mut [f64],
    first: usize,
) {
    for &[at, end] in pattern.rows.of(column) {
        let span = at as usize..end as usize;
        let times = values[span.start];
        for (&row, value) in pattern.columns.items[span.clone()]
            .iter()
            .zip(&values[span])
        {
            work[row as usize - first] -= times * value;
        }
    }
}

#[inline(always)]
fn subtract(target: &mut [f64], times: f64, other: &[f64]) {
    (target.iter_mut().zip(other)).for_each(|(target, other)| *target -= times * other);
}
