//! A quantity in each row, with its uncertainty.

use std::path::Path;

use mle_data::{Column, ReadOptions, Table, Wanted};
use mle_dist::{Graph, Order, Role, Sample};
use mle_infer::setting::{SIM, worded};
use mle_infer::{Extras, Fit, Level, Random, Warning, WarningCode};

use super::average::Withheld;
use super::columns::{complete_rows, fitted_rows, without_unusable};
use super::curves::with_baseline;
use super::kept::{self, Kept};
use super::law_term::{Points, law_at};
use super::measure::{self, Measure, given_columns, model_columns, placing_columns};
use super::pooling;
use super::run::LOST_RATIO;
use super::scope::Distribution;
use super::separated::Separated;
use crate::Error;
use crate::memory::Job;

mod pooled;
mod results;

use results::{Columns, Entry};
pub use results::{Prediction, Predictions};

/// Asks for predictions. [`Predictions::of`] starts one.
#[derive(Clone, Debug)]
#[must_use]
pub struct PredictionQuery<'f> {
    fit: &'f Fit,
    quantity: Option<String>,
    kept: Vec<String>,
    level: Level,
    random: Option<Random>,
    whole: Option<&'f Table>,
}

impl Predictions {
    /// Starts to ask for each row's expected value.
    pub fn of(fit: &Fit) -> PredictionQuery<'_> {
        PredictionQuery {
            fit,
            quantity: None,
            kept: Vec::new(),
            level: Level::default(),
            random: fit.random_effects().map(|_| Random::Conditional),
            whole: None,
        }
    }
}

impl<'f> PredictionQuery<'f> {
    /// Asks about another quantity: one that the family names, or an expression.
    pub fn quantity(self, quantity: impl Into<String>) -> Self {
        Self {
            quantity: Some(quantity.into()),
            ..self
        }
    }

    /// Shows a column of the data, or an expression in them, beside each prediction. `"response"`
    /// is the response as the model codes it, and `"residual"` that less its expected value.
    pub fn keep(mut self, name: impl Into<String>) -> Self {
        self.kept.push(name.into());
        self
    }

    /// Sets the level of the intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Says what to make of random effects. By default each group has its own.
    pub fn random(self, random: Random) -> Self {
        let random = Some(random);
        Self { random, ..self }
    }

    /// Gives the table that was fitted, as the source of columns that the model does not use.
    /// A model that was fitted to a file needs none.
    pub fn columns_from(self, table: &'f Table) -> Self {
        Self {
            whole: Some(table),
            ..self
        }
    }

    /// Predicts for the rows of the fit.
    pub fn run(&self) -> Result<Predictions, Error> {
        let written = measure::parse(self.quantity.as_deref())?;
        let mut names = if self.quantity.is_some() {
            written.names()
        } else {
            Vec::new()
        };
        let codes = kept::codes(&self.kept, &names);
        names.extend(kept::inputs(self.fit, &self.kept));
        names.retain(|name| !codes.contains(name));
        let others = Extras {
            names: &names,
            codes: &codes,
        };
        let tables = pooling::rows_of_sets(self.fit, others, self.whole)?;
        match tables.is_empty() {
            true => self.run_on(&fitted_rows(self.fit, others, self.whole)?),
            false => self.pooled(&tables, Some(&pooling::matched_rows(&tables)?)),
        }
    }

    /// Predicts for every row of a file. Whatever `options` leave open is read as the model's own
    /// data were, as far as that applies to this file.
    pub fn run_on_file(
        &self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
    ) -> Result<Predictions, Error> {
        let used = self.used_columns()?;
        let mut names = Vec::from_iter(used.iter().map(String::as_str));
        let codes = kept::codes(&self.kept, &names);
        names.extend(kept::inputs(self.fit, &self.kept));
        let wanted = match self.fit.model().spec().wide {
            true => Wanted::All,
            false => Wanted::Named(self.fit.model().deriver().inputs(names)),
        };
        let path = path.as_ref();
        let mut options = self.fit.options_for(path, options);
        options
            .categories
            .extend(codes.into_iter().map(str::to_owned));
        let table = mle_infer::read_within_memory(path, &options, &wanted)?;
        let mut predictions = self.run_on(&table)?;
        let notes = table.notes().iter().map(Warning::from);
        predictions.warnings.splice(..0, notes);
        Ok(predictions)
    }

