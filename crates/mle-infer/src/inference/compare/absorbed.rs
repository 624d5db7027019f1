//! Whether one model lies within another, when either has absorbed effects or strata.
//!
//! The smaller model's first predictor is frozen at random coefficients and effects. The larger's
//! effects take what they can of it, as an offset, and the rest is asked of it as of any model.

use mle_dist::{Graph, Likelihood, Regressors};
use mle_groups::absorbed::{Absorbed, Point, columns_of};
use mle_optim::linalg::add_multiple;

use super::nesting::{Specification, arbitrary};
use super::{Candidate, Reference};
use crate::estimate::problem::Problem;
use crate::estimate::space::Linear;
use crate::{AbsorbedError, Error};

impl Candidate<'_> {
    /// Its rows with their effects, if they have any.
    fn with_effects(&self) -> Option<Absorbed> {
        let frame = self.frame?;
        Some(Absorbed::new(
            frame.likelihood(),
            frame.absorbed_levels()?.clone(),
        ))
    }

    /// Whether it has absorbed effects or strata.
    pub(super) fn has_levels(&self) -> bool {
        self.frame
            .is_some_and(|own| own.absorbed_levels().is_some())
    }

    /// Each row's stratum, if its likelihood is conditional.
    pub(super) fn strata(&self) -> Option<&[u32]> {
        let levels = self
            .frame?
            .absorbed_levels()
            .filter(|_| self.estimate.absorbed.is_none())?;
        Some(&levels.columns()[0].codes)
    }
}

/// Refuses likelihoods that are not conditional on the same things.
pub(super) fn check_strata(candidates: &[Candidate<'_>]) -> Result<(), AbsorbedError> {
    let partition = |own: &Candidate<'_>| Some(crate::Clusters::new("", own.strata()?).codes);
    match candidates
        .windows(2)
        .find(|pair| partition(&pair[0]) != partition(&pair[1]))
    {
        Some([first, second]) => Err(AbsorbedError::OtherStrata {
            first: first.name.clone(),
            second: second.name.clone(),
        }),
        _ => Ok(()),
    }
}

/// If the larger model contains the smaller, the distribution of their likelihood ratio.
pub(super) fn within(
    small: (&Candidate<'_>, &Specification<'_>),
    large: &Candidate<'_>,
) -> Result<Option<Reference>, Error> {
    let ((small, Specification { problem, .. }), graph) = (small, Graph::new());
    let sizes = problem
        .space
        .free()
        .iter()
        .map(|&own| problem.basis.size(own));
    let point = sizes
        .zip(arbitrary())
        .map(|(size, amount)| if size > 0.0 { amount / size } else { amount });
    let (sample, values) = (
        small.specified.sample(),
        problem.parameters(&Vec::from_iter(point)),
    );
    let mut first = sample
        .evaluate(&sample.row(&graph).all_predictors()[..1], &values)
        .remove(0);
    if let Some(model) = small.with_effects() {
        let effects = arbitrary()
            .skip(values.len())
            .take(model.levels().count())
            .collect();
        let moves = model.changes(&Point::new(vec![0.0; values.len()], effects));
        let largest = moves
            .iter()
            .fold(1.0, |largest, own| own.abs().max(largest));
        add_multiple(&mut first, largest.recip(), &moves);
    }

    let mut matching = large.specified.clone();
    if let Some(model) = large.with_effects() {
        let (sample, mut wanted) = (large.specified.sample(), first.clone());
        (sample.offset_of(0)).inspect(|offset| add_multiple(&mut wanted, -1.0, offset));
        let (count, free) = (sample.parameters(), sample.parameters_of(0));
        let Some(found) =
            model.matching(vec![0.0; count], wanted, columns_of(&free, count).as_ref())
        else {
            return Ok(None);
        };
        let mut offset = model.changes(&Point::new(vec![0.0; count], found.effects));
        (sample.offset_of(0)).inspect(|own| add_multiple(&mut offset, 1.0, own));
        matching = matching.over(sample.clone().with_offset(0, Some(offset.into())));
    }
    let frozen = small.specified.over(
        sample
            .clone()
            .with_zero(0)
            .with_offset(0, Some(first.into())),
    );
    // Cut points stay as they were fitted, since random ones would cross.
    let mut inner = specified(small, &frozen)?;
    let equations = frozen.equations();
    let cuts = equations
        .iter()
        .filter(|own| matches!(own.regressors, Regressors::CutPoints(_)));
    for cut in cuts.flat_map(|own| own.positions(frozen.parameters())) {
        let _ = (inner.problem).restrict(&Linear::fixing(
            cut,
            small.estimate.values()[cut],
            values.len(),
        ));
    }
    Ok(inner.within(&specified(large, &matching)?))
}

fn specified<'m>(
    candidate: &Candidate<'m>,
    likelihood: &Likelihood<'m>,
) -> Result<Specification<'m>, Error> {
    Ok(Specification {
        problem: Problem::new(likelihood, &candidate.estimate.constraints)?,
        estimate: candidate.estimate,
    })
}
