//! Random effects, for any family.
//!
//! `terms` turns the formula's terms into loadings and parameters, `grouped` joins them to a frame's
//! rows, `integrated` is the likelihood, and `fit` climbs it. The parameters are the entries of the
//! effects' Cholesky factors, of which `components` makes standard deviations and correlations.
//! `family` is what one row sees, for predictions.

mod accuracy;
mod components;
mod conditional;
mod draw;
mod family;
mod fit;
mod grouped;
mod groups;
mod held_out;
mod integrated;
mod lognormal;
mod restricted;
mod summary;
mod terms;

use std::sync::Arc;

use mle_data::{GroupedKind, GroupedTerm};
use mle_dist::{Family, Likelihood, Order, Sample};
use serde::{Deserialize, Serialize};

pub use self::accuracy::Integration;
use self::accuracy::MOST_NODES;
pub(crate) use self::components::Component;
pub use self::components::{ComponentKind, VarianceComponent};
pub use self::conditional::{Random, RandomView};
pub(crate) use self::family::Mixed;
pub(crate) use self::grouped::Grouped;
pub(crate) use self::groups::KnownGroups;
pub use self::groups::{GroupEffect, GroupEffects};
use self::integrated::Integrated;
pub use self::summary::{BoundaryTest, GroupCount, RandomSummary};
pub(crate) use self::terms::{Block, LOADINGS};
pub(crate) use self::terms::{Effects, RandomTerm};
use crate::row_sum::RowSum;
use crate::setting::{
    CONSTRAIN, FIRTH, LOGNORMAL, NODES, QUASI, REML, SAMPLING_WEIGHTS, Setting, TWO_STEP, VCOV,
};
use crate::{
    Caveat, Error, Estimate, Estimator, Fit, Frame, RandomError, Shared, Spec, SpecError, Vcov,
    Weighting,
};

/// A rule with no more points than this is cheap enough to use where a coarser one has served.
const CHEAP_POINTS: usize = 1000;

/// What an estimate records of its random effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RandomEffects {
    pub(crate) blocks: Vec<Block>,
    groups: Vec<GroupCount>,
    integration: Integration,
    #[serde(rename = "reml")]
    is_restricted: bool,
    pooled_loglik: Option<f64>,
}

impl RandomEffects {
    /// The size of each grouping.
    pub fn groupings(&self) -> &[GroupCount] {
        &self.groups
    }

    /// How they were integrated out.
    pub fn integration(&self) -> Integration {
        self.integration
    }

    /// Whether the likelihood is the restricted one.
    pub fn is_restricted(&self) -> bool {
        self.is_restricted
    }

    /// Whether a saved one suits a model with so many parameters.
    pub(crate) fn fits(&self, parameters: usize) -> bool {
        let fits = |own: &Block| own.size() > 0 && own.parameters().end <= parameters;
        !self.blocks.is_empty() && self.blocks.iter().all(fits)
    }
}

impl Estimate {
    /// What is known of the random effects, if there are any.
    pub fn random_effects(&self) -> Option<&RandomEffects> {
        self.random.as_ref()
    }

    /// Why the likelihood is no basis for inference on the parameters at some positions, if it is not.
    pub(crate) fn caveat_for(&self, mut positions: impl Iterator<Item = usize>) -> Option<Caveat> {
        let is_restricted = self.random.as_ref().is_some_and(|own| own.is_restricted);
        let is_of_mean = |own: usize| self.parameters[own].equation == self.parameters[0].equation;
        (self.likelihood_caveat())
            .or_else(|| (is_restricted && positions.any(is_of_mean)).then_some(Caveat::Restricted))
    }

    /// The number of parameters that are coefficients. The rest are the entries of the Cholesky
    /// factors behind the [variance components](Self::variance_components).
    pub fn coefficient_count(&self) -> usize {
        let first = self.random.as_ref().and_then(|own| own.blocks.first());
        first.map_or(self.parameters.len(), |own| own.first)
    }
}

impl Fit {
    /// The family at given random effects, which is the model's own if it has none.
    pub(crate) fn family_given_effects(&self) -> Result<Arc<dyn Family>, Error> {
        match self.frame.get() {
            Some(frame) => Ok(Arc::clone(
                frame
                    .random()
                    .map_or(frame.likelihood.family(), |own| &own.family),
            )),
            None => self.model.family(),
        }
    }

    /// How its random terms extend that family, if it has any.
    pub(crate) fn effects(&self, family: &dyn Family) -> Result<Option<Effects>, Error> {
        let equations = || family.equations(&self.layout.shape());
        let of = |_| {
            Effects::of(
                &self.layout,
                self.model.spec(),
                &equations(),
                self.coefficient_count(),
            )
        };
        Ok(self.random.as_ref().map(of).transpose()?)
    }
}

