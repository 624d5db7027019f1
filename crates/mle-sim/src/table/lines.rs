//! Each model's own entries, before they are lined up with the others'.

use std::collections::{HashMap, HashSet};

use mle_data::Piece;
use mle_dist::{Equation, Ratio, Regressors};
use mle_infer::{Course, Fit, Level, Omission, Status, VarianceComponent};

use super::labels::names_in;
use super::{BlockKind, Entry};
use crate::Error;

/// The heading of the block of [`BlockKind::NaturalScale`].
const NATURAL_SCALE: &str = "natural scale";
/// The heading of the block of variance components.
const RANDOM_EFFECTS: &str = "random effects";

/// One parameter of one model, as a table shows it.
pub(super) struct Line {
    /// Its position among the model's parameters.
    pub position: usize,
    pub kind: BlockKind,
    pub equation: String,
    pub term: String,
    pub pieces: Vec<Piece>,
    /// Everything that means this line in a list of terms to keep or drop.
    pub names: Vec<String>,
    pub ratio: Option<Ratio>,
    pub entry: Entry,
    /// Its base outcome, where another model has the same equation against another.
    pub base_outcome: Option<String>,
    /// Its factors' base levels, where another model has the same term against others.
    pub base_levels: Option<String>,
}

impl Line {
    pub fn block(&self) -> (BlockKind, &str, Option<&str>) {
        (self.kind, &self.equation, self.base_outcome.as_deref())
    }

    pub fn row(&self) -> (&str, Option<&str>) {
        (&self.term, self.base_levels.as_deref())
    }

    /// The names whose labels would show in this line or above it.
    pub fn labellable(&self) -> Vec<String> {
        let inner = self.pieces.iter().flat_map(|piece| {
            let names = names_in(&piece.expression).into_iter();
            names.chain([piece.to_string()])
        });
        let own = [self.term.clone(), self.equation.clone()];
        own.into_iter().chain(inner).collect()
    }
}

/// The lines of each fit.
///
/// An equation that is an intercept alone, such as `log_sigma`, appears on its natural scale. It
/// appears as a coefficient too only if another model gives that equation terms.
pub(super) fn of(fits: &[&Fit], level: Level, ratios: bool) -> Result<Vec<Vec<Line>>, Error> {
    let mut equations = Vec::new();
    let mut with_terms = HashSet::new();
    for fit in fits {
        let own = fit.family()?.equations(&fit.layout().shape());
        let plain = own
            .iter()
            .filter(|equation| equation.natural_parameter(fit.parameters()).is_none());
        with_terms.extend(plain.map(|equation| equation.name.clone()));
        equations.push(own);
    }
    let lines = |(fit, equations): (&&Fit, &Vec<Equation>)| {
        let mut lines = Vec::new();
        let is_shown = |own: &&Equation| {
            own.positions(&fit.parameters()[..fit.coefficient_count()])
                .next()
                .is_some()
        };
        for equation in equations.iter().filter(is_shown) {
            if with_terms.contains(&equation.name) {
                lines.extend(coefficients(fit, equation, level, ratios));
            }
            lines.extend(on_natural_scale(fit, equation, level));
        }
        lines.extend(components(fit, level));
        lines
    };
    Ok(fits.iter().zip(&equations).map(lines).collect())
}

fn coefficients(fit: &Fit, equation: &Equation, level: Level, ratios: bool) -> Vec<Line> {
    let recipe = fit.layout().recipe_of(equation);
    let mut pieces: HashMap<_, _> = recipe
        .into_iter()
        .flat_map(|recipe| recipe.names().iter().zip(recipe.pieces()))
        .collect();
    let ratio = equation.ratio.filter(|_| ratios);
    let kind = match equation.regressors {
        Regressors::CutPoints(_) => BlockKind::CutPoints,
        _ => BlockKind::Coefficients,
    };
    let line = |position: usize| {
        let parameter = &fit.parameters()[position];
        let pieces = pieces.remove(&parameter.term).unwrap_or_default();
        let expressions = pieces.iter().map(|piece| piece.expression.to_string());
        let variables = pieces.iter().flat_map(|piece| piece.expression.names());
        let mut names = vec![parameter.term.clone()];
        names.extend(variables.map(str::to_owned));
        names.extend((!pieces.is_empty()).then(|| expressions.collect::<Vec<_>>().join(":")));
        let qualified = names
            .iter()
            .map(|name| format!("[{}]{name}", equation.name));
        names.extend(qualified.collect::<Vec<_>>());
        names.push(equation.name.clone());
        let own = (position, fit.values()[position]);
        let is_tested = match &equation.regressors {
            Regressors::CutPoints(cuts) => !cuts.contains(&parameter.term),
            _ => true,
        };
        Line {
            position,
            kind,
            equation: equation.name.clone(),
            term: parameter.term.clone(),
            pieces,
            names,
            ratio,
            base_outcome: None,
            base_levels: None,
            entry: match ratio {
                Some(_) => entry(fit, own, level, is_tested, f64::exp, f64::exp),
                None => entry(fit, own, level, is_tested, |x| x, |_| 1.0),
            },
        }
    };
    equation.positions(fit.parameters()).map(line).collect()
}

