//! Two probits whose errors have the correlation `tanh(atanh_rho)`.

use mle_expr::setting::{SECOND, SELECTION};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::Probit;
use crate::law::Law;
use crate::{
    Equation, Error, Expr, Family, Graph, Manual, Margin, Observation, Point, Quantity, Regressors,
    Requirement, ResponseKind, Role, Row, Shape, Start,
};

/// Two binary outcomes. The [second](Role::Second) may have the first among its regressors.
#[derive(Clone, Copy, Debug)]
pub struct Biprobit;

/// A binary outcome that is seen only in [selected](Role::Selected) rows. Its mean and law are
/// those before selection.
#[derive(Clone, Copy, Debug)]
pub struct Heckprobit;

fn equations(other: &str) -> Vec<Equation> {
    vec![
        Equation::mean(),
        Equation::new(other, Regressors::Selection),
        Equation::atanh_rho(Regressors::Part(1)).looking_from(&[-2.0, -0.7, 0.7, 2.0]),
    ]
}

/// The log-probability of a pair of outcomes.
fn log_joint<'g>(row: &Row<'g>, first: Expr<'g>, other: Expr<'g>) -> Expr<'g> {
    let [mean, index, atanh_rho] = row.predictors();
    let alike = first.equals(other).select(atanh_rho, -atanh_rho);
    (first.select(mean, -mean)).log_pbinorm(other.select(index, -index), alike)
}

fn joint<'g>(row: &Row<'g>, first: f64, other: f64) -> Expr<'g> {
    log_joint(row, row.constant(first), row.constant(other)).exp()
}

/// The probability that both outcomes are 1, given that the one with this `index` is.
fn both_given<'g>(row: &Row<'g>, index: Expr<'g>) -> Expr<'g> {
    let one = row.constant(1.0);
    (log_joint(row, one, one) - index.log_pnorm()).exp()
}

/// The first outcome as a probit by itself.
fn alone<'g>(row: &Row<'g>) -> Row<'g> {
    row.with_predictors(&row.all_predictors()[..1])
}

fn is_binary(y: Expr<'_>) -> Expr<'_> {
    y.equals(0.0) | y.equals(1.0)
}

const BINARY: &str = "0 or 1; recode it, as in I(y > 0)";

/// Linear probability models, on about the probit's scale.
fn start<'g>(row: &Row<'g>, other: Option<Expr<'g>>) -> Vec<Start<'g>> {
    let outcomes = [row.response()].into_iter().chain(other);
    outcomes.map(|y| Start::Regress(3.0 * (y - 0.5))).collect()
}

/// Two separate probits, with the correlation tied to zero.
fn apart<'g>(row: &Row<'g>, other: Expr<'g>, is_seen: Expr<'g>) -> Expr<'g> {
    let [_, index, atanh_rho] = row.predictors();
    is_seen.select(Probit.log_density(&alone(row)), 0.0) + other.select(index, -index).log_pnorm()
        - atanh_rho.square()
}

fn law(at: &Point<'_>) -> Option<Box<dyn Law>> {
    Probit.law(&Point {
        all_predictors: &at.all_predictors[..1],
        ..*at
    })
}

fn draw(at: &Point<'_>, rng: &mut dyn Rng) -> [f64; 2] {
    let [mean, index, atanh_rho] = at.predictors();
    let [first, own]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
    let other = first * atanh_rho.tanh() + own / atanh_rho.cosh();
    [mean + first, index + other].map(|latent| f64::from(latent > 0.0))
}

