//! Rows at the bottom that are not data: totals and remarks.

use super::index::Index;
use super::layout::Layout;
use super::sample::{self, Look, Row, is_numeric};
use crate::table::Column;

/// How many of the last rows are looked at.
const WINDOW: usize = 16;

/// The rows of a spreadsheet. A longer file has not had a sum typed under it.
const SHEET_ROWS: usize = 1 << 20;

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
        let kind = if is_totals(&row, &rows, layout) {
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

/// A row whose only word is "Total" or the like, unless that is one of its column's categories.
fn is_totals(row: &Row, above: &[Row], layout: &Layout) -> bool {
    let earlier = || above.iter().chain(&layout.first_rows);
    let Some(cell) = row.looks.iter().position(|&look| look == Look::Word) else {
        return false;
    };
    let label = row
        .text(cell)
        .trim_end_matches([':', '.', ' '])
        .to_lowercase();
    let is_category =
        earlier().any(|other| other.text(cell) == row.text(cell) && other.texts != row.texts);
    SUMMARY_WORDS.contains(&label.as_str()) && !is_category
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

/// Whether the last row is the sum of those above it, in a way that chance does not explain.
pub fn ends_with_sums(columns: &[Column]) -> bool {
    let numeric = || {
        columns
            .iter()
            .filter_map(|column| column.as_numbers()?.split_last())
    };
    // This usually ends within a few rows, and spares the sums.
    let stands_out = |(last, above): (&f64, &[f64])| {
        above.len() < SHEET_ROWS && above.iter().all(|x| x.is_nan() || x.abs() < last.abs())
    };
    if !numeric().any(stands_out) {
        return false;
    }
    let (mut sums, mut others) = (0, 0);
    for (&last, above) in numeric().filter(|(last, _)| last.is_finite()) {
        let terms = || above.iter().filter(|x| x.is_finite() && **x != 0.0);
        let (count, sum) = (terms().count(), terms().sum::<f64>());
        let size: f64 = terms().map(|x| x.abs()).sum();
        if (sum - last).abs() > 1e-9 * size {
            others += 1;
        } else if count >= 10 && sum.abs() == size {
            return true;
        } else if count >= 3 {
            sums += 1;
        }
    }
    sums >= 2 && others == 0
}
