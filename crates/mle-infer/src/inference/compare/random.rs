//! Whether one model's random effects lie within another's.

use super::{Candidate, Reference};
use crate::random::Block;
use crate::{Estimate, Integration, RandomError};

/// How the random effects of a larger model extend those of a smaller.
pub(super) struct Extension {
    /// The variances that it adds.
    variances: usize,
    /// How far the difference of their log-likelihoods may be out, because their integrals differ.
    pub(super) error: f64,
}

fn blocks(estimate: &Estimate) -> &[Block] {
    estimate.random.as_ref().map_or(&[], |own| &own.blocks)
}

/// The number of parameters of a model's random effects.
pub(super) fn size(estimate: &Estimate) -> usize {
    estimate.parameters().len() - estimate.coefficient_count()
}

impl Extension {
    /// The extension, or why the likelihood ratio would not serve.
    pub(super) fn of(small: &Estimate, large: &Estimate) -> Result<Self, &'static str> {
        let holds = |large: &Block, small: &Block| {
            let columns = |block: &Block| {
                std::collections::BTreeSet::from_iter(block.group.split(':').map(str::to_owned))
            };
            (columns(large), &large.equation) == (columns(small), &small.equation)
                && small.terms.iter().all(|own| large.terms.contains(own))
        };
        let is_constrained = |own: &Estimate| {
            let mut multiples = own
                .constraints
                .iter()
                .flat_map(|linear| &linear.multiples[own.coefficient_count()..]);
            multiples.any(|&own| own != 0.0)
        };
        let integrals = [small, large].map(|own| own.random.as_ref().map(|own| own.integration()));
        if !(blocks(small).iter())
            .all(|small| blocks(large).iter().any(|large| holds(large, small)))
        {
            return Err("neither has all the other's random effects; use AIC or BIC");
        } else if is_constrained(small) || is_constrained(large) {
            return Err(
                "their variances are constrained; use {test} on the model without constraints",
            );
        }
        let effects = |own: &Estimate| blocks(own).iter().map(Block::size).sum::<usize>();
        Ok(Self {
            variances: effects(large) - effects(small),
            error: match integrals {
                [Some(a), Some(b)]
                    if a != b
                        && [a, b].contains(&Integration::Laplace)
                        && ![a, b].contains(&Integration::Exact) =>
                {
                    return Err(
                        "only one is by Laplace's approximation, whose error would pass for a difference; fit both with {nodes} 1",
                    );
                }
                [_, Some(Integration::Simulation { .. })] => 0.5,
                [Some(a), Some(b)] if a != b => 0.02,
                _ => 0.0,
            },
        })
    }

    /// The distribution of the ratio, given that for the models without random effects.
    pub(super) fn reference(&self, plain: Reference) -> Reference {
        match (self.variances, plain) {
            (0, _) | (_, Reference::Unknown) => plain,
            (1, Reference::ChiSquared) => Reference::Mixture,
            _ => Reference::MixtureBound,
        }
    }
}

/// Refuses restricted likelihoods that are not of the same contrasts.
pub(super) fn check_restrictions(candidates: &[Candidate<'_>]) -> Result<(), RandomError> {
    fn restriction<'c>(own: &'c Candidate<'_>) -> Option<std::collections::BTreeSet<&'c String>> {
        let parameters = own.estimate.parameters();
        let of_mean = parameters
            .iter()
            .filter(|own| own.equation == parameters[0].equation);
        let is_restricted = own.estimate.random.as_ref()?.is_restricted();
        is_restricted.then(|| of_mean.map(|own| &own.term).collect())
    }
    match candidates
        .windows(2)
        .find(|pair| restriction(&pair[0]) != restriction(&pair[1]))
    {
        Some([first, second]) => Err(RandomError::RemlComparison {
            first: first.name.clone(),
            second: second.name.clone(),
        }),
        _ => Ok(()),
    }
}
