//! Descriptive statistics, as plain data.

use mle_infer::Weighting;
use serde::{Serialize, Serializer};

use super::Statistic;

/// Descriptive statistics of some columns. It serialises as the JSON of `mle describe` with columns.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Descriptives {
    /// The condition that the rows meet, if there is one.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// What the weights stand for, and their column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<(Weighting, String)>,
    /// The label of the column that groups the rows, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The statistics of each number.
    pub statistics: Vec<Statistic>,
    /// All the rows together, and then each group.
    pub groups: Vec<Group>,
    /// The columns.
    pub variables: Vec<Described>,
}

/// Some rows that are described together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// The value that they share, unless they are all the rows.
    pub group: Option<String>,
    /// The rows, or the sum of their frequency weights.
    pub observations: f64,
}

/// One column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Described {
    /// Its name.
    pub name: String,
    /// Its label, or else the name.
    pub label: String,
    /// Its summary in each of the [groups](Descriptives::groups).
    pub groups: Vec<Summary>,
}

/// One column in one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The observations that have a value.
    pub n: f64,
    /// Those that lack one.
    pub missing: f64,
    /// Those of a number; NaN where there are too few values.
    #[serde(flatten, serialize_with = "by_name")]
    pub statistics: Vec<(Statistic, f64)>,
    /// Those of a column of categories.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<Share>,
}

impl Summary {
    /// The value of a statistic, if it was asked for and the column holds numbers.
    pub fn get(&self, statistic: Statistic) -> Option<f64> {
        let mut all = self.statistics.iter();
        all.find(|own| own.0 == statistic).map(|own| own.1)
    }
}

fn by_name<S: Serializer>(all: &[(Statistic, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    let others = all
        .iter()
        .filter(|own| ![Statistic::N, Statistic::Missing].contains(&own.0));
    serializer.collect_map(others.copied())
}

/// One level of a column of categories.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// Its name.
    pub level: String,
    /// Its observations.
    pub n: f64,
    /// Its weighted share of the observations that have a value.
    pub share: f64,
}
