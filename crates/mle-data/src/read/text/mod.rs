//! Delimited text, as people and programs save it.
//!
//! The first lines give the [`Layout`]. The rest is cut into chunks of whole rows, which are
//! parsed in parallel and appended to the columns in order, so the file is never held whole.

mod block;
mod chunks;
mod footer;
mod header;
mod index;
mod layout;
mod sample;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cells::{Cells, Typing};
use super::input::{Input, Stream};
use super::note::excerpt;
use super::parallel::{map_sized, pipeline};
use super::{Batch, ReadFault, ReadNote, ReadOptions, Reader, Wanted};
use crate::table::Place;
use block::Block;
use chunks::{CHUNK_BYTES, Chunks};
use footer::Footer;
use layout::Layout;

/// How many lines the layout is judged by, unless they hold no data.
const SAMPLE_LINES: usize = 48;

/// Where the text comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    /// A file in an encoding yet to be guessed.
    Text,
    /// A file with a byte-order mark, by now in UTF-8.
    Unicode,
    /// A spreadsheet, written out with a line for each row.
    #[cfg_attr(not(feature = "excel"), allow(dead_code))]
    Sheet,
}

impl Medium {
    fn place(self, line: usize) -> Place {
        match self {
            Medium::Text | Medium::Unicode => Place::Line(line),
            Medium::Sheet => Place::Row(line),
        }
    }
}

pub(super) struct TextReader {
    chunks: Chunks,
    /// Its fields are the wanted columns.
    layout: Layout,
    header: Vec<String>,
    medium: Medium,
    lines_read: usize,
    is_first: bool,
}

impl TextReader {
    pub fn of_text(
        input: Input,
        options: &ReadOptions,
        wanted: &Wanted,
    ) -> Result<Self, ReadFault> {
        let size = input.file.map(|(_, size)| size);
        let Some((encoding, _)) = Encoding::for_bom(&input.start) else {
            return TextReader::new(input.stream, size, Medium::Text, options, wanted);
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let stream = decoder
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input.stream);
        let size = size.filter(|_| encoding == encoding_rs::UTF_8);
        TextReader::new(Box::new(stream), size, Medium::Unicode, options, wanted)
    }

    /// Reads a sheet that was written out as UTF-8, with a line for each row.
    #[cfg(feature = "excel")]
    pub fn of_sheet(
        text: Vec<u8>,
        note: Option<ReadNote>,
        options: &ReadOptions,
        wanted: &Wanted,
    ) -> Result<Self, ReadFault> {
        let size = Some(text.len() as u64);
        let stream = Box::new(std::io::Cursor::new(text));
        let mut reader = TextReader::new(stream, size, Medium::Sheet, options, wanted)?;
        reader.layout.notes.splice(..0, note);
        Ok(reader)
    }

    fn new(
        stream: Stream,
        size: Option<u64>,
        medium: Medium,
        options: &ReadOptions,
        wanted: &Wanted,
    ) -> Result<TextReader, ReadFault> {
        let mut chunks = Chunks::new(stream, size);
        let mut options = options.clone();
        let mut lines_read = options.skip.unwrap_or(0);
        chunks.skip_lines(lines_read)?;
        let first_line = chunks.peek_lines(1)?;
        if is_binary(first_line) {
            let kind = "not text, or UTF-16 text without a byte-order mark";
            return Err(ReadFault::Unsupported { kind });
        }
        if let Some(delimiter) = declared_delimiter(first_line) {
            options.delimiter.get_or_insert(delimiter);
            options.check()?;
            chunks.skip_lines(1)?;
            lines_read += 1;
        }
        let mut detect =
            |lines| Layout::detect(chunks.peek_lines(lines)?, lines_read, &options, medium);
        let mut layout = match detect(SAMPLE_LINES) {
            Ok(layout) if layout.is_convincing() => layout,
            _ => detect(SAMPLE_LINES * 16)?,
        };
        chunks.consume(layout.preamble.0);
        lines_read += layout.preamble.1;
        let header = layout
            .fields
            .iter()
            .map(|field| field.name.clone())
            .collect();
        layout.fields.retain(|field| wanted.includes(&field.name));
        Ok(TextReader {
            chunks,
            layout,
            header,
            medium,
            lines_read,
            is_first: true,
        })
    }

