use crate::law::{self, Law};
use crate::{Equation, Expr, Family, LN_2PI, Manual, Point, Quantity, Row, Shape, Start};

/// Linear regression, with an equation for the variance: `y ~ N(mean, exp(log_variance))`.
#[derive(Clone, Copy, Debug)]
pub struct Normal;

impl Family for Normal {
    fn name(&self) -> &str {
        "normal"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "linear regression, with an equation for the variance",
            model: "y ~ Normal(mean, variance), variance = exp(log_variance)",
            example: r#""lwage ~ educ + exper | educ" fixtures/mroz.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![
            Equation::mean(),
            Equation::log_of("variance", 1)
                .shown_as("sigma", |x| (0.5 * x).exp())
                .as_spread(0.5),
        ]
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [mean, log_variance] = row.predictors();
        -0.5 * (LN_2PI + log_variance + (row.response() - mean).square() * (-log_variance).exp())
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([mean], y) = (row.predictors(), row.response());
        vec![
            Start::Regress(y),
            Start::Level((y - mean).square(), f64::ln),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean] = row.predictors();
        Some(mean)
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean, log_variance] = row.predictors();
        vec![
            Quantity::variance(log_variance.exp()),
            Quantity::median(mean),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [mean, log_variance] = at.predictors();
        Some(Box::new(law::Normal {
            mean,
            sd: (0.5 * log_variance).exp(),
        }))
    }
}
