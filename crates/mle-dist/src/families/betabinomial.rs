use mle_expr::setting::TRIALS;

use super::binary::successes_in_trials;
use super::negbin;
use crate::law::{self, Law};
use crate::{
    Boundary, Equation, Error, Expr, Family, Manual, Margin, Point, Quantity, Ratio, Requirement,
    Role, Row, Shape, SpecialCase, Start,
};

/// Overdispersed successes in trials: binomial, with a probability drawn from
/// `Beta(mu phi, (1 - mu) phi)`, where `mu = plogis(mean)` and `phi = exp(log_precision)`.
#[derive(Clone, Copy, Debug)]
pub struct BetaBinomial;

// Past these bounds the distribution has reached its limit, and the shapes would soon overflow.
const FARTHEST_LOGIT: f64 = 200.0;
const LEAST_LOG_PRECISION: f64 = -60.0;
const MOST_LOG_PRECISION: f64 = 90.0;

fn trials<'g>(row: &Row<'g>) -> Expr<'g> {
    row.column(&Role::Trials).unwrap_or(row.constant(1.0))
}

impl Family for BetaBinomial {
    fn name(&self) -> &str {
        "betabinomial"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "successes in trials that vary more than a binomial's",
            model: "y ~ Binomial(trials, p), p ~ Beta(mu phi, (1 - mu) phi); mu = plogis(mean), phi = exp(log_precision)",
            example: r#""exper ~ educ + kidslt6" fixtures/mroz.csv {trials} age"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Trials]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        if shape.has(&Role::Trials) {
            return Ok(());
        }
        Err(Error::needs(
            self.name(),
            format!("the number of trials: give {TRIALS}"),
        ))
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        let binomial = Boundary::above("the counts vary no more than binomial ones");
        vec![
            Equation::mean().with_ratio(Ratio::Odds),
            Equation::log_of("precision", 1).ending_at(binomial),
        ]
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    /// The successes and failures are independent negative binomials, given their sum. That form
    /// has no difference of `lgamma`s, and becomes the binomial as the precision grows.
    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([mean, log_precision], y, trials) = (row.predictors(), row.response(), trials(row));
        let logit = mean.max(-FARTHEST_LOGIT).min(FARTHEST_LOGIT);
        let log_size = log_precision
            .max(LEAST_LOG_PRECISION)
            .min(MOST_LOG_PRECISION);
        let part = |count, log_share: Expr<'g>| {
            negbin::log_probability(count, trials.ln() + log_share, -(log_size + log_share))
        };
        // Beyond the bounds, an outcome that needs a vanishing shape is in proportion to it.
        let (some, not_all) = (y.gt(0.0), y.lt(trials));
        let beyond = some * (mean + FARTHEST_LOGIT).min(0.0)
            + not_all * (FARTHEST_LOGIT - mean).min(0.0)
            + some * not_all * (log_precision - LEAST_LOG_PRECISION).min(0.0);
        part(y, logit.log_plogis()) + part(trials - y, (-logit).log_plogis())
            - part(trials, row.constant(0.0))
            + beyond
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        successes_in_trials(row.response(), trials(row))
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        vec![SpecialCase::of("logit").at("log_precision", f64::INFINITY)]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        vec![super::binary::margin(
            row.response(),
            trials(row),
            row.all_predictors()[0],
        )]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        vec![
            Start::Level(row.response() / trials(row), law::qlogis),
            Start::At(1.5),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean] = row.predictors();
        Some(mean.plogis())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let ([mean, log_precision], trials) = (row.predictors(), trials(row));
        let (count, correlation) = (trials * mean.plogis(), (-log_precision).plogis());
        vec![
            Quantity::new("count", "expected number of successes", count),
            Quantity::new(
                "correlation",
                "correlation between two trials of one row",
                correlation,
            ),
            Quantity::variance(count * (-mean).plogis() * (1.0 + (trials - 1.0) * correlation)),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [mean, log_precision] = at.predictors();
        Some(Box::new(law::BetaBinomial {
            trials: at.column(&Role::Trials)?,
            probability: super::beta::law_at(
                mean.clamp(-FARTHEST_LOGIT, FARTHEST_LOGIT),
                log_precision.clamp(LEAST_LOG_PRECISION, MOST_LOG_PRECISION),
            ),
        }))
    }
}
