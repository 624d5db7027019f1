//! What the families of a categorical response share.

use crate::{Error, Expr, Requirement, Row, Shape};

/// The one of `values` at `position`.
pub(super) fn pick<'g>(position: Expr<'g>, values: &[Expr<'g>]) -> Expr<'g> {
    let later = values.iter().enumerate().skip(1);
    later.fold(values[0], |picked, (index, &value)| {
        position.equals(index as f64).select(value, picked)
    })
}

pub(super) fn check_outcomes(family: &str, shape: &Shape) -> Result<(), Error> {
    if shape.outcomes.len() >= 2 && shape.base < shape.outcomes.len() {
        return Ok(());
    }
    Err(Error::needs(
        family,
        "the names of two or more outcomes, with the base among them",
    ))
}

pub(super) fn is_an_outcome<'g>(row: &Row<'g>) -> Requirement<'g> {
    let (y, count) = (row.response(), row.shape().outcomes.len());
    Requirement::response(
        y.ge(0.0) & y.lt(count as f64) & y.is_whole(),
        "the position of an outcome, counting from 0",
    )
}

/// The names of the outcomes other than the base.
pub(super) fn all_but_base(shape: &Shape) -> impl Iterator<Item = &String> {
    let outcomes = shape.outcomes.iter().enumerate();
    outcomes.filter_map(|(position, name)| (position != shape.base).then_some(name))
}

/// A value for each outcome, from those of the `others` and that of the base.
pub(super) fn with_base<T: Copy>(shape: &Shape, others: &[T], base: T) -> Vec<T> {
    let mut all = others[..shape.outcomes.len() - 1].to_vec();
    all.insert(shape.base, base);
    all
}
