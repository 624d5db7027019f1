//! Stata's `.dta` files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read};

use dta::stata::dta::byte_order::ByteOrder;
use dta::stata::dta::dta_error::DtaError;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::header::Header;
use dta::stata::dta::release::Release;
use dta::stata::dta::value::Value;
use dta::stata::dta::variable::Variable;
use dta::stata::dta::variable_type::VariableType;
use dta::stata::temporal::TemporalKind;
use encoding_rs::{UTF_8, X_USER_DEFINED};

use super::{Loaded, Stored};
use crate::read::cells::words::tidy;
use crate::read::cells::{Cells, Declared, Heading, guess_encoding};
use crate::read::input::Input;
use crate::read::{
    Batch, Edition, Format, MostRows, ReadFault, ReadNote, ReadOptions, Wanted, check_rows,
};
use crate::table::{Date, ValueLabel};

/// Where a long string is kept: its variable and observation.
type Reference = (u32, u64);

/// A wanted variable as it is read.
struct Loading {
    position: usize,
    edition: Edition,
    clock: Option<Clock>,
    cells: Cells,
    /// A long string's text comes after all the rows.
    references: Vec<Reference>,
}

/// What a date or time counts from the start of 1960.
#[derive(Clone, Copy)]
enum Clock {
    Days,
    Milliseconds,
}

impl Clock {
    /// Weeks, months and longer periods stay Stata's numbers, which count them evenly, and so do
    /// times with leap seconds.
    fn of(variable: &Variable) -> Option<Clock> {
        match TemporalKind::from_format(&variable.format().replacen("%-", "%", 1))? {
            TemporalKind::Date => Some(Clock::Days),
            TemporalKind::DateTime => Some(Clock::Milliseconds),
            _ => None,
        }
    }

    fn days_since_1970(self, count: f64) -> f64 {
        const DAYS_BEFORE_1970: f64 = 3653.0;
        match self {
            Clock::Days => count - DAYS_BEFORE_1970,
            Clock::Milliseconds => {
                let micros = (count - DAYS_BEFORE_1970 * 86_400e3).round() * 1e3;
                Date::from_micros(micros as i128).days
            }
        }
    }
}

fn damaged(error: DtaError) -> ReadFault {
    Format::Stata.damaged(error)
}

/// Before Stata 14 a file does not say how its text is encoded, and later ones often hold text
/// that was never converted. So the library is given an encoding that keeps every byte, and this
/// gives the bytes back.
fn bytes(text: &str) -> std::borrow::Cow<'_, [u8]> {
    X_USER_DEFINED.encode(text).0
}

pub fn read(
    input: Input,
    options: &ReadOptions,
    wanted: &Wanted,
    most: MostRows<'_>,
) -> Result<Loaded, ReadFault> {
    let file = Watched(RefCell::new(Stored::new(input)?));
    Format::Stata.guard(|| read_sections(&file, options, wanted, most))
}

