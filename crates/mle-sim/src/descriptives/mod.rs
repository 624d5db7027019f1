//! A paper's first table: the means, spreads and quantiles of numbers, and the shares of levels.
//!
//! ```
//! use mle_data::Table;
//! use mle_sim::descriptives::{Describer, Statistic};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let table = Table::read("fixtures/mroz.csv")?;
//! let first = Describer::new().column("educ").by("inlf").of(&table)?;
//! assert_eq!(first.groups[2].observations, 428.0);
//! let mean = first.variables[0].groups[2].get(Statistic::Mean).unwrap();
//! assert!((mean - 12.659).abs() < 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod result;
mod statistic;

use std::path::Path;

use mle_data::{
    Column, Deriver, Level, Partition, ReadOptions, Table, Values, Wanted, Weighted, Weights,
};
use mle_expr::Syntax;
use mle_infer::setting::{LABEL, WHERE};
use mle_infer::{Extras, Weighting};

use crate::Error;
pub use result::{Described, Descriptives, Group, Share, Summary};
pub use statistic::Statistic;

/// The most groups, and the most levels of a column.
const MAX_LEVELS: usize = 100;

/// Why data cannot be described as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum DescribeError {
    #[error(
        "`{name}` is no statistic; choose from n, missing, mean, sd, min, median, max, and percentiles such as p25"
    )]
    UnknownStatistic { name: String },

    #[error(
        "`{column}` has more than the limit of {MAX_LEVELS} levels; put a number into bins with cut()"
    )]
    TooManyLevels { column: String },

    #[error("{LABEL} is written NAME=TEXT with a column that is described, and `{0}` is not")]
    NotALabel(String),

    #[error("no rows are left to describe; check {WHERE} and the weights")]
    NoRows,
}

/// What a table of descriptive statistics is to show. The default is every column that can be
/// summarised, over all rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Describer {
    columns: Vec<String>,
    by: Option<String>,
    condition: Option<String>,
    weights: Option<(Weighting, String)>,
    statistics: Vec<Statistic>,
    labels: Vec<String>,
    ignores_data_labels: bool,
}

