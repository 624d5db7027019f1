//! Counts with extra zeros: a structural zero with probability `plogis(zero)`, otherwise a count.

use super::count::{self, Count};
use super::poisson::is_count;
use super::series::Dispersion;
use crate::law::{self, Law};
use crate::{
    Boundary, Equation, Expr, Family, Manual, Margin, Point, Quantity, Requirement, Row, Shape,
    SpecialCase, Start,
};

/// A zero-inflated count, which is negative binomial if `DISPERSED` and otherwise Poisson.
#[derive(Clone, Copy, Debug)]
pub struct ZeroInflated<const DISPERSED: bool>;

/// The zero-inflated Poisson.
#[allow(
    non_upper_case_globals,
    reason = "it is used like the other families' unit structs"
)]
pub const Zip: ZeroInflated<false> = ZeroInflated;

/// The zero-inflated negative binomial.
#[allow(
    non_upper_case_globals,
    reason = "it is used like the other families' unit structs"
)]
pub const Zinb: ZeroInflated<true> = ZeroInflated;

/// The largest log-mean that is used as it is. The mean can still be squared.
const MOST_LOG_MEAN: f64 = 300.0;

impl<const DISPERSED: bool> Family for ZeroInflated<DISPERSED> {
    fn name(&self) -> &str {
        if DISPERSED { "zinb" } else { "zip" }
    }

    fn manual(&self) -> Manual {
        if DISPERSED {
            Manual {
                summary: "negative binomial counts with extra zeros",
                model: "y = 0 with probability plogis(zero), otherwise NegativeBinomial with mean exp(mean) and alpha = exp(log_dispersion)",
                example: r#""priors ~ age + educ + alcohol | age" fixtures/recid.csv"#,
            }
        } else {
            Manual {
                summary: "Poisson counts with extra zeros",
                model: "y = 0 with probability plogis(zero), otherwise Poisson(exp(mean))",
                example: r#""priors ~ age + educ + alcohol | age" fixtures/recid.csv"#,
            }
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        let mut equations = count::equations("zero", DISPERSED);
        let uninflated = Boundary::below("there are no more zeros than the count itself gives");
        equations[1] = equations[1]
            .clone()
            .ending_at(uninflated)
            .looking_from(&[-4.0, -1.0, 1.0]);
        equations
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([log_mean, zero], y) = (row.predictors(), row.response());
        // A zero stays possible however large the mean is, so the mean must not overflow. That
        // far out, a negative binomial's log-probability falls in a straight line.
        let count = Count {
            log_mean: log_mean.min(MOST_LOG_MEAN),
            ..Count::of(row.all_predictors())
        };
        let slope = count
            .log_dispersion
            .map_or(row.constant(1.0), |log| Dispersion::from_log(log).inverse);
        let counted =
            (-zero).log_plogis() + count.log_probability(y) - slope * (log_mean - count.log_mean);
        y.select(counted, zero.log_plogis().logsumexp(counted))
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        vec![is_count(row.response())]
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        let uninflated = |family| SpecialCase::of(family).at("zero", f64::NEG_INFINITY);
        if !DISPERSED {
            return vec![uninflated("poisson")];
        }
        let undispersed = |case: SpecialCase| case.at("log_dispersion", f64::NEG_INFINITY);
        vec![
            uninflated("negbin"),
            undispersed(SpecialCase::of("zip")),
            undispersed(uninflated("poisson")),
        ]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([_, zero], y) = (row.predictors(), row.response());
        let dispersion = Count::of(row.all_predictors()).log_dispersion;
        [
            super::poisson::margin(row),
            Margin::binary(y.equals(0.0), zero),
        ]
        .into_iter()
        .chain(dispersion.map(|log| super::negbin::dispersion_margin(y, log)))
        .collect()
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let y = row.response();
        // Half of the zeros are taken to be structural, so neither part begins with none.
        vec![
            Start::Level(y, |mean| (1.3 * mean).ln()),
            Start::Level(y.equals(0.0), |zeros| law::qlogis((0.5 * zeros).max(0.01))),
            Start::At(-0.5),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [log_mean, zero] = row.predictors();
        Some((-zero).plogis() * log_mean.exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let ([log_mean, zero], count) = (row.predictors(), Count::of(row.all_predictors()));
        let (latent, structural, counted) = (log_mean.exp(), zero.plogis(), (-zero).plogis());
        vec![
            Quantity::new(
                "latent",
                "mean of the count, structural zeros aside",
                latent,
            ),
            Quantity::new("structural", "probability of a structural zero", structural),
            Quantity::new(
                "nonzero",
                "probability of a positive count",
                -counted * count.log_zero().exp_m1(),
            ),
            Quantity::variance(counted * latent * (count.spread() + structural * latent)),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [_, zero] = at.predictors();
        Some(Box::new(law::ZeroInflated {
            zero: law::plogis(zero),
            count: Count::of(at.all_predictors).law(),
        }))
    }
}
