//! A pass over a streamed file for its rows, its checksums, its clusters, and a few rows with every level.

use std::collections::{BTreeMap, HashMap};

use foldhash::HashSet;
use mle_data::formula::MAX_LEVELS;
use mle_data::{Checksum, Column, Constants, Table, Values};
use serde::{Deserialize, Serialize};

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
        let numbering = |name: &String| Numbering::new(name, replay.rows());
        let clusters =
            (replay.model.spec.cluster.iter().map(numbering)).collect::<Result<_, _>>()?;
        let mut surveyor = Surveyor::new(parsed, constants, clusters);
        let task = Task::new("a first pass over the data", Some(replay.rows()));
        for batch in replay.tables()? {
            let batch = batch?;
            task.advance(batch.rows());
            surveyor.add(batch)?;
        }
        let (rows, dropped) = (surveyor.rows, std::mem::take(&mut surveyor.dropped));
        surveyor.finish_with(rows, dropped)
    }
}

/// A survey under way.
pub(super) struct Surveyor<'s> {
    parsed: &'s Parsed<'s>,
    constants: &'s [Constants],
    rows: usize,
    pub(super) dropped: Dropped,
    /// The values among all rows, among those that are kept, and among those that are selected.
    seen: Seen,
    kept: Seen,
    selected: Seen,
    selected_row: Option<Table>,
    checksums: BTreeMap<String, Checksum>,
    clusters: Vec<Numbering>,
    witnesses: Vec<Table>,
    /// The columns that are used, in the order in which messages list them.
    order: Vec<String>,
}

impl<'s> Surveyor<'s> {
    pub(super) fn new(
        parsed: &'s Parsed<'s>,
        constants: &'s [Constants],
        clusters: Vec<Numbering>,
    ) -> Self {
        Self {
            parsed,
            constants,
            clusters,
            rows: 0,
            dropped: Dropped::default(),
            seen: Seen::default(),
            kept: Seen::default(),
            selected: Seen::default(),
            selected_row: None,
            checksums: BTreeMap::new(),
            witnesses: Vec::new(),
            order: Vec::new(),
        }
    }

    /// What another surveyor needs to carry on [after](Self::after) this one.
    pub(super) fn seen(&self) -> [Seen; 2] {
        [&self.seen, &self.kept].map(Seen::in_brief)
    }

    pub(super) fn after(self, [seen, kept]: [Seen; 2]) -> Self {
        Self { seen, kept, ..self }
    }

    pub(super) fn has_leading_rows(&self) -> bool {
        self.kept.rows >= LEADING_ROWS
    }

    /// Takes in the next rows. Gives which of them are witnesses, and those that the model keeps.
    pub(super) fn add(&mut self, batch: Table) -> Result<(Vec<bool>, Option<Table>), Error> {
        let (parsed, constants, mut kept) = (self.parsed, self.constants, None);
        let mut chosen = vec![false; batch.rows()];
        self.seen
            .novel_rows(batch.columns(), |row| chosen[row] = true);
        match Usable::wanted(parsed, batch.clone(), None).and_then(|rows| rows.observed(parsed)) {
            Err(Error::Model(ModelError::NoRows(all))) => self.dropped.add(&all),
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
                    let columns = parts
                        .map(|part| usable.terms[part].computed_factors(table, &constants[part]));
                    Ok::<_, Error>(columns.collect::<Result<Vec<_>, _>>()?.concat())
                };
                let parts = parsed.parts.len();
                let mut outcome_rows = (&mut self.kept, table.clone());
                if let Some(keep) = parsed.selected(table)? {
                    let mut columns = computed(table, parts..parts + 1)?;
                    columns.push(Column::logical("", keep.iter().copied()));
                    witness(outcome_rows.0, table, columns);
                    outcome_rows = (&mut self.selected, table.clone().filter(&keep));
                    if self.selected_row.is_none() && keep.contains(&true) {
                        let first = Vec::from_iter((0..outcome_rows.1.rows()).map(|row| row == 0));
                        self.selected_row = Some(outcome_rows.1.clone().filter(&first));
                    }
                }
                let (seen, outcome) = outcome_rows;
                let mut columns = computed(&outcome, 0..parts)?;
                if let Some(response) = parsed.response().filter(|own| own.as_name().is_none()) {
                    columns.push(parsed.known.response.evaluate(response, &outcome)?);
                }
                witness(seen, &outcome, columns);
                for name in &usable.used {
                    let checksum = self.checksums.entry(name.clone()).or_default();
                    checksum.add(table.categories(name)?);
                }
                self.clusters
                    .iter_mut()
                    .try_for_each(|way| way.add(table))?;
                self.dropped.add(&usable.dropped);
                (self.rows, self.order) = (self.rows + table.rows(), usable.used);
                kept = Some(usable.table);
            }
        }

        self.witnesses
            .extend(chosen.contains(&true).then(|| batch.filter(&chosen)));
        Ok((chosen, kept))
    }

    /// The survey of data of which so many rows are kept and these are dropped.
    pub(super) fn finish_with(self, rows: usize, mut dropped: Dropped) -> Result<Survey, Error> {
        if rows == 0 {
            return Err(ModelError::NoRows(dropped.into()).into());
        }
        let position = |name: &String| self.order.iter().position(|used| used == name);
        (dropped.missing).sort_by_key(|(name, _)| position(name).unwrap_or(usize::MAX));
        let checksums = (self.checksums.into_iter()).map(|(name, own)| (name, own.value()));
        Ok(Survey {
            rows,
            dropped,
            clusters: self.clusters.into_iter().map(Numbering::finish).collect(),
            checksums: checksums.collect(),
            selected_row: self.selected_row,
            witnesses: Table::stack(&self.witnesses),
        })
    }
}

impl Dropped {
    pub(super) fn add(&mut self, more: &Self) {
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
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Seen {
    /// Columns that had too many before these values were gathered.
    full: Vec<String>,
    values: HashMap<String, (HashSet<u64>, HashSet<String>)>,
    rows: usize,
}

impl Seen {
    /// The same without the values of the columns that have too many.
    fn in_brief(&self) -> Self {
        let (mut full, mut values) = (self.full.clone(), HashMap::new());
        for (name, own) in &self.values {
            match own.0.len() + own.1.len() > MAX_LEVELS {
                true => full.push(name.clone()),
                false => drop(values.insert(name.clone(), own.clone())),
            }
        }
        let rows = self.rows;
        Self { full, values, rows }
    }

    pub(super) fn novel_rows(&mut self, columns: &[Column], mut found: impl FnMut(usize)) {
        for column in columns
            .iter()
            .filter(|own| !self.full.iter().any(|name| name == own.name()))
        {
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
