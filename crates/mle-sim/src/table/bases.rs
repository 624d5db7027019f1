//! What each contrast is measured against. Contrasts with different bases never share a row.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use mle_infer::{Coding, Fit, Warning, WarningCode, listed};

use super::BaseLevel;
use super::labels::Labels;
use super::lines::Line;

/// The outcome or alternative that a model compares the others with, if it has one.
pub(super) fn outcome(fit: &Fit) -> Option<String> {
    let shape = fit.layout().shape();
    let is_outcome = |equation: &String| shape.outcomes.contains(equation);
    match fit.layout().response() {
        _ if fit.parameters().iter().any(|own| is_outcome(&own.equation)) => {
            shape.outcomes.get(shape.base).cloned()
        }
        Some((_, Coding::Binary { failure, .. })) if shape.outcomes.is_empty() => {
            Some(failure.clone())
        }
        _ => None,
    }
}

/// The base level of each factor that has contrasts among these lines.
pub(super) fn levels(lines: &[Line], labels: &Labels) -> Vec<BaseLevel> {
    let mut seen = HashSet::new();
    let pieces = lines.iter().flat_map(|line| &line.pieces);
    let bases = pieces.filter_map(|piece| Some((&piece.expression, piece.base.as_ref()?)));
    bases
        .filter(|(factor, level)| seen.insert((factor.to_string(), *level)))
        .map(|(factor, level)| BaseLevel {
            factor: labels.expression(factor),
            level: level.clone(),
        })
        .collect()
}

/// Marks the lines that would share a block or a row with one of another base, and warns of them.
pub(super) fn set_apart(fits: &[&Fit], lines: &mut [Vec<Line>]) -> Option<Warning> {
    let outcomes: Vec<_> = fits.iter().map(|fit| outcome(fit)).collect();
    let shapes: Vec<_> = fits.iter().map(|fit| fit.layout().shape()).collect();
    let base_outcome = |model: usize, line: &Line| {
        let is_outcome = shapes[model].outcomes.contains(&line.equation);
        outcomes[model].clone().filter(|_| is_outcome)
    };
    let mut clashing = Vec::new();
    let equations = mixed(lines, |line| line.equation.clone(), base_outcome);
    for (model, own) in lines.iter_mut().enumerate() {
        for line in own
            .iter_mut()
            .filter(|line| equations.contains(&line.equation))
        {
            line.base_outcome = base_outcome(model, line);
            clashing.push(line.equation.clone());
        }
    }

    let row = |line: &Line| (line.equation.clone(), line.term.clone());
    let base_levels = |_, line: &Line| {
        let bases = line.pieces.iter().filter_map(|piece| piece.base.as_deref());
        Some(bases.collect::<Vec<_>>().join(", ")).filter(|bases| !bases.is_empty())
    };
    let rows = mixed(lines, row, base_levels);
    for line in lines
        .iter_mut()
        .flatten()
        .filter(|line| rows.contains(&row(line)))
    {
        line.base_levels = base_levels(0, line);
        clashing.push(line.term.clone());
    }

    let mut seen = HashSet::new();
    clashing.retain(|name| seen.insert(name.clone()));
    let message = format!(
        "the models measure {} against different bases, so those estimates are shown apart; fit the models with one base to compare them",
        listed(&clashing)
    );
    (!clashing.is_empty())
        .then(|| Warning::new(WarningCode::DifferentBases, message).terms(&clashing))
}

/// The places whose lines do not all have the same base.
fn mixed<Place: Eq + Hash>(
    lines: &[Vec<Line>],
    place: impl Fn(&Line) -> Place,
    base: impl Fn(usize, &Line) -> Option<String>,
) -> HashSet<Place> {
    let mut bases: HashMap<Place, HashSet<_>> = HashMap::new();
    for (model, own) in lines.iter().enumerate() {
        for line in own {
            bases
                .entry(place(line))
                .or_default()
                .insert(base(model, line));
        }
    }
    bases.retain(|_, bases| bases.len() > 1);
    bases.into_keys().collect()
}

/// A label with the base that sets it apart from another of the same name.
pub(super) fn against(label: String, base: Option<&str>) -> String {
    match base {
        Some(base) => format!("{label} (vs {base})"),
        None => label,
    }
}
