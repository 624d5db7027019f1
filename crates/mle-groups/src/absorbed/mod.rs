//! Fixed effects that are absorbed: estimated with the coefficients, and never listed.
//!
//! Effects join a family's first predictor. For any coefficients, Newton's method finds the best
//! effects, which leaves a *concentrated* log-likelihood with the maximum, the Hessian and the
//! sandwich of the model with a dummy for each level.
//!
//! | module | its job |
//! | --- | --- |
//! | `levels`, `cells` | the terms, and their distinct combinations |
//! | `pass`, `functions` | sums over the rows, for each level |
//! | `equations`, `conjugate`, `direct` | the effects' normal equations, and two ways to solve them |
//! | `system`, `climb` | Newton's method |
//! | `projection`, `rank`, `states`, `separation` | collinearity and infinite estimates |
//! | `scores`, `influence`, `inverse` | covariances of the coefficients, and of anything else |

mod cells;
mod climb;
mod conjugate;
mod direct;
mod equations;
mod functions;
mod influence;
mod inverse;
pub(crate) mod lanes;
mod levels;
mod pass;
mod projection;
mod rank;
mod scores;
mod separation;
mod states;
mod system;

use std::sync::Arc;

use faer::Mat;
use mle_dist::{Likelihood, Regressors, Sample, Values};
use mle_optim::linalg::add_multiple;

pub use self::climb::{Climb, Freedom};
use self::functions::Functions;
pub use self::influence::{Influence, Targets};
pub use self::inverse::MOST_INVERTED;
pub use self::levels::{Levels, Term};
pub use self::projection::Replacement;
pub use self::rank::Rank;
pub use self::scores::Units;
pub use self::states::FAR;
use self::states::State;
pub use self::system::Concentrated;

/// A likelihood with effects in its first predictor. It clones cheaply.
#[derive(Clone, Debug)]
pub struct Absorbed {
    likelihood: Likelihood<'static>,
    levels: Arc<Levels>,
    functions: Arc<Functions>,
    states: Arc<Vec<State>>,
    drift: Option<Arc<Point>>,
    /// The effects that stay at zero, so that cut points can stand in for the intercept.
    pins: Vec<usize>,
}

/// Values of the coefficients and the effects, or a direction in them.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// The likelihood's own parameters.
    pub coefficients: Vec<f64>,
    /// The multiples of the [levels' columns](Levels::columns).
    pub effects: Vec<f64>,
}

impl Point {
    /// The point with these parts.
    pub fn new(coefficients: Vec<f64>, effects: Vec<f64>) -> Self {
        Self {
            coefficients,
            effects,
        }
    }

    fn moved(&self, length: f64, step: &Self) -> Self {
        let mut point = self.clone();
        add_multiple(&mut point.coefficients, length, &step.coefficients);
        add_multiple(&mut point.effects, length, &step.effects);
        point
    }
}

impl Absorbed {
    /// A likelihood with these levels, of which any that are all zeros or all ones are at their limits.
    pub fn new(likelihood: &Likelihood<'static>, levels: Arc<Levels>) -> Self {
        let mut model = Self {
            functions: Arc::new(Functions::of(likelihood)),
            likelihood: likelihood.clone(),
            levels,
            states: Arc::default(),
            drift: None,
            pins: Vec::new(),
        };
        model.states = Arc::new(model.first_states());
        model.peel();
        model.choose_pins();
        model
    }

    /// The same model with other columns or offsets in the same rows.
    #[must_use]
    pub fn over(&self, sample: Sample<'static>) -> Self {
        let likelihood = self.likelihood.over(sample);
        Self {
            functions: Arc::new(Functions::of(&likelihood)),
            likelihood,
            ..self.clone()
        }
    }

    /// The family and its rows, without the effects.
    pub fn likelihood(&self) -> &Likelihood<'static> {
        &self.likelihood
    }

    /// The levels.
    pub fn levels(&self) -> &Arc<Levels> {
        &self.levels
    }

    fn coefficients(&self) -> usize {
        self.likelihood.sample().parameters()
    }

    fn origin(&self) -> Point {
        Point::new(
            vec![0.0; self.coefficients()],
            vec![0.0; self.levels.count()],
        )
    }

    /// These coefficients, with effects that add one `level` to every row if any can.
    pub fn start(&self, coefficients: Vec<f64>, level: f64) -> Point {
        let mut point = Point::new(coefficients, vec![0.0; self.levels.count()]);
        if let Some(term) = self.levels.terms.iter().position(|own| own.slope.is_none()) {
            point.effects[self.levels.firsts[term]..self.levels.firsts[term + 1]].fill(level);
        }
        point
    }

    /// The likelihood with these effects as an offset, which is infinite in a row at its limit.
    pub fn with_offsets(&self, effects: Vec<f64>) -> Likelihood<'static> {
        let sample = self.likelihood.sample();
        let mut offsets = self.changes(&Point::new(vec![0.0; self.coefficients()], effects));
        let rows = offsets.iter_mut().zip(self.states.iter());
        rows.for_each(|(offset, state)| *offset += FAR * state.infinity());
        (sample.offset_of(0)).inspect(|own| add_multiple(&mut offsets, 1.0, own));
        (self.likelihood).over(sample.clone().with_offset(0, Some(offsets.into())))
    }

    /// The same model with other weights, under which more levels may be all zeros.
    #[must_use]
    pub fn reweighted(&self, weights: Values<'static>) -> Self {
        let sample = self.likelihood.sample().clone().with_weights(Some(weights));
        let mut model = Self::new(&self.likelihood.over(sample), Arc::clone(&self.levels));
        if let Some(drift) = self.drift() {
            model = model.along(drift.clone());
        }
        // Cut points keep their meaning.
        model.pins.clone_from(&self.pins);
        model
    }

    /// The positions of the cut points among the coefficients.
    pub fn cuts(&self) -> Vec<usize> {
        let (sample, equations) = (self.likelihood.sample(), self.likelihood.equations());
        let is_cut = |&own: &usize| {
            matches!(
                equations[sample.equation_of(own)].regressors,
                Regressors::CutPoints(_)
            )
        };
        let cuts = (0..sample.predictors()).filter(is_cut);
        cuts.filter_map(|own| sample.intercept_of(own)).collect()
    }

    /// Pins the levels of the first live cell. They are the base levels of `factor()` wherever
    /// those occur together.
    fn choose_pins(&mut self) {
        if self.cuts().is_empty() {
            return;
        }
        let mut terms = self.levels.in_given_order();
        terms.retain(|&own| self.levels.terms[own].slope.is_none());
        let effects = |row: usize| {
            let own = terms
                .iter()
                .map(|&own| (&self.levels.terms[own], self.levels.firsts[own]));
            own.map(move |(term, first)| first + term.codes[row] as usize)
        };
        let live = (0..self.levels.rows()).filter(|&row| self.states[row].is_live());
        let first = live.min_by(|&a, &b| effects(a).cmp(effects(b)));
        self.pins = first.map(|row| effects(row).collect()).unwrap_or_default();
    }
}

/// The directions of the coefficients at some positions among so many, as columns.
pub fn columns_of(positions: &[usize], count: usize) -> Mat<f64> {
    Mat::from_fn(count, positions.len(), |i, j| f64::from(positions[j] == i))
}
