//! Cutting a stream of text into chunks of whole rows.

use std::io::{ErrorKind, Read};

use super::index::{after_quote, is_line_end, line_ends, next_quote};
use crate::read::input::Stream;
use crate::read::{ReadFault, limits};

/// Small enough that a chunk, its index and its values stay in one core's cache.
/// The fuzzer's inputs are short, and must span chunks too.
#[allow(unexpected_cfgs)]
pub const CHUNK_BYTES: usize = if cfg!(fuzzing) { 256 } else { 256 << 10 };

/// The last chunk has at least this many bytes, so that it holds any footer whole.
const TAIL_BYTES: usize = CHUNK_BYTES / 32;

pub struct Chunks {
    stream: Stream,
    /// Bytes that were read but not yet handed out. At the end they close with a line end.
    pending: Vec<u8>,
    ended: bool,
    /// The bytes still to be read, if the stream's size is known.
    unread: Option<u64>,
}

impl Chunks {
    pub fn new(stream: Stream, size: Option<u64>) -> Chunks {
        Chunks {
            stream,
            pending: Vec::new(),
            ended: false,
            unread: size,
        }
    }

    /// Whether every byte has been handed out.
    pub fn is_finished(&self) -> bool {
        self.ended && self.pending.is_empty()
    }

    /// How many bytes are left, if that is known.
    pub fn remaining(&self) -> Option<u64> {
        let unread = if self.ended { 0 } else { self.unread? };
        Some(unread + self.pending.len() as u64)
    }

    /// The next `lines` lines, without consuming them. Very long lines come in smaller numbers.
    pub fn peek_lines(&mut self, lines: usize) -> Result<&[u8], ReadFault> {
        let mut target = CHUNK_BYTES;
        loop {
            self.read_until(target)?;
            let found = line_ends(&self.pending).take(lines).enumerate().last();
            match found {
                Some((last, end)) if last + 1 == lines || last >= 16 && !self.ended => {
                    return Ok(&self.pending[..end]);
                }
                _ if self.ended => return Ok(&self.pending),
                _ if target < limits::ROW_BYTES => target *= 2,
                Some((_, end)) => return Ok(&self.pending[..end]),
                None => return Err(ReadFault::RowTooLong),
            }
        }
    }

    /// Drops bytes that were peeked at.
    pub fn consume(&mut self, bytes: usize) {
        self.pending.drain(..bytes);
    }

    /// Drops lines, whatever quotes they hold.
    pub fn skip_lines(&mut self, mut lines: usize) -> Result<(), ReadFault> {
        while lines > 0 && !self.is_finished() {
            let skipped = self.peek_lines(lines)?;
            let (bytes, last) = (skipped.len(), skipped.last().copied());
            lines -= line_ends(skipped).count();
            self.consume(bytes);
            self.read_until(1)?;
            if last == Some(b'\r') && self.pending.first() == Some(&b'\n') {
                self.consume(1);
            }
        }
        Ok(())
    }

    /// Replaces `chunk` by the next whole rows.
    pub fn next_into(&mut self, chunk: &mut Vec<u8>, delimiter: u8) -> Result<(), ReadFault> {
        let mut target = CHUNK_BYTES;
        let cut = loop {
            self.read_until(target)?;
            if self.ended {
                break self.pending.len();
            }
            match last_row_end(&self.pending, self.pending.len() - TAIL_BYTES, delimiter) {
                Some(cut) => break cut,
                None if target < limits::ROW_BYTES => target *= 2,
                None => return Err(ReadFault::RowTooLong),
            }
        };
        chunk.clear();
        chunk.extend_from_slice(&self.pending[cut..]);
        self.pending.truncate(cut);
        std::mem::swap(chunk, &mut self.pending);
        Ok(())
    }

    fn read_until(&mut self, target: usize) -> Result<(), ReadFault> {
        let mut filled = self.pending.len();
        while filled < target && !self.ended {
            if filled == self.pending.len() {
                // A small file gets no more room than it needs, and a byte to find its end.
                let expected = self.unread.map_or(u64::MAX, |unread| unread + 1024);
                let room = expected.min((target - filled) as u64) as usize;
                self.pending.resize(filled + room, 0);
            }
            match self.stream.read(&mut self.pending[filled..]) {
                Ok(count) => {
                    filled += count;
                    self.ended = count == 0;
                    self.unread = self.unread.and_then(|left| left.checked_sub(count as u64));
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.pending.truncate(filled);
                    return Err(error.into());
                }
            }
        }
        self.pending.truncate(filled);
        if self.ended && self.pending.last().is_some_and(|&last| !is_line_end(last)) {
            self.pending.push(b'\n');
        }
        Ok(())
    }
}

/// The position after the last line end before `limit` that is outside quotes.
fn last_row_end(bytes: &[u8], limit: usize, delimiter: u8) -> Option<usize> {
    let mut cut = None;
    let mut at = 0;
    while at < limit {
        let quote = next_quote(&bytes[at..limit]).map_or(limit, |found| at + found);
        if let Some(end) = bytes[at..quote].iter().rposition(|&byte| is_line_end(byte)) {
            cut = Some(at + end);
        }
        if quote == limit {
            break;
        }
        at = after_quote(bytes, quote, delimiter).unwrap_or(limit);
    }
    cut.map(|end| end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")))
}
