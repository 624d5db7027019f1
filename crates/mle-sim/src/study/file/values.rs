//! Parameter values by name: the true model's, and the targets of a fit.

use mle_dist::Natural;
use mle_expr::Graph;
use mle_infer::{Likelihood, Names, Parameter, short_name};

use super::schema::{Entries, NumberOrText, Source, in_order};
use crate::Error;
use crate::study::StudyError;

/// The natural scales of a model, such as sigma, each with the position of its parameter.
pub(super) fn natural_scales(likelihood: &Likelihood<'_>) -> Vec<(usize, Natural)> {
    let equations = likelihood.equations().into_iter();
    equations
        .filter_map(|equation| equation.natural_parameter(likelihood.parameters()))
        .collect()
}

/// The values that a table states, for each of a model's parameters. A text is an expression, which
/// may use the `known` parameters.
pub(super) fn stated(
    entries: &Entries<NumberOrText>,
    likelihood: &Likelihood<'_>,
    known: (&[Parameter], &[f64]),
    source: &Source,
) -> Result<Vec<Option<f64>>, Error> {
    let parameters = likelihood.parameters();
    let (names, known_names) = (Names::of(parameters), Names::of(known.0));
    let scales = natural_scales(likelihood);
    let mut values = vec![None; parameters.len()];
    for (key, value) in in_order(entries) {
        let name = key.get_ref();
        let mut assign = || {
            let number = match value {
                NumberOrText::Number(number) => *number,
                NumberOrText::Text(text) => {
                    known_names.expression(text, &Graph::new())?.at(known.1)
                }
            };
            let scale = scales.iter().find(|(_, scale)| scale.name == name);
            let (position, number) = match (names.position(name), scale) {
                (Ok(position), _) => (position, Some(number).filter(|number| number.is_finite())),
                (_, Some(&(position, scale))) => (position, invert(scale.transform, number)),
                _ => {
                    let all =
                        (0..parameters.len()).map(|position| short_name(parameters, position));
                    let all = all.chain(scales.iter().map(|(_, scale)| scale.name.to_owned()));
                    return Err(StudyError::unknown("parameter", name, all).into());
                }
            };
            let number = number
                .ok_or_else(|| StudyError::invalid(format!("`{name}` cannot have this value")))?;
            match values[position].replace(number) {
                None => Ok(()),
                Some(_) => Err(Error::from(StudyError::Repeated {
                    what: "parameter",
                    name: short_name(parameters, position),
                })),
            }
        };
        assign().map_err(|error| source.at(key.span()).blame(error))?;
    }
    Ok(values)
}

/// Where an increasing function has a value, by bisection, if that is inside its range.
fn invert(increasing: fn(f64) -> f64, value: f64) -> Option<f64> {
    let (mut low, mut high) = (-512f64, 512f64);
    if !(increasing(low) < value && value < increasing(high)) {
        return None;
    }
    loop {
        let middle = low.midpoint(high);
        match increasing(middle) {
            found if found == value || middle == low || middle == high => return Some(middle),
            found if found < value => low = middle,
            _ => high = middle,
        }
    }
}
