//! The maximum under restrictions, in whatever limit it has.
//!
//! A walk from the optimum follows the fit's own hill, and stays in the fit's own limit. A new search
//! finds its own limit. Each reaches a point that meets the restrictions, so the higher is taken.

use super::hypothesis::Restriction;
use super::restricted::{self, NoMaximum, meets};
use crate::estimate::refit::{Refitter, Restricted};
use crate::estimate::space::Linear;
use crate::inference::optimum::Optimum;
use crate::{Error, NoEstimate};

/// How often nonlinear restrictions are replaced by their tangents.
const MOST_TANGENTS: usize = 50;
/// The miss, in standard errors, at which tangents have met the restrictions.
const MET: f64 = 1e-7;

/// A restricted maximum.
pub(super) struct Refit<'a> {
    pub(super) top: Restricted<'a>,
    /// False if a parameter was running to an edge that has no limiting model.
    pub(super) is_certified: bool,
}

pub(super) fn maximum<'a>(
    optimum: &Optimum<'a>,
    refitter: &Refitter<'a>,
    restrictions: &[Restriction<'_>],
) -> Result<Refit<'a>, NoMaximum> {
    let certified = |top| Refit {
        top,
        is_certified: true,
    };
    if restrictions.iter().any(|each| each.infinite.is_some()) {
        return search(optimum, refitter, restrictions, optimum.values()).map(certified);
    }
    let walked = restricted::maximum(optimum, restrictions).map(|top| Refit {
        is_certified: top.is_interior,
        top: Restricted {
            problem: optimum.problem.clone(),
            coordinates: top.coordinates,
            value: top.value,
            direction: None,
        },
    });
    let from = match &walked {
        _ if !is_linear(restrictions) && !refitter.has_boundary() => return walked,
        Ok(walked) => walked.top.values(),
        // The way to a boundary looks like either of these.
        Err(NoMaximum::NotFound | NoMaximum::Unidentified) => optimum.values(),
        Err(_) => return walked,
    };
    match (walked, search(optimum, refitter, restrictions, from)) {
        (Ok(walked), Ok(top)) if top.value < walked.top.value - optimum.noise() => Ok(walked),
        (_, Ok(top)) => Ok(certified(top)),
        (Ok(_), Err(why @ (NoMaximum::NotFound | NoMaximum::Unidentified)))
            if refitter.may_leave_limit() =>
        {
            Err(why)
        }
        (walked, Err(_)) => walked,
    }
}

pub(super) fn is_linear(restrictions: &[Restriction<'_>]) -> bool {
    restrictions.iter().all(|each| each.cleared.is_linear())
}

/// Searches under the restrictions' tangents at a point, and at each result until they are met.
fn search<'a>(
    optimum: &Optimum<'_>,
    refitter: &Refitter<'a>,
    restrictions: &[Restriction<'_>],
    mut at: Vec<f64>,
) -> Result<Restricted<'a>, NoMaximum> {
    for _ in 0..MOST_TANGENTS {
        let tangent = |each: &Restriction<'_>| {
            Linear::exactly(each.cleared, at.len())
                .unwrap_or_else(|| Linear::tangent(each.cleared, &at))
        };
        let tangents: Vec<_> = restrictions.iter().map(tangent).collect();
        if !tangents.iter().all(|tangent| tangent.value.is_finite()) {
            break;
        }
        let top = refitter.under(&tangents).map_err(|why| match why {
            Error::NoEstimate(NoEstimate::NotIdentified { .. }) => NoMaximum::Unidentified,
            _ => NoMaximum::NotFound,
        })?;
        at = top.values();
        let is_met = |each: &Restriction<'_>| {
            each.difference.is_linear() || meets(optimum, each.difference, &at, MET)
        };
        if restrictions.iter().all(is_met) {
            return Ok(top);
        } else if is_linear(restrictions) {
            return Err(NoMaximum::Unattainable);
        }
    }
    Err(NoMaximum::NotFound)
}
