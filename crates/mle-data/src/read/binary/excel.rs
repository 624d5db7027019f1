//! Excel's `.xlsx` workbooks.
//!
//! People lay out a sheet as they do a CSV file, with titles, units and totals. So the sheet is
//! written out as tab-separated text, a line for each row, and the text reader does the rest.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read, Seek, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::Stored;
use crate::read::cells::number::{Spelled, could_be_grouped};
use crate::read::input::Input;
use crate::read::text::TextReader;
use crate::read::{Edition, Format, ReadFault, ReadNote, ReadOptions, Wanted, limits};

const MOST_ROWS: u32 = 1 << 20;
const MOST_COLUMNS: u32 = 1 << 14;

fn damaged(error: impl std::fmt::Display) -> ReadFault {
    Format::Excel.damaged(error)
}

pub fn open(input: Input, options: &ReadOptions, wanted: &Wanted) -> Result<TextReader, ReadFault> {
    let mut file = Stored::new(input)?;
    let limit = limits::expanded(file.size);
    let (sheet, note) = Format::Excel.guard(|| {
        check_archive(&mut file.bytes, limit)?;
        choose_sheet(&mut Xlsx::new(file.bytes).map_err(damaged)?, options, limit)
    })?;
    let options = ReadOptions {
        delimiter: Some('\t'),
        ..options.clone()
    };
    TextReader::of_sheet(sheet.into_text(limit)?, note, &options, wanted)
}

/// Unpacks every part into nothing. This tests its checksum and its true size, neither of which
/// the library does.
fn check_archive(file: impl Read + Seek, mut limit: u64) -> Result<(), ReadFault> {
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    let mut has_workbook = false;
    for part in 0..archive.len() {
        let part = archive.by_index(part).map_err(damaged)?;
        has_workbook |= part
            .name_raw()
            .to_ascii_lowercase()
            .ends_with(b"workbook.xml");
        let size = io::copy(&mut part.take(limit + 1), &mut io::sink()).map_err(damaged)?;
        limit = limit.checked_sub(size).ok_or(ReadFault::ExpandsTooFar)?;
    }
    let kind = "a zip archive, but not an .xlsx workbook";
    has_workbook
        .then_some(())
        .ok_or(ReadFault::Unsupported { kind })
}

fn choose_sheet(
    workbook: &mut Xlsx<impl Read + Seek>,
    options: &ReadOptions,
    limit: u64,
) -> Result<(Sheet, Option<ReadNote>), ReadFault> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    let mut read = |name: &str| Sheet::read(workbook, name, options, limit);
    if let Some(given) = &options.sheet {
        let names: Vec<String> = sheets.into_iter().map(|sheet| sheet.name).collect();
        let by_name = names
            .iter()
            .find(|name| name.to_lowercase() == given.to_lowercase());
        let by_position = || names.get(given.parse::<usize>().ok()?.checked_sub(1)?);
        return match by_name.or_else(by_position) {
            Some(name) => Ok((read(name)?, None)),
            None => Err(ReadFault::NoSuchSheet {
                given: given.clone(),
                sheets: names,
            }),
        };
    }
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut fallback = None;
    for (position, about) in sheets.into_iter().enumerate() {
        let sheet = read(&about.name)?;
        if sheet.holds_a_table() {
            let note = (position > 0).then_some(ReadNote::LaterSheet { sheet: about.name });
            return Ok((sheet, note));
        }
        if fallback.is_none() && sheet.width > 0 {
            fallback = Some(sheet);
        }
    }
    Ok((fallback.ok_or(ReadFault::Empty)?, None))
}

/// A sheet's filled cells, as text.
#[derive(Default)]
struct Sheet {
    text: Vec<u8>,
    /// For each row, where its text ends and how many cells it has.
    rows: Vec<(usize, u32)>,
    width: u32,
    numbers: usize,
    /// The last row of each merged cell, by its first position.
    last_rows: HashMap<Position, u32>,
    /// The next position under each open merged cell, with its text and last row.
    covered: BTreeMap<Position, (std::ops::Range<usize>, u32)>,
}

/// A row and a column, from 0.
type Position = (u32, u32);

