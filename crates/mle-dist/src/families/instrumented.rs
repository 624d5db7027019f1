//! A probit or tobit with an endogenous regressor, whose own linear equation has instruments.
#![allow(
    non_upper_case_globals,
    reason = "the constants are used like the other families' unit structs"
)]

use mle_expr::setting::ENDOGENOUS;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::{Probit, Tobit};
use crate::law::Law;
use crate::{
    Equation, Error, Expr, Family, Manual, Margin, Observation, Point, Quantity, Regressors,
    Requirement, ResponseKind, Role, Row, Shape, Start,
};

/// A tobit if `SCALED` and otherwise a probit, jointly normal with an [endogenous](Role::Endogenous)
/// regressor. Its mean and law are structural: those with the regressor set from outside.
#[derive(Clone, Copy, Debug)]
pub struct Instrumented<const SCALED: bool>;

/// A probit with an endogenous regressor.
pub const IvProbit: Instrumented<false> = Instrumented;

/// A tobit with an endogenous regressor.
pub const IvTobit: Instrumented<true> = Instrumented;

impl<const SCALED: bool> Instrumented<SCALED> {
    /// The number of the outcome's own predictors. The first stage's two and the correlation follow.
    const OWN: usize = 1 + SCALED as usize;

    fn outcome() -> &'static dyn Family {
        if SCALED { &Tobit } else { &Probit }
    }

    fn structural<'g>(row: &Row<'g>) -> Row<'g> {
        row.with_predictors(&row.all_predictors()[..Self::OWN])
    }

    fn first_stage<T: Copy>(predictors: &[T]) -> [T; 3] {
        std::array::from_fn(|index| predictors[Self::OWN + index])
    }

    /// The first stage's standardised error.
    fn surprise<'g>(row: &Row<'g>) -> Option<Expr<'g>> {
        let [first, log_sigma, _] = Self::first_stage(row.all_predictors());
        Some((row.column(&Role::Endogenous)? - first) * (-log_sigma).exp())
    }

    /// The outcome's row, given the first stage's error.
    fn given<'g>(row: &Row<'g>, z: Expr<'g>) -> Row<'g> {
        let ([mean, log_sigma], [.., atanh_rho]) =
            (row.predictors(), Self::first_stage(row.all_predictors()));
        match SCALED {
            true => row.with_predictors(&[
                mean + log_sigma.exp() * atanh_rho.tanh() * z,
                log_sigma - atanh_rho.log_cosh(),
            ]),
            false => row.with_predictors(&[mean.given_correlated(z, atanh_rho)]),
        }
    }

    /// The same in numbers.
    fn at_given<T>(at: &Point<'_>, z: f64, of: impl FnOnce(&Point<'_>) -> T) -> T {
        let ([mean, log_sigma], [.., atanh_rho]) =
            (at.predictors(), Self::first_stage(at.all_predictors));
        let (cosh, rho) = (atanh_rho.cosh(), atanh_rho.tanh());
        let predictors = match SCALED {
            true => [mean + log_sigma.exp() * rho * z, log_sigma - cosh.ln()],
            false => [(mean + rho * z) * cosh, 0.0],
        };
        of(&Point {
            all_predictors: &predictors[..Self::OWN],
            ..*at
        })
    }
}

impl<const SCALED: bool> Family for Instrumented<SCALED> {
    fn name(&self) -> &str {
        if SCALED { "ivtobit" } else { "ivprobit" }
    }

    fn manual(&self) -> Manual {
        if SCALED {
            Manual {
                summary: "a tobit with an endogenous regressor",
                model: "y is mean + sigma e, censored as in tobit; its regressor w = first + first_sigma u; e and u are standard normal with correlation rho = tanh(atanh_rho)",
                example: r#""hours ~ nwifeinc + educ + kidslt6" fixtures/mroz.csv {left} 0 {endogenous} "nwifeinc ~ huseduc + educ + kidslt6""#,
            }
        } else {
            Manual {
                summary: "a probit with an endogenous regressor",
                model: "y = 1 where mean + e > 0; its regressor w = first + first_sigma u; e and u are standard normal with correlation rho = tanh(atanh_rho)",
                example: r#""inlf ~ nwifeinc + educ + kidslt6" fixtures/mroz.csv {endogenous} "nwifeinc ~ huseduc + educ + kidslt6""#,
            }
        }
    }

    fn response(&self) -> ResponseKind {
        Self::outcome().response()
    }

    fn roles(&self) -> Vec<Role> {
        let limits = Tobit.roles().into_iter().filter(|_| SCALED);
        limits.chain([Role::Endogenous]).collect()
    }

    fn has_pseudo_r2(&self) -> bool {
        false
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        if SCALED {
            super::limits::require_one(self.name(), shape)?;
        }
        shape.require_beside_response(self, &Role::Endogenous, || {
            format!(
                r#"the formula of its endogenous regressor, such as {ENDOGENOUS} "income ~ age + instrument""#
            )
        })
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        let mut equations = Self::outcome().equations(&Shape::default());
        equations.extend([
            Equation::new("first", Regressors::Selection),
            Equation::new("first_log_sigma", Regressors::Constant)
                .shown_as("first_sigma", f64::exp)
                .as_spread(1.0),
            Equation::atanh_rho(Regressors::Constant).looking_from(&[-1.2, 1.2]),
        ]);
        equations
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let Some(z) = Self::surprise(row) else {
            return Self::outcome().log_density(&Self::structural(row));
        };
        let [_, log_sigma, _] = Self::first_stage(row.all_predictors());
        Self::outcome().log_density(&Self::given(row, z)) + z.log_dnorm() - log_sigma
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let y = row.response();
        let binary = y.equals(0.0) | y.equals(1.0);
        match SCALED {
            true => Tobit.support(row),
            false => vec![Requirement::response(
                binary,
                "0 or 1; recode it, as in I(y > 0)",
            )],
        }
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        Self::outcome().margins(&Self::structural(row))
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let mut rules = Self::outcome().start(&Self::structural(row));
        let stage = row.with_predictors(&row.all_predictors()[Self::OWN..]);
        let regressor = row.column(&Role::Endogenous).into_iter();
        rules.extend(regressor.flat_map(|w| super::limits::least_squares(&stage, w)));
        rules
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Self::outcome().mean(&Self::structural(row))
    }

    fn fitted<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Self::outcome().mean(&Self::given(row, Self::surprise(row)?))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let mut quantities = Self::outcome().quantities(&Self::structural(row));
        quantities.retain(|own| own.name != "count");
        quantities
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Self::outcome().law(&Point {
            all_predictors: &at.all_predictors[..Self::OWN],
            ..*at
        })
    }

    /// The outcome is drawn at the row's own `mean`, whatever value of the regressor that holds.
    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        let [first, log_sigma, _] = Self::first_stage(at.all_predictors);
        let z: f64 = rng.sample(StandardNormal);
        // Inversion takes as many random numbers whatever the outcome.
        let law = Self::at_given(at, z, |at| Self::outcome().law(at))?;
        let y = law.quantile(rng.sample(rand::distr::Open01));
        let regressor = first + log_sigma.exp() * z;
        Some(Observation::with(y, Role::Endogenous, regressor))
    }

    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        let [first, log_sigma, _] = Self::first_stage(at.all_predictors);
        let z = (at.column(&Role::Endogenous)? - first) / log_sigma.exp();
        Self::at_given(at, z, |at| Self::outcome().probability_range(at))
    }

    /// Another value of the regressor would change the row's own predictor.
    fn possibilities(&self, _: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        None
    }
}
