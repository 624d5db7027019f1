use rand::Rng;

use super::limits;
use crate::law::{self, Law};
use crate::{
    Equation, Error, Expr, Family, Manual, Margin, Observation, Point, Quantity, Regressors,
    Requirement, Role, Row, Shape, Start,
};

/// A normal outcome that is seen only in [selected](Role::Selected) rows, where the error of the
/// selection's probit has correlation `tanh(atanh_rho)` with the outcome's.
///
/// Its mean and law are those of the outcome before selection, and so is its density where no
/// indicator is given.
#[derive(Clone, Copy, Debug)]
pub struct Heckman;

/// The position of the selection's predictor.
const SELECTION: usize = 3;

fn selected<'g>(row: &Row<'g>) -> Expr<'g> {
    row.column(&Role::Selected).unwrap_or(row.constant(1.0))
}

pub(super) fn is_an_indicator(selected: Expr<'_>) -> Requirement<'_> {
    Requirement::on(
        Role::Selected,
        selected.equals(0.0) | selected.equals(1.0),
        "1 where the outcome is seen and 0 elsewhere; recode it, as in I(hours > 0)",
    )
}

fn joint(at: &Point<'_>) -> law::Selection {
    let [_, _, atanh_rho, index] = at.predictors();
    law::Selection {
        outcome: limits::latent(at),
        atanh_rho,
        index,
    }
}

fn observation(outcome: Option<f64>) -> Observation {
    Observation::with(
        outcome.unwrap_or(f64::NAN),
        Role::Selected,
        f64::from(outcome.is_some()),
    )
}

impl Family for Heckman {
    fn name(&self) -> &str {
        "heckman"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a normal outcome seen only in rows that select themselves",
            model: "y = mean + sigma e is seen where selection + u > 0; e and u are standard normal with correlation rho = tanh(atanh_rho)",
            example: r#""lwage ~ educ + exper" fixtures/mroz.csv {selection} "inlf ~ educ + exper + age + kidslt6""#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Selected]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        shape.require_beside_response(self, &Role::Selected, || {
            let option = mle_expr::setting::SELECTION;
            format!(r#"a selection equation, such as {option} "works ~ kids + age""#)
        })
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        let mut equations = limits::equations();
        equations.extend([
            Equation::atanh_rho(Regressors::Part(2))
                .looking_from(&[-2.5, -1.2, -0.4, 0.4, 1.2, 2.5]),
            Equation::new("selection", Regressors::Selection),
        ]);
        equations
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [mean, log_sigma, atanh_rho, index] = row.predictors();
        let z = (row.response() - mean) * (-log_sigma).exp();
        let Some(selected) = row.column(&Role::Selected) else {
            return z.log_dnorm() - log_sigma;
        };
        // This is (index + rho z) / sqrt(1 - rho^2), with no 1 - rho^2 to cancel.
        let (up, down) = (0.5 * atanh_rho.exp(), 0.5 * (-atanh_rho).exp());
        let given_outcome = index * (up + down) + z * (up - down);
        selected.select(given_outcome, -index).log_pnorm()
            + selected.select(z.log_dnorm() - log_sigma, 0.0)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let selected = selected(row);
        vec![
            is_an_indicator(selected),
            Requirement::response(
                !selected | !row.response().is_nan(),
                "a number in every selected row",
            ),
        ]
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        (predictor != SELECTION).then(|| selected(row))
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        vec![Margin::binary(
            selected(row),
            row.all_predictors()[SELECTION],
        )]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let mut rules = limits::least_squares(row, row.response());
        // The linear probability model, on about the probit's scale.
        rules.extend([Start::At(0.0), Start::Regress(3.0 * (selected(row) - 0.5))]);
        rules
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean] = row.predictors();
        Some(mean)
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean, log_sigma, atanh_rho, index] = row.predictors();
        let conditional = mean + atanh_rho.tanh() * log_sigma.exp() * index.inverse_mills();
        vec![
            Quantity::new("selected", "probability of being selected", index.pnorm()),
            Quantity::new(
                "conditional",
                "mean given that the row is selected",
                conditional,
            ),
            Quantity::new(
                "unconditional",
                "mean when an unseen outcome counts as zero",
                index.pnorm() * conditional,
            ),
            Quantity::new(
                "mills",
                "inverse Mills ratio of the selection",
                index.inverse_mills(),
            ),
            Quantity::new(
                "variance",
                "variance of the outcome before selection",
                (2.0 * log_sigma).exp(),
            ),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Some(Box::new(limits::latent(at)))
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        Some(observation(joint(at).draw(rng)))
    }

    /// The outcome's place in its distribution given selection.
    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        let y = at
            .column(&Role::Response)
            .filter(|_| at.column(&Role::Selected) != Some(0.0))?;
        let below = joint(at)
            .nodes(y)
            .iter()
            .fold(0.0, |sum, (_, weight)| sum + weight);
        Some([below.min(1.0); 2])
    }

    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        // What an unselected row would have shown depends on regressors that it may lack.
        let joint = (!at.shape.stand_ins).then(|| joint(at))?;
        let (chance, unseen) = (
            law::pnorm(joint.index),
            (observation(None), law::pnorm(-joint.index)),
        );
        let seen = joint
            .nodes(f64::INFINITY)
            .into_iter()
            .map(|(y, weight)| (observation(Some(y)), chance * weight));
        Some(
            seen.chain([unseen])
                .filter(|(_, weight)| *weight > 1e-20)
                .collect(),
        )
    }
}
