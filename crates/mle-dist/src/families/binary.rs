//! Binary and binomial responses: `P(success) = F(mean / exp(log_scale))`, for three choices of F.

use crate::law::{self, Law, pnorm, qnorm};
use crate::{
    Equation, Expr, Family, Manual, Margin, Point, Quantity, Ratio, Regressors, Requirement,
    ResponseKind, Role, Row, Shape, Start,
};

/// Binary or binomial responses with the logistic link.
#[derive(Clone, Copy, Debug)]
pub struct Logit;

/// Binary or binomial responses with the normal link.
#[derive(Clone, Copy, Debug)]
pub struct Probit;

/// Binary or binomial responses with the complementary log-log link.
#[derive(Clone, Copy, Debug)]
pub struct Cloglog;

/// The distribution function that turns an index into a probability.
pub(super) trait Link: Send + Sync {
    const NAME: &str;
    const MANUAL: Manual;
    const RATIO: Option<Ratio> = None;

    /// The log-probability of a success where `success` is true, and of a failure elsewhere.
    fn log_probability<'g>(success: Expr<'g>, index: Expr<'g>) -> Expr<'g>;
    fn probability(index: Expr<'_>) -> Expr<'_>;
    fn cdf(index: f64) -> f64;
    fn inverse(probability: f64) -> f64;
}

impl Link for Logit {
    const NAME: &str = "logit";
    const RATIO: Option<Ratio> = Some(Ratio::Odds);
    const MANUAL: Manual = Manual {
        summary: "binary or binomial outcomes, logistic link",
        model: "P(y = 1) = plogis(mean / exp(log_scale))",
        example: r#""inlf ~ educ + exper + kidslt6" fixtures/mroz.csv"#,
    };

    fn log_probability<'g>(success: Expr<'g>, index: Expr<'g>) -> Expr<'g> {
        success.select(index, -index).log_plogis()
    }

    fn probability(index: Expr<'_>) -> Expr<'_> {
        index.plogis()
    }

    fn cdf(index: f64) -> f64 {
        law::plogis(index)
    }

    fn inverse(probability: f64) -> f64 {
        law::qlogis(probability)
    }
}

impl Link for Probit {
    const NAME: &str = "probit";
    const MANUAL: Manual = Manual {
        summary: "binary or binomial outcomes, normal link",
        model: "P(y = 1) = pnorm(mean / exp(log_scale))",
        example: r#""inlf ~ educ + exper + kidslt6 | exper" fixtures/mroz.csv"#,
    };

    fn log_probability<'g>(success: Expr<'g>, index: Expr<'g>) -> Expr<'g> {
        success.select(index, -index).log_pnorm()
    }

    fn probability(index: Expr<'_>) -> Expr<'_> {
        index.pnorm()
    }

    fn cdf(index: f64) -> f64 {
        pnorm(index)
    }

    fn inverse(probability: f64) -> f64 {
        qnorm(probability)
    }
}

/// Past this index a cloglog failure's probability underflows, and soon the hazard overflows.
const CLOGLOG_CERTAIN: f64 = 7.0;

impl Link for Cloglog {
    const NAME: &str = "cloglog";
    const RATIO: Option<Ratio> = Some(Ratio::Hazard);
    const MANUAL: Manual = Manual {
        summary: "binary or binomial outcomes, complementary log-log link",
        model: "P(y = 1) = 1 - exp(-exp(mean / exp(log_scale)))",
        example: r#""inlf ~ educ + exper + kidslt6" fixtures/mroz.csv"#,
    };

    fn log_probability<'g>(success: Expr<'g>, index: Expr<'g>) -> Expr<'g> {
        let hazard = index.min(CLOGLOG_CERTAIN).exp();
        // Far to the left the hazard underflows, and two terms of the series are exact.
        let log_success = index
            .lt(-20.0)
            .select(index - 0.5 * hazard, (-hazard).log1mexp());
        success.select(log_success, -index.exp())
    }

