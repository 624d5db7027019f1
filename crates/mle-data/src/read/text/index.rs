//! Finding the rows and cells of delimited text.
//!
//! A quote is special only at the start of a cell, so the inches in `5'10"` are just text.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2_iter};

/// The delimiter that stands for any run of spaces and tabs.
pub const SPACES: u8 = b' ';
/// The delimiter of a file with one column.
pub const NONE: u8 = b'\n';

/// One row. Empty lines have none.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// The number of its first cell in the [`Index`].
    pub first: u32,
    pub cells: u32,
    /// How many lines of the text come before it.
    pub line: u32,
}

/// Where the rows and cells of some text are.
#[derive(Default)]
pub struct Index {
    /// Where each cell starts, which is one byte after the cell before it ends.
    pub starts: Vec<u32>,
    pub records: Vec<Record>,
    /// How many lines were indexed. If a quote was left open, the next line holds it.
    pub lines: u32,
    pub quote_left_open: bool,
}

impl Index {
    /// Indexes text that starts at the start of a row. A last row with no line end is left out.
    ///
    /// Bit masks mark the special bytes of 64 bytes at a time, so no branch depends on one byte.
    pub fn build(&mut self, bytes: &[u8], delimiter: u8) {
        self.starts.clear();
        self.starts.push(0);
        self.records.clear();
        (self.lines, self.quote_left_open) = (0, false);
        let mut open = Record {
            first: 0,
            cells: 0,
            line: 0,
        };
        let mut at = 0;
        while at < bytes.len() {
            let mut padded = [b'0'; 64];
            let block = bytes[at..].first_chunk().unwrap_or_else(|| {
                padded[..bytes.len() - at].copy_from_slice(&bytes[at..]);
                &padded
            });
            let mut quotes = mask(block, |byte| byte == b'"');
            let mut line_ends = mask(block, is_line_end);
            let mut delimiters = if delimiter == SPACES {
                let blanks = mask(block, is_blank);
                let gap_before = at == 0 || is_blank(bytes[at - 1]) || is_line_end(bytes[at - 1]);
                blanks & !((blanks | line_ends) << 1 | u64::from(gap_before))
            } else {
                mask(block, |byte| byte == delimiter)
            };
            while let Some(cell) = simple_quoted_cell(quotes, delimiters, line_ends) {
                quotes &= !cell;
                delimiters &= !cell;
            }
            // Any other quote ends the block.
            let before_quote = !quotes & quotes.wrapping_sub(1);
            line_ends &= before_quote;
            let ends = delimiters & before_quote | line_ends;
            let cells_before = self.starts.len() as u32;
            self.push_ends(at as u32, ends);
            while line_ends != 0 {
                let end = at + line_ends.trailing_zeros() as usize;
                let earlier = (ends & ((1 << (end - at)) - 1)).count_ones();
                open = self.close(open, cells_before + earlier, bytes, end, delimiter);
                line_ends &= line_ends - 1;
            }
            at += quotes.trailing_zeros() as usize;
            if quotes != 0 {
                let Some(after) = self.pass_quote(bytes, at, delimiter) else {
                    self.quote_left_open = true;
                    return;
                };
                at = after;
            }
        }
    }

    #[inline(always)]
    fn push_ends(&mut self, at: u32, mut ends: u64) {
        let length = self.starts.len() + ends.count_ones() as usize;
        while ends != 0 {
            // Writing a few too many is cheaper than mispredicting how many there are.
            let starts: [u32; 10] = std::array::from_fn(|_| {
                let start = at + ends.trailing_zeros() + 1;
                ends &= ends.wrapping_sub(1);
                start
            });
            self.starts.extend_from_slice(&starts);
        }
        self.starts.truncate(length);
    }

    /// Ends a row at the line end `end`, and opens one whose first cell is `next`.
    #[inline(always)]
    fn close(
        &mut self,
        mut row: Record,
        next: u32,
        bytes: &[u8],
        end: usize,
        delimiter: u8,
    ) -> Record {
        if end > self.starts[row.first as usize] as usize {
            row.cells = next - row.first;
            if delimiter == SPACES && row.cells > 1 && is_blank(bytes[end - 1]) {
                row.cells -= 1;
            }
            self.records.push(row);
        }
        self.lines += u32::from(ends_a_line(bytes, end));
        Record {
            first: next,
            cells: 0,
            line: self.lines,
        }
    }

