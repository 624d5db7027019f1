//! Newton's method on the coefficients and the effects together.

use std::sync::Arc;

use faer::{Mat, MatRef};
use mle_dist::Totals;

use super::pass::Sums;
use super::system::{Accuracy, Concentrated, Guess, System};
use super::{Absorbed, Point, columns_of};

/// The decrement at which a climb ends, as a share of the system's scale. The rows are then within
/// about 1e-8 of their noise, and the last step is taken too.
const TOLERANCE: f64 = 1e-16;
/// The share from which a decrement that no longer falls is rounding error.
const ROUNDING: f64 = 1e-11;
/// The error in the information of a system that may be the last.
const EXACT: f64 = 1e-14;
/// Without margins an asymptote is followed to its end, at a factor of e for each step.
const MOST_STEPS: usize = 150;
/// The steps of slow convergence after which the coefficients are left to a search that knows
/// boundaries and other maxima.
const MOST_SLOW_STEPS: usize = 8;

/// Which coefficients a climb may move, and which limits it may enter.
#[derive(Clone, Copy, Debug)]
pub struct Freedom<'f> {
    /// The directions, as columns.
    pub all: MatRef<'f, f64>,
    /// Those that move the first predictor alone.
    pub first: MatRef<'f, f64>,
    /// Whether it may follow coefficients to infinity, and not only effects.
    pub follows_coefficients: bool,
}

/// A climb in progress.
pub struct Climb<'p> {
    pub(super) model: Absorbed,
    pub(super) point: Point,
    pub(super) system: System,
    /// Whether the system is the function's own, and solved well enough to be the last.
    is_exact: bool,
    /// Called after each step.
    progress: &'p (dyn Fn() + Sync),
}

impl std::fmt::Debug for Climb<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("Climb").field("value", &self.system.value)).finish_non_exhaustive()
    }
}

impl Accuracy {
    /// What Newton's method can use at about this decrement, as a share of the scale.
    fn at(distance: f64) -> Self {
        Self {
            step: (distance * distance.min(1e-3)).max(0.03 * TOLERANCE),
            columns: if distance < 1e-13 {
                EXACT
            } else {
                distance.min(1e-7)
            },
        }
    }
}

impl Absorbed {
    /// Begins a climb from a rough start, unless the likelihood is undefined there.
    pub fn climb_from<'p>(
        &self,
        mut point: Point,
        progress: &'p (dyn Fn() + Sync),
    ) -> Option<Climb<'p>> {
        let distance = match self.likelihood.family().is_linear() {
            true => 0.0,
            false => {
                self.sweep(&mut point);
                1e-2
            }
        };
        self.unpin(&mut point);
        let sums = self.sums(self.functions.newton(), &point);
        Climb::at(
            self.clone(),
            point,
            sums,
            &Guess::default(),
            distance,
            progress,
        )
    }

    /// Begins a climb from a point whose effects are all but the best.
    pub fn climb_near(&self, mut point: Point) -> Option<Climb<'static>> {
        self.unpin(&mut point);
        let sums = self.sums(self.functions.newton(), &point);
        Climb::at(self.clone(), point, sums, &Guess::default(), 0.0, &|| ())
    }

    /// The best effects for some coefficients, from a point `near` them. The answer depends on
    /// nothing else, so evaluations may run at once. There is none if the climb fails.
    pub fn concentrate(&self, near: &Concentrated, coefficients: &[f64]) -> Option<Concentrated> {
        if near.distance(coefficients) <= 1e-9 * TOLERANCE {
            return Some(near.clone());
        }
        let (mut point, distance) = (near.towards(coefficients), near.distance(coefficients));
        if distance.is_nan() || distance > 1e-2 && !self.likelihood.family().is_linear() {
            self.sweep(&mut point);
        }
        // The cut points are given here, so no constant may move into them.
        self.pins.iter().for_each(|&pin| point.effects[pin] = 0.0);
        let (sums, guess) = (
            self.sums(self.functions.newton(), &point),
            near.system.guess(),
        );
        let distance = (distance * distance).min(1e-2);
        let mut climb = Climb::at(self.clone(), point, sums, &guess, distance, &|| ())?;
        let none = Mat::zeros(coefficients.len(), 0);
        climb
            .run(none.as_ref(), |_, _| Verdict::Continue)
            .then(|| climb.finish(none.as_ref()))
    }

    /// The same point, with the effects' response to each coefficient solved to four more digits.
    /// Functions of a column far from zero see that response many times magnified.
    pub fn sharpened(&self, at: Concentrated) -> Option<Concentrated> {
        let accuracy = Accuracy {
            columns: 1e-8 * EXACT,
            ..Accuracy::at(0.0)
        };
        let sums = self.sums(self.functions.newton(), &at.point);
        let system = Arc::new(self.system(sums, &at.system.guess(), accuracy)?);
        Some(Concentrated { system, ..at })
    }

    /// The value of [`concentrate`](Self::concentrate), which close by needs only a gradient.
    pub fn value(&self, near: &Concentrated, coefficients: &[f64]) -> Option<f64> {
        if near.distance(coefficients) < 1e-5 {
            let sums = self.sums(self.functions.gradient(), &near.towards(coefficients));
            let (none, scale) = (Mat::zeros(coefficients.len(), 0), near.system.scale);
            let step = (near.system).step_from(&sums, none.as_ref(), TOLERANCE * scale);
            if let Some((_, decrement)) = step.filter(|own| own.1 <= 1e3 * TOLERANCE * scale) {
                return Some(sums.totals.value + 0.5 * decrement);
            }
        }
        Some(self.concentrate(near, coefficients)?.totals().value)
    }

    /// Moves each term's effects to about their best in turn, with the others held. A third
    /// derivative makes that exact for a log link, where Newton's step from afar is wild.
    fn sweep(&self, point: &mut Point) {
        let terms =
            (0..self.levels.terms.len()).filter(|&own| self.levels.terms[own].slope.is_none());
        let mut sums = self.sums(self.functions.sweep(), point);
        for term in terms.rev() {
            let own = self.levels.firsts[term]..self.levels.firsts[term + 1];
            let before = point.effects[own.clone()].to_vec();
            for (effect, sum) in point.effects[own.clone()]
                .iter_mut()
                .zip(&sums.levels[0][own.clone()])
            {
                let [score, weight, change, _] = sum.0;
                let (step, bend) = (score / weight, change / weight);
                let step = match (bend * step).abs() > 1e-6 {
                    true => (bend * step).max(-0.99).ln_1p() / bend,
                    false => step,
                };
                *effect += if weight > 0.0 && step.is_finite() {
                    step
                } else {
                    0.0
                };
            }
            match self.sums(self.functions.sweep(), point) {
                after if is_no_worse(&after.totals, sums.totals.value) => sums = after,
                _ => point.effects[own].copy_from_slice(&before),
            }
        }
    }

    /// Moves a constant from the effects to the cut points, so that the pinned effects are zero.
    fn unpin(&self, point: &mut Point) {
        for &pin in &self.pins {
            let term = self.levels.firsts.partition_point(|&first| first <= pin);
            let level = point.effects[pin];
            let own = &mut point.effects[self.levels.firsts[term - 1]..self.levels.firsts[term]];
            own.iter_mut().for_each(|effect| *effect -= level);
            (self.cuts().into_iter()).for_each(|cut| point.coefficients[cut] -= level);
        }
    }
}