impl Describer {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Describes this column or expression, and no longer every column.
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.columns.push(name.into());
        self
    }

    /// Also describes each group of rows that share a value of this column.
    pub fn by(self, column: impl Into<String>) -> Self {
        let by = Some(column.into());
        Self { by, ..self }
    }

    /// Uses only the rows where a condition holds.
    pub fn only_where(self, condition: impl Into<String>) -> Self {
        let condition = Some(condition.into());
        Self { condition, ..self }
    }

    /// Weights the rows by a column.
    pub fn weights(self, weighting: Weighting, column: impl Into<String>) -> Self {
        let weights = Some((weighting, column.into()));
        Self { weights, ..self }
    }

    /// Gives this statistic of each number, and no longer the usual ones.
    pub fn statistic(mut self, statistic: Statistic) -> Self {
        self.statistics.push(statistic);
        self
    }

    /// Labels a column, as in `"educ=Education"`.
    pub fn label(mut self, assignment: impl Into<String>) -> Self {
        self.labels.push(assignment.into());
        self
    }

    /// Whether to use the data's own variable labels.
    pub fn data_labels(mut self, used: bool) -> Self {
        self.ignores_data_labels = !used;
        self
    }

    fn weight_column(&self) -> Option<&str> {
        self.weights.as_ref().map(|own| &*own.1)
    }

    /// Reads the columns of a file that are needed.
    pub fn read(&self, path: impl AsRef<Path>, mut options: ReadOptions) -> Result<Table, Error> {
        let names = self.columns.iter().chain(&self.condition);
        let names = Vec::from_iter(names.map(String::as_str).chain(self.weight_column()));
        let by = self.by.as_deref();
        let needed = Extras {
            names: &names,
            codes: by.as_slice(),
        };
        options.categories.extend(needed.categories());
        let wanted = match self.columns.is_empty() {
            true => Wanted::All,
            false => Wanted::Named(Deriver::default().inputs(needed.all())),
        };
        Ok(mle_infer::read_within_memory(
            path.as_ref(),
            &options,
            &wanted,
        )?)
    }

    /// The statistics of a table. Each column is described over the rows that have it.
    pub fn of(&self, table: &Table) -> Result<Descriptives, Error> {
        let rows = mle_infer::Model::wanted_rows(
            table.clone(),
            self.condition.as_deref(),
            self.weights.as_ref(),
        )?;
        if rows.rows() == 0 {
            return Err(DescribeError::NoRows.into());
        }
        let weights = self
            .weight_column()
            .map(|name| rows.column(name))
            .transpose()?;
        let weights = weights.and_then(Column::as_numbers);
        let by = self
            .by
            .as_ref()
            .map(|name| self.computed(&rows, name))
            .transpose()?;
        let (names, members) = groups(by.as_ref(), rows.rows())?;
        let weights = Vec::from_iter(
            members
                .iter()
                .map(|own| weights.map(|all| gathered(all, own))),
        );
        let samples = Vec::from_iter(members.iter().zip(&weights).map(|(rows, weights)| Sample {
            rows,
            weights: match (weights, &self.weights) {
                (Some(own), Some((Weighting::Frequency, _))) => Weights::Frequency(own),
                (Some(own), _) => Weights::Sampling(own),
                (None, _) => Weights::Equal,
            },
        }));

        let columns = match self.columns.is_empty() {
            true => self.usual_columns(table, &rows),
            false => (self.columns.iter().map(|name| self.computed(&rows, name)))
                .collect::<Result<_, _>>()?,
        };
        let labels = self.labels_of(columns.iter().chain(&by))?;
        let statistics = match (&self.statistics[..], &by) {
            ([], None) => Statistic::USUAL.to_vec(),
            ([], Some(_)) => vec![Statistic::Mean, Statistic::Sd],
            (asked, _) => asked.to_vec(),
        };
        let describe = |(column, label): (&Column, &String)| {
            let levels = levels_of(column)?;
            let summary =
                |sample: &Sample<'_>| sample.summary(column, levels.as_ref(), &statistics);
            Ok(Described {
                name: column.name().to_owned(),
                label: label.clone(),
                groups: samples.iter().map(summary).collect(),
            })
        };
        let group = |(group, sample): (Option<String>, &Sample<'_>)| Group {
            group,
            observations: sample.count(|_| true),
        };
        Ok(Descriptives {
            variables: (columns.iter().zip(&labels).map(describe)).collect::<Result<_, Error>>()?,
            by: by.as_ref().and(labels.last().cloned()),
            groups: names.into_iter().zip(&samples).map(group).collect(),
            condition: self.condition.clone(),
            weights: self.weights.clone(),
            statistics,
        })
    }

    /// A column or an expression, whose statistics such as `median(x)` are over the chosen rows.
    fn computed(&self, rows: &Table, name: &str) -> Result<Column, Error> {
        let table = Deriver::default().add(rows.clone(), [name])?;
        if rows.categories(name).is_err()
            && table
                .categories(name)
                .is_ok_and(|own| own.first_infinite().is_some())
        {
            // This names the row and the values that are at fault.
            mle_data::evaluate(&Syntax::parse(name)?, rows)?;
        }
        Ok(table.column(name)?.clone())
    }

    /// Those of the table that hold numbers or a few levels, and that no option uses.
    fn usual_columns(&self, table: &Table, rows: &Table) -> Vec<Column> {
        let is_used =
            |name: &str| [self.by.as_deref(), self.weight_column(), Some("")].contains(&Some(name));
        let columns = table
            .columns()
            .iter()
            .filter_map(|own| rows.column(own.name()).ok());
        let columns =
            columns.filter(|own| !is_used(own.name()) && !own.is_date() && levels_of(own).is_ok());
        columns.cloned().collect()
    }

    fn labels_of<'c>(
        &self,
        columns: impl Iterator<Item = &'c Column> + Clone,
    ) -> Result<Vec<String>, DescribeError> {
        let text = |assignment: &'_ str, column: &Column| {
            let rest = assignment.trim_start().strip_prefix(column.name())?;
            Some(rest.trim_start().strip_prefix('=')?.trim().to_owned())
        };
        let is_used =
            |assignment: &&String| columns.clone().any(|own| text(assignment, own).is_some());
        if let Some(idle) = self.labels.iter().find(|own| !is_used(own)) {
            return Err(DescribeError::NotALabel(idle.clone()));
        }
        let label = |column: &Column| {
            let given = self.labels.iter().rev().find_map(|own| text(own, column));
            let of_data = column.label().filter(|_| !self.ignores_data_labels);
            given.unwrap_or_else(|| of_data.unwrap_or(column.name()).to_owned())
        };
        Ok(columns.map(label).collect())
    }
}

