//! One rectangular table at full precision, for other programs.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use csv::{ByteRecord, Writer, WriterBuilder};

use super::prose::is_unprintable;
use super::table::{Cell, Column, Line, Table};
use super::{Block, Report};

/// The fields that one column can turn into, in the order of [`SUFFIXES`].
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Value,
    StdError,
    PValue,
    Low,
    High,
}

const SUFFIXES: [&str; 5] = ["", "_std_error", "_p_value", "_low", "_high"];

#[derive(Clone, Copy)]
enum Field<'a> {
    Empty,
    Text(&'a str),
    Count(u64),
    Number(f64),
}

fn for_each_field<'a>(cell: &'a Cell, mut visit: impl FnMut(Part, Field<'a>)) {
    match *cell {
        Cell::Empty => {}
        Cell::Text(ref text) => visit(Part::Value, Field::Text(text)),
        Cell::Count(count) => visit(Part::Value, Field::Count(count)),
        Cell::Number(value) | Cell::Fixed(value, _) | Cell::PValue(value) => {
            visit(Part::Value, Field::Number(value))
        }
        Cell::Estimate { value, p_value } => {
            visit(Part::Value, Field::Number(value));
            visit(Part::PValue, Field::Number(p_value));
        }
        Cell::StdError(value) => visit(Part::StdError, Field::Number(value)),
        Cell::Interval(low, high) => {
            visit(Part::Low, Field::Number(low));
            visit(Part::High, Field::Number(high));
        }
    }
}

