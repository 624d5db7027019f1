//! Rows at the bottom that are not data: totals and remarks.

use super::index::{Index, Record};
use super::layout::Layout;
use super::sample::{self, Look, Row, is_numeric};
use crate::table::Column;

/// How many of the last rows are looked at.
const WINDOW: usize = 16;

/// The rows of a spreadsheet. A longer file has not had a sum typed under it.
pub const SHEET_ROWS: usize = 1 << 20;

const SUMMARY_WORDS: [&str; 27] = [
    "total",
    "totals",
    "grand total",
    "overall total",
    "sum",
    "sums",
    "mean",
    "average",
    "median",
    "summe",
    "gesamt",
    "insgesamt",
    "gesamtergebnis",
    "mittelwert",
    "somme",
    "total général",
    "moyenne",
    "suma",
    "total general",
    "totale",
    "totaal",
    "summa",
    "razem",
    "итого",
    "合计",
    "合計",
    "합계",
];

/// A row below the data.
pub enum Footer {
    Totals,
    Remark(String),
}

/// The footer of the last chunk, from the top, each row with the number of lines before it.
pub fn find(bytes: &[u8], index: &Index, layout: &Layout) -> Vec<(usize, Footer)> {
    let encoding = layout.encoding.unwrap_or(encoding_rs::UTF_8);
    let is_filled = |record| index.cells(bytes, record).any(|cell| !cell.is_empty());
    let filled = index.records.iter().rposition(is_filled).unwrap_or(0);
    let from = filled.saturating_sub(WINDOW);
    let mut rows = sample::rows(bytes, index, from, encoding, &layout.missing);
    let mut footer = Vec::new();
    while let Some(row) = rows.pop() {
        let below_gap = row.after_gap || rows.iter().rev().take(4).any(|above| above.after_gap);
        let kind = if is_totals(&row, bytes, index, layout) {
            Footer::Totals
        } else if is_remark(&row, below_gap, layout) {
            Footer::Remark(row.joined())
        } else {
            break;
        };
        footer.push((row.line, kind));
    }
    footer.reverse();
    footer
}

/// A row whose first word is "Total" or the like, unless that is one of its column's categories,
/// as far as the first rows and the last chunk show.
fn is_totals(row: &Row, bytes: &[u8], index: &Index, layout: &Layout) -> bool {
    let Some(cell) = row.looks.iter().position(|&look| look == Look::Word) else {
        return false;
    };
    let text = row.text(cell);
    let in_first_rows = |other: &Row| other.text(cell) == text && other.texts != row.texts;
    let in_chunk = |other: &Record| {
        let content = index.cells(bytes, other).nth(cell);
        other.line as usize != row.line && content.as_deref() == Some(text.as_bytes())
    };
    SUMMARY_WORDS.contains(&&*text.trim_end_matches([':', '.', ' ']).to_lowercase())
        && !layout.first_rows.iter().any(in_first_rows)
        && !index.records.iter().any(in_chunk)
}

/// A row that is one phrase, such as a source, and could not be a data row with missing values.
fn is_remark(row: &Row, below_gap: bool, layout: &Layout) -> bool {
    let Some(cell) = row.looks.iter().position(|&look| look != Look::Empty) else {
        return false;
    };
    let text = row.text(cell);
    let is_phrase = text.contains([' ', ':']) || text.starts_with(['#', '*', '`', '\u{1A}']);
    let could_be_data = row.len() >= layout.width && !is_numeric(&layout.first_rows, cell);
    layout.width > 1
        && row.filled().count() == 1
        && row.look(cell) == Look::Word
        && is_phrase
        && (!could_be_data || below_gap || text.contains(": "))
}

/// Whether the last row of a whole table holds the sums of those above it.
pub fn ends_with_sums(columns: &[Column]) -> bool {
    // This usually ends within a few rows, and spares the sums.
    let stands_out = |(last, above): (&f64, &[f64])| {
        above.len() < SHEET_ROWS && above.iter().all(|x| x.is_nan() || x.abs() < last.abs())
    };
    let mut sums = Sums::default();
    if summable(columns)
        .filter_map(<[f64]>::split_last)
        .any(stands_out)
    {
        sums.add(columns);
    }
    sums.end_the_rows()
}

fn summable(columns: &[Column]) -> impl Iterator<Item = &[f64]> {
    let numeric = columns.iter().filter(|column| !column.is_date());
    numeric.filter_map(Column::as_numbers)
}

/// The numeric columns of a table that comes in any number of batches.
#[derive(Default)]
pub struct Sums(Vec<Sum>);

/// A column's last value, and what is above it.
#[derive(Default)]
struct Sum {
    last: Option<f64>,
    sum: f64,
    present: usize,
    positive: usize,
    negative: usize,
    largest: f64,
}

impl Sums {
    pub fn add(&mut self, columns: &[Column]) {
        self.0.resize_with(summable(columns).count(), Sum::default);
        for (own, numbers) in self.0.iter_mut().zip(summable(columns)) {
            for &next in numbers {
                let x = own.last.replace(next).unwrap_or(f64::NAN);
                own.largest = own.largest.max(x.abs());
                if x.is_finite() {
                    own.sum += x;
                    own.present += 1;
                    own.positive += usize::from(x > 0.0);
                    own.negative += usize::from(x < 0.0);
                }
            }
        }
    }

    /// Whether the last row holds sums, and perhaps some means, in a way that chance does not explain.
    pub fn end_the_rows(&self) -> bool {
        let columns = || self.0.iter().filter_map(|own| Some((own.last?, own)));
        // Two rounded sums are enough, or one exact sum of many terms of one sign.
        let mut evidence = 0;
        for (last, own) in columns().filter(|(last, _)| last.is_finite()) {
            let terms = own.positive + own.negative;
            let is_within = |value: f64, share: f64| (value - last).abs() <= share * last.abs();
            if terms >= 10 && is_within(own.sum, 1e-12) && own.positive.min(own.negative) == 0 {
                evidence += 2;
            } else if is_within(own.sum, 1e-3) {
                evidence += usize::from(terms >= 3 && last != 0.0);
            } else if !is_within(own.sum / own.present as f64, 1e-2) {
                return false;
            }
        }
        evidence >= 2 && columns().any(|(last, own)| own.largest < last.abs())
    }
}
