//! How many observations are censored or selected.

use mle_dist::{Graph, Likelihood, Role, Rows};
use serde::{Deserialize, Serialize};

use crate::{Error, Estimate, Weighting};

/// How many observations are of each kind that a model tells apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// Those whose outcome is seen, in a selection model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected: Option<u64>,
    /// Those at or below a lower limit of censoring.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_censored: Option<u64>,
    /// Those at or above an upper limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub right_censored: Option<u64>,
    /// Those whose duration ended in failure, where others may be censored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failures: Option<u64>,
}

impl Tally {
    pub(crate) fn of(
        likelihood: &Likelihood<'_>,
        rows: &Rows<'_>,
        weighting: Weighting,
    ) -> Result<Self, Error> {
        let graph = Graph::new();
        let row = likelihood.sample().row(&graph);
        let is_truncated = likelihood.family().observable(&row).is_some();
        let limit = |role| {
            row.column(&role)
                .filter(|_| !is_truncated)
                .zip(row.column(&Role::Response))
        };
        let kinds = [
            row.column(&Role::Selected).map(|own| own.gt(0.0)),
            limit(Role::Left).map(|(limit, y)| y.le(limit)),
            limit(Role::Right).map(|(limit, y)| y.ge(limit)),
            row.column(&Role::Event),
        ];
        if kinds.iter().all(Option::is_none) {
            return Ok(Self::default());
        }
        let plain = rows.map(move |rows| match weighting {
            Weighting::Frequency => rows.without_slopes(&[]),
            Weighting::Sampling => rows.without_slopes(&[]).with_weights(None),
        });
        let sums = plain.sum_each(kinds.map(|own| own.unwrap_or(graph.constant(0.0))), &[])?;
        let [selected, left_censored, right_censored, failures] =
            [0, 1, 2, 3].map(|at| kinds[at].map(|_| sums[at].round() as u64));
        Ok(Self {
            selected,
            left_censored,
            right_censored,
            failures,
        })
    }
}

impl Estimate {
    /// How many observations are censored or selected. A model saved by an earlier version does not say.
    pub fn tally(&self) -> Tally {
        self.tally
    }
}