    fn probability(index: Expr<'_>) -> Expr<'_> {
        -(-index.min(CLOGLOG_CERTAIN).exp()).exp_m1()
    }

    fn cdf(index: f64) -> f64 {
        -(-index.exp()).exp_m1()
    }

    fn inverse(probability: f64) -> f64 {
        (-(-probability).ln_1p()).ln()
    }
}

fn index<'g>(row: &Row<'g>) -> Expr<'g> {
    match *row.all_predictors() {
        [mean, log_scale, ..] => mean * (-log_scale).exp(),
        ref alone => alone[0],
    }
}

fn trials<'g>(row: &Row<'g>) -> Expr<'g> {
    row.column(&Role::Trials).unwrap_or(row.constant(1.0))
}

pub(super) fn log_choose<'g>(trials: Expr<'g>, y: Expr<'g>) -> Expr<'g> {
    (trials + 1.0).lgamma() - (y + 1.0).lgamma() - (trials - y + 1.0).lgamma()
}

pub(super) fn successes_in_trials<'g>(y: Expr<'g>, trials: Expr<'g>) -> Vec<Requirement<'g>> {
    vec![
        Requirement::on(
            Role::Trials,
            trials.ge(1.0) & trials.is_whole(),
            "a whole number, at least 1",
        ),
        Requirement::response(
            y.ge(0.0) & y.le(trials) & y.is_whole(),
            "a count of successes, from 0 to the number of trials",
        ),
    ]
}

/// A row can be predicted perfectly if its trials all fail or all succeed.
pub(super) fn margin<'g>(y: Expr<'g>, trials: Expr<'g>, index: Expr<'g>) -> Margin<'g> {
    Margin::open_where(y.equals(0.0) | y.equals(trials), y.select(index, -index))
}

impl<L: Link + 'static> Family for L {
    fn name(&self) -> &str {
        L::NAME
    }

    fn manual(&self) -> Manual {
        L::MANUAL
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Binary
    }

    fn quasi_range(&self) -> Option<super::QuasiRange> {
        Some(super::QuasiRange::Share)
    }

    fn has_conditional_likelihood(&self) -> bool {
        L::RATIO == Some(Ratio::Odds)
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Trials]
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let scale = (shape.parts > 1).then(|| {
            Equation::new("log_scale", Regressors::PartWithoutIntercept(1))
                .looking_from(&[-1.5, 1.5])
        });
        // A scale that varies gives each row a ratio of its own.
        let mean = Equation::mean().with_ratio(L::RATIO.filter(|_| scale.is_none()));
        [mean].into_iter().chain(scale).collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let (y, index) = (row.response(), index(row));
        let Some(trials) = row.column(&Role::Trials) else {
            return L::log_probability(y, index);
        };
        let times = |count: Expr<'g>, success| {
            count.select(
                count * L::log_probability(row.constant(success), index),
                0.0,
            )
        };
        times(y, 1.0) + times(trials - y, 0.0) + log_choose(trials, y)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let y = row.response();
        match row.column(&Role::Trials) {
            Some(trials) => successes_in_trials(y, trials),
            None => vec![Requirement::response(
                y.equals(0.0) | y.equals(1.0),
                "0 or 1; recode it, as in I(y > 0), give {trials} for a count of successes, or {quasi} for a share",
            )],
        }
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        vec![margin(row.response(), trials(row), row.all_predictors()[0])]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        vec![Start::Level(row.response() / trials(row), L::inverse)]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(L::probability(index(row)))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let p = L::probability(index(row));
        vec![
            Quantity::new("latent", "the index before the link", index(row)),
            Quantity::new("count", "expected number of successes", trials(row) * p),
            Quantity::variance(trials(row) * p * (1.0 - p)),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let index = at.all_predictors[0]
            * at.all_predictors
                .get(1)
                .map_or(1.0, |log_scale| (-log_scale).exp());
        Some(Box::new(law::Binomial {
            trials: at.column(&Role::Trials).unwrap_or(1.0),
            probability: L::cdf(index),
        }))
    }
}
