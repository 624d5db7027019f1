//! From a reader's cells to typed tables: whole, or in batches that are typed as the whole is.

use std::path::Path;
use std::sync::Arc;

use super::cells::{Typist, Verdict};
use super::input::Input;
use super::text::{SHEET_ROWS, Sums, ends_with_sums};
use super::{
    Batch, Edition, Format, MostRows, ReadError, ReadFault, ReadNote, ReadOptions, Reader, Source,
    Wanted, check_rows, map_sized,
};
use crate::table::{Column, Origin, Place, Table};

/// The most cells of a batch while a file's types are being settled.
const SCANNED_CELLS: usize = 1 << 21;

/// A file, and how to open it again.
#[derive(Clone, Debug)]
pub(super) struct Request {
    source: Source,
    wanted: Wanted,
    /// Columns whose numbers must keep their spelling, because they turned out to be text.
    spelled: Vec<String>,
}

impl Request {
    pub fn new(path: &Path, options: &ReadOptions, wanted: &Wanted) -> Request {
        Request {
            source: Source {
                path: path.to_owned(),
                options: options.clone(),
            },
            wanted: wanted.clone(),
            spelled: Vec::new(),
        }
    }

    pub fn error(&self, fault: ReadFault) -> ReadError {
        ReadError::new(&self.source.path, fault)
    }

    pub fn input(&self) -> Result<Input, ReadFault> {
        Input::open(&self.source.path)
    }

    fn reader(&self, input: Input, most: MostRows<'_>) -> Result<Box<dyn Reader>, ReadFault> {
        (self.source.options).reader(input, &self.wanted, &self.spelled, most)
    }

    fn typists(&self, reader: &dyn Reader) -> Vec<Typist> {
        let headings = reader.headings().into_iter();
        (headings.map(|heading| Typist::new(heading, &self.source.options))).collect()
    }

    /// Asks for the spellings that were lost, and says whether there were any.
    fn respell(&mut self, typists: &[Typist], format: Format) -> bool {
        let known = self.spelled.len();
        if format == Format::Text && self.source.options.edition != Edition::First {
            let lost = typists.iter().filter(|typist| typist.lost_spellings());
            let new = lost.map(|typist| typist.name().to_owned());
            let new = Vec::from_iter(new.filter(|name| !self.spelled.contains(name)));
            self.spelled.extend(new);
        }
        self.spelled.len() > known
    }

    /// The whole table, unless it has more than about `most(columns)` rows.
    pub fn whole(&mut self, input: Input, most: MostRows<'_>) -> Result<Table, ReadFault> {
        let (format, can_reopen) = (input.format(), input.can_reopen);
        let mut reader = self.reader(input, most)?;
        let mut typists = self.typists(&*reader);
        let most = most(typists.len());
        check_rows(reader.rows_left().unwrap_or(0), most)?;
        let mut batch = reader.next_batch(most.max(1))?;
        if !reader.is_finished() {
            return Err(ReadFault::TooManyRows { estimate: None });
        }
        let jobs = typists.iter_mut().zip(std::mem::take(&mut batch.columns));
        let columns = map_sized(jobs.collect(), batch.rows, |(typist, cells)| {
            let decoded = typist.watch(cells, false, &|row| batch.place(0, row));
            typist.column(decoded, &typist.verdict())
        });
        if can_reopen && self.respell(&typists, format) {
            drop(columns);
            return self.whole(self.input()?, &|_| usize::MAX);
        }
        let has_sums = format.is_laid_out() && ends_with_sums(&columns);
        let sums = has_sums.then(|| batch.place(0, batch.rows - 1));
        let notes = all_notes(std::mem::take(&mut batch.notes), &typists, sums);
        let table = self.table(&*reader, columns, batch, 0, notes);
        Ok(if has_sums { without_last(table) } else { table })
    }

    /// Reads the file through, to settle what each column is. It holds at most about `most` rows.
    pub fn scan(mut self, most: usize) -> Result<Scan, ReadFault> {
        let at_once = |columns: usize| most.clamp(1, SCANNED_CELLS.div_ceil(columns.max(1)));
        let mut typists = Vec::new();
        let (format, rows, notes) = loop {
            let input = self.input()?;
            if !input.can_reopen {
                return Err(ReadFault::NotRepeatable);
            }
            let (format, mut reader) = (input.format(), self.reader(input, &|_| usize::MAX)?);
            if typists.is_empty() {
                typists = self.typists(&*reader);
            }
            typists.iter_mut().for_each(Typist::restart);
            let (mut rows, mut notes) = (0, Vec::new());
            while !reader.is_finished() {
                let mut batch = reader.next_batch(at_once(typists.len()))?;
                let jobs = typists.iter_mut().zip(std::mem::take(&mut batch.columns));
                map_sized(jobs.collect(), batch.rows, |(typist, cells)| {
                    typist.watch(cells, true, &|row| batch.place(rows, row));
                });
                notes.append(&mut batch.notes);
                rows += batch.rows;
            }
            if !self.respell(&typists, format) && !typists.iter().any(Typist::is_stale) {
                break (format, rows, notes);
            }
        };
        let mut scan = Scan(Arc::new(Settled {
            verdicts: typists.iter().map(Typist::verdict).collect(),
            request: self,
            typists,
            notes: Vec::new(),
            rows,
        }));
        let sums = match format.is_laid_out() && rows <= SHEET_ROWS {
            true => scan
                .row_of_sums(at_once(scan.columns()))
                .map_err(|error| error.fault)?,
            false => None,
        };
        let settled = Arc::get_mut(&mut scan.0).expect("no batches are left");
        settled.notes = all_notes(notes, &settled.typists, sums);
        settled.rows -= usize::from(sums.is_some());
        settled.typists.iter_mut().for_each(Typist::restart);
        Ok(scan)
    }

