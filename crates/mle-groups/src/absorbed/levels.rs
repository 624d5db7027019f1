//! The absorbed terms, as columns of which each row has one that is not zero.

use std::ops::Range;
use std::sync::OnceLock;

use mle_dist::Values;
use mle_expr::{BLOCK_ROWS, Block};

use super::cells::Cells;
use super::direct::Layout;
use super::lanes::Lanes;

/// The most parts that a pass is shared in, and the fewest rows in one.
const MOST_PARTS: usize = 16;
const FEWEST_ROWS: usize = 32 * BLOCK_ROWS;
/// A slope's sum of squares this small beside its own is explained by the level's earlier terms.
const EXPLAINED: f64 = 1e-24;

/// A coefficient for each level of a grouping.
#[derive(Clone, Debug)]
pub struct Term {
    /// Each row's level. Terms of one grouping should share these.
    pub codes: Values<'static, u32>,
    /// The number of levels.
    pub levels: usize,
    /// What the coefficient multiplies in each row, if not 1.
    pub slope: Option<Values<'static>>,
}

impl Term {
    #[inline(always)]
    pub(super) fn value(&self, row: usize) -> f64 {
        self.slope.as_ref().map_or(1.0, |slope| slope[row])
    }
}

/// The levels of some terms. Their *effects* are one vector, with the widest term's first.
///
/// A slope is replaced by what the earlier terms of its grouping leave of it, so that a trend in
/// the calendar year is as well conditioned as any other.
#[derive(Debug)]
pub struct Levels {
    pub(super) terms: Vec<Term>,
    /// The position of each term among those that were given.
    sources: Vec<usize>,
    /// The position of each term's first effect, and then their number.
    pub(super) firsts: Vec<usize>,
    /// For each term, the earlier ones that were taken from it, with each level's multiple.
    removed: Vec<Vec<(usize, Vec<f64>)>>,
    pub(super) cells: Cells,
    pub(super) parts: Vec<Part>,
    pub(super) layout: OnceLock<Option<Layout>>,
}

/// The rows of one task, with the effects of each term and the cells that they reach.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub rows: Range<usize>,
    pub windows: Vec<Range<usize>>,
    pub cells: Range<usize>,
}

impl Levels {
    /// The levels of one or more terms over the same rows.
    pub fn new(given: &[Term]) -> Self {
        let mut sources = Vec::from_iter(0..given.len());
        sources.sort_by_key(|&own| (usize::MAX - given[own].levels, given[own].slope.is_some()));
        let mut terms: Vec<_> = sources.iter().map(|&own| given[own].clone()).collect();
        let removed = (0..terms.len()).map(|own| orthogonalise(&mut terms[..=own]));
        let removed = removed.collect();
        let mut firsts = vec![0];
        for term in &terms {
            firsts.push(firsts[firsts.len() - 1] + term.levels);
        }
        let cells = Cells::of(&terms, &firsts);
        Self {
            parts: parts(&terms, &cells),
            terms,
            sources,
            firsts,
            removed,
            cells,
            layout: OnceLock::new(),
        }
    }

    /// The number of effects.
    pub fn count(&self) -> usize {
        self.firsts[self.terms.len()]
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.terms[0].codes.len()
    }

    /// The number of levels of the widest term.
    pub(super) fn leading(&self) -> usize {
        self.firsts[1]
    }

    /// The columns that multiply the effects in the rows that these levels came from.
    pub fn columns(&self) -> &[Term] {
        &self.terms
    }

    /// The same in other rows, from their terms in the order that was given at first.
    pub fn columns_of(&self, given: &[Term]) -> Vec<Term> {
        let mut terms: Vec<Term> = Vec::new();
        for (&source, removed) in self.sources.iter().zip(&self.removed) {
            let mut term = given[source].clone();
            for (earlier, multiples) in removed {
                term.slope = Some(less(&term, &terms[*earlier], multiples).into());
            }
            terms.push(term);
        }
        terms
    }

    /// The multiples of the effects that make up the coefficient of one level of a given term.
    pub fn coefficient(&self, given: usize, level: usize) -> Vec<(usize, f64)> {
        let own = self.sources.iter().position(|&source| source == given);
        let mut shares = vec![0.0; self.terms.len()];
        for (term, removed) in self.removed.iter().enumerate() {
            let taken = removed
                .iter()
                .filter(|(earlier, _)| shares[*earlier] != 0.0);
            let taken: f64 = taken
                .map(|(earlier, by)| shares[*earlier] * by[level])
                .sum();
            shares[term] = f64::from(Some(term) == own) - taken;
        }
        let entries = self.firsts.iter().map(|first| first + level).zip(shares);
        entries.filter(|entry| entry.1 != 0.0).collect()
    }

