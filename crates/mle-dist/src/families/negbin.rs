use super::poisson::{self, is_count};
use super::series::Dispersion;
use crate::law::{self, Law};
use crate::{
    Boundary, Equation, Expr, Family, Manual, Margin, Point, Quantity, Ratio, Requirement, Row,
    Shape, SpecialCase, Start,
};

/// Overdispersed counts: mean `mu = exp(mean)` and variance `mu + alpha mu^2`.
#[derive(Clone, Copy, Debug)]
pub struct NegBin;

/// The negative binomial log-probability of `y`.
///
/// The textbook's `lgamma(y + 1/alpha) - lgamma(1/alpha)` cancels as alpha falls. With Stirling's
/// formula taken out on paper, what is left is a Poisson probability at a mean drawn towards `y`,
/// and three terms that vanish with alpha.
pub(super) fn log_probability<'g>(
    y: Expr<'g>,
    log_mean: Expr<'g>,
    log_dispersion: Expr<'g>,
) -> Expr<'g> {
    let (alpha, mean) = (Dispersion::from_log(log_dispersion), log_mean.exp());
    let shrink = 1.0 / (1.0 + alpha.value * mean);
    let pull = (1.0 + alpha.value * y) * shrink;
    // As one term, so that the two parts are never summed apart.
    let stirling = y.select(
        (alpha.inverse + y).stirling_error() - alpha.inverse.stirling_error(),
        0.0,
    );
    poisson::log_probability(y, log_mean + pull.ln()) + alpha.damping((y - mean) * shrink, pull)
        - 0.5 * (alpha.value * y).ln_1p()
        + stirling
}

pub(super) fn dispersion_equation(part: usize) -> Equation {
    let poisson = Boundary::below("alpha is 0, for the counts vary no more than Poisson ones");
    Equation::log_of("dispersion", part)
        .shown_as("alpha", f64::exp)
        .ending_at(poisson)
}

/// Whatever the mean, a zero becomes certain as the dispersion grows.
pub(super) fn dispersion_margin<'g>(y: Expr<'g>, log_dispersion: Expr<'g>) -> Margin<'g> {
    Margin::open_where(y.equals(0.0), log_dispersion)
}

impl Family for NegBin {
    fn name(&self) -> &str {
        "negbin"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "counts that vary more than a Poisson's",
            model: "y ~ NegativeBinomial with mean mu and variance mu + alpha mu^2; mu = exp(mean), alpha = exp(log_dispersion)",
            example: r#""priors ~ age + educ + alcohol" fixtures/recid.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![
            Equation::mean().with_ratio(Ratio::Rate),
            dispersion_equation(1),
        ]
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [log_mean, log_dispersion] = row.predictors();
        log_probability(row.response(), log_mean, log_dispersion)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        vec![is_count(row.response())]
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        vec![SpecialCase::of("poisson").at("log_dispersion", f64::NEG_INFINITY)]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        vec![
            poisson::margin(row),
            dispersion_margin(row.response(), row.all_predictors()[1]),
        ]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([log_mean], y) = (row.predictors(), row.response());
        let mean = log_mean.exp();
        vec![
            Start::Level(y, f64::ln),
            Start::Level(((y - mean).square() - y) / mean.square(), |alpha| {
                alpha.clamp(0.05, 5.0).ln()
            }),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [log_mean] = row.predictors();
        Some(log_mean.exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [log_mean, log_dispersion] = row.predictors();
        vec![Quantity::variance(
            log_mean.exp() + (log_dispersion + 2.0 * log_mean).exp(),
        )]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [mean, dispersion] = at.predictors().map(f64::exp);
        Some(Box::new(law::NegativeBinomial { mean, dispersion }))
    }
}
