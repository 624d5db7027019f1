//! Whether flat priors leave a posterior that integrates.
//!
//! They do not where the likelihood levels off: beyond a separating coefficient, or as a dispersion
//! goes to zero. The second happens even when the maximum is an ordinary one, so the verdict of the
//! fit is not enough, and the posterior itself is probed far out along each flat parameter.

use mle_infer::{Warning, WarningCode, listed};
use mle_optim::Objective;
use mle_optim::linalg::add_multiple;

use super::BayesError;
use super::target::{Target, Unknown};
use super::whiten::Affine;

/// A plateau this far below the mode, in logarithms, has no weight within any sensible range.
const REMOTE: f64 = 30.0;
/// This far below the mode, the density is zero to a computer.
const UNDERFLOW: f64 = 700.0;
/// The most that the log-density changes on a plateau when the distance doubles.
const LEVEL: f64 = 0.01;

/// Refuses an improper posterior, but only warns where no chain could tell it from a proper one.
pub(super) fn check(target: &Target<'_>, mode: &Affine) -> Result<Vec<Warning>, BayesError> {
    let smoothed = target.smoothed();
    let top = smoothed.value(&mode.origin);
    let (mut near, mut remote) = (Vec::new(), Vec::new());
    for unknown in target.flat() {
        let depths = rays(target, unknown, mode).into_iter().flat_map(|ray| {
            [-1.0, 1.0].map(|sign| {
                plateau(|distance| {
                    let mut point = mode.origin.clone();
                    add_multiple(&mut point, sign * distance, &ray);
                    top - smoothed.value(&point)
                })
            })
        });
        match depths.flatten().reduce(f64::min) {
            Some(depth) if depth < REMOTE => near.push(&unknown.name),
            Some(_) => remote.push(&unknown.name),
            None => {}
        }
    }
    if let Some(&last) = near.last() {
        return Err(BayesError::Improper {
            example: last.clone(),
            parameters: listed(near),
        });
    }
    let warning = (!remote.is_empty()).then(|| {
        let message = format!(
            "the likelihood levels off far below its peak along {}, so the flat prior is taken to end before that; a proper prior avoids the question",
            listed(&remote)
        );
        Warning::new(WarningCode::ImproperTail, message).terms(&remote)
    });
    Ok(warning.into_iter().collect())
}

/// Steps of one standard deviation in a parameter: with the others following, and with them still.
fn rays(target: &Target<'_>, unknown: &Unknown, mode: &Affine) -> Vec<Vec<f64>> {
    let (sd, along) = unknown.spread(mode);
    let mut values = target.likelihood.values_at(&mode.origin);
    values[unknown.position] += sd;
    let mut ends = vec![
        mode.apply(&along),
        target.likelihood.coordinates_of(&values),
    ];
    // A parameter that a constraint ties to others cannot move alone.
    ends.retain(|end| unknown.at(end) - unknown.at(&mode.origin) > 0.5 * sd);
    (ends.iter_mut()).for_each(|end| add_multiple(end, -1.0, &mode.origin));
    ends
}

/// How far below the mode a ray levels off, if it does, given its depth at any distance.
fn plateau(depth_at: impl Fn(f64) -> f64) -> Option<f64> {
    let mut last = [f64::NAN; 2];
    for doublings in 1..=14 {
        let depth = Some(depth_at(2f64.powi(doublings))).filter(|&depth| depth < UNDERFLOW)?;
        if last.iter().all(|earlier| (depth - earlier).abs() < LEVEL) {
            return Some(depth);
        }
        last = [last[1], depth];
    }
    None
}
