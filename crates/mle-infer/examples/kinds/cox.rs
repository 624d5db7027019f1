//! Cox's partial likelihood with Breslow's rule for ties: a product over risk sets.

use std::ops::Range;

use faer::{Col, Mat, Scale};
use mle_infer::{
    Column, Error, LogLikelihood, Modality, Order, Parameter, Shared, Symmetric, Table, Totals,
    Traits,
};

#[derive(Clone)]
pub struct Cox {
    parameters: Vec<Parameter>,
    /// From the longest time to the shortest, so that each risk set extends the one before.
    subjects: Vec<Subject>,
}

#[derive(Clone)]
struct Subject {
    row: usize,
    time: f64,
    failed: f64,
    weight: f64,
    x: Col<f64>,
}

/// The subjects who share a time, and sums over all who are then at risk.
struct RiskSet<'c> {
    tied: &'c [Subject],
    failures: f64,
    risk: f64,
    mean: Col<f64>,
    variance: Mat<f64>,
}

impl Cox {
    pub fn new(table: &Table, time: &str, event: &str, regressors: &[&str]) -> Self {
        let numbers = |name: &str| {
            table
                .column(name)
                .ok()
                .and_then(Column::as_numbers)
                .expect("a column of numbers")
        };
        let (time, event) = (numbers(time), numbers(event));
        let columns: Vec<_> = regressors.iter().map(|name| numbers(name)).collect();
        let subject = |row: usize| Subject {
            row,
            time: time[row],
            failed: event[row],
            weight: 1.0,
            x: Col::from_fn(columns.len(), |j| columns[j][row]),
        };
        let mut subjects: Vec<_> = (0..table.rows()).map(subject).collect();
        subjects.sort_by(|a, b| b.time.total_cmp(&a.time));
        let parameter = |name: &&str| Parameter {
            equation: "mean".into(),
            term: name.to_string(),
        };
        Self {
            parameters: regressors.iter().map(parameter).collect(),
            subjects,
        }
    }

    fn risk_sets(&self, at: &[f64]) -> Vec<RiskSet<'_>> {
        let (mut risk, mut first, mut second) =
            (0.0, Col::zeros(at.len()), Mat::zeros(at.len(), at.len()));
        let mut sets = Vec::new();
        for tied in self.subjects.chunk_by(|a, b| a.time == b.time) {
            for subject in tied {
                let own = subject.weight * subject.index(at).exp();
                risk += own;
                first += &subject.x * Scale(own);
                second += &subject.x * subject.x.transpose() * Scale(own);
            }
            let failures = tied.iter().map(|own| own.weight * own.failed).sum();
            let share = Scale(risk.max(f64::MIN_POSITIVE).recip());
            let mean: Col<f64> = &first * share;
            let variance = &second * share - &mean * mean.transpose();
            sets.push(RiskSet {
                tied,
                failures,
                risk,
                mean,
                variance,
            });
        }
        sets
    }
}

impl Subject {
    fn index(&self, at: &[f64]) -> f64 {
        self.x.iter().zip(at).map(|(x, slope)| x * slope).sum()
    }
}

impl LogLikelihood for Cox {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn traits(&self) -> Traits {
        Traits::new(self.subjects.len(), Modality::Single)
    }

    fn evaluate(&self, at: &[f64], _: Order) -> Result<Totals<Symmetric>, Error> {
        let (mut value, mut gradient, mut hessian) =
            (0.0, Col::zeros(at.len()), Mat::zeros(at.len(), at.len()));
        for set in self.risk_sets(at).iter().filter(|set| set.failures > 0.0) {
            for subject in set.tied {
                let weight = subject.weight * subject.failed;
                value += weight * (subject.index(at) - set.risk.ln());
                gradient += (&subject.x - &set.mean) * Scale(weight);
            }
            hessian -= &set.variance * Scale(set.failures);
        }
        Ok(Totals {
            value,
            gradient: gradient.iter().copied().collect(),
            hessian: hessian.into(),
        })
    }

    /// Lin and Wei's score residuals.
    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let mut totals = Mat::zeros(at.len(), wanted.len());
        let (mut hazard, mut expected) = (0.0, Col::zeros(at.len()));
        for set in self.risk_sets(at).iter().rev() {
            let jump = if set.failures > 0.0 {
                set.failures / set.risk
            } else {
                0.0
            };
            hazard += jump;
            expected += &set.mean * Scale(jump);
            for own in set
                .tied
                .iter()
                .filter(|own| wanted.contains(&(groups[own.row] as usize)))
            {
                let compensator = (&own.x * Scale(hazard) - &expected) * Scale(own.index(at).exp());
                let mut total = totals.col_mut(groups[own.row] as usize - wanted.start);
                total +=
                    ((&own.x - &set.mean) * Scale(own.failed) - compensator) * Scale(own.weight);
            }
        }
        Ok(Some(totals))
    }

    fn reweighted<'s>(&self, multiples: Vec<f64>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        let mut resample = self.clone();
        (resample.subjects.iter_mut()).for_each(|own| own.weight *= multiples[own.row]);
        Some(Shared::new(resample))
    }
}
