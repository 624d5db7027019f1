//! A pass over a streamed file for its rows, its checksums, its clusters, and a few rows with every level.

use std::collections::{BTreeMap, HashMap};

use foldhash::HashSet;
use mle_data::formula::MAX_LEVELS;
use mle_data::{Checksum, Column, Constants, Table, Values};

use super::replay::Replay;
use crate::model::clusters::Numbering;
use crate::model::frame::Usable;
use crate::model::parsed::Parsed;
use crate::progress::Task;
use crate::{Clusters, Dropped, Error, ModelError};

/// The first rows that are witnesses in any case, so that a factor does not look like an ID.
const LEADING_ROWS: usize = 2 * MAX_LEVELS;

pub(super) struct Survey {
    /// The rows that the model keeps.
    pub(super) rows: usize,
    pub(super) dropped: Dropped,
    pub(super) clusters: Vec<Clusters>,
    pub(super) checksums: BTreeMap<String, u64>,
    /// The first that is selected, if the model has a selection equation.
    pub(super) selected_row: Option<Table>,
    /// Rows of the file, among which is the first with each value of each column that could be a
    /// factor: among all rows, among those that are kept, and among those that are selected.
    pub(super) witnesses: Table,
}

impl Survey {
    /// `constants` are those of each part of the formulas.
    pub(super) fn of(
        replay: &Replay,
        parsed: &Parsed<'_>,
        constants: &[Constants],
    ) -> Result<Self, Error> {
        let (mut rows, mut dropped, mut selected_row) = (0, Dropped::default(), None);
        let (mut seen, mut kept, mut selected) = <(Seen, Seen, Seen)>::default();
        let (mut checksums, mut copies, mut order) =
            (BTreeMap::<_, Checksum>::new(), Vec::new(), Vec::new());
        let numbering = |name: &String| Numbering::new(name, replay.scan.rows());
        let mut clusters =
            (replay.model.spec.cluster.iter().map(numbering)).collect::<Result<Vec<_>, _>>()?;
        let task = Task::new("a first pass over the data", Some(replay.scan.rows()));
        for batch in replay.tables()? {
            let batch = batch?;
            task.advance(batch.rows());
            let mut chosen = vec![false; batch.rows()];
            seen.novel_rows(batch.columns(), |row| chosen[row] = true);
            match Usable::wanted(parsed, batch.clone(), None).and_then(|rows| rows.observed(parsed))
            {
                Err(Error::Model(ModelError::NoRows(all))) => dropped.add(&all),
                usable => {
                    let usable = usable?;
                    let table = &usable.table;
                    let mut witness = |seen: &mut Seen, table: &Table, computed: Vec<Column>| {
                        let mut choose =
                            |row| chosen[table.row_number(row) - batch.row_number(0)] = true;
                        (0..table.rows().min(LEADING_ROWS.saturating_sub(seen.rows)))
                            .for_each(&mut choose);
                        seen.rows += table.rows();
                        seen.novel_rows(&[table.columns(), &computed].concat(), choose);
                    };
                    let computed = |table: &Table, parts: std::ops::Range<usize>| {
                        let columns = parts.map(|part| {
                            usable.terms[part].computed_factors(table, &constants[part])
                        });
                        Ok::<_, Error>(columns.collect::<Result<Vec<_>, _>>()?.concat())
                    };
                    let parts = parsed.parts.len();
                    let mut outcome_rows = (&mut kept, table.clone());
                    if let Some(keep) = parsed.selected(table)? {
                        let mut columns = computed(table, parts..parts + 1)?;
                        columns.push(Column::logical("", keep.iter().copied()));
                        witness(outcome_rows.0, table, columns);
                        outcome_rows = (&mut selected, table.clone().filter(&keep));
                        if selected_row.is_none() && keep.contains(&true) {
                            let first =
                                Vec::from_iter((0..outcome_rows.1.rows()).map(|row| row == 0));
                            selected_row = Some(outcome_rows.1.clone().filter(&first));
                        }
                    }
                    let (seen, outcome) = outcome_rows;
                    let mut columns = computed(&outcome, 0..parts)?;
                    if let Some(response) = parsed.response().filter(|own| own.as_name().is_none())
                    {
                        columns.push(parsed.known.response.evaluate(response, &outcome)?);
                    }
                    witness(seen, &outcome, columns);
                    for name in &usable.used {
                        let checksum = checksums.entry(name.clone()).or_default();
                        checksum.add(table.categories(name)?);
                    }
                    clusters.iter_mut().try_for_each(|way| way.add(table))?;
                    dropped.add(&usable.dropped);
                    (rows, order) = (rows + table.rows(), usable.used);
                }
            }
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
            clusters: clusters.into_iter().map(Numbering::finish).collect(),
            checksums,
            selected_row,
            witnesses: Table::stack(&copies),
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
pub(super) struct Seen {
    values: HashMap<String, (HashSet<u64>, HashSet<String>)>,
    rows: usize,
}

impl Seen {
    pub(super) fn novel_rows(&mut self, columns: &[Column], mut found: impl FnMut(usize)) {
        for column in columns {
            let (numbers, texts) = self.values.entry(column.name().to_owned()).or_default();
            for row in 0..column.len() {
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
