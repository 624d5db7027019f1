//! Finding the header among the first rows, below any title and above any units.

use std::collections::HashSet;

use super::sample::{Look, Row, is_numeric, usual_length};

/// Qualtrics puts two rows of descriptions under the header.
const MOST_UNIT_ROWS: usize = 2;

/// Which of the sampled rows are what.
pub struct Header {
    /// The row of names. Rows above it are a title.
    pub row: usize,
    /// The first row of data. Rows between the two hold units.
    pub data: usize,
    /// Whether each data row starts with a name that the header has no cell for, as R writes it.
    pub row_names: bool,
    /// The usual number of cells in a data row.
    pub length: usize,
}

impl Header {
    /// Looks through `rows`, which must not be empty. If `fixed`, the header is the first.
    pub fn find(rows: &[Row], fixed: bool) -> Header {
        let body = Body::new(rows);
        let row = if fixed { 0 } else { body.header_row() };
        let row_names = body.has_row_names(row);
        let units = (row + 1..rows.len()).take_while(|&below| body.is_units(below));
        let units = Some(units.count()).filter(|&count| count <= MOST_UNIT_ROWS);
        let data = row + 1 + units.unwrap_or(0);
        let length = usual_length(&rows[data..]);
        Header {
            row,
            data,
            row_names,
            length,
        }
    }
}

/// What the data look like, judged by the later rows, which no title reaches.
struct Body<'a> {
    rows: &'a [Row],
    length: usize,
    numeric: Vec<bool>,
    /// How many columns hold anything.
    used: usize,
    reach: usize,
}

impl<'a> Body<'a> {
    fn new(rows: &'a [Row]) -> Body<'a> {
        let comments = rows.iter().position(|row| !row.is_comment()).unwrap_or(0);
        let later = &rows[comments.midpoint(rows.len())..];
        let length = usual_length(later);
        let usual = || later.iter().filter(|row| row.len() == length);
        let is_used = |&cell: &usize| usual().any(|row| row.look(cell) != Look::Empty);
        Body {
            rows,
            length,
            numeric: (0..length).map(|cell| is_numeric(later, cell)).collect(),
            used: (0..length).filter(is_used).count(),
            reach: usual().map(Row::reach).max().unwrap_or(0),
        }
    }

    /// How many of a row's cells in numeric columns pass a test.
    fn count(&self, row: &Row, test: impl Fn(Look) -> bool) -> usize {
        (row.looks.iter().zip(&self.numeric))
            .filter(|&(&look, &numeric)| numeric && test(look))
            .count()
    }

    fn is_data(&self, row: usize) -> bool {
        let row = &self.rows[row];
        let words = self.count(row, |look| look == Look::Word);
        row.len() == self.length && (words == 0 || self.count(row, Look::is_number) > words)
    }

    fn could_be_header(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let fits = row.len() >= self.reach && row.reach() <= self.length;
        let names = row.filled().count();
        // The column of R's row names and of pandas' index has an empty name.
        let unnamed_first = usize::from(row.len() > 1 && row.look(0) == Look::Empty);
        fits && 2 * (names + unnamed_first) > self.used || self.has_row_names(at)
    }

    fn header_row(&self) -> usize {
        let rows = self.rows;
        let Some(first) = (0..rows.len()).find(|&row| self.could_be_header(row)) else {
            return 0;
        };
        if first > 0 && self.is_data(first) && self.numeric.contains(&true) {
            // The row above is a header that does not fit the data, unless this one names years.
            let above = &rows[first - 1];
            if above.filled().count() > 1 && above.len() != self.length && !rows[first].after_gap {
                return first - 1;
            }
        }
        let data = (first + 1..rows.len()).find(|&row| self.is_data(row));
        let is_all_words = |at: usize| !rows[at].looks.iter().any(|look| look.is_number());
        let merit = |&at: &usize| {
            let names: HashSet<&str> = rows[at].filled().collect();
            let block = rows[..=at].iter().filter(|row| row.after_gap).count();
            (
                block,
                !rows[at].is_comment(),
                names.len(),
                is_all_words(at),
                std::cmp::Reverse(at),
            )
        };
        let candidates = (first..data.unwrap_or(first + 1)).filter(|&at| {
            // A later row takes the place of an earlier one only if it is all words.
            at == first || self.could_be_header(at) && is_all_words(at)
        });
        candidates.max_by_key(merit).unwrap_or(first)
    }

    /// A row that is one cell too long may instead have an unquoted comma, so names must look the
    /// part: distinct, and quoted, words or the row's number.
    fn has_row_names(&self, header: usize) -> bool {
        let (names, below) = (&self.rows[header], &self.rows[header + 1..]);
        let mut seen = HashSet::new();
        let is_name = |(row, number): (&'a Row, usize)| {
            let name = row.text(0);
            row.len() == self.length
                && seen.insert(name)
                && (row.starts_with_quote
                    || row.look(0) == Look::Word
                    || name.parse() == Ok(number))
        };
        names.len() + 1 == self.length
            && self.reach == self.length
            && (names.len() > 1 || names.starts_with_quote)
            && below.first().is_some_and(|_| self.is_data(header + 1))
            && below.iter().zip(1..).all(is_name)
    }

    /// Units put words in the numeric columns, and nothing that the text columns hold later.
    fn is_units(&self, at: usize) -> bool {
        let (row, below) = (&self.rows[at], &self.rows[at + 1..]);
        let recurs = |cell| {
            row.look(cell) == Look::Word
                && below.iter().any(|later| later.text(cell) == row.text(cell))
        };
        let words = self.count(row, |look| look == Look::Word);
        // One word among the numeric columns is more likely a fault in a row of data, if it is
        // half a number or the row has anything else in it.
        let is_lone_unit = || {
            let mut telling = row
                .filled()
                .filter(|text| text.contains(char::is_alphanumeric));
            let first = telling.next().unwrap_or_default();
            telling.next().is_none() && !first.starts_with(|c: char| c.is_ascii_digit())
        };
        row.len() == self.length
            && !below.is_empty()
            && !row.looks.iter().any(|look| look.is_number())
            && (words > 1 || words == 1 && is_lone_unit())
            && !(0..self.length).any(recurs)
    }
}
