//! The binary formats, each behind a Cargo feature, and what their readers share.
#![allow(dead_code, reason = "each feature uses only part of what is shared")]

#[cfg(feature = "excel")]
pub mod excel;
mod float;
#[cfg(feature = "parquet")]
pub mod parquet;
#[cfg(feature = "spss")]
pub mod spss;
#[cfg(feature = "stata")]
pub mod stata;
#[cfg(feature = "spss")]
mod swap;

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::cells::{Cells, Declared, Heading};
use super::input::Input;
use super::{Batch, Edition, Format, ReadFault, Reader, guard};
use crate::table::{Date, iso};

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

    /// Runs a library's decoder, whose panic becomes an error.
    fn guard<T>(self, decode: impl FnOnce() -> Result<T, ReadFault>) -> Result<T, ReadFault> {
        guard::caught(decode)
            .unwrap_or_else(|| Err(self.damaged("its contents contradict each other")))
    }
}

/// A file of a format that is read in one go.
pub struct Loaded {
    header: Vec<String>,
    headings: Vec<Heading>,
    batch: Option<Batch>,
}

impl Reader for Loaded {
    fn header(&self) -> Vec<String> {
        self.header.clone()
    }

    fn headings(&self) -> Vec<Heading> {
        self.headings.clone()
    }

    fn next_batch(&mut self, _rows: usize) -> Result<Batch, ReadFault> {
        Ok(self.batch.take().unwrap_or_default())
    }

    fn is_finished(&self) -> bool {
        self.batch.is_none()
    }
}

const NANOS_IN_A_DAY: i128 = 86_400_000_000_000;

impl Edition {
    fn widen(self, float: f32) -> f64 {
        match self {
            Edition::First => float.into(),
            Edition::Second => float::shortest(float),
        }
    }

    /// What a column of [moments](Self::push_moment) holds.
    fn moments(self) -> Declared {
        match self {
            Edition::First => Declared::Text,
            Edition::Second => Declared::Dates,
        }
    }

    /// Adds a moment, in nanoseconds since 1970, as the clocks of its zone show it.
    fn push_moment(self, nanos: i128, zone: Option<&TimeZone>, cells: &mut Cells) {
        let instant = || Timestamp::from_nanosecond(nanos).ok();
        match self {
            Edition::First => {
                let moment = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0);
                let since = jiff::SignedDuration::try_from_nanos_i128(nanos);
                let text = since
                    .and_then(|since| moment.checked_add(since).ok())
                    .map(iso);
                cells.push_text(text.unwrap_or_default().as_bytes());
            }
            Edition::Second => {
                let offset = zone.and_then(|zone| Some(zone.to_offset(instant()?).seconds()));
                let micros = nanos.div_euclid(1000) + i128::from(offset.unwrap_or(0)) * 1_000_000;
                cells.push_finite(Date::from_micros(micros).days);
            }
        }
    }
}
