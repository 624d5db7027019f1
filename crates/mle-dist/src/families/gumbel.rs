use std::f64::consts::{EULER_GAMMA, PI};

use crate::law::Law;
use crate::{Equation, Expr, Family, Manual, Point, Quantity, Regressors, Row, Shape, Start};

/// Maxima, such as yearly floods: `P(Y <= y) = exp(-exp(-(y - location) / sigma))`.
#[derive(Clone, Copy, Debug)]
pub struct Gumbel;

/// The variance of a Gumbel variable whose sigma is one.
const UNIT_VARIANCE: f64 = PI * PI / 6.0;

impl Family for Gumbel {
    fn name(&self) -> &str {
        "gumbel"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "maxima, or other responses with a long right tail",
            model: "P(Y <= y) = exp(-exp(-(y - location) / sigma)); the mean is location + 0.5772 sigma",
            example: r#""faminc ~ educ + huseduc + city" fixtures/mroz.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![
            Equation::new("location", Regressors::Part(0)),
            Equation::log_sigma(),
        ]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [location, log_sigma] = row.predictors();
        let z = (row.response() - location) * (-log_sigma).exp();
        -log_sigma - z - (-z).exp()
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([location], y) = (row.predictors(), row.response());
        vec![
            Start::Regress(y),
            Start::Level((y - location).square(), |variance| 0.5 * variance.ln()),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [location, log_sigma] = row.predictors();
        Some(location + EULER_GAMMA * log_sigma.exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [_, log_sigma] = row.predictors();
        vec![Quantity::variance(UNIT_VARIANCE * (2.0 * log_sigma).exp())]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [location, log_sigma] = at.predictors();
        Some(Box::new(GumbelLaw {
            location,
            sigma: log_sigma.exp(),
        }))
    }
}

struct GumbelLaw {
    location: f64,
    sigma: f64,
}

impl Law for GumbelLaw {
    fn cdf(&self, y: f64) -> f64 {
        (-((self.location - y) / self.sigma).exp()).exp()
    }

    fn quantile(&self, p: f64) -> f64 {
        self.location - self.sigma * (-p.ln()).ln()
    }
}
