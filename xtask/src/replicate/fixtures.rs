//! The topics' data, and what other programs make of them.

use std::path::PathBuf;

use mle_infer::{Fit, Table};
use serde_json::Value;

use super::{Result, in_repository, read};

/// A file of `fixtures/course`.
pub(super) fn file(name: &str) -> PathBuf {
    in_repository("fixtures/course").join(name)
}

pub(super) fn data(name: &str) -> Result<Table> {
    Ok(Table::read(file(name))?)
}

pub(super) fn mroz() -> Result<Table> {
    Ok(Table::read(in_repository("fixtures/mroz.csv"))?)
}

pub(super) fn numbers<'a>(data: &'a Table, name: &str) -> Result<&'a [f64]> {
    let values = data.column(name)?.as_numbers();
    Ok(values.ok_or_else(|| format!("the column {name} does not hold numbers"))?)
}

/// What `fixtures/course/make.py` computed, at a path such as `/turnout/loglik`.
pub(super) fn python<T: serde::de::DeserializeOwned>(path: &str) -> Result<T> {
    let all: Value = serde_json::from_str(&read(&file("reference.json"))?)?;
    let value = all.pointer(path);
    Ok(T::deserialize(
        value.ok_or_else(|| format!("reference.json lacks {path}"))?,
    )?)
}

/// One fit of `fixtures/cases`, on which R and a likelihood written in JAX agree.
pub(super) struct Case(Value);

impl Case {
    pub(super) fn named(name: &str) -> Result<Self> {
        for file in ["fit-core", "fit-families"] {
            let path = in_repository(&format!("fixtures/cases/{file}.json"));
            let cases: Vec<Value> = serde_json::from_str(&read(&path)?)?;
            if let Some(mut case) = cases.into_iter().find(|case| case["name"] == name) {
                return Ok(Self(case["expect"].take()));
            }
        }
        Err(format!("fixtures/cases has no case called {name}").into())
    }

    /// A statistic of the fit, such as `loglik` or `aic`.
    pub(super) fn statistic(&self, name: &str) -> f64 {
        self.0[name].as_f64().unwrap_or(f64::NAN)
    }

    /// The farthest that any estimate or standard error of `fit` is from this case's, in standard errors.
    pub(super) fn largest_gap(&self, fit: &Fit) -> Option<f64> {
        let theirs = self.0["coefficients"].as_array()?;
        let gap = |(position, parameter): (usize, &mle_infer::Parameter)| {
            let same = |row: &&Value| {
                row["equation"] == parameter.equation && row["term"] == parameter.term
            };
            let row = theirs.iter().find(same)?;
            let (estimate, error) = (row["estimate"].as_f64()?, row["std_error"].as_f64()?);
            let gaps = [
                fit.values()[position] - estimate,
                fit.std_error(position) - error,
            ];
            Some(gaps[0].abs().max(gaps[1].abs()) / error)
        };
        let mut gaps = fit.parameters().iter().enumerate().map(gap);
        gaps.try_fold(0.0, |largest: f64, gap| Some(largest.max(gap?)))
    }
}
