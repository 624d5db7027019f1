use mle_expr::setting::NESTS;

use super::category::pick;
use super::mlogit::Softmax;
use super::{Clogit, utility};
use crate::law::{Categorical, Law};
use crate::{
    Caution, Equation, Error, Expr, Family, Manual, Margin, Nest, Point, Quantity, Regressors,
    Requirement, ResponseKind, Row, Shape, SpecialCase, Start,
};

/// Nested logit: a choice of one of the shape's [nests](Shape::nests), and of an alternative in it.
///
/// Utilities are divided by their nest's `lambda`, which is 1 for a nest of one.
#[derive(Clone, Copy, Debug)]
pub struct Nlogit;

/// The positions of each nest's alternatives, and its lambda if it has one.
fn nests<T: Copy>(shape: &Shape, predictors: &[T]) -> Vec<(Vec<usize>, Option<T>)> {
    let mut lambdas = predictors[utility::predictors(shape)..].iter().copied();
    let position = |name: &String| shape.outcomes.iter().position(|own| own == name);
    let of = |nest: &Nest| {
        let members = nest.alternatives.iter().filter_map(position).collect();
        (members, nest.has_lambda().then(|| lambdas.next()).flatten())
    };
    match shape.nests[..] {
        [] => vec![((0..shape.outcomes.len()).collect(), None)],
        _ => shape.nests.iter().map(of).collect(),
    }
}

fn lambdas<'g>(row: &Row<'g>) -> impl Iterator<Item = Expr<'g>> {
    let nests = nests(row.shape(), row.all_predictors());
    nests.into_iter().filter_map(|nest| nest.1)
}

/// Each alternative's log-probability, and the log of the sum over the nests.
fn log_shares<'g>(row: &Row<'g>) -> (Vec<Expr<'g>>, Expr<'g>) {
    let utilities: Vec<_> = utility::of(row.shape(), row.all_predictors()).collect();
    let (offered, nests) = (
        utility::choice_set(row),
        nests(row.shape(), row.all_predictors()),
    );
    let (mut shares, mut inclusive) = (utilities.clone(), Vec::new());
    for (members, lambda) in &nests {
        let lambda = lambda.unwrap_or(row.constant(1.0));
        let is_open = row.graph().sum(members.iter().map(|&j| offered[j]));
        // A nest with nothing on offer gets any finite values, which are then passed over.
        let scaled = |&j: &usize| {
            let own = (utilities[j] / lambda).intermediate();
            offered[j].select(own, is_open.select(f64::NEG_INFINITY, 0.0))
        };
        let within = Softmax::of(&Vec::from_iter(members.iter().map(scaled)));
        for (place, &j) in members.iter().enumerate() {
            shares[j] = within.log_share(row.constant(place as f64));
        }
        inclusive.push(is_open.select(lambda * within.log_sum(), f64::NEG_INFINITY));
    }
    let between = Softmax::of(&inclusive);
    for (place, (members, _)) in nests.iter().enumerate() {
        let nest = between.log_share(row.constant(place as f64));
        members.iter().for_each(|&j| shares[j] = shares[j] + nest);
    }
    (shares, between.log_sum())
}

impl Family for Nlogit {
    fn name(&self) -> &str {
        "nlogit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a choice among alternatives that fall into nests (nested logit)",
            model: "P(j | nest) = exp(v_j / lambda) / exp(I), with v as in clogit and I = log(sum(exp(v / lambda))) over the nest; P(nest) is proportional to exp(lambda I); a lambda of 1 gives clogit",
            example: r#""chosen ~ cost + time | income" fixtures/commute.csv {id} person {alt} mode {nests} "public: bus, train; own: car""#,
        }
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Choice
    }

    fn is_nested(&self) -> bool {
        true
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        utility::check(self, shape)?;
        if shape.nests.is_empty() {
            let needed = format!(r#"its nests, as in {NESTS} "public: bus, train; own: car""#);
            return Err(Error::needs(self.name(), needed));
        }
        Nest::check_all(&shape.nests, &shape.outcomes)
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let nests = shape.nests.iter().filter(|nest| nest.has_lambda());
        let names = Regressors::Scalars(nests.map(|nest| nest.name.clone()).collect());
        let mut equations = utility::equations(shape);
        equations.push(Equation::new("lambda", names).looking_from(&[0.25, 2.0]));
        equations
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let negative = row.graph().sum(lambdas(row).map(|lambda| lambda.le(0.0)));
        pick(row.response(), &log_shares(row).0) + negative.select(f64::NEG_INFINITY, 0.0)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        utility::support(row)
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        utility::informs(row, predictor)
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        vec![SpecialCase::of("clogit").at("lambda", 1.0)]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        utility::margins(row)
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let utilities = std::iter::repeat_n(0.0, utility::predictors(row.shape()));
        let levels = utilities.chain(lambdas(row).map(|_| 1.0));
        levels.map(Start::At).collect()
    }

    /// A conditional logit. Where the utilities explain nothing, no lambda is identified.
    fn rough_log_density<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let strays = lambdas(row).map(|lambda| (lambda - 1.0).square());
        Some(Clogit.log_density(row) - row.graph().sum(strays))
    }

    fn cautions<'g>(&self, row: &Row<'g>) -> Vec<Caution<'g>> {
        vec![Caution {
            applies: row.graph().sum(lambdas(row).map(|lambda| lambda.gt(1.0))),
            meaning: "a lambda is above 1, which random utilities cannot give at all values of the regressors; test whether it is 1, or try other nests",
        }]
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        let shares = log_shares(row).0.into_iter().zip(utility::choice_set(row));
        // A draw of the parameters may stray to where the model is undefined.
        let negative = row.graph().sum(lambdas(row).map(|lambda| lambda.le(0.0)));
        let share = |(log, offered): (Expr<'g>, Expr<'g>)| {
            negative.select(f64::NAN, offered.select(log.exp(), 0.0))
        };
        Some(shares.map(share).collect())
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        vec![Quantity::logsum(log_shares(row).1)]
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let log_sum = |values: &mut dyn Iterator<Item = f64>| {
            let values: Vec<_> = values.collect();
            let largest = values.iter().copied().fold(f64::MIN, f64::max);
            largest + (values.iter().map(|x| (x - largest).exp()).sum::<f64>()).ln()
        };
        let (mut logs, mut inclusive) = (utility::at(at), Vec::new());
        for (members, lambda) in nests(at.shape, at.all_predictors) {
            let lambda = lambda.unwrap_or(1.0);
            let within = log_sum(&mut members.iter().map(|&j| logs[j] / lambda));
            if within > f64::NEG_INFINITY {
                (members.iter())
                    .for_each(|&j| logs[j] = logs[j] / lambda + (lambda - 1.0) * within);
                inclusive.push(lambda * within);
            }
        }
        let total = log_sum(&mut inclusive.into_iter());
        Some(Box::new(Categorical {
            probabilities: logs.into_iter().map(|log| (log - total).exp()).collect(),
        }))
    }
}