    /// The columns of new data that the predictions are made from.
    fn used_columns(&self) -> Result<Vec<String>, Error> {
        let written = measure::parse(self.quantity.as_deref())?;
        let extended = with_baseline(self.fit, self.quantity.as_deref())?;
        let observed = self.fit.outcome_columns().into_iter();
        let names = model_columns(extended.as_ref().unwrap_or(self.fit))
            .chain(observed.filter(|_| self.quantity.is_some()))
            .chain(placing_columns(self.fit))
            .chain(self.fit.layout().group_columns())
            .chain(written.names());
        Ok(names.map(str::to_owned).collect())
    }

    /// Predicts for every row of a table, by the levels and transforms of the fit. Lags and group
    /// means are taken within that table, unless it has them as columns.
    pub fn run_on(&self, table: &Table) -> Result<Predictions, Error> {
        let (table, used) = (self.fit.long_table(table.clone())?, self.used_columns()?);
        let names = (used.iter().map(String::as_str)).chain(kept::inputs(self.fit, &self.kept));
        let table = self.fit.model().deriver().add(table, names)?;
        match self.fit.covariance().imputations {
            Some(_) => self.pooled(&[table], None),
            None => self.of_one_fit(&table),
        }
    }

    fn of_one_fit(&self, table: &Table) -> Result<Predictions, Error> {
        match with_baseline(self.fit, self.quantity.as_deref())? {
            Some(fit) => PredictionQuery {
                fit: &fit,
                ..self.clone()
            }
            .predict(table),
            None => self.predict(table),
        }
    }

