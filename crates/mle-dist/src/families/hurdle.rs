//! Counts in two parts: positive with probability `plogis(positive)`, and then a count without its zero.

use super::count::{self, Count, Positive};
use super::poisson::is_count;
use crate::law::{self, Law};
use crate::{
    Equation, Expr, Family, Manual, Margin, Point, Quantity, Requirement, Row, Shape, SpecialCase,
    Start,
};

/// A hurdle model, whose count is negative binomial if `DISPERSED` and otherwise Poisson.
#[derive(Clone, Copy, Debug)]
pub struct Hurdle<const DISPERSED: bool>;

/// A logit for any count at all, and a Poisson for the positive ones.
#[allow(
    non_upper_case_globals,
    reason = "it is used like the other families' unit structs"
)]
pub const HurdlePoisson: Hurdle<false> = Hurdle;

/// A logit for any count at all, and a negative binomial for the positive ones.
#[allow(
    non_upper_case_globals,
    reason = "it is used like the other families' unit structs"
)]
pub const HurdleNegBin: Hurdle<true> = Hurdle;

fn positive_part<'g>(row: &Row<'g>) -> Positive<'g> {
    Count::of(row.all_predictors()).positive()
}

impl<const DISPERSED: bool> Family for Hurdle<DISPERSED> {
    fn name(&self) -> &str {
        if DISPERSED {
            "hurdle-negbin"
        } else {
            "hurdle-poisson"
        }
    }

    fn manual(&self) -> Manual {
        if DISPERSED {
            Manual {
                summary: "a logit for any count, and a negative binomial for how many",
                model: "P(y > 0) = plogis(positive); a positive y is NegativeBinomial with mean exp(mean) and alpha = exp(log_dispersion), without its zero",
                example: r#""priors ~ age + educ + alcohol | age + educ" fixtures/recid.csv"#,
            }
        } else {
            Manual {
                summary: "a logit for any count, and a Poisson for how many",
                model: "P(y > 0) = plogis(positive); a positive y is Poisson(exp(mean)) without its zero",
                example: r#""priors ~ age + educ + alcohol | age + educ" fixtures/recid.csv"#,
            }
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        count::equations("positive", DISPERSED)
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([_, positive], y) = (row.predictors(), row.response());
        let how_many = positive_part(row).log_probability(y);
        y.select(positive, -positive).log_plogis() + y.select(how_many, 0.0)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        vec![is_count(row.response())]
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        (predictor != 1).then(|| row.response().gt(0.0))
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        let poisson = SpecialCase::of("hurdle-poisson").at("log_dispersion", f64::NEG_INFINITY);
        DISPERSED.then_some(poisson).into_iter().collect()
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([log_mean, positive], y) = (row.predictors(), row.response());
        // As its mean vanishes, a count without its zero is surely 1.
        vec![
            Margin::open_where(y.equals(1.0), y.select(-log_mean, 0.0)),
            Margin::binary(y, positive),
        ]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let y = row.response();
        vec![
            Positive::start(y),
            Start::Level(y.gt(0.0), law::qlogis),
            Start::At(-0.5),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [_, positive] = row.predictors();
        Some(positive.plogis() * positive_part(row).mean())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let ([log_mean, positive], count) = (row.predictors(), positive_part(row));
        vec![
            Quantity::new("latent", "mean of the count with its zero", log_mean.exp()),
            Quantity::new(
                "nonzero",
                "probability of a positive count",
                positive.plogis(),
            ),
            Quantity::new(
                "conditional",
                "mean given that the count is positive",
                count.mean(),
            ),
            Quantity::variance(count.variance(positive.plogis())),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let ([_, positive], count) = (at.predictors(), Count::of(at.all_predictors));
        Some(Box::new(law::Hurdle {
            positive: law::plogis(positive),
            count: count.law_of_positive(),
        }))
    }
}
