//! Rows at the bottom that are not data: totals and remarks.

use super::index::{Index, Record};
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

/// Whether the last row holds the sums of those above it, and perhaps some means, in a way that
/// chance does not explain.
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
    // Two rounded sums are enough, or one exact sum of many terms of one sign.
    let mut evidence = 0;
    for (&last, above) in numeric().filter(|(last, _)| last.is_finite()) {
        let present = || above.iter().filter(|x| x.is_finite());
        let sum: f64 = present().sum();
        let terms = present().filter(|&&x| x != 0.0).count();
        let is_within = |value: f64, share: f64| (value - last).abs() <= share * last.abs();
        if terms >= 10 && is_within(sum, 1e-12) && present().all(|x| x * last >= 0.0) {
            evidence += 2;
        } else if is_within(sum, 1e-3) {
            evidence += usize::from(terms >= 3 && last != 0.0);
        } else if !is_within(sum / present().count() as f64, 1e-2) {
            return false;
        }
    }
    evidence >= 2
}