    /// Parses up to `most` chunks into the batch, and gives the cells of its columns.
    fn read_chunks(&mut self, most: usize, batch: &mut Batch) -> Result<Vec<Cells>, ReadFault> {
        let (layout, chunks) = (&self.layout, &mut self.chunks);
        let remaining = chunks.remaining();
        let mut sink = Sink {
            layout,
            medium: self.medium,
            lines_read: &mut self.lines_read,
            bytes: remaining
                .map(|bytes| bytes.min((most as u64).saturating_mul(CHUNK_BYTES as u64))),
            columns: Vec::new(),
            batch,
        };
        let mut turns = 0..most;
        let mut fill = |block: &mut Block| {
            if chunks.is_finished() || turns.next().is_none() {
                return Ok(false);
            }
            chunks.next_into(&mut block.bytes, layout.delimiter)?;
            block.is_last = chunks.is_finished();
            Ok(true)
        };
        // Only a file that outlasts a few chunks repays waking the thread pool.
        let is_large = remaining.is_some_and(|bytes| bytes > 4 * CHUNK_BYTES as u64);
        let mut block = Block::default();
        let mut more = true;
        for _ in 0..if is_large { 0 } else { 5 } {
            more = fill(&mut block)?;
            if !more {
                break;
            }
            block.parse(layout);
            sink.take(&mut block)?;
        }
        if more {
            pipeline(fill, |block| block.parse(layout), |block| sink.take(block))?;
        }
        sink.columns
            .resize_with(layout.fields.len(), Cells::default);
        Ok(sink.columns)
    }

    fn finish(&self, cells: Vec<Cells>, batch: &mut Batch) {
        let (places, header) = (&batch.places, self.layout.header);
        let typing = Typing {
            missing: &self.layout.missing,
            encoding: self.layout.encoding,
            place: &|row| places.of(row).unwrap_or(header),
        };
        let jobs = self.layout.fields.iter().zip(cells).collect();
        let typed = map_sized(jobs, batch.rows, |(field, cells)| {
            let (column, note) = typing.infer(field.name.clone(), cells, field.decimal);
            (column.with_label(&*field.label), note)
        });
        for (column, note) in typed {
            batch.columns.push(column);
            batch.notes.extend(note);
        }
    }
}

impl Reader for TextReader {
    fn next_batch(&mut self, rows: usize) -> Result<Option<Batch>, ReadFault> {
        let is_first = std::mem::take(&mut self.is_first);
        if !is_first && self.chunks.is_finished() {
            return Ok(None);
        }
        let mut batch = Batch {
            header: self.header.clone(),
            notes: std::mem::take(&mut self.layout.notes),
            ..Batch::default()
        };
        let chunks = (rows as f64 * self.layout.bytes_per_row / CHUNK_BYTES as f64).ceil();
        let cells = self.read_chunks(chunks as usize, &mut batch)?;
        self.finish(cells, &mut batch);
        if is_first && self.chunks.is_finished() && footer::ends_with_sums(&batch.columns) {
            batch.rows -= 1;
            let keep: Vec<bool> = (0..=batch.rows).map(|row| row < batch.rows).collect();
            for column in &mut batch.columns {
                column.filter(&keep, batch.rows);
            }
            let place = batch.places.of(batch.rows);
            batch
                .notes
                .extend(place.map(|place| ReadNote::SkippedTotals { place }));
        }
        Ok(Some(batch))
    }
}

/// Collects parsed blocks, in order, into a batch.
struct Sink<'a> {
    layout: &'a Layout,
    medium: Medium,
    lines_read: &'a mut usize,
    /// The size of the batch's text, if known.
    bytes: Option<u64>,
    columns: Vec<Cells>,
    batch: &'a mut Batch,
}

impl Sink<'_> {
    fn take(&mut self, block: &mut Block) -> Result<(), ReadFault> {
        let (medium, lines_before) = (self.medium, *self.lines_read);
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
        if self.batch.rows == 0 && block.is_last {
            self.columns = std::mem::take(&mut block.columns);
        } else if self.columns.is_empty() {
            let blocks = self
                .bytes
                .map_or(1.0, |bytes| bytes as f64 / block.bytes.len() as f64);
            let rows = (blocks * index.records.len() as f64) as usize;
            self.columns
                .resize_with(block.columns.len(), || Cells::with_room(rows));
        }
        for (column, cells) in self.columns.iter_mut().zip(&mut block.columns) {
            column.append(cells)?;
        }
        for record in &index.records {
            self.batch
                .places
                .push(self.batch.rows, place(record.line as usize));
            self.batch.rows += 1;
        }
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
        *self.lines_read += index.lines as usize;
        Ok(())
    }
}

/// The delimiter of a line such as `sep=;`, which is written for Excel's sake.
fn declared_delimiter(line: &[u8]) -> Option<char> {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let (keyword, rest) = line.split_at_checked(4)?;
    let (&delimiter, rest) = rest.split_first()?;
    let is_filler = |&byte: &u8| byte == delimiter || byte == b'"' || byte.is_ascii_whitespace();
    (keyword.eq_ignore_ascii_case(b"sep=") && rest.iter().all(is_filler))
        .then_some(char::from(delimiter))
}

fn is_binary(line: &[u8]) -> bool {
    let controls = line
        .iter()
        .filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    controls.count() * 16 > line.len()
}
