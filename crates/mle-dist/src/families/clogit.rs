use super::mlogit::{Softmax, softmax_shares};
use super::utility;
use crate::law::Law;
use crate::{
    Equation, Error, Expr, Family, Manual, Margin, Point, Quantity, Ratio, Requirement,
    ResponseKind, Row, Shape, Start,
};

/// McFadden's conditional logit: `P(j)` is proportional to `exp(x_j b + z g_j)` over a choice set.
///
/// A row is one chooser, and the response is the position of the alternative chosen.
#[derive(Clone, Copy, Debug)]
pub struct Clogit;

fn softmax<'g>(row: &Row<'g>) -> Softmax<'g> {
    let utilities = utility::of(row.shape(), row.all_predictors()).enumerate();
    let offered = |(j, utility)| utility::available(row, j).select(utility, f64::NEG_INFINITY);
    Softmax::of(&utilities.map(offered).collect::<Vec<_>>())
}

impl Family for Clogit {
    fn name(&self) -> &str {
        "clogit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a choice among alternatives with attributes (conditional logit)",
            model: "P(j) = exp(v_j) / sum(exp(v)) over the choice set, where v_j is `mean` at alternative j's attributes plus j's own equation, which the base lacks",
            example: r#""chosen ~ cost + time | income" fixtures/commute.csv {id} person {alt} mode"#,
        }
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Choice
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        utility::check(self, shape)
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let ratios = [Ratio::Odds]
            .into_iter()
            .chain(std::iter::repeat(Ratio::RelativeRisk));
        let equations = utility::equations(shape).into_iter().zip(ratios);
        equations
            .map(|(equation, ratio)| equation.with_ratio(ratio))
            .collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        softmax(row).log_share(row.response())
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        utility::support(row)
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        utility::informs(row, predictor)
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        utility::margins(row)
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        vec![Start::At(0.0); row.all_predictors().len()]
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        Some(softmax(row).shares())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        vec![Quantity::logsum(softmax(row).log_sum())]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Some(Box::new(softmax_shares(utility::at(at))))
    }
}
