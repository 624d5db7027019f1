//! Comparisons of Cox models, whose partial likelihoods have no term for each row.

use mle_dist::{INTERCEPT, Order, Parameter, SpecialCase};

use super::{Candidate, Comparison, data, nesting};
use crate::cox::Quadratic;
use crate::estimate::problem::Problem;
use crate::likelihood::LogLikelihood;
use crate::model::Structure;
use crate::setting::TEST;
use crate::warning::listed;
use crate::{Difference, Error, InferenceError};

impl Candidate<'_> {
    /// A number that two Cox models share only if they have the same risk sets and rule for ties.
    fn risk_sets(&self) -> Result<Option<f64>, Error> {
        let Some((Structure::RiskSets(sets), frame)) = self.frame.map(|own| (&own.structure, own))
        else {
            return Ok(None);
        };
        let sample = frame.likelihood.sample().without_slopes(&[]);
        // An offset that differs from row to row tells apart strata of the same sizes.
        let marks = Vec::from_iter(nesting::arbitrary().take(sample.rows()));
        let rows = frame
            .likelihood
            .over(sample.with_offset(0, Some(marks.into())));
        let model = sets.likelihood(&rows, self.estimate.covariance.weighting)?;
        Ok(Some(model.evaluate(&[], Order::Value)?.value))
    }

    /// Its predictor, with the constant that the baseline stands for.
    fn predictor(&self) -> Result<Problem<'_>, Error> {
        let constant = Parameter {
            equation: "mean".to_owned(),
            term: INTERCEPT.to_owned(),
        };
        let sample = self.specified.sample().clone().with_intercept(0);
        let mut constraints = self.estimate.constraints.clone();
        constraints
            .iter_mut()
            .for_each(|own| own.multiples.push(0.0));
        Problem::new(
            &self.specified.extended(Quadratic, sample, &[constant]),
            &constraints,
        )
    }
}

impl Comparison {
    /// Adds the likelihood ratios of candidates of which some are Cox models.
    pub(super) fn of_partial(mut self, candidates: &[Candidate<'_>]) -> Result<Self, Error> {
        let marks = candidates
            .iter()
            .map(Candidate::risk_sets)
            .collect::<Result<Vec<_>, _>>()?;
        for (pair, marks) in candidates.windows(2).zip(marks.windows(2)) {
            let difference = match marks[0].zip(marks[1]) {
                None if marks[0] == marks[1] => None,
                None => Some(Difference::Partial),
                Some((a, b)) => (data::difference(&pair[0], &pair[1]))
                    .or(((a - b).abs() > 1e-12 * a.abs()).then_some(Difference::RiskSets)),
            };
            if let Some(difference) = difference {
                let [first, second] = [0, 1].map(|own| listed([&pair[own].name]));
                return Err(Error::from(InferenceError::Incomparable {
                    first,
                    second,
                    difference,
                }));
            }
        }
        let mut valid = Vec::new();
        for (position, Candidate { name, estimate, .. }) in candidates.iter().enumerate() {
            match estimate.likelihood_caveat() {
                Some(caveat) => self.withhold(&[name], format!(
                    "tests with `{name}` are withheld: {caveat}, so its likelihood is no basis for inference; use the Wald test of {TEST}"
                )),
                None => valid.push((position, estimate.df(), candidates[position].predictor()?)),
            }
        }
        for gap in 1..valid.len() {
            for (first, second) in valid.iter().zip(&valid[gap..]) {
                let (small, large) = if first.1 > second.1 {
                    (second, first)
                } else {
                    (first, second)
                };
                match nesting::by_predictors(&small.2, &large.2, &SpecialCase::of("")) {
                    Some(reference) => {
                        self.add_ratio([small.0, large.0], large.1 - small.1, reference, 1.0, 0.0)
                    }
                    None => {
                        let [a, b] = [first.0, second.0].map(|own| candidates[own].name.as_str());
                        self.withhold(&[a, b], format!(
                            "neither of `{a}` and `{b}` contains the other, and Vuong's test needs a likelihood for each row, which Cox's model lacks; use AIC or BIC"
                        ));
                    }
                }
            }
        }
        Ok(self)
    }
}
