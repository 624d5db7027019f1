//! The file and its pages, as the library wants them.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::read::binary::{Seekable, Stored};

/// A file that many threads read, each at its own position. The library's reader for `File`
/// shares one position among them.
#[derive(Clone)]
pub struct SharedFile {
    file: Arc<Mutex<Box<dyn Seekable>>>,
    size: u64,
    position: u64,
}

impl SharedFile {
    pub(in crate::read::binary) fn new(stored: Stored) -> SharedFile {
        let file = Arc::new(Mutex::new(stored.bytes.into_inner()));
        SharedFile {
            file,
            size: stored.size,
            position: 0,
        }
    }

    fn at(&self, position: u64) -> SharedFile {
        SharedFile {
            position,
            ..self.clone()
        }
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<SharedFile>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(512, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.size {
            return Err(ParquetError::EOF("a page lies past the end".to_owned()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Pages whose counts are checked, because the library allocates for as many values as a
/// dictionary claims.
pub struct CheckedPages(pub SerializedPageReader<SharedFile>);

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(Page::DictionaryPage {
                buf, num_values, ..
            }) if num_values as usize > buf.len() => Err(ParquetError::General(
                "a dictionary claims more than it holds".to_owned(),
            )),
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
