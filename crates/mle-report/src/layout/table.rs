//! What a table holds, before any format is chosen.

use std::fmt;

use super::number::{self, Precision};
use super::prose::clean;

/// One value in a table. Its type decides how it is shown.
///
/// Any number may be infinite. NaN is shown as `n/a`, and is empty in CSV.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// Nothing.
    #[default]
    Empty,
    /// Plain text.
    Text(String),
    /// A whole number.
    Count(u64),
    /// A number, with the decimals that its column needs.
    Number(f64),
    /// A number with decimals of its own, such as a log-likelihood below a column of estimates.
    Fixed(f64, u8),
    /// A p-value: three decimals, or `<0.001`.
    PValue(f64),
    /// A number with significance stars, which a footnote explains.
    /// CSV adds the column `NAME_p_value`.
    Estimate {
        /// The estimate.
        value: f64,
        /// Decides the stars; NaN gives none.
        p_value: f64,
    },
    /// A standard error, in parentheses. Beneath an estimate, CSV has it in `NAME_std_error`.
    StdError(f64),
    /// Lower and upper bounds, in brackets. CSV has the columns `NAME_low` and `NAME_high`.
    Interval(f64, f64),
}

impl Cell {
    /// Plus infinity, as for a term that predicts its outcome perfectly.
    pub const INFINITY: Self = Self::Number(f64::INFINITY);
    /// Minus infinity.
    pub const NEG_INFINITY: Self = Self::Number(f64::NEG_INFINITY);
}

/// The cell as it would read alone, for use in a sentence.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        number::write_cell(
            self,
            Precision::of(&Column::new(""), [self].into_iter()),
            &number::STARS,
            &mut text,
        );
        f.pad(&text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<f64> for Cell {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// Where a column's contents sit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// The default for a column of text.
    Left,
    /// In the middle.
    Centre,
    /// The default for a column that holds any number.
    Right,
}

/// A column's header and the way its cells are shown. A string converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Column {
    pub(super) header: String,
    pub(super) subtitle: String,
    pub(super) csv_name: String,
    pub(super) align: Option<Align>,
    pub(super) digits: u8,
    pub(super) decimals: Option<u8>,
    pub(super) has_mixed_units: bool,
}

impl Column {
    /// A column whose numbers all show at least three significant digits.
    pub fn new(header: impl AsRef<str>) -> Self {
        Self {
            header: clean(header.as_ref()).into_owned(),
            subtitle: String::new(),
            csv_name: header.as_ref().to_owned(),
            align: None,
            digits: 3,
            decimals: None,
            has_mixed_units: false,
        }
    }

    /// A second line of the header, such as a model's family below its name.
    pub fn subtitle(mut self, text: impl AsRef<str>) -> Self {
        self.subtitle = clean(text.as_ref()).into_owned();
        self
    }

    /// The column's name in CSV, if not its header.
    pub fn csv_name(mut self, name: impl Into<String>) -> Self {
        self.csv_name = name.into();
        self
    }

    /// Overrides the alignment. Decimal points stay aligned with each other.
    pub fn align(mut self, align: Align) -> Self {
        self.align = Some(align);
        self
    }

    /// Shows at least this many significant digits of every number, from 1 to 15.
    pub fn digits(mut self, digits: u8) -> Self {
        self.digits = digits.clamp(1, 15);
        self
    }

    /// Gives each number, with any error or interval beneath it, the decimals that it needs
    /// rather than those of the whole column.
    pub fn mixed_units(mut self) -> Self {
        self.has_mixed_units = true;
        self
    }

    /// Shows exactly this many decimals: for numbers without units, such as z statistics.
    pub fn decimals(mut self, decimals: u8) -> Self {
        self.decimals = Some(decimals);
        self
    }
}

impl<T: AsRef<str>> From<T> for Column {
    fn from(header: T) -> Self {
        Self::new(header)
    }
}

#[derive(Clone, Debug)]
enum Divider {
    Section(String),
    Rule,
}

/// One line of a table's body.
#[derive(Clone, Copy)]
pub(super) enum Line<'a> {
    Section(&'a str),
    Rule,
    Row(usize),
}

/// A header, rows of [`Cell`]s in optional sections, and footnotes.
#[derive(Clone, Debug)]
pub struct Table {
    pub(super) title: String,
    pub(super) columns: Vec<Column>,
    pub(super) section_name: String,
    /// Row after row, in one allocation.
    cells: Vec<Cell>,
    /// Each with the index of the row that it precedes.
    dividers: Vec<(usize, Divider)>,
    footnotes: Vec<String>,
    /// The rows that are indented, in order.
    inner: Vec<usize>,
    pub(super) stars: Vec<f64>,
    stars_key: String,
    /// Whether the title is a caption, which LaTeX numbers.
    pub(super) is_captioned: bool,
}

