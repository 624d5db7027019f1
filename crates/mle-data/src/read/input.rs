//! Opening a file or stream, and unpacking gzip.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use super::{Format, ReadFault, limits};

pub(super) type Stream = Box<dyn Read + Send>;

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
