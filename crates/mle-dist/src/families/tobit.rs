use super::limits::{self, Limits};
use crate::law::{self, Law};
use crate::{
    Equation, Error, Expr, Family, LN_2PI, Manual, Margin, Point, Quantity, Requirement, Role, Row,
    Shape, Start,
};

/// A normal response censored at known limits: `y = min(max(N(mean, sigma^2), left), right)`.
#[derive(Clone, Copy, Debug)]
pub struct Tobit;

fn censored_mean<'g>(row: &Row<'g>) -> Expr<'g> {
    let [mean, log_sigma] = row.predictors();
    let sigma = log_sigma.exp();
    // The expected value of `max(distance + sigma e, 0)` for a standard normal `e`.
    let excess = |distance: Expr<'g>| {
        let z = distance / sigma;
        z.equals(f64::NEG_INFINITY)
            .select(0.0, sigma * (z * z.pnorm() + z.dnorm()))
    };
    let floored = |left: Expr<'g>| {
        left.equals(f64::NEG_INFINITY)
            .select(mean, left + excess(mean - left))
    };
    let Limits { left, right } = Limits::of(row);
    match (left, right) {
        // Far above the upper limit the other form would cancel.
        (Some(left), Some(right)) => mean.gt(right).select(
            right - excess(right - mean) + excess(left - mean),
            floored(left) - excess(mean - right),
        ),
        (Some(left), None) => floored(left),
        (None, Some(right)) => right
            .equals(f64::INFINITY)
            .select(mean, right - excess(right - mean)),
        (None, None) => mean,
    }
}

/// With one limit: the direction away from it, and how far that way the response is.
fn depth<'g>(row: &Row<'g>) -> Option<(f64, Expr<'g>)> {
    let (away, limit) = match Limits::of(row) {
        Limits {
            left: Some(left),
            right: None,
        } => (1.0, left),
        Limits {
            left: None,
            right: Some(right),
        } => (-1.0, right),
        _ => return None,
    };
    Some((away, (away * (row.response() - limit)).max(0.0)))
}

/// Censoring shrinks least-squares slopes by about the share of rows that are seen, so they are
/// stretched back, about the latent mean that the share and the mean depth imply.
fn unshrunk<'g>(row: &Row<'g>, [share, mean_depth]: [f64; 2]) -> Start<'g> {
    let (y, z) = (Limits::of(row).censor(row.response()), law::qnorm(share));
    let density = (-0.5 * (z * z + LN_2PI)).exp();
    let shift = mean_depth * (z / (z * share + density) - 1.0 / share);
    match depth(row).filter(|_| shift.is_finite()) {
        Some((away, depth)) => Start::Regress(y + away * ((1.0 / share - 1.0) * depth + shift)),
        None => Start::Regress(y),
    }
}

impl Family for Tobit {
    fn name(&self) -> &str {
        "tobit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a normal response censored at known limits",
            model: "y* ~ Normal(mean, sigma^2); y is left where y* <= left, right where y* >= right, otherwise y*",
            example: r#""hours ~ educ + exper + kidslt6" fixtures/mroz.csv {left} 0"#,
        }
    }

    fn roles(&self) -> Vec<Role> {
        vec![Role::Left, Role::Right]
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        limits::require_one(self.name(), shape)
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        limits::equations()
    }

    fn has_pseudo_r2(&self) -> bool {
        true
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let ([mean, log_sigma], y, limits) = (row.predictors(), row.response(), Limits::of(row));
        let never = row.constant(0.0);
        let (below, above) = (
            limits.left.map_or(never, |left| y.le(left)),
            limits.right.map_or(never, |right| y.ge(right)),
        );
        let z = (limits.censor(y) - mean) * (-log_sigma).exp();
        (below + above).select(above.select(-z, z).log_pnorm(), z.log_dnorm() - log_sigma)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        Limits::of(row).in_order().into_iter().collect()
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let ([mean], y, limits) = (row.predictors(), row.response(), Limits::of(row));
        let never = row.constant(0.0);
        let below = limits.left.map_or(never, |left| y.le(left));
        let above = limits.right.map_or(never, |right| y.ge(right));
        let excess = mean - limits.censor(y);
        vec![Margin::open_where(
            below | above,
            above.select(excess, -excess),
        )]
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let ([mean], y) = (row.predictors(), Limits::of(row).censor(row.response()));
        let Some((_, depth)) = depth(row) else {
            return limits::least_squares(row, y);
        };
        let seen = depth.gt(0.0);
        vec![
            Start::Given([seen, depth], unshrunk),
            Start::Given([seen, seen * (y - mean).square()], |_, [share, squares]| {
                Start::At(0.5 * (squares / share).ln())
            }),
        ]
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(censored_mean(row))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let ([mean, log_sigma], limits) = (row.predictors(), Limits::of(row));
        let (uncensored, overall) = (limits.log_inside(mean, log_sigma).exp(), censored_mean(row));
        let [conditional, variance_inside] = limits.moments_inside(mean, log_sigma);
        let at_limits = [(limits.left, 1.0), (limits.right, -1.0)]
            .into_iter()
            .filter_map(|(limit, side)| {
                let chance = (side * (limit? - mean) * (-log_sigma).exp()).pnorm();
                Some(chance.select(chance * (limit? - overall).square(), 0.0))
            });
        let inside = uncensored * (variance_inside + (conditional - overall).square());
        vec![
            Quantity::new("latent", "mean before censoring", mean),
            Quantity::new(
                "uncensored",
                "probability of lying between the limits",
                uncensored,
            ),
            Quantity::new(
                "conditional",
                "mean given that the response is uncensored",
                conditional,
            ),
            Quantity::variance(inside + row.graph().sum(at_limits)),
            Quantity::median(limits.censor(mean)),
        ]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let [left, right] = limits::at(at);
        Some(Box::new(law::Censored {
            latent: limits::latent(at),
            left,
            right,
        }))
    }

    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        // A value past a limit counts as censored at it.
        let ([left, right], law) = (limits::at(at), self.law(at)?);
        let y = at.column(&Role::Response)?.max(left).min(right);
        Some([law.below(y), law.cdf(y)])
    }
}
