//! The first rows of a text, split one way, to judge its layout by.

use encoding_rs::Encoding;

use super::index::{Index, content};
use crate::read::cells::number::Spelled;
use crate::read::cells::words::{Missing, tidy};

/// What a cell looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Empty,
    Missing,
    /// A number, with the decimal mark that it proves.
    Number(Option<u8>),
    Word,
}

impl Look {
    pub fn of(text: &str, missing: &Missing) -> Look {
        if text.is_empty() {
            Look::Empty
        } else if missing.among_numbers(text) {
            Look::Missing
        } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
            Look::Number(None)
        } else {
            Spelled::parse(text).map_or(Look::Word, |spelled| Look::Number(spelled.proves()))
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Look::Number(_))
    }
}

/// A row that is not blank.
pub struct Row {
    /// The byte after its last cell.
    pub end: usize,
    /// How many lines come before it.
    pub line: usize,
    /// Whether a blank row comes just before it.
    pub after_gap: bool,
    pub starts_with_quote: bool,
    pub texts: Vec<String>,
    pub looks: Vec<Look>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.texts.len()
    }

    /// The texts of the cells that are not empty.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.texts
            .iter()
            .map(String::as_str)
            .filter(|text| !text.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    pub fn reach(&self) -> usize {
        self.texts
            .iter()
            .rposition(|text| !text.is_empty())
            .map_or(0, |last| last + 1)
    }

    pub fn look(&self, cell: usize) -> Look {
        self.looks.get(cell).copied().unwrap_or(Look::Empty)
    }

    pub fn text(&self, cell: usize) -> &str {
        self.texts.get(cell).map_or("", String::as_str)
    }

    pub fn is_comment(&self) -> bool {
        self.text(0) == "#" || self.text(0).starts_with("# ")
    }

    pub fn joined(&self) -> String {
        self.filled().collect::<Vec<_>>().join(", ")
    }
}

/// Decodes the rows of an index from the `from`th on, leaving out blank ones.
pub fn rows(
    bytes: &[u8],
    index: &Index,
    from: usize,
    encoding: &'static Encoding,
    missing: &Missing,
) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for record in &index.records[from..] {
        let decode = |cell| {
            let content = content(&bytes[index.span(record, cell)]);
            tidy(&encoding.decode_without_bom_handling(&content).0).into_owned()
        };
        let texts: Vec<String> = (0..record.cells as usize).map(decode).collect();
        if texts.iter().all(String::is_empty) {
            continue;
        }
        let (start, line) = (index.span(record, 0).start, record.line as usize);
        rows.push(Row {
            end: index.span(record, record.cells as usize - 1).end,
            line,
            after_gap: rows.last().is_some_and(|before| line > before.line + 1),
            starts_with_quote: bytes[start] == b'"',
            looks: texts.iter().map(|text| Look::of(text, missing)).collect(),
            texts,
        });
    }
    rows
}

/// The most common number of cells in the rows, the larger if two are equally common.
pub fn usual_length(rows: &[Row]) -> usize {
    let mut lengths: Vec<usize> = rows.iter().map(Row::len).collect();
    lengths.sort_unstable();
    let commonest = lengths.chunk_by(usize::eq).max_by_key(|run| run.len());
    commonest.map_or(0, |run| run[0])
}

/// Whether a column has numbers, and at least as many as it has words.
pub fn is_numeric(rows: &[Row], cell: usize) -> bool {
    let numbers = rows.iter().filter(|row| row.look(cell).is_number()).count();
    let words = rows
        .iter()
        .filter(|row| row.look(cell) == Look::Word)
        .count();
    numbers >= words.max(1)
}
