//! Numbering the groups of a table's rows, and finding the same groups in another table.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::levels::{LevelFinder, NumberMap};
use super::{FormulaError, FormulaErrorKind, Grouping, Level};
use crate::{Buffer, Column, ColumnError, Factor, Table, Values};

/// Each row's group. Groups are numbered in the order of their values, so that the order of the
/// rows changes nothing. There may be millions of them.
#[derive(Clone, Debug)]
pub struct Groups {
    grouping: Grouping,
    codes: Buffer<u32>,
    /// A row of each group.
    witnesses: Vec<u32>,
}

/// What some [`Groups`] are called. It finds them again in other data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupNames {
    grouping: Grouping,
    /// For each column of the grouping, each group's level.
    levels: Vec<Vec<Level>>,
}

impl Groups {
    /// The groups of a table's rows. A missing value counts as one more level.
    pub fn of(table: &Table, grouping: &Grouping) -> Result<Self, ColumnError> {
        let mut all: Option<Ranks> = None;
        for name in &grouping.0 {
            let own = Ranks::of(table.categories(name)?);
            all = Some(match all {
                Some(outer) => outer.crossed(&own),
                None => own,
            });
        }
        let Ranks { codes, count } = all.unwrap_or_else(|| Ranks::among(vec![0; table.rows()], 1));
        let mut witnesses = vec![0; count];
        for (row, &code) in (0..).zip(&codes) {
            witnesses[code as usize] = row;
        }
        Ok(Self {
            grouping: grouping.clone(),
            codes: codes.into(),
            witnesses,
        })
    }

    /// The columns that name them.
    pub fn grouping(&self) -> &Grouping {
        &self.grouping
    }

    /// Each row's group.
    pub fn codes(&self) -> &Buffer<u32> {
        &self.codes
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.witnesses.len()
    }

    /// One of a group's rows.
    pub fn row_of(&self, group: usize) -> usize {
        self.witnesses[group] as usize
    }

    /// The first row whose code in `outer` is not that of the rest of its group, if the groups do
    /// not each lie within one of those.
    pub fn first_row_across<T: PartialEq>(&self, outer: &[T]) -> Option<usize> {
        let mut rows = self.codes.iter().zip(outer);
        rows.position(|(&group, own)| *own != outer[self.row_of(group as usize)])
    }

    /// Their names, from the table that they are the groups of.
    pub fn names(&self, table: &Table) -> Result<GroupNames, ColumnError> {
        let of_column = |name: &String| {
            let column = table.categories(name)?;
            let level = |&row: &u32| level_at(column, row as usize);
            Ok(self.witnesses.iter().map(level).collect())
        };
        Ok(GroupNames {
            levels: (self.grouping.0.iter().map(of_column)).collect::<Result<_, ColumnError>>()?,
            grouping: self.grouping.clone(),
        })
    }
}

impl GroupNames {
    /// The columns that name them.
    pub fn grouping(&self) -> &Grouping {
        &self.grouping
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.levels.iter().map(Vec::len).min().unwrap_or(0)
    }

    /// A group's name, such as `Belgium:1`.
    pub fn name(&self, group: usize) -> String {
        let parts: Vec<_> = self.levels.iter().map(|own| &*own[group].name).collect();
        parts.join(":")
    }

    /// The group of each row of any table, or [`Factor::MISSING`] if it is none of these.
    pub fn find(&self, table: &Table) -> Result<Vec<u32>, FormulaError> {
        let unknown = |error| FormulaError::from(FormulaErrorKind::Column(error));
        let found = Groups::of(table, &self.grouping).map_err(unknown)?;
        // Both sides are reduced to the position at which a finder meets each of their levels.
        let mut known = vec![Vec::new(); self.count()];
        let mut wanted = vec![Vec::new(); found.count()];
        for (name, levels) in self.grouping.0.iter().zip(&self.levels) {
            let (column, finder) = (
                table.categories(name).map_err(unknown)?,
                LevelFinder::new(levels),
            );
            let holds_labels = finder.holds_labels(column)?;
            for (key, level) in known.iter_mut().zip(levels) {
                key.push(finder.find(level));
            }
            for (key, &row) in wanted.iter_mut().zip(&found.witnesses) {
                let level = level_at(column, row as usize);
                key.push(finder.find(&if holds_labels {
                    Level::text(&level.name)
                } else {
                    level
                }));
            }
        }
        let groups: FxHashMap<_, u32> = known.into_iter().zip(0..).collect();
        let group = |key| groups.get(key).copied().unwrap_or(Factor::MISSING);
        let groups: Vec<_> = wanted.iter().map(group).collect();
        Ok(found
            .codes
            .iter()
            .map(|&own| groups[own as usize])
            .collect())
    }
}

fn level_at(column: &Column, row: usize) -> Level {
    match column.values() {
        Values::Text(factor) => Level::text(factor.get(row).unwrap_or_default()),
        Values::Numbers(values) | Values::Logical(values) => {
            Level::number(column, values[row] + 0.0)
        }
    }
}

/// The rank of each row's value among the distinct ones.
struct Ranks {
    codes: Vec<u32>,
    count: usize,
}

impl Ranks {
    fn of(column: &Column) -> Self {
        match column.values() {
            Values::Text(factor) => {
                let last = factor.levels.len() as u32;
                let codes = factor.codes.iter().map(|&code| code.min(last));
                Self::among(codes.collect(), last as usize + 1)
            }
            Values::Numbers(values) | Values::Logical(values) => {
                Self::of_numbers(values.iter().copied(), values.len())
            }
        }
    }

    /// Of codes below `limit`, not all of which need occur.
    fn among(mut codes: Vec<u32>, limit: usize) -> Self {
        let (mut ranks, mut count) = (vec![0; limit], 0);
        codes.iter().for_each(|&code| ranks[code as usize] = 1);
        for rank in &mut ranks {
            (*rank, count) = (count, count + *rank);
        }
        codes
            .iter_mut()
            .for_each(|code| *code = ranks[*code as usize]);
        let count = count as usize;
        Self { codes, count }
    }

    fn of_numbers(values: impl Iterator<Item = f64>, rows: usize) -> Self {
        let (mut map, mut distinct) = (NumberMap::for_rows(2 * rows), Vec::new());
        let number = |value: f64| {
            map.code(value, || {
                distinct.push((value + 0.0, distinct.len()));
                distinct.len() as u32 - 1
            })
        };
        let mut codes: Vec<_> = values.map(number).collect();
        let count = distinct.len();
        if !distinct.is_sorted_by(|a, b| a.0 < b.0) {
            distinct.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut ranks = vec![0; count];
            (distinct.iter().zip(0..)).for_each(|(&(_, code), rank)| ranks[code] = rank);
            codes
                .iter_mut()
                .for_each(|code| *code = ranks[*code as usize]);
        }
        Self { codes, count }
    }

    /// Of the pairs of these and `inner`. With fewer than 2^26 of each, a double holds a pair.
    fn crossed(self, inner: &Self) -> Self {
        let pairs = self.codes.iter().zip(&inner.codes);
        let key = |(&a, &b): (&u32, &u32)| u64::from(a) * inner.count as u64 + u64::from(b);
        if (self.count as u64 * inner.count as u64) < 1 << 52 {
            return Self::of_numbers(pairs.map(|pair| key(pair) as f64), self.codes.len());
        }
        let mut keys: Vec<_> = pairs.clone().map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        let rank = |pair| keys.partition_point(|&own| own < key(pair)) as u32;
        Self {
            codes: pairs.map(rank).collect(),
            count: keys.len(),
        }
    }
}
