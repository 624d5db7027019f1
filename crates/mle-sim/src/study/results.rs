//! What a study found.

use mle_infer::{Level, Warning, WarningCode, listed};
use serde::Serialize;

use super::plan::{Plan, check_distinct};
use super::record::Record;
use super::{Performance, StudyError};
use crate::Error;

/// What a study found. It serialises as the JSON of `mle study`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// The study's title, which may be empty.
    pub title: String,
    /// The seed.
    pub seed: u64,
    /// The number of data sets of each size.
    pub replicates: usize,
    /// The numbers of rows.
    pub sizes: Vec<usize>,
    /// The estimators' names.
    pub estimators: Vec<String>,
    /// The level of intervals. Tests reject at one minus this.
    pub level: Level,
    /// By size, then by estimator, then by parameter.
    pub performance: Vec<Performance>,
    /// The fits that failed.
    pub failures: Vec<Failures>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// The fits of one estimator at one size that failed for one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failures {
    /// The estimator's name.
    pub estimator: String,
    /// The number of rows.
    pub size: usize,
    /// The error's code.
    pub cause: String,
    /// How many.
    pub count: usize,
    /// The first replicate that failed so, counted from 1.
    pub first_replicate: usize,
    /// Its error.
    pub first_message: String,
}

impl Results {
    pub(super) fn new(plan: &Plan, records: Vec<Record>) -> Result<Self, Error> {
        let mut results = Self {
            title: plan.title.clone(),
            seed: plan.seed,
            replicates: plan.replicates,
            sizes: plan.sizes.clone(),
            estimators: plan.estimators.clone(),
            level: plan.level,
            performance: Vec::new(),
            failures: Vec::new(),
            warnings: Vec::new(),
        };
        let cells = (plan.sizes.iter())
            .flat_map(|&size| plan.estimators.iter().map(move |name| (size, name)));
        for ((size, estimator), record) in cells.zip(records) {
            let mut fits = plan.replicates;
            for (cause, failed) in record.failures {
                fits = fits.saturating_sub(failed.count);
                results.failures.push(Failures {
                    estimator: estimator.clone(),
                    size,
                    cause,
                    count: failed.count,
                    first_replicate: failed.first_replicate,
                    first_message: failed.first_message,
                });
            }
            for series in record.series {
                if !series.draws.is_sorted_by(|a, b| a.replicate < b.replicate) {
                    check_distinct("measure", [&series.name; 2])?;
                }
                let performance = Performance::of(series, estimator, size, fits);
                results.performance.push(performance);
            }
        }
        let first = results.failures.iter().find(|f| f.first_replicate == 1);
        if let (Some(first), []) = (first, &results.performance[..]) {
            return Err(StudyError::EveryFitFailed(first.first_message.clone()).into());
        }
        if plan.source.is_none() {
            results.check_targets(plan)?;
        }
        results.warnings = results.losses();
        Ok(results)
    }

    /// One estimator's performance on a parameter at a sample size.
    pub fn of(&self, estimator: &str, parameter: &str, size: usize) -> Result<&Performance, Error> {
        let error = if !self.estimators.iter().any(|name| name == estimator) {
            StudyError::unknown("estimator", estimator, &self.estimators)
        } else if !self.sizes.contains(&size) {
            StudyError::unknown("sample size", &size.to_string(), &self.sizes)
        } else {
            let own = (self.performance.iter())
                .filter(|row| row.estimator == estimator && row.size == size);
            match own.clone().find(|row| row.parameter == parameter) {
                Some(row) => return Ok(row),
                None => StudyError::unknown("parameter", parameter, own.map(|row| &row.parameter)),
            }
        };
        Err(error.into())
    }

    /// Every estimator's performance on a parameter, at every size.
    pub fn of_parameter(&self, name: &str) -> Result<Vec<&Performance>, Error> {
        let rows: Vec<_> = (self.performance.iter())
            .filter(|row| row.parameter == name)
            .collect();
        if rows.is_empty() {
            return Err(StudyError::unknown("parameter", name, self.parameters()).into());
        }
        Ok(rows)
    }

    /// The names of the parameters, in order of first appearance.
    pub fn parameters(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        let names = self.performance.iter().map(|row| row.parameter.as_str());
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// A true value that nothing was compared with has a misspelt name, unless its estimator never worked.
    fn check_targets(&self, plan: &Plan) -> Result<(), StudyError> {
        let worked = |name: &String| self.performance.iter().any(|row| row.estimator == *name);
        for target in &plan.targets {
            let concerns = |name: &String| target.estimator.as_ref().is_none_or(|own| own == name);
            let mut known = self.parameters();
            known.retain(|name| {
                (self.performance.iter())
                    .any(|row| row.parameter == *name && concerns(&row.estimator))
            });
            if !known.contains(&target.parameter.as_str())
                && (self.estimators.iter()).all(|name| !concerns(name) || worked(name))
            {
                return Err(StudyError::unknown("parameter", &target.parameter, known));
            }
        }
        Ok(())
    }

    fn losses(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let all = self.replicates * self.sizes.len();
        for name in &self.estimators {
            let own = self.failures.iter().filter(|f| f.estimator == *name);
            let failed: usize = own.map(|failures| failures.count).sum();
            if failed > 0 {
                let message = format!(
                    "{failed} of {all} fits of `{name}` failed; its figures describe the other data sets only"
                );
                warnings.push(
                    Warning::new(WarningCode::LostReplicates, message)
                        .models([name])
                        .share(failed, all),
                );
            }
            let lacking = |lacks: fn(&Performance) -> bool| {
                let mut parameters = self.parameters();
                parameters.retain(|parameter| {
                    let is_own =
                        |row: &&Performance| row.estimator == *name && row.parameter == *parameter;
                    self.performance.iter().filter(is_own).any(lacks)
                });
                (!parameters.is_empty()).then_some(parameters)
            };
            let warn = |message, terms| {
                Warning::new(WarningCode::LostReplicates, message)
                    .models([name])
                    .terms(terms)
            };
            if let Some(terms) = lacking(|row| !row.omitted.is_empty()) {
                let names = listed(&terms);
                let message = format!(
                    "some fits of `{name}` gave no estimate of {names}; the figures describe those that did"
                );
                warnings.push(warn(message, terms));
            }
            if let Some(terms) = lacking(|row| !row.withheld.is_empty()) {
                let names = listed(&terms);
                let message = format!(
                    "some fits of `{name}` gave no interval for {names}; coverage and rejection describe those that did"
                );
                warnings.push(warn(message, terms));
            }
        }
        warnings
    }
}
