//! Joining parsed chunks in order, with what depends on the rows before.

use super::Medium;
use super::block::Block;
use super::footer::Footer;
use super::layout::Layout;
use super::subtotals::Subtotals;
use crate::read::cells::Cells;
use crate::read::note::excerpt;
use crate::read::{Batch, ReadFault, ReadNote};
use crate::table::Place;

/// What one chunk leaves for the next.
#[derive(Default)]
pub struct Progress {
    lines_read: usize,
    /// Empty rows that no data have followed yet.
    empty_rows: Vec<Place>,
    subtotals: Subtotals,
}

impl Progress {
    pub fn after(lines_read: usize) -> Progress {
        Progress {
            lines_read,
            ..Progress::default()
        }
    }
}

/// Collects parsed blocks, in order, into a batch.
pub struct Sink<'a> {
    pub layout: &'a Layout,
    pub medium: Medium,
    pub progress: &'a mut Progress,
    /// The size of the batch's text, if known.
    pub bytes: Option<u64>,
    pub batch: &'a mut Batch,
}

impl Sink<'_> {
    pub fn take(&mut self, block: &mut Block) -> Result<(), ReadFault> {
        let (medium, lines_before) = (self.medium, self.progress.lines_read);
        let place = |line: usize| medium.place(lines_before + line + 1);
        let index = &block.index;
        if let Some(record) = block.ragged {
            return Err(ReadFault::RaggedRow {
                place: place(record.line as usize),
                found: record.cells as usize,
                expected: self.layout.lengths[0],
                header: self.layout.header,
                delimiter: char::from(self.layout.delimiter),
            });
        }
        if index.quote_left_open {
            let place = place(index.lines as usize);
            return Err(ReadFault::UnclosedQuote { place });
        }
        let subtotals = (self.progress.subtotals).among(&block.labels, &block.bytes, index);
        if let Some(&first) = subtotals.first() {
            (block.columns.iter_mut()).for_each(|cells| cells.remove(&subtotals));
            self.batch.notes.push(ReadNote::SkippedSubtotals {
                rows: subtotals.len(),
                first: place(index.records[first].line as usize),
            });
        }
        let empty_rows = match index.records.is_empty() {
            true => Vec::new(),
            false => std::mem::take(&mut self.progress.empty_rows),
        };
        let batch = &mut *self.batch;
        if batch.rows == 0 && block.is_last && empty_rows.is_empty() {
            batch.columns = std::mem::take(&mut block.columns);
        } else if batch.columns.is_empty() {
            let blocks = (self.bytes).map_or(1.0, |bytes| bytes as f64 / block.bytes.len() as f64);
            let rows = (blocks * index.records.len() as f64) as usize;
            (batch.columns).resize_with(block.columns.len(), || Cells::with_room(rows));
        }
        for (column, cells) in batch.columns.iter_mut().zip(&mut block.columns) {
            empty_rows.iter().for_each(|_| column.push_number(f64::NAN));
            column.append(cells)?;
        }
        let mut skipped = subtotals.iter().peekable();
        let records =
            (index.records.iter().enumerate()).filter(|(at, _)| skipped.next_if_eq(&at).is_none());
        let places = records.map(|(_, record)| place(record.line as usize));
        empty_rows.into_iter().chain(places).for_each(|place| {
            batch.places.push(batch.rows, place);
            batch.rows += 1;
        });
        let empty_at_end = block.empty_at_end.iter().map(|&line| place(line as usize));
        self.progress.empty_rows.extend(empty_at_end);
        self.batch
            .notes
            .extend(block.footer.iter().map(|(line, footer)| {
                let place = place(*line);
                match footer {
                    Footer::Totals => ReadNote::SkippedTotals { place },
                    Footer::Remark(text) => ReadNote::SkippedRemark {
                        place,
                        text: excerpt(text),
                    },
                }
            }));
        self.progress.lines_read += index.lines as usize;
        Ok(())
    }
}
