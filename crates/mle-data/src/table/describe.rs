//! A summary of each column, to show how a file was read.

use serde::Serialize;

use super::{Column, ColumnProblem, Date, Table, Values};
use crate::ReadNote;

/// How a file was read. It serialises as the JSON of `mle describe`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The number of rows of data.
    pub rows: usize,
    /// Each loaded column.
    pub columns: Vec<Description>,
    /// What the reader decided.
    pub notes: Vec<ReadNote>,
}

/// How one column was read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    /// The column's name.
    pub name: String,
    /// The file's description of it.
    pub label: Option<String>,
    /// What it holds.
    pub kind: ColumnKind,
    /// How many values are missing.
    pub missing: usize,
    /// The least and the greatest value of a numeric column that has any.
    pub range: Option<(f64, f64)>,
    /// The first and the last date of a column of dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<(String, String)>,
    /// The levels of a text or logical column, or the labelled codes of a numeric one, in order.
    pub levels: Vec<LevelCount>,
    /// Why a model cannot use it as it is.
    pub problem: Option<ColumnProblem>,
    /// Whether another column has the same name, which makes both unusable.
    pub duplicate: bool,
}

impl Description {
    /// Why a model cannot use the column as it is, in a sentence.
    pub fn complaint(&self) -> Option<String> {
        let name = &self.name;
        match (&self.problem, self.range) {
            _ if self.duplicate => Some(format!(
                "column `{name}` shares its name with another; rename all but one"
            )),
            (Some(problem), _) => Some(format!("column `{name}` {problem}")),
            (_, Some((low, high))) if low.is_infinite() || high.is_infinite() => Some(format!(
                "column `{name}` has an infinite value, which only a limit or a bound may have"
            )),
            _ => None,
        }
    }
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    /// Numbers.
    Numeric,
    /// Numeric codes that the file gives names to.
    Labelled,
    /// True and false.
    Logical,
    /// Text.
    Text,
    /// Text whose levels run from lowest to highest.
    Ordered,
    /// Dates, perhaps with times.
    Date,
}

impl std::fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            ColumnKind::Numeric => "numeric",
            ColumnKind::Labelled => "labelled",
            ColumnKind::Logical => "logical",
            ColumnKind::Text => "text",
            ColumnKind::Ordered => "ordered",
            ColumnKind::Date => "date",
        })
    }
}

/// A level and how often it occurs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LevelCount {
    /// The text, or the label of the code.
    pub level: String,
    /// The number that stands for it in a labelled or logical column.
    pub code: Option<f64>,
    /// How many rows hold it.
    pub rows: usize,
}

impl Table {
    /// Describes the table as a whole.
    pub fn overview(&self) -> Overview {
        Overview {
            rows: self.rows(),
            columns: self.describe(),
            notes: self.notes().to_vec(),
        }
    }

    /// Describes each loaded column.
    pub fn describe(&self) -> Vec<Description> {
        let mut names = std::collections::HashMap::new();
        for name in self.header() {
            *names.entry(name.as_str()).or_insert(0) += 1;
        }
        let describe = |column: &Column| describe(column, names[column.name()] > 1);
        self.columns().iter().map(describe).collect()
    }
}

fn describe(column: &Column, duplicate: bool) -> Description {
    let (kind, range, levels) = match column.values() {
        Values::Numbers(numbers) => {
            let present = numbers.iter().filter(|x| !x.is_nan()).map(|&x| (x, x));
            let range = present.reduce(|(low, high), (x, _)| (low.min(x), high.max(x)));
            let labels = column.value_labels().iter();
            let labels: Vec<_> = labels.map(|l| (l.value, l.label.as_str())).collect();
            let kind = if column.is_date() {
                ColumnKind::Date
            } else if labels.is_empty() {
                ColumnKind::Numeric
            } else {
                ColumnKind::Labelled
            };
            (kind, range, count_codes(numbers, &labels))
        }
        Values::Logical(numbers) => {
            let levels = count_codes(numbers, &[(0.0, "FALSE"), (1.0, "TRUE")]);
            (ColumnKind::Logical, None, levels)
        }
        Values::Text(factor) => {
            let names = factor.levels.iter().map(|level| (None, level.as_str()));
            let rows = factor.codes.iter().map(|&code| code as usize);
            let kind = if column.is_ranked() {
                ColumnKind::Ordered
            } else {
                ColumnKind::Text
            };
            (kind, None, count(names, rows))
        }
    };
    let date = |days| Date { days }.to_string();
    Description {
        name: column.name().to_owned(),
        label: column.label().map(str::to_owned),
        kind,
        missing: column.missing(),
        range: range.filter(|_| !column.is_date()),
        period: (range.filter(|_| column.is_date())).map(|(first, last)| (date(first), date(last))),
        levels,
        problem: column.problem().cloned(),
        duplicate,
    }
}

/// Counts the rows of each code. The labels are in order of code.
fn count_codes(numbers: &[f64], labels: &[(f64, &str)]) -> Vec<LevelCount> {
    let position = |x: &f64| {
        labels
            .binary_search_by(|(code, _)| code.total_cmp(&(x + 0.0)))
            .ok()
    };
    let names = labels.iter().map(|&(code, label)| (Some(code), label));
    count(names, numbers.iter().filter_map(position))
}

fn count<'a>(
    names: impl Iterator<Item = (Option<f64>, &'a str)>,
    rows: impl Iterator<Item = usize>,
) -> Vec<LevelCount> {
    let empty = |(code, level): (_, &str)| LevelCount {
        level: level.to_owned(),
        code,
        rows: 0,
    };
    let mut levels: Vec<LevelCount> = names.map(empty).collect();
    for row in rows {
        if let Some(level) = levels.get_mut(row) {
            level.rows += 1;
        }
    }
    levels.retain(|level| level.rows > 0);
    levels
}
