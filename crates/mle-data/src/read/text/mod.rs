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
mod sink;
mod subtotals;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cells::{Cells, Declared, Heading};
use super::input::{Input, Stream};
use super::parallel::pipeline;
use super::{Batch, ReadFault, ReadOptions, Reader, Wanted};
use crate::table::Place;
use block::Block;
use chunks::{CHUNK_BYTES, Chunks};
pub(super) use footer::{SHEET_ROWS, Sums, ends_with_sums};
use layout::{Layout, Spelling};
use sink::{Progress, Sink};

/// How many lines the layout is judged by, unless they hold no data.
const SAMPLE_LINES: usize = 48;

/// Where the text comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    /// A file in an encoding yet to be guessed.
    Text,
    /// A file with a byte-order mark or a named encoding, by now in UTF-8.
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
    progress: Progress,
    has_begun: bool,
}

impl TextReader {
    pub fn of_text(
        input: Input,
        options: &ReadOptions,
        wanted: &Wanted,
    ) -> Result<Self, ReadFault> {
        let size = input.file.map(|(_, size)| size);
        let marked = Encoding::for_bom(&input.start).map(|(encoding, _)| encoding);
        let Some(encoding) = marked.or(options.named_encoding()?) else {
            return TextReader::new(input.stream, size, Medium::Text, options, wanted);
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let stream = decoder
            .encoding((encoding != encoding_rs::UTF_8).then_some(encoding))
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
        note: Option<super::ReadNote>,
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
            let kind = "not text, or UTF-16 text without a byte-order mark, which needs its encoding named";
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
            progress: Progress::after(lines_read),
            has_begun: false,
        })
    }

    /// Keeps the numbers of these columns as they are spelled.
    pub fn spelling(mut self, columns: &[String]) -> Self {
        let fields = self.layout.fields.iter_mut();
        (fields.filter(|field| columns.contains(&field.name)))
            .for_each(|field| field.spelling = Spelling::All);
        self
    }

    /// Parses up to `most` chunks into the batch.
    fn read_chunks(&mut self, most: usize, batch: &mut Batch) -> Result<(), ReadFault> {
        let (layout, chunks) = (&self.layout, &mut self.chunks);
        let remaining = chunks.remaining();
        let mut sink = Sink {
            layout,
            medium: self.medium,
            progress: &mut self.progress,
            bytes: remaining
                .map(|bytes| bytes.min((most as u64).saturating_mul(CHUNK_BYTES as u64))),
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
        (batch.columns).resize_with(layout.fields.len(), Cells::default);
        Ok(())
    }
}

impl Reader for TextReader {
    fn header(&self) -> Vec<String> {
        self.header.clone()
    }

    fn headings(&self) -> Vec<Heading> {
        let heading = |field: &layout::Field| Heading {
            label: field.label.clone(),
            encoding: self.layout.encoding,
            is_guessed: self.medium == Medium::Text,
            ..Heading::new(&field.name, Declared::Nothing(field.decimal))
        };
        self.layout.fields.iter().map(heading).collect()
    }

    fn next_batch(&mut self, rows: usize) -> Result<Batch, ReadFault> {
        self.has_begun = true;
        let mut batch = Batch {
            notes: std::mem::take(&mut self.layout.notes),
            ..Batch::default()
        };
        let chunks = (rows as f64 * self.layout.bytes_per_row / CHUNK_BYTES as f64).ceil();
        self.read_chunks(chunks as usize, &mut batch)?;
        Ok(batch)
    }

    fn is_finished(&self) -> bool {
        self.has_begun && self.chunks.is_finished()
    }

    fn rows_left(&self) -> Option<usize> {
        Some((self.chunks.remaining()? as f64 / self.layout.bytes_per_row) as usize)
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
