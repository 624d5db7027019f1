//! What an estimate keeps of its absorbed effects, and what it must tell a reader about them.

use mle_dist::{Graph, Likelihood, Role};
use serde::{Deserialize, Serialize};

use super::concentrated::pooled;
use super::{ConcentratedLikelihood, Effects};
use crate::error::rows_moved;
use crate::short_panel::short_groups;
use crate::{Error, Estimate, Warning, WarningCode};

/// The effects that a fit absorbed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AbsorbedEffects {
    /// The formula's `fe()` terms, in order.
    pub terms: Vec<AbsorbedTerm>,
    /// The number of independent effects, or an upper bound on it.
    pub rank: usize,
    /// Whether that is the number itself.
    pub is_exact: bool,
    /// The rows that infinite effects predict perfectly.
    pub separated_rows: usize,
}

/// One `fe()` term.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AbsorbedTerm {
    /// The term as it was written.
    pub term: String,
    /// Its levels among the rows used.
    pub levels: usize,
    /// The columns that name the levels.
    pub columns: Vec<String>,
    /// What its coefficients multiply, unless they are intercepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slope: Option<String>,
    /// The columns in that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slope_columns: Vec<String>,
}

impl Estimate {
    /// The effects that were absorbed, if the formula has `fe()` terms. They count in [`df`](Self::df).
    pub fn absorbed(&self) -> Option<&AbsorbedEffects> {
        self.absorbed.as_ref()
    }
}

impl Effects {
    /// Adds the effects to the estimate that the frame's `rows` gave.
    pub(crate) fn complete(
        &self,
        estimate: &mut Estimate,
        rows: &Likelihood<'static>,
    ) -> Result<(), Error> {
        let ConcentratedLikelihood { model, .. } =
            self.log_likelihood(rows, estimate.covariance.weighting)?;
        let term = |own: &super::terms::Written| AbsorbedTerm {
            term: own.text.clone(),
            levels: self.groups[own.groups].count(),
            columns: self.groups[own.groups].grouping().0.clone(),
            slope: own.slope.as_ref().map(|recipe| recipe.names()[0].clone()),
            slope_columns: (own.slope.iter().flat_map(|recipe| recipe.variables()))
                .map(|own| own.name.clone())
                .collect(),
        };
        let (terms, rank): (Vec<_>, _) = (self.terms.iter().map(term).collect(), model.rank());
        // Cut points take the place of one effect.
        let is_shared = !model.cuts().is_empty() && terms.iter().any(|own| own.slope.is_none());
        estimate.df += rank.count - usize::from(is_shared);

        let family = rows.family();
        if family.is_linear() {
            let intercept = rows
                .sample()
                .intercept_of(0)
                .filter(|&own| estimate.collinear().all(|at| at != own));
            estimate.correct_variance(rank.count + usize::from(intercept.is_some()));
        }
        if !family.tolerates_incidental_parameters() {
            let (sample, graph) = (rows.sample(), Graph::new());
            let one = graph.constant(1.0);
            let trials = sample.row(&graph).column(&Role::Trials).unwrap_or(one);
            let [trials, weight] = sample.sum_each([trials, one], &[]);
            let widest = terms.iter().max_by_key(|own| own.levels);
            let observations = estimate.nobs as f64 * trials / weight;
            let warning = widest.and_then(|own| short_groups(&own.term, own.levels, observations));
            estimate.warnings.extend(warning);
        }
        let is_told = estimate
            .warnings
            .iter()
            .any(|own| own.code == WarningCode::Separation);
        if let (count @ 1.., false) = (model.separated_rows(), is_told) {
            let message = format!(
                "separation: some absorbed effects are infinite, because in {} an outcome can be predicted, or ruled out, with certainty, as in a level that is all zeros. The estimates are those of the limit, and those rows still count as observations",
                rows_moved(Some(count))
            );
            estimate
                .warnings
                .push(Warning::new(WarningCode::Separation, message).count(count));
        }
        if !rank.is_exact {
            let message = format!(
                "the rank of the absorbed effects is at most {}, and is taken as that: with so many levels it is not found exactly. The degrees of freedom may be a little too many",
                rank.count
            );
            estimate
                .warnings
                .push(Warning::new(WarningCode::RankBound, message).count(rank.count));
        }
        estimate.absorbed = Some(AbsorbedEffects {
            terms,
            rank: rank.count,
            is_exact: rank.is_exact,
            separated_rows: model.separated_rows(),
        });
        Ok(())
    }

    /// The log-likelihood with an intercept in place of the effects and of every term.
    pub(crate) fn null_loglik(
        &self,
        estimate: &Estimate,
        rows: &Likelihood<'static>,
    ) -> Option<f64> {
        let likelihood = self
            .log_likelihood(rows, estimate.covariance.weighting)
            .ok()?;
        estimate.null_loglik(&pooled(&likelihood.unlimited.over(rows.sample().clone())))
    }
}
