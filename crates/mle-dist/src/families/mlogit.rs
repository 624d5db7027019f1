use super::category::{all_but_base, check_outcomes, is_an_outcome, pick, with_base};
use crate::law::{Categorical, Law};
use crate::{
    Equation, Error, Expr, Family, Manual, Margin, Point, Ratio, Regressors, Requirement,
    ResponseKind, Row, Shape, Start,
};

/// Unordered categories: `P(y = j)` is proportional to `exp(x b_j)`, where the base's `b` is zero.
#[derive(Clone, Copy, Debug)]
pub struct Mlogit;

/// Shares in proportion to the exponentials of some utilities, which may be minus infinity.
pub(super) struct Softmax<'g> {
    /// The utilities less the largest, so that no exponential overflows.
    shortfalls: Vec<Expr<'g>>,
    largest: Expr<'g>,
    total: Expr<'g>,
}

impl<'g> Softmax<'g> {
    pub(super) fn of(utilities: &[Expr<'g>]) -> Self {
        // The shares do not depend on the shift, so it needs no derivative.
        let largest = utilities[1..]
            .iter()
            .fold(utilities[0], |largest, &utility| largest.max(utility))
            .frozen();
        let shortfalls: Vec<_> = utilities.iter().map(|&utility| utility - largest).collect();
        let total = largest.graph().sum(shortfalls.iter().map(|gap| gap.exp()));
        Self {
            shortfalls,
            largest,
            total,
        }
    }

    /// The log of the sum of the exponentials.
    pub(super) fn log_sum(&self) -> Expr<'g> {
        self.largest + self.total.ln()
    }

    pub(super) fn log_share(&self, position: Expr<'g>) -> Expr<'g> {
        pick(position, &self.shortfalls) - self.total.ln()
    }

    pub(super) fn shares(&self) -> Vec<Expr<'g>> {
        let shortfalls = self.shortfalls.iter();
        shortfalls.map(|gap| gap.exp() / self.total).collect()
    }
}

/// The distribution that [`Softmax`] describes.
pub(super) fn softmax_shares(mut utilities: Vec<f64>) -> Categorical {
    let largest = utilities.iter().copied().fold(f64::MIN, f64::max);
    utilities.iter_mut().for_each(|u| *u = (*u - largest).exp());
    let total: f64 = utilities.iter().sum();
    Categorical {
        probabilities: utilities.into_iter().map(|odds| odds / total).collect(),
    }
}

fn softmax<'g>(row: &Row<'g>) -> Softmax<'g> {
    Softmax::of(&with_base(
        row.shape(),
        row.all_predictors(),
        row.constant(0.0),
    ))
}

impl Family for Mlogit {
    fn name(&self) -> &str {
        "mlogit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "unordered categories",
            model: "P(y = j) = exp(v_j) / sum(exp(v)), with an equation v_j for each outcome but the base, whose v is 0",
            example: r#""kidslt6 ~ age + educ" fixtures/mroz.csv {base} 0"#,
        }
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Unordered
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        check_outcomes(self.name(), shape)
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        all_but_base(shape)
            .map(|outcome| {
                Equation::new(outcome, Regressors::Part(0)).with_ratio(Ratio::RelativeRisk)
            })
            .collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        softmax(row).log_share(row.response())
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        vec![is_an_outcome(row)]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let utilities = with_base(row.shape(), row.all_predictors(), row.constant(0.0));
        let chosen = pick(row.response(), &utilities);
        utilities
            .iter()
            .map(|&other| Margin::open(chosen - other))
            .collect()
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        vec![Start::At(0.0); row.all_predictors().len()]
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        Some(softmax(row).shares())
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let utilities = with_base(at.shape, at.all_predictors, 0.0);
        Some(Box::new(softmax_shares(utilities)))
    }
}
