//! One column of a Parquet file, through all its row groups.

use std::sync::Arc;

use jiff::tz::{Offset, TimeZone};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::{Page, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{DataType, Int96};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;

use super::arrow::{Categories, Extras};
use super::pages::{CheckedPages, SharedFile};
use super::{damaged, distinct};
use crate::read::binary::NANOS_IN_A_DAY;
use crate::read::cells::words::tidy;
use crate::read::cells::{Cells, Declared, Heading};
use crate::read::{Edition, ReadFault};

/// Few enough that the decoded values are still in cache when they are converted.
const ROWS_AT_ONCE: usize = 4096;

/// What the stored values stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Number,
    Unsigned,
    /// An integer over this power of ten.
    Decimal(i32),
    Logical,
    Text,
    /// Bytes such as a UUID, which become text in hexadecimal.
    Bytes,
    /// Time since 1970, in units of this many nanoseconds.
    Moment(i128),
    Unsupported(&'static str),
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Meaning {
        use ConvertedType as Converted;
        if column.max_rep_level() > 0 || column.path().parts().len() > 1 {
            return Meaning::Unsupported("lists or records");
        }
        match (
            column.logical_type_ref(),
            column.converted_type(),
            column.physical_type(),
        ) {
            (Some(LogicalType::Timestamp(stamp)), ..) => Meaning::Moment(match stamp.unit {
                TimeUnit::MILLIS => 1_000_000,
                TimeUnit::MICROS => 1000,
                TimeUnit::NANOS => 1,
            }),
            (Some(LogicalType::Float16), ..) => Meaning::Unsupported("16-bit floats"),
            (_, Converted::INTERVAL, _) => Meaning::Unsupported("intervals"),
            (_, Converted::DATE, _) => Meaning::Moment(NANOS_IN_A_DAY),
            (_, Converted::TIMESTAMP_MILLIS, _) => Meaning::Moment(1_000_000),
            (_, Converted::TIMESTAMP_MICROS, _) => Meaning::Moment(1000),
            (_, Converted::DECIMAL, _) => Meaning::Decimal(column.type_scale()),
            (_, Converted::UINT_32 | Converted::UINT_64, _) => Meaning::Unsigned,
            (.., Type::INT96) => Meaning::Moment(1),
            (.., Type::BOOLEAN) => Meaning::Logical,
            (.., Type::BYTE_ARRAY) => Meaning::Text,
            (.., Type::FIXED_LEN_BYTE_ARRAY) => Meaning::Bytes,
            _ => Meaning::Number,
        }
    }
}

/// How stored values become cells.
struct Conversion {
    meaning: Meaning,
    zone: Option<TimeZone>,
    edition: Edition,
}

impl Conversion {
    #[inline]
    fn push_integer(&self, integer: i128, cells: &mut Cells) {
        let is_exact = integer.unsigned_abs() < 1 << 53;
        match self.meaning {
            Meaning::Moment(unit) => {
                (self.edition).push_moment(integer * unit, self.zone.as_ref(), cells)
            }
            Meaning::Decimal(scale @ 1..=22) if is_exact => {
                cells.push_finite(integer as i64 as f64 / 10i128.pow(scale as u32) as f64);
            }
            Meaning::Decimal(scale @ 1..) => {
                cells.push_number(format!("{integer}e-{scale}").parse().unwrap_or(f64::NAN));
            }
            _ if is_exact => cells.push_finite(integer as i64 as f64),
            // As text, identifiers stay distinct.
            _ => cells.push_text(integer.to_string().as_bytes()),
        }
    }

    fn push_bytes(&self, bytes: &[u8], cells: &mut Cells) {
        match self.meaning {
            Meaning::Decimal(_) => {
                let sign = bytes
                    .first()
                    .map_or(0, |&first| i128::from(first as i8) >> 8);
                let integer = bytes
                    .iter()
                    .fold(sign, |high, &byte| high << 8 | i128::from(byte));
                self.push_integer(integer, cells);
            }
            Meaning::Bytes => {
                let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                cells.push_text(digits.as_bytes());
            }
            _ => cells.push_text(bytes),
        }
    }
}

pub struct ColumnSource {
    name: String,
    leaf: usize,
    conversion: Conversion,
    categories: Option<Categories>,
    file: SharedFile,
    metadata: Arc<ParquetMetaData>,
    next_group: usize,
    /// The reader of the current row group, and how many rows it has left.
    open: Option<(ColumnReader, usize)>,
}

impl ColumnSource {
    pub fn new(
        name: String,
        leaf: usize,
        file: SharedFile,
        metadata: Arc<ParquetMetaData>,
        extras: Extras,
        edition: Edition,
    ) -> Result<ColumnSource, ReadFault> {
        let descriptor = metadata.file_metadata().schema_descr().column(leaf);
        let meaning = match Meaning::of(&descriptor) {
            Meaning::Decimal(_) if descriptor.type_precision() > 38 => {
                Meaning::Unsupported("decimals of more than 38 digits")
            }
            meaning => meaning,
        };
        let known = |zone: String| {
            let column = name.clone();
            time_zone(&zone).ok_or(ReadFault::UnknownZone { column, zone })
        };
        let zone = extras.zone.map(known).transpose()?;
        let source = ColumnSource {
            name,
            leaf,
            conversion: Conversion {
                meaning,
                zone,
                edition,
            },
            categories: extras.categories,
            file,
            metadata,
            next_group: 0,
            open: None,
        };
        for chunk in source.chunks() {
            if matches!(
                chunk.compression(),
                Compression::BROTLI(_) | Compression::LZO
            ) {
                let kind =
                    "Parquet compressed with Brotli or LZO, not Snappy, Zstandard, gzip or LZ4";
                return Err(ReadFault::Unsupported { kind });
            }
            let start = chunk
                .dictionary_page_offset()
                .unwrap_or(chunk.data_page_offset());
            if start
                .min(chunk.compressed_size())
                .min(chunk.uncompressed_size())
                < 0
            {
                return Err(damaged("a column has a negative size or position"));
            }
        }
        Ok(source)
    }

    fn chunks(&self) -> impl Iterator<Item = &ColumnChunkMetaData> {
        self.metadata
            .row_groups()
            .iter()
            .map(|group| group.column(self.leaf))
    }

    /// The bytes that the pages claim to hold once decompressed.
    pub fn unpacked_size(&self) -> u64 {
        self.chunks()
            .map(|chunk| chunk.uncompressed_size() as u64)
            .fold(0, u64::saturating_add)
    }

    pub fn heading(&self) -> Result<Heading, ReadFault> {
        let declared = match (self.conversion.meaning, &self.categories) {
            (Meaning::Text, Some(Categories { are_ranked, levels })) => {
                let levels = levels.clone().map_or_else(|| self.dictionaries(), Ok)?;
                Declared::Categories {
                    levels: distinct(levels.iter().map(|own| tidy(own).into_owned()).collect()),
                    are_ranked: *are_ranked,
                }
            }
            (Meaning::Text | Meaning::Bytes, _) => Declared::Text,
            (Meaning::Logical, _) => Declared::Logical,
            (Meaning::Moment(_), _) => self.conversion.edition.moments(),
            (Meaning::Unsupported(kind), _) => Declared::Unsupported(kind),
            (Meaning::Number | Meaning::Unsigned | Meaning::Decimal(_), _) => Declared::NUMBERS,
        };
        Ok(Heading::new(&self.name, declared))
    }

    /// The texts of each row group's dictionary, which lists categories in their order.
    fn dictionaries(&self) -> Result<Vec<String>, ReadFault> {
        let mut texts = Vec::new();
        for group in 0..self.metadata.num_row_groups() {
            let page = self.pages(group)?.get_next_page().map_err(damaged)?;
            if let Some(Page::DictionaryPage { buf, .. }) = page {
                let mut rest = &buf[..];
                while let Some((length, after)) = rest.split_first_chunk() {
                    let split = after.split_at_checked(u32::from_le_bytes(*length) as usize);
                    let (text, after) =
                        split.ok_or_else(|| damaged("a dictionary is cut short"))?;
                    texts.push(String::from_utf8_lossy(text).into_owned());
                    rest = after;
                }
                texts = distinct(texts);
            }
        }
        Ok(texts)
    }

    /// Adds the next `rows` rows to `cells`.
    pub fn read(&mut self, rows: usize, cells: &mut Cells) -> Result<(), ReadFault> {
        if let Meaning::Unsupported(_) = self.conversion.meaning {
            cells.reserve(rows)?;
            cells.extend(std::iter::repeat_n(f64::NAN, rows));
            return Ok(());
        }
        let mut wanted = rows;
        while wanted > 0 {
            let (mut reader, left) = match self.open.take() {
                Some(open @ (_, 1..)) => open,
                _ => self.open_next_group()?,
            };
            let count = wanted.min(left).min(ROWS_AT_ONCE);
            cells.reserve(count)?;
            decode(&mut reader, count, &self.conversion, cells)?;
            self.open = Some((reader, left - count));
            wanted -= count;
        }
        // A finished reader still holds its last page and its dictionary.
        self.open.take_if(|(_, left)| *left == 0);
        Ok(())
    }

    fn pages(&self, group: usize) -> Result<CheckedPages, ReadFault> {
        let group = self.metadata.row_group(group);
        let (chunk, rows) = (group.column(self.leaf), group.num_rows() as usize);
        let pages = SerializedPageReader::new(Arc::new(self.file.clone()), chunk, rows, None);
        Ok(CheckedPages(pages.map_err(damaged)?))
    }

    fn open_next_group(&mut self) -> Result<(ColumnReader, usize), ReadFault> {
        let pages = Box::new(self.pages(self.next_group)?);
        let group = self.metadata.row_group(self.next_group);
        self.next_group += 1;
        let descriptor = group.column(self.leaf).column_descr_ptr();
        Ok((
            get_column_reader(descriptor, pages),
            group.num_rows() as usize,
        ))
    }
}

/// A zone as Arrow names it: `Europe/Berlin`, or an offset such as `+02:00`.
fn time_zone(name: &str) -> Option<TimeZone> {
    let offset =
        |format| -> Option<Offset> { jiff::fmt::strtime::parse(format, name).ok()?.offset() };
    (offset("%:z").map(TimeZone::fixed)).or_else(|| TimeZone::get(name).ok())
}

fn decode(
    reader: &mut ColumnReader,
    rows: usize,
    conversion: &Conversion,
    cells: &mut Cells,
) -> Result<(), ReadFault> {
    let unsigned = conversion.meaning == Meaning::Unsigned;
    match reader {
        ColumnReader::DoubleColumnReader(reader) => Run::read(reader, rows)?.numbers(cells, |x| x),
        ColumnReader::FloatColumnReader(reader) => {
            Run::read(reader, rows)?.numbers(cells, |x| conversion.edition.widen(x))
        }
        ColumnReader::BoolColumnReader(reader) => {
            Run::read(reader, rows)?.numbers(cells, f64::from)
        }
        ColumnReader::Int32ColumnReader(reader) => {
            Run::read(reader, rows)?.each(cells, |&x, cells| {
                conversion.push_integer(
                    if unsigned {
                        (x as u32).into()
                    } else {
                        x.into()
                    },
                    cells,
                );
            })
        }
        ColumnReader::Int64ColumnReader(reader) => {
            Run::read(reader, rows)?.each(cells, |&x, cells| {
                conversion.push_integer(
                    if unsigned {
                        (x as u64).into()
                    } else {
                        x.into()
                    },
                    cells,
                );
            })
        }
        ColumnReader::Int96ColumnReader(reader) => {
            Run::read(reader, rows)?
                .each(cells, |x, cells| conversion.push_integer(nanos(x), cells));
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            Run::read(reader, rows)?.each(cells, |x, cells| conversion.push_bytes(x.data(), cells));
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            Run::read(reader, rows)?.each(cells, |x, cells| conversion.push_bytes(x.data(), cells));
        }
    }
    Ok(())
}

/// Spark's timestamps: nanoseconds within a Julian day.
fn nanos(stamp: &Int96) -> i128 {
    const JULIAN_DAY_OF_1970: i128 = 2_440_588;
    let word = |at: usize| i128::from(stamp.data()[at]);
    (word(2) - JULIAN_DAY_OF_1970) * NANOS_IN_A_DAY + (word(1) << 32 | word(0))
}

/// Some consecutive rows: the values that are present, and where the nulls fall between them.
struct Run<T> {
    values: Vec<T>,
    /// For each row, 0 if it is null. Empty if no row is.
    levels: Vec<i16>,
}

impl<T> Run<T> {
    fn read<D: DataType<T = T>>(
        reader: &mut ColumnReaderImpl<D>,
        rows: usize,
    ) -> Result<Run<T>, ReadFault> {
        let (mut values, mut levels) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        let counts = reader.read_records(rows, Some(&mut levels), None, &mut values);
        if counts.map_err(damaged)?.0 != rows {
            return Err(damaged("a column has too few rows"));
        }
        if values.len() == rows {
            levels.clear();
        }
        Ok(Run { values, levels })
    }

    fn each(&self, cells: &mut Cells, push: impl Fn(&T, &mut Cells)) {
        let mut values = self.values.iter();
        for &level in &self.levels {
            match (level == 1).then(|| values.next()).flatten() {
                Some(value) => push(value, cells),
                None => cells.push_number(f64::NAN),
            }
        }
        values.for_each(|value| push(value, cells));
    }

    fn numbers(&self, cells: &mut Cells, number: impl Fn(T) -> f64)
    where
        T: Copy,
    {
        if self.levels.is_empty() {
            cells.extend(self.values.iter().map(|&value| number(value)));
        } else {
            self.each(cells, |&value, cells| cells.push_number(number(value)));
        }
    }
}