fn read_sections(
    file: &Watched,
    options: &ReadOptions,
    wanted: &Wanted,
    most: MostRows<'_>,
) -> Result<Loaded, ReadFault> {
    let reader = DtaReader::new().encoding(X_USER_DEFINED).from_reader(file);
    let reader = reader.read_header().map_err(damaged)?;
    let header = reader.header().clone();
    let (width, rows) = (
        u64::from(header.variable_count()),
        header.observation_count(),
    );
    if width == 0 {
        return Err(ReadFault::Empty);
    }
    file.check_room(width.saturating_mul(rows.saturating_add(16)))?;
    let rows = rows as usize;

    let mut reader = reader.read_schema().map_err(damaged)?;
    let variables = reader.schema().variables().to_vec();
    loop {
        file.check_next(Item::Characteristic, &header)?;
        if reader.read_characteristic().map_err(damaged)?.is_none() {
            break;
        }
    }

    let mut reader = reader.into_record_reader().map_err(damaged)?;
    let names = variables.iter().map(Variable::name);
    let named = options.named_encoding()?;
    let name_encoding =
        named.unwrap_or_else(|| guess_encoding(&bytes(&names.collect::<Vec<_>>().join("\n"))));
    let name =
        |variable: &Variable| tidy(&name_encoding.decode(&bytes(variable.name())).0).into_owned();
    let names: Vec<String> = variables.iter().map(name).collect();
    check_rows(
        rows,
        most(names.iter().filter(|name| wanted.includes(name)).count()),
    )?;
    let mut loading: Vec<Loading> = (0..names.len())
        .filter(|&position| wanted.includes(&names[position]))
        .map(|position| Loading {
            position,
            edition: options.edition,
            clock: Clock::of(&variables[position]).filter(|_| options.edition != Edition::First),
            cells: Cells::with_room(rows),
            references: Vec::new(),
        })
        .collect();
    while let Some(record) = reader.read_lazy_record().map_err(damaged)? {
        for column in &mut loading {
            column.push(record.value(column.position).map_err(damaged)?);
        }
    }

    let mut reader = reader.into_long_string_reader().map_err(damaged)?;
    let mut long_strings = HashMap::from([((0, 0), Vec::new())]);
    let needs_long_strings = loading.iter().any(|column| !column.references.is_empty());
    loop {
        file.check_next(Item::LongString, &header)?;
        let Some(text) = reader.read_long_string().map_err(damaged)? else {
            break;
        };
        if needs_long_strings {
            long_strings.insert((text.variable(), text.observation()), text.data().to_vec());
        }
    }
    for column in &mut loading {
        for reference in std::mem::take(&mut column.references) {
            let text = long_strings.get(&reference);
            column
                .cells
                .push_text(text.ok_or_else(|| Format::Stata.damaged("a long string is lost"))?);
        }
    }

    let mut reader = reader.into_value_label_reader().map_err(damaged)?;
    let mut sets = Vec::new();
    loop {
        file.check_next(Item::Labels, &header)?;
        let Some(set) = reader.read_value_label_set().map_err(damaged)? else {
            break;
        };
        sets.push(set);
    }
    if header.release().is_xml_like() && !file.peek()?.starts_with(b"</stata_dta>") {
        return Err(Format::Stata.damaged("its closing tag is missing"));
    }

    let labels = sets
        .iter()
        .flat_map(|set| set.entries())
        .map(|entry| entry.label());
    let labels: Vec<&str> = labels
        .chain(variables.iter().map(Variable::label))
        .collect();
    let labels = labels.join("\n");
    let encoding = named.or_else(|| (!labels.is_ascii()).then(|| guess_encoding(&bytes(&labels))));
    let decode = |text| tidy(&encoding.unwrap_or(UTF_8).decode(&bytes(text)).0).into_owned();
    let heading = |column: &Loading| {
        let variable = &variables[column.position];
        let (declared, encoding) = match (variable.variable_type(), column.clock) {
            (VariableType::FixedString(_), _) => (Declared::Text, encoding),
            // pandas writes these in UTF-8 and the rest of the same file in Latin-1.
            (VariableType::LongString, _) => (Declared::Text, named),
            (_, Some(_)) => (Declared::Dates, encoding),
            (_, None) => (Declared::NUMBERS, encoding),
        };
        let set = (sets.iter()).find(|set| set.name() == variable.value_label_name());
        let labels = (set.iter().flat_map(|set| set.entries()))
            .filter(|entry| entry.value() < FIRST_MISSING_CODE)
            .map(|entry| ValueLabel {
                value: entry.value().into(),
                label: decode(entry.label()),
            });
        Heading {
            label: decode(variable.label()),
            value_labels: labels.collect(),
            encoding,
            is_guessed: named.is_none(),
            ..Heading::new(&names[column.position], declared)
        }
    };
    let guesses = [name_encoding]
        .into_iter()
        .chain(encoding)
        .filter(|_| named.is_none());
    let mut notes = Vec::from_iter(guesses.filter_map(ReadNote::of_guess));
    notes.dedup();
    Ok(Loaded {
        headings: loading.iter().map(heading).collect(),
        header: names,
        batch: Some(Batch {
            columns: loading.into_iter().map(|column| column.cells).collect(),
            rows,
            notes,
            ..Batch::default()
        }),
    })
}

