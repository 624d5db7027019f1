//! What a reader of a result should know, short of an error.

use std::fmt;

use mle_data::ReadNote;
use serde::{Deserialize, Serialize};

/// Something that a reader of a result should know. It displays as its message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    /// Its kind, for programs.
    pub code: WarningCode,
    /// What happened and what to do, for people.
    pub message: String,
    /// What it concerns, for programs. The warnings of models saved in formats 1 and 2 have none.
    #[serde(default)]
    pub facts: Facts,
}

/// What a warning concerns. Each kind has some of these, as the manual's page on messages lists.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Facts {
    /// Terms or parameters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<String>,
    /// Columns of the data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Models, where there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    /// How many rows, clusters, replicates or the like.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// How many of them there are in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    /// Finite numbers, such as log-likelihoods.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<f64>,
    /// The starting values that reach another maximum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// What the reader of the file decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<ReadNote>,
}

// No value is NaN.
impl Eq for Facts {}

/// The kinds of warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningCode {
    /// The reader made a decision about the file's layout.
    FileLayout,
    /// No model can use a column as it was read.
    UnusableColumn,
    /// Some replicates of a study gave no estimate.
    LostReplicates,
    /// A study's shards ran on different vector instructions.
    MixedInstructions,
    /// A flat prior is improper, but only where no chain goes.
    ImproperTail,
    /// Chains have mixed, but not well.
    PoorMixing,
    /// Some folds of a cross-validation have no log-likelihood.
    FailedFolds,
    /// Models in one table measure a contrast against different bases.
    DifferentBases,
    /// Some residuals are too far out to compute.
    ExtremeResiduals,
    /// Rows were left out.
    DroppedRows,
    /// Terms were omitted because earlier ones explain them.
    Collinear,
    /// Terms run off to infinity, because some rows can be predicted perfectly.
    Separation,
    /// Terms run off to an end of their range, where the family is a simpler one.
    Boundary,
    /// The likelihood has other, lower maxima.
    SeveralMaxima,
    /// The likelihood is higher somewhere that gives no estimate.
    LocalMaximum,
    /// A test would not be valid, and is left out.
    TestWithheld,
    /// Something that a result depends on could not be checked.
    Unchecked,
    /// An interval has no end on one side.
    OpenBound,
    /// The likelihood has a higher maximum than the fit's.
    HigherMaximum,
    /// Some bootstrap replicates had no maximum.
    FailedReplicates,
    /// A scenario lies outside the range of the data.
    OutsideRange,
    /// A quantity of interest, or a bound for it, does not exist.
    UndefinedQuantity,
    /// A derivative does not capture what a variable does.
    NoDerivative,
    /// A quantity does not depend on a variable that was asked about.
    NoEffect,
    /// There are too few clusters to trust the sandwich.
    FewClusters,
    /// A two-way clustered covariance had to be repaired.
    IndefiniteCovariance,
    /// An interval would not cover, and is left out with its standard error and test.
    IntervalWithheld,
    /// The terms after `|` look like groups that were meant as fixed effects.
    GroupsInScale,
    /// The first stage of an endogenous regressor is probably not what the model needs.
    FirstStage,
    /// A factor has too few rows in each of its many levels, which biases the other estimates.
    IncidentalParameters,
    /// The rank of absorbed effects is bounded, and not known.
    RankBound,
    /// The estimates make no proper model in some rows, as when cut points cross.
    ImproperModel,
}

impl Warning {
    /// A warning of this kind.
    pub fn new(code: WarningCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            facts: Facts::default(),
        }
    }

    /// The same, about these terms.
    #[must_use]
    pub fn terms(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.facts.terms = owned(names);
        self
    }

    /// The same, about these columns.
    #[must_use]
    pub fn columns(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.facts.columns = owned(names);
        self
    }

    /// The same, about these models.
    #[must_use]
    pub fn models(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.facts.models = owned(names);
        self
    }

    /// The same, about this many things.
    #[must_use]
    pub fn count(mut self, count: usize) -> Self {
        self.facts.count = Some(count);
        self
    }

    /// The same, about `count` of a `total`.
    #[must_use]
    pub fn share(mut self, count: usize, total: usize) -> Self {
        self.facts.total = Some(total);
        self.count(count)
    }

    /// The same, with these numbers if they are all finite.
    #[must_use]
    pub fn values(mut self, values: &[f64]) -> Self {
        if values.iter().all(|value| value.is_finite()) {
            self.facts.values = values.to_vec();
        }
        self
    }
}

fn owned(names: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    names
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect()
}

impl From<&ReadNote> for Warning {
    fn from(note: &ReadNote) -> Self {
        let mut warning = Self::new(WarningCode::FileLayout, note.to_string());
        warning.facts.note = Some(note.clone());
        warning
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Names in backticks, joined as prose, and cut short if there are many.
pub fn listed(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    const MOST: usize = 8;
    let mut names: Vec<_> = names
        .into_iter()
        .map(|name| format!("`{}`", name.as_ref()))
        .collect();
    if names.len() > MOST {
        let rest = names.len() - (MOST - 1);
        names.splice(MOST - 1.., [format!("{rest} more")]);
    }
    match names.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => {
            format!("{} and {last}", earlier.join(", "))
        }
        _ => names.concat(),
    }
}
