//! How a text is laid out: its delimiter, header, columns and decimal marks.

use encoding_rs::Encoding;

use super::Medium;
use super::header::Header;
use super::index::{Index, NONE, SPACES, line_ends};
use super::sample::{self, Look, Row, is_numeric};
use crate::read::cells::words::Missing;
use crate::read::cells::{Decimal, guess_encoding};
use crate::read::note::excerpt;
use crate::read::{Edition, ReadFault, ReadNote, ReadOptions, limits};
use crate::table::Place;

/// A named column of the text.
pub struct Field {
    pub name: String,
    /// What a row of units says of it.
    pub label: String,
    /// Its position in a row.
    pub cell: usize,
    pub decimal: Decimal,
    pub spelling: Spelling,
}

/// Which of a column's numbers are kept as they are spelled, as `01` may be a level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    None,
    /// All but whole numbers without leading zeros, which have only one spelling.
    Unusual,
    All,
}

pub struct Layout {
    pub delimiter: u8,
    /// `None` if the first rows are ASCII, which says nothing of the rest.
    pub encoding: Option<&'static Encoding>,
    pub missing: Missing,
    pub edition: Edition,
    pub fields: Vec<Field>,
    /// The cells that every row needs.
    pub width: usize,
    /// The numbers of cells that a row may have, if those past `width` are empty.
    pub lengths: [usize; 2],
    pub header: Place,
    /// The first rows of data, to compare a footer with.
    pub first_rows: Vec<Row>,
    /// The bytes and lines of the sample that come before the data.
    pub preamble: (usize, usize),
    pub bytes_per_row: f64,
    pub notes: Vec<ReadNote>,
}

/// The sample as one delimiter splits it.
struct Split {
    delimiter: u8,
    rows: Vec<Row>,
    header: Header,
    /// Where the last whole row ends, in bytes.
    end: usize,
}

impl Layout {
    /// Judges by `sample`, the first lines after `lines_before`.
    pub fn detect(
        sample: &[u8],
        lines_before: usize,
        options: &ReadOptions,
        medium: Medium,
    ) -> Result<Layout, ReadFault> {
        let encoding = match medium {
            Medium::Text => (!sample.is_ascii()).then(|| guess_encoding(sample)),
            Medium::Unicode | Medium::Sheet => Some(encoding_rs::UTF_8),
        };
        let missing = Missing::new(&options.missing, options.decimal);
        let place = |line: usize| medium.place(lines_before + line + 1);
        let split = |delimiter| {
            let mut index = Index::default();
            index.build(sample, delimiter);
            if index
                .records
                .iter()
                .any(|row| row.cells as usize > limits::COLUMNS)
            {
                return Err(ReadFault::TooManyColumns);
            }
            let encoding = encoding.unwrap_or(encoding_rs::UTF_8);
            let rows = sample::rows(sample, &index, 0, encoding, &missing);
            let Some(last) = index.records.last().filter(|_| !rows.is_empty()) else {
                let place = place(index.lines as usize);
                let open = index
                    .quote_left_open
                    .then_some(ReadFault::UnclosedQuote { place });
                return Err(open.unwrap_or(ReadFault::Empty));
            };
            let end = index.span(last, last.cells as usize - 1).end;
            Ok(Split {
                delimiter,
                header: Header::find(&rows, options.skip.is_some()),
                rows,
                end,
            })
        };
        let split = match options.delimiter {
            Some(delimiter) => split(delimiter as u8)?,
            None => best_split(sample, split)?,
        };
        if options.skip.is_none() && split.lacks_names() {
            let place = place(split.names().line);
            return Err(ReadFault::NoHeader { place });
        }
        let mut layout = split.into_layout(sample, encoding, missing, options, place);
        let guessed = encoding.and_then(ReadNote::of_guess);
        layout.notes.splice(..0, guessed);
        Ok(layout)
    }

    /// Whether the sample reached well into a table, rather than ending in a long preamble.
    pub fn is_convincing(&self) -> bool {
        let fitting = self
            .first_rows
            .iter()
            .filter(|row| row.len() == self.lengths[1] && !row.is_comment());
        let has_numbers = |cell| is_numeric(&self.first_rows, cell);
        self.width > 1 && fitting.count() >= 24 && (0..self.width).any(has_numbers)
    }
}

/// The delimiter that gives a header of words and the most rows of its length.
fn best_split(
    sample: &[u8],
    split: impl Fn(u8) -> Result<Split, ReadFault>,
) -> Result<Split, ReadFault> {
    let mut best: Option<Split> = None;
    for delimiter in [b'\t', b';', b'|', b',', SPACES] {
        // Titles and text are full of spaces, so they only step in where nothing else serves.
        let settled = best.as_ref().is_some_and(|best| best.merit().0);
        if !sample.contains(&delimiter) || delimiter == SPACES && settled {
            continue;
        }
        let candidate = match split(delimiter) {
            Err(ReadFault::TooManyColumns) if delimiter == SPACES => continue,
            Err(ReadFault::UnclosedQuote { .. }) => continue,
            candidate => candidate?,
        };
        if candidate.is_credible() && best.as_ref().is_none_or(|b| candidate.merit() > b.merit()) {
            best = Some(candidate);
        }
    }
    match best {
        // Under a single name, `1,5` is one number.
        Some(best) if best.lacks_names() && best.rows[0].len() == 1 => {
            let single = split(NONE)?;
            let is_numbers = single.rows[1..].iter().all(|row| row.look(0) != Look::Word);
            Ok(if is_numbers { single } else { best })
        }
        Some(best) => Ok(best),
        None => split(NONE),
    }
}