impl Table {
    /// A table with no rows yet.
    pub fn new<C: Into<Column>>(columns: impl IntoIterator<Item = C>) -> Self {
        Self {
            title: String::new(),
            columns: columns.into_iter().map(Into::into).collect(),
            section_name: "section".to_owned(),
            cells: Vec::new(),
            dividers: Vec::new(),
            footnotes: Vec::new(),
            inner: Vec::new(),
            stars: Vec::new(),
            stars_key: String::new(),
            is_captioned: false,
        }
        .stars(&number::STARS)
    }

    /// A title that LaTeX numbers: there the table floats, unless it is longer than a page.
    #[must_use]
    pub fn caption(mut self, caption: impl AsRef<str>) -> Self {
        self.is_captioned = true;
        self.title(caption)
    }

    /// Gives an estimate a star for each of these levels that its p-value is below.
    #[must_use]
    pub fn stars(mut self, levels: &[f64]) -> Self {
        self.stars = levels.to_vec();
        self.stars.sort_by(|a, b| b.total_cmp(a));
        self.stars.dedup();
        let key = (self.stars.iter().zip(1..))
            .map(|(level, count)| format!("{} p < {level}", "*".repeat(count)));
        self.stars_key = Vec::from_iter(key).join(", ");
        self
    }

    /// A title above the table.
    #[must_use]
    pub fn title(mut self, title: impl AsRef<str>) -> Self {
        self.title = clean(title.as_ref()).into_owned();
        self
    }

    /// The name of the CSV column that holds the sections' titles; `section` by default.
    #[must_use]
    pub fn section_name(mut self, name: impl Into<String>) -> Self {
        self.section_name = name.into();
        self
    }

    /// Adds a row, filling it up with empty cells.
    ///
    /// A row that starts with an empty cell and holds only standard errors or intervals belongs to
    /// the row above: CSV joins the two.
    ///
    /// # Panics
    /// If there are more cells than columns.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        let end = self.cells.len() + self.columns.len();
        self.cells.extend(cells);
        assert!(
            self.cells.len() <= end,
            "a row has more cells than its table has columns"
        );
        self.cells.resize(end, Cell::Empty);
        self
    }

    /// As [`row`](Self::row), for one that is a part of a row above it, as a level is of a factor.
    pub fn inner_row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        self.inner.push(self.row_count());
        self.row(cells)
    }

    pub(super) fn is_inner(&self, row: usize) -> bool {
        self.inner.binary_search(&row).is_ok()
    }

    /// Starts a block of rows, such as one equation's. It lasts until the next section or rule.
    pub fn section(&mut self, title: impl AsRef<str>) -> &mut Self {
        let title = clean(title.as_ref()).into_owned();
        self.dividers
            .push((self.row_count(), Divider::Section(title)));
        self
    }

    /// Adds a horizontal rule.
    pub fn rule(&mut self) -> &mut Self {
        self.dividers.push((self.row_count(), Divider::Rule));
        self
    }

    /// Adds a note below the table.
    pub fn footnote(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.footnotes.push(clean(text.as_ref()).into_owned());
        self
    }

    /// The number of rows of cells.
    pub fn row_count(&self) -> usize {
        self.cells
            .len()
            .checked_div(self.columns.len())
            .unwrap_or(0)
    }

    pub(super) fn cells(&self, row: usize) -> &[Cell] {
        &self.cells[row * self.columns.len()..][..self.columns.len()]
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().skip(column).step_by(self.columns.len())
    }

    pub(super) fn has_sections(&self) -> bool {
        self.dividers
            .iter()
            .any(|(_, divider)| matches!(divider, Divider::Section(_)))
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut dividers = self.dividers.iter().peekable();
        let mut rows = 0..self.row_count();
        std::iter::from_fn(
            move || match dividers.next_if(|(before, _)| *before == rows.start) {
                Some((_, Divider::Section(title))) => Some(Line::Section(title)),
                Some((_, Divider::Rule)) => Some(Line::Rule),
                None => rows.next().map(Line::Row),
            },
        )
    }

    /// Whether `row` gives the uncertainty of the row above it.
    pub(super) fn continues_above(&self, row: usize) -> bool {
        if row == 0 || row >= self.row_count() || self.cells(row)[0] != Cell::Empty {
            return false;
        }
        let pairs = self.cells(row).iter().zip(self.cells(row - 1));
        let mut filled = pairs.filter(|(cell, _)| **cell != Cell::Empty).peekable();
        filled.peek().is_some()
            && filled.all(|pair| {
                matches!(
                    pair,
                    (
                        Cell::StdError(_) | Cell::Interval(..),
                        Cell::Number(_) | Cell::Fixed(..) | Cell::Estimate { .. }
                    )
                )
            })
    }

    /// The footnotes, with a key to the stars if any estimate could have them.
    pub(super) fn notes(&self) -> impl Iterator<Item = &str> {
        let starred =
            |cell: &Cell| matches!(cell, Cell::Estimate { p_value, .. } if !p_value.is_nan());
        let key =
            (!self.stars.is_empty() && self.cells.iter().any(starred)).then_some(&*self.stars_key);
        self.footnotes.iter().map(String::as_str).chain(key)
    }
}
