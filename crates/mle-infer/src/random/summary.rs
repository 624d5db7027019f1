//! What is reported of a fit's random effects beside their variances, and the test of those.

use serde::{Deserialize, Serialize};

use super::Integration;
use crate::Estimate;
use crate::inference::upper_tail;

/// What is reported of a fit's random effects beside their variances.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RandomSummary {
    /// How they were integrated out.
    pub integration: Integration,
    /// Whether the likelihood is the restricted one.
    pub reml: bool,
    /// The size of each grouping.
    pub groupings: Vec<GroupCount>,
    /// The likelihood-ratio test against the model without them, where that is valid.
    pub pooled_test: Option<BoundaryTest>,
}

/// The size of a grouping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupCount {
    /// Its name.
    pub group: String,
    /// Its number of groups.
    pub levels: usize,
}

/// A likelihood-ratio test in which some variances are zero under the hypothesis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BoundaryTest {
    /// Twice the difference in log-likelihood.
    pub statistic: f64,
    /// The number of parameters that the hypothesis takes away.
    pub df: usize,
    /// From an equal mixture of chi-squared distributions on `df` and one fewer degrees of freedom.
    /// That is exact for one variance, and an upper bound for several.
    pub p_value: f64,
}

impl BoundaryTest {
    pub(crate) fn new(statistic: f64, df: usize) -> Self {
        // A gain of nothing but rounding error is the estimate's being on the boundary.
        let statistic = if statistic > 1e-7 { statistic } else { 0.0 };
        let tail = |df| match df {
            0 => f64::from(statistic == 0.0),
            _ => upper_tail(statistic, df),
        };
        Self {
            statistic,
            df,
            p_value: 0.5 * (tail(df) + tail(df - 1)),
        }
    }
}

impl Estimate {
    /// What is reported of the random effects beside their [variances](Self::variance_components).
    pub fn random_summary(&self) -> Option<RandomSummary> {
        let random = self.random.as_ref()?;
        let gain = (self.loglik.zip(random.pooled_loglik)).map(|(own, pooled)| own - pooled);
        let df = self.parameters.len() - self.coefficient_count();
        Some(RandomSummary {
            integration: random.integration,
            reml: random.is_restricted,
            groupings: random.groups.clone(),
            pooled_test: (gain.filter(|_| self.likelihood_caveat().is_none()))
                .map(|gain| BoundaryTest::new(2.0 * gain, df)),
        })
    }
}
