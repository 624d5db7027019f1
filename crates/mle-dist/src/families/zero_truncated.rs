//! Counts that are seen only when they are above zero.
#![allow(
    non_upper_case_globals,
    reason = "the constants are used like the other families' unit structs"
)]

use super::count::{Count, Positive};
use super::{NegBin, Poisson};
use crate::law::{self, Law};
use crate::{
    Equation, Expr, Family, Manual, Margin, Point, Quantity, Requirement, Row, Shape, SpecialCase,
    Start,
};

/// A count without its zero, which is negative binomial if `DISPERSED` and otherwise Poisson.
#[derive(Clone, Copy, Debug)]
pub struct ZeroTruncated<const DISPERSED: bool>;

/// The Poisson without its zero.
pub const TruncatedPoisson: ZeroTruncated<false> = ZeroTruncated;

/// The negative binomial without its zero.
pub const TruncatedNegBin: ZeroTruncated<true> = ZeroTruncated;

fn count<T: Copy>(predictors: &[T]) -> Count<T> {
    Count {
        log_mean: predictors[0],
        log_dispersion: predictors.get(1).copied(),
    }
}

fn positive<'g>(row: &Row<'g>) -> Positive<'g> {
    count(row.all_predictors()).positive()
}

impl<const DISPERSED: bool> Family for ZeroTruncated<DISPERSED> {
    fn name(&self) -> &str {
        if DISPERSED {
            "truncated-negbin"
        } else {
            "truncated-poisson"
        }
    }

    fn manual(&self) -> Manual {
        if DISPERSED {
            Manual {
                summary: "negative binomial counts that are seen only above zero",
                model: "y is NegativeBinomial with mean exp(mean) and alpha = exp(log_dispersion), given y > 0",
                example: r#""priors ~ age + educ + alcohol" fixtures/recid.csv {where} "priors > 0""#,
            }
        } else {
            Manual {
                summary: "Poisson counts that are seen only above zero",
                model: "y ~ Poisson(exp(mean)), given y > 0",
                example: r#""kidsge6 ~ age + I(age^2) + educ" fixtures/mroz.csv {where} "kidsge6 > 0""#,
            }
        }
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        if DISPERSED {
            NegBin.equations(shape)
        } else {
            Poisson.equations(shape)
        }
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let y = row.response();
        positive(row).log_probability(y) + y.select(0.0, f64::NEG_INFINITY)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let y = row.response();
        vec![Requirement::response(
            y.ge(1.0) & y.is_whole(),
            "a count above zero: 1, 2, 3, ...; a hurdle model takes the zeros too, and {where} leaves them out",
        )]
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        let poisson = SpecialCase::of("truncated-poisson").at("log_dispersion", f64::NEG_INFINITY);
        DISPERSED.then_some(poisson).into_iter().collect()
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let [log_mean] = row.predictors();
        vec![Margin::open_where(row.response().equals(1.0), -log_mean)]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        vec![Positive::start(row.response()), Start::At(-0.5)]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(positive(row).mean())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let (whole, positive) = (count(row.all_predictors()), positive(row));
        vec![
            Quantity::new(
                "latent",
                "mean of the count with its zero",
                whole.log_mean.exp(),
            ),
            Quantity::new(
                "nonzero",
                "probability that the count with its zero is positive",
                -whole.log_zero().exp_m1(),
            ),
            Quantity::variance(positive.variance(row.constant(1.0))),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Some(Box::new(law::Hurdle {
            positive: 1.0,
            count: count(at.all_predictors).law_of_positive(),
        }))
    }
}
