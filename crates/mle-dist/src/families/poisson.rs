use crate::law::{self, Law};
use crate::{
    Equation, Expr, Family, LN_2PI, Manual, Margin, Point, Quantity, Ratio, Requirement, Row,
    Shape, Start,
};

/// Counts whose variance is their mean: `y ~ Poisson(exp(mean))`.
#[derive(Clone, Copy, Debug)]
pub struct Poisson;

/// The Poisson log-probability of `y`.
///
/// The textbook's `y ln(mu) - mu - lgamma(y + 1)` cancels for large counts. Here the mean is
/// measured against `y`, so that each term is no larger than the result.
pub(super) fn log_probability<'g>(y: Expr<'g>, log_mean: Expr<'g>) -> Expr<'g> {
    let size = y.max(1.0);
    let log_ratio = log_mean - size.ln();
    let at_own_mean = y.select(-0.5 * (LN_2PI + size.ln()) - size.stirling_error(), -1.0);
    y * log_ratio - size * log_ratio.exp_m1() + at_own_mean
}

pub(super) fn is_count(y: Expr<'_>) -> Requirement<'_> {
    Requirement::response(y.ge(0.0) & y.is_whole(), "a count: 0, 1, 2, ...")
}

/// A zero can be predicted perfectly, by a mean of zero.
pub(super) fn margin<'g>(row: &Row<'g>) -> Margin<'g> {
    Margin::open_where(row.response().equals(0.0), -row.all_predictors()[0])
}

impl Family for Poisson {
    fn name(&self) -> &str {
        "poisson"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "counts whose variance equals their mean",
            model: "y ~ Poisson(mu), mu = exp(mean)",
            example: r#""kidsge6 ~ age + I(age^2) + educ" fixtures/mroz.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![Equation::mean().with_ratio(Ratio::Rate)]
    }

    fn tolerates_incidental_parameters(&self) -> bool {
        true
    }

    fn quasi_range(&self) -> Option<super::QuasiRange> {
        Some(super::QuasiRange::NonNegative)
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [log_mean] = row.predictors();
        log_probability(row.response(), log_mean)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let (y, expected) = (
            row.response(),
            "a count: 0, 1, 2, ...; {quasi} takes any amount from 0 up",
        );
        vec![Requirement::response(y.ge(0.0) & y.is_whole(), expected)]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        vec![margin(row)]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        vec![Start::Level(row.response(), f64::ln)]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [log_mean] = row.predictors();
        Some(log_mean.exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        self.mean(row).map(Quantity::variance).into_iter().collect()
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [log_mean] = at.predictors();
        Some(Box::new(law::Poisson {
            mean: log_mean.exp(),
        }))
    }
}
