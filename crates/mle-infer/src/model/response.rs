//! How a response becomes numbers.

use mle_data::{Buffer, Column, Constants, Date, Factor, Table, Values};
use mle_dist::ResponseKind;
use mle_expr::syntax::{Syntax, format_number, nearest};
use serde::{Deserialize, Serialize};

use super::Model;
use super::rows::{bad_value, finite_numbers};
use crate::setting::{BASE, LEVELS, Setting};
use crate::warning::listed;
use crate::{Error, ModelError, SpecError};

/// The most categories of a response. Each adds an equation or a cut point.
pub(super) const MAX_OUTCOMES: usize = 100;

/// How a response was turned into numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Coding {
    /// It is used as it is.
    Numeric,
    /// Two texts became 0 and 1.
    Binary {
        /// The text that is 0.
        failure: String,
        /// The text that is 1.
        success: String,
    },
    /// Each level became its position, from the lowest.
    Ordered(Vec<String>),
    /// Each level became its position.
    Unordered {
        /// The levels.
        levels: Vec<String>,
        /// The position of the one that the others are compared with.
        base: usize,
    },
}

impl Coding {
    /// The coding of a response over the rows of a fit.
    pub(super) fn learn(
        kind: ResponseKind,
        response: &Syntax,
        constants: &Constants,
        model: &Model,
        table: &Table,
    ) -> Result<Self, Error> {
        if kind == ResponseKind::Choice {
            // Each row of long data says whether its alternative was chosen.
            return Self::learn(ResponseKind::Binary, response, constants, model, table);
        } else if !matches!(
            kind,
            ResponseKind::Binary | ResponseKind::Ordered | ResponseKind::Unordered
        ) {
            return Ok(Self::Numeric);
        }
        let column = constants.evaluate(response, table)?;
        let (name, is_text) = (column.name().to_owned(), column.as_factor().is_some());
        if kind == ResponseKind::Binary && !is_text {
            return Ok(Self::Numeric);
        }
        let levels = levels_present(&column);
        let wrong_count = |needed: String| ModelError::LevelCount {
            column: name.clone(),
            count: levels.len(),
            examples: listed(&levels),
            needed,
        };
        let position = |option, level: &String| position_of(option, level, &name, &levels);
        Ok(match (kind, &levels[..], &model.spec.levels) {
            (ResponseKind::Binary, [failure, success], _) => Self::Binary {
                failure: failure.clone(),
                success: success.clone(),
            },
            (ResponseKind::Binary, [first, _, ..], _) => {
                return Err(wrong_count(format!(
                    "a binary response has two; choose the success, as in I({name} == \"{first}\")"
                ))
                .into());
            }
            (ResponseKind::Binary, ..) => {
                return Err(wrong_count("a binary response needs both outcomes".to_owned()).into());
            }
            _ if !(2..=MAX_OUTCOMES).contains(&levels.len()) => {
                return Err(wrong_count(format!(
                    "`{}` takes from 2 to {MAX_OUTCOMES} categories",
                    model.spec.family
                ))
                .into());
            }
            (ResponseKind::Ordered, _, Some(order)) => {
                let positions = order
                    .iter()
                    .map(|level| position(LEVELS, level))
                    .collect::<Result<Vec<_>, _>>()?;
                if let Some(index) = (1..positions.len())
                    .find(|&index| positions[..index].contains(&positions[index]))
                {
                    let level = order[index].clone();
                    return Err(SpecError::RepeatedLevel { level }.into());
                }
                Self::Ordered(order.clone())
            }
            // Levels that `factor()` made of numbers have an order, and so do those that a file ranks. Plain text has none.
            (ResponseKind::Ordered, ..)
                if is_text
                    && response.names().iter().any(|name| {
                        table
                            .categories(name)
                            .is_ok_and(|c| c.as_factor().is_some() && !c.is_ranked())
                    }) =>
            {
                return Err(ModelError::UnknownOrder {
                    column: name,
                    levels: listed(&levels),
                }
                .into());
            }
            (ResponseKind::Ordered, ..) => Self::Ordered(levels),
            _ => Self::Unordered {
                base: model
                    .spec
                    .base
                    .as_ref()
                    .map_or(Ok(0), |base| position(BASE, base))?,
                levels,
            },
        })
    }

