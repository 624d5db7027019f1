//! A table's cells as text, measured so that every format can align their decimal points.

use super::number::{Precision, write_cell};
use super::prose::width;
use super::table::{Align, Cell, Table};

/// The spaces before the name of an [inner row](Table::inner_row).
pub(super) const INNER_INDENT: usize = 2;

/// A formatted cell, in the parts that alignment needs.
#[derive(Clone, Copy)]
pub(super) enum Shown<'a> {
    Text(&'a str),
    /// `(-1.23e-9)` is `(-1`, `.23` and `e-9)`.
    Number {
        whole: &'a str,
        fraction: &'a str,
        suffix: &'a str,
    },
    Interval(&'a str, &'a str),
}

impl<'a> Shown<'a> {
    /// Splits `text`, which is `cell` as formatted.
    pub fn new(cell: &Cell, text: &'a str) -> Self {
        match cell {
            Cell::Empty | Cell::Text(_) => Self::Text(text),
            Cell::Interval(..) => match text.split_once(", ") {
                Some((low, high)) => Self::Interval(&low[1..], &high[..high.len() - 1]),
                None => Self::Text(text),
            },
            _ => {
                let (digits, suffix) =
                    text.split_at(text.find(['e', '*', ')']).unwrap_or(text.len()));
                let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
                Self::Number {
                    whole,
                    fraction,
                    suffix,
                }
            }
        }
    }
}

/// One column's cells, and the widest of each of their parts.
#[derive(Default)]
pub(super) struct GridColumn {
    /// All the cells end to end, so that a million of them are not a million allocations.
    text: String,
    ends: Vec<usize>,
    pub whole: usize,
    pub fraction: usize,
    /// Fraction and suffix together.
    pub tail: usize,
    pub widest_suffix: String,
    pub low: usize,
    pub high: usize,
    pub prose: usize,
    pub longest_word: usize,
}

impl GridColumn {
    fn push(&mut self, cell: &Cell, precision: Precision, stars: &[f64]) {
        let start = self.text.len();
        write_cell(cell, precision, stars, &mut self.text);
        self.ends.push(self.text.len());
        match Shown::new(cell, &self.text[start..]) {
            Shown::Text(text) => {
                self.prose = self.prose.max(width(text));
                self.longest_word = text
                    .split(' ')
                    .map(width)
                    .fold(self.longest_word, usize::max);
            }
            Shown::Number {
                whole,
                fraction,
                suffix,
            } => {
                self.whole = self.whole.max(whole.len());
                self.fraction = self.fraction.max(fraction.len());
                self.tail = self.tail.max(fraction.len() + suffix.len());
                if suffix.len() > self.widest_suffix.len() {
                    self.widest_suffix = suffix.to_owned();
                }
            }
            Shown::Interval(low, high) => {
                self.low = self.low.max(low.len());
                self.high = self.high.max(high.len());
            }
        }
    }

    /// The width in characters of the aligned numbers and intervals.
    pub fn number_width(&self) -> usize {
        let interval = if self.low > 0 {
            self.low + self.high + "[, ]".len()
        } else {
            0
        };
        interval.max(self.whole + self.tail)
    }

    /// The width in characters of the widest cell.
    pub fn width(&self) -> usize {
        self.number_width().max(self.prose)
    }
}

/// A cell, together with the estimate above it or the error or interval beneath it.
fn pair(table: &Table, row: usize, column: usize) -> impl Iterator<Item = &Cell> {
    let cell = move |row| &table.cells(row)[column];
    let is_beneath = |row| {
        row < table.row_count() && matches!(cell(row), Cell::StdError(_) | Cell::Interval(..))
    };
    let first = row.saturating_sub(is_beneath(row).into());
    (first..=first + usize::from(is_beneath(first + 1))).map(cell)
}

/// A table with every cell formatted.
pub(super) struct Grid<'a> {
    pub table: &'a Table,
    pub columns: Vec<GridColumn>,
}

impl<'a> Grid<'a> {
    pub fn new(table: &'a Table) -> Self {
        let columns = table.columns.iter().enumerate().map(|(index, column)| {
            let precision = Precision::of(column, table.column(index));
            let mut formatted = GridColumn::default();
            for (row, cell) in table.column(index).enumerate() {
                let own = (column.has_mixed_units)
                    .then(|| Precision::of(column, pair(table, row, index)));
                let is_inner = index == 0 && table.is_inner(row);
                formatted.push(cell, own.unwrap_or(precision), &table.stars);
                if is_inner {
                    formatted.prose = formatted.prose.max(width(&cell.to_string()) + INNER_INDENT);
                }
            }
            formatted
        });
        Self {
            table,
            columns: columns.collect(),
        }
    }

    pub fn cell(&self, row: usize, column: usize) -> Shown<'_> {
        let GridColumn { text, ends, .. } = &self.columns[column];
        let start = row.checked_sub(1).map_or(0, |above| ends[above]);
        Shown::new(&self.table.cells(row)[column], &text[start..ends[row]])
    }

    pub fn align(&self, column: usize) -> Align {
        let has_numbers = self.columns[column].number_width() > 0;
        self.table.columns[column].align.unwrap_or(if has_numbers {
            Align::Right
        } else {
            Align::Left
        })
    }

    /// The header: a line of names, then one of subtitles, each only if it has any text.
    pub fn header(&self) -> Vec<Vec<&'a str>> {
        let columns = &self.table.columns;
        let mut lines: Vec<Vec<&str>> = vec![
            columns
                .iter()
                .map(|column| column.header.as_str())
                .collect(),
            columns
                .iter()
                .map(|column| column.subtitle.as_str())
                .collect(),
        ];
        lines.retain(|line| line.iter().any(|text| !text.is_empty()));
        lines
    }
}
