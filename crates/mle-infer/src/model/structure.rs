//! How the rows of a frame combine into one log-likelihood.

use std::sync::Arc;

use mle_data::{GroupedKind, GroupedTerm};
use mle_dist::Rows;

use super::Frame;
use super::parsed::Parsed;
use crate::absorbed::{Effects, Stratified};
use crate::cox::RiskSets;
use crate::random::Grouped;
use crate::row_sum::RowSum;
use crate::{Error, Fit, Shared, Weighting};

/// How the rows of a frame combine into one log-likelihood.
#[derive(Clone, Debug)]
pub(crate) enum Structure {
    /// They are independent, and their log-densities add up.
    Independent,
    /// Each failure is compared with the rows that were then at risk.
    RiskSets(Arc<RiskSets>),
    /// They are independent given their groups' random effects.
    Random(Arc<Grouped>),
    /// They are independent, and share effects that are concentrated out.
    Absorbed(Arc<Effects>),
    /// They are taken given each stratum's number of successes.
    Conditional(Arc<Stratified>),
}

impl Structure {
    /// The structure that a model's grouped terms ask for, over a frame of independent rows.
    pub(super) fn of(parsed: &Parsed<'_>, frame: &mut Frame) -> Result<Self, Error> {
        if frame.likelihood.family().is_partial() {
            let ties = parsed.model.spec.ties.unwrap_or_default();
            return Ok(Self::RiskSets(Arc::new(RiskSets::of(
                frame,
                &parsed.grouped,
                ties,
            )?)));
        }
        if !frame.layout.random_terms().is_empty() {
            let (grouped, extended) = Grouped::of(frame, &parsed.model.spec)?;
            frame.likelihood = extended;
            return Ok(Self::Random(Arc::new(grouped)));
        }
        let (grouped, spec) = (&parsed.grouped, &parsed.model.spec);
        Ok(match grouped.first().map(|own| &own.1.kind) {
            None => Self::Independent,
            Some(GroupedKind::Strata) => {
                Self::Conditional(Arc::new(Stratified::of(grouped, spec, frame)?))
            }
            Some(_) => Self::Absorbed(Arc::new(Effects::of(
                grouped,
                spec,
                &frame.table,
                &frame.likelihood,
            )?)),
        })
    }
}

impl Parsed<'_> {
    /// The names in the terms whose coefficients are random.
    pub(super) fn random_slopes(&self) -> impl Iterator<Item = &str> {
        self.grouped.iter().flat_map(|(_, term)| match &term.kind {
            GroupedKind::Random { effects, .. } => effects.names(),
            _ => Vec::new(),
        })
    }

    /// The columns that name groups, and those that absorbed slopes multiply.
    pub(super) fn grouped_columns(&self) -> impl Iterator<Item = &str> {
        self.grouped.iter().flat_map(|(_, term)| {
            let GroupedTerm { grouping, kind, .. } = term;
            let slopes = match kind {
                GroupedKind::Absorbed { slope } => &slope[..],
                _ => &[],
            };
            let groups = grouping.0.iter().map(String::as_str);
            groups.chain(slopes.iter().flat_map(|slope| slope.names()))
        })
    }
}

impl Frame {
    /// Whether the log-likelihood is the sum of the [rows'](Self::likelihood) log-densities.
    pub fn has_independent_rows(&self) -> bool {
        matches!(self.structure, Structure::Independent)
    }

    /// Whether its formula has `fe()`, or `strata()` in a logit.
    pub fn has_absorbed_levels(&self) -> bool {
        self.absorbed_levels().is_some()
    }

    pub(crate) fn absorbed_levels(&self) -> Option<&Arc<mle_groups::absorbed::Levels>> {
        match &self.structure {
            Structure::Absorbed(effects) => Some(&effects.levels),
            Structure::Conditional(strata) => Some(&strata.0.levels),
            _ => None,
        }
    }

    /// Its random effects, if it has any.
    pub(crate) fn random(&self) -> Option<&Grouped> {
        match &self.structure {
            Structure::Random(grouped) => Some(grouped),
            _ => None,
        }
    }

    /// The model's log-likelihood, of whatever kind, if its weights stand for this.
    pub fn log_likelihood(&self, weighting: Weighting) -> Result<Shared<'static>, Error> {
        self.log_likelihood_over(&self.likelihood.sample().clone().into(), weighting)
    }

    /// The same over its `rows`, of which a streamed frame holds only the first few.
    pub(crate) fn log_likelihood_over(
        &self,
        rows: &Rows<'static>,
        weighting: Weighting,
    ) -> Result<Shared<'static>, Error> {
        Ok(match &self.structure {
            Structure::Random(grouped) => grouped.log_likelihood(self, weighting)?,
            Structure::Absorbed(effects) => {
                Shared::new(effects.log_likelihood(&self.likelihood, weighting)?)
            }
            Structure::Conditional(strata) => strata.log_likelihood(&self.likelihood, weighting)?,
            Structure::RiskSets(sets) => Shared::new(sets.likelihood(&self.likelihood, weighting)?),
            Structure::Independent => {
                Shared::new(RowSum::new(&self.likelihood, rows.clone(), weighting)?)
            }
        })
    }
}

impl Fit {
    /// The log-likelihood that was maximised, of whatever kind. A loaded model reads its data.
    pub fn log_likelihood(&self) -> Result<Shared<'static>, Error> {
        if let Some(own) = self.elsewhere() {
            return (own.witnesses).log_likelihood_over(&own.rows, self.covariance.weighting);
        }
        let (frame, weighting) = (self.frame()?, self.covariance.weighting);
        match frame.random() {
            Some(grouped) => Ok(Shared::new(grouped.at_estimate(frame.likelihood(), self)?)),
            None => frame.log_likelihood(weighting),
        }
    }
}
