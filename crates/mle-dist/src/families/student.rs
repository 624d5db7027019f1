use super::series::Dispersion;
use crate::law::{self, Law};
use crate::{
    Boundary, Equation, Expr, Family, LN_2PI, Manual, Point, Quantity, Row, Shape, SpecialCase,
    Start,
};

/// Regression with heavy tails: `y = mean + sigma t`, where `t` has `exp(log_df)` degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct Student;

impl Family for Student {
    fn name(&self) -> &str {
        "student"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "linear regression with heavy tails, which resists outliers",
            model: "y = mean + sigma t, t ~ Student(df); sigma = exp(log_sigma), df = exp(log_df)",
            example: r#""lwage ~ educ + exper" fixtures/mroz.csv"#,
        }
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        let normal =
            Boundary::above("df is infinite, for the tails are no heavier than normal ones");
        let df = Equation::log_of("df", 2)
            .ending_at(normal)
            .looking_from(&[0.0, 4.0]);
        vec![Equation::mean(), Equation::log_sigma(), df]
    }

    /// Stirling's formula is taken out of `lgamma((df + 1) / 2) - lgamma(df / 2)` on paper, so the
    /// density becomes the normal's as the degrees of freedom grow.
    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [mean, log_sigma, log_df] = row.predictors();
        let square = ((row.response() - mean) * (-log_sigma).exp()).square();
        let heaviness = Dispersion::from_log(-log_df);
        let half_df = 0.5 * heaviness.inverse;
        let peak = 0.5 * heaviness.damping(row.constant(1.0), 1.0 + heaviness.value)
            + ((half_df + 0.5).stirling_error() - half_df.stirling_error());
        peak - 0.5 * (1.0 + heaviness.value) * heaviness.damp(square) - log_sigma - 0.5 * LN_2PI
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        vec![
            SpecialCase::of("normal")
                .at("log_df", f64::INFINITY)
                .scaled("log_sigma", 0.5, "log_variance"),
        ]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([mean], y) = (row.predictors(), row.response());
        vec![
            Start::Regress(y),
            // A low moment, because the variance may not exist.
            Start::Level((y - mean).abs().sqrt(), |root| 2.0 * root.ln() + 0.25),
            Start::At(1.6),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean, _, log_df] = row.predictors();
        Some(log_df.gt(0.0).select(mean, f64::NAN))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean, log_sigma, log_df] = row.predictors();
        let room = 1.0 - 2.0 * (-log_df).exp();
        vec![
            Quantity::variance(
                room.gt(0.0)
                    .select((2.0 * log_sigma).exp() / room, f64::NAN),
            ),
            Quantity::median(mean),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [centre, log_sigma, log_df] = at.predictors();
        Some(Box::new(law::Student {
            centre,
            sigma: log_sigma.exp(),
            df: log_df.exp(),
        }))
    }
}
