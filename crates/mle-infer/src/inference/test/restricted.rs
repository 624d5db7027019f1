//! The maximum under restrictions that a walk from the optimum reaches.

use mle_expr::Expr;
use mle_optim::linalg::dot;

use super::curved;
use super::hypothesis::Restriction;
use crate::estimate::problem::Problem;
use crate::estimate::space::Linear;
use crate::inference::optimum::Optimum;
use crate::inference::slices::Slices;
use crate::vector::length;
use crate::{InferenceError, NoEstimate};

/// Within this drop of the optimum, a walk from it is trusted to end at the highest maximum.
const NEAR: f64 = 2.0;

/// The highest point that meets the restrictions.
pub(super) struct RestrictedMaximum {
    /// In the coordinates of the problem without the restrictions.
    pub(super) coordinates: Vec<f64>,
    /// The log-likelihood without its constant.
    pub(super) value: f64,
    /// False if some parameter has run to an edge, so that the value is a limit.
    pub(super) is_interior: bool,
}

/// Why there is no such point.
pub(super) enum NoMaximum {
    Unattainable,
    Irregular,
    Unidentified,
    NotFound,
    Refused(InferenceError),
}

pub(super) fn maximum(
    optimum: &Optimum<'_>,
    restrictions: &[Restriction<'_>],
) -> Result<RestrictedMaximum, NoMaximum> {
    let (cleared, typed): (Vec<_>, Vec<_>) = restrictions
        .iter()
        .map(|each| (each.cleared, each.difference))
        .unzip();
    // Clearing denominators admits points where they vanish, at which the restriction is not met.
    let meets_all = |top: &RestrictedMaximum| {
        let values = optimum.problem.parameters(&top.coordinates);
        (typed.iter()).all(|&difference| meets(optimum, difference, &values, 1e-3))
    };
    let top = under(optimum, &cleared)?;
    if meets_all(&top) {
        return Ok(top);
    }
    Some(under(optimum, &typed)?)
        .filter(meets_all)
        .ok_or(NoMaximum::Unattainable)
}

/// Whether a difference is within this share of its standard error, or of its value at the optimum.
pub(super) fn meets(
    optimum: &Optimum<'_>,
    difference: Expr<'_>,
    values: &[f64],
    share: f64,
) -> bool {
    let estimates = optimum.values();
    let gradient = optimum.by_coordinates(&Linear::tangent(difference, &estimates).multiples);
    let error = length(&optimum.spread_along(&gradient));
    difference.at(values).abs() <= share * error.max(difference.at(&estimates).abs())
}

/// The maximum where each of `differences` is zero. Linear ones are imposed exactly, and first.
fn under(optimum: &Optimum<'_>, differences: &[Expr<'_>]) -> Result<RestrictedMaximum, NoMaximum> {
    let count = optimum.problem.working.parameters().len();
    let (mut linear, mut curved) = (Vec::new(), Vec::new());
    for &difference in differences {
        match Linear::exactly(difference, count) {
            Some(restriction) => linear.push(restriction),
            None => curved.push(difference),
        }
    }
    if linear.is_empty() {
        return curved::maximum(optimum, &curved);
    }

    let mut problem = optimum.problem.clone();
    for restriction in &linear {
        problem
            .restrict(restriction)
            .map_err(|_| NoMaximum::Irregular)?;
    }
    let estimates = optimum.values();
    let on_step = |each: &Linear| Linear {
        multiples: optimum.by_coordinates(&each.multiples),
        value: each.value - dot(&each.multiples, &estimates),
    };
    let slices =
        Slices::towards(optimum, linear.iter().map(on_step)).ok_or(NoMaximum::Irregular)?;
    let walked = slices.walk(&slices.origin(), &[1.0]);
    let is_near = walked
        .as_ref()
        .is_some_and(|conditional| conditional.drop < NEAR);
    let reached = walked.map(|conditional| {
        (
            slices.coordinates(&conditional),
            optimum.maximum.value - conditional.drop,
        )
    });

    let warm = reached
        .as_ref()
        .map(|(point, _)| convert(point, &optimum.problem, &problem));
    let starts = warm.into_iter().chain((!is_near).then(|| problem.start()));
    let climbs: Vec<_> = starts.map(|start| problem.local_maximum(start)).collect();
    let is_flat = matches!(climbs.first(), Some(Err(NoEstimate::NotIdentified { .. })));
    let maximum = climbs
        .into_iter()
        .flatten()
        .max_by(|a, b| a.value.total_cmp(&b.value))
        .filter(|maximum| {
            reached
                .as_ref()
                .is_none_or(|(_, value)| maximum.value > value - optimum.noise())
        });
    match (maximum, reached) {
        (Some(maximum), _) => {
            let (coordinates, value) = (maximum.coordinates.clone(), maximum.value);
            let top = if curved.is_empty() {
                RestrictedMaximum {
                    coordinates,
                    value,
                    is_interior: true,
                }
            } else {
                curved::maximum(&Optimum::new(problem.clone(), maximum), &curved)?
            };
            Ok(RestrictedMaximum {
                coordinates: convert(&top.coordinates, &problem, &optimum.problem),
                ..top
            })
        }
        (None, _) if is_flat => Err(NoMaximum::Unidentified),
        (None, Some((coordinates, value))) if curved.is_empty() => Ok(RestrictedMaximum {
            coordinates,
            value,
            is_interior: false,
        }),
        _ => Err(NoMaximum::NotFound),
    }
}

/// A point of one problem in the coordinates of another that has the same working parameters.
fn convert(point: &[f64], from: &Problem<'_>, to: &Problem<'_>) -> Vec<f64> {
    to.space.coordinates(&from.space.point(point))
}
