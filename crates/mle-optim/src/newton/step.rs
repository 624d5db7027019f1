//! One safeguarded Newton step.

use super::model::{Model, Proposal, update_weights};
use crate::linalg::{Symmetric, difference, dot};
use crate::noise::{Noise, SUFFICIENT_GAIN, Site};
use crate::run::Run;
use crate::{Curvature, Stop};

/// Where the search for enough damping begins when the Hessian first turns indefinite.
const FIRST_DAMPING: f64 = 1e-3;
/// The share of its damping that a very successful step passes on.
const EASING: f64 = 0.2;
/// Damping below this is lost in the rounding of the diagonal.
const LEAST_DAMPING: f64 = 1e-14;
/// Upward curvature below this, relative to the diagonal, may be rounding in the Hessian.
const FLAT: f64 = 1e-8;
/// Where the Hessian is indefinite, a step that promises less than this suggests a saddle.
const SADDLE_DECREMENT: f64 = 1e-3;

/// A good point and the derivatives there.
pub(super) struct Iterate {
    pub point: Vec<f64>,
    pub at: Curvature<Symmetric>,
}

impl Iterate {
    /// Evaluates `point`; `None` if it is bad.
    pub fn at(run: &mut Run, point: Vec<f64>) -> Option<Self> {
        let at = run.curvature(&point);
        at.is_finite().then_some(Self { point, at })
    }

    /// The decrement that rounding the coordinates' last few bits could cause by itself.
    fn graininess(&self) -> f64 {
        let term = |(i, x): (usize, &f64)| {
            self.at.hessian[(i, i)].abs() * (16.0 * f64::EPSILON * x).powi(2)
        };
        self.point
            .iter()
            .enumerate()
            .map(term)
            .sum::<f64>()
            .min(1.0)
    }

    fn site(&self) -> Site<'_> {
        Site {
            point: &self.point,
            value: self.at.value,
            gradient: &self.at.gradient,
        }
    }
}

/// What one step passes on to the next.
#[derive(Clone)]
pub(super) struct Stepper {
    pub noise: Noise,
    pub weights: Vec<f64>,
    damping: f64,
}

impl Stepper {
    pub fn new(dimension: usize, damping: f64) -> Self {
        Self {
            noise: Noise::default(),
            weights: vec![0.0; dimension],
            damping,
        }
    }

    /// Forgets the weights of earlier points, which mean nothing after a long move to `here`.
    pub fn reweigh(&mut self, here: &Iterate) {
        self.weights.fill(0.0);
        update_weights(&mut self.weights, &here.at);
    }

    /// The next iterate, or the reason why there is none. `full` is the model's undamped step.
    pub fn step(
        &mut self,
        run: &mut Run,
        here: &Iterate,
        model: &Model,
        full: Option<Proposal>,
    ) -> Result<Iterate, Stop> {
        let has_past = self.damping > 0.0;
        match self.attempt(run, here, model, full) {
            // Weights and damping from far away may be all that is in the way.
            Err(_) if has_past => {
                self.reweigh(here);
                self.damping = 0.0;
                self.attempt(run, here, model, model.propose(0.0, &[]))
            }
            result => result,
        }
    }

    fn attempt(
        &mut self,
        run: &mut Run,
        here: &Iterate,
        model: &Model,
        full: Option<Proposal>,
    ) -> Result<Iterate, Stop> {
        update_weights(&mut self.weights, &here.at);
        let level = self.noise.level(here.at.value);
        if let Some(full) = full {
            let decrement = full.decrement;
            // Damping that changes little is dropped, for the sake of quadratic convergence.
            let damped = (self.damping > 0.0)
                .then(|| self.damped(model, self.damping))
                .flatten();
            let first =
                damped.filter(|damped| (level..0.9 * decrement).contains(&damped.decrement));
            let next = self.backtrack(run, here, model, first.unwrap_or(full));
            return next.ok_or_else(|| {
                if decrement <= here.graininess() {
                    Stop::Rounding
                } else {
                    self.noise.verdict(here.at.value, decrement)
                }
            });
        }

        let damping = if self.damping > 0.0 {
            self.damping
        } else {
            FIRST_DAMPING
        };
        // Barely enough damping would leave the model nearly singular and the step wild.
        let least = self.damped(model, 0.5 * damping).ok_or(Stop::Stalled)?;
        let mut first = self
            .damped(model, 2.0 * least.damping)
            .ok_or(Stop::Stalled)?;
        if first.decrement <= SADDLE_DECREMENT.max(level) {
            if model.propose(FLAT, &self.weights).is_none()
                && let Some(next) = self.leave_saddle(run, here, model, first.decrement)
            {
                return Ok(next);
            }
            if first.decrement <= run.limits.tolerance.max(level) {
                first = self.damped(model, LEAST_DAMPING).ok_or(Stop::Stalled)?;
            }
            if first.decrement <= run.limits.tolerance {
                return Err(Stop::Flat);
            }
        }
        let decrement = first.decrement;
        self.backtrack(run, here, model, first).ok_or_else(|| {
            match self.noise.verdict(here.at.value, decrement) {
                Stop::Rounding => Stop::Flat,
                stop => stop,
            }
        })
    }

