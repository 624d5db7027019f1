//! Opening a file or stream, unpacking gzip, and telling the format from the first bytes.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use super::{ReadFault, limits};

pub(super) type Stream = Box<dyn Read + Send>;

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
    fn of(start: &[u8]) -> Result<Format, ReadFault> {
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

    /// Whether people lay out such files by hand, with titles and totals.
    pub(super) fn is_laid_out(self) -> bool {
        matches!(self, Format::Text | Format::Excel)
    }

    /// The Cargo feature that holds the reader.
    pub(super) fn feature(self) -> &'static str {
        match self {
            Format::Text => "default",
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

/// Uncompressed bytes of a known format.
pub(super) struct Input {
    format: Format,
    /// The first bytes, which `stream` gives again.
    pub start: Vec<u8>,
    pub stream: Stream,
    /// The path and size, if the bytes are those of an ordinary file.
    pub file: Option<(PathBuf, u64)>,
    /// The path, if it is that of a folder of Parquet files. There are no bytes then.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub folder: Option<PathBuf>,
    /// Whether opening the path again gives the same bytes, as a pipe does not.
    pub can_reopen: bool,
}

impl Input {
    pub fn open(path: &Path) -> Result<Input, ReadFault> {
        if path == Path::new("-") {
            return Input::from_stream(Box::new(io::stdin()));
        }
        if path.is_dir() {
            return Ok(Input {
                format: Format::Parquet,
                folder: Some(path.to_owned()),
                can_reopen: true,
                ..Input::from_stream(Box::new(io::empty()))?
            });
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let ordinary = (metadata.is_file()).then(|| (path.to_owned(), metadata.len()));
        Input::new(Box::new(file), ordinary)
    }

    pub fn from_stream(stream: Stream) -> Result<Input, ReadFault> {
        Input::new(stream, None)
    }

    fn new(stream: Stream, mut file: Option<(PathBuf, u64)>) -> Result<Input, ReadFault> {
        let can_reopen = file.is_some();
        let (mut start, mut stream) = peek(stream)?;
        if start.starts_with(&[0x1F, 0x8B]) {
            (start, stream) = peek(Box::new(Gunzip::new(stream)))?;
            file = None;
        }
        Ok(Input {
            format: Format::of(&start)?,
            start,
            stream,
            file,
            folder: None,
            can_reopen,
        })
    }

    pub fn format(&self) -> Format {
        self.format
    }
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::with_capacity(32);
    stream.by_ref().take(32).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// Unpacks gzip, as far as the limit on expansion.
struct Gunzip {
    decoder: MultiGzDecoder<io::Take<Stream>>,
    produced: u64,
}

impl Gunzip {
    fn new(stream: Stream) -> Gunzip {
        Gunzip {
            // `take` is here to count the compressed bytes.
            decoder: MultiGzDecoder::new(stream.take(u64::MAX)),
            produced: 0,
        }
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| {
            let detail = error.to_string();
            io::Error::new(error.kind(), ReadFault::DamagedGzip { detail })
        })?;
        self.produced += count as u64;
        if self.produced > limits::expanded(u64::MAX - self.decoder.get_ref().limit()) {
            return Err(io::Error::other(ReadFault::ExpandsTooFar));
        }
        Ok(count)
    }
}
