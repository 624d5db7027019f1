//! Mroz's data, and the estimates that other programs make from them.

use mle_infer::{Fit, Table};
use serde_json::Value;

use super::{Result, in_repository};

/// The usual explanation of whether and how much the women work.
pub(super) const REGRESSORS: &str =
    "nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";

pub(super) fn mroz() -> Result<Table> {
    Ok(Table::read(in_repository("fixtures/mroz.csv"))?)
}

/// One fit of `fixtures/cases`, on which R and a likelihood written in JAX agree.
pub(super) struct Case(Value);

impl Case {
    pub(super) fn named(name: &str) -> Result<Self> {
        for file in ["fit-core", "fit-families"] {
            let path = in_repository(&format!("fixtures/cases/{file}.json"));
            let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(path)?)?;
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
