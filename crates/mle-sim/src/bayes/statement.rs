//! Statements such as `educ ~ normal(0, 1)`, and which of them each parameter takes.

use std::collections::HashMap;

use mle_infer::{FreeLikelihood, Names, Status, listed, short_name};

use super::BayesError;
use super::prior::Prior;
use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'t> {
    Parameter(usize),
    Equation(&'t str),
    All,
}

/// Each parameter's prior; none where it is flat or the parameter does not vary.
pub(super) fn assign(
    statements: &[String],
    likelihood: &FreeLikelihood<'_>,
) -> Result<Vec<Option<Prior>>, Error> {
    let mut stated = HashMap::new();
    for statement in statements {
        let (subject, distribution) = (statement.rsplit_once('~'))
            .map(|(left, right)| (left.trim(), right.trim()))
            .filter(|(left, right)| !left.is_empty() && !right.is_empty())
            .ok_or_else(|| BayesError::NotAPrior(statement.clone()))?;
        let (scope, prior) = (scope(subject, likelihood)?, Prior::parse(distribution)?);
        if stated.insert(scope, prior).is_some() {
            return Err(BayesError::TwoPriors(subject.to_owned()).into());
        }
    }
    let parameters = likelihood.parameters().iter().enumerate();
    let priors = parameters.map(|(position, parameter)| {
        let scopes = [
            Scope::Parameter(position),
            Scope::Equation(&parameter.equation),
            Scope::All,
        ];
        let narrowest = scopes.iter().find_map(|scope| stated.get(scope))?;
        (narrowest.clone()).filter(|_| likelihood.status()[position] == Status::Estimated)
    });
    Ok(priors.collect())
}

fn scope<'t>(subject: &'t str, likelihood: &FreeLikelihood<'_>) -> Result<Scope<'t>, Error> {
    if subject == "*" {
        return Ok(Scope::All);
    }
    let Some(name) = (subject.strip_prefix('[')).and_then(|rest| rest.strip_suffix("]*")) else {
        return Ok(Scope::Parameter(free_position(subject, likelihood)?));
    };
    let mut equations: Vec<_> = likelihood
        .parameters()
        .iter()
        .map(|p| &p.equation)
        .collect();
    equations.dedup();
    if !equations.iter().any(|equation| *equation == name) {
        let (name, known) = (name.to_owned(), listed(equations));
        return Err(BayesError::UnknownEquation { name, known }.into());
    }
    Ok(Scope::Equation(name))
}

/// The position of the parameter that `name` spells, if it varies.
pub(super) fn free_position(name: &str, likelihood: &FreeLikelihood<'_>) -> Result<usize, Error> {
    let position = Names::of(likelihood.parameters()).position(name)?;
    let why = match likelihood.status()[position] {
        Status::Estimated => return Ok(position),
        Status::Fixed => "fixed by the model's constraints",
        Status::Omitted(_) => "omitted as collinear",
    };
    let parameter = short_name(likelihood.parameters(), position);
    Err(BayesError::NotFree { parameter, why }.into())
}