    /// The names of the categories and the position of the base, where the response has categories.
    pub fn outcomes(&self) -> Option<(&[String], usize)> {
        match self {
            Self::Ordered(levels) => Some((levels, 0)),
            Self::Unordered { levels, base } => Some((levels, *base)),
            _ => None,
        }
    }

    /// The response as numbers; NaN where it is missing.
    pub(super) fn apply(
        &self,
        response: &Syntax,
        constants: &Constants,
        table: &Table,
    ) -> Result<Buffer, Error> {
        let column = constants.evaluate(response, table)?;
        let levels: Vec<&String> = match self {
            Self::Numeric => {
                return Ok(finite_numbers(
                    table,
                    &column,
                    "this family's response is a number",
                )?);
            }
            Self::Binary { failure, success } => vec![failure, success],
            Self::Ordered(levels) | Self::Unordered { levels, .. } => levels.iter().collect(),
        };
        let position = |text: &str| {
            levels
                .iter()
                .position(|level| *level == text)
                .map_or(f64::INFINITY, |index| index as f64)
        };
        let coded: Buffer = match column.values() {
            Values::Text(Factor { codes, levels }) => {
                let positions: Vec<_> = levels.iter().map(|level| position(level)).collect();
                codes
                    .iter()
                    .map(|&code| positions.get(code as usize).copied().unwrap_or(f64::NAN))
                    .collect()
            }
            Values::Numbers(values) | Values::Logical(values) => {
                let distinct = distinct_numbers(values);
                let positions: Vec<_> = distinct
                    .iter()
                    .map(|&value| position(&number_name(&column, value)))
                    .collect();
                values
                    .iter()
                    .map(|&value| {
                        if value.is_nan() {
                            value
                        } else {
                            positions[distinct.partition_point(|&other| other < value)]
                        }
                    })
                    .collect()
            }
        };
        match coded.iter().position(|code| code.is_infinite()) {
            Some(row) => Err(bad_value(
                table,
                &column,
                row,
                "one of the response's levels, which {levels} must list in full",
            )
            .into()),
            None => Ok(coded),
        }
    }
}

/// The position among a column's `levels` of the one that an option names.
pub(super) fn position_of(
    option: Setting,
    level: &str,
    column: &str,
    levels: &[String],
) -> Result<usize, ModelError> {
    let position = levels.iter().position(|present| present == level);
    position.ok_or_else(|| ModelError::AbsentLevel {
        option,
        level: level.to_owned(),
        column: column.to_owned(),
        nearest: nearest(level, levels.iter().map(String::as_str)).map(str::to_owned),
    })
}

/// The names of the values that occur, in order.
pub(super) fn levels_present(column: &Column) -> Vec<String> {
    match column.values() {
        Values::Text(factor) => {
            let mut present = vec![false; factor.levels.len()];
            factor
                .codes
                .iter()
                .filter(|&&code| code != Factor::MISSING)
                .for_each(|&code| present[code as usize] = true);
            factor
                .levels
                .iter()
                .zip(present)
                .filter(|(_, present)| *present)
                .map(|(level, _)| level.clone())
                .collect()
        }
        Values::Numbers(values) | Values::Logical(values) => distinct_numbers(values)
            .into_iter()
            .map(|value| number_name(column, value))
            .collect(),
    }
}

pub(super) fn number_name(column: &Column, value: f64) -> String {
    match column.values() {
        Values::Logical(_) => if value == 0.0 { "FALSE" } else { "TRUE" }.to_owned(),
        _ if column.is_date() => Date { days: value }.to_string(),
        _ => format_number(value),
    }
}

fn distinct_numbers(values: &[f64]) -> Vec<f64> {
    let mut distinct = Vec::new();
    for (row, &value) in values.iter().enumerate() {
        // Counting has no branch to mispredict, unlike a search that stops at the match.
        if distinct.iter().filter(|&&seen| seen == value).count() == 0 && !value.is_nan() {
            distinct.push(value);
            if distinct.len() > MAX_OUTCOMES {
                distinct.extend(values[row..].iter().filter(|value| !value.is_nan()));
                break;
            }
        }
    }
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    distinct
}