/// From here up, the codes in a set of labels stand for `.` and `.a` to `.z`.
const FIRST_MISSING_CODE: i32 = 2_147_483_621;

impl Loading {
    fn push(&mut self, value: Value<'_>) {
        let number = match value {
            Value::Byte(number) => number.present().map(f64::from),
            Value::Int(number) => number.present().map(f64::from),
            Value::Long(number) => number.present().map(f64::from),
            Value::Float(number) => number.present().map(|x| self.edition.widen(x)),
            Value::Double(number) => number.present(),
            Value::String(text) => return self.cells.push_text(&bytes(&text)),
            Value::LongStringRef(at) => {
                return self.references.push((at.variable(), at.observation()));
            }
        };
        let number = number.map(|x| self.clock.map_or(x, |clock| clock.days_since_1970(x)));
        self.cells.push_number(number.unwrap_or(f64::NAN));
    }
}

/// The parts of a file that start with their own length.
enum Item {
    Characteristic,
    LongString,
    Labels,
}

/// The file, shared with the library. The library fills a buffer of whatever length an item
/// claims, up to 4 GiB, so each claim is first compared with the size of the file.
struct Watched(RefCell<Stored>);

impl Read for &Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().bytes.read(buffer)
    }
}

impl Watched {
    fn peek(&self) -> io::Result<Vec<u8>> {
        let bytes = &mut self.0.borrow_mut().bytes;
        let mut next = Vec::with_capacity(48);
        bytes.by_ref().take(48).read_to_end(&mut next)?;
        bytes.seek_relative(-(next.len() as i64))?;
        Ok(next)
    }

    fn check_room(&self, claimed: u64) -> Result<(), ReadFault> {
        if claimed > self.0.borrow().size {
            return Err(Format::Stata.damaged("it claims more data than it holds"));
        }
        Ok(())
    }

    fn check_next(&self, item: Item, header: &Header) -> Result<(), ReadFault> {
        let (next, release) = (self.peek()?, header.release());
        let after = |section: &[u8], tag: &[u8]| {
            next.strip_prefix(section)
                .unwrap_or(&next)
                .strip_prefix(tag)
        };
        let length = match item {
            Item::Characteristic if release.is_xml_like() => after(b"<characteristics>", b"<ch>"),
            Item::Labels if release.is_xml_like() => after(b"<value_labels>", b"<lbl>"),
            Item::LongString if release.is_xml_like() => {
                let before_length = if release == Release::V117 { 9 } else { 13 };
                after(b"<strls>", b"GSO").and_then(|rest| rest.get(before_length..))
            }
            // The library would take this for the end of the labels.
            Item::Labels if (1..4).contains(&next.len()) => {
                return Err(Format::Stata.damaged("it ends within its labels"));
            }
            Item::Labels if release >= Release::V108 => Some(&next[..]),
            // The library would skip an unknown kind, and trust the length of the one after.
            Item::Characteristic if release >= Release::V105 && next.first() > Some(&1) => {
                return Err(Format::Stata.damaged("a characteristic is of no known kind"));
            }
            Item::Characteristic if release >= Release::V110 => next.get(1..),
            // The oldest releases have lengths of 16 bits.
            _ => None,
        };
        let length =
            length
                .and_then(|bytes| bytes.first_chunk())
                .map(|&bytes| match header.byte_order() {
                    ByteOrder::LittleEndian => u32::from_le_bytes(bytes),
                    ByteOrder::BigEndian => u32::from_be_bytes(bytes),
                });
        self.check_room(length.unwrap_or(0).into())
    }
}
