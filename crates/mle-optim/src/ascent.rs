//! The loop and the line search of the methods that choose a direction and then a length.

use crate::linalg::{difference, dot};
use crate::noise::{Noise, SUFFICIENT_GAIN, Site};
use crate::run::{Run, without};
use crate::{Error, Outcome, Slope, Stop};

/// Iterations in a row that may improve neither the value nor the decrement.
const PATIENCE: usize = 12;
const MOST_TRIALS: usize = 60;

/// How a method chooses its direction.
pub(crate) trait Compass {
    /// The full step from `point`. The gradient is zero at the `held` coordinates.
    fn heading(
        &mut self,
        run: &mut Run,
        point: &[f64],
        gradient: &[f64],
        held: &[usize],
    ) -> Result<Heading, Error>;

    /// Takes note that the gradient fell by `fall` over `step`.
    fn learn(&mut self, _step: Vec<f64>, _fall: Vec<f64>) {}

    /// Drops what was learnt, and says whether there was anything.
    fn forget(&mut self) -> bool {
        false
    }

    /// Whether a step that ends on a slope still steep should be lengthened.
    fn lengthens_steps(&self) -> bool {
        true
    }
}

pub(crate) struct Heading {
    pub step: Vec<f64>,
    /// Whether the step rests on an estimate of the Hessian, and so gives one of the decrement.
    pub is_scaled: bool,
}

/// Climbs until the decrement is small. With a `leap`, which is the factor by which the first step
/// should shrink the decrement, the last step is taken unevaluated.
pub(crate) fn climb(
    mut run: Run,
    compass: &mut dyn Compass,
    leap: Option<f64>,
) -> Result<Outcome, Error> {
    let mut point = run.start.clone();
    let mut here = run.slope(&point);
    if !here.is_finite() {
        return Err(Error::BadStart);
    }
    let mut noise = Noise::default();
    let mut held = Vec::new();
    let (mut previous, mut lowest, mut idle) = (None, f64::INFINITY, 0);
    let stop = loop {
        let now_held = run.held(&point, &here.gradient);
        if now_held != held {
            compass.forget();
            held = now_held;
        }
        let gradient = without(&held, here.gradient.clone());
        let heading = compass.heading(&mut run, &point, &gradient, &held)?;
        let step = without(&held, heading.step);
        let rise = dot(&gradient, &step);
        let decrement = (heading.is_scaled || rise == 0.0).then_some(rise);

        // The next step should shrink the decrement by about the factor that the last one did.
        let shrinkage = leap.map_or(1.0, |first| match previous {
            None => first,
            Some(previous) => f64::min(rise / previous, 1.0),
        });
        let converged = decrement.is_some_and(|d| d.abs() * shrinkage <= run.limits.tolerance);
        if let Some(stop) = run.record(&point, here.value, decrement, converged) {
            if leap.is_some() && stop == Stop::Converged {
                point = run.along(&point, &step, 1.0);
                here.value += 0.5 * rise;
            }
            break stop;
        }
        previous = Some(decrement.unwrap_or(0.0));
        if rise < lowest {
            (lowest, idle) = (rise, 0);
        }
        if idle >= PATIENCE {
            break noise.verdict(here.value, lowest);
        }

        let site = Site {
            point: &point,
            value: here.value,
            gradient: &gradient,
        };
        let lengthen = compass.lengthens_steps();
        let mut found = line_search(&mut run, &mut noise, site, &step, lengthen);
        if found.is_none() && rise > noise.level(here.value) && compass.forget() {
            let step = without(
                &held,
                compass.heading(&mut run, &point, &gradient, &held)?.step,
            );
            found = line_search(&mut run, &mut noise, site, &step, lengthen);
        }
        let Some((next, there)) = found else {
            break noise.verdict(here.value, rise);
        };
        let gained = there.value - here.value > noise.level(here.value);
        idle = if gained { 0 } else { idle + 1 };
        let fall = without(&held, difference(&here.gradient, &there.gradient));
        compass.learn(difference(&next, &point), fall);
        (point, here) = (next, there);
    };
    run.finish(point, here.value, stop)
}

/// Finds a point along `direction` that gains enough and where the slope has eased (the weak
/// Wolfe conditions), trying the full step first. Failing that, any point that gains enough.
fn line_search(
    run: &mut Run,
    noise: &mut Noise,
    from: Site,
    direction: &[f64],
    lengthen: bool,
) -> Option<(Vec<f64>, Slope)> {
    let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
    let mut best: Option<(Vec<f64>, Slope)> = None;
    for _ in 0..MOST_TRIALS {
        let point = run.along(from.point, direction, length);
        if point == from.point || best.as_ref().is_some_and(|(best, _)| *best == point) {
            break;
        }
        let there = run.slope(&point);
        let step = difference(&point, from.point);
        let (before, after) = (dot(from.gradient, &step), dot(&there.gradient, &step));
        let gain = there.value - from.value;
        let level = noise.level(from.value);
        let to = Site {
            point: &point,
            value: there.value,
            gradient: &there.gradient,
        };
        let usable = there.is_finite() && before > 0.0;
        let is_steep = after > 0.9 * before;
        let gained =
            usable && gain >= SUFFICIENT_GAIN * before && (gain > level || after > -before);

        if (gained && !(is_steep && lengthen)) || (usable && noise.hides_gain(run, from, to)) {
            return Some((point, there));
        }
        if gained || (usable && is_steep && gain.abs() <= level) {
            short = length;
            length = (4.0 * length).min(0.5 * (length + long));
            if gained {
                best = Some((point, there));
            }
        } else {
            long = length;
            // The peak of a parabola: through the values if they mean anything, else the slopes.
            let peak = match usable {
                true if gain.abs() > level => 0.5 * before / (before - gain),
                true => before / (before - after),
                false => 0.0,
            };
            let shorter = length * if peak > 0.1 { peak.min(0.5) } else { 0.1 };
            length = if short > 0.0 {
                0.5 * (short + long)
            } else {
                shorter
            };
        }
        if short > 0.99 * long {
            break;
        }
    }
    best
}