fn is_no_worse(after: &Totals, before: f64) -> bool {
    after.value.is_finite() && (before.is_nan() || after.value >= before - 1e-13 * before.abs())
}

/// What to do about a climb that is slow.
pub(super) enum Verdict {
    Continue,
    /// Its model has changed.
    Restart,
    Stop,
}

impl<'p> Climb<'p> {
    /// A climb at a point with these sums, about a `distance` from the top.
    fn at(
        model: Absorbed,
        point: Point,
        sums: Sums,
        guess: &Guess,
        distance: f64,
        progress: &'p (dyn Fn() + Sync),
    ) -> Option<Self> {
        let (system, is_exact) = model.system_for(&point, sums, guess, distance)?;
        Some(Self {
            model,
            point,
            system,
            is_exact,
            progress,
        })
    }

    /// Finds the system again after a change to the point or the model.
    pub(super) fn refresh(&mut self, distance: f64) -> bool {
        self.model.unpin(&mut self.point);
        let sums = self.model.sums(self.model.functions.newton(), &self.point);
        self.adopt(sums, distance)
    }

    fn adopt(&mut self, sums: Sums, distance: f64) -> bool {
        let guess = self.system.guess();
        // The old solution is as large as the new one, and memory is short with millions of levels.
        (self.system.solved)
            .iter_mut()
            .for_each(|own| *own = Vec::new());
        let found = self.model.system_for(&self.point, sums, &guess, distance);
        (self.progress)();
        found
            .map(|own| (self.system, self.is_exact) = own)
            .is_some()
    }

    /// Climbs among the columns of `free`, and says whether it got to the top. `judge` is shown
    /// the climb whenever it is slow, with the number of such steps in a row.
    pub(super) fn run(
        &mut self,
        free: MatRef<'_, f64>,
        mut judge: impl FnMut(&mut Self, usize) -> Verdict,
    ) -> bool {
        let (mut before, mut slow) = (f64::INFINITY, 0);
        for steps in 0..MOST_STEPS {
            let (step, decrement) = self.system.step(free);
            let distance = if decrement == 0.0 {
                0.0
            } else {
                decrement / self.system.scale
            };
            let is_stuck = distance < ROUNDING && distance > 0.9 * before;
            if distance <= TOLERANCE || is_stuck {
                if self.is_exact {
                    return true;
                } else if !self.refresh(0.0) || !self.is_exact {
                    return false;
                }
                continue;
            }
            slow = if distance > 0.1 * before { slow + 1 } else { 0 };
            before = distance;
            if slow >= 2 || steps >= 12 {
                match judge(self, slow) {
                    Verdict::Continue => {}
                    Verdict::Stop => return false,
                    Verdict::Restart if !self.refresh(distance) => return false,
                    Verdict::Restart => {
                        (before, slow) = (f64::INFINITY, 0);
                        continue;
                    }
                }
            }
            if !self.advance(&step, distance) {
                return false;
            }
        }
        false
    }

