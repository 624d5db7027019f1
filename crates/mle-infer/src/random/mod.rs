//! Random effects, for any family.
//!
//! `terms` turns the formula's terms into loadings and parameters, `grouped` joins them to a frame's
//! rows, `integrated` is the likelihood, and `fit` climbs it. The parameters are the entries of the
//! effects' Cholesky factors, of which `components` makes standard deviations and correlations.
//! `family` is what one row sees, for predictions.

mod accuracy;
mod components;
mod family;
mod fit;
mod grouped;
mod integrated;
mod restricted;
mod summary;
mod terms;

use std::sync::Arc;

use mle_data::{GroupedKind, GroupedTerm};
use mle_dist::{Family, Order, Sample};
use serde::{Deserialize, Serialize};

pub use self::accuracy::Integration;
use self::accuracy::MOST_NODES;
pub(crate) use self::components::Component;
pub use self::components::{ComponentKind, VarianceComponent};
pub(crate) use self::family::Mixed;
pub(crate) use self::grouped::Grouped;
pub use self::summary::{BoundaryTest, GroupCount, RandomSummary};
use self::terms::Block;
pub(crate) use self::terms::{Effects, RandomTerm};
use crate::row_sum::RowSum;
use crate::setting::{CONSTRAIN, FIRTH, NODES, REML, SAMPLING_WEIGHTS, Setting, TWO_STEP, VCOV};
use crate::{Error, Estimate, Fit, Frame, RandomError, Shared, Spec, SpecError, Vcov, Weighting};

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

    /// The number of parameters that are coefficients. The rest are the entries of the Cholesky
    /// factors behind the [variance components](Self::variance_components).
    pub fn coefficient_count(&self) -> usize {
        let first = self.random.as_ref().and_then(|own| own.blocks.first());
        first.map_or(self.parameters.len(), |own| own.first)
    }
}

impl Fit {
    /// The family at given random effects, which is the model's own if it has none.
    pub(crate) fn family_without_effects(&self) -> Result<Arc<dyn Family>, Error> {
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
        let of = |_| Effects::of(&self.layout, &equations(), self.coefficient_count());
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
        let idle = first(&[(spec.nodes.is_some(), NODES), (spec.reml, REML)]);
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
    } else if is_partial {
        let family = spec.family.clone();
        RandomError::Family { family }
    } else if let Some(option) = first(&[(spec.firth, FIRTH), (spec.two_step, TWO_STEP)]) {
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
    /// The likelihood that an estimate came from, or else one by a fine rule, for any thread to use.
    pub(crate) fn log_likelihood(
        &self,
        frame: &Frame,
        weighting: Weighting,
        estimate: Option<&Estimate>,
    ) -> Result<Shared<'static>, Error> {
        let (pooled, dimensions) = (
            self.pooled(frame.likelihood(), weighting)?,
            self.hierarchy.dimensions(),
        );
        let mut laplace = self.integrated(&pooled);
        let Some((estimate, random)) = estimate.and_then(|own| Some((own, own.random.as_ref()?)))
        else {
            let first = Integration::first(dimensions, mle_dist::DEFAULT_SEED);
            let fine = std::iter::successors(Some(first), |own| own.finer(dimensions))
                .take(3)
                .last();
            laplace.start = self
                .start(&laplace, crate::Estimator::new().given_start(&pooled)?)?
                .into();
            return Ok(Shared::new(
                self.by(&laplace, self.fixed.or(fine).unwrap_or(first)),
            ));
        };
        // A variance of zero has no slope, so a search from there would stay.
        let mut near = estimate.values.clone();
        if let Some(limit) = &estimate.limit {
            mle_optim::linalg::add_multiple(&mut near, fit::NEAR_LIMIT, &limit.direction);
        }
        let mut start = near.clone();
        let usual = self.start(&laplace, near.clone())?;
        for own in (estimate.coefficient_count()..start.len()).filter(|&own| near[own] == 0.0) {
            start[own] = usual[own];
        }
        let following = laplace.integral.following();
        following.evaluate(&near, Order::Value.into());
        (laplace.integral, laplace.start) = (following.settled(), start.into());
        Ok(Shared::new(self.by(&laplace, random.integration)))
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
