use rand::Rng;

use super::lifetime;
use crate::law::{self, Law};
use crate::{
    Equation, Expr, Family, Manual, Margin, Observation, Point, Quantity, Ratio, Regressors,
    Requirement, Role, Row, Shape, SpecialCase, Start,
};

/// Durations with the hazard `exp(mean + shape t)`. Under a negative shape some never end.
#[derive(Clone, Copy, Debug)]
pub struct Gompertz;

/// The integral of the hazard over a `length` of time that begins at `from`.
fn cumulative_hazard<'g>(row: &Row<'g>, from: Expr<'g>, length: Expr<'g>) -> Expr<'g> {
    let [log_hazard, shape] = row.predictors();
    let x = shape * length;
    // `expm1(x) / x`, by its series where the derivatives of that would cancel.
    let series = (2..14).rfold(row.constant(1.0), |sum, n| 1.0 + x * sum / f64::from(n));
    let growth = x.abs().lt(0.2).select(series, x.exp_m1() / x);
    (log_hazard + shape * from).exp() * length * growth
}

fn entry<'g>(row: &Row<'g>) -> Expr<'g> {
    row.column(&Role::Entry).unwrap_or(row.constant(0.0))
}

impl Family for Gompertz {
    fn name(&self) -> &str {
        "gompertz"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "durations whose hazard changes exponentially, as adult mortality does",
            model: "the hazard at time t is exp(mean + shape t); if shape < 0, some rows never fail",
            example: r#""stop ~ treated + age" fixtures/spells.csv {event} failed {entry} start"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        lifetime::roles()
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![
            Equation::mean().with_ratio(Ratio::Hazard),
            Equation::new("shape", Regressors::Part(1)),
        ]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([log_hazard, shape], time, entry) = (row.predictors(), row.response(), entry(row));
        let at_failure = lifetime::event(row).select(log_hazard + shape * time, 0.0);
        at_failure - cumulative_hazard(row, entry, time - entry)
    }

    fn log_survival<'g>(&self, row: &Row<'g>, time: Expr<'g>) -> Option<Expr<'g>> {
        Some(-cumulative_hazard(row, row.constant(0.0), time))
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        lifetime::support(row)
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        let constant = SpecialCase::of("exponential").at("shape", 0.0);
        vec![constant.scaled("mean", -1.0, "mean")]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([log_hazard], censored) = (row.predictors(), !lifetime::event(row));
        vec![Margin::open_where(
            censored,
            -log_hazard - row.response().ln(),
        )]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let totals = [lifetime::event(row), row.response() - entry(row)];
        vec![Start::Given(totals, |_, [failures, exposure]| {
            Start::At((failures / exposure).ln())
        })]
    }

    /// The integral of the survival curve, by the trapezoid rule in the log of the cumulative hazard.
    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        const STEP: f64 = 0.3;
        let [log_hazard, shape] = row.predictors();
        let terms = (-85..=13).map(|node| {
            let total = (STEP * f64::from(node)).exp();
            STEP * total * (-total).exp() * time_to(row, total)
        });
        let mean = row.graph().sum(terms);
        Some((shape.ge(0.0) & log_hazard.gt(-700.0)).select(mean, f64::NAN))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [log_hazard, shape] = row.predictors();
        let never = shape.lt(0.0).select((log_hazard.exp() / shape).exp(), 0.0);
        vec![
            Quantity::median(time_to(row, std::f64::consts::LN_2)),
            Quantity::new("never", "probability of never failing", never),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [log_hazard, shape] = at.predictors();
        let hazard = log_hazard.exp();
        Some(Box::new(law::Gompertz { hazard, shape }))
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        Some(lifetime::draw(&*self.law(at)?, at, rng))
    }

    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        lifetime::probability_range(&*self.law(at)?, at)
    }

    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        let all_fail = at.all_predictors[1] >= 0.0;
        lifetime::possibilities(&*self.law(at).filter(|_| all_fail)?, at)
    }
}

/// The time at which the cumulative hazard reaches a `total`; NaN if it never does.
fn time_to<'g>(row: &Row<'g>, total: f64) -> Expr<'g> {
    let [log_hazard, shape] = row.predictors();
    let if_constant = total * (-log_hazard).exp();
    let x = shape * if_constant;
    let series = 1.0 - x * (0.5 - x * (1.0 / 3.0 - x * 0.25));
    if_constant * x.abs().lt(1e-4).select(series, x.ln_1p() / x)
}
