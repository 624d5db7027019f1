//! Turning one chunk of text into cells. This is the part that runs on all cores.

use std::ops::Range;

use super::footer::{self, Footer};
use super::index::{Index, Record, content};
use super::layout::{Field, Layout, Spelling};
use super::subtotals::{self, Label};
use crate::read::Edition;
use crate::read::cells::{Cells, Decimal, number};

/// Rows are converted a column at a time, which keeps branches predictable, in groups whose text
/// stays in the fastest cache.
const ROWS_AT_ONCE: usize = 64;

/// A chunk and what was found in it. Its buffers serve one chunk after another.
#[derive(Default)]
pub struct Block {
    pub bytes: Vec<u8>,
    pub is_last: bool,
    /// After parsing, its records are the data rows.
    pub index: Index,
    pub columns: Vec<Cells>,
    pub footer: Vec<(usize, Footer)>,
    /// The lines of the empty rows at the end, which are data only if more data follow.
    pub empty_at_end: Vec<u32>,
    /// Rows that may be subtotals.
    pub labels: Vec<Label>,
    /// The first row with the wrong number of cells.
    pub ragged: Option<Record>,
}

impl Block {
    pub fn parse(&mut self, layout: &Layout) {
        self.index.build(&self.bytes, layout.delimiter);
        self.keep_data_rows(layout);
        self.columns
            .resize_with(layout.fields.len(), Cells::default);
        if self.ragged.is_some() {
            return;
        }
        if layout.edition != Edition::First {
            self.labels = subtotals::labels(&self.bytes, &self.index);
        }
        for records in self.index.records.chunks(ROWS_AT_ONCE) {
            for (field, cells) in layout.fields.iter().zip(&mut self.columns) {
                convert(&self.bytes, &self.index, records, field, cells);
            }
        }
    }

    fn keep_data_rows(&mut self, layout: &Layout) {
        let bytes = &self.bytes;
        self.footer.clear();
        if self.is_last && !self.index.quote_left_open {
            self.footer = footer::find(bytes, &self.index, layout);
        }
        let end = self.footer.first().map_or(usize::MAX, |&(line, _)| line);
        let mut records = std::mem::take(&mut self.index.records);
        let index = &self.index;
        let is_empty_from = |record: &Record, cell| {
            index
                .cells(bytes, record)
                .skip(cell)
                .all(|cell| cell.is_empty())
        };
        let is_filled = |record: &Record| {
            let first = bytes[index.span(record, 0).start];
            first.is_ascii_alphanumeric() | (first == b'-') && first != layout.delimiter
                || !is_empty_from(record, 0)
        };
        // A row whose values are all missing has its delimiters or quotes, as a blank line has not.
        let has_every_cell = |record: &Record| {
            layout.edition != Edition::First
                && layout.lengths.contains(&(record.cells as usize))
                && (record.cells > 1 || bytes[index.span(record, 0).start] == b'"')
        };
        records.retain(|record| {
            (record.line as usize) < end && (is_filled(record) || has_every_cell(record))
        });
        let rows = records
            .iter()
            .rposition(is_filled)
            .map_or(0, |last| last + 1);
        self.empty_at_end = records.drain(rows..).map(|record| record.line).collect();
        let fits = |record: &Record| {
            let length = record.cells as usize;
            layout.lengths.contains(&length)
                && (length == layout.width
                    || layout.lengths[0] == length
                    || is_empty_from(record, layout.width))
        };
        self.ragged = records.iter().find(|record| !fits(record)).copied();
        self.index.records = records;
    }
}

fn convert(bytes: &[u8], index: &Index, records: &[Record], field: &Field, cells: &mut Cells) {
    if field.spelling != Spelling::None {
        for record in records {
            let span = index.span(record, field.cell);
            let is_usual = field.spelling == Spelling::Unusual
                && matches!(bytes[span.clone()], [b'0'] | [b'1'..=b'9', ..]);
            match is_usual.then(|| number::short(bytes, span.start, span.end, b'0')) {
                Some(Some(whole)) => cells.push_finite(whole),
                _ => cells.push_text(&content(&bytes[span])),
            }
        }
        return;
    }
    let mark = match field.decimal {
        Decimal::Known(mark) => mark,
        // A digit is never taken for a mark, so only whole numbers pass.
        _ => b'0',
    };
    for record in records {
        let span = index.span(record, field.cell);
        match number::short(bytes, span.start, span.end, mark) {
            Some(number) => cells.push_finite(number),
            None => push_other(bytes, span, mark, field.decimal, cells),
        }
    }
}

#[inline(never)]
fn push_other(bytes: &[u8], span: Range<usize>, mark: u8, decimal: Decimal, cells: &mut Cells) {
    let cell = &bytes[span.clone()];
    if let [b'"', .., b'"'] = cell
        && let Some(number) = number::short(bytes, span.start + 1, span.end - 1, mark)
    {
        return cells.push_finite(number);
    }
    let text = content(cell);
    let number = match decimal {
        _ if matches!(&*text, b"" | b"NA") => Some(f64::NAN),
        Decimal::Known(mark) => number::plain(&text, mark).or_else(|| grouped(&text, mark)),
        _ if number::could_be_grouped(&text) => None,
        _ => number::plain(&text, b'.').inspect(|_| cells.proved_point |= text.contains(&b'.')),
    };
    match number {
        Some(number) => cells.push_number(number),
        None => cells.push_text(&text),
    }
}

/// Reads `1,234.5` at once, so that a column of such numbers does not fill the dictionary.
fn grouped(text: &[u8], mark: u8) -> Option<f64> {
    if !text.iter().any(|byte| matches!(byte, b',' | b'.')) {
        return None;
    }
    let spelled = number::Spelled::parse(str::from_utf8(text).ok()?)?;
    spelled.with(mark).filter(|_| spelled.unit.is_none())
}
