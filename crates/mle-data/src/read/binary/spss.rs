//! SPSS's `.sav` and `.zsav` files.

use std::io::{Read, Seek, SeekFrom};

use ambers::{MissingSpec, SpssMetadata, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, DurationMicrosecondType, Float64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrayRef};

use super::{Loaded, NANOS_IN_A_DAY, Stored};
use crate::read::cells::words::tidy;
use crate::read::cells::{Cells, Declared, Heading};
use crate::read::input::Input;
use crate::read::{
    Batch, Edition, Format, MostRows, ReadFault, ReadNote, ReadOptions, Wanted, check_rows, limits,
};
use crate::table::ValueLabel;

/// The library unpacks this many whole rows at a time, wanted columns or not.
const ROWS_AT_ONCE: usize = 1024;

fn damaged(error: impl std::fmt::Display) -> ReadFault {
    Format::Spss.damaged(error)
}

pub fn read(
    input: Input,
    options: &ReadOptions,
    wanted: &Wanted,
    most: MostRows<'_>,
) -> Result<Loaded, ReadFault> {
    let is_zipped = input.start.starts_with(b"$FL3");
    let mut file = Stored::new(input)?;
    if is_zipped {
        check_blocks(&mut file)?;
    }
    if options.edition != Edition::First {
        file = super::swap::little_endian(file)?;
    }
    Format::Spss.guard(|| read_rows(file, options, wanted, most))
}

fn read_rows(
    file: Stored,
    options: &ReadOptions,
    wanted: &Wanted,
    most: MostRows<'_>,
) -> Result<Loaded, ReadFault> {
    let mut scanner = ambers::scan_sav_from_reader(file.bytes, ROWS_AT_ONCE).map_err(damaged)?;
    let metadata = scanner.metadata().clone();
    let names = metadata.variable_names.iter().map(String::as_str);
    let loaded: Vec<&str> = names
        .clone()
        .filter(|name| wanted.includes(&tidy(name)))
        .collect();
    let first = names.clone().next().ok_or(ReadFault::Empty)?;
    // Counting the rows takes at least one column.
    let selected = if loaded.is_empty() {
        &[first][..]
    } else {
        &loaded
    };
    scanner.select(selected).map_err(damaged)?;

    let claimed = metadata
        .number_rows
        .and_then(|rows| usize::try_from(rows).ok());
    let room = claimed.unwrap_or(0).min(file.size as usize);
    let most = most(loaded.len());
    check_rows(room, most)?;
    let mut columns: Vec<_> = loaded
        .iter()
        .map(|name| Loading::new(name, &metadata, room, options.edition))
        .collect();
    while let Some(batch) = scanner.next_batch().map_err(damaged)? {
        check_rows(scanner.rows_read(), most)?;
        for (column, array) in columns.iter_mut().zip(batch.columns()) {
            column.cells.reserve(array.len())?;
            column.push(array);
        }
    }
    let rows = scanner.rows_read();
    if let Some(claimed) = claimed.filter(|&claimed| claimed != rows) {
        return Err(damaged(format_args!("it has {rows} of {claimed} rows")));
    }

    let weights = (metadata.weight_variable.iter()).filter(|_| !options.unweighted);
    let notes = weights.map(|name| ReadNote::Weighted {
        column: tidy(name).into_owned(),
    });
    Ok(Loaded {
        header: names.map(|name| tidy(name).into_owned()).collect(),
        headings: columns.iter().map(|own| own.heading(&metadata)).collect(),
        batch: Some(Batch {
            columns: columns.into_iter().map(|column| column.cells).collect(),
            rows,
            notes: notes.collect(),
            ..Batch::default()
        }),
    })
}

/// A wanted variable as it is read.
struct Loading<'a> {
    name: &'a str,
    /// The codes that the file declares missing. The library hands them over as values.
    missing: &'a [MissingSpec],
    cells: Cells,
    declared: Declared,
    edition: Edition,
}