    /// Where to go on after the quote at `at`, unless it was left open.
    fn pass_quote(&mut self, bytes: &[u8], at: usize, delimiter: u8) -> Option<usize> {
        let after = after_quote(bytes, at, delimiter)?;
        let lines = line_ends(&bytes[at..after]).count();
        // Text after the closing quote is harmless within a line. Across lines it means that a
        // stray quote has swallowed rows.
        let next = bytes[after..]
            .iter()
            .find(|&&byte| byte != b' ' || delimiter == SPACES);
        if lines > 0 && !next.is_some_and(|&byte| ends_a_cell(byte, delimiter)) {
            return None;
        }
        self.lines += lines as u32;
        Some(after)
    }

    /// The bytes of a row's cell, with any padding and quotes.
    #[inline(always)]
    pub fn span(&self, record: &Record, cell: usize) -> Range<usize> {
        let cell = record.first as usize + cell;
        self.starts[cell] as usize..self.starts[cell + 1] as usize - 1
    }

    /// The content of each cell of a row.
    pub fn cells<'a>(
        &'a self,
        bytes: &'a [u8],
        record: &'a Record,
    ) -> impl Iterator<Item = Cow<'a, [u8]>> {
        (0..record.cells as usize).map(|cell| content(&bytes[self.span(record, cell)]))
    }
}

/// The bits from the first quote to the second, if they are exactly one cell on one line.
#[inline(always)]
fn simple_quoted_cell(quotes: u64, delimiters: u64, line_ends: u64) -> Option<u64> {
    let lowest = |bits: u64| bits & bits.wrapping_neg();
    let opening = lowest(quotes);
    let after = lowest(quotes ^ opening) << 1;
    let (cell, ends) = (after.wrapping_sub(opening), delimiters | line_ends);
    (ends & (opening >> 1) != 0 && ends & after != 0 && line_ends & cell == 0).then_some(cell)
}

/// One bit for each byte that passes the test.
#[inline(always)]
fn mask(block: &[u8; 64], test: impl Fn(u8) -> bool) -> u64 {
    let flags: [u8; 64] = std::array::from_fn(|at| u8::from(test(block[at])));
    // The product gathers the low bit of eight bytes in its top byte.
    let gather =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (flags.as_chunks().0.iter()).rfold(0, |mask, flags| mask << 8 | gather(flags))
}

fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

pub fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}

fn ends_a_cell(byte: u8, delimiter: u8) -> bool {
    byte == delimiter || is_line_end(byte) || delimiter == SPACES && is_blank(byte)
}

/// Whether the line end at `at` completes a line, which the CR of a CR LF does not.
fn ends_a_line(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n')
}

/// The position after each line.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    (memchr2_iter(b'\n', b'\r', bytes).filter(|&at| ends_a_line(bytes, at))).map(|at| at + 1)
}

/// The position of the first quote. It is usually so near that a call would cost more than a look.
#[inline(always)]
pub fn next_quote(bytes: &[u8]) -> Option<usize> {
    if let Some(&near) = bytes.first_chunk() {
        let each_byte = |byte| u128::from_ne_bytes([byte; 16]);
        let zeros = u128::from_le_bytes(near) ^ each_byte(b'"');
        let found = zeros.wrapping_sub(each_byte(1)) & !zeros & each_byte(0x80);
        if found != 0 {
            return Some(found.trailing_zeros() as usize / 8);
        }
    }
    memchr(b'"', bytes)
}

/// The position after the quoted text that the quote at `at` opens, or after the quote itself if
/// it is in the middle of a cell. `None` if the text ends inside quotes.
#[inline]
pub fn after_quote(bytes: &[u8], at: usize, delimiter: u8) -> Option<usize> {
    let before = bytes[..at]
        .iter()
        .rfind(|&&byte| byte != b' ' || delimiter == SPACES);
    if before.is_some_and(|&byte| !ends_a_cell(byte, delimiter)) {
        return Some(at + 1);
    }
    let mut after = at + 1;
    loop {
        after += next_quote(&bytes[after..])? + 1;
        if bytes.get(after) != Some(&b'"') {
            return Some(after);
        }
        after += 1;
    }
}

/// A cell without its padding and quotes.
#[inline]
pub fn content(cell: &[u8]) -> Cow<'_, [u8]> {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] if inner.contains(&b'"') => {
            let mut after_quote = false;
            let single = inner.iter().copied().filter(|&byte| {
                let doubled = after_quote && byte == b'"';
                after_quote = byte == b'"' && !doubled;
                !doubled
            });
            Cow::Owned(single.collect())
        }
        [b'"', inner @ .., b'"'] => Cow::Borrowed(inner.trim_ascii()),
        bare => Cow::Borrowed(bare),
    }
}
