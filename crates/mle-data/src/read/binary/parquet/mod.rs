//! Parquet files. Only the wanted columns are touched, each on its own core, a page at a time.

mod arrow;
mod column;
mod folder;
mod pages;

use std::collections::HashSet;
use std::sync::Arc;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use super::Stored;
use crate::read::cells::words::tidy;
use crate::read::cells::{Cells, Declared, Heading};
use crate::read::input::Input;
use crate::read::parallel::map_sized;
use crate::read::{Batch, Edition, Format, ReadFault, ReadOptions, Reader, Wanted, limits};
use column::ColumnSource;
use folder::Part;
use pages::SharedFile;

fn damaged(error: impl std::fmt::Display) -> ReadFault {
    Format::Parquet.damaged(error)
}

pub struct ParquetReader {
    header: Vec<String>,
    headings: Vec<Heading>,
    file: OpenFile,
    /// The files of a folder that are still to come.
    parts: std::vec::IntoIter<Part>,
    wanted: Wanted,
    edition: Edition,
    rows_left: usize,
    has_begun: bool,
}

pub fn open(
    input: Input,
    options: &ReadOptions,
    wanted: &Wanted,
) -> Result<ParquetReader, ReadFault> {
    let edition = options.edition;
    let mut parts = match &input.folder {
        Some(folder) => folder::parts(folder)?.into_iter(),
        None => Vec::new().into_iter(),
    };
    let file = match parts.next() {
        Some(first) => OpenFile::of_part(&first, wanted, edition)?,
        None if input.folder.is_some() => return Err(ReadFault::Empty),
        None => OpenFile::new(input, &[], wanted, edition)?,
    };
    let (mut headings, mut rows) = (file.headings()?, file.rows_left);
    for part in parts.as_slice() {
        let other = OpenFile::of_part(part, wanted, edition)?;
        let mut pairs = headings.iter_mut().zip(other.headings()?);
        if other.header != file.header || !pairs.all(|(own, more)| unite(own, more)) {
            let file = part.path.clone();
            return Err(ReadFault::NotAPart { file });
        }
        rows += other.rows_left;
    }
    Ok(ParquetReader {
        header: file.header.clone(),
        headings,
        file,
        parts,
        wanted: wanted.clone(),
        edition,
        rows_left: rows,
        has_begun: false,
    })
}

/// Adds another file's levels to a column's, and says whether the two are of one type.
fn unite(own: &mut Heading, other: Heading) -> bool {
    match (&mut own.declared, other.declared) {
        (Declared::Categories { levels, .. }, Declared::Categories { levels: more, .. }) => {
            levels.extend(more);
            *levels = distinct(std::mem::take(levels));
            true
        }
        (own, other) => *own == other,
    }
}

fn distinct(mut levels: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    levels.retain(|level| seen.insert(level.clone()));
    levels
}

struct OpenFile {
    header: Vec<String>,
    columns: Vec<ColumnSource>,
    /// The wanted columns that its folders give.
    keys: Vec<(String, String)>,
    rows_left: usize,
}

impl OpenFile {
    fn of_part(part: &Part, wanted: &Wanted, edition: Edition) -> Result<OpenFile, ReadFault> {
        let input = Input::open(&part.path)?;
        if input.format() != Format::Parquet {
            let file = part.path.clone();
            return Err(ReadFault::NotAPart { file });
        }
        OpenFile::new(input, &part.keys, wanted, edition)
    }

