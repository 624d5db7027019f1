//! What one estimator gave at one sample size, replicate by replicate.

use std::collections::BTreeMap;

use mle_infer::Level;
use serde::{Deserialize, Serialize};

use super::{Measure, Measures};
use crate::Error;

/// One replicate's estimate of one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Draw {
    /// The replicate, counted from 1.
    pub replicate: u32,
    /// The estimate.
    pub estimate: f64,
    /// Its standard error, if it has one.
    pub std_error: Option<f64>,
    /// Whether its interval holds the truth, if both are known.
    pub covers: Option<bool>,
    /// Whether its test rejects, if it has one.
    pub rejects: Option<bool>,
}

/// Records of consecutive replicates [append](Self::append) to exactly the record of them all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// In order of first appearance.
    pub(super) series: Vec<Series>,
    /// By the error's code.
    pub(super) failures: BTreeMap<String, Failed>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Series {
    pub(super) name: String,
    pub(super) truth: Option<f64>,
    pub(super) draws: Vec<Draw>,
    /// How often each cause left a fit without this estimate.
    pub(super) omitted: BTreeMap<String, usize>,
    /// How often each cause left this estimate without an interval.
    pub(super) withheld: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Failed {
    pub(super) count: usize,
    pub(super) first_replicate: usize,
    pub(super) first_message: String,
}

impl Record {
    pub(super) fn add(
        &mut self,
        replicate: usize,
        outcome: Result<Measures, Error>,
        truth: impl Fn(&str) -> Option<f64>,
        level: Level,
    ) {
        let measures = match outcome {
            Ok(Measures(measures)) => measures,
            Err(error) => {
                let failed = Failed {
                    count: 1,
                    first_replicate: replicate,
                    first_message: error.to_string(),
                };
                return self.fail(error.code().to_owned(), failed);
            }
        };
        let z = level.z();
        for (position, (name, measure)) in measures.into_iter().enumerate() {
            let series = self.series_named(name, position, &truth);
            let cause = match measure {
                Ok(measure) if measure.is_finite() => {
                    let draw = judge(measure, replicate, series.truth, level, z);
                    series.draws.push(draw);
                    if let Some(cause) = measure.withheld {
                        *series.withheld.entry(cause.to_owned()).or_default() += 1;
                    }
                    continue;
                }
                Ok(_) => "not_finite".to_owned(),
                Err(cause) => cause,
            };
            *series.omitted.entry(cause).or_default() += 1;
        }
    }

    /// Adds the record of later replicates.
    pub(super) fn append(&mut self, later: Self) {
        for (position, more) in later.series.into_iter().enumerate() {
            let series = self.series_named(more.name, position, |_| more.truth);
            series.draws.extend(more.draws);
            for (cause, count) in more.omitted {
                *series.omitted.entry(cause).or_default() += count;
            }
            for (cause, count) in more.withheld {
                *series.withheld.entry(cause).or_default() += count;
            }
        }
        for (cause, failed) in later.failures {
            self.fail(cause, failed);
        }
    }

    fn fail(&mut self, cause: String, failed: Failed) {
        (self.failures.entry(cause))
            .and_modify(|earlier| earlier.count += failed.count)
            .or_insert(failed);
    }

    fn series_named(
        &mut self,
        name: String,
        likely: usize,
        truth: impl Fn(&str) -> Option<f64>,
    ) -> &mut Series {
        let count = self.series.len();
        let mut places = (likely..count).chain(0..likely.min(count));
        let found = places.find(|&place| self.series[place].name == name);
        if found.is_none() {
            self.series.push(Series {
                truth: truth(&name),
                name,
                ..Series::default()
            });
        }
        &mut self.series[found.unwrap_or(count)]
    }
}

fn judge(measure: Measure, replicate: usize, truth: Option<f64>, level: Level, z: f64) -> Draw {
    let (estimate, std_error) = (measure.estimate, measure.std_error);
    let normal = std_error.map(|error| (estimate - z * error, estimate + z * error));
    let interval = measure.interval.or(normal);
    let holds = |value: f64| interval.map(|(low, high)| (low..=high).contains(&value));
    Draw {
        replicate: replicate as u32,
        estimate,
        std_error,
        covers: truth.and_then(holds),
        rejects: match measure.p_value {
            Some(p_value) => Some(p_value < 2.0 * level.tail()),
            None => holds(0.0).filter(|_| measure.is_tested).map(|holds| !holds),
        },
    }
}
