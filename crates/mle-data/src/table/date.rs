//! Dates and times of day, which a column holds as days since 1970.

use std::fmt;
use std::str::FromStr;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime, Time};
use jiff::fmt::strtime;
use serde::{Deserialize, Serialize};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const MICROS_IN_A_DAY: f64 = 86_400e6;

/// A day on the calendar, perhaps with a time on the local clock. It displays as `2024-02-29`, or
/// as `2024-02-29 13:05:00`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Date {
    /// Days since 1 January 1970. A time of day is the fraction.
    pub days: f64,
}

impl Date {
    /// Reads a date that can mean only one day, such as `2024-02-29` or `29 Feb 2024`.
    pub fn parse(text: &str) -> Option<Date> {
        let written = WrittenDate::parse(text).filter(|written| !written.has_short_year)?;
        let mut readings = written.readings.into_iter().flatten();
        let first = readings.next()?;
        readings.all(|other| other == first).then_some(first)
    }

    /// Every date is made here, so that one moment is one number whatever file it came from.
    pub(crate) fn from_micros(micros: i128) -> Date {
        let day = MICROS_IN_A_DAY as i128;
        let (days, rest) = (micros.div_euclid(day) as i64, micros.rem_euclid(day) as i64);
        Date {
            days: days as f64 + rest as f64 / MICROS_IN_A_DAY,
        }
    }

    fn of(moment: DateTime) -> Date {
        Date::from_micros(moment.duration_since(EPOCH).as_micros())
    }

    /// The moment with the fewest decimals that is this date.
    fn moment(self) -> Option<DateTime> {
        let day = self.days.floor();
        let rounded = |unit: f64| {
            let rest = ((self.days - day) * MICROS_IN_A_DAY / unit).round() * unit;
            let micros = ((day * MICROS_IN_A_DAY) as i64).checked_add(rest as i64)?;
            EPOCH.checked_add(SignedDuration::from_micros(micros)).ok()
        };
        let exact = |unit| rounded(unit).filter(|&moment| Date::of(moment) == self);
        exact(1e3).or_else(|| rounded(1.0))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.moment().filter(|_| self.days.is_finite()) {
            Some(moment) => f.write_str(&iso(moment)),
            None => self.days.fmt(f),
        }
    }
}

pub(crate) fn iso(moment: DateTime) -> String {
    if moment.time() == Time::midnight() {
        moment.date().to_string()
    } else {
        format!("{} {}", moment.date(), moment.time())
    }
}

/// The order of day, month and year in a date such as `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

impl DateOrder {
    pub(crate) const ALL: [DateOrder; 3] = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_ascii_lowercase() {
            "dmy" => Ok(DateOrder::Dmy),
            "mdy" => Ok(DateOrder::Mdy),
            "ymd" => Ok(DateOrder::Ymd),
            _ => Err("expected dmy, mdy or ymd"),
        }
    }
}

/// A date as people and programs write it, under each order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrittenDate {
    readings: [Option<Date>; 3],
    /// Whether the text leaves it to the order to tell its day from its month or year.
    pub needs_order: bool,
    pub has_short_year: bool,
}

impl WrittenDate {
    /// Gives `None` unless the text is a date under at least one order.
    pub fn parse(text: &str) -> Option<WrittenDate> {
        let (a, first_gap, rest) = field(text)?;
        let (b, second_gap, rest) = field(rest)?;
        let (c, _, rest) = field(rest)?;
        let time = clock(rest)?;
        let is_name = |field: &str| !field.starts_with(|c: char| c.is_ascii_digit());
        let on = |year, month, day| Some(Date::of(day_of(year, month, day)?.to_datetime(time)));
        let is_year_first = a.len() == 4 && !is_name(a);
        let has_short_year = !is_year_first && c.len() == 2;
        let needs_order = !is_year_first && !is_name(a) && !is_name(b);
        if !is_name(a) && !is_name(b) {
            let marks = (first_gap.trim(), second_gap.trim());
            // Section and version numbers, such as 1.2.10, are not padded as dates are.
            let is_section = has_short_year && marks.0 == "." && a.len() + b.len() < 4;
            if is_section || !matches!(marks, ("-", "-") | ("/", "/") | (".", ".") | ("年", "月"))
            {
                return None;
            }
        }
        let readings = match () {
            () if needs_order => [on(c, b, a), on(c, a, b), on(a, b, c)],
            () if is_year_first => [on(a, b, c); 3],
            () if is_name(a) => [on(c, a, b); 3],
            () => [on(c, b, a); 3],
        };
        readings.iter().any(Option::is_some).then_some(WrittenDate {
            readings,
            needs_order,
            has_short_year,
        })
    }

    pub fn read(&self, order: DateOrder) -> Option<Date> {
        self.readings[order as usize]
    }
}

/// The leading digits or letters, the marks after them, and the rest.
fn field(text: &str) -> Option<(&str, &str, &str)> {
    let is_digits = text.starts_with(|c: char| c.is_ascii_digit());
    let belongs = |c: char| c.is_ascii_alphanumeric() && c.is_ascii_digit() == is_digits;
    let (field, after) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
    let rest = after.trim_start_matches(['-', '/', '.', ',', ' ', '年', '月', '日']);
    (!field.is_empty()).then(|| (field, &after[..after.len() - rest.len()], rest))
}

fn day_of(year: &str, month: &str, day: &str) -> Option<civil::Date> {
    let year = match year.len() {
        4 => year.parse().ok()?,
        2 => strtime::parse("%y", year).ok()?.year()?,
        _ => return None,
    };
    let month = match month.len() {
        ..=2 => month.parse().ok()?,
        3 => strtime::parse("%b", month).ok()?.month()?,
        _ if month.eq_ignore_ascii_case("sept") => 9,
        _ => strtime::parse("%B", month).ok()?.month()?,
    };
    let day = day.parse().ok().filter(|_| day.len() <= 2)?;
    civil::Date::new(year, month, day).ok()
}

/// The time after a date. An offset from UTC is dropped, which leaves the local clock.
fn clock(text: &str) -> Option<Time> {
    if text.is_empty() {
        return Some(Time::midnight());
    }
    let text = text.strip_prefix(['T', ':']).unwrap_or(text);
    let (time, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let zones = ["Z", "UTC", "GMT"].into_iter();
    let time = zones.fold(time, str::trim_end_matches).trim_end();
    let format = match (time.matches(':').count(), time.ends_with(['M', 'm'])) {
        (1, false) => "%H:%M",
        (1, true) => "%I:%M %p",
        (2, false) => "%H:%M:%S%.f",
        (2, true) => "%I:%M:%S%.f %p",
        _ => return None,
    };
    let is_offset = (offset.bytes().skip(1)).all(|byte| byte.is_ascii_digit() || byte == b':');
    Time::strptime(format, time).ok().filter(|_| is_offset)
}
