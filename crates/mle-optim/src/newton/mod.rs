pub(crate) mod model;

use self::model::{Model, Proposal, update_weights};
use crate::error::require;
use crate::linalg::{difference, dot};
use crate::noise::{Noise, SUFFICIENT_GAIN, Site};
use crate::run::{Limits, Run, without};
use crate::{Curvature, Error, Objective, Optimizer, Outcome, Search, Stop};

/// Damping below this is lost in the rounding of the diagonal.
const LEAST_DAMPING: f64 = 1e-14;
/// Upward curvature below this, relative to the diagonal, may be rounding in the Hessian.
const FLAT: f64 = 1e-8;
/// Where the Hessian is indefinite, a step that promises less than this suggests a saddle.
const SADDLE_DECREMENT: f64 = 1e-3;

/// Newton-Raphson with Levenberg-Marquardt damping.
///
/// Where full steps work, an iteration costs one [`curvature`](Objective::curvature) and one
/// Cholesky factorisation. Where they fail, or the Hessian is not negative definite, its diagonal
/// is strengthened until a step gains. The steps do not depend on the units of the coordinates, and
/// a saddle point is left along the direction that curves upwards.
///
/// It stops when the decrement `g' (-H)^-1 g` is below the tolerance (1e-16), or after 5,000
/// iterations. For a log-likelihood the decrement is the squared distance to the maximum in
/// standard errors.
#[derive(Debug, Clone, Copy, Default)]
pub struct Newton {
    /// The damping of the first step, relative to the Hessian's diagonal. The default, 0, tries the
    /// full step; 1 or more starts cautiously, and tends to reach the maximum nearest the start.
    pub initial_damping: f64,
}

impl Optimizer for Newton {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let damping = self.initial_damping;
        require(
            damping >= 0.0 && damping.is_finite(),
            "the initial damping",
            "zero or more",
        )?;
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 5000,
                tolerance: 1e-16,
            },
        )?;
        let point = run.start.clone();
        let mut here = Iterate {
            at: run.curvature(&point),
            point,
        };
        if !here.at.is_finite() {
            return Err(Error::BadStart);
        }
        let weights = vec![0.0; here.point.len()];
        let mut climber = Climber {
            run,
            noise: Noise::default(),
            damping,
            weights,
        };
        let stop = loop {
            match climber.iterate(&here) {
                Ok(next) => here = next,
                Err(stop) => break stop,
            }
        };
        let outcome = climber.run.finish(here.point, here.at.value, stop)?;
        Ok(Outcome {
            curvature: Some(here.at),
            ..outcome
        })
    }
}

struct Iterate {
    point: Vec<f64>,
    at: Curvature,
}

impl Iterate {
    fn site(&self) -> Site<'_> {
        Site {
            point: &self.point,
            value: self.at.value,
            gradient: &self.at.gradient,
        }
    }
}

struct Climber<'a> {
    run: Run<'a>,
    noise: Noise,
    damping: f64,
    weights: Vec<f64>,
}