    fn predict(&self, table: &Table) -> Result<Predictions, Error> {
        let (fit, long) = (self.fit, self.fit.layout().long_form());
        Job::Predictions.require(fit, table)?;
        // The probability of one trial needs no number of them.
        let lacks = |name: &str| !table.header().iter().any(|own| own == name);
        let trials = given_columns(fit).find(|&(role, name)| *role == Role::Trials && lacks(name));
        let blank = |(_, name)| Column::numbers(name, vec![f64::NAN; table.rows()]);
        let filled = trials
            .map(blank)
            .into_iter()
            .fold(table.clone(), Table::with_column);
        let measure = Measure::under(
            self.random,
            fit,
            measure::parse(self.quantity.as_deref())?,
            &filled,
        )?;
        if let Some((_, name)) = trials.filter(|(_, name)| measure.needs().contains(name)) {
            table.column(name)?;
        }
        let table = &without_unusable(fit, &filled)?;
        let has_bounds = measure.is_expected()
            && trials.is_none()
            && matches!(
                measure.distribution,
                Distribution::Counts | Distribution::Continuous
            );
        let mut complete = complete_rows(
            table,
            measure.needs().into_iter().chain(placing_columns(fit)),
        )?;
        if let (Some(long), Some(complete)) = (long, &mut complete) {
            long.keep_whole_choosers(table, complete)?;
        }
        let rows = complete
            .iter()
            .fold(table.clone(), |table, keep| table.filter(keep));
        let (parameters, graph) = (&measure.parameters()[..], Graph::new());
        let sample = measure.expanded(&measure.sample(&rows)?, parameters, Order::Gradient);
        let values = measure.values(&sample.row(&graph));
        // A likeliest class moves in jumps too.
        let is_flat = |value: mle_dist::Expr<'_>| {
            (0..sample.predictors()).all(|own| value.derivative(graph.input(own)).is_zero())
        };
        let std_errors = |&value| match measure.jumps()
            || fit.absorbed().is_some()
            || (measure.observes && is_flat(value))
        {
            true => vec![f64::NAN; sample.rows()],
            false => measure.std_errors(&sample, value, fit.compact_root(), 1.0),
        };
        let mut columns = Columns {
            has_separation: Separated::can_be(&measure),
            entries: entries(&measure, table, &rows, complete.as_deref())?,
            outcomes: measure.outcomes.clone(),
            estimates: sample.evaluate(&values, parameters),
            std_errors: values.iter().map(std_errors).collect(),
            bounds: None,
            range: measure.range,
            z: self.level.t(fit.covariance().df),
            pooled_z: Vec::new(),
            kept: (self.kept.iter())
                .map(|name| {
                    Ok((
                        name.clone(),
                        Kept::of(fit, &filled, name, measure.is_expected())?,
                    ))
                })
                .collect::<Result<_, Error>>()?,
            per_row: measure
                .outcomes
                .as_ref()
                .filter(|_| long.is_none())
                .map_or(1, Vec::len),
        };
        let separated = Separated::of(&measure, &sample);
        let withheld = withhold(
            &measure,
            &sample,
            &values,
            &separated,
            &mut columns.std_errors,
        )?;
        let rows_where = |condition: Option<_>| {
            let truths = condition.map(|own| sample.evaluate(&[own], parameters).remove(0));
            let truths = truths.into_iter().flatten().enumerate();
            Vec::from_iter(truths.filter(|own| own.1 != 0.0).map(|own| own.0))
        };
        let (row, mut unbounded) = (sample.row(&graph), Vec::new());
        let open = rows_where(measure.is_open(&row)).len();
        if has_bounds {
            let mut bounds = self.bounds(&measure, &sample, &rows, &columns)?;
            unbounded = rows_where(measure.is_law_open(&row));
            let certain = (0..sample.rows()).filter(|&row| separated.has(row));
            for row in unbounded.iter().copied().chain(certain) {
                bounds[2 * row..][..2].fill(f64::NAN);
            }
            columns.bounds = Some(bounds);
        }
        let mut warnings = warnings(&measure, &columns, table.rows() - rows.rows(), open);
        warnings.extend(match (open, unbounded.len()) {
            (0, 0) => None,
            (0, count) => measure.open_warning(&format!(
                "the response has no bounds in {}",
                self::rows(count)
            )),
            (count, _) => {
                measure.open_warning(&format!("there is no prediction for {}", self::rows(count)))
            }
        });
        warnings.extend(withheld);
        Ok(Predictions {
            label: measure.label,
            random: self.random,
            level: self.level,
            columns,
            warnings,
        })
    }

    /// The response's two quantiles in each row.
    fn bounds(
        &self,
        measure: &Measure<'_>,
        sample: &Sample<'_>,
        rows: &Table,
        columns: &Columns,
    ) -> Result<Vec<f64>, Error> {
        let tail = self.level.tail();
        let mut bounds = Points::of(sample, &measure.parameters()).map(2, |at, bounds| {
            if let Some(law) = law_at(&*measure.family, sample.shape(), at) {
                bounds.copy_from_slice(&[tail, 1.0 - tail].map(|p| law.quantile(p)));
            }
        });
        let pairs = bounds.as_chunks_mut::<2>().0;
        if measure.family.name() == "normal" {
            for ((pair, mean), error) in pairs
                .iter_mut()
                .zip(&columns.estimates[0])
                .zip(&columns.std_errors[0])
            {
                let reach = (0.5 * (pair[1] - pair[0])).hypot(columns.z * error);
                *pair = [mean - reach, mean + reach];
            }
        }
        // The bounds may need values that the expected value does not, such as those of a variance.
        let complete = complete_rows(rows, model_columns(self.fit))?.unwrap_or_default();
        for (pair, _) in pairs
            .iter_mut()
            .zip(complete)
            .filter(|(_, complete)| !complete)
        {
            *pair = [f64::NAN; 2];
        }
        Ok(bounds)
    }
}

