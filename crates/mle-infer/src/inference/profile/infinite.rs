//! The profile of a parameter whose estimate is infinite, which has at most one end.
//!
//! Towards the limit the drop dies away about exponentially, and far from it the drop is about
//! linear. So Newton's method works on its logarithm inside the interval and on the drop itself
//! outside, and needs no standard error for a scale.

use super::side::End;
use super::{Interruption, ProfilePoint, Profiler};

const MOST_REFITS: usize = 80;
/// The relative miss from which one more Newton step, which needs no refit, gives nine digits.
const CLOSE: f64 = 1e-5;
/// The points that are added on the way to the limit, for the curve.
const TAIL_POINTS: usize = 5;

/// A refit, measured along the way to the limit.
#[derive(Clone, Copy)]
struct Sight {
    /// In strides towards the limit, from zero.
    place: f64,
    drop: f64,
    /// How fast the drop shrinks with the place.
    gain: f64,
}

struct Approach<'p, 'a> {
    profiler: &'p Profiler<'a>,
    position: usize,
    stride: f64,
    curve: Vec<ProfilePoint>,
}

/// The value at which the drop is `cutoff`, and the points that were visited, in increasing order.
/// `stride` is a change in the parameter towards its limit.
pub(super) fn explore(
    profiler: &Profiler<'_>,
    position: usize,
    stride: f64,
    cutoff: f64,
) -> Result<(End, Vec<ProfilePoint>), Interruption> {
    let mut approach = Approach {
        profiler,
        position,
        stride,
        curve: Vec::new(),
    };
    let end = approach.seek(cutoff)?;
    approach.curve.sort_by(|a, b| a.value.total_cmp(&b.value));
    Ok((end, approach.curve))
}

impl Approach<'_, '_> {
    fn seek(&mut self, cutoff: f64) -> Result<End, Interruption> {
        // The end lies between these places, unless the refit at `outside` only failed.
        let (mut outside, mut inside) = (f64::NEG_INFINITY, f64::INFINITY);
        let (mut place, mut is_lost) = (0.0, false);
        let mut last_drop = f64::NAN;
        for _ in 0..MOST_REFITS {
            let (reach, noise) = (1.0 + f64::abs(place), self.profiler.optimum.noise());
            let next = match self.visit(place)? {
                None => {
                    (outside, is_lost) = (place, true);
                    place + reach
                }
                Some(sight) => {
                    let step = (sight.drop - cutoff) / sight.gain;
                    if (sight.drop - cutoff).abs() < CLOSE * cutoff && step.is_finite() {
                        self.fill_in(sight)?;
                        return Ok(End::At((place + step) * self.stride));
                    } else if sight.drop > cutoff {
                        (outside, is_lost) = (place, false);
                        place + step.min(1e3 * reach)
                    } else {
                        let is_level = sight.drop > noise && (sight.drop - last_drop).abs() < noise;
                        if is_level && outside.is_infinite() {
                            return Ok(End::LevelsOff);
                        }
                        (inside, last_drop) = (place, sight.drop);
                        let back = (cutoff / sight.drop).ln() * sight.drop / sight.gain;
                        place - if back > 0.0 { back.min(reach) } else { reach }
                    }
                }
            };
            place = match next {
                _ if outside < next && next < inside => next,
                _ if inside.is_infinite() => outside + reach,
                _ => 0.5 * (outside + inside),
            };
            if inside - outside < 1e-9 * reach {
                return Ok(match is_lost {
                    true => End::Lost(inside * self.stride),
                    false => End::At(inside * self.stride),
                });
            }
        }
        Ok(End::Lost(inside * self.stride))
    }

    /// Visits a point beyond the end, and some from there on towards the limit.
    fn fill_in(&mut self, mut sight: Sight) -> Result<(), Interruption> {
        self.visit(sight.place - 0.7 * sight.drop / sight.gain)?;
        for _ in 0..TAIL_POINTS {
            match self.visit(sight.place + 0.8 * sight.drop / sight.gain)? {
                Some(next) if next.gain > 0.0 && next.drop > self.profiler.optimum.noise() => {
                    sight = next
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn visit(&mut self, place: f64) -> Result<Option<Sight>, Interruption> {
        let value = place * self.stride + 0.0;
        let Ok(top) = self.profiler.refitter.holding(&[(self.position, value)]) else {
            return Ok(None);
        };
        let (drop, slope) = (self.profiler.drop_to(&top)?, top.slope_by(self.position));
        self.curve.push(ProfilePoint {
            value,
            loglik: self.profiler.optimum.loglik() - drop,
            slope,
        });
        Ok(Some(Sight {
            place,
            drop,
            gain: slope * self.stride,
        }))
    }
}