/// A column's levels, and the name of each.
type Levels = (Partition, Vec<String>);

fn partition(column: &Column) -> Result<Levels, DescribeError> {
    let levels = Partition::of([column]);
    if levels.count() > MAX_LEVELS {
        return Err(DescribeError::TooManyLevels {
            column: column.name().to_owned(),
        });
    }
    let names = levels
        .first_rows()
        .iter()
        .map(|&row| Level::at(column, row).name)
        .collect();
    Ok((levels, names))
}

/// Those of a column of categories: text, truth values, dates, or numbers that all have labels.
fn levels_of(column: &Column) -> Result<Option<Levels>, DescribeError> {
    let is_labelled =
        |x: &f64| x.is_nan() || column.value_labels().iter().any(|own| own.value == *x);
    match column.values() {
        Values::Numbers(_) if column.missing() == column.len() => Ok(None),
        Values::Numbers(all) if !column.is_date() && !all.iter().all(is_labelled) => Ok(None),
        _ => partition(column).map(Some),
    }
}

/// The name and the rows of each group, after all the rows together.
#[allow(clippy::type_complexity)]
fn groups(
    by: Option<&Column>,
    rows: usize,
) -> Result<(Vec<Option<String>>, Vec<Vec<usize>>), DescribeError> {
    let (mut names, mut members) = (vec![None], vec![Vec::from_iter(0..rows)]);
    if let Some(by) = by {
        let (groups, own) = partition(by)?;
        names.extend(own.into_iter().map(Some));
        members.extend(groups.rows());
    }
    Ok((names, members))
}

fn gathered(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

/// Some rows, and their weights.
struct Sample<'s> {
    rows: &'s [usize],
    weights: Weights<'s>,
}

impl Sample<'_> {
    /// The observations in the rows of some kind.
    fn count(&self, is_counted: impl Fn(usize) -> bool) -> f64 {
        let places = (0..self.rows.len()).filter(|&at| is_counted(self.rows[at]));
        places.fold(0.0, |count, at| count + self.repeats(at))
    }

    fn repeats(&self, at: usize) -> f64 {
        match self.weights {
            Weights::Frequency(all) => all[at],
            _ => 1.0,
        }
    }

    fn summary(
        &self,
        column: &Column,
        levels: Option<&Levels>,
        statistics: &[Statistic],
    ) -> Summary {
        let missing = self.count(|row| column.is_missing(row));
        let n = self.count(|row| !column.is_missing(row));
        let mut summary = Summary {
            n,
            missing,
            statistics: Vec::new(),
            levels: Vec::new(),
        };
        match levels {
            Some(levels) => summary.levels = self.shares(levels),
            None => {
                let values = gathered(column.as_numbers().unwrap_or_default(), self.rows);
                summary.statistics =
                    Statistic::all_of(statistics, &Weighted::new(&values, self.weights), missing);
            }
        }
        summary
    }

    fn shares(&self, (levels, names): &Levels) -> Vec<Share> {
        let mut sums = vec![[0.0; 2]; names.len()];
        for (at, &row) in self.rows.iter().enumerate() {
            if let Some([count, weight]) = sums.get_mut(levels.codes()[row] as usize) {
                *count += self.repeats(at);
                *weight += match self.weights {
                    Weights::Frequency(all) | Weights::Sampling(all) => all[at],
                    Weights::Equal => 1.0,
                };
            }
        }
        let total: f64 = sums.iter().map(|own| own[1]).sum();
        let share = |(level, [n, weight]): (&String, [f64; 2])| Share {
            level: level.clone(),
            n,
            share: weight / total,
        };
        names.iter().zip(sums).map(share).collect()
    }
}