/// The standard deviations and correlations of random effects.
fn components(fit: &Fit, level: Level) -> impl Iterator<Item = Line> {
    let line = |(own, position): (VarianceComponent, usize)| Line {
        position,
        kind: BlockKind::NaturalScale,
        equation: RANDOM_EFFECTS.to_owned(),
        pieces: Vec::new(),
        names: vec![own.name.clone(), own.group, RANDOM_EFFECTS.to_owned()],
        term: own.name,
        ratio: None,
        base_outcome: None,
        base_levels: None,
        entry: match (own.estimate, own.std_error) {
            (Some(estimate), Some(std_error)) => Entry::Estimated {
                estimate,
                std_error,
                p_value: None,
                conf_low: own.conf_low.unwrap_or(f64::NAN),
                conf_high: own.conf_high.unwrap_or(f64::INFINITY),
            },
            (Some(value), None) if !own.boundary => Entry::Fixed { value },
            (bound, _) => Entry::Omitted {
                reason: Omission::Boundary,
                limit: None,
                bound,
            },
        },
    };
    (fit.variance_components(level)
        .into_iter()
        .zip(fit.coefficient_count()..))
    .map(line)
}

fn on_natural_scale(fit: &Fit, equation: &Equation, level: Level) -> Option<Line> {
    let (position, natural) = equation.natural_parameter(fit.parameters())?;
    let transform = natural.transform;
    // The coefficient's test carries over to a correlation, but says nothing about a scale.
    let is_tested = transform(0.0) == 0.0;
    Some(Line {
        position,
        kind: BlockKind::NaturalScale,
        equation: NATURAL_SCALE.to_owned(),
        term: natural.name.to_owned(),
        pieces: Vec::new(),
        names: [natural.name, &equation.name, NATURAL_SCALE]
            .map(str::to_owned)
            .into(),
        ratio: None,
        base_outcome: None,
        base_levels: None,
        entry: entry(
            fit,
            (position, fit.natural_value(position)),
            level,
            is_tested,
            transform,
            |x| natural.slope(x),
        ),
    })
}

/// A parameter's position and value, under an increasing transform with this slope.
fn entry(
    fit: &Fit,
    (position, value): (usize, f64),
    level: Level,
    is_tested: bool,
    transform: fn(f64) -> f64,
    slope: impl Fn(f64) -> f64,
) -> Entry {
    match fit.status()[position] {
        Status::Omitted(reason) => {
            let course = fit.course(position);
            let bound = match course {
                Some(Course::Up) => Some(transform(f64::INFINITY)),
                Some(Course::Down) => Some(transform(f64::NEG_INFINITY)),
                _ => None,
            };
            let bound = bound.filter(|bound| bound.is_finite());
            Entry::Omitted {
                reason,
                limit: course.filter(|_| bound.is_none()),
                bound,
            }
        }
        Status::Fixed => Entry::Fixed {
            value: transform(value),
        },
        Status::Estimated => {
            let plain = fit.uncertainty_at(position, value, level);
            Entry::Estimated {
                estimate: transform(value),
                std_error: slope(value) * plain.std_error,
                p_value: is_tested.then_some(plain.p_value),
                conf_low: transform(plain.conf_low),
                conf_high: transform(plain.conf_high),
            }
        }
    }
}

/// Gives `b:a` the name of an earlier model's `a:b`, so that they share a row.
pub(super) fn align_interactions(lines: &mut [Vec<Line>]) {
    let mut known = HashMap::new();
    for line in lines
        .iter_mut()
        .flatten()
        .filter(|own| own.pieces.len() > 1)
    {
        let mut pieces = Vec::from_iter(line.pieces.iter().map(Piece::to_string));
        pieces.sort_unstable();
        let first = known
            .entry(pieces)
            .or_insert_with(|| (line.term.clone(), line.pieces.clone(), line.names.clone()));
        if line.term != first.0 {
            (line.term, line.pieces) = (first.0.clone(), first.1.clone());
            line.names
                .extend(first.2.iter().filter(|name| name.contains(':')).cloned());
        }
    }
}

/// Makes each number that is 0 or 1 a level of its variable, where the data have labels for both.
pub(super) fn name_indicators(fit: &Fit, lines: &mut [Line]) {
    let pieces = lines.iter_mut().flat_map(|line| &mut line.pieces);
    for piece in pieces.filter(|own| own.suffix.is_empty()) {
        let labels =
            (piece.expression.as_name()).and_then(|name| fit.layout().indicator_labels(name));
        if let Some([zero, one]) = labels {
            (piece.suffix, piece.base) = (one.to_owned(), Some(zero.to_owned()));
        }
    }
}