impl Family for Biprobit {
    fn name(&self) -> &str {
        "biprobit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "two binary outcomes with correlated errors",
            model: "y1 = 1 where mean + e > 0, and y2 = 1 where second + u > 0; e and u are standard normal with correlation rho = tanh(atanh_rho); y1 may be a regressor of y2",
            example: r#""inlf ~ educ + exper + kidslt6" fixtures/mroz.csv {second} "city ~ educ + age""#,
        }
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Binary
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Second]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        shape.require_beside_response(self, &Role::Second, || {
            format!(r#"the other outcome's formula, such as {SECOND} "insured ~ age""#)
        })
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        equations("second")
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        match row.column(&Role::Second) {
            Some(second) => log_joint(row, row.response(), second),
            None => Probit.log_density(&alone(row)),
        }
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let outcomes = [Role::Response, Role::Second].into_iter();
        outcomes
            .filter_map(|role| Some((is_binary(row.column(&role)?), role)))
            .map(|(holds, role)| Requirement::on(role, holds, BINARY))
            .collect()
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let outcomes = [row.response()]
            .into_iter()
            .chain(row.column(&Role::Second));
        (outcomes.zip(row.all_predictors()))
            .map(|(y, &index)| Margin::binary(y, index))
            .collect()
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        start(row, row.column(&Role::Second))
    }

    fn rough_log_density<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(apart(row, row.column(&Role::Second)?, row.constant(1.0)))
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Probit.mean(&alone(row))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean, second] = row.predictors();
        let all = [
            ("p2", "probability that y2 is 1", second.pnorm()),
            ("p11", "probability that both are 1", joint(row, 1.0, 1.0)),
            ("p10", "probability that only y1 is 1", joint(row, 1.0, 0.0)),
            ("p01", "probability that only y2 is 1", joint(row, 0.0, 1.0)),
            ("p00", "probability that neither is 1", joint(row, 0.0, 0.0)),
            (
                "p1_given_2",
                "probability that y1 is 1, given that y2 is",
                both_given(row, second),
            ),
            (
                "p2_given_1",
                "probability that y2 is 1, given that y1 is",
                both_given(row, mean),
            ),
        ];
        (all.into_iter())
            .map(|(name, meaning, value)| Quantity::new(name, meaning, value))
            .collect()
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        law(at)
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        let [first, second] = draw(at, rng);
        Some(Observation::with(first, Role::Second, second))
    }

    /// Another first outcome would change the second's regressors, if it is among them.
    fn possibilities(&self, _: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        None
    }
}

fn selected<'g>(row: &Row<'g>) -> Expr<'g> {
    row.column(&Role::Selected).unwrap_or(row.constant(1.0))
}

impl Family for Heckprobit {
    fn name(&self) -> &str {
        "heckprobit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a binary outcome seen only in rows that select themselves",
            model: "y = 1 where mean + e > 0, and is seen where selection + u > 0; e and u are standard normal with correlation rho = tanh(atanh_rho)",
            example: r#""I(wage > 3.5) ~ educ + exper" fixtures/mroz.csv {selection} "inlf ~ educ + exper + age + kidslt6""#,
        }
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Binary
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Selected]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        shape.require_beside_response(self, &Role::Selected, || {
            format!(r#"a selection equation, such as {SELECTION} "works ~ kids + age""#)
        })
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        equations("selection")
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([_, index], Some(selected)) = (row.predictors(), row.column(&Role::Selected)) else {
            return Probit.log_density(&alone(row));
        };
        // An unselected row's outcome may be anything, so harmless values stand in for its terms.
        let predictors = row.all_predictors().iter();
        let seen = Vec::from_iter(predictors.map(|&own| selected.select(own, 0.0)));
        let both = log_joint(
            &row.with_predictors(&seen),
            selected.select(row.response(), 1.0),
            row.constant(1.0),
        );
        selected.select(both, (-index).log_pnorm())
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        vec![
            super::heckman::is_an_indicator(selected(row)),
            Requirement::response(!selected(row) | is_binary(row.response()), BINARY),
        ]
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        (predictor != 1).then(|| selected(row))
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([mean, index], selected) = (row.predictors(), selected(row));
        vec![
            Margin::open(selected.select(row.response().select(mean, -mean), 0.0)),
            Margin::binary(selected, index),
        ]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        start(row, Some(selected(row)))
    }

    fn rough_log_density<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(apart(row, selected(row), selected(row)))
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Probit.mean(&alone(row))
    }

    fn fitted<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(both_given(row, row.all_predictors()[1]))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [_, index] = row.predictors();
        vec![
            Quantity::new("selected", "probability of being selected", index.pnorm()),
            Quantity::new(
                "conditional",
                "probability of a 1, given that the row is selected",
                both_given(row, index),
            ),
            Quantity::new(
                "unconditional",
                "probability of being selected and a 1",
                joint(row, 1.0, 1.0),
            ),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        law(at)
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        let [y, selected] = draw(at, rng);
        let y = if selected == 1.0 { y } else { f64::NAN };
        Some(Observation::with(y, Role::Selected, selected))
    }

    /// The outcome's place in its distribution given selection.
    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        let y = (at.column(&Role::Response)).filter(|_| at.column(&Role::Selected) != Some(0.0))?;
        let graph = Graph::new();
        let zero = 1.0 - (self.fitted(&Row::new(&graph, at.shape, 3))?).at(at.all_predictors);
        Some(if y == 0.0 { [0.0, zero] } else { [zero, 1.0] })
    }

    fn possibilities(&self, _: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        None
    }
}
