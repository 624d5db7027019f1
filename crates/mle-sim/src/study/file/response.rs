//! How the true model's draws are recorded as columns: by level, censored, or in brackets.

use mle_data::{Column, Formula, Table};
use mle_dist::{Data, Family, Observation, ResponseKind, Role};

use super::entry::ModelEntry;
use super::schema::NumberOrText;
use super::variables::add;
use crate::Error;
use crate::study::StudyError;

pub(super) struct Response {
    name: String,
    recording: Recording,
}

enum Recording {
    Plain,
    /// As the text of its level.
    Levels(Vec<String>),
    /// As 1 in the chosen one of each chooser's rows.
    Chosen {
        alternatives: usize,
    },
    /// Where the indicator is 1.
    Selected {
        indicator: String,
    },
    /// Beside the left side of a second formula.
    Paired {
        other: String,
    },
    /// As the earlier of the duration and a limit, with whether it is the duration.
    Censored {
        event: String,
        limit: Option<NumberOrText>,
    },
    /// As the breaks on either side of it, or exactly if there are none.
    Bracketed {
        upper: String,
        breaks: Vec<f64>,
    },
}

fn left_side(formula: &Formula) -> Result<String, StudyError> {
    let name = formula.response().and_then(|response| response.as_name());
    name.map(str::to_owned).ok_or_else(|| {
        StudyError::invalid(
            "the true model's formulas need the name of a new column on the left of `~`",
        )
    })
}

impl Response {
    pub(super) fn new(
        entry: &ModelEntry,
        family: &dyn Family,
        formula: &Formula,
    ) -> Result<Self, Error> {
        let breaks = entry.breaks.clone().unwrap_or_default();
        let is_categorical = matches!(
            family.response(),
            ResponseKind::Ordered | ResponseKind::Unordered
        );
        let problems = [
            (
                entry.censor.is_some() && entry.spec.event.is_none(),
                "`censor` needs `event`, to name a new column",
            ),
            (
                entry.breaks.is_some() && entry.spec.upper.is_none(),
                "`breaks` needs `upper`, to name a new column",
            ),
            (
                !breaks.is_sorted_by(|a, b| a < b) || !breaks.iter().all(|x| x.is_finite()),
                "`breaks` must be finite and increase",
            ),
            (
                is_categorical && entry.spec.levels.is_none(),
                "`levels` is missing; list the response's categories",
            ),
            (
                !is_categorical && entry.spec.levels.is_some(),
                "`levels` is only for a response that has categories",
            ),
        ];
        if let Some((_, problem)) = problems.into_iter().find(|(found, _)| *found) {
            return Err(StudyError::invalid(problem).into());
        }
        let recording = if let Some(levels) = &entry.spec.levels {
            crate::study::plan::check_count("levels", levels.len(), 2..=100)?;
            Recording::Levels(levels.clone())
        } else if let Some(alternatives) = &entry.alternatives {
            Recording::Chosen {
                alternatives: alternatives.len(),
            }
        } else if let Some(selection) = &entry.spec.selection {
            Recording::Selected {
                indicator: left_side(&Formula::parse(selection)?)?,
            }
        } else if let Some(second) = entry
            .spec
            .second
            .as_ref()
            .or(entry.spec.endogenous.as_ref())
        {
            Recording::Paired {
                other: left_side(&Formula::parse(second)?)?,
            }
        } else if let Some(event) = entry.spec.event.clone() {
            Recording::Censored {
                event,
                limit: entry.censor.clone(),
            }
        } else if let Some(upper) = entry.spec.upper.clone() {
            Recording::Bracketed { upper, breaks }
        } else {
            Recording::Plain
        };
        Ok(Self {
            name: left_side(formula)?,
            recording,
        })
    }

    pub(super) fn is_paired(&self) -> bool {
        matches!(self.recording, Recording::Paired { .. })
    }

    /// Whether durations are censored at some time.
    pub(super) fn has_limit(&self) -> bool {
        matches!(self.recording, Recording::Censored { limit: Some(_), .. })
    }

