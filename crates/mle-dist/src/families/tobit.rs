use crate::law::{self, Law};
use crate::{
    Equation, Error, Expr, Family, Manual, Point, Quantity, Requirement, Role, Row, Shape, Start,
};

/// A normal response censored at known limits: `y = min(max(N(mean, sigma^2), left), right)`.
#[derive(Clone, Copy, Debug)]
pub struct Tobit;

fn limits<'g>(row: &Row<'g>) -> (Option<Expr<'g>>, Option<Expr<'g>>) {
    (row.column(&Role::Left), row.column(&Role::Right))
}

/// The expected value of `max(z + e, 0)` for a standard normal `e`.
fn expected_excess(z: Expr<'_>) -> Expr<'_> {
    z * z.pnorm() + z.dnorm()
}

impl Family for Tobit {
    fn name(&self) -> &str {
        "tobit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a normal response censored at known limits",
            model: "y* ~ Normal(mean, sigma^2); y is left where y* <= left, right where y* >= right, otherwise y*",
            example: r#""hours ~ educ + exper + kidslt6" fixtures/mroz.csv --left 0"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Left, Role::Right]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        if shape.has(&Role::Left) || shape.has(&Role::Right) {
            return Ok(());
        }
        Err(Error::needs(
            self.name(),
            "a limit: give --left, --right or both, as a number or a column",
        ))
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![Equation::mean(), Equation::log_of("sigma", 1)]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([mean, log_sigma], y) = (row.predictors(), row.response());
        let (left, right) = limits(row);
        let recorded = right
            .iter()
            .fold(left.map_or(y, |left| y.max(left)), |y, &right| y.min(right));
        let never = row.constant(0.0);
        let (below, above) = (
            left.map_or(never, |left| y.le(left)),
            right.map_or(never, |right| y.ge(right)),
        );
        let z = (recorded - mean) * (-log_sigma).exp();
        (below + above).select(above.select(-z, z).log_pnorm(), z.log_dnorm() - log_sigma)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        match limits(row) {
            (Some(left), Some(right)) => {
                vec![Requirement::on(Role::Right, left.lt(right), "above --left")]
            }
            _ => Vec::new(),
        }
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([mean], y) = (row.predictors(), row.response());
        vec![
            Start::Regress(y),
            Start::Level((y - mean).square(), |variance| 0.5 * variance.ln()),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let [mean, log_sigma] = row.predictors();
        let sigma = log_sigma.exp();
        let excess = |distance: Expr<'g>| sigma * expected_excess(distance / sigma);
        Some(match limits(row) {
            (Some(left), Some(right)) => left + excess(mean - left) - excess(mean - right),
            (Some(left), None) => left + excess(mean - left),
            (None, Some(right)) => right - excess(right - mean),
            (None, None) => mean,
        })
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let [mean] = row.predictors();
        vec![Quantity::new("latent", "mean before censoring", mean)]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [mean, log_sigma] = at.predictors();
        Some(Box::new(law::Censored {
            latent: law::Normal {
                mean,
                sd: log_sigma.exp(),
            },
            left: at.column(&Role::Left).unwrap_or(f64::NEG_INFINITY),
            right: at.column(&Role::Right).unwrap_or(f64::INFINITY),
        }))
    }
}
