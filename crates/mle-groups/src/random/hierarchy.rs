//! How rows fall into groups, and the batches of whole groups in which they are worked.

use std::ops::Range;

use rayon::prelude::*;

use crate::sparse::{Ordering, Pattern};

/// A batch of this many rows stays in cache through all its passes.
const BATCH_ROWS: usize = 2048;

/// One way to group the rows.
#[derive(Clone, Copy, Debug)]
pub struct Grouping<'c> {
    /// Each row's group. Every group has a row.
    pub codes: &'c [u32],
    /// The number of groups.
    pub count: usize,
    /// The number of effects in each.
    pub dimension: usize,
}

/// The groupings of a model's rows, the finest first.
#[derive(Debug)]
pub struct Hierarchy {
    /// Each one's position among those that were given.
    pub(super) given: Vec<usize>,
    pub(super) dimensions: Vec<usize>,
    pub(super) counts: Vec<usize>,
    is_nested: bool,
    pub(super) batches: Vec<Batch>,
}

/// Rows whose effects are shared with no others. A *cell* is the rows that have all their groups
/// in common, and an *entry* is one of the curvature of the effects.
#[derive(Debug)]
pub(super) struct Batch {
    pub(super) rows: Range<usize>,
    /// Where each cell ends, counted from the batch's first row.
    pub(super) ends: Vec<u32>,
    pub(super) tiers: Vec<Tier>,
    pub(super) entries: usize,
    pub(super) pattern: Pattern,
}

/// One grouping's share of a batch.
#[derive(Debug)]
pub(super) struct Tier {
    pub(super) dimension: usize,
    /// Each cell's group, by its position in the batch; empty if each cell is one.
    of_cell: Vec<u32>,
    /// The code of each of those groups.
    pub(super) codes: Vec<u32>,
    pub(super) first_effect: usize,
    first_entry: usize,
}

/// Where each cell has its number in a table.
#[derive(Clone, Copy)]
pub(super) struct Place<'b> {
    first: usize,
    stride: usize,
    /// Empty where each cell has a number of its own.
    keys: &'b [u32],
}

impl Place<'_> {
    /// All cells share the first.
    pub(super) const SHARED: Self = Self {
        first: 0,
        stride: 0,
        keys: &[],
    };

    #[inline(always)]
    pub(super) fn of(self, cell: usize) -> usize {
        self.first + self.stride * self.keys.get(cell).map_or(cell, |&key| key as usize)
    }
}

/// The pairs `a <= b` below a size, in the order of a lower triangle's columns.
pub(super) fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..size).flat_map(move |a| (a..size).map(move |b| (a, b)))
}