/// The names of the output's columns, shared by all the tables.
#[derive(Default)]
struct Header {
    names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Header {
    /// The position of the column `name`, numbered if the same table has `taken` that name already.
    fn position(&mut self, name: &str, taken: &mut HashSet<String>) -> usize {
        let name = if name.is_empty() { "name" } else { name };
        let mut unique = name.to_owned();
        let mut copy = 1;
        while !taken.insert(unique.clone()) {
            copy += 1;
            unique = format!("{name}_{copy}");
        }
        *self.positions.entry(unique).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }
}

/// Where one table's fields go in a record.
struct Placement {
    title: Option<usize>,
    section: Option<usize>,
    columns: Vec<[usize; SUFFIXES.len()]>,
}

impl Placement {
    fn new(table: &Table, one_of_several: bool, header: &mut Header) -> Self {
        let mut used = vec![[false; SUFFIXES.len()]; table.columns.len()];
        for row in 0..table.row_count() {
            for (cell, used) in table.cells(row).iter().zip(&mut used) {
                for_each_field(cell, |part, _| used[part as usize] = true);
            }
        }
        let mut taken = HashSet::new();
        let mut place = |name: &str| header.position(name, &mut taken);
        let title = one_of_several.then(|| place("table"));
        let section = table.has_sections().then(|| place(&table.section_name));
        let columns = table.columns.iter().zip(used).map(|(column, used)| {
            if used.iter().filter(|&&used| used).count() <= 1 {
                return [place(&column.csv_name); SUFFIXES.len()];
            }
            std::array::from_fn(|part| {
                if used[part] {
                    place(&(column.csv_name.clone() + SUFFIXES[part]))
                } else {
                    0
                }
            })
        });
        Self {
            title,
            section,
            columns: columns.collect(),
        }
    }
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut records = Records {
        writer: WriterBuilder::new()
            .buffer_capacity(1 << 16)
            .from_writer(out),
        record: ByteRecord::new(),
    };
    for_each_record(report, |fields| records.write(fields.iter().copied()))?;
    records.writer.flush()
}

impl Report {
    /// Passes each record of the CSV to `visit`, the header first, as cells that are empty or hold
    /// a text, a count or a number.
    pub fn for_each_record(&self, mut visit: impl FnMut(&[Cell])) {
        let mut cells = Vec::new();
        let Ok(()) = for_each_record(self, |fields| {
            cells.clear();
            cells.extend(fields.iter().map(|field| match *field {
                Field::Empty => Cell::Empty,
                Field::Text(text) => Cell::Text(text.into()),
                Field::Count(count) => Cell::Count(count),
                Field::Number(value) => Cell::Number(value),
            }));
            visit(&cells);
            Ok::<_, std::convert::Infallible>(())
        });
    }
}

fn for_each_record<E>(
    report: &Report,
    mut visit: impl FnMut(&[Field<'_>]) -> Result<(), E>,
) -> Result<(), E> {
    let shown = report.blocks.iter().filter_map(|block| match block {
        Block::Table(table) => Some(table),
        _ => None,
    });
    let mut tables: Vec<&Table> = report
        .csv_table
        .as_ref()
        .map_or_else(|| shown.collect(), |table| vec![table]);
    let facts;
    if tables.is_empty() {
        facts = table_of_facts(report);
        tables.push(&facts);
    }
    let mut header = Header::default();
    let placements: Vec<_> = tables
        .iter()
        .map(|table| Placement::new(table, tables.len() > 1, &mut header))
        .collect();

    visit(&Vec::from_iter(
        header.names.iter().map(|name| Field::Text(name)),
    ))?;
    for (index, (table, placement)) in tables.iter().zip(&placements).enumerate() {
        let title = if table.title.is_empty() {
            Field::Count(index as u64 + 1)
        } else {
            Field::Text(&table.title)
        };
        let mut section = Field::Empty;
        let mut fields = vec![Field::Empty; header.names.len()];
        for line in table.lines() {
            match line {
                Line::Section(title) => section = Field::Text(title),
                Line::Rule => section = Field::Empty,
                Line::Row(row) => {
                    for (cell, positions) in table.cells(row).iter().zip(&placement.columns) {
                        for_each_field(cell, |part, field| {
                            fields[positions[part as usize]] = field
                        });
                    }
                    if table.continues_above(row + 1) {
                        continue;
                    }
                    for (position, field) in
                        [(placement.title, title), (placement.section, section)]
                    {
                        position.inspect(|&position| fields[position] = field);
                    }
                    visit(&fields)?;
                    fields.fill(Field::Empty);
                }
            }
        }
    }
    Ok(())
}

fn table_of_facts(report: &Report) -> Table {
    let mut table = Table::new(["name", "value"].map(Column::new));
    for block in &report.blocks {
        if let Block::Facts(facts) = block {
            for (name, value) in facts {
                table.row([name.into(), value.clone()]);
            }
        }
    }
    table
}

struct Records<'a> {
    writer: Writer<&'a mut dyn Write>,
    record: ByteRecord,
}

impl Records<'_> {
    fn write<'a>(&mut self, fields: impl Iterator<Item = Field<'a>>) -> io::Result<()> {
        let mut digits = ryu::Buffer::new();
        self.record.clear();
        for field in fields {
            let text: Cow<str> = match field {
                Field::Empty => "".into(),
                Field::Text(text) => inert(text),
                Field::Count(count) => count.to_string().into(),
                Field::Number(value) if value.is_nan() => "".into(),
                Field::Number(f64::INFINITY) => "Inf".into(),
                Field::Number(f64::NEG_INFINITY) => "-Inf".into(),
                // Adding zero turns a negative zero into a plain one.
                Field::Number(value) => {
                    let text = digits.format_finite(value + 0.0);
                    text.strip_suffix(".0").unwrap_or(text).into()
                }
            };
            self.record.push_field(text.as_bytes());
        }
        // The error is unwrapped so that a caller can still recognise a closed pipe.
        self.writer
            .write_byte_record(&self.record)
            .map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })
    }
}

/// Text that a spreadsheet will not run as a formula, nor a terminal as a command.
fn inert(text: &str) -> Cow<'_, str> {
    let is_dropped = |c: char| is_unprintable(c) && !c.is_whitespace();
    let text: Cow<str> = if text.contains(is_dropped) {
        text.replace(is_dropped, "").into()
    } else {
        text.into()
    };
    if text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err() {
        format!("'{text}").into()
    } else {
        text
    }
}
