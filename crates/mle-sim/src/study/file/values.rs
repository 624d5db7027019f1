//! Parameter values by name: the true model's, and the targets of a fit.

use mle_dist::Natural;
use mle_expr::Graph;
use mle_infer::{Frame, Likelihood, Names, Parameter, short_name};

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

/// The names of a model's coefficients, and then of its variance components.
pub(super) fn names(frame: &Frame) -> Vec<String> {
    let parameters = frame.without_random_effects().parameters();
    let coefficients = (0..parameters.len()).map(|position| short_name(parameters, position));
    let components = frame
        .component_names()
        .into_iter()
        .map(|mut own| own.swap_remove(0));
    coefficients.chain(components).collect()
}

/// The values that a table states, for each of a model's coefficients and then each of its variance
/// components. A text is an expression, which may use the `known` parameters.
pub(super) fn stated(
    entries: &Entries<NumberOrText>,
    frame: &Frame,
    known: (&[Parameter], &[f64]),
    source: &Source,
) -> Result<Vec<Option<f64>>, Error> {
    let (likelihood, components) = (frame.without_random_effects(), frame.component_names());
    let (parameters, all_names) = (likelihood.parameters(), self::names(frame));
    let (names, known_names) = (Names::of(parameters), Names::of(known.0));
    let scales = natural_scales(likelihood);
    let mut values = vec![None; all_names.len()];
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
            let component = components.iter().position(|own| own.contains(name));
            let position = names.position(name).or_else(|error| {
                Ok::<_, mle_infer::Error>(parameters.len() + component.ok_or(error)?)
            });
            let (position, number) = match (position, scale) {
                (Ok(position), _) => (position, Some(number).filter(|number| number.is_finite())),
                (_, Some(&(position, scale))) => (position, invert(scale.transform, number)),
                _ => {
                    let all = all_names.iter().cloned();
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
                    name: all_names[position].clone(),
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
