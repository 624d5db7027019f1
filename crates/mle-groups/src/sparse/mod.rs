//! The Cholesky factor of a sparse matrix: sparse leading columns, then a dense tail.
//!
//! Effects that each touch few rows give such matrices. Nested groups leave no tail, and crossed
//! ones fill in what remains after the largest grouping. faer orders the columns and does the dense
//! work. Its own sparse factor would give neither the inverse on the pattern nor the derivative of
//! the factor, which gradients need.

mod dense;
mod factor;
#[cfg(test)]
mod tests;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

pub use factor::{Definiteness, Factor};

/// A column with fewer entries than this never starts the tail.
const LEAST_DENSE: usize = 32;
/// Ordering fewer rows than this costs more than it could save.
const LEAST_ORDERED: usize = 1200;
/// Dense arithmetic is about the square of this faster than sparse, for each entry.
const DENSE_GAIN: usize = 6;

/// In which order the rows of a matrix are eliminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// In their own.
    Given,
    /// By approximate minimum degree, which keeps the factor sparse.
    MinimumDegree,
    /// So many rows that are all but unlinked among themselves, and then the rest by minimum degree.
    /// Left to itself, that would fill in some of the first for the sake of a few of the rest.
    After(usize),
}

/// Where a symmetric matrix and its factor have entries.
#[derive(Clone, Debug)]
pub struct Pattern {
    size: usize,
    /// The rank of each row in the order of elimination; empty if that is their own.
    ranks: Vec<u32>,
    /// The leading columns, each with its diagonal first.
    columns: Lists<u32>,
    /// For each row, where it is met in earlier leading columns, and where each of those ends.
    rows: Lists<[u32; 2]>,
    /// Where each of the matrix's entries lies among the factor's values; empty if they are in order.
    slots: Vec<usize>,
}

/// Lists that are stored end to end.
#[derive(Clone, Debug)]
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// The items of `count` lists, each after the position of its list.
    fn gathered(count: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        items
            .clone()
            .for_each(|(list, _)| starts[list as usize + 2] += 1);
        (2..count + 2).for_each(|list| starts[list] += starts[list - 1]);
        let mut all = vec![T::default(); starts[count + 1] as usize];
        for (list, item) in items {
            let next = &mut starts[list as usize + 1];
            (all[*next as usize], *next) = (item, *next + 1);
        }
        starts.pop();
        Self { starts, items: all }
    }

    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn span(&self, list: usize) -> std::ops::Range<usize> {
        self.starts[list] as usize..self.starts[list + 1] as usize
    }

    #[inline(always)]
    fn of(&self, list: usize) -> &[T] {
        &self.items[self.span(list)]
    }
}

impl Pattern {
    /// That of a matrix with these entries, each a row and a column in either order. An entry may
    /// be repeated, and its values are then added.
    pub fn new(size: usize, entries: &[[u32; 2]], ordering: Ordering) -> Self {
        let ranks = match ordering {
            Ordering::Given => Vec::new(),
            Ordering::MinimumDegree => minimum_degree(size, entries).0,
            Ordering::After(first) if size - first <= LEAST_ORDERED => Vec::new(),
            Ordering::After(first) => {
                let ranks = minimum_degree(size, entries).0;
                let key = |own: usize| (own >= first, ranks.get(own).copied());
                small_subtrees_first(ranks_by(size, key), entries)
            }
        };
        Self::ranked(size, entries, ranks)
    }

    /// The same by minimum degree, unless the factor would have more than about so many entries.
    pub fn within(size: usize, entries: &[[u32; 2]], most: usize) -> Option<Self> {
        let (ranks, filled) = minimum_degree(size, entries);
        let pattern = (filled <= most as f64).then(|| Self::ranked(size, entries, ranks));
        pattern.filter(|own| own.stored() <= 4 * most)
    }

