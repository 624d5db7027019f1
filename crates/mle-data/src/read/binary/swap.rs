//! SPSS files from big-endian machines.
//!
//! The library reads their dictionary in the right order, but not the numbers in their rows and
//! value labels. Those are turned round before it sees them.

use std::io::{BufReader, Cursor, Read, Seek};

use super::Stored;
use crate::read::{Format, ReadFault};

const HEADER: usize = 176;
const LAYOUT_CODE: usize = 64;
const COMPRESSION: usize = 72;

/// The file as the library can read it.
pub fn little_endian(mut file: Stored) -> Result<Stored, ReadFault> {
    let mut bytes = Vec::new();
    file.bytes.rewind()?;
    (file.bytes.by_ref().take(HEADER as u64)).read_to_end(&mut bytes)?;
    if !matches!(word(&bytes, LAYOUT_CODE), Some(2 | 3)) {
        file.bytes.rewind()?;
        return Ok(file);
    }
    if word(&bytes, COMPRESSION) == Some(2) {
        let kind = "a .zsav file from a big-endian machine";
        return Err(ReadFault::Unsupported { kind });
    }
    file.bytes.read_to_end(&mut bytes)?;
    swap(&mut bytes).ok_or_else(|| Format::Spss.damaged("its dictionary is wrong"))?;
    file.bytes = BufReader::new(Box::new(Cursor::new(bytes)));
    Ok(file)
}

fn word(bytes: &[u8], at: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn count(bytes: &[u8], at: usize) -> Option<usize> {
    word(bytes, at).map(|count| count.unsigned_abs() as usize)
}

fn swap(bytes: &mut [u8]) -> Option<()> {
    // For each eight bytes of a row, whether they are a number.
    let mut are_numbers = Vec::new();
    let mut at = HEADER;
    loop {
        let (kind, first) = (word(bytes, at)?, count(bytes, at + 4)?);
        at += 8;
        match kind {
            // A variable: its label and its missing values follow.
            2 => {
                are_numbers.push(first == 0);
                let (has_label, missing) = (count(bytes, at)? == 1, count(bytes, at + 4)?);
                at += 24;
                if has_label {
                    at += 4 + count(bytes, at)?.next_multiple_of(4);
                }
                at += 8 * missing;
            }
            // Value labels, the variables that have them, a document, and an extension.
            3 => {
                for _ in 0..first {
                    bytes.get_mut(at..at + 8)?.reverse();
                    at += 8 + (1 + usize::from(*bytes.get(at + 8)?)).next_multiple_of(8);
                }
            }
            4 => at += 4 * first,
            6 => at += 80 * first,
            7 => at += 8 + count(bytes, at)?.checked_mul(count(bytes, at + 4)?)?,
            999 => break,
            _ => return None,
        }
    }
    let is_compressed = word(bytes, COMPRESSION)? == 1;
    let mut slots = bytes.get_mut(at..)?.as_chunks_mut::<8>().0.iter_mut();
    let mut are_numbers = are_numbers.into_iter().cycle();
    // Each code of a compressed file stands for one slot, but for 0, which is padding.
    const STORED: u8 = 253;
    while slots.len() > 0 {
        let codes = if is_compressed {
            *slots.next()?
        } else {
            [STORED; 8]
        };
        for code in codes.into_iter().filter(|&code| code != 0) {
            let is_number = are_numbers.next()?;
            if let Some(slot) = (code == STORED).then(|| slots.next()).flatten()
                && is_number
            {
                slot.reverse();
            }
        }
    }
    Some(())
}