impl Split {
    fn names(&self) -> &Row {
        &self.rows[self.header.row]
    }

    fn data(&self) -> &[Row] {
        &self.rows[self.header.data..]
    }

    fn lacks_names(&self) -> bool {
        let looks = &self.names().looks;
        !looks.contains(&Look::Word) && looks.iter().any(|look| look.is_number())
    }

    fn fitting_rows(&self) -> usize {
        let reach = self.names().reach() + usize::from(self.header.row_names);
        let length = self.names().len() + usize::from(self.header.row_names);
        let fits = |row: &&Row| row.len() == length || row.len() >= reach && row.reach() <= reach;
        self.data().iter().filter(fits).count()
    }

    fn is_credible(&self) -> bool {
        let splits = self.names().len() > 1 || self.header.row_names;
        if self.delimiter != SPACES {
            return splits;
        }
        let has_numbers = (0..self.header.length).any(|cell| is_numeric(self.data(), cell));
        let has_other_delimiter = self.names().filled().any(|name| name.contains([',', ';']));
        splits
            && 2 * self.fitting_rows() >= self.data().len()
            && (has_numbers || self.header.row == 0)
            && (!has_other_delimiter || self.names().starts_with_quote)
    }

    /// Whether the split is convincing, how many rows speak for it, and how many numeric columns
    /// it finds.
    fn merit(&self) -> (bool, usize, usize) {
        let fitting = self.fitting_rows();
        let is_worded = !self.names().looks.iter().any(|look| look.is_number());
        let numeric = (0..self.header.length).filter(|&cell| is_numeric(self.data(), cell));
        (
            is_worded && 2 * fitting >= self.rows.len() - 1,
            fitting + usize::from(!self.header.row_names),
            numeric.count(),
        )
    }

    fn into_layout(
        mut self,
        sample: &[u8],
        encoding: Option<&'static Encoding>,
        missing: Missing,
        options: &ReadOptions,
        place: impl Fn(usize) -> Place,
    ) -> Layout {
        let (names, data) = (self.names(), self.data());
        let units = &self.rows[self.header.row + 1..self.header.data];
        let offset = usize::from(self.header.row_names);
        let mut notes = Vec::new();
        if self.header.row > 0 {
            let (header, text) = (place(names.line), excerpt(&self.rows[0].joined()));
            notes.push(ReadNote::SkippedTitle { header, text });
        }
        notes.extend(units.iter().map(|row| ReadNote::SkippedUnits {
            place: place(row.line),
            text: excerpt(&row.joined()),
        }));
        notes.extend(self.header.row_names.then_some(ReadNote::RowNames));

        let mut width = names.reach() + offset;
        let marks = self.decimal_marks(names.len() + offset, options.decimal);
        let mut fields = Vec::new();
        for (name, cell) in names.texts.iter().zip(offset..) {
            if !name.is_empty() {
                let has_words = data.iter().any(|row| row.look(cell) == Look::Word);
                let spelling = if has_words || options.text.contains(name) {
                    Spelling::All
                } else if options.categories.contains(name) && options.edition != Edition::First {
                    Spelling::Unusual
                } else {
                    Spelling::None
                };
                fields.push(Field {
                    name: name.clone(),
                    label: units.first().map_or("", |row| row.text(cell)).to_owned(),
                    cell,
                    decimal: marks[cell],
                    spelling,
                });
            } else if cell > 0 && data.iter().any(|row| row.look(cell) != Look::Empty) {
                notes.push(ReadNote::UnnamedColumn { position: cell + 1 });
                width = width.max(cell + 1);
            }
        }
        let end = self.rows[self.header.data - 1].end;
        let preamble = (end, line_ends(&sample[..end]).count());
        Layout {
            delimiter: self.delimiter,
            encoding,
            missing,
            edition: options.edition,
            fields,
            width,
            lengths: [names.len() + offset, self.header.length.max(width)],
            header: place(names.line),
            preamble,
            bytes_per_row: ((self.end - end) as f64 / data.len().max(1) as f64).max(2.0),
            notes,
            first_rows: self.rows.split_off(self.header.data),
        }
    }

    /// Each column's decimal mark: the one given, else the one that its own numbers prove, else
    /// the one that the other columns agree on.
    fn decimal_marks(&self, cells: usize, given: Option<char>) -> Vec<Decimal> {
        if let Some(mark) = given {
            return vec![Decimal::Known(mark as u8); cells];
        }
        let proved = |cell| {
            let votes = |mark| {
                let proofs = self
                    .data()
                    .iter()
                    .filter(|row| row.look(cell) == Look::Number(Some(mark)));
                proofs.count()
            };
            let (points, commas) = (votes(b'.'), votes(b','));
            let mark = if commas > points { b',' } else { b'.' };
            (points + commas > 0 && is_numeric(self.data(), cell)).then_some(mark)
        };
        let proved: Vec<Option<u8>> = (0..cells).map(proved).collect();
        let (points, commas) = (proved.contains(&Some(b'.')), proved.contains(&Some(b',')));
        let decimal = |own: &Option<u8>| match (own, points, commas, self.delimiter) {
            // Beside decimal points in a CSV file, `1,2` is more likely a list of answers.
            (_, true, _, b',') => Decimal::Known(b'.'),
            (Some(mark), ..) => Decimal::Known(*mark),
            (None, true, false, _) => Decimal::Known(b'.'),
            (None, false, true, delimiter) if delimiter != b',' => Decimal::Known(b','),
            (None, _, true, _) | (None, _, _, b';') => Decimal::Unknown,
            (None, ..) => Decimal::LikelyPoint,
        };
        proved.iter().map(decimal).collect()
    }
}