impl Hierarchy {
    /// The hierarchy, and the order into which the rows must be put unless they are in it.
    pub fn new(groupings: &[Grouping<'_>]) -> (Self, Option<Vec<usize>>) {
        let mut given: Vec<_> = (0..groupings.len()).collect();
        given.sort_by_key(|&own| std::cmp::Reverse(groupings[own].count));
        let sorted: Vec<_> = given.iter().map(|&own| groupings[own]).collect();
        let is_nested = sorted.windows(2).all(|pair| lies_within(pair[0], pair[1]));
        // The last key is the one that the rows are sorted by first.
        let mut keys = sorted.clone();
        if !is_nested {
            keys.reverse();
        }
        let order = order_by(&keys);
        let rows = sorted[0].codes.len();
        let code = |tier: usize, row: usize| {
            sorted[tier].codes[order.as_ref().map_or(row, |order| order[row])]
        };
        let (mut ranges, mut start, top) = (Vec::new(), 0, sorted.len() - 1);
        while start < rows {
            let is_between = |&row: &usize| is_nested && code(top, row) != code(top, row - 1);
            let end = (start + BATCH_ROWS..rows).find(is_between).unwrap_or(rows);
            ranges.push(start..end);
            start = end;
        }
        let batch = |rows| Batch::new(rows, &sorted, is_nested, &code);
        let hierarchy = Self {
            batches: ranges.into_par_iter().map(batch).collect(),
            dimensions: sorted.iter().map(|own| own.dimension).collect(),
            counts: sorted.iter().map(|own| own.count).collect(),
            given,
            is_nested,
        };
        (hierarchy, order)
    }

    /// Whether each grouping lies within the next. Otherwise some are crossed.
    pub fn is_nested(&self) -> bool {
        self.is_nested
    }

    /// The position, among those given, of the grouping whose groups are independent of each other.
    pub fn top(&self) -> Option<usize> {
        self.given.last().copied().filter(|_| self.is_nested)
    }

    /// The number of effects that one row has.
    pub fn dimension(&self) -> usize {
        self.dimensions.iter().sum()
    }

    /// The number of effects that each group has, the finest grouping's first.
    pub fn dimensions(&self) -> &[usize] {
        &self.dimensions
    }

    /// The most numbers that a factor of the effects' curvature holds.
    pub fn largest_factor(&self) -> usize {
        let stored = self.batches.iter().map(|own| own.pattern.stored());
        stored.max().unwrap_or(0)
    }

    /// About the most cells that must be worked at once, because they share effects.
    pub fn most_linked_cells(&self) -> usize {
        let cells = self.batches.iter().map(|own| own.ends.len());
        let beyond_the_rest = cells.map(|own| own.saturating_sub(BATCH_ROWS));
        beyond_the_rest.max().unwrap_or(0) + 1
    }

    /// Whether a factorisation costs more than a pass over the rows.
    pub fn has_dear_factor(&self) -> bool {
        self.batches.iter().any(Batch::is_dear)
    }

    /// The position among a row's effects of one of a grouping's, which is named as it was given.
    pub(super) fn position(&self, grouping: usize, effect: usize) -> usize {
        let tier = self
            .given
            .iter()
            .take_while(|&&own| own != grouping)
            .count();
        self.dimensions[..tier].iter().sum::<usize>() + effect
    }
}

fn lies_within(inner: Grouping<'_>, outer: Grouping<'_>) -> bool {
    let mut parents = vec![0; inner.count];
    let rows = || inner.codes.iter().zip(outer.codes);
    rows().for_each(|(&own, &parent)| parents[own as usize] = parent);
    rows().all(|(&own, &parent)| parents[own as usize] == parent)
}

/// A stable radix sort, unless the rows are in order already.
fn order_by(keys: &[Grouping<'_>]) -> Option<Vec<usize>> {
    let rows = keys[0].codes.len();
    let key = |row: usize| keys.iter().rev().map(move |own| own.codes[row]);
    if (1..rows).all(|row| key(row - 1).le(key(row))) {
        return None;
    }
    let mut order: Option<Vec<usize>> = None;
    for key in keys {
        let (mut starts, mut sorted) = (vec![0; key.count + 1], vec![0; rows]);
        key.codes
            .iter()
            .for_each(|&code| starts[code as usize + 1] += 1);
        (0..key.count).for_each(|code| starts[code + 1] += starts[code]);
        for row in (0..rows).map(|at| order.as_ref().map_or(at, |order| order[at])) {
            let next = &mut starts[key.codes[row] as usize];
            (sorted[*next], *next) = (row, *next + 1);
        }
        order = Some(sorted);
    }
    order
}

impl Batch {
    fn new(
        rows: Range<usize>,
        groupings: &[Grouping<'_>],
        is_nested: bool,
        code: &impl Fn(usize, usize) -> u32,
    ) -> Self {
        let telling = if is_nested { 1 } else { groupings.len() };
        let is_end = |&row: &usize| {
            row == rows.end || (0..telling).any(|tier| code(tier, row) != code(tier, row - 1))
        };
        let ends = (rows.start + 1..=rows.end).filter(is_end);
        let ends: Vec<_> = ends.map(|end| (end - rows.start) as u32).collect();
        let (mut tiers, mut effects, mut entries) = (Vec::new(), 0, 0);
        for (
            tier,
            &Grouping {
                count, dimension, ..
            },
        ) in groupings.iter().enumerate()
        {
            let own = ends
                .iter()
                .map(|&end| code(tier, rows.start + end as usize - 1));
            let mut of_cell: Vec<_> = own.collect();
            let mut codes = Vec::from_iter(0..if is_nested { 0 } else { count as u32 });
            if is_nested && tier == 0 {
                codes = std::mem::take(&mut of_cell);
            }
            for own in of_cell.iter_mut().filter(|_| is_nested) {
                codes.extend(Some(*own).filter(|own| codes.last() != Some(own)));
                *own = codes.len() as u32 - 1;
            }
            let (first_effect, first_entry) = (effects, entries);
            effects += codes.len() * dimension;
            entries += codes.len() * pairs(dimension).count();
            tiers.push(Tier {
                dimension,
                of_cell,
                codes,
                first_effect,
                first_entry,
            });
        }
        let entries = effects_of_entries(&tiers, ends.len());
        let ordering = match is_nested {
            true => Ordering::Given,
            false => Ordering::After(tiers[1].first_effect),
        };
        Self {
            pattern: Pattern::new(effects, &entries, ordering),
            entries: entries.len(),
            rows,
            ends,
            tiers,
        }
    }

    pub(super) fn is_dear(&self) -> bool {
        self.pattern.tail() > 0
    }

    /// Where each cell has one of its effects.
    pub(super) fn effect(&self, position: usize) -> Place<'_> {
        effect(&self.tiers, position)
    }

    /// Where each cell has the entry between two of its effects, of which `a` is not the later.
    pub(super) fn entry(&self, (a, b): (usize, usize)) -> Place<'_> {
        let ((tier, i), (other, j)) = (locate(&self.tiers, a), locate(&self.tiers, b));
        if tier == other {
            let own = &self.tiers[tier];
            let before = pairs(own.dimension).take_while(|&pair| pair != (i, j));
            return Place {
                first: own.first_entry + before.count(),
                stride: pairs(own.dimension).count(),
                keys: &own.of_cell,
            };
        }
        let stride = crossing(&self.tiers).count();
        let before = crossing(&self.tiers).take_while(|&pair| pair != [a, b]);
        Place {
            first: self.entries - stride * self.ends.len() + before.count(),
            stride,
            keys: &[],
        }
    }

    /// Where each cell has its group of one tier.
    pub(super) fn group(&self, tier: usize) -> Place<'_> {
        Place {
            first: 0,
            stride: 1,
            keys: &self.tiers[tier].of_cell,
        }
    }