    fn table(
        &self,
        reader: &dyn Reader,
        columns: Vec<Column>,
        batch: Batch,
        rows_before: usize,
        notes: Vec<ReadNote>,
    ) -> Table {
        let origin = Origin {
            source: Some(self.source.clone()),
            notes,
            places: batch.places,
            rows_before,
        };
        Table::from_parts(reader.header(), columns, batch.rows, origin)
    }
}

fn all_notes(mut notes: Vec<ReadNote>, typists: &[Typist], sums: Option<Place>) -> Vec<ReadNote> {
    for note in typists.iter().flat_map(Typist::notes) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes.extend(sums.map(|place| ReadNote::SkippedTotals { place }));
    ReadNote::merge_subtotals(notes)
}

fn without_last(table: Table) -> Table {
    let keep = Vec::from_iter((1..=table.rows()).map(|row| row < table.rows()));
    table.filter(&keep)
}

/// A file whose column types are settled, to be read in batches any number of times.
/// See [`ReadOptions::scan`].
#[derive(Clone)]
pub struct Scan(Arc<Settled>);

struct Settled {
    request: Request,
    typists: Vec<Typist>,
    verdicts: Vec<Verdict>,
    notes: Vec<ReadNote>,
    rows: usize,
}

impl std::fmt::Debug for Scan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scan").field(self.source()).finish()
    }
}

impl Scan {
    /// The file and its options.
    pub fn source(&self) -> &Source {
        &self.0.request.source
    }

    /// The number of rows of data.
    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The number of columns that are loaded.
    pub fn columns(&self) -> usize {
        self.0.typists.len()
    }

    /// The file as consecutive tables of about `rows` rows.
    pub fn batches(&self, rows: usize) -> Result<Batches, ReadError> {
        let request = &self.0.request;
        let reader = request
            .input()
            .and_then(|input| request.reader(input, &|_| usize::MAX));
        Ok(Batches {
            scan: self.clone(),
            reader: Some(reader.map_err(|fault| request.error(fault))?),
            rows: rows.max(1),
            rows_before: 0,
        })
    }

    /// The place of the last row, if it holds the sums of the others.
    fn row_of_sums(&self, at_once: usize) -> Result<Option<Place>, ReadError> {
        let (mut sums, mut last) = (Sums::default(), None);
        for table in self.batches(at_once)? {
            let table = table?;
            sums.add(table.columns());
            last = (table.rows().checked_sub(1).map(|row| table.place(row))).or(last);
        }
        Ok(last.filter(|_| sums.end_the_rows()))
    }
}

/// A file as consecutive tables, which together are the table that is read whole.
///
/// Each has the whole file's column types, problems and notes, and row numbers and places count
/// through the file. A text column has only the levels of its batch. Where the batches are cut does
/// not depend on the number of threads.
pub struct Batches {
    scan: Scan,
    reader: Option<Box<dyn Reader>>,
    rows: usize,
    rows_before: usize,
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batches")
            .field("scan", &self.scan)
            .finish_non_exhaustive()
    }
}

impl Batches {
    /// The remaining batches, with about this many rows each.
    #[must_use]
    pub fn of_rows(self, rows: usize) -> Self {
        Self {
            rows: rows.max(1),
            ..self
        }
    }
}

impl Iterator for Batches {
    type Item = Result<Table, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let (mut reader, settled) = (self.reader.take()?, &*self.scan.0);
        let request = &settled.request;
        let mut batch = match reader.next_batch(self.rows) {
            Ok(batch) => batch,
            Err(fault) => return Some(Err(request.error(fault))),
        };
        let types = settled.typists.iter().zip(&settled.verdicts);
        let jobs = types.zip(std::mem::take(&mut batch.columns)).collect();
        let columns = map_sized(jobs, batch.rows, |((typist, verdict), cells)| {
            typist.column(typist.decode(cells), verdict)
        });
        let (before, notes) = (self.rows_before, settled.notes.clone());
        self.rows_before += batch.rows;
        let table = request.table(&*reader, columns, batch, before, notes);
        self.reader = (!reader.is_finished()).then_some(reader);
        let has_sums = self.rows_before > settled.rows && table.rows() > 0;
        Some(Ok(if has_sums { without_last(table) } else { table }))
    }
}
