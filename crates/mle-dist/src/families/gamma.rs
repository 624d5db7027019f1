use mle_expr::density::{Positive, gamma_kernel};

use crate::law::{self, Law};
use crate::{
    Equation, Expr, Family, Manual, Point, Quantity, Ratio, Requirement, Row, Shape, SpecialCase,
    Start,
};

/// Positive amounts whose spread is in proportion to their mean `mu = exp(mean)`. The variance is
/// `mu^2 / exp(log_shape)`.
#[derive(Clone, Copy, Debug)]
pub struct Gamma;

impl Family for Gamma {
    fn name(&self) -> &str {
        "gamma"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "positive amounts whose spread grows with their mean",
            model: "y ~ Gamma with mean mu and variance mu^2 / shape; mu = exp(mean), shape = exp(log_shape)",
            example: r#""faminc ~ educ + huseduc + city" fixtures/mroz.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![
            Equation::mean().with_ratio(Ratio::Mean),
            Equation::log_of("shape", 1).as_spread(-0.5),
        ]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([log_mean, log_shape], log_y) = (row.predictors(), row.response().ln());
        gamma_kernel(log_y - log_mean, Positive::exp(log_shape)) - log_y
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        vec![Requirement::response(
            row.response().gt(0.0),
            "above zero; leave the row out with {where}, or model the zeros with `tobit`",
        )]
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        vec![SpecialCase::of("exponential").at("log_shape", 0.0)]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([log_mean], y) = (row.predictors(), row.response());
        let log_ratio = y.ln() - log_mean;
        vec![
            Start::Level(y, f64::ln),
            // The first two terms of the shape's own equation, ln(shape) - digamma(shape) = gap.
            Start::Level(log_ratio.exp_m1() - log_ratio, |gap| {
                ((1.0 + (1.0 + 4.0 * gap / 3.0).sqrt()) / (4.0 * gap)).ln()
            }),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [log_mean] = row.predictors();
        Some(log_mean.exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [log_mean, log_shape] = row.predictors();
        vec![Quantity::variance((2.0 * log_mean - log_shape).exp())]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [mean, shape] = at.predictors().map(f64::exp);
        Some(Box::new(law::Gamma { mean, shape }))
    }
}
