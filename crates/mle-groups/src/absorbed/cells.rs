//! The distinct combinations of levels. A worker's years at one firm are one cell, so the
//! equations of the effects are several times smaller than the rows.

use std::ops::Range;

use super::levels::Term;

/// The cells, in the order of their levels in the widest term. With slopes each row is a cell.
#[derive(Debug)]
pub(super) struct Cells {
    /// The first cell of each level of the widest term, and then their number.
    pub starts: Vec<u32>,
    /// The number of other terms.
    pub width: usize,
    /// Each cell's effects in those, counted from the first of them.
    pub others: Vec<u32>,
    /// If there are slopes, each cell's value in every term.
    pub values: Option<Vec<f64>>,
    pub of_row: Vec<u32>,
    /// The widest term's levels by their number of cells, so that loops over those are predictable.
    pub by_size: Vec<u32>,
}

impl Cells {
    pub fn of(terms: &[Term], firsts: &[usize]) -> Self {
        let (leading, rest) = (&terms[0], &terms[1..]);
        let (codes, has_slopes) = (&*leading.codes, terms.iter().any(|own| own.slope.is_some()));
        let rest: Vec<_> = (rest.iter().zip(&firsts[1..]))
            .map(|(term, first)| (&*term.codes, (first - firsts[1]) as u32))
            .collect();
        let mut cells = Self {
            starts: Vec::with_capacity(leading.levels + 1),
            width: rest.len(),
            others: Vec::new(),
            values: has_slopes.then(Vec::new),
            of_row: vec![0; codes.len()],
            by_size: Vec::new(),
        };
        // The last cell of each level of the second term. A miss only makes one more cell.
        let mut last = vec![u32::MAX; terms.get(1).map_or(1, |second| second.levels)];
        let (mut count, mut start) = (0, 0);
        let mut add = |level: u32, row: usize| {
            while cells.starts.len() <= level as usize {
                cells.starts.push(count);
                start = count;
            }
            let known = &mut last[rest.first().map_or(0, |(codes, _)| codes[row] as usize)];
            let is_same = |cell: u32| {
                let own = &cells.others[cell as usize * rest.len()..];
                let mut terms = rest.iter().zip(own).skip(1);
                terms.all(|((codes, first), &effect)| first + codes[row] == effect)
            };
            if has_slopes || !(start..count).contains(known) || !is_same(*known) {
                (*known, count) = (count, count + 1);
                (cells.others).extend(rest.iter().map(|(codes, first)| first + codes[row]));
                if let Some(values) = &mut cells.values {
                    values.extend(terms.iter().map(|term| term.value(row)));
                }
            }
            cells.of_row[row] = *known;
        };
        if codes.is_sorted() {
            (codes.iter().enumerate()).for_each(|(row, &level)| add(level, row));
        } else {
            let (order, ends) = sorted(codes.iter().copied(), leading.levels);
            let mut rows = order.into_iter();
            for (level, bounds) in (0..).zip(ends.windows(2)) {
                let own = rows.by_ref().take((bounds[1] - bounds[0]) as usize);
                own.for_each(|row| add(level, row as usize));
            }
        }
        cells.starts.resize(leading.levels + 1, count);
        cells.others.shrink_to_fit();
        const LONG: u32 = 64;
        let sizes = (cells.starts.windows(2)).map(|pair| (pair[1] - pair[0]).min(LONG));
        cells.by_size = sorted(sizes, LONG as usize + 1).0;
        cells
    }

    pub fn count(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// The cells of a level of the widest term.
    #[inline(always)]
    pub fn of_level(&self, level: usize) -> Range<usize> {
        self.starts[level] as usize..self.starts[level + 1] as usize
    }

    /// Each cell, after its level of the widest term.
    pub fn all(&self) -> impl Iterator<Item = (usize, usize)> {
        let levels = 0..self.starts.len() - 1;
        levels.flat_map(|level| self.of_level(level).map(move |cell| (level, cell)))
    }

    /// A cell's value in a term.
    #[inline(always)]
    pub fn value(&self, cell: usize, term: usize) -> f64 {
        (self.values.as_ref()).map_or(1.0, |values| values[cell * (self.width + 1) + term])
    }

    /// A cell's effect in a term, given its `level` of the widest.
    #[inline(always)]
    pub fn effect(&self, level: usize, cell: usize, term: usize) -> usize {
        match term {
            0 => level,
            _ => self.starts.len() - 1 + self.others[cell * self.width + term - 1] as usize,
        }
    }

    /// A cell's effects with their multiples, given its `level` of the widest term.
    #[inline(always)]
    pub fn entries(&self, level: usize, cell: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        (0..=self.width).map(move |term| (self.effect(level, cell, term), self.value(cell, term)))
    }
}

/// The positions of some keys below `limit` in the keys' order, and where each key's begin.
fn sorted(keys: impl Iterator<Item = u32> + Clone, limit: usize) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0_u32; limit + 1];
    keys.clone().for_each(|key| starts[key as usize + 1] += 1);
    (0..limit).for_each(|key| starts[key + 1] += starts[key]);
    let (mut next, mut order) = (starts.clone(), vec![0; starts[limit] as usize]);
    for (position, key) in (0..).zip(keys) {
        order[next[key as usize] as usize] = position;
        next[key as usize] += 1;
    }
    (order, starts)
}
