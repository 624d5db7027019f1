//! Parquet files. Only the wanted columns are touched, each on its own core, a page at a time.

mod column;
mod pages;

use std::sync::Arc;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use super::Stored;
use crate::read::cells::Typing;
use crate::read::cells::words::{Missing, tidy};
use crate::read::input::Input;
use crate::read::parallel::map_sized;
use crate::read::{Batch, Format, ReadFault, ReadOptions, Reader, Wanted, limits};
use crate::table::Place;
use column::ColumnSource;
use pages::SharedFile;

fn damaged(error: impl std::fmt::Display) -> ReadFault {
    Format::Parquet.damaged(error)
}

pub struct ParquetReader {
    header: Vec<String>,
    columns: Vec<ColumnSource>,
    missing: Missing,
    rows: usize,
    /// `None` before the first batch.
    rows_read: Option<usize>,
}

pub fn open(
    input: Input,
    options: &ReadOptions,
    wanted: &Wanted,
) -> Result<ParquetReader, ReadFault> {
    let stored = Stored::new(input)?;
    let limit = limits::expanded(stored.size);
    let file = SharedFile::new(stored);
    Format::Parquet.guard(|| {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&file);
        let metadata = Arc::new(metadata.map_err(damaged)?);
        let rows = count_rows(&metadata, limit)?;
        let schema = metadata.file_metadata().schema_descr();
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
                columns.push(ColumnSource::new(
                    name.clone(),
                    leaf,
                    file.clone(),
                    metadata.clone(),
                )?);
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
        let missing = Missing::new(&options.missing, None);
        Ok(ParquetReader {
            header,
            columns,
            missing,
            rows,
            rows_read: None,
        })
    })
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
    fn next_batch(&mut self, rows: usize) -> Result<Option<Batch>, ReadFault> {
        if self.rows_read == Some(self.rows) {
            return Ok(None);
        }
        let before = self.rows_read.unwrap_or(0);
        let rows = rows.min(self.rows - before);
        self.rows_read = Some(before + rows);
        let typing = Typing {
            missing: &self.missing,
            encoding: Some(encoding_rs::UTF_8),
            place: &|row| Place::Row(before + row + 1),
        };
        let read = |column: &mut ColumnSource| Format::Parquet.guard(|| column.read(rows, &typing));
        let columns = map_sized(self.columns.iter_mut().collect(), rows, read);
        Ok(Some(Batch {
            header: self.header.clone(),
            columns: columns.into_iter().collect::<Result<_, _>>()?,
            rows,
            ..Batch::default()
        }))
    }
}
