use super::lifetime;
use crate::{
    Equation, Expr, Family, Manual, Quantity, Ratio, Regressors, Requirement, Role, Row, Shape,
};

/// Cox's proportional hazards: an unknown baseline hazard, times `exp(mean)`.
///
/// Its likelihood is [partial](Family::is_partial), so a row has no density of its own.
#[derive(Clone, Copy, Debug)]
pub struct Cox;

impl Family for Cox {
    fn name(&self) -> &str {
        "cox"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "durations with proportional hazards, whatever the baseline",
            model: "the hazard at time t is h(t) exp(mean), where h is left unspecified; strata(g) in the formula gives each level of g its own h",
            example: r#""durat ~ workprg + priors + age + strata(alcohol)" fixtures/recid.csv {event} returned"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        lifetime::roles()
    }

    fn is_partial(&self) -> bool {
        true
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![Equation::new("mean", Regressors::PartWithoutIntercept(0)).with_ratio(Ratio::Hazard)]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        row.constant(f64::NAN)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        lifetime::spell_support(row)
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        // Regressors far from zero put the ratio beyond any number, which is not the zero of a limit.
        let [index] = row.predictors();
        let is_lost = index.abs().gt(700.0) & index.abs().lt(1e20);
        Some(is_lost.select(f64::NAN, 1.0) * index.exp())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let meaning = "hazard ratio, against a row whose terms are all zero";
        Vec::from_iter((self.mean(row)).map(|ratio| Quantity::new("hazard_ratio", meaning, ratio)))
    }
}
