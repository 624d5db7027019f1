//! The kinds of file, and how their first bytes tell them apart.

use std::fmt;

use super::ReadFault;

/// A kind of file that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text, such as CSV.
    Text,
    /// Apache Parquet.
    Parquet,
    /// Stata's `.dta`.
    Stata,
    /// SPSS's `.sav` and `.zsav`.
    Spss,
    /// Excel's `.xlsx`.
    Excel,
}

impl Format {
    pub(super) fn of(start: &[u8]) -> Result<Format, ReadFault> {
        let unsupported = |kind| Err(ReadFault::Unsupported { kind });
        match start {
            // A column may be called PAR1, but no header goes on with a control character.
            [b'P', b'A', b'R', b'1', next, ..]
                if next.is_ascii_control() && !next.is_ascii_whitespace() =>
            {
                Ok(Format::Parquet)
            }
            _ if start.starts_with(b"<stata_dta>") => Ok(Format::Stata),
            // Before Stata 13: the release, the byte order and a constant.
            [102..=115, 0..=2, 1, ..] => Ok(Format::Stata),
            [b'$', b'F', b'L', b'2' | b'3', ..] => Ok(Format::Spss),
            [b'P', b'K', 3, 4, ..] => Ok(Format::Excel),
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                unsupported("an old .xls workbook, or one with a password")
            }
            [b'X', b'\n', 0, ..] | [b'R', b'D', b'X', _, b'\n', ..] => {
                unsupported("an R data file")
            }
            _ if start.starts_with(b"ARROW1") => unsupported("an Arrow or Feather file"),
            [0x1F, 0x8B, ..] => unsupported("compressed twice"),
            [0x28, 0xB5, 0x2F, 0xFD, ..]
            | [0xFD, b'7', b'z', b'X', ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                unsupported("compressed by something other than gzip")
            }
            _ => Ok(Format::Text),
        }
    }

    /// Whether such a file can be read a few rows at a time.
    pub fn has_batches(self) -> bool {
        !matches!(self, Format::Stata | Format::Spss)
    }

    /// Whether people lay out such files by hand, with titles and totals.
    pub(super) fn is_laid_out(self) -> bool {
        matches!(self, Format::Text | Format::Excel)
    }

    /// The Cargo feature that holds the reader.
    pub(super) fn feature(self) -> &'static str {
        match self {
            Format::Text => "readers",
            Format::Parquet => "parquet",
            Format::Stata => "stata",
            Format::Spss => "spss",
            Format::Excel => "excel",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Format::Text => "delimited text",
            Format::Parquet => "a Parquet file",
            Format::Stata => "a Stata file",
            Format::Spss => "an SPSS file",
            Format::Excel => "an Excel workbook",
        })
    }
}
