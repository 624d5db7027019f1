//! Whether models' likelihoods are of the same observations, so that they can be compared at all.

use std::collections::HashMap;

use mle_data::Table;
use mle_dist::{Data, Likelihood, Point, ResponseKind, Role, Sample};
use mle_expr::{BLOCK_ROWS, Graph};

use super::Candidate;
use crate::warning::listed;
use crate::{Difference, InferenceError, Warning, WarningCode};

/// Refuses models whose log-likelihoods are not on one scale, and warns where that cannot be told.
pub(super) fn check_same(
    candidates: &[Candidate<'_>],
    warnings: &mut Vec<Warning>,
) -> Result<(), InferenceError> {
    let discrete: Vec<_> = candidates.iter().map(is_discrete).collect();
    for (later, second) in candidates.iter().enumerate() {
        for (earlier, first) in candidates[..later].iter().enumerate() {
            let kinds = discrete[earlier].zip(discrete[later]);
            let measure = || {
                kinds
                    .is_some_and(|(a, b)| a != b)
                    .then_some(Difference::Measure)
            };
            if let Some(difference) = difference(first, second).or_else(measure) {
                return Err(InferenceError::Incomparable {
                    first: listed([&first.name]),
                    second: listed([&second.name]),
                    difference,
                });
            }
        }
    }
    let unknown = candidates
        .iter()
        .zip(discrete)
        .filter(|(_, discrete)| discrete.is_none());
    let names: Vec<_> = unknown.map(|(candidate, _)| &candidate.name).collect();
    if !names.is_empty() {
        let message = format!(
            "the likelihood is your own in {}, so it is not checked that all the models keep every constant and are densities, or all probabilities, of one response",
            listed(&names)
        );
        warnings.push(Warning::new(WarningCode::Unchecked, message).models(names));
    }
    Ok(())
}

pub(super) fn difference(first: &Candidate<'_>, second: &Candidate<'_>) -> Option<Difference> {
    let (a, b) = (first.specified.sample(), second.specified.sample());
    let weight =
        |sample: &Sample<'_>, row: usize| sample.weights().map_or(1.0, |weights| weights[row]);
    let differ_in = |role: Role, absent: f64| {
        let at = |sample: &Sample<'_>, row| sample.column(&role).map_or(absent, |own| own.at(row));
        (a.shape().has(&role) || b.shape().has(&role))
            && (0..a.rows()).any(|row| at(a, row) != at(b, row))
    };
    if a.rows() != b.rows()
        || first
            .table
            .zip(second.table)
            .is_some_and(|(a, b)| !same_rows(a, b))
    {
        Some(Difference::Rows(a.rows(), b.rows()))
    } else if (0..a.rows()).any(|row| weight(a, row) != weight(b, row)) {
        Some(Difference::Weights)
    } else if differ_in(Role::Entry, 0.0) {
        Some(Difference::Censoring)
    } else if differ_in(Role::Second, f64::MAX) || differ_in(Role::Endogenous, f64::MAX) {
        Some(Difference::Second)
    } else {
        response_difference(first, second)
    }
}

/// Rows are the same if they have the same numbers, or are of two files that agree where they overlap.
fn same_rows(a: &Table, b: &Table) -> bool {
    let file = |table: &Table| table.source()?.path.canonicalize().ok();
    let agrees = |column: &mle_data::Column| {
        b.categories(column.name())
            .map_or(true, |other| other.checksum() == column.checksum())
    };
    let is_one_file = file(a).is_some() && file(a) == file(b);
    let same_numbers =
        a.rows() == b.rows() && (0..a.rows()).all(|row| a.row_number(row) == b.row_number(row));
    same_numbers || (!is_one_file && a.columns().iter().all(agrees))
}

fn response_difference(first: &Candidate<'_>, second: &Candidate<'_>) -> Option<Difference> {
    let (a, b) = (&first.specified, &second.specified);
    let rows = 0..a.sample().rows();
    let same = |x: &Data<'_>, y: &Data<'_>| {
        rows.clone()
            .all(|row| x.at(row) == y.at(row) || (x.at(row).is_nan() && y.at(row).is_nan()))
    };
    let (Some(x), Some(y)) = (
        a.sample().column(&Role::Response),
        b.sample().column(&Role::Response),
    ) else {
        // A custom log-density does not say which of its columns is the response.
        let shared = responses(first)
            .iter()
            .any(|x| responses(second).iter().any(|y| same(x, y)));
        return (!shared).then_some(Difference::Response);
    };
    if is_categorical(a) || is_categorical(b) {
        // What a row that is not selected holds is no outcome.
        let [seen, other] = [a, b].map(|own| own.sample().column(&Role::Selected));
        let [seen, other] = [seen, other].map(|own| own.cloned().unwrap_or(Data::Scalar(1.0)));
        if !same(&seen, &other) {
            return Some(Difference::Censoring);
        }
        let rows = rows.clone().filter(|&row| seen.at(row) != 0.0);
        let determines = |x: &Data<'_>, y: &Data<'_>| {
            let mut seen = HashMap::with_hasher(foldhash::fast::FixedState::default());
            rows.clone().all(|row| {
                *seen.entry((x.at(row) + 0.0).to_bits()).or_insert(y.at(row)) == y.at(row)
            })
        };
        return (!(determines(x, y) && determines(y, x))).then_some(Difference::Response);
    }
    let (of_a, of_b) = (observed(a.sample()), observed(b.sample()));
    if rows.clone().all(|row| of_a(row) == of_b(row)) {
        None
    } else if same(x, y) {
        Some(Difference::Censoring)
    } else {
        Some(Difference::Response)
    }
}

/// The columns that may be the response.
fn responses<'c>(candidate: &'c Candidate<'_>) -> Vec<&'c Data<'c>> {
    let sample = candidate.specified.sample();
    let roles = sample
        .shape()
        .roles
        .iter()
        .filter(|role| matches!(role, Role::Response | Role::Named(_)));
    roles.filter_map(|role| sample.column(role)).collect()
}

