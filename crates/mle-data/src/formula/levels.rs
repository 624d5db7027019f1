//! Finding a factor's levels, and turning a column into codes for them.

use mle_expr::syntax::{Node, format_number};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::error::level_hint;
use super::{FormulaError, FormulaErrorKind, MAX_LEVELS};
use crate::{Buffer, Column, Date, Table, Values};

/// One level of a factor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedLevel", into = "SavedLevel")]
pub struct Level {
    /// The text, the value label, or the number as it is written in a coefficient's name.
    pub name: String,
    /// The number in the data, unless they hold text. `FALSE` and `TRUE` are 0 and 1.
    pub value: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum SavedLevel {
    Text(String),
    Number(f64),
    Labelled { name: String, value: f64 },
}

impl From<SavedLevel> for Level {
    fn from(saved: SavedLevel) -> Level {
        let (name, value) = match saved {
            SavedLevel::Text(name) => (name, None),
            SavedLevel::Number(value) => (number_name(value), Some(value)),
            SavedLevel::Labelled { name, value } => (name, Some(value)),
        };
        Level { name, value }
    }
}

impl From<Level> for SavedLevel {
    fn from(Level { name, value }: Level) -> SavedLevel {
        match value {
            None => SavedLevel::Text(name),
            Some(value) if name == number_name(value) => SavedLevel::Number(value),
            Some(value) => SavedLevel::Labelled { name, value },
        }
    }
}

/// Whole numbers are written out, as R writes the integers that it reads from a file.
fn number_name(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        (value as i64).to_string()
    } else {
        format_number(value)
    }
}

impl Level {
    pub(super) fn text(name: &str) -> Level {
        Level::from(SavedLevel::Text(name.into()))
    }

    pub(super) fn unlabelled(value: f64) -> Level {
        Level::from(SavedLevel::Number(value))
    }

    pub(super) fn logical(value: bool) -> Level {
        Level {
            name: if value { "TRUE" } else { "FALSE" }.into(),
            value: Some(f64::from(value)),
        }
    }

    /// The level in a row of a column, which must not be missing.
    pub fn at(column: &Column, row: usize) -> Level {
        match column.values() {
            Values::Text(factor) => Level::text(factor.get(row).unwrap_or_default()),
            Values::Numbers(x) | Values::Logical(x) => Level::number(column, x[row] + 0.0),
        }
    }

    /// The level that a number in `column` stands for.
    pub fn number(column: &Column, value: f64) -> Level {
        if let Values::Logical(_) = column.values() {
            return Level::logical(value != 0.0);
        }
        let labels = column.value_labels();
        let at = labels.partition_point(|label| label.value < value);
        let name = match labels.get(at).filter(|label| label.value == value) {
            None if column.is_date() => Date { days: value }.to_string(),
            None => number_name(value),
            Some(own) if labels.iter().filter(|l| l.label == own.label).count() == 1 => {
                own.label.clone()
            }
            Some(shared) => format!("{} ({})", shared.label, number_name(value)),
        };
        Level::from(SavedLevel::Labelled { name, value })
    }

    fn is_labelled(&self) -> bool {
        self.value
            .is_some_and(|value| self.name != number_name(value))
    }
}

/// Finds the level that another table's value stands for, however that table codes it.
pub(super) struct LevelFinder<'l> {
    levels: &'l [Level],
    by_name: FxHashMap<&'l str, usize>,
    by_value: FxHashMap<u64, usize>,
    /// A level whose label is a number other than its code.
    misleading: Option<&'l Level>,
}

impl<'l> LevelFinder<'l> {
    pub fn new(levels: &'l [Level]) -> Self {
        let as_number = |level: &Level| level.value.or_else(|| level.name.parse().ok());
        let numbered = || levels.iter().zip(0..);
        LevelFinder {
            levels,
            misleading: (levels.iter())
                .find(|own| own.is_labelled() && own.name.parse::<f64>().is_ok()),
            by_name: numbered().map(|(level, at)| (&*level.name, at)).collect(),
            by_value: (numbered().filter_map(|(level, at)| Some((key(as_number(level)?), at))))
                .collect(),
        }
    }

    pub fn find(&self, wanted: &Level) -> Option<usize> {
        let by_value = || {
            let value = wanted.value.or_else(|| wanted.name.parse().ok())?;
            let at = *self.by_value.get(&key(value))?;
            let level = &self.levels[at];
            // Two labels for one code, or two texts for one number, are two different things.
            let both_texts = wanted.value.is_none() && level.value.is_none();
            let both_labels = wanted.is_labelled() && level.is_labelled();
            (!both_texts && !both_labels).then_some(at)
        };
        let by_name = self.by_name.get(&*wanted.name).copied();
        match (self.misleading, wanted.value) {
            (None, _) => by_name.or_else(by_value),
            // Where labels are numbers, a bare number is a code and a text is a label.
            (Some(_), Some(_)) if !wanted.is_labelled() => by_value(),
            (Some(_), _) => by_name,
        }
    }

    /// Whether a column of bare numbers holds the levels' labels rather than their codes. It holds
    /// only one or the other.
    pub fn holds_labels(&self, column: &Column) -> Result<bool, FormulaErrorKind> {
        let is_bare = column.as_factor().is_none() && column.value_labels().is_empty();
        let Some(misleading) = self.misleading.filter(|_| is_bare) else {
            return Ok(false);
        };
        let found = levels_in(column).unwrap_or_default();
        let as_codes: Option<Vec<_>> = found.iter().map(|own| self.find(own)).collect();
        let as_labels: Option<Vec<_>> = found
            .iter()
            .map(|own| self.find(&Level::text(&own.name)))
            .collect();
        match (as_codes, as_labels) {
            (Some(codes), Some(labels)) if codes != labels => {
                Err(FormulaErrorKind::CodesOrLabels {
                    column: column.name().into(),
                    code: misleading.value.unwrap_or_default(),
                    label: misleading.name.clone(),
                })
            }
            (codes, labels) => Ok(codes.is_none() && labels.is_some()),
        }
    }

