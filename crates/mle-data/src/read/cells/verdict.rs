//! Deciding from the evidence whether a column is numbers, logical, dates or text.

use encoding_rs::Encoding;

use super::evidence::{DateEvidence, Evidence, NumberEvidence, Quote};
use super::number::has_foreign_sign;
use super::{Decimal, Declared, Rules};
use crate::read::ReadNote;
use crate::table::{ColumnProblem, DateOrder};

/// How cells become values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With this decimal mark.
    Numbers(u8),
    Logical,
    Dates(DateOrder),
    Text,
    /// Numbers that are kept as they are spelled.
    Codes,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub kind: Kind,
    pub problem: Option<ColumnProblem>,
    pub note: Option<ReadNote>,
}

impl From<Kind> for Verdict {
    fn from(kind: Kind) -> Verdict {
        Verdict {
            kind,
            problem: None,
            note: None,
        }
    }
}

/// A column with a fault is kept as text.
impl From<ColumnProblem> for Verdict {
    fn from(problem: ColumnProblem) -> Verdict {
        Verdict {
            problem: Some(problem),
            ..Kind::Text.into()
        }
    }
}

impl Verdict {
    /// `guessed` is the encoding, if nothing but a guess chose it.
    pub fn of(
        name: &str,
        declared: &Declared,
        evidence: &Evidence,
        rules: &Rules,
        guessed: Option<&'static Encoding>,
    ) -> Verdict {
        if let Some(place) = evidence.undecodable {
            let encoding = guessed.unwrap_or(encoding_rs::UTF_8).name();
            return ColumnProblem::MixedEncodings { place, encoding }.into();
        }
        let rows = &evidence.rows;
        match (declared, evidence.not_a_number.clone()) {
            (Declared::Unsupported(kind), _) => Verdict {
                problem: Some(ColumnProblem::UnsupportedType {
                    kind: (*kind).to_owned(),
                }),
                ..Kind::Numbers(b'.').into()
            },
            (Declared::Logical, _) => Kind::Logical.into(),
            (Declared::Categories { .. }, _) => Kind::Text.into(),
            _ if rules.is_text => Kind::Text.into(),
            (Declared::Dates, _) => Kind::Dates(DateOrder::Ymd).into(),
            _ if rows.dates > rows.numbers + rows.truths + rows.words => {
                match evidence.not_a_date.clone() {
                    Some(Quote { value, place }) => {
                        ColumnProblem::StrayDate { value, place }.into()
                    }
                    None => of_dates(name, &evidence.dates, rules.date_order),
                }
            }
            (Declared::Text, _) => of_text(name, evidence, rules),
            (Declared::Nothing(decimal), None) => match evidence.codes.twins() {
                Some([first, second]) => Verdict {
                    note: Some(ReadNote::DistinctCodes {
                        column: name.to_owned(),
                        first: first.value.clone(),
                        second: second.value.clone(),
                    }),
                    ..Kind::Codes.into()
                },
                None => of_numbers(name, &evidence.numbers, *decimal),
            },
            _ if rows.numbers + rows.dates + rows.words == 0 => Kind::Logical.into(),
            (_, Some(Quote { value, place })) if evidence.is_mostly_numbers() => {
                match guessed.filter(|_| has_foreign_sign(&value)) {
                    Some(guessed) => ColumnProblem::UnknownSign {
                        value,
                        place,
                        encoding: guessed.name(),
                    },
                    None => ColumnProblem::StrayText { value, place },
                }
                .into()
            }
            _ => of_text(name, evidence, rules),
        }
    }
}

/// Merging levels that look alike would be a guess: `AA` and `aa` are different genotypes.
fn of_text(name: &str, evidence: &Evidence, rules: &Rules) -> Verdict {
    match evidence.lookalikes.clone() {
        None => Kind::Text.into(),
        Some([first, second]) if rules.is_categories => Verdict {
            note: Some(ReadNote::DistinctLookalikes {
                column: name.to_owned(),
                first: first.value,
                second: second.value,
            }),
            ..Kind::Text.into()
        },
        Some([first, second]) => ColumnProblem::LookalikeLevels {
            first: first.value,
            first_place: first.place,
            second: second.value,
            second_place: second.place,
        }
        .into(),
    }
}

fn of_dates(name: &str, dates: &DateEvidence, given: Option<DateOrder>) -> Verdict {
    let against = |order: DateOrder| dates.against[order as usize].clone();
    let mut fitting = (DateOrder::ALL.into_iter())
        .filter(|&order| against(order).is_none() && given.is_none_or(|given| given == order));
    match (fitting.next(), fitting.next(), dates.needs_order.clone()) {
        (Some(_), Some(_), Some(Quote { value, place })) => {
            ColumnProblem::AmbiguousDate { value, place }.into()
        }
        (Some(order), ..) => Verdict {
            note: (dates.short_year.as_ref()).map(|quote| ReadNote::ShortYears {
                column: name.to_owned(),
                value: quote.value.clone(),
            }),
            ..Kind::Dates(order).into()
        },
        (None, ..) => {
            // The order that held longest is the one that this date breaks.
            let last = dates.against.iter().flatten().max_by_key(|own| own.place);
            let odd = given.and_then(against).or(last.cloned());
            let Quote { value, place } = odd.expect("a date speaks against each order");
            ColumnProblem::OtherDateOrder { value, place }.into()
        }
    }
}

fn of_numbers(name: &str, numbers: &NumberEvidence, decimal: Decimal) -> Verdict {
    let proved = match decimal {
        Decimal::Known(mark) => Some(mark),
        _ if numbers.proved_point => Some(b'.'),
        _ => numbers.proved,
    };
    let largest = numbers.largest_parsed.unwrap_or(0.0);
    let doubtful = match proved {
        Some(_) => &None,
        // Beside 950, a column of numbers like 1.234 may well be in the thousands.
        None if decimal == Decimal::Unknown || largest >= 100.0 => &numbers.ambiguous,
        None => &numbers.ambiguous_comma,
    };
    if let Some(Quote { value, place }) = doubtful.clone() {
        let mark = if value.contains(',') { ',' } else { '.' };
        return ColumnProblem::AmbiguousNumber { value, place, mark }.into();
    }
    let odd_unit = match &numbers.unit {
        Some((_, first)) if largest > 0.0 || numbers.lacks_unit => Some(first),
        _ => numbers.other_unit.as_ref(),
    };
    if let Some(Quote { value, place }) = odd_unit.cloned() {
        return ColumnProblem::StrayText { value, place }.into();
    }
    let mark = proved.unwrap_or(b'.');
    let unreadable = match mark {
        b'.' => &numbers.not_with_point,
        _ => &numbers.not_with_comma,
    };
    if let Some(Quote { value, place }) = unreadable.clone() {
        let decimal = char::from(mark);
        return ColumnProblem::OtherDecimalMark {
            value,
            place,
            decimal,
        }
        .into();
    }
    if let Some(Quote { value, place }) = numbers.too_long.clone() {
        return ColumnProblem::LongIdentifiers { value, place }.into();
    }
    Verdict {
        note: matches!(numbers.unit, Some(('%', _))).then(|| ReadNote::Percentages {
            column: name.to_owned(),
        }),
        ..Kind::Numbers(mark).into()
    }
}
