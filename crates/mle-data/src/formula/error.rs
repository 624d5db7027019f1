//! Why a formula or an expression cannot be used on a table.

use std::ops::Range;

use mle_expr::setting::{PANEL, TIME, WHERE};
use mle_expr::syntax::{Node, format_number as number};
use mle_expr::{SyntaxError, SyntaxErrorKind};

use super::algebra::MAX_STEPS;
use super::{MAX_COLUMNS, MAX_LEVELS, MAX_ORDER};
use crate::{ColumnError, Place};

/// A fault in a formula or in the data it uses, and the place in the formula that it concerns.
/// It displays as the message alone.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}")]
pub struct FormulaError {
    kind: Box<FormulaErrorKind>,
    location: Option<(String, Range<usize>)>,
}

/// What is wrong with a formula or with the data it uses.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum FormulaErrorKind {
    #[error(transparent)]
    Syntax(SyntaxErrorKind),
    #[error(transparent)]
    Column(ColumnError),
    #[error("this expands to too many terms; the limit on formula expansion is {MAX_COLUMNS}")]
    TooManyTerms,
    #[error("this repeats too many terms; the limit on formula expansion is {MAX_STEPS} steps")]
    TooManySteps,
    #[error("this interaction has too many variables; the limit is {MAX_ORDER}")]
    InteractionTooLong,
    #[error("the degree must be a whole number from 1 to the limit of {MAX_ORDER}")]
    Degree,
    #[error(
        "with `{term}` the equation has too many columns; the limit is {MAX_COLUMNS}. Absorb a factor of many levels, as in fe(g)"
    )]
    TooManyColumns { term: String },
    #[error(
        "`{term}` has too many levels; the limit on a factor's levels is {MAX_LEVELS}. Absorb it, as in fe(g)"
    )]
    TooManyLevels { term: String },
    #[error(
        "in a formula `^` crosses terms, so this is just `{base}`; for a power write I({power})"
    )]
    PowerOfOneTerm { base: String, power: String },
    #[error("`{term}` is the response, so it cannot also be a term; remove it from the right side")]
    ResponseAsTerm { term: String },
    #[error("two terms both give a column called `{name}`; wrap one of them in I() or factor()")]
    NameClash { name: String },
    #[error(
        "column `{column}` holds text, so it cannot be used as a number; to use one of its levels \
         write {column} == {example:?}"
    )]
    TextAsNumber { column: String, example: String },
    #[error("column `{column}` holds numbers without labels, so it cannot be compared with text")]
    NumbersAsText { column: String },
    #[error("{text:?} is not a date that can mean only one day; write it as in \"2024-02-29\"")]
    NotADate { text: String },
    #[error(
        "column `{column}` holds text such as {example:?}, which would be put in the order of the \
         alphabet and not of the calendar; write its dates as in 2024-02-29"
    )]
    TextAsDate { column: String, example: String },
    #[error(
        "column `{column}` holds {}; write it as it was in the data of the fit",
        if *.was_date { "no dates, but the model was fitted to dates" } else { "dates, but the model was fitted to numbers" }
    )]
    OtherType { column: String, was_date: bool },
    #[error(
        "the numbers in `{column}` could be the codes or the labels that the model was fitted to, \
         as code {code} is labelled {label:?}; give labels, and read the column as text"
    )]
    CodesOrLabels {
        column: String,
        code: f64,
        label: String,
    },
    #[error(
        "R takes a number for `ref` as a position, and `{level}` is not in that position; to name \
         the level write ref = \"{level}\""
    )]
    ReferenceByNumber { level: String },
    #[error("`{column}` has no level {level:?}; {hint}")]
    UnknownLevel {
        column: String,
        level: String,
        /// The nearest level, or a list of them.
        hint: String,
    },
    #[error(
        "`{term}` has the level {level:?} at {place}, which the model was not fitted on; {hint}"
    )]
    UnseenLevel {
        term: String,
        level: String,
        place: Place,
        /// The nearest level, or a list of them.
        hint: String,
    },
    #[error("the data have the level {level:?}, which is not among these; add it")]
    UnlistedLevel { level: String },
    #[error(
        "`{term}` has {} in the rows used, and a factor needs two; remove it from the formula",
        level.as_ref().map_or("no levels".into(), |level| format!("only one level, {level:?},"))
    )]
    OneLevel { term: String, level: Option<String> },
    #[error(
        "column `{column}` is text with {levels} levels in {rows} rows, like an ID or a date; \
         remove it from the formula, or write factor({term}) if each level should have a coefficient"
    )]
    LooksLikeId {
        column: String,
        term: String,
        levels: usize,
        rows: usize,
    },
    #[error(
        "column `{column}` has {levels} dates in {rows} rows; write as.numeric({term}) for a trend \
         per day, or factor({term}) if each date should have a coefficient"
    )]
    ManyDates {
        column: String,
        term: String,
        levels: usize,
        rows: usize,
    },
    #[error(
        "column `{column}` is infinite at {place}; correct it, or leave the row out with {WHERE}"
    )]
    Infinite { column: String, place: Place },
    #[error(
        "`{term}` is {} at {place}{}; change the formula, or leave such rows out with {WHERE}",
        if value.is_nan() { "undefined" } else { "infinite" },
        where_columns(inputs)
    )]
    NotFinite {
        term: String,
        value: f64,
        place: Place,
        /// The columns that the term uses, with their values in that row.
        inputs: Vec<(String, f64)>,
    },
    #[error("`{term}` needs at least {needed} distinct values, but the rows used have {found}")]
    TooFewValues {
        term: String,
        needed: usize,
        found: usize,
    },
    #[error(
        "`{term}` has a knot at {}, which is not strictly between its boundary knots {} and {}; {}",
        number(*knot), number(*low), number(*high),
        if *is_given { "move it" } else { "most values are tied there, so give `knots` in place of `df`" }
    )]
    KnotOutside {
        term: String,
        knot: f64,
        low: f64,
        high: f64,
        is_given: bool,
    },
    #[error(
        "`{column}` is {} at {place}, which is in none of the bins; {}, or leave such rows out with {WHERE}",
        number(*value),
        if *is_on_break { "add include.lowest = TRUE" } else { "widen the breaks, as -Inf and Inf do" }
    )]
    OutsideBreaks {
        column: String,
        value: f64,
        place: Place,
        is_on_break: bool,
    },
    #[error("the break {} is there twice, as when many values are tied; use fewer bins", number(*value))]
    RepeatedBreak { value: f64 },
    #[error(
        "`{column}` is {value} at {place}, but periods are numbered by whole numbers, or by days; \
         give {TIME} such a column, or an expression such as \"4*year + quarter\""
    )]
    NotAPeriod {
        column: String,
        value: String,
        place: Place,
    },
    #[error(
        "{} and {} both have {}, so a lag has no one value; remove a row, or name the units with {PANEL}",
        places[0], places[1],
        Vec::from_iter(values.iter().map(|(column, value)| format!("`{column}` = {value}"))).join(" and ")
    )]
    RepeatedPeriod {
        values: Vec<(String, String)>,
        places: [Place; 2],
    },
    #[error("the saved formula is damaged: {0}")]
    Damaged(&'static str),
}

