//! Rows among the data that sum a group of them, as a spreadsheet's Subtotal command adds.

use memchr::memmem;

use super::index::{Index, Record};
use crate::read::cells::number::Spelled;

const WORDS: [&str; 4] = ["subtotal", "sub-total", "total", "ergebnis"];

/// One of these is in each of the words, however it is capitalised. Most chunks have none.
const TRACES: [&str; 3] = ["otal", "OTAL", "rgebnis"];

/// A row with a label such as `East Total`.
pub struct Label {
    /// Its position among the records.
    record: usize,
    cell: usize,
    /// `East`. It is empty for a bare `Subtotal`.
    group: Vec<u8>,
}

/// Tells subtotals from data with such labels, as `total knee` after `knee`, by their numbers.
#[derive(Default)]
pub struct Subtotals {
    /// Whether the file has had one, which settles the rows whose numbers cannot.
    has_some: bool,
    is_past_first_chunk: bool,
}

impl Subtotals {
    /// The positions of the next chunk's subtotals.
    pub fn among(&mut self, labels: &[Label], bytes: &[u8], index: &Index) -> Vec<usize> {
        let cells = |at: usize| index.cells(bytes, &index.records[at]);
        let numbers = |at| Vec::from_iter(cells(at).map(|cell| number(&cell)));
        let (mut found, mut after_label) = (Vec::new(), 0);
        for label in labels {
            let in_group = |at: &usize| {
                label.group.is_empty()
                    || cells(*at)
                        .nth(label.cell)
                        .is_some_and(|own| *own == *label.group)
            };
            let group = (after_label..label.record).rev().take_while(in_group);
            let group = Vec::from_iter(group.map(numbers));
            let is_cut = self.is_past_first_chunk && group.len() == label.record;
            if self.is_sum(&numbers(label.record), &group, is_cut) {
                self.has_some = true;
                found.push(label.record);
            }
            after_label = label.record + 1;
        }
        self.is_past_first_chunk = true;
        found
    }

    /// Whether each number of a row is the sum or the mean of the group's, and some are sums.
    /// A group that `is_cut` began in an earlier chunk.
    fn is_sum(&self, row: &[f64], group: &[Vec<f64>], is_cut: bool) -> bool {
        let mut has_sum = false;
        for (cell, &value) in row.iter().enumerate().filter(|(_, x)| x.is_finite()) {
            let present = || {
                group
                    .iter()
                    .filter_map(|row| row.get(cell))
                    .filter(|x| x.is_finite())
            };
            let (sum, terms) = (
                present().sum::<f64>(),
                present().filter(|x| **x != 0.0).count(),
            );
            let is_near = |other: f64| (other - value).abs() <= 1e-2 * value.abs();
            let is_mean = is_near(sum / present().count() as f64);
            if is_cut {
                has_sum |=
                    terms >= 10 && !is_mean && present().all(|x| 10.0 * x.abs() <= value.abs());
            } else if is_near(sum) {
                has_sum |= terms >= 2 || value.fract() != 0.0 && value == sum;
            } else if !is_mean {
                return false;
            }
        }
        has_sum || self.has_some && (is_cut || !group.is_empty())
    }
}

fn number(cell: &[u8]) -> f64 {
    let spelled = str::from_utf8(cell).ok().and_then(Spelled::parse);
    spelled.map_or(f64::NAN, |spelled| spelled.value())
}

/// The labels in a chunk, in order.
pub fn labels(bytes: &[u8], index: &Index) -> Vec<Label> {
    let records = &index.records;
    let hits = TRACES
        .iter()
        .flat_map(|word| memmem::find_iter(bytes, word));
    let record_at = |at| {
        let has_begun = |record: &Record| index.span(record, 0).start <= at;
        records.partition_point(has_begun).checked_sub(1)
    };
    let mut suspects: Vec<usize> = hits.filter_map(record_at).collect();
    suspects.sort_unstable();
    suspects.dedup();
    let label = |record: usize| {
        let mut cells = index.cells(bytes, &records[record]).enumerate();
        cells.find_map(|(cell, text)| {
            let group = group_of(&text)?.to_vec();
            Some(Label {
                record,
                cell,
                group,
            })
        })
    };
    suspects.into_iter().filter_map(label).collect()
}

fn group_of(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_suffix(b":").unwrap_or(text);
    WORDS.iter().find_map(|word| {
        let is_word = |part: &[u8]| part.eq_ignore_ascii_case(word.as_bytes());
        let rest = text.len().checked_sub(word.len())?;
        match (text.split_at(rest), text.split_at(word.len())) {
            (([], only), _) => (is_word(only) && word.starts_with("sub")).then_some(&[][..]),
            (([group @ .., b' '], last), _) if is_word(last) => Some(group),
            (_, (first, [b' ', group @ ..])) if is_word(first) => Some(group),
            _ => None,
        }
    })
}
