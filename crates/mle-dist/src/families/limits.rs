//! A latent normal response with limits, as the censored, truncated and interval families share it.

use mle_expr::setting::{LEFT, RIGHT};

use crate::{Equation, Error, Expr, Point, Requirement, Role, Row, Shape, Start, law};

pub(super) fn equations() -> Vec<Equation> {
    vec![Equation::mean(), Equation::log_sigma()]
}

/// Least squares on `y`, and the spread that it leaves.
pub(super) fn least_squares<'g>(row: &Row<'g>, y: Expr<'g>) -> Vec<Start<'g>> {
    let [mean] = row.predictors();
    vec![
        Start::Regress(y),
        Start::Level((y - mean).square(), |variance| 0.5 * variance.ln()),
    ]
}

/// The distribution before any limit applies.
pub(super) fn latent(at: &Point<'_>) -> law::Normal {
    let [mean, log_sigma] = at.predictors();
    law::Normal {
        mean,
        sd: log_sigma.exp(),
    }
}

/// The lower and upper limits as numbers, infinite where there is none.
pub(super) fn at(at: &Point<'_>) -> [f64; 2] {
    [
        at.column(&Role::Left).unwrap_or(f64::NEG_INFINITY),
        at.column(&Role::Right).unwrap_or(f64::INFINITY),
    ]
}

pub(super) fn require_one(family: &str, shape: &Shape) -> Result<(), Error> {
    if shape.has(&Role::Left) || shape.has(&Role::Right) {
        return Ok(());
    }
    Err(Error::needs(
        family,
        format!("a limit: give {LEFT}, {RIGHT} or both, as a number or a column"),
    ))
}

/// The limits of one row. One that is given may still be infinite.
#[derive(Clone, Copy)]
pub(super) struct Limits<'g> {
    pub(super) left: Option<Expr<'g>>,
    pub(super) right: Option<Expr<'g>>,
}

impl<'g> Limits<'g> {
    pub(super) fn of(row: &Row<'g>) -> Self {
        Self {
            left: row.column(&Role::Left),
            right: row.column(&Role::Right),
        }
    }

    pub(super) fn in_order(self) -> Option<Requirement<'g>> {
        Some(Requirement::on(
            Role::Right,
            self.left?.lt(self.right?),
            "above {left}",
        ))
    }

    /// `y`, or the limit that it is past.
    pub(super) fn censor(self, y: Expr<'g>) -> Expr<'g> {
        let y = self.left.map_or(y, |left| y.max(left));
        self.right.map_or(y, |right| y.min(right))
    }

    /// The log-probability that a normal value lies between the limits.
    pub(super) fn log_inside(self, mean: Expr<'g>, log_sigma: Expr<'g>) -> Expr<'g> {
        let scale = (-log_sigma).exp();
        let within = |distance: Expr<'g>| {
            distance
                .equals(f64::INFINITY)
                .select(0.0, (distance * scale).log_pnorm())
        };
        match (self.left, self.right) {
            (Some(left), Some(right)) => Expr::log_pnorm_across(
                (left - mean) * scale,
                (right - mean) * scale,
                (right - left) * scale,
            ),
            (Some(left), None) => within(mean - left),
            (None, Some(right)) => within(right - mean),
            (None, None) => mean.graph().constant(0.0),
        }
    }

    /// The mean and variance of a normal value, given that it lies between the limits.
    ///
    /// They follow from the derivatives of [`log_inside`](Self::log_inside) by the mean, and so
    /// share its accuracy in the tails.
    pub(super) fn moments_inside(self, mean: Expr<'g>, log_sigma: Expr<'g>) -> [Expr<'g>; 2] {
        // The mean may be any expression, so an input that no row has stands in for it.
        const STAND_IN: usize = usize::MAX;
        let (centre, variance) = (mean.graph().input(STAND_IN), (2.0 * log_sigma).exp());
        let slope = self.log_inside(centre, log_sigma).derivative(centre);
        let mut moments = [
            centre + variance * slope,
            variance * (1.0 + variance * slope.derivative(centre)),
        ];
        // Far past a limit those sums cancel, and the distance from the limit is exponential.
        const FAR_SIGMAS: f64 = 1e4;
        for (limit, side) in [(self.left, 1.0), (self.right, -1.0)] {
            let Some(limit) = limit else { continue };
            let distance = side * (limit - centre);
            let excess = variance / distance;
            let mut is_far = distance.gt(FAR_SIGMAS * log_sigma.exp());
            if let (Some(left), Some(right)) = (self.left, self.right) {
                is_far = is_far * (right - left).gt(40.0 * excess);
            }
            moments = [
                is_far.select(limit + side * excess, moments[0]),
                is_far.select(excess.square(), moments[1]),
            ];
        }
        moments.map(|moment| moment.substitute(|input| (input == STAND_IN).then_some(mean)))
    }
}
