use super::limits::{self, Limits};
use crate::law::{self, Law};
use crate::{
    Equation, Error, Expr, Family, Manual, Point, Quantity, Requirement, Role, Row, Shape, Start,
};

/// A normal response in a sample that has only the rows between known limits.
#[derive(Clone, Copy, Debug)]
pub struct Truncated;

fn is_inside<'g>(row: &Row<'g>) -> Expr<'g> {
    let (Limits { left, right }, y, always) = (Limits::of(row), row.response(), row.constant(1.0));
    left.map_or(always, |left| y.gt(left)) & right.map_or(always, |right| y.lt(right))
}

/// From this many standard deviations past a limit, the series for the hazard is exact to rounding.
const FAR_SIGMAS: f64 = 30.0;

/// The log of the normal hazard far out. Unlike the exact form, its second derivative does not cancel.
fn log_far_hazard(gap: Expr<'_>) -> Expr<'_> {
    const SERIES: [f64; 7] = [1.0, -2.0, 10.0, -74.0, 706.0, -8162.0, 110_410.0];
    let (small, zero) = (1.0 / gap.square(), gap.graph().constant(0.0));
    let excess = SERIES.iter().rfold(zero, |sum, &term| (sum + term) * small);
    gap.ln() + excess.ln_1p()
}

/// Whether the mean is so far past a limit that the plain log-density is a small difference of two
/// large squares, and the same with that difference taken on paper. Both leave out `-log_sigma`.
fn far_past_a_limit<'g>(row: &Row<'g>) -> Option<(Expr<'g>, Expr<'g>)> {
    let ([mean, log_sigma], Limits { left, right }) = (row.predictors(), Limits::of(row));
    let (side, near) = match (left, right) {
        (Some(left), Some(right)) => {
            let is_below = mean.lt(left);
            (is_below.select(1.0, -1.0), is_below.select(left, right))
        }
        (Some(left), None) => (row.constant(1.0), left),
        (None, right) => (row.constant(-1.0), right?),
    };
    let scale = (-log_sigma).exp();
    let [gap, depth] = [near - mean, row.response() - near].map(|length| side * length * scale);
    let fall = |depth: Expr<'g>| depth * (gap + 0.5 * depth);
    let (near, is_far) = (log_far_hazard(gap), gap.gt(FAR_SIGMAS));
    let Some((left, right)) = left.zip(right) else {
        return Some((is_far, near - fall(depth)));
    };
    let width = (right - left) * scale;
    let log_beyond = near - log_far_hazard(gap + width) - fall(width);
    let log_share = width
        .equals(f64::INFINITY)
        .select(0.0, log_beyond.log1mexp());
    Some((
        is_far & (gap * width).gt(1e-3),
        near - fall(depth) - log_share,
    ))
}

impl Family for Truncated {
    fn name(&self) -> &str {
        "truncated"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a normal response, sampled only between known limits",
            model: "y ~ Normal(mean, sigma^2), given left < y < right; rows at or past a limit are dropped",
            example: r#""hours ~ educ + exper + kidslt6" fixtures/mroz.csv {left} 0"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Left, Role::Right]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        limits::require_one(self.name(), shape)
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        limits::equations()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [mean, log_sigma] = row.predictors();
        let z = (row.response() - mean) * (-log_sigma).exp();
        let plain = z.log_dnorm() - Limits::of(row).log_inside(mean, log_sigma);
        far_past_a_limit(row).map_or(plain, |(is_far, far)| is_far.select(far, plain)) - log_sigma
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let inside = Requirement::response(is_inside(row), "strictly between the limits");
        Limits::of(row)
            .in_order()
            .into_iter()
            .chain([inside])
            .collect()
    }

    fn observable<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        // A row whose limits are in the wrong order stays, to be refused by its line.
        let in_order = Limits::of(row).in_order();
        Some(in_order.map_or(is_inside(row), |in_order| is_inside(row) | !in_order.holds))
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        limits::least_squares(row, row.response())
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean, log_sigma] = row.predictors();
        Some(Limits::of(row).moments_inside(mean, log_sigma)[0])
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let ([mean, log_sigma], limits) = (row.predictors(), Limits::of(row));
        vec![
            Quantity::new("latent", "mean before truncation", mean),
            Quantity::new(
                "inside",
                "probability of lying between the limits",
                limits.log_inside(mean, log_sigma).exp(),
            ),
            Quantity::variance(limits.moments_inside(mean, log_sigma)[1]),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [left, right] = limits::at(at);
        Some(Box::new(law::Truncated {
            latent: limits::latent(at),
            left,
            right,
        }))
    }
}