    /// Tries `proposal`, then ever more damped ones, until one gains.
    fn backtrack(
        &mut self,
        run: &mut Run,
        here: &Iterate,
        model: &Model,
        mut proposal: Proposal,
    ) -> Option<Iterate> {
        let value = here.at.value;
        let level = self.noise.level(value);

        for failures in 0.. {
            let point = run.along(&here.point, &proposal.step, 1.0);
            if point == here.point {
                break;
            }
            let predicted = model.gain(&difference(&point, &here.point));
            let gains = |new: f64| new - value >= SUFFICIENT_GAIN * predicted;
            // The first trial usually succeeds, so its derivatives are fetched with its value.
            if predicted > 0.0
                && (failures == 0 || gains(run.value(&point)))
                && let Some(next) = Iterate::at(run, point)
            {
                let shrinks = || {
                    model.decrement_with(&proposal, &next.at.gradient) < 0.5 * proposal.decrement
                };
                if gains(next.at.value) && (predicted > level || shrinks()) {
                    // Nielsen's rule: less damping after a step that kept its promise, else more.
                    let kept = if predicted > level {
                        (next.at.value - value) / predicted
                    } else {
                        1.0
                    };
                    self.damping =
                        proposal.damping * (1.0 - (2.0 * kept - 1.0).powi(3)).max(EASING);
                    return Some(next);
                }
                if shrinks() && self.noise.hides_gain(run, here.site(), next.site()) {
                    self.damping = EASING * proposal.damping;
                    return Some(next);
                }
            }
            if proposal.decrement <= level {
                break;
            }
            // This much more damping about halves the step. Each failure cuts twice as deep.
            let length: f64 = proposal
                .step
                .iter()
                .zip(&self.weights)
                .map(|(s, w)| s * w * s)
                .sum();
            let halving = proposal.decrement / length;
            let more = (2.0_f64.powi(failures + 1) - 1.0) * halving;
            proposal = self.damped(model, (proposal.damping + more).max(2.0 * proposal.damping))?;
        }

        None
    }

    /// The proposal with `damping`, or with as much more as makes the model concave.
    fn damped(&self, model: &Model, damping: f64) -> Option<Proposal> {
        std::iter::successors(Some(damping.max(LEAST_DAMPING)), |damping| {
            Some(4.0 * damping)
        })
        .take_while(|damping| damping.is_finite())
        .find_map(|damping| model.propose(damping, &self.weights))
    }

    /// A step along upward curvature that gains more than `rival`.
    fn leave_saddle(
        &self,
        run: &mut Run,
        here: &Iterate,
        model: &Model,
        rival: f64,
    ) -> Option<Iterate> {
        let direction = model.upward_direction(&self.weights)?;
        let needed = rival
            .max(self.noise.level(here.at.value))
            .max(run.limits.tolerance);
        let mut length = 1.0_f64.copysign(dot(&model.gradient, &direction));
        loop {
            let mut is_promising = false;
            // Both ways, since a bound may close one.
            for length in [length, -length] {
                let point = run.along(&here.point, &direction, length);
                let predicted = model.gain(&difference(&point, &here.point));
                is_promising |= predicted > needed;
                if predicted > needed
                    && run.value(&point) - here.at.value > needed.max(0.1 * predicted)
                    && let Some(next) = Iterate::at(run, point)
                {
                    return Some(next);
                }
            }
            if !is_promising {
                return None;
            }
            length *= 0.25;
        }
    }
}
