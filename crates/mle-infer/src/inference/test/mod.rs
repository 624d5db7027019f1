//! The Wald, likelihood-ratio and Lagrange-multiplier tests of restrictions on the parameters.

mod anew;
mod components;
mod curved;
mod hypothesis;
mod metric;
mod penalty;
mod restricted;
mod testable;
mod wald;

use mle_expr::Graph;
use mle_optim::linalg::{Cholesky, dot};
use serde::Serialize;

use super::chi_squared::upper_tail;
use super::information::{Information, score_variance};
use super::optimum::Optimum;
use super::profile::{higher_maximum, not_highest};
use crate::estimate::estimator::require_matrices;
use crate::estimate::refit::Refitter;
use crate::likelihood::{Estimable, Shared};
use crate::warning::listed;
use crate::{Caveat, Error, Estimate, Fit, InferenceError, Layout, Warning, WarningCode};
use hypothesis::Restriction;
use restricted::NoMaximum;

pub use hypothesis::Hypothesis;

/// The tests of one hypothesis. It serialises as the JSON of `mle test`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tests {
    /// The restrictions that are tested together.
    pub restrictions: Vec<String>,
    /// Those of Wald's test and the other two that are valid.
    pub tests: Vec<Test>,
    /// The highest log-likelihood under the restrictions, if it was found.
    pub loglik_restricted: Option<f64>,
    /// Why a test is withheld, and whatever else a reader should know.
    pub warnings: Vec<Warning>,
}

/// A chi-squared test, or an F test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Test {
    /// Which test it is.
    pub test: TestKind,
    /// The statistic.
    pub statistic: f64,
    /// The number of restrictions.
    pub df: usize,
    /// The degrees of freedom of the denominator, if the statistic is F.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denominator_df: Option<f64>,
    /// The chance of a statistic this large if they hold.
    pub p_value: f64,
    /// For the Lagrange-multiplier test, the estimate of the score's variance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub information: Option<Information>,
}

/// The tests that this crate makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TestKind {
    /// From the estimates and their covariance.
    Wald,
    /// The likelihood ratio.
    Lr,
    /// The Lagrange multiplier: the score at the restricted maximum.
    Lm,
    /// Vuong's test of two models that are not nested.
    Vuong,
}

impl Tests {
    /// The test of this kind, unless it is withheld.
    pub fn get(&self, kind: TestKind) -> Option<&Test> {
        self.tests.iter().find(|test| test.test == kind)
    }

    fn add(&mut self, test: TestKind, statistic: f64, information: Option<Information>) {
        let df = self.restrictions.len();
        self.tests.push(Test {
            test,
            statistic,
            df,
            denominator_df: None,
            p_value: upper_tail(statistic, df),
            information,
        });
    }

    /// Divides the statistics that rest on the likelihood by a [variance factor](Estimate::variance_factor).
    fn deflate(&mut self, factor: f64) {
        for test in self
            .tests
            .iter_mut()
            .filter(|own| own.test != TestKind::Wald)
        {
            test.statistic /= factor;
            test.p_value = upper_tail(test.statistic, test.df);
        }
    }

    fn withhold(&mut self, tests: &str, why: impl std::fmt::Display) {
        let message = format!("{tests} withheld: {why}");
        self.warnings
            .push(Warning::new(WarningCode::TestWithheld, message));
    }
}

const BOTH: &str = "the likelihood-ratio and Lagrange-multiplier tests are";

impl Estimate {
    /// Tests restrictions such as `"a = 0, b = 2*c"`, linear or not, in all three ways. Where the
    /// likelihood is [no basis for inference](Self::likelihood_caveat), only Wald's test is made.
    /// Where an estimate is infinite, only the other two are.
    ///
    /// `likelihood` is the one that was maximised, and not its [limit](Self::limiting).
    pub fn test<'a>(
        &self,
        likelihood: impl Estimable<'a>,
        hypothesis: impl Into<Hypothesis>,
    ) -> Result<Tests, Error> {
        let likelihood = || {
            likelihood
                .log_likelihood(self.covariance.weighting)
                .map(Some)
        };
        self.test_with(&hypothesis.into(), None, likelihood)
    }

    /// Wald's test alone, which needs no data.
    pub fn wald(&self, hypothesis: impl Into<Hypothesis>) -> Result<Tests, Error> {
        self.test_with(&hypothesis.into(), None, || Ok(None))
    }

    fn test_with<'a>(
        &self,
        hypothesis: &Hypothesis,
        terms: Option<(&Layout, &[mle_dist::Equation])>,
        likelihood: impl FnOnce() -> Result<Option<Shared<'a>>, Error>,
    ) -> Result<Tests, Error> {
        if self.random.is_some()
            && let Some(edge) = components::OnEdge::of(hypothesis, self)?
        {
            return edge.test(self, likelihood()?);
        }
        let (graph, mut warnings) = (Graph::new(), Vec::new());
        let restrictions = hypothesis.restrictions(self, terms, &graph, &mut warnings)?;
        let mut tests = Tests {
            restrictions: restrictions.iter().map(|each| each.text.clone()).collect(),
            tests: Vec::new(),
            loglik_restricted: None,
            warnings,
        };
        let refusal = match restrictions.iter().find_map(|each| each.infinite.clone()) {
            Some(term) => {
                tests.withhold("Wald's test is", format!("`{term}` has no finite estimate"));
                Some(InferenceError::Infinite { term })
            }
            None => match self.wald_test(&restrictions) {
                Ok(test) => {
                    tests.tests.push(test);
                    None
                }
                Err(error @ InferenceError::Withheld { .. }) => {
                    tests.withhold("Wald's test is", self.why_withheld());
                    Some(error)
                }
                Err(error) => return Err(error.into()),
            },
        };
        let caveat = self.caveat_for(restrictions.iter().flat_map(|own| own.difference.inputs()));
        match (likelihood()?, caveat, refusal) {
            (Some(likelihood), None, _) => {
                if !anew::is_linear(&restrictions) {
                    require_matrices(self.parameters.len(), 0)?;
                }
                let (optimum, refitter) = (self.optimum(&likelihood)?, self.refitter(&likelihood));
                refit(&optimum, &refitter, &restrictions, &mut tests)?;
                tests.deflate(self.variance_factor());
            }
            (Some(likelihood), Some(Caveat::Firth), _) => {
                let (estimate, objective) = self.with_its_objective(&likelihood)?;
                let (optimum, refitter) =
                    (estimate.optimum(&objective)?, estimate.refitter(&objective));
                refit(&optimum, &refitter, &restrictions, &mut tests)?;
                tests.tests.retain(|own| own.test != TestKind::Lm);
                let why = "the model has Firth's penalty, which the likelihood ratio and the restricted log-likelihood include";
                tests.withhold("the Lagrange-multiplier test is", why);
            }
            (.., Some(refusal)) => return Err(refusal.into()),
            (None, ..) => {}
            (Some(_), Some(caveat), _) => tests.withhold(
                BOTH,
                format!("{caveat}, so its likelihood is no basis for inference"),
            ),
        }
        Ok(tests)
    }
}

