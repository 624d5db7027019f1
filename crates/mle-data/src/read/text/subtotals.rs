//! Rows among the data that sum a group of them, as a spreadsheet's Subtotal command adds.

use memchr::memmem;

use super::index::{Index, Record};

const WORDS: [&str; 4] = ["subtotal", "sub-total", "total", "ergebnis"];

/// One of these is in each of the words, however it is capitalised. Most chunks have none.
const TRACES: [&str; 3] = ["otal", "OTAL", "rgebnis"];

/// A row with a label such as `East Total`.
pub struct Label {
    /// Its position among the records.
    pub record: usize,
    cell: usize,
    /// `East`. It is empty for a bare `Subtotal`.
    group: Vec<u8>,
}

impl Label {
    /// Whether the row sums those above, of which `above` is the last. `Total cost` is an ordinary
    /// label unless it follows `cost`.
    pub fn closes(&self, above: &[Vec<u8>]) -> bool {
        self.group.is_empty() || above.get(self.cell) == Some(&self.group)
    }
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
