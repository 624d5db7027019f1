use mle_expr::setting::UPPER;
use rand::Rng;

use super::limits::{self, Limits};
use crate::law::Law;
use crate::{
    Equation, Error, Expr, Family, Manual, Margin, Observation, Point, Quantity, Requirement, Role,
    Row, Shape, Start,
};

/// A normal value that is known only to lie between the response and an [upper](Role::Upper) bound.
/// A bound that is NaN is open, and equal bounds give the value exactly.
#[derive(Clone, Copy, Debug)]
pub struct Interval;

/// The bounds, infinite where they are open.
fn bounds<'g>(row: &Row<'g>) -> [Expr<'g>; 2] {
    let (lower, upper) = (
        row.response(),
        row.column(&Role::Upper).unwrap_or(row.response()),
    );
    [
        lower.is_nan().select(f64::NEG_INFINITY, lower),
        upper.is_nan().select(f64::INFINITY, upper),
    ]
}

impl Family for Interval {
    fn name(&self) -> &str {
        "interval"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a normal response known only to lie in a bracket",
            model: "y* ~ Normal(mean, sigma^2) lies from the response up to {upper}; a missing bound is open, and equal bounds are exact",
            example: r#""low ~ educ + huseduc + city" fixtures/brackets.csv {upper} high"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Upper]
    }

    fn bounds(&self) -> Option<[Role; 2]> {
        Some([Role::Response, Role::Upper])
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        // Rows for prediction have neither bound.
        if shape.has(&Role::Upper) || !shape.has(&Role::Response) {
            return Ok(());
        }
        Err(Error::needs(
            self.name(),
            format!("the upper bounds: give their column with {UPPER}"),
        ))
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        limits::equations()
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([mean, log_sigma], [lower, upper]) = (row.predictors(), bounds(row));
        let exact = ((lower - mean) * (-log_sigma).exp()).log_dnorm() - log_sigma;
        let bracket = Limits {
            left: Some(lower),
            right: Some(upper),
        };
        lower
            .equals(upper)
            .select(exact, bracket.log_inside(mean, log_sigma))
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let [lower, upper] = bounds(row);
        vec![
            Requirement::response(
                lower.lt(f64::INFINITY),
                "a lower bound: a number, or missing if there is none",
            ),
            Requirement::on(
                Role::Upper,
                lower.le(upper) & upper.gt(f64::NEG_INFINITY),
                "at least the lower bound, which is the response",
            ),
        ]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([mean], [lower, upper]) = (row.predictors(), bounds(row));
        let (no_lower, no_upper) = (lower.equals(f64::NEG_INFINITY), upper.equals(f64::INFINITY));
        let inside = no_lower.select(no_upper.select(0.0, upper - mean), mean - lower);
        vec![Margin::open_where(no_lower | no_upper, inside)]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([mean], [lower, upper]) = (row.predictors(), bounds(row));
        let (no_lower, no_upper) = (lower.equals(f64::NEG_INFINITY), upper.equals(f64::INFINITY));
        let low = no_lower.select(no_upper.select(mean, upper), lower);
        let high = no_upper.select(low, upper);
        let middle = 0.5 * (low + high);
        vec![
            Start::Regress(middle),
            Start::Level(
                (middle - mean).square() + (high - low).square() / 12.0,
                |variance| 0.5 * variance.ln(),
            ),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean] = row.predictors();
        Some(mean)
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean, log_sigma] = row.predictors();
        vec![
            Quantity::variance((2.0 * log_sigma).exp()),
            Quantity::median(mean),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Some(Box::new(limits::latent(at)))
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        let exact = limits::latent(at).draw(rng);
        Some(Observation::with(exact, Role::Upper, exact))
    }

    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        let reached = |bound: f64, open| {
            if bound.is_nan() {
                open
            } else {
                limits::latent(at).cdf(bound)
            }
        };
        Some([
            reached(at.column(&Role::Response)?, 0.0),
            reached(at.column(&Role::Upper)?, 1.0),
        ])
    }

    fn possibilities(&self, _: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        None
    }
}