/// Adds the two tests that need the maximum under the restrictions.
fn refit<'a>(
    optimum: &Optimum<'a>,
    refitter: &Refitter<'a>,
    restrictions: &[Restriction<'_>],
    tests: &mut Tests,
) -> Result<(), Error> {
    let (top, is_certified) = match anew::maximum(optimum, refitter, restrictions) {
        Ok(highest) => (highest.top, highest.is_certified),
        Err(why) => {
            let restrictions = listed(&tests.restrictions);
            return Err(match why {
                NoMaximum::Unattainable => InferenceError::Unattainable { restrictions },
                NoMaximum::Irregular => InferenceError::Irregular { restrictions },
                NoMaximum::Unidentified => InferenceError::Unidentified { restrictions },
                NoMaximum::Refused(error) => error,
                _ if tests.tests.is_empty() => InferenceError::NoTest { restrictions },
                NoMaximum::NotFound => {
                    tests.withhold(BOTH, "no maximum was found under the restrictions");
                    return Ok(());
                }
            }
            .into());
        }
    };
    let (problem, drop) = (&top.problem, optimum.maximum.value - top.value);
    tests.loglik_restricted = Some(optimum.loglik() - drop);
    if drop < -optimum.noise() {
        let higher = higher_maximum(optimum, optimum.problem.coordinates(&top.values()));
        return Err(match higher.loglik >= optimum.loglik() - drop {
            true => higher.into_error(),
            false => not_highest(&top),
        });
    }
    tests.add(TestKind::Lr, 2.0 * drop.max(0.0), None);

    let (totals, information) =
        score_variance(&*problem.working, &problem.space.point(&top.coordinates))?;
    let at = problem.reduce(totals);
    let factor =
        Cholesky::of_scaled(&at.hessian, 1.0).filter(|factor| factor.smallest_pivot() > 1e-13);
    match factor.filter(|_| is_certified) {
        Some(factor) => tests.add(TestKind::Lm, dot(&factor.solve(&at.gradient), &at.gradient), Some(information)),
        None if is_certified => tests.withhold("the Lagrange-multiplier test is", "the information is singular under the restrictions"),
        None => tests.withhold(
            "the Lagrange-multiplier test is",
            "under the restrictions some other parameter runs to its edge; the likelihood ratio uses that limit",
        ),
    }
    Ok(())
}

impl Fit {
    /// As [`Estimate::test`], and a [term](Hypothesis::term) may be a whole factor or variable.
    pub fn test(&self, hypothesis: impl Into<Hypothesis>) -> Result<Tests, Error> {
        // Only a Wald test is known of these, and nobody looks for the others.
        if !self.sets.is_empty() || self.model.spec.has_design() {
            return self.wald(hypothesis);
        }
        self.test_terms(&hypothesis.into(), || self.log_likelihood().map(Some))
    }

    /// Wald's test alone, which needs no data.
    pub fn wald(&self, hypothesis: impl Into<Hypothesis>) -> Result<Tests, Error> {
        self.test_terms(&hypothesis.into(), || Ok(None))
    }

    fn test_terms(
        &self,
        hypothesis: &Hypothesis,
        likelihood: impl FnOnce() -> Result<Option<Shared<'static>>, Error>,
    ) -> Result<Tests, Error> {
        let equations = self.family()?.equations(&self.layout.shape());
        self.estimate
            .test_with(hypothesis, Some((&self.layout, &equations)), likelihood)
    }
}