/// Takes away the standard errors that would mislead, and says why. Those with absorbed effects
/// are found on the way.
fn withhold(
    measure: &Measure<'_>,
    sample: &Sample<'_>,
    values: &[mle_dist::Expr<'_>],
    separated: &Separated,
    std_errors: &mut [Vec<f64>],
) -> Result<Vec<Warning>, Error> {
    let (fit, mut reasons) = (measure.fit, vec![None; sample.rows()]);
    for (&value, errors) in values.iter().zip(std_errors) {
        let withheld = match fit.absorbed() {
            Some(_) => Vec::new(),
            None => fit.withheld_among(|root| measure.std_errors(sample, value, root, 0.0)),
        };
        let found = (!measure.jumps()).then(|| fit.std_errors_with_effects(sample, value));
        for (row, found) in found
            .transpose()?
            .into_iter()
            .flatten()
            .flatten()
            .enumerate()
        {
            match Withheld::unless(found) {
                Ok((error, _)) => errors[row] = error,
                Err(why) => reasons[row] = Some(why),
            }
        }
        for (row, (error, reason)) in errors.iter_mut().zip(&mut reasons).enumerate() {
            if separated.has(row) {
                // An absorbed level that decides the whole quantity keeps its limit's error of zero.
                if fit.absorbed().is_none() || *error != 0.0 {
                    *error = f64::NAN;
                }
                *reason = Some(Withheld::Separation);
            } else if withheld.get(row) == Some(&true) {
                (*error, *reason) = (f64::NAN, Some(Withheld::Scores));
            }
        }
    }
    let warning = |why: Withheld| {
        let count = reasons.iter().filter(|&&own| own == Some(why)).count();
        (count > 0).then(|| why.warning(fit, &rows(count)).count(count))
    };
    Ok(Withheld::ALL.into_iter().filter_map(warning).collect())
}

/// The predictions of a `table`, of which `rows` are those that are `complete`. In long data each
/// row has its own alternative's prediction.
fn entries(
    measure: &Measure<'_>,
    table: &Table,
    rows: &Table,
    complete: Option<&[bool]>,
) -> Result<Vec<Entry>, Error> {
    let long = measure.fit.layout().long_form();
    let choosers = measure.fit.layout().choosers(rows)?;
    let outcomes = measure.outcomes.as_ref().map(Vec::len);
    let mut entries =
        Vec::with_capacity(table.rows() * outcomes.filter(|_| long.is_none()).unwrap_or(1));
    let mut positions = 0..;
    for index in 0..table.rows() {
        let position = complete
            .is_none_or(|complete| complete[index])
            .then(|| positions.next())
            .flatten();
        let row = table.row_number(index);
        let mut push = |position: Option<usize>, outcome: Option<usize>| {
            entries.push(Entry {
                row,
                position: position.map(|at| at as u32),
                outcome: outcome.map(|at| at as u32),
            });
        };
        match (&choosers, outcomes) {
            (Some(choosers), _) => {
                let chooser = position.map(|at| choosers.of_row(at));
                let is_own = |&own: &usize| {
                    chooser.is_some_and(|chooser| choosers.row(chooser, own) == position)
                };
                push(chooser, (0..outcomes.unwrap_or(0)).find(is_own));
            }
            (None, Some(outcomes)) => {
                (0..outcomes).for_each(|outcome| push(position, Some(outcome)))
            }
            (None, None) => push(position, None),
        }
    }
    Ok(entries)
}

fn rows(count: usize) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}

/// The `open` rows have a warning of their own.
fn warnings(
    measure: &Measure<'_>,
    columns: &Columns,
    incomplete: usize,
    open: usize,
) -> Vec<Warning> {
    let is_undefined = |row: &usize| columns.estimates.iter().any(|own| !own[*row].is_finite());
    let undefined = (0..columns.estimates[0].len()).filter(is_undefined).count() - open;
    let dropped = format!(
        "there is no prediction for {} in which a value that it needs is missing or unusable",
        rows(incomplete)
    );
    let infinite =
        match measure.family.is_partial() && measure.is_expected() && !measure.fit.is_limit() {
            true => format!("in {} {}", rows(undefined), worded(LOST_RATIO)),
            false => format!(
                "the quantity is infinite or does not exist in {}",
                rows(undefined)
            ),
        };
    let jumps = format!(
        "a quantile of counts moves in jumps, so it has no standard error; {SIM} gives intervals for it"
    );
    let all = [
        (incomplete > 0).then(|| Warning::new(WarningCode::DroppedRows, dropped).count(incomplete)),
        (undefined > 0)
            .then(|| Warning::new(WarningCode::UndefinedQuantity, infinite).count(undefined)),
        measure
            .jumps()
            .then(|| Warning::new(WarningCode::NoDerivative, jumps)),
    ];
    all.into_iter().flatten().collect()
}
