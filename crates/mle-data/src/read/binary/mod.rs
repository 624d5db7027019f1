//! The binary formats, each behind a Cargo feature, and what their readers share.
#![allow(dead_code, reason = "each feature uses only part of what is shared")]

#[cfg(feature = "excel")]
pub mod excel;
#[cfg(feature = "parquet")]
pub mod parquet;
#[cfg(feature = "spss")]
pub mod spss;
#[cfg(feature = "stata")]
pub mod stata;

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::input::Input;
use super::{Format, ReadFault};

trait Seekable: Read + Seek + Send {}
impl<T: Read + Seek + Send> Seekable for T {}

/// Bytes that can be read in any order: a file, or the whole of a stream.
struct Stored {
    bytes: BufReader<Box<dyn Seekable>>,
    size: u64,
}

impl Stored {
    fn new(mut input: Input) -> Result<Stored, ReadFault> {
        let (bytes, size): (Box<dyn Seekable>, _) = match input.file {
            Some((path, size)) => (Box::new(File::open(path)?), size),
            None => {
                let mut bytes = Vec::new();
                let size = input.stream.read_to_end(&mut bytes)?;
                (Box::new(Cursor::new(bytes)), size as u64)
            }
        };
        let bytes = BufReader::with_capacity(32 << 10, bytes);
        Ok(Stored { bytes, size })
    }
}

impl Format {
    fn damaged(self, detail: impl Display) -> ReadFault {
        let detail = detail.to_string();
        ReadFault::Damaged {
            format: self,
            detail,
        }
    }

    /// Runs a library's decoder, which may assert what a damaged file makes untrue. Such a panic
    /// becomes an error and prints nothing; every other panic still reaches the program's hook.
    fn guard<T>(self, decode: impl FnOnce() -> Result<T, ReadFault>) -> Result<T, ReadFault> {
        thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !GUARDED.get() {
                    report(panic);
                }
            }));
        });
        let was_guarded = GUARDED.replace(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
        GUARDED.set(was_guarded);
        outcome.unwrap_or_else(|_| Err(self.damaged("its contents contradict each other")))
    }
}

const NANOS_IN_A_DAY: i128 = 86_400_000_000_000;

/// A moment, in nanoseconds since 1970, as a CSV file would have it: `2024-02-29` at midnight,
/// and otherwise `2024-02-29 13:05:00`.
fn moment(nanos: i128) -> String {
    // Counted from 1 March 2000, each cycle of years ends with its leap day.
    let mut days = nanos.div_euclid(NANOS_IN_A_DAY) - 11_017;
    let mut year = 2000 + 400 * days.div_euclid(146_097);
    days = days.rem_euclid(146_097);
    for (years, length, most) in [(100, 36_524, 3), (4, 1461, 24), (1, 365, 3)] {
        let cycles = (days / length).min(most);
        year += years * cycles;
        days -= length * cycles;
    }
    let mut month = 3;
    for length in [31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31] {
        if days < length {
            break;
        }
        days -= length;
        month += 1;
    }
    let (year, month) = if month > 12 {
        (year + 1, month - 12)
    } else {
        (year, month)
    };
    let date = format!("{year:04}-{month:02}-{:02}", days + 1);
    let time = nanos.rem_euclid(NANOS_IN_A_DAY);
    if time == 0 {
        return date;
    }
    let (seconds, fraction) = (time / 1_000_000_000, time % 1_000_000_000);
    let fraction = format!(".{fraction:09}");
    format!(
        "{date} {:02}:{:02}:{:02}{}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        fraction.trim_end_matches('0').trim_end_matches('.')
    )
}

#[cfg(test)]
mod tests {
    use super::moment;

    #[test]
    fn moments_agree_with_unix_time() {
        for (seconds, text) in [
            (0, "1970-01-01"),
            (-1, "1969-12-31 23:59:59"),
            (951_782_400, "2000-02-29"),
            (1_234_567_890, "2009-02-13 23:31:30"),
            (1_709_164_800, "2024-02-29"),
            (-2_203_891_200, "1900-03-01"),
            (4_107_542_400, "2100-03-01"),
        ] {
            assert_eq!(moment(seconds * 1_000_000_000), text);
        }
        assert_eq!(moment(1_500_000_000), "1970-01-01 00:00:01.5");
    }
}
