//! One side of one parameter's profile.
//!
//! The root of twice the drop is nearly a straight line in the parameter, and its exact slope comes
//! with each refit. So Newton's method on that root needs few refits.

use super::Interruption;
use super::held::Held;
use crate::inference::slices::Conditional;

/// The longest stride, as a share of the root that is sought, so that the curve has some points.
const STRIDE: f64 = 0.51;
/// The miss from which one more Newton step, which needs no refit, gives about nine digits.
const CLOSE: f64 = 1e-4;
/// A profile has levelled off if it would fall less than this over as long a way again.
const LEVEL: f64 = 1e-6;
const MOST_REFITS: usize = 150;

/// How a side ends.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    /// It reaches the cutoff at this shift from the estimate.
    At(f64),
    LevelsOff,
    /// No refit succeeds beyond this shift.
    Lost(f64),
}

pub(super) struct Side {
    /// From the optimum outwards.
    pub(super) conditionals: Vec<Conditional>,
    pub(super) end: End,
}

struct Walker<'s, 'p, 'a> {
    held: &'s Held<'p, 'a>,
    /// The shift for one unit of distance: a standard error, up or down.
    unit: f64,
    conditionals: Vec<Conditional>,
}

/// A conditional maximum in terms that have no units.
#[derive(Clone, Copy)]
struct Sight {
    distance: f64,
    root: f64,
    /// The derivative of the root by the distance.
    slope: f64,
}

impl Side {
    /// Walks in the direction of `sign` until the root of twice the drop is `z`, and a little further.
    pub(super) fn explore(held: &Held<'_, '_>, sign: f64, z: f64) -> Result<Self, Interruption> {
        let mut walker = Walker {
            held,
            unit: sign * held.slices.errors[0],
            conditionals: vec![held.slices.origin()],
        };
        let end = walker.seek(z)?;
        if let End::At(shift) = end {
            walker.visit(1.3 * shift / walker.unit)?;
        }
        let mut conditionals = walker.conditionals;
        conditionals.sort_by(|a, b| a.shifts[0].abs().total_cmp(&b.shifts[0].abs()));
        Ok(Self { conditionals, end })
    }
}

impl Walker<'_, '_, '_> {
    fn seek(&mut self, z: f64) -> Result<End, Interruption> {
        let mut last = Sight {
            distance: 0.0,
            root: 0.0,
            slope: 1.0,
        };
        // The end lies beyond `inside`, and before `outside` unless the refit there only failed.
        let (mut inside, mut outside, mut failed) = (0.0_f64, f64::INFINITY, f64::INFINITY);
        let mut level_stretches = 0;
        for _ in 0..MOST_REFITS {
            let wanted = (z - last.root).min(STRIDE * z);
            let step = wanted / last.slope;
            if wanted.abs() < CLOSE * z.min(1.0) && step.abs() < CLOSE * last.distance {
                return Ok(End::At((last.distance + step) * self.unit));
            }
            let limit = outside.min(failed);
            if limit - inside < 1e-9 * inside.max(1e-3) {
                if outside == limit {
                    return Ok(End::At(inside * self.unit));
                }
                break;
            }
            let farthest = 2.0 * inside + z;
            let distance = match last.distance + step {
                next if next > inside && next < limit => next.min(farthest),
                _ => farthest.min(0.5 * (inside + limit)),
            };
            let Some(sight) = self.visit(distance)? else {
                failed = distance;
                continue;
            };
            last = sight;
            if sight.root > z {
                outside = distance;
                continue;
            }
            // A refit that failed from afar deserves another try from nearer.
            if failed - distance < 0.3 * (failed - inside).max(1e-2 * distance)
                && self.visit(failed)?.is_some()
            {
                failed = f64::INFINITY;
            }
            inside = distance;
            let is_level =
                (sight.root * sight.slope * distance).abs() < LEVEL && distance > 2.0 * z;
            level_stretches = if is_level && outside.is_infinite() {
                level_stretches + 1
            } else {
                0
            };
            if level_stretches == 2 {
                return Ok(End::LevelsOff);
            }
        }
        Ok(End::Lost(inside * self.unit))
    }

    /// Refits at a distance, starting from the nearest conditional maximum so far.
    fn visit(&mut self, distance: f64) -> Result<Option<Sight>, Interruption> {
        let shift = distance * self.unit;
        let gap = |conditional: &&Conditional| (conditional.shifts[0] - shift).abs();
        let nearest = self
            .conditionals
            .iter()
            .min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let from = nearest.expect("the first one is the optimum");
        let Some(conditional) = self.held.conditional(from, &[shift])? else {
            return Ok(None);
        };
        let root = (2.0 * conditional.drop).max(f64::MIN_POSITIVE).sqrt();
        let slope = conditional.slopes[0] * self.unit / root;
        self.conditionals.push(conditional);
        Ok(Some(Sight {
            distance,
            root,
            slope,
        }))
    }
}