impl Climber<'_> {
    /// The next iterate, or the reason why there is none.
    fn iterate(&mut self, here: &Iterate) -> Result<Iterate, Stop> {
        let value = here.at.value;
        let held = self.run.held(&here.point, &here.at.gradient);
        let model = Model::new(&here.at.hessian, &here.at.gradient, &held);
        let full = model.propose(0.0, &[]);
        let decrement = full.as_ref().map(|full| full.decrement);
        let converged = decrement.is_some_and(|d| d <= self.run.limits.tolerance);
        if let Some(stop) = self.run.record(&here.point, value, decrement, converged) {
            return Err(stop);
        }
        update_weights(&mut self.weights, &here.at);

        let level = self.noise.level(value);
        let mut proposal = match full {
            Some(full) if self.damping == 0.0 => full,
            Some(full) => match self.damped(&model, self.damping)? {
                damped if damped.decrement > level && damped.decrement < 0.9 * full.decrement => {
                    damped
                }
                _ => full,
            },
            None => {
                let start = if self.damping > 0.0 {
                    self.damping
                } else {
                    1e-3
                };
                let mut damped = self.damped(&model, start)?;
                if damped.decrement <= SADDLE_DECREMENT.max(level) {
                    if model.propose(FLAT, &self.weights).is_none()
                        && let Some(next) = self.leave_saddle(here, &model, damped.decrement)
                    {
                        return Ok(next);
                    }
                    if damped.decrement <= self.run.limits.tolerance.max(level) {
                        damped = self.damped(&model, LEAST_DAMPING)?;
                    }
                    if damped.decrement <= self.run.limits.tolerance {
                        return Err(Stop::Flat);
                    }
                }
                damped
            }
        };

        let promised = decrement.unwrap_or(proposal.decrement);
        let mut is_first = true;
        let mut growth = 2.0;
        loop {
            let point = self.run.along(&here.point, &proposal.step, 1.0);
            if point == here.point {
                break;
            }
            let step = difference(&point, &here.point);
            let predicted = model.gain(&step);
            let gains = |new: f64| new - value >= SUFFICIENT_GAIN * predicted;
            if predicted > 0.0 && (is_first || gains(self.run.value(&point))) {
                let next = Iterate {
                    at: self.run.curvature(&point),
                    point,
                };
                if next.at.is_finite() {
                    let shrinks = || {
                        let gradient = without(&held, next.at.gradient.clone());
                        dot(&gradient, &proposal.factor.solve(&gradient)) < 0.5 * proposal.decrement
                    };
                    if gains(next.at.value) && (predicted > level || shrinks()) {
                        let ratio = (next.at.value - value) / predicted;
                        self.damping =
                            proposal.damping * (1.0 - (2.0 * ratio - 1.0).powi(3)).max(0.2);
                        return Ok(next);
                    }
                    if shrinks()
                        && self
                            .noise
                            .hides_gain(&mut self.run, here.site(), next.site())
                    {
                        self.damping = 0.2 * proposal.damping;
                        return Ok(next);
                    }
                }
            }
            is_first = false;
            if proposal.decrement <= level {
                break;
            }
            // Damping of this size about halves the step.
            let length: f64 = proposal
                .step
                .iter()
                .zip(&self.weights)
                .map(|(s, w)| s * s * w)
                .sum();
            let halving = proposal.decrement / length;
            proposal = self.damped(&model, proposal.damping + (growth - 1.0) * halving)?;
            growth *= 2.0;
        }
        Err(self.noise.verdict(value, promised))
    }

    /// The proposal with `damping`, or with as much more as makes the model concave.
    fn damped(&self, model: &Model, damping: f64) -> Result<Proposal, Stop> {
        let mut damping = damping.max(LEAST_DAMPING);
        while damping.is_finite() {
            if let Some(proposal) = model.propose(damping, &self.weights) {
                return Ok(proposal);
            }
            damping *= 4.0;
        }
        Err(Stop::Stalled)
    }

    /// A step along upward curvature that gains more than `rival`.
    fn leave_saddle(&mut self, here: &Iterate, model: &Model, rival: f64) -> Option<Iterate> {
        let direction = model.upward_direction(&self.weights)?;
        let needed = rival
            .max(self.noise.level(here.at.value))
            .max(self.run.limits.tolerance);
        let mut length = 1.0_f64.copysign(dot(&model.gradient, &direction));
        loop {
            let mut is_promising = false;
            // Both ways, since a bound may close one.
            for length in [length, -length] {
                let point = self.run.along(&here.point, &direction, length);
                let predicted = model.gain(&difference(&point, &here.point));
                if predicted > needed {
                    is_promising = true;
                    if self.run.value(&point) - here.at.value > needed.max(0.1 * predicted) {
                        let next = Iterate {
                            at: self.run.curvature(&point),
                            point,
                        };
                        if next.at.is_finite() {
                            return Some(next);
                        }
                    }
                }
            }
            if !is_promising {
                return None;
            }
            length *= 0.25;
        }
    }
}