    /// Takes as much of a step as gains.
    fn advance(&mut self, step: &Point, distance: f64) -> bool {
        for halvings in 0..40 {
            let point = self.point.moved(0.5_f64.powi(halvings), step);
            let sums = self.model.sums(self.model.functions.newton(), &point);
            let is_hidden = distance < ROUNDING && sums.totals.value.is_finite();
            if is_hidden || is_no_worse(&sums.totals, self.system.value) {
                self.point = point;
                if halvings == 0 {
                    return self.adopt(sums, 10.0 * distance * distance.min(0.03));
                }
                // A few levels that overshoot must not hold back a million others.
                self.model.sweep(&mut self.point);
                return self.refresh(distance.min(1e-2));
            }
        }
        false
    }

    fn finish(self, free: MatRef<'_, f64>) -> Concentrated {
        Concentrated {
            last_step: self.system.solve(free, &self.system.gradient),
            point: Arc::new(self.point),
            system: Arc::new(self.system),
        }
    }

    /// For a linear regression, takes the least-squares step and the variance that goes with it.
    fn regress(&mut self, freedom: Freedom<'_>) -> bool {
        let is_free = |&own: &usize| {
            let unit = columns_of(&[own], freedom.all.nrows());
            freedom.all.col_iter().any(|column| column == unit.col(0))
        };
        let intercept = self.model.likelihood.sample().intercept_of(1);
        let (step, decrement) = self.system.step(freedom.first);
        self.point = self.point.moved(1.0, &step);
        if let Some(own) = intercept.filter(is_free) {
            let (squares, slope) = (2.0 * self.system.sizes[own], self.system.own_gradient[own]);
            let left = (squares - decrement).max(1e-12 * squares) / (squares - 2.0 * slope);
            self.point.coefficients[own] += if left.is_normal() {
                left.abs().ln()
            } else {
                0.0
            };
        }
        self.refresh(0.0)
    }

    /// The model with the rows that separate at their limits, and its maximum. If the coefficients
    /// have none that this climb can reach, they are left on the way.
    pub fn maximize(mut self, freedom: Freedom<'_>) -> Option<(Absorbed, Concentrated)> {
        let none = Mat::zeros(freedom.all.nrows(), 0);
        let (model, start, guess) = (self.model.clone(), self.point.clone(), self.system.guess());
        let judge = |climb: &mut Self, slow: usize| match climb.recession(none.as_ref()) {
            Some(limit) => climb.enter(limit),
            None => match climb.recession(freedom.first) {
                Some(limit) if freedom.follows_coefficients => climb.enter(limit),
                None if slow < MOST_SLOW_STEPS => Verdict::Continue,
                _ => Verdict::Stop,
            },
        };
        let is_linear = model.likelihood.family().is_linear();
        if (!is_linear || self.regress(freedom)) && self.run(freedom.all, judge) {
            return Some((self.model.clone(), self.finish(freedom.all)));
        }
        let progress = self.progress;
        let settled = (!self.system.solved[0].is_empty()).then(|| self.settle());
        settled.flatten().or_else(|| {
            let sums = model.sums(model.functions.newton(), &start);
            Self::at(model, start, sums, &guess, 1e-2, progress)?.settle()
        })
    }

    /// The same with every coefficient held where it is.
    pub fn settle(mut self) -> Option<(Absorbed, Concentrated)> {
        let none = Mat::zeros(self.point.coefficients.len(), 0);
        let judge = |climb: &mut Self, _| match climb.recession(none.as_ref()) {
            Some(limit) => climb.enter(limit),
            None => Verdict::Continue,
        };
        (self.run(none.as_ref(), judge)).then(|| (self.model.clone(), self.finish(none.as_ref())))
    }
}

impl Absorbed {
    /// The system of some sums, or else one that is concave, and whether it could be the last.
    fn system_for(
        &self,
        point: &Point,
        sums: Sums,
        guess: &Guess,
        distance: f64,
    ) -> Option<(System, bool)> {
        let accuracy = Accuracy::at(distance);
        sums.totals.value.is_finite().then_some(())?;
        match self.system(sums, guess, accuracy) {
            Some(system) => Some((system, accuracy.columns == EXACT)),
            None => {
                let sums = self.sums(self.functions.concave(), point);
                Some((self.system(sums, guess, accuracy)?, false))
            }
        }
    }
}