    /// The regressors with any values in the columns that are yet to be drawn.
    pub(super) fn placeholder(&self, regressors: &Table) -> Result<Table, StudyError> {
        let rows = 0..regressors.rows();
        let ones = |name: &String| Column::numbers(name, vec![1.0; regressors.rows()]);
        let columns = match &self.recording {
            Recording::Plain => vec![ones(&self.name)],
            Recording::Levels(levels) => {
                vec![Column::text(
                    &self.name,
                    rows.map(|row| levels[row % levels.len()].as_str()),
                )]
            }
            Recording::Chosen { alternatives } => {
                let firsts = rows.map(|row| f64::from(row % alternatives == 0));
                vec![Column::numbers(&self.name, firsts.collect())]
            }
            // A selection model needs rows of both kinds.
            Recording::Selected { indicator } => {
                let selected = rows.map(|row| f64::from(row > 0));
                vec![
                    ones(&self.name),
                    Column::numbers(indicator, selected.collect()),
                ]
            }
            Recording::Censored { event: other, .. }
            | Recording::Paired { other }
            | Recording::Bracketed { upper: other, .. } => vec![ones(&self.name), ones(other)],
        };
        columns.into_iter().try_fold(regressors.clone(), add)
    }

    /// The regressors with the observations added. A category is its position among the `outcomes`.
    pub(super) fn record(
        &self,
        regressors: Table,
        observations: &[Observation],
        outcomes: &[String],
    ) -> Result<Table, StudyError> {
        let responses = observations.iter().map(|observation| observation.response);
        let pair = |other: &String, values: &mut dyn Iterator<Item = (f64, f64)>| {
            let (own, others) = values.unzip();
            vec![
                Column::numbers(&self.name, own),
                Column::numbers(other, others),
            ]
        };
        let columns = match &self.recording {
            Recording::Plain => vec![Column::numbers(&self.name, responses.collect())],
            Recording::Levels(_) => vec![Column::text(
                &self.name,
                responses.map(|y| outcomes[y as usize].as_str()),
            )],
            Recording::Chosen { alternatives } => {
                let rows = responses
                    .flat_map(|y| (0..*alternatives).map(move |j| f64::from(j == y as usize)));
                vec![Column::numbers(&self.name, rows.collect())]
            }
            Recording::Selected { indicator } => {
                let selected = observations
                    .iter()
                    .filter_map(|seen| seen.column(&Role::Selected));
                pair(indicator, &mut responses.zip(selected))
            }
            Recording::Paired { other } => {
                let others = observations
                    .iter()
                    .filter_map(|seen| Some(seen.companion.as_ref()?.1));
                pair(other, &mut responses.zip(others))
            }
            Recording::Censored { event, limit } => {
                let limit = limits(limit.as_ref(), &regressors)?;
                let censor = |(row, time): (usize, f64)| {
                    (time.min(limit.at(row)), f64::from(time <= limit.at(row)))
                };
                pair(event, &mut responses.enumerate().map(censor))
            }
            Recording::Bracketed { upper, breaks } => {
                pair(upper, &mut responses.map(|y| bracket(y, breaks)))
            }
        };
        columns.into_iter().try_fold(regressors, add)
    }
}

fn limits<'t>(limit: Option<&NumberOrText>, regressors: &'t Table) -> Result<Data<'t>, StudyError> {
    let limits = match limit {
        None => Some(Data::Scalar(f64::INFINITY)),
        Some(NumberOrText::Number(number)) => Some(Data::Scalar(*number)),
        Some(NumberOrText::Text(name)) => (regressors.column(name).ok())
            .and_then(Column::as_numbers)
            .map(Data::from),
    };
    limits
        .filter(|limits| (0..regressors.rows()).all(|row| limits.at(row) > 0.0))
        .ok_or_else(|| {
            StudyError::invalid("`censor` must be a number or a regressor, and above zero")
        })
}

/// The breaks below and above a value. A side that is open is missing.
fn bracket(value: f64, breaks: &[f64]) -> (f64, f64) {
    if breaks.is_empty() {
        return (value, value);
    }
    let above = breaks.partition_point(|&limit| limit < value);
    let at = |index: Option<usize>| {
        index
            .and_then(|index| breaks.get(index))
            .copied()
            .unwrap_or(f64::NAN)
    };
    (at(above.checked_sub(1)), at(Some(above)))
}