    fn ranked(size: usize, entries: &[[u32; 2]], ranks: Vec<u32>) -> Self {
        let rank = |row: u32| ranks.get(row as usize).copied().unwrap_or(row);
        let lower = entries.iter().map(|&[a, b]| {
            let (a, b) = (rank(a), rank(b));
            (a.min(b), a.max(b))
        });
        let columns = leading_columns(size, &Lists::gathered(size, lower.clone()));
        let (leading, stored) = (columns.count(), columns.items.len());
        let slot = |(column, row): (u32, u32)| match (column as usize).checked_sub(leading) {
            Some(column) => stored + column * (size - leading) + row as usize - leading,
            None => {
                let before = columns
                    .of(column as usize)
                    .partition_point(|&own| own < row);
                columns.span(column as usize).start + before
            }
        };
        let mut slots: Vec<_> = lower.map(slot).collect();
        if leading == size && slots.iter().copied().eq(0..stored) {
            slots = Vec::new();
        }
        let below = (0..leading).flat_map(|column| {
            let (span, items) = (columns.span(column), &columns.items);
            (span.start + 1..span.end).map(move |at| (items[at], [at as u32, span.end as u32]))
        });
        Self {
            rows: Lists::gathered(size, below),
            size,
            ranks,
            columns,
            slots,
        }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The number of rows in the dense tail.
    pub fn tail(&self) -> usize {
        self.size - self.columns.count()
    }

    /// The numbers that a factor holds.
    pub fn stored(&self) -> usize {
        self.columns.items.len() + self.tail().pow(2)
    }

    /// Whether the factor has nothing off its diagonal.
    pub fn is_diagonal(&self) -> bool {
        self.stored() == self.size
    }

    /// Where a leading column lies among the factor's values.
    #[inline(always)]
    pub(crate) fn span(&self, column: usize) -> std::ops::Range<usize> {
        self.columns.span(column)
    }
}

/// The rows of each column of the factor, up to the first that is all but full.
fn leading_columns(size: usize, lower: &Lists<u32>) -> Lists<u32> {
    const NONE: u32 = u32::MAX;
    let mut columns = Lists {
        starts: vec![0],
        items: Vec::new(),
    };
    // A column has the rows of its children in the elimination tree, which are a linked list.
    let (mut child, mut sibling, mut seen) = (vec![NONE; size], vec![NONE; size], vec![NONE; size]);
    let mut rows = Vec::new();
    for column in 0..size as u32 {
        rows.clear();
        let mut add = |&row: &u32| {
            if std::mem::replace(&mut seen[row as usize], column) != column {
                rows.push(row);
            }
        };
        add(&column);
        lower.of(column as usize).iter().for_each(&mut add);
        let mut next = child[column as usize];
        while next != NONE {
            columns.of(next as usize)[1..].iter().for_each(&mut add);
            next = sibling[next as usize];
        }
        let is_full = rows.len() >= LEAST_DENSE && DENSE_GAIN * rows.len() > size - column as usize;
        if is_full || columns.items.len() + rows.len() > NONE as usize {
            break;
        }
        rows.sort_unstable();
        if let Some(&parent) = rows.get(1) {
            sibling[column as usize] = std::mem::replace(&mut child[parent as usize], column);
        }
        columns.items.extend_from_slice(&rows);
        columns.starts.push(columns.items.len() as u32);
    }
    columns
}

/// The rank of each row, and about how many entries the factor then has.
fn minimum_degree(size: usize, entries: &[[u32; 2]]) -> (Vec<u32>, f64) {
    let upper = Lists::gathered(size, entries.iter().map(|&[a, b]| (a.max(b), a.min(b))));
    let matrix = SymbolicSparseColMatRef::new_unsorted_checked(
        size,
        size,
        &upper.starts,
        None,
        &upper.items,
    );
    let (mut order, mut ranks) = (vec![0; size], vec![0; size]);
    let mut scratch = MemBuffer::new(amd::order_maybe_unsorted_scratch::<u32>(
        size,
        entries.len(),
    ));
    let stack = MemStack::new(&mut scratch);
    match amd::order_maybe_unsorted(&mut order, &mut ranks, matrix, Default::default(), stack) {
        Ok(work) => (small_subtrees_first(ranks, entries), work.n_div),
        // Its indices overflow past two billion entries. Any order is right, only slower.
        Err(_) => (Vec::new(), f64::INFINITY),
    }
}

/// An order with the same fill as these ranks, in which the columns that fill in come last together.
/// Any order that keeps each column before its parent in the elimination tree has that fill.
fn small_subtrees_first(mut ranks: Vec<u32>, entries: &[[u32; 2]]) -> Vec<u32> {
    let ranked = entries
        .iter()
        .map(|pair| pair.map(|own| ranks[own as usize]));
    let earlier = Lists::gathered(ranks.len(), ranked.map(|[a, b]| (a.max(b), a.min(b))));
    let (mut ancestors, mut sizes) = (Vec::from_iter(0..ranks.len() as u32), vec![1; ranks.len()]);
    for column in 0..ranks.len() as u32 {
        for mut node in earlier.of(column as usize).iter().copied() {
            while node != column {
                let next = std::mem::replace(&mut ancestors[node as usize], column);
                if next == node {
                    sizes[column as usize] += sizes[node as usize];
                }
                node = if next == node { column } else { next };
            }
        }
    }
    let later = ranks_by(ranks.len(), |own| sizes[own]);
    ranks.iter_mut().for_each(|own| *own = later[*own as usize]);
    ranks
}

/// The rank of each row by a key, with ties in their own order.
fn ranks_by<K: Ord>(size: usize, key: impl Fn(usize) -> K) -> Vec<u32> {
    let (mut order, mut ranks) = (Vec::from_iter(0..size), vec![0; size]);
    order.sort_by_key(|&own| key(own));
    (order.into_iter().zip(0..)).for_each(|(own, rank)| ranks[own] = rank);
    ranks
}
