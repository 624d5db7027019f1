//! One named column.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Buffer, ColumnProblem, Factor};

/// The values of a column.
#[derive(Clone, Debug)]
pub enum Values {
    /// Numbers, where NaN is missing. [Dates](Column::is_date) are days since 1970.
    Numbers(Buffer),
    /// True and false as 1 and 0, where NaN is missing.
    Logical(Buffer),
    /// Text, as codes.
    Text(Factor),
}

/// The name that a Stata or SPSS file gives to one numeric code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueLabel {
    /// The code, as it appears in the column.
    pub value: f64,
    /// What the code stands for.
    pub label: String,
}

/// A name, a value for each row, and whatever the file said about them.
#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    label: Option<String>,
    values: Values,
    value_labels: Arc<[ValueLabel]>,
    scale: Scale,
    census: Census,
    problem: Option<Arc<ColumnProblem>>,
}

/// What values mean beyond how they are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Scale {
    Plain,
    Dates,
    Ranked,
}

/// What every fit asks of a column, counted once.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census {
    pub missing: usize,
    pub first_infinite: Option<usize>,
}

impl Census {
    fn of_numbers(numbers: &[f64]) -> Census {
        // This count vectorises, and on most columns it is the only pass.
        let odd = numbers.iter().filter(|x| !x.is_finite()).count();
        if odd == 0 {
            return Census::default();
        }
        let missing = numbers.iter().filter(|x| x.is_nan()).count();
        let first_infinite = (missing < odd)
            .then(|| numbers.iter().position(|x| x.is_infinite()))
            .flatten();
        Census {
            missing,
            first_infinite,
        }
    }

    fn of(values: &Values) -> Census {
        match values {
            Values::Numbers(numbers) | Values::Logical(numbers) => Census::of_numbers(numbers),
            Values::Text(factor) => Census {
                missing: (factor.codes.iter().filter(|&&c| c == Factor::MISSING)).count(),
                first_infinite: None,
            },
        }
    }
}

impl Column {
    /// A column of any kind.
    pub fn new(name: impl Into<String>, values: Values) -> Column {
        let census = Census::of(&values);
        Column::counted(name.into(), values, census)
    }

    /// For a reader that took the census while the values were in cache.
    pub(crate) fn counted(name: String, values: Values, census: Census) -> Column {
        Column {
            name,
            label: None,
            values,
            value_labels: Arc::default(),
            scale: Scale::Plain,
            census,
            problem: None,
        }
    }

    /// A column of numbers, where NaN is missing.
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Column {
        Column::new(name, Values::Numbers(numbers.into()))
    }

    /// A column of `bool`, or of `Option<bool>` where `None` is missing.
    pub fn logical(
        name: impl Into<String>,
        truths: impl IntoIterator<Item = impl Into<Option<bool>>>,
    ) -> Column {
        let numbers = truths
            .into_iter()
            .map(|truth| truth.into().map_or(f64::NAN, f64::from));
        Column::new(name, Values::Logical(numbers.collect()))
    }

    /// A column of `&str`, or of `Option<&str>` where `None` is missing.
    pub fn text<'a>(
        name: impl Into<String>,
        texts: impl IntoIterator<Item = impl Into<Option<&'a str>>>,
    ) -> Column {
        let factor = Factor::new(texts.into_iter().map(Into::into));
        Column::new(name, Values::Text(factor))
    }

    /// Says that the numbers are [dates](crate::Date).
    pub fn into_dates(mut self) -> Column {
        self.scale = Scale::Dates;
        self
    }

    /// Says that the levels run from lowest to highest.
    pub fn into_ranked(mut self) -> Column {
        self.scale = Scale::Ranked;
        self
    }

    /// Whether the numbers are days since 1970.
    pub fn is_date(&self) -> bool {
        self.scale == Scale::Dates && matches!(self.values, Values::Numbers(_))
    }

    /// Whether the levels of a text column run from lowest to highest.
    pub fn is_ranked(&self) -> bool {
        self.scale == Scale::Ranked && matches!(self.values, Values::Text(_))
    }

    /// Describes the column in words. An empty label is none.
    pub fn with_label(mut self, label: impl Into<String>) -> Column {
        self.label = Some(label.into()).filter(|label| !label.is_empty());
        self
    }

    /// Names the numeric codes.
    pub fn with_value_labels(mut self, mut labels: Vec<ValueLabel>) -> Column {
        labels.sort_by(|a, b| a.value.total_cmp(&b.value));
        self.value_labels = labels.into();
        self
    }

    /// This column, with its name and labels, holding other values.
    pub fn with_values(&self, values: Values) -> Column {
        Column {
            census: Census::of(&values),
            values,
            ..self.clone()
        }
    }

    /// This column under another name.
    pub fn renamed(mut self, name: impl Into<String>) -> Column {
        self.name = name.into();
        self
    }

    /// Whether a row's value is missing.
    pub fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numbers(numbers) | Values::Logical(numbers) => numbers[row].is_nan(),
            Values::Text(factor) => factor.codes[row] == Factor::MISSING,
        }
    }

    pub(crate) fn with_problem(mut self, problem: Option<ColumnProblem>) -> Column {
        self.problem = problem.map(Arc::new);
        self
    }

    /// The name that formulas use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's description of the column, such as a Stata variable label.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// The values.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The values of a numeric or logical column.
    pub fn as_numbers(&self) -> Option<&[f64]> {
        match &self.values {
            Values::Numbers(numbers) | Values::Logical(numbers) => Some(numbers),
            Values::Text(_) => None,
        }
    }

    /// The values of a text column.
    pub fn as_factor(&self) -> Option<&Factor> {
        match &self.values {
            Values::Text(factor) => Some(factor),
            _ => None,
        }
    }

    /// The names of numeric codes, in order of code. Some codes may have none.
    pub fn value_labels(&self) -> &[ValueLabel] {
        &self.value_labels
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers) | Values::Logical(numbers) => numbers.len(),
            Values::Text(factor) => factor.codes.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many values are missing. Needs no scan.
    pub fn missing(&self) -> usize {
        self.census.missing
    }

    /// The first row that holds an infinity. Needs no scan.
    pub fn first_infinite(&self) -> Option<usize> {
        self.census.first_infinite
    }

    /// Why [`Table::column`](super::Table::column) refuses this column, if it does.
    pub fn problem(&self) -> Option<&ColumnProblem> {
        self.problem.as_deref()
    }

    /// A digest of the values, to notice changed data. It is the same on every platform and in
    /// every release, and does not depend on unused levels. It is not cryptographic.
    pub fn checksum(&self) -> u64 {
        super::Checksum::default().add(self).value()
    }

    pub(crate) fn filter(&mut self, keep: &[bool], kept: usize) {
        match &mut self.values {
            Values::Numbers(numbers) | Values::Logical(numbers) => numbers.compact(keep, kept),
            Values::Text(factor) => factor.codes.compact(keep, kept),
        }
        if self.census.missing > 0 || self.census.first_infinite.is_some() {
            self.census = Census::of(&self.values);
        }
    }
}