    /// The terms' positions here, in the order in which they were given.
    pub(super) fn in_given_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.terms.len());
        order.sort_by_key(|&own| self.sources[own]);
        order
    }

    /// Whether a row of some other [columns](Self::columns_of) has its levels together in a row here.
    pub fn has_cell_of(&self, columns: &[Term], row: usize) -> bool {
        let level = columns[0].codes[row] as usize;
        let effect = |term: usize| self.firsts[term] + columns[term].codes[row] as usize;
        let is_same = |cell| {
            (1..columns.len()).all(|term| self.cells.effect(level, cell, term) == effect(term))
        };
        level < self.leading() && self.cells.of_level(level).any(is_same)
    }

    /// A row's effects, with their multiples.
    pub(super) fn of_row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let terms = self.terms.iter().zip(&self.firsts);
        terms.map(move |(term, first)| (first + term.codes[row] as usize, term.value(row)))
    }

    /// Writes what the effects add to each of a block's rows.
    #[inline(always)]
    pub(super) fn gather(&self, effects: &[f64], rows: &Range<usize>, target: &mut Block) {
        target.fill(0.0);
        for (term, &first) in self.terms.iter().zip(&self.firsts) {
            let (own, sums) = (&effects[first..], target.iter_mut());
            let sums = sums.zip(&term.codes[rows.clone()]);
            match &term.slope {
                None => sums.for_each(|(sum, &code)| *sum += own[code as usize]),
                Some(slope) => (sums.zip(&slope[rows.clone()]))
                    .for_each(|((sum, &code), value)| *sum += own[code as usize] * value),
            }
        }
    }
}

impl Levels {
    /// As [`gather`](Self::gather), for four vectors of effects.
    #[inline(always)]
    pub(super) fn gather_lanes(
        &self,
        effects: &[Lanes],
        rows: &Range<usize>,
        target: &mut [Lanes],
    ) {
        target.fill(Lanes::ZERO);
        for (term, &first) in self.terms.iter().zip(&self.firsts) {
            for (sum, row) in target.iter_mut().zip(rows.clone()) {
                *sum += effects[first + term.codes[row] as usize] * term.value(row);
            }
        }
    }
}

impl Part {
    /// Its rows, a block at a time.
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let end = self.rows.end;
        let starts = self.rows.clone().step_by(BLOCK_ROWS);
        starts.map(move |start| start..end.min(start + BLOCK_ROWS))
    }

    /// Some of the rows, for a walk that keeps no sums.
    pub fn over(&self, rows: Range<usize>) -> Self {
        Self {
            rows,
            windows: Vec::new(),
            cells: self.cells.clone(),
        }
    }

    fn joined(&self, next: &Self) -> Self {
        let both = |a: &Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        let windows = self.windows.iter().zip(&next.windows);
        Self {
            rows: self.rows.start..next.rows.end,
            windows: windows.map(|(a, b)| both(a, b)).collect(),
            cells: both(&self.cells, &next.cells),
        }
    }
}

/// As many parts as can each have sums of their own. Sorted rows reach few levels, and allow more.
fn parts(terms: &[Term], cells: &Cells) -> Vec<Part> {
    let rows = cells.of_row.len();
    let length = (rows.div_ceil(MOST_PARTS).max(FEWEST_ROWS)).next_multiple_of(BLOCK_ROWS);
    let part = |start: usize| {
        let rows = start..rows.min(start + length);
        let window = |codes: &[u32]| {
            let widen = |(low, high): (u32, u32), &code: &u32| (low.min(code), high.max(code));
            let (low, high) = codes[rows.clone()].iter().fold((u32::MAX, 0), widen);
            low as usize..high as usize + 1
        };
        Part {
            windows: terms.iter().map(|term| window(&term.codes)).collect(),
            cells: window(&cells.of_row),
            rows,
        }
    };
    let mut parts: Vec<_> = (0..rows).step_by(length).map(part).collect();
    let whole = terms.iter().map(|term| term.levels).sum::<usize>() + cells.count() / 4;
    let size =
        |part: &Part| part.windows.iter().map(Range::len).sum::<usize>() + part.cells.len() / 4;
    while parts.len() > 2 && parts.iter().map(size).sum::<usize>() > (2 * whole).max(rows / 8) {
        let pair = |pair: &[Part]| pair[0].joined(&pair[pair.len() - 1]);
        parts = parts.chunks(2).map(pair).collect();
    }
    parts
}

/// A term's values less each level's multiple of another's.
fn less(term: &Term, other: &Term, multiples: &[f64]) -> Vec<f64> {
    let multiple = |code: u32| multiples.get(code as usize).copied().unwrap_or(0.0);
    let rows = term.codes.iter().enumerate();
    rows.map(|(row, &code)| term.value(row) - multiple(code) * other.value(row))
        .collect()
}

/// Takes from the last term's slope what the earlier terms of its grouping explain.
fn orthogonalise(terms: &mut [Term]) -> Vec<(usize, Vec<f64>)> {
    let Some((term, earlier)) = terms.split_last_mut().filter(|own| own.0.slope.is_some()) else {
        return Vec::new();
    };
    let products = |a: &Term, b: &Term| {
        let mut sums = vec![0.0; a.levels];
        for (row, &code) in a.codes.iter().enumerate() {
            sums[code as usize] += a.value(row) * b.value(row);
        }
        sums
    };
    let (before, mut removed) = (products(term, term), Vec::new());
    for (position, other) in earlier.iter().enumerate() {
        if std::ptr::eq::<[u32]>(&*other.codes, &*term.codes) {
            let sums = products(term, other)
                .into_iter()
                .zip(products(other, other));
            let multiples = sums.map(|(sum, square)| if square > 0.0 { sum / square } else { 0.0 });
            let multiples: Vec<_> = multiples.collect();
            term.slope = Some(less(term, other, &multiples).into());
            removed.push((position, multiples));
        }
    }
    let after = products(term, term);
    let is_left = |level: usize| after[level] > EXPLAINED * before[level];
    if !(0..term.levels).all(is_left) {
        let kept =
            |(row, &code): (usize, &u32)| term.value(row) * f64::from(is_left(code as usize));
        term.slope = Some(Vec::from_iter(term.codes.iter().enumerate().map(kept)).into());
    }
    removed
}