fn where_columns(inputs: &[(String, f64)]) -> String {
    let each = |(name, value): &(String, f64)| format!("`{name}` is {}", number(*value));
    match &inputs.iter().take(5).map(each).collect::<Vec<_>>()[..] {
        [] => String::new(),
        values => format!(", where {}", values.join(" and ")),
    }
}

/// What to say about a level that is not among `levels`.
pub(super) fn level_hint<'a>(level: &str, levels: impl Iterator<Item = &'a str> + Clone) -> String {
    const SHOWN: usize = 8;
    if let Some(nearest) = mle_expr::nearest(level, levels.clone()) {
        return format!("did you mean {nearest:?}?");
    }
    let mut shown: Vec<_> = (levels.take(SHOWN + 1).map(|level| format!("{level:?}"))).collect();
    if let Some(last) = shown.get_mut(SHOWN) {
        *last = "...".into();
    }
    format!("the levels are {}", shown.join(", "))
}

impl FormulaError {
    /// What is wrong.
    pub fn kind(&self) -> &FormulaErrorKind {
        &self.kind
    }

    /// The text of the formula or expression, and the bytes of it to underline.
    pub fn location(&self) -> Option<(&str, Range<usize>)> {
        let (text, span) = self.location.as_ref()?;
        Some((text, span.clone()))
    }

    pub(super) fn at(node: Node<'_>, kind: FormulaErrorKind) -> FormulaError {
        FormulaError {
            kind: Box::new(kind),
            location: Some((node.to_syntax().source_text().into(), node.span())),
        }
    }

    pub(super) fn misplaced(node: Node<'_>, advice: &'static str) -> FormulaError {
        node.error(SyntaxErrorKind::Misplaced(advice)).into()
    }
}

impl From<FormulaErrorKind> for FormulaError {
    fn from(kind: FormulaErrorKind) -> FormulaError {
        FormulaError {
            kind: Box::new(kind),
            location: None,
        }
    }
}

impl From<SyntaxError> for FormulaError {
    fn from(error: SyntaxError) -> FormulaError {
        FormulaError {
            kind: Box::new(FormulaErrorKind::Syntax(error.kind)),
            location: Some((error.source_text, error.span)),
        }
    }
}
