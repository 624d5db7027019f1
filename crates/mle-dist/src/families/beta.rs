use mle_expr::density::{Positive, gamma_kernel, gamma_peak};

use crate::law::{self, Law};
use crate::{
    Equation, Expr, Family, Manual, Observation, Point, Quantity, Requirement, Row, Shape, Start,
};

/// Shares between 0 and 1: `y ~ Beta(mu phi, (1 - mu) phi)`, where `mu = plogis(mean)` and
/// `phi = exp(log_precision)`.
#[derive(Clone, Copy, Debug)]
pub struct Beta;

pub(super) fn law_at(logit: f64, log_precision: f64) -> law::Beta {
    let [a, b] = [logit, -logit].map(|logit| law::plogis(logit) * log_precision.exp());
    law::Beta { a, b }
}

impl Family for Beta {
    fn name(&self) -> &str {
        "beta"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "shares strictly between 0 and 1",
            model: "y ~ Beta(mu phi, (1 - mu) phi); mu = plogis(mean), phi = exp(log_precision)",
            example: r#""mtr ~ log(faminc) + kidsge6 | log(faminc)" fixtures/mroz.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![
            Equation::mean(),
            Equation::log_of("precision", 1).as_spread(-0.5),
        ]
    }

    /// The share and its complement are independent gammas, given that their sum is one.
    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([mean, log_precision], y) = (row.predictors(), row.response());
        let (log_y, log_rest) = (y.ln(), (-y).ln_1p());
        let part = |log_value: Expr<'g>, log_share: Expr<'g>| {
            gamma_kernel(
                log_value - log_share,
                Positive::exp(log_precision + log_share),
            )
        };
        part(log_y, mean.log_plogis()) + part(log_rest, (-mean).log_plogis())
            - gamma_peak(Positive::exp(log_precision))
            - (log_y + log_rest)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let y = row.response();
        vec![Requirement::response(
            y.gt(0.0) & y.lt(1.0),
            "above 0 and below 1; for a share of known trials use `betabinomial`",
        )]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([mean], y) = (row.predictors(), row.response());
        // A share next to 0 or 1 has a wild logit, which would dominate least squares.
        let logit = (y / (1.0 - y)).ln().max(-12.0).min(12.0);
        let relative_variance = (y - mean.plogis()).square() / (mean.plogis() * (-mean).plogis());
        vec![
            Start::Regress(logit),
            Start::Level(relative_variance, |share| {
                (share.recip() - 1.0).max(1.0).ln()
            }),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean] = row.predictors();
        Some(mean.plogis())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean, log_precision] = row.predictors();
        vec![Quantity::variance(
            mean.plogis() * (-mean).plogis() * (-log_precision).plogis(),
        )]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [mean, log_precision] = at.predictors();
        Some(Box::new(law_at(mean, log_precision)))
    }

    /// There are none where a small second shape puts real probability closer to 1 than any number
    /// can be, since a sum over numbers would then be wrong.
    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        let law = self
            .law(at)
            .filter(|law| law.cdf(1.0_f64.next_down()) > 1.0 - 1e-6)?;
        Some(Observation::weighted(law.nodes()))
    }
}
