//! What a job may hold, and reading a file within that.

use std::cell::Cell;
use std::path::Path;

use mle_data::{Format, ReadFault, ReadOptions, Source, Table, Wanted};

use super::Memory;
use super::ceiling::Ceiling;
use crate::{Error, MemoryError, Shortage};

/// Less than this is part of what every ceiling sets aside.
const NEGLIGIBLE: Memory = Memory(2 << 20);
/// A job or a file that is smaller than this does not ask the machine what it has free.
const SMALL_JOB: Memory = Memory(128 << 20);
const SMALL_FILE: u64 = 4 << 20;

/// The most bytes in a batch of a stream. Tests cut small files as finely as can be.
const BATCH_BYTES: usize = if cfg!(test) { 1 } else { 16 << 20 };
/// Smaller batches would save nothing beside the run of rows that they are joined into.
const LEAST_BATCH_ROWS: usize = 8192;

/// The memory that a user allows, if any was named. The process's limits hold in any case.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::model) struct Budget(pub Option<Memory>);

/// A file that was too long to read.
#[derive(Clone, Copy, Debug)]
pub(in crate::model) struct Oversize {
    pub columns: usize,
    /// About how many rows it has, if it tells.
    pub rows: Option<usize>,
    pub shortage: Shortage,
}

/// The bytes that a row takes while it is read and chosen: a quarter more than its numbers, as
/// columns grow, and a few for the condition and the statistics of terms.
fn reading_bytes(columns: usize) -> usize {
    10 * columns + 32
}

impl Budget {
    fn ceiling(self, held: Memory, is_large: bool) -> Option<Ceiling> {
        Ceiling::lowest([
            self.0.map(|allowed| Ceiling::of_budget(allowed, held)),
            Ceiling::of_process(),
            is_large.then(Ceiling::of_machine).flatten(),
        ])
    }

    /// Whether there is room for `more` beside the data that are `held`.
    pub fn admit(self, held: Memory, more: Memory) -> Result<(), Shortage> {
        let matters = self.0.is_some() || more > NEGLIGIBLE;
        match matters
            .then(|| self.ceiling(held, more > SMALL_JOB))
            .flatten()
        {
            Some(ceiling) if ceiling.left() < more => Err(ceiling.shortage(Some(more))),
            _ => Ok(()),
        }
    }

    /// The rows in a batch of a stream. Up to three batches are held, in a fifth of the room.
    pub fn batch_rows(self, bytes_per_row: usize) -> usize {
        let room = self
            .ceiling(Memory(0), false)
            .map_or(u64::MAX, |own| own.left().0);
        let (share, bytes) = (
            usize::try_from(room / 16).unwrap_or(usize::MAX),
            bytes_per_row.max(1),
        );
        (share / bytes)
            .max(LEAST_BATCH_ROWS)
            .min(BATCH_BYTES.div_ceil(bytes))
    }

    /// The wanted columns of a file, if there is room for so many `copies` of them.
    pub fn read(
        self,
        Source { path, options }: &Source,
        wanted: &Wanted,
        copies: usize,
    ) -> Result<Result<Table, Oversize>, Error> {
        // Lent columns are in memory already.
        if mle_data::Loan::is_at(path) {
            return Ok(Ok(options.read(path, wanted)?));
        }
        let is_small =
            (path.metadata()).is_ok_and(|file| file.is_file() && file.len() < SMALL_FILE);
        let Some(ceiling) = self.ceiling(Memory(0), !is_small) else {
            return Ok(Ok(options.read(path, wanted)?));
        };
        let room = ceiling
            .left()
            .max(NEGLIGIBLE.min(self.0.unwrap_or(NEGLIGIBLE)));
        let columns = Cell::new(0);
        let bytes = || reading_bytes(copies * columns.get());
        let most = |count| {
            columns.set(count);
            usize::try_from(room.0).unwrap_or(usize::MAX) / bytes()
        };
        let rows = match options.read_at_most(path, wanted, most) {
            Ok(table) => return Ok(Ok(table)),
            Err(error) => match error.fault {
                ReadFault::TooManyRows { estimate } => estimate,
                ReadFault::OutOfMemory => None,
                _ => return Err(error.into()),
            },
        };
        Ok(Err(Oversize {
            columns: columns.get(),
            rows,
            shortage: ceiling.shortage(rows.map(|rows| Memory::of_rows(rows, bytes()))),
        }))
    }
}

/// As [`ReadOptions::read`], but refuses a file that the process has no room for.
pub fn read_within_memory(
    path: &Path,
    options: &ReadOptions,
    wanted: &Wanted,
) -> Result<Table, Error> {
    let (path, options) = (path.to_owned(), options.clone());
    let (source, budget) = (Source { path, options }, Budget::default());
    let Oversize {
        columns, shortage, ..
    } = match budget.read(&source, wanted, 1)? {
        Ok(table) => return Ok(table),
        Err(oversize) => oversize,
    };
    let (Source { path, options }, bytes) = (&source, reading_bytes(columns));
    let job = || format!("reading {}", path.display());
    let batch = budget.batch_rows(bytes);
    let has_room = budget
        .admit(Memory(0), Memory::of_rows(batch, bytes) + NEGLIGIBLE)
        .is_ok();
    if !(has_room && source.format()?.is_some_and(Format::has_batches)) {
        return Err(MemoryError::Short {
            job: job(),
            shortage,
        }
        .into());
    }
    // The first lines of a text can mislead about its length, so it is counted before it is refused.
    let rows = options.scan_by(path, wanted, batch)?.rows();
    Memory::of_rows(rows, bytes).require(job)?;
    Ok(options.read(path, wanted)?)
}