    fn new(
        input: Input,
        keys: &[(String, String)],
        wanted: &Wanted,
        edition: Edition,
    ) -> Result<OpenFile, ReadFault> {
        let stored = Stored::new(input)?;
        let limit = limits::expanded(stored.size);
        let file = SharedFile::new(stored);
        Format::Parquet.guard(|| {
            let metadata = ParquetMetaDataReader::new().parse_and_finish(&file);
            let metadata = Arc::new(metadata.map_err(damaged)?);
            let rows = count_rows(&metadata, limit)?;
            let schema = metadata.file_metadata().schema_descr();
            let mut extras = match edition {
                Edition::First => Vec::new(),
                _ => arrow::extras(metadata.file_metadata()),
            };
            let (mut header, mut columns) = (Vec::new(), Vec::new());
            let mut leaves: Vec<usize> = (0..schema.num_columns()).collect();
            leaves.dedup_by_key(|leaf| schema.get_column_root_idx(*leaf));
            for leaf in leaves {
                let name = tidy(schema.get_column_root(leaf).name()).into_owned();
                // This is what pandas calls an index that has no name.
                if name.starts_with("__index_level_") {
                    continue;
                }
                if wanted.includes(&name) {
                    let own = extras.get_mut(schema.get_column_root_idx(leaf));
                    let own = own.map(std::mem::take).unwrap_or_default();
                    let (name, file, metadata) = (name.clone(), file.clone(), metadata.clone());
                    columns.push(ColumnSource::new(name, leaf, file, metadata, own, edition)?);
                }
                header.push(name);
            }
            // A column of one value packs into almost nothing, so its rows count against the limit too.
            let cells = (rows as u64).saturating_mul(columns.len() as u64);
            let bytes = columns
                .iter()
                .map(ColumnSource::unpacked_size)
                .fold(0, u64::saturating_add);
            if bytes.max(cells) > limit {
                return Err(ReadFault::ExpandsTooFar);
            }
            let mut keys = keys.to_vec();
            keys.retain(|(name, _)| !header.contains(name));
            header.extend(keys.iter().map(|(name, _)| name.clone()));
            keys.retain(|(name, _)| wanted.includes(name));
            Ok(OpenFile {
                header,
                columns,
                keys,
                rows_left: rows,
            })
        })
    }

    fn headings(&self) -> Result<Vec<Heading>, ReadFault> {
        let of_key = |(name, _): &(String, String)| Ok(Heading::new(name, Declared::NUMBERS));
        let stored = self.columns.iter().map(ColumnSource::heading);
        Format::Parquet.guard(|| stored.chain(self.keys.iter().map(of_key)).collect())
    }

    /// Adds the next `rows` rows to the columns.
    fn read(&mut self, rows: usize, columns: &mut [Cells]) -> Result<(), ReadFault> {
        let (stored, keyed) = columns.split_at_mut(self.columns.len());
        for (cells, (_, value)) in keyed.iter_mut().zip(&self.keys) {
            cells.reserve(rows)?;
            cells.push_text_times(value.as_bytes(), rows);
        }
        self.rows_left -= rows;
        let jobs = self.columns.iter_mut().zip(stored).collect();
        let outcomes = map_sized(jobs, rows, |(column, cells)| {
            Format::Parquet.guard(|| column.read(rows, cells))
        });
        outcomes.into_iter().collect()
    }
}

fn count_rows(metadata: &ParquetMetaData, limit: u64) -> Result<usize, ReadFault> {
    let mut groups = metadata.row_groups().iter();
    let rows = groups.try_fold(0u64, |rows, group| {
        rows.checked_add(group.num_rows().try_into().ok()?)
    });
    match rows {
        Some(rows) if rows as i64 != metadata.file_metadata().num_rows() => {
            Err(damaged("its counts of rows disagree"))
        }
        Some(rows) if rows <= limit => Ok(rows as usize),
        _ => Err(ReadFault::ExpandsTooFar),
    }
}

impl Reader for ParquetReader {
    fn header(&self) -> Vec<String> {
        self.header.clone()
    }

    fn headings(&self) -> Vec<Heading> {
        self.headings.clone()
    }

    fn next_batch(&mut self, rows: usize) -> Result<Batch, ReadFault> {
        let rows = rows.min(self.rows_left);
        let mut columns = Vec::from_iter(self.headings.iter().map(|_| Cells::with_room(rows)));
        let mut wanted = rows;
        while wanted > 0 {
            if self.file.rows_left == 0 {
                let part = self.parts.next().ok_or_else(|| damaged("it has shrunk"))?;
                self.file = OpenFile::of_part(&part, &self.wanted, self.edition)?;
                if self.file.header != self.header {
                    return Err(ReadFault::NotAPart { file: part.path });
                }
            }
            let count = wanted.min(self.file.rows_left);
            self.file.read(count, &mut columns)?;
            wanted -= count;
        }
        (self.rows_left, self.has_begun) = (self.rows_left - rows, true);
        Ok(Batch {
            columns,
            rows,
            ..Batch::default()
        })
    }

    fn is_finished(&self) -> bool {
        self.has_begun && self.rows_left == 0
    }

    fn rows_left(&self) -> Option<usize> {
        Some(self.rows_left)
    }
}