impl<'a> Loading<'a> {
    fn new(
        name: &'a str,
        metadata: &'a SpssMetadata,
        rows: usize,
        edition: Edition,
    ) -> Loading<'a> {
        let missing = metadata.variable_missing_values.get(name);
        Loading {
            name,
            missing: missing.map_or(&[], Vec::as_slice),
            cells: Cells::with_room(rows),
            declared: Declared::NUMBERS,
            edition,
        }
    }

    fn is_missing(&self, number: f64) -> bool {
        self.missing.iter().any(|spec| match *spec {
            MissingSpec::Value(code) => number == code,
            MissingSpec::Range { lo, hi } => (lo..=hi).contains(&number),
            MissingSpec::StringValue(_) => false,
        })
    }

    fn push(&mut self, array: &ArrayRef) {
        if let Some(numbers) = array.as_primitive_opt::<Float64Type>() {
            numbers.iter().for_each(|number| self.push_number(number));
        } else if let Some(micros) = array.as_primitive_opt::<DurationMicrosecondType>() {
            micros
                .iter()
                .for_each(|micros| self.push_number(micros.map(|m| m as f64 / 1e6)));
        } else if let Some(days) = array.as_primitive_opt::<Date32Type>() {
            days.iter()
                .for_each(|days| self.push_moment(days.map(|d| i128::from(d) * NANOS_IN_A_DAY)));
        } else if let Some(micros) = array.as_primitive_opt::<TimestampMicrosecondType>() {
            micros
                .iter()
                .for_each(|micros| self.push_moment(micros.map(|m| i128::from(m) * 1000)));
        } else {
            array
                .as_string_view()
                .iter()
                .for_each(|text| self.push_text(text.unwrap_or_default()));
        }
    }

    fn push_number(&mut self, number: Option<f64>) {
        let present = number.filter(|&number| !self.is_missing(number));
        self.cells.push_number(present.unwrap_or(f64::NAN));
    }

    fn push_moment(&mut self, nanos: Option<i128>) {
        /// SPSS counts seconds from 14 October 1582.
        const SECONDS_BEFORE_1970: f64 = 12_219_379_200.0;
        let present =
            nanos.filter(|&nanos| !self.is_missing(nanos as f64 / 1e9 + SECONDS_BEFORE_1970));
        self.declared = self.edition.moments();
        match present {
            Some(nanos) => self.edition.push_moment(nanos, None, &mut self.cells),
            None => self.cells.push_number(f64::NAN),
        }
    }

    fn push_text(&mut self, text: &str) {
        let declares = |spec: &_| matches!(spec, MissingSpec::StringValue(code) if code.trim_end() == text.trim_end());
        let text = if self.missing.iter().any(declares) {
            ""
        } else {
            text
        };
        self.declared = Declared::Text;
        self.cells.push_text(text.as_bytes());
    }

    fn heading(&self, metadata: &SpssMetadata) -> Heading {
        let labels = metadata.value_labels(self.name).into_iter().flatten();
        let labels: Vec<ValueLabel> = labels
            .filter_map(|(code, label)| match *code {
                Value::Numeric(value) if !self.is_missing(value) => Some(ValueLabel {
                    value,
                    label: tidy(label).into_owned(),
                }),
                _ => None,
            })
            .collect();
        Heading {
            label: tidy(metadata.label(self.name).unwrap_or_default()).into_owned(),
            value_labels: labels,
            ..Heading::new(&tidy(self.name), self.declared.clone())
        }
    }
}

/// A `.zsav` file ends with a heading and a list of its blocks, in entries of 24 bytes. The library
/// allocates whatever size an entry claims, so the claims are checked first.
fn check_blocks(file: &mut Stored) -> Result<(), ReadFault> {
    let mut expanded = 0;
    for blocks in 0..file.size / 24 {
        let mut entry = [0; 24];
        file.bytes
            .seek(SeekFrom::Start(file.size - 24 * (blocks + 1)))?;
        file.bytes.read_exact(&mut entry)?;
        let [.., first, second] = entry.as_chunks::<4>().0 else {
            unreachable!("an entry has six words")
        };
        // The file's byte order is whichever makes the sizes plausible.
        let orders = [u32::from_le_bytes, u32::from_be_bytes];
        let sizes = orders.map(|number| (u64::from(number(*first)), u64::from(number(*second))));
        if entry[8..16] == [0; 8] && sizes.iter().any(|&(_, count)| count == blocks) {
            return Ok(());
        }
        // Deflate cannot shrink data more than 1032 times.
        let possible = |&(full, packed): &(u64, u64)| packed <= file.size && full <= 1032 * packed;
        let Some((full, _)) = sizes.into_iter().find(possible) else {
            break;
        };
        expanded += full;
        if expanded > limits::expanded(file.size) {
            return Err(ReadFault::ExpandsTooFar);
        }
    }
    Err(damaged("its list of blocks is wrong"))
}
