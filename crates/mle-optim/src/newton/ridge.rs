//! Long strides along a narrow, curved ridge.
//!
//! A straight step soon falls off such a ridge, so steps that must each gain can creep for
//! thousands of iterations. A stride carries on the recent drift regardless, holds the coordinate
//! that drifts most, and climbs back on to the ridge with the others. Only the end must gain.

use super::model::Model;
use super::step::{Iterate, Stepper};
use crate::run::Run;

/// Ordinary steps before the first stride; nearly every search is over by then.
const FIRST_WAIT: usize = 50;
/// Ordinary steps over which the drift is measured.
const DRIFT_STEPS: usize = 10;
/// The most steps allowed for climbing back.
const CLIMB_STEPS: usize = 10;

pub(super) struct Ridge {
    /// An earlier point on the ridge.
    behind: Vec<f64>,
    value_behind: f64,
    /// Ordinary steps still to take before the next stride.
    wait: usize,
    /// The next stride, as a multiple of the way from `behind`.
    length: f64,
}

impl Default for Ridge {
    fn default() -> Self {
        Self {
            behind: Vec::new(),
            value_behind: f64::NAN,
            wait: FIRST_WAIT,
            length: 1.0,
        }
    }
}

impl Ridge {
    /// A stride from `here`, if one is due and succeeds.
    pub fn stride(
        &mut self,
        run: &mut Run,
        stepper: &mut Stepper,
        here: &Iterate,
    ) -> Option<Iterate> {
        if self.wait == DRIFT_STEPS {
            self.mark(here);
        }
        if self.wait > 0 {
            self.wait -= 1;
            return None;
        }
        for length in [self.length, 0.25 * self.length] {
            if let Some(next) = self.jump_and_climb(run, stepper.clone(), here, length) {
                stepper.reweigh(&next);
                let has_faded =
                    next.at.value - here.at.value < 0.1 * (here.at.value - self.value_behind);
                self.mark(here);
                (self.wait, self.length) = if has_faded {
                    (DRIFT_STEPS, 1.0)
                } else {
                    (0, 2.0)
                };
                return Some(next);
            }
        }
        (self.wait, self.length) = (DRIFT_STEPS, 1.0);
        None
    }

    fn mark(&mut self, here: &Iterate) {
        self.behind.clone_from(&here.point);
        self.value_behind = here.at.value;
    }

    /// `None` unless the stride ends above `here`.
    fn jump_and_climb(
        &self,
        run: &mut Run,
        mut stepper: Stepper,
        here: &Iterate,
        length: f64,
    ) -> Option<Iterate> {
        let drift = |i: usize| (here.point[i] - self.behind[i]).abs() * stepper.weights[i].sqrt();
        let leader = (0..here.point.len()).max_by(|&i, &j| drift(i).total_cmp(&drift(j)))?;
        let ahead = self
            .behind
            .iter()
            .zip(&here.point)
            .map(|(&old, &new)| extrapolate(old, new, length));
        let mut trial = Iterate::at(run, run.confine(ahead.collect()))?;
        for _ in 0..CLIMB_STEPS {
            let mut held = run.held(&trial.point, &trial.at.gradient);
            held.push(leader);
            let model = Model::new(&trial.at.hessian, &trial.at.gradient, &held);
            let full = model.propose(0.0, &[]);
            let change = (trial.at.value - here.at.value).abs();
            if full
                .as_ref()
                .is_some_and(|full| full.decrement < 0.01 * change)
            {
                break;
            }
            match stepper.step(run, &trial, &model, full) {
                Ok(next) => trial = next,
                Err(_) => break,
            }
        }
        (trial.at.value - here.at.value > stepper.noise.level(here.at.value)).then_some(trial)
    }
}

/// Carries on from `old` through `new`. A coordinate that keeps its sign goes on by ratios, since
/// the commonest ridges trade one factor off against another.
fn extrapolate(old: f64, new: f64, length: f64) -> f64 {
    match new / old {
        ratio if ratio > 0.0 && ratio.is_finite() => new * ratio.powf(length),
        _ => new + length * (new - old),
    }
}