    /// The two effects that each entry is between.
    pub(super) fn effects_of_entries(&self) -> Vec<[u32; 2]> {
        effects_of_entries(&self.tiers, self.ends.len())
    }

    /// The entry on the diagonal for each effect.
    pub(super) fn diagonal(&self) -> Vec<usize> {
        let mut entries = Vec::with_capacity(self.pattern.size());
        for tier in &self.tiers {
            let own = pairs(tier.dimension).enumerate();
            let own: Vec<_> = own.filter(|(_, (a, b))| a == b).map(|own| own.0).collect();
            for first in (tier.first_entry..)
                .step_by(own[own.len() - 1] + 1)
                .take(tier.codes.len())
            {
                entries.extend(own.iter().map(|at| first + at));
            }
        }
        entries
    }
}

/// The tier of one of a cell's effects, and its position among that tier's.
fn locate(tiers: &[Tier], mut position: usize) -> (usize, usize) {
    let mut tier = 0;
    while position >= tiers[tier].dimension {
        (position, tier) = (position - tiers[tier].dimension, tier + 1);
    }
    (tier, position)
}

fn effect(tiers: &[Tier], position: usize) -> Place<'_> {
    let (tier, own) = locate(tiers, position);
    Place {
        first: tiers[tier].first_effect + own,
        stride: tiers[tier].dimension,
        keys: &tiers[tier].of_cell,
    }
}

/// The pairs of a cell's effects that belong to two groupings.
fn crossing(tiers: &[Tier]) -> impl Iterator<Item = [usize; 2]> {
    let all = pairs(tiers.iter().map(|own| own.dimension).sum());
    all.filter(|&(a, b)| locate(tiers, a).0 != locate(tiers, b).0)
        .map(|(a, b)| [a, b])
}

/// Those within each group of each tier, then those between tiers for each cell.
fn effects_of_entries(tiers: &[Tier], cells: usize) -> Vec<[u32; 2]> {
    let mut entries = Vec::new();
    for tier in tiers {
        let within: Vec<_> = pairs(tier.dimension).collect();
        for first in (tier.first_effect..)
            .step_by(tier.dimension)
            .take(tier.codes.len())
        {
            entries.extend(
                within
                    .iter()
                    .map(|&(a, b)| [a, b].map(|own| (first + own) as u32)),
            );
        }
    }
    let between: Vec<_> = crossing(tiers)
        .map(|pair| pair.map(|own| effect(tiers, own)))
        .collect();
    for cell in 0..cells {
        entries.extend(
            between
                .iter()
                .map(|pair| pair.map(|own| own.of(cell) as u32)),
        );
    }
    entries
}
