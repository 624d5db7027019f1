//! The systematic utilities that the families of a choice among alternatives share.
//!
//! The predictors are first the attributes of each alternative, then the chooser's equation for
//! each alternative but the base.

use std::ops::Add;

use super::category::{all_but_base, check_outcomes, is_an_outcome, pick};
use crate::{
    Equation, Error, Expr, Family, Margin, Point, Regressors, Requirement, Role, Row, Shape,
};

pub(super) fn equations(shape: &Shape) -> Vec<Equation> {
    let own = all_but_base(shape).map(|name| Equation::new(name, Regressors::Part(1)));
    let attributes = Equation::new("mean", Regressors::Attributes);
    [attributes].into_iter().chain(own).collect()
}

/// The number of predictors that the utilities take.
pub(super) fn predictors(shape: &Shape) -> usize {
    2 * shape.outcomes.len() - 1
}

pub(super) fn check(family: &dyn Family, shape: &Shape) -> Result<(), Error> {
    check_outcomes(family.name(), shape)?;
    let equations = family.equations(shape);
    let is_repeated = |name: &&String| equations.iter().filter(|e| e.name == **name).count() > 1;
    match all_but_base(shape).find(is_repeated) {
        Some(name) => Err(Error::BadEquation {
            name: name.clone(),
            problem: "has the name of an alternative; rename that alternative, or make it the {base}",
        }),
        None => Ok(()),
    }
}

/// Each alternative's systematic utility.
pub(super) fn of<T: Copy + Add<Output = T>>(
    shape: &Shape,
    predictors: &[T],
) -> impl Iterator<Item = T> {
    let (attributes, own) = predictors.split_at(shape.outcomes.len());
    attributes.iter().enumerate().map(|(j, &common)| {
        if j == shape.base {
            common
        } else {
            common + own[j - usize::from(j > shape.base)]
        }
    })
}

/// The utilities at a point; minus infinity for those outside the choice set.
pub(super) fn at(point: &Point<'_>) -> Vec<f64> {
    let offered = |(j, utility)| match point.column(&Role::Available(j)) {
        Some(0.0) => f64::NEG_INFINITY,
        _ => utility,
    };
    let utilities = of(point.shape, point.all_predictors);
    utilities.enumerate().map(offered).collect()
}

pub(super) fn available<'g>(row: &Row<'g>, alternative: usize) -> Expr<'g> {
    row.column(&Role::Available(alternative))
        .unwrap_or(row.constant(1.0))
}

pub(super) fn choice_set<'g>(row: &Row<'g>) -> Vec<Expr<'g>> {
    let alternatives = 0..row.shape().outcomes.len();
    alternatives.map(|j| available(row, j)).collect()
}

pub(super) fn support<'g>(row: &Row<'g>) -> Vec<Requirement<'g>> {
    let is_offered = pick(row.response(), &choice_set(row));
    vec![
        is_an_outcome(row),
        Requirement::response(is_offered, "an alternative in the choice set"),
    ]
}

/// An alternative's own equation learns only from choosers who weigh it against another.
pub(super) fn informs<'g>(row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
    let (shape, set) = (row.shape(), choice_set(row));
    let own = predictor.checked_sub(set.len())?;
    let is_offered = *set.get(own + usize::from(own >= shape.base))?;
    Some(is_offered & row.graph().sum(set).gt(1.0))
}

/// The lead of the chosen alternative over each one in the choice set.
pub(super) fn margins<'g>(row: &Row<'g>) -> Vec<Margin<'g>> {
    let utilities: Vec<_> = of(row.shape(), row.all_predictors()).collect();
    let chosen = pick(row.response(), &utilities);
    let lead = |(j, &other): (usize, &Expr<'g>)| {
        Margin::open(available(row, j).select(chosen - other, 0.0))
    };
    utilities.iter().enumerate().map(lead).collect()
}
