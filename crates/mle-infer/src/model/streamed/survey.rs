//! The first pass over a streamed file: its rows, its checksums, and a few rows with every level.

use std::collections::{BTreeMap, HashMap};

use foldhash::HashSet;
use mle_data::formula::MAX_LEVELS;
use mle_data::{Checksum, Column, ReadNote, Table, Values};

use super::replay::Replay;
use crate::model::frame::Usable;
use crate::model::parsed::Parsed;
use crate::progress::Task;
use crate::{Dropped, Error, ModelError};

/// The first rows that are witnesses in any case, so that a factor does not look like an ID.
const LEADING_ROWS: usize = 2 * MAX_LEVELS;

pub(super) struct Survey {
    /// The rows that the model keeps.
    pub(super) rows: usize,
    pub(super) dropped: Dropped,
    pub(super) checksums: BTreeMap<String, u64>,
    pub(super) notes: Vec<ReadNote>,
    /// Rows of the file, among which is the first with each value of each column that could be a
    /// factor: both among all rows, and among those that are kept.
    pub(super) witnesses: Table,
}

impl Survey {
    pub(super) fn of(replay: &Replay) -> Result<Self, Error> {
        let parsed = Parsed::of(&replay.model)?.for_part_of_data();
        let (mut rows, mut dropped, mut notes) = (0, Dropped::default(), Vec::new());
        let (mut seen, mut seen_kept) = (Seen::default(), Seen::default());
        let (mut checksums, mut copies, mut order) =
            (BTreeMap::<_, Checksum>::new(), Vec::new(), Vec::new());
        let task = Task::new("a first pass over the data", None);
        for batch in replay.tables()? {
            let batch = batch?;
            let mut chosen = vec![false; batch.rows()];
            seen.novel_rows(&batch, |row| chosen[row] = true);
            match Usable::of(&parsed, batch.clone(), None) {
                Err(Error::Model(ModelError::NoRows(all))) => dropped.add(&all),
                usable => {
                    let Usable {
                        table,
                        dropped: lost,
                        used,
                        ..
                    } = usable?;
                    let mut choose =
                        |row| chosen[table.row_number(row) - batch.row_number(0)] = true;
                    seen_kept.novel_rows(&table, &mut choose);
                    (0..table.rows().min(LEADING_ROWS.saturating_sub(rows))).for_each(choose);
                    for name in &used {
                        checksums
                            .entry(name.clone())
                            .or_default()
                            .add(table.categories(name)?);
                    }
                    dropped.add(&lost);
                    (rows, order) = (rows + table.rows(), used);
                }
            }
            notes.extend_from_slice(batch.notes());
            task.advance(batch.rows());
            copies.extend(chosen.contains(&true).then(|| batch.filter(&chosen)));
        }
        if rows == 0 {
            return Err(ModelError::NoRows(dropped.into()).into());
        }
        dropped.missing.sort_by_key(|(name, _)| {
            order
                .iter()
                .position(|used| used == name)
                .unwrap_or(usize::MAX)
        });
        let checksums = checksums
            .into_iter()
            .map(|(name, checksum)| (name, checksum.value()))
            .collect();
        Ok(Self {
            rows,
            dropped,
            checksums,
            notes,
            witnesses: stack(&copies, &order)?,
        })
    }
}

impl Dropped {
    fn add(&mut self, more: &Self) {
        (self.rows, self.truncated, self.excluded) = (
            self.rows + more.rows,
            self.truncated + more.truncated,
            self.excluded + more.excluded,
        );
        for (name, count) in &more.missing {
            match self.missing.iter_mut().find(|(known, _)| known == name) {
                Some((_, sum)) => *sum += count,
                None => self.missing.push((name.clone(), *count)),
            }
        }
    }
}

/// The values that each column has had, up to more than a factor may have.
#[derive(Default)]
struct Seen(HashMap<String, (HashSet<u64>, HashSet<String>)>);

impl Seen {
    fn novel_rows(&mut self, table: &Table, mut found: impl FnMut(usize)) {
        for column in table.columns() {
            let (numbers, texts) = self.0.entry(column.name().to_owned()).or_default();
            for row in 0..table.rows() {
                let is_new = match column.values() {
                    _ if numbers.len() + texts.len() > MAX_LEVELS => break,
                    Values::Numbers(values) | Values::Logical(values) => {
                        numbers.insert(values[row].to_bits())
                    }
                    Values::Text(factor) => factor
                        .get(row)
                        .is_some_and(|text| !texts.contains(text) && texts.insert(text.to_owned())),
                };
                if is_new {
                    found(row);
                }
            }
        }
    }
}

/// The tables' rows, one after another. Each was typed by its own cells, so the `used` columns
/// must agree.
fn stack(tables: &[Table], used: &[String]) -> Result<Table, Error> {
    let stacked = |(index, first): (usize, &Column)| {
        let (name, parts) = (first.name(), || {
            tables.iter().map(move |table| &table.columns()[index])
        });
        let mut kinds = parts()
            .filter(|part| part.missing() < part.len())
            .map(Column::values);
        let kind = kinds.next().unwrap_or(first.values());
        let refuse = |problem| {
            Err(ModelError::CannotStream {
                what: format!("`{name}`, which {problem},"),
            })
        };
        let is_used = used.iter().any(|used| used == name);
        if is_used && parts().any(|part| part.problem().is_some()) {
            return refuse("mixes numbers and text");
        } else if kinds.any(|other| std::mem::discriminant(other) != std::mem::discriminant(kind)) {
            return refuse("is numbers in some parts of the file and text in others");
        }
        let numbers = || {
            parts()
                .flat_map(|part| {
                    part.as_numbers()
                        .map_or_else(|| vec![f64::NAN; part.len()], <[f64]>::to_vec)
                })
                .collect::<Vec<_>>()
                .into()
        };
        let column = match kind {
            Values::Numbers(_) => Column::new(name, Values::Numbers(numbers())),
            Values::Logical(_) => Column::new(name, Values::Logical(numbers())),
            Values::Text(_) => Column::text(
                name,
                parts().flat_map(|part| (0..part.len()).map(|row| part.as_factor()?.get(row))),
            ),
        };
        let levels = column
            .as_factor()
            .filter(|_| is_used)
            .map_or(&[][..], |factor| &factor.levels);
        if levels
            .iter()
            .map(|level| level.to_lowercase())
            .collect::<HashSet<_>>()
            .len()
            < levels.len()
        {
            return refuse("has levels that differ only in letter case");
        }
        Ok(column)
    };
    let columns = tables[0]
        .columns()
        .iter()
        .enumerate()
        .map(stacked)
        .collect::<Result<_, _>>()?;
    Ok(Table::new(columns).expect("the columns are those of one table"))
}
