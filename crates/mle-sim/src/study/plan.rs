//! A study's settings: all of it but the closures.

use std::collections::HashSet;
use std::hash::Hash;
use std::ops::RangeInclusive;

use mle_infer::Level;
use serde::{Deserialize, Serialize};

use super::StudyError;

/// The most replicates of each sample size.
pub const MAX_REPLICATES: usize = 10_000_000;
/// The most rows in one simulated data set.
pub const MAX_ROWS: usize = 10_000_000;
/// The most estimates in a study, over its sizes, replicates and parameters. They take 1.6 GB.
pub const MAX_ESTIMATES: usize = 50_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) title: String,
    /// A digest of the study's file, if it has one.
    pub(super) source: Option<String>,
    pub(super) seed: u64,
    pub(super) sizes: Vec<usize>,
    pub(super) replicates: usize,
    pub(super) level: Level,
    pub(super) estimators: Vec<String>,
    pub(super) targets: Vec<Target>,
}

/// The value that a parameter is judged against, for one estimator or for all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Target {
    pub(super) estimator: Option<String>,
    pub(super) parameter: String,
    pub(super) value: f64,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            title: String::new(),
            source: None,
            seed: mle_dist::DEFAULT_SEED,
            sizes: vec![100],
            replicates: 1000,
            level: Level::default(),
            estimators: Vec::new(),
            targets: Vec::new(),
        }
    }
}

impl Plan {
    pub(super) fn check(&self) -> Result<(), StudyError> {
        check_count("replicates", self.replicates, 2..=MAX_REPLICATES)?;
        check_count("estimators", self.estimators.len(), 1..=100)?;
        self.check_sizes()?;
        check_distinct("estimator", &self.estimators)?;
        for target in &self.targets {
            if !target.value.is_finite() {
                return Err(StudyError::TruthNotFinite(target.parameter.clone()));
            }
            if let Some(name) = target.estimator.as_ref()
                && !self.estimators.contains(name)
            {
                return Err(StudyError::unknown("estimator", name, &self.estimators));
            }
        }
        self.check_room(self.estimators.len())
    }

    pub(super) fn check_sizes(&self) -> Result<(), StudyError> {
        check_count("sample sizes", self.sizes.len(), 1..=100)?;
        for &size in &self.sizes {
            check_count("rows", size, 1..=MAX_ROWS)?;
        }
        check_distinct("sample size", &self.sizes)
    }

    /// Refuses a study too large to hold, given the estimates that each replicate yields.
    pub(super) fn check_room(&self, estimates: usize) -> Result<(), StudyError> {
        let all = estimates.saturating_mul(self.replicates * self.sizes.len());
        check_count("estimates in all", all, 0..=MAX_ESTIMATES)
    }

    /// The value that an estimator's parameter is judged against.
    pub(super) fn truth(&self, estimator: usize, parameter: &str) -> Option<f64> {
        let stated_for = |whom: Option<&String>| {
            (self.targets.iter())
                .rfind(|target| target.parameter == parameter && target.estimator.as_ref() == whom)
        };
        let target = stated_for(Some(&self.estimators[estimator])).or_else(|| stated_for(None));
        target.map(|target| target.value)
    }
}

pub(super) fn check_count(
    what: &'static str,
    count: usize,
    allowed: RangeInclusive<usize>,
) -> Result<(), StudyError> {
    if allowed.contains(&count) {
        return Ok(());
    }
    Err(StudyError::Count {
        what,
        count,
        allowed,
    })
}

pub(super) fn check_distinct<T: Eq + Hash + ToString>(
    what: &'static str,
    items: impl IntoIterator<Item = T>,
) -> Result<(), StudyError> {
    let mut seen = HashSet::new();
    match items.into_iter().find_map(|item| seen.replace(item)) {
        Some(item) => Err(StudyError::Repeated {
            what,
            name: item.to_string(),
        }),
        None => Ok(()),
    }
}