/// Holds a model's options against its grouped terms.
pub(crate) fn check(
    spec: &Spec,
    terms: &[(usize, GroupedTerm)],
    is_partial: bool,
) -> Result<(), Error> {
    let is_random =
        |(_, own): &&(usize, GroupedTerm)| matches!(own.kind, GroupedKind::Random { .. });
    let first = |options: &[(bool, Setting)]| options.iter().find(|own| own.0).map(|own| own.1);
    if !terms.iter().any(|own| is_random(&own)) {
        let idle = first(&[
            (spec.nodes.is_some(), NODES),
            (spec.reml, REML),
            (!spec.lognormal.is_empty(), LOGNORMAL),
        ]);
        return idle.map_or(Ok(()), |option| {
            Err(RandomError::NoEffects { option }.into())
        });
    }
    let with_reml = [
        (!spec.constrain.is_empty(), CONSTRAIN),
        (spec.sampling_weights.is_some(), SAMPLING_WEIGHTS),
        (matches!(spec.vcov, Some(Vcov::Opg | Vcov::Bootstrap)), VCOV),
    ];
    let refusal = if let Some((_, other)) = terms.iter().find(|own| !is_random(own)) {
        let term = other.syntax.text().to_owned();
        RandomError::Mixed { term }
    } else if !spec.lognormal.is_empty() && spec.id.is_none() {
        let (family, option) = (spec.family.clone(), LOGNORMAL);
        return Err(SpecError::UnusedOption { family, option }.into());
    } else if is_partial {
        let family = spec.family.clone();
        RandomError::Family { family }
    } else if let Some(option) = first(&[
        (spec.firth, FIRTH),
        (spec.two_step, TWO_STEP),
        (spec.quasi, QUASI),
    ]) {
        RandomError::Excluded { option }
    } else if let Some(option) = first(&with_reml).filter(|_| spec.reml) {
        RandomError::RemlExcludes { option }
    } else if spec
        .nodes
        .is_some_and(|own| !(1..=MOST_NODES).contains(&own))
    {
        let (option, allowed) = (NODES, 1..=MOST_NODES);
        return Err(SpecError::OutOfRange { option, allowed }.into());
    } else {
        return Ok(());
    };
    Err(refusal.into())
}

impl Grouped {
    /// A frame's likelihood before any fit, by a fine rule unless one is fixed.
    pub(crate) fn log_likelihood(
        &self,
        frame: &Frame,
        weighting: Weighting,
    ) -> Result<Shared<'static>, Error> {
        let (pooled, dimensions) = (
            self.pooled(frame.likelihood(), weighting)?,
            self.hierarchy.dimensions(),
        );
        let mut laplace = self.integrated(&pooled);
        let first = Integration::first(dimensions, mle_dist::DEFAULT_SEED);
        let fine = std::iter::successors(Some(first), |own| own.finer(dimensions))
            .take(3)
            .last();
        laplace.start = self
            .start(&laplace, Estimator::new().given_start(&pooled)?)?
            .into();
        Ok(Shared::new(
            self.by(&laplace, self.fixed.or(fine).unwrap_or(first)),
        ))
    }

    /// The likelihood of some rows by the integral that an estimate came from, and starting near it.
    /// Any number of threads may use it at once.
    pub(crate) fn at_estimate(
        &self,
        rows: &Likelihood<'static>,
        estimate: &Estimate,
    ) -> Result<Integrated, Error> {
        let mut laplace = self.integrated(&self.pooled(rows, estimate.covariance.weighting)?);
        let mut near = estimate.values.clone();
        if let Some(limit) = &estimate.limit {
            mle_optim::linalg::add_multiple(&mut near, fit::NEAR_LIMIT, &limit.direction);
        }
        let following = laplace.integral.following();
        following.evaluate(&near, Order::Value.into());
        // A variance of zero has no slope, so a search from there would stay.
        if near[estimate.coefficient_count()..].contains(&0.0) {
            let usual = self.start(&laplace, near.clone())?;
            let pairs = near
                .iter_mut()
                .zip(usual)
                .skip(estimate.coefficient_count());
            pairs
                .filter(|own| *own.0 == 0.0)
                .for_each(|(own, usual)| *own = usual);
        }
        (laplace.integral, laplace.start) = (following.settled(), near.into());
        let integration = estimate.random.as_ref().map(|own| own.integration);
        let integration = integration.unwrap_or(Integration::Laplace);
        // Tests and profiles go to variances that the rule was not refined for.
        let dimensions = self.hierarchy.dimensions();
        let is_cheap = |own: &Integration| {
            matches!(own, Integration::Quadrature { .. }) && own.points(dimensions) <= CHEAP_POINTS
        };
        let finer = integration
            .finer(dimensions)
            .filter(|own| self.fixed.is_none() && is_cheap(own));
        Ok(self.by(&laplace, finer.unwrap_or(integration)))
    }

    /// The same, for one search.
    fn following(
        &self,
        rows: &Likelihood<'static>,
        estimate: &Estimate,
    ) -> Result<Shared<'static>, Error> {
        let mut model = self.at_estimate(rows, estimate)?;
        model.integral = model.integral.following();
        Ok(Shared::new(model))
    }
}

/// The rows as the integral takes them. It weighs whole groups by their sampling weights itself.
fn unweighted(rows: &RowSum<'static>) -> Sample<'static> {
    let sample = rows.rows.pattern().clone();
    match rows.weighting {
        Weighting::Sampling => sample.with_weights(None),
        Weighting::Frequency => sample,
    }
}