/// Whether the response's numbers are only labels, which another model may give out differently.
fn is_categorical(likelihood: &Likelihood<'_>) -> bool {
    !matches!(
        likelihood.family().response(),
        ResponseKind::Numeric | ResponseKind::Absent
    ) && !likelihood.sample().shape().has(&Role::Trials)
}

/// For each row, the range in which the response is known to lie.
fn observed<'s>(sample: &'s Sample<'s>) -> impl Fn(usize) -> (f64, f64) + 's {
    const OPEN: f64 = f64::INFINITY;
    let columns = [
        Role::Response,
        Role::Left,
        Role::Right,
        Role::Upper,
        Role::Event,
        Role::Selected,
    ]
    .map(|role| sample.column(&role));
    move |row| {
        let [y, left, right, upper, event, selected] =
            columns.map(|data| data.map(|data| data.at(row)));
        let y = y.unwrap_or(f64::NAN);
        match (left, right, upper) {
            _ if selected == Some(0.0) => (-OPEN, OPEN),
            _ if event == Some(0.0) => (y, OPEN),
            // `max` and `min` pass over a missing bound, which is an open one.
            (.., Some(upper)) => (y.max(-OPEN), upper.min(OPEN)),
            (Some(left), ..) if y <= left => (-OPEN, left),
            (_, Some(right), _) if y >= right => (right, OPEN),
            _ => (y, y),
        }
    }
}

/// Whether an exactly observed response has a probability and not a density, if the family says.
fn is_discrete(candidate: &Candidate<'_>) -> Option<bool> {
    let (family, whole) = (candidate.fitted.family(), candidate.fitted.sample());
    if !matches!(
        family.response(),
        ResponseKind::Numeric | ResponseKind::Absent
    ) {
        return Some(true);
    }
    let (graph, range) = (Graph::new(), observed(whole));
    let first_block = whole.thinned(whole.rows().div_ceil(BLOCK_ROWS));
    let predictors = first_block.evaluate(
        first_block.row(&graph).all_predictors(),
        candidate.estimate.values(),
    );
    let roles = &whole.shape().roles;
    let mut has_mass = false;
    for row in 0..first_block.rows() {
        let columns: Vec<_> = roles
            .iter()
            .filter_map(|role| Some(whole.column(role)?.at(row)))
            .collect();
        let at: Vec<_> = predictors.iter().map(|values| values[row]).collect();
        let law = family.law(&Point {
            shape: whole.shape(),
            all_predictors: &at,
            columns: &columns,
        })?;
        let (low, high) = range(row);
        has_mass = has_mass || (low == high && law.below(low) < law.cdf(low));
    }
    Some(has_mass)
}