impl Sheet {
    fn read(
        workbook: &mut Xlsx<impl Read + Seek>,
        name: &str,
        options: &ReadOptions,
        limit: u64,
    ) -> Result<Sheet, ReadFault> {
        let mut sheet = Sheet::default();
        if options.edition != Edition::First {
            let merged = workbook.merge_cells_by_sheet_name(name).map_err(damaged)?;
            sheet.last_rows = merged.iter().map(|own| (own.start, own.end.0)).collect();
        }
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            if *cell.get_value() != DataRef::Empty {
                let position = cell.get_position();
                sheet.fill_merged(position, limit)?;
                sheet.covered.remove(&position);
                sheet.move_to(position)?;
                let start = sheet.text.len();
                sheet.write(cell.get_value(), options.decimal)?;
                let last_row = sheet.last_rows.get(&position).copied().unwrap_or(0);
                sheet.close_cell(position, start, last_row, limit)?;
            }
        }
        sheet.fill_merged((MOST_ROWS, 0), limit)?;
        Ok(sheet)
    }

    /// Repeats the values of merged cells in the rows that they cover, up to a position. Columns
    /// that they cover stay empty, so that a title does not look like a header.
    fn fill_merged(&mut self, end: Position, limit: u64) -> Result<(), ReadFault> {
        while let Some(next) = self.covered.first_entry().filter(|next| *next.key() < end) {
            let (position, (value, last_row)) = next.remove_entry();
            self.move_to(position)?;
            let start = self.text.len();
            self.text.extend_from_within(value);
            self.close_cell(position, start, last_row, limit)?;
        }
        Ok(())
    }

    /// Ends a cell whose text begins at `start`, and which reaches down to `last_row`.
    fn close_cell(
        &mut self,
        (row, column): Position,
        start: usize,
        last_row: u32,
        limit: u64,
    ) -> Result<(), ReadFault> {
        let end = self.text.len();
        self.rows.last_mut().expect("moving adds a row").0 = end;
        if row < last_row {
            self.covered
                .insert((row + 1, column), (start..end, last_row));
        }
        if end as u64 > limit {
            return Err(ReadFault::ExpandsTooFar);
        }
        Ok(())
    }

    /// Notes and codebooks have few numbers, or a single column.
    fn holds_a_table(&self) -> bool {
        let wide_rows = self.rows.iter().filter(|&&(_, cells)| cells > 1).count();
        wide_rows > 1 && 2 * self.numbers >= wide_rows
    }

    fn move_to(&mut self, (row, column): (u32, u32)) -> Result<(), ReadFault> {
        if row >= MOST_ROWS || column >= MOST_COLUMNS || (row as usize) + 1 < self.rows.len() {
            return Err(damaged("a cell is out of place"));
        }
        self.rows.resize(row as usize + 1, (self.text.len(), 0));
        let cells = &mut self.rows[row as usize].1;
        if column < *cells {
            return Err(damaged("a cell is out of place"));
        }
        let tabs = column - cells.saturating_sub(1);
        self.text.extend(std::iter::repeat_n(b'\t', tabs as usize));
        *cells = column + 1;
        self.width = self.width.max(*cells);
        Ok(())
    }

    fn write(&mut self, value: &DataRef<'_>, decimal: Option<char>) -> io::Result<()> {
        match value {
            DataRef::Int(number) => self.write_number(*number as f64, decimal),
            DataRef::Float(number) => self.write_number(*number, decimal),
            DataRef::DateTime(time) if time.is_duration() => {
                self.write_number(time.as_f64(), decimal)
            }
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
                let date = format!("{year:04}-{month:02}-{day:02}");
                let clock = format!("{hour:02}:{minute:02}:{second:02}");
                match time.as_f64() {
                    days if days < 1.0 => write!(self.text, "{clock}"),
                    days if days.fract() == 0.0 => write!(self.text, "{date}"),
                    _ => write!(self.text, "{date} {clock}"),
                }
            }
            DataRef::Bool(truth) => write!(self.text, "{truth}"),
            DataRef::Error(error) => write!(self.text, "{error}"),
            DataRef::SharedString(text) => self.write_text(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                self.write_text(text)
            }
            DataRef::Empty => Ok(()),
        }
    }

    fn write_number(&mut self, number: f64, decimal: Option<char>) -> io::Result<()> {
        let start = self.text.len();
        self.numbers += 1;
        if number == 0.0 || (1e-5..1e15).contains(&number.abs()) {
            write!(self.text, "{number}")?;
        } else {
            write!(self.text, "{number:e}")?;
        }
        // A fourth decimal settles that 1.234 is not a thousand and more.
        if could_be_grouped(&self.text[start..]) {
            self.text.push(b'0');
        }
        if let (Some(','), Some(point)) =
            (decimal, self.text[start..].iter_mut().find(|b| **b == b'.'))
        {
            *point = b',';
        }
        Ok(())
    }

    /// A line break becomes a space, so that lines stay rows.
    fn write_text(&mut self, text: &str) -> io::Result<()> {
        self.numbers += usize::from(Spelled::parse(text.trim()).is_some());
        let text = text
            .replace('"', "\"\"")
            .replace("\r\n", " ")
            .replace(['\r', '\n'], " ");
        write!(self.text, "\"{text}\"")
    }

    /// The rows as lines with the same number of cells.
    fn into_text(self, limit: u64) -> Result<Vec<u8>, ReadFault> {
        let mut lines = Vec::with_capacity(self.text.len() + self.rows.len());
        let mut start = 0;
        for (end, cells) in self.rows {
            lines.extend_from_slice(&self.text[start..end]);
            lines.extend(std::iter::repeat_n(
                b'\t',
                self.width.saturating_sub(cells.max(1)) as usize,
            ));
            lines.push(b'\n');
            start = end;
            if lines.len() as u64 > limit {
                return Err(ReadFault::ExpandsTooFar);
            }
        }
        Ok(lines)
    }
}