    pub fn hint(&self, wanted: &Level) -> String {
        level_hint(&wanted.name, self.levels.iter().map(|level| &*level.name))
    }
}

/// Adding zero makes -0 and 0 one key.
fn key(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// A map from numbers to codes in which small whole numbers need no hashing.
pub(super) struct NumberMap {
    small: Vec<u32>,
    /// How far `small` may grow, so that it never costs more than the rows do.
    capacity: usize,
    others: FxHashMap<u64, u32>,
}

impl NumberMap {
    const ABSENT: u32 = u32::MAX;
    /// How many negative numbers count as small.
    const NEGATIVES: f64 = 128.0;

    pub fn for_rows(rows: usize) -> NumberMap {
        NumberMap {
            small: Vec::new(),
            capacity: rows.max(4096),
            others: FxHashMap::default(),
        }
    }

    /// The place in `small` of a whole number; for any other, a place far past its end.
    #[inline]
    fn slot(value: f64) -> usize {
        // From 2^52 on doubles count in ones, so the low bits of the sum are the number itself.
        const ONES: f64 = 4_503_599_627_370_496.0;
        let shifted = value + (ONES + Self::NEGATIVES);
        let slot = shifted.to_bits().wrapping_sub(ONES.to_bits());
        match shifted - (ONES + Self::NEGATIVES) == value {
            true => usize::try_from(slot).unwrap_or(usize::MAX),
            false => usize::MAX,
        }
    }

    /// The code of `value`, from `new` if this is the first time that it is asked for.
    #[inline]
    pub fn code(&mut self, value: f64, new: impl FnOnce() -> u32) -> u32 {
        match self.small.get(Self::slot(value)) {
            Some(&code) if code != Self::ABSENT => code,
            _ => self.code_slowly(value, new),
        }
    }

    #[cold]
    fn code_slowly(&mut self, value: f64, new: impl FnOnce() -> u32) -> u32 {
        let slot = Self::slot(value);
        if slot >= self.capacity {
            // Whole numbers differ only in their high bits, which the hash all but ignores.
            return *self
                .others
                .entry(key(value).swap_bytes())
                .or_insert_with(new);
        }
        if slot >= self.small.len() {
            self.small.resize(slot + 1, Self::ABSENT);
        }
        self.small[slot] = new();
        self.small[slot]
    }
}

/// The levels that occur in a column, in order of value or in its own. `None` if it holds more
/// than [`MAX_LEVELS`] distinct numbers.
pub(super) fn levels_in(column: &Column) -> Option<Vec<Level>> {
    match column.values() {
        Values::Text(factor) => {
            let mut occurs = vec![false; factor.levels.len() + 1];
            for &code in factor.codes.iter() {
                occurs[factor.levels.len().min(code as usize)] = true;
            }
            let levels = factor
                .levels
                .iter()
                .zip(occurs)
                .filter(|(_, occurs)| *occurs);
            Some(levels.map(|(name, _)| Level::text(name)).collect())
        }
        Values::Numbers(numbers) | Values::Logical(numbers) => {
            let mut map = NumberMap::for_rows(numbers.len());
            let mut distinct = Vec::new();
            for block in numbers.chunks(4096) {
                for &value in block {
                    map.code(value, || {
                        distinct.extend((!value.is_nan()).then_some(value + 0.0));
                        0
                    });
                }
                if distinct.len() > MAX_LEVELS {
                    return None;
                }
            }
            distinct.sort_unstable_by(f64::total_cmp);
            Some(distinct.iter().map(|&x| Level::number(column, x)).collect())
        }
    }
}

/// For each row, `code_of` the position of its level among `levels`, or `missing`.
pub(super) fn codes_for(
    table: &Table,
    component: Node<'_>,
    column: &Column,
    levels: &[Level],
    code_of: impl Fn(u32) -> u32,
    missing: u32,
) -> Result<Buffer<u32>, FormulaError> {
    const UNSEEN: u32 = u32::MAX - 1;
    let finder = LevelFinder::new(levels);
    let holds_labels =
        (finder.holds_labels(column)).map_err(|kind| FormulaError::at(component, kind))?;
    let mut any_unseen = false;
    let mut code = |level: Level| match finder.find(&level) {
        Some(at) => code_of(at as u32),
        None => {
            any_unseen = true;
            UNSEEN
        }
    };
    let codes: Buffer<u32> = match column.values() {
        Values::Text(factor) => {
            let known: Vec<_> = factor.levels.iter().map(|x| code(Level::text(x))).collect();
            let recode = |&own: &u32| known.get(own as usize).copied().unwrap_or(missing);
            factor.codes.iter().map(recode).collect()
        }
        Values::Numbers(numbers) | Values::Logical(numbers) => {
            let mut map = NumberMap::for_rows(numbers.len());
            let mut first = |value: f64| match value.is_nan() {
                true => missing,
                false if holds_labels => code(Level::text(&number_name(value))),
                false => code(Level::number(column, value)),
            };
            numbers.iter().map(|&x| map.code(x, || first(x))).collect()
        }
    };
    if any_unseen && let Some(row) = codes.iter().position(|&code| code == UNSEEN) {
        let level = Level::at(column, row);
        let kind = FormulaErrorKind::UnseenLevel {
            term: component.to_string(),
            hint: finder.hint(&level),
            level: level.name,
            place: table.place(row),
        };
        return Err(FormulaError::at(component, kind));
    }
    Ok(codes)
}
