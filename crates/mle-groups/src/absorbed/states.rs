//! What a direction to infinity may do to each row's first predictor.

use mle_dist::{Family, Order, Row};
use mle_expr::{Expr, Graph};

use super::Absorbed;
use super::pass::{Mode, RowFunction};

/// A predictor this large stands for infinity.
pub const FAR: f64 = 1e30;

/// What a row makes of a move of its first predictor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It is worse off far in either direction.
    Held,
    MayRise,
    MayFall,
    /// It has no weight, or does not depend on the predictor.
    Idle,
    /// It is at its limit.
    Risen,
    Fallen,
}

impl State {
    /// Whether the row has a say on the finite effects.
    #[inline(always)]
    pub fn is_live(self) -> bool {
        matches!(self, Self::Held | Self::MayRise | Self::MayFall)
    }

    /// The sign of the move that it may still make, or zero.
    pub fn opening(self) -> f64 {
        f64::from(self == Self::MayRise) - f64::from(self == Self::MayFall)
    }

    /// The sign of the infinity that it is at, or zero.
    #[inline(always)]
    pub fn infinity(self) -> f64 {
        f64::from(self == Self::Risen) - f64::from(self == Self::Fallen)
    }

    /// The state at the end of its opening.
    pub fn at_limit(self) -> Self {
        match self {
            Self::MayRise => Self::Risen,
            Self::MayFall => Self::Fallen,
            other => other,
        }
    }
}

const IDLE: f64 = 2.0;

/// The sign of a row's opening, or `IDLE`.
fn code<'g>(family: &dyn Family, row: &Row<'g>) -> Expr<'g> {
    let (first, never) = (row.all_predictors()[0], row.constant(0.0));
    let (mut opposes_rise, mut opposes_fall) = (never, never);
    for margin in family.margins(row) {
        let multiple = margin.value.derivative(first);
        let is_closed = multiple.differs(0.0) & !margin.open;
        opposes_rise = opposes_rise | is_closed | multiple.lt(0.0);
        opposes_fall = opposes_fall | is_closed | multiple.gt(0.0);
    }
    let code = opposes_fall - opposes_rise;
    (family.informs(row, 0)).map_or(code, |informs| informs.select(code, IDLE))
}

impl Absorbed {
    /// Each row's state before any is at its limit.
    pub(super) fn first_states(&self) -> Vec<State> {
        let (sample, graph) = (self.likelihood.sample(), Graph::new());
        let weights = sample.weights();
        let family = &**self.likelihood.family();
        if weights.is_none() && code(family, &sample.row(&graph)).is_zero() {
            return vec![State::Held; sample.rows()];
        }
        let unweighted = sample.clone().with_weights(None);
        let function = RowFunction::of_outputs(&unweighted, Mode::Plain, Order::Value, |row, _| {
            (row.constant(0.0), vec![code(family, row)])
        });
        let mut states = vec![State::Held; sample.rows()];
        let point = self.origin();
        self.write_rows(&function, &point, &mut states, |walk, rows, states| {
            for ((state, code), row) in states.iter_mut().zip(&walk.output(0)[..]).zip(rows) {
                let code = match weights.is_some_and(|weights| weights[row] == 0.0) {
                    true => IDLE,
                    false => *code,
                };
                *state = [State::MayFall, State::Held, State::MayRise, State::Idle]
                    [((code + 1.0) as usize).min(3)];
            }
        });
        states
    }
}
