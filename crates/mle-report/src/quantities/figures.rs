//! The figures of quantities of interest.

use mle_sim::{
    Effect, Effects, Prediction, Predictions, Simulated, SimulatedKind, Simulation, Slope, Value,
    Varied,
};

use super::tables::{common_settings, comparison, title};
use super::{change, scope};
use crate::{Axis, Figure, Layer, Panel};

/// The most predictions of one outcome that are drawn, evenly spaced in rank.
const MOST_PREDICTIONS: usize = 400;

/// Up to this many predictions are drawn one by one, each named by its row.
const FEW_PREDICTIONS: usize = 25;

/// The items that share each key, in order of appearance.
fn grouped<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let own = key(&item);
        match groups.iter_mut().find(|(known, _)| *known == own) {
            Some((_, members)) => members.push(item),
            None => groups.push((own, vec![item])),
        }
    }
    groups
}

/// What a legend lists, unless it lists the values of a variable.
const OUTCOME: &str = "Outcome";

fn outcome_title(outcome: Option<&str>) -> String {
    outcome
        .map(|name| format!("{OUTCOME}: {name}"))
        .unwrap_or_default()
}

/// An estimate and its bounds, with its place in a figure.
struct Mark {
    panel: String,
    series: String,
    /// Its category, or its place on a numeric axis.
    at: Value,
    numbers: [Option<f64>; 3],
}

fn numbers<'m>(marks: &'m [&Mark], which: usize) -> impl Iterator<Item = f64> + 'm {
    marks
        .iter()
        .map(move |mark| mark.numbers[which].unwrap_or(f64::NAN))
}

/// A panel for each of the marks' panels, which `draw` makes from its marks. All cover the same
/// values, so that they can be compared.
fn panels(marks: &[Mark], label: &str, draw: impl Fn(&[&Mark], Axis) -> Panel) -> Figure {
    let values = marks.iter().flat_map(|mark| mark.numbers).flatten();
    let ends = [values.clone().reduce(f64::min), values.reduce(f64::max)];
    let groups = grouped(marks, |mark| mark.panel.clone());
    let axis = ends
        .into_iter()
        .flatten()
        .filter(|_| groups.len() > 1)
        .fold(Axis::new(label), Axis::include);
    let columns = columns(groups.len());
    Figure::grid(
        groups
            .iter()
            .map(|(title, marks)| draw(marks, axis.clone()).title(title)),
        columns,
    )
}

/// The number of columns for so many panels.
fn columns(panels: usize) -> usize {
    if panels == 3 || panels > 4 { 3 } else { 2 }
}

/// The categories of some marks, and dots with whiskers for each series.
fn whiskers(marks: &[&Mark]) -> (Vec<String>, Vec<Layer>) {
    let categories: Vec<_> = grouped(marks, |mark| &mark.at)
        .into_iter()
        .map(|(at, _)| at)
        .collect();
    let position = |mark: &&Mark| {
        categories
            .iter()
            .position(|&at| *at == mark.at)
            .unwrap_or(0) as f64
    };
    let layers = grouped(marks.iter().copied(), |mark| mark.series.clone())
        .into_iter()
        .map(|(series, own)| {
            Layer::whiskers_at(
                own.iter().map(position),
                numbers(&own, 0),
                numbers(&own, 1),
                numbers(&own, 2),
            )
            .label(series)
        });
    (
        categories.iter().map(|at| at.to_string()).collect(),
        layers.collect(),
    )
}

/// Whiskers that lie flat, each named on the left.
fn forest(marks: &[&Mark], axis: Axis, side: &str, zero: bool) -> Panel {
    let (categories, layers) = whiskers(marks);
    Panel::new(axis, Axis::new(side).categories(categories))
        .layers(zero.then(|| Layer::vertical(0.0)))
        .layers(layers)
}

/// Average effects with their intervals: curves over a varied variable, or else dots with whiskers.
/// Groups are listed down the side, with a panel for each effect.
pub fn effects_figure(effects: &Effects) -> Figure {
    let name = |effect: &Effect| match effect.is_derivative() {
        true => effect.label.clone(),
        false => format!("{}: {}", effect.label, effect.contrast),
    };
    let mark = |effect: &Effect| {
        let (outcome, group) = (
            effect.outcome.clone(),
            effect.group.as_ref().map(Value::to_string),
        );
        let (panel, series, at) = match (&effect.at, group) {
            (None, None) => (String::new(), outcome, Value::Text(name(effect))),
            (None, Some(group)) => (name(effect), outcome, Value::Text(group)),
            (Some(at), None) => (name(effect), outcome, at.clone()),
            (Some(at), group) => {
                let outcome = outcome.map(|own| format!(", {OUTCOME}: {own}"));
                (
                    name(effect) + &outcome.unwrap_or_default(),
                    group,
                    at.clone(),
                )
            }
        };
        Mark {
            panel,
            series: series.unwrap_or_default(),
            at,
            numbers: [effect.estimate, effect.conf_low, effect.conf_high],
        }
    };
    let marks = Vec::from_iter(effects.effects.iter().map(mark));
    let label = match effects.slope {
        Slope::Dydx => format!("Average effect on {}", effects.label),
        _ => super::effects::title(effects),
    };
    // Variables have units of their own, so their panels share no scale.
    let groups = grouped(&marks, |mark| mark.panel.clone());
    let by = effects.by.as_deref();
    let panel = |(title, marks): &(String, Vec<&Mark>)| {
        let axis = Axis::new(&label);
        match &effects.varied {
            Some(varied) => curve(marks, varied, axis, true),
            None => forest(marks, axis, by.unwrap_or_default(), true),
        }
        .title(title)
    };
    let units = match effects.slope {
        Slope::Dydx if !effects.effects.iter().any(Effect::is_derivative) => None,
        Slope::Dydx => Some("The effect of a number is per unit."),
        slope => Some(super::effects::meaning(slope)),
    };
    let units = units.map_or(String::new(), |own| format!(" {own}"));
    let scope = scope(&effects.at, effects.others, effects.over);
    Figure::grid(groups.iter().map(panel), columns(groups.len()))
        .legend_title(by.filter(|_| effects.varied.is_some()).unwrap_or(OUTCOME))
        .note(format!("{} intervals.{units} {scope}", effects.level))
}

/// The main result of a simulation: curves with ribbons over a varied variable, or else dots with
/// whiskers. Where there are comparisons, they are what is drawn.
pub fn simulation_figure(simulation: &Simulation) -> Figure {
    use SimulatedKind::{Difference, Expected, Ratio, SecondDifference};
    let results = &simulation.quantities;
    let has = |kind| results.iter().any(|result| result.quantity == kind);
    let main = [SecondDifference, Difference]
        .into_iter()
        .find(|&kind| has(kind))
        .unwrap_or(Expected);
    let label = match main {
        Expected => simulation.label.clone(),
        SecondDifference if !simulation.varied.is_empty() => {
            format!("Second difference in {}", simulation.label)
        }
        _ => format!("Difference in {}", simulation.label),
    };
    let common = common_settings(simulation);
    let is_drawn = |own: &Simulated| own.method == Some(mle_sim::IntervalMethod::Draws);
    let intervals = match results.iter().all(is_drawn) {
        true => format!(
            "{} intervals from {} draws.",
            simulation.level, simulation.draws
        ),
        false => format!(
            "{} intervals. {}",
            simulation.level,
            super::methods(simulation)
        ),
    };
    let note = comparison(simulation).into_iter().chain([
        scope(&common, simulation.others, simulation.over),
        intervals,
    ]);
    let note = note.collect::<Vec<_>>().join(" ");
    if let [first, others @ ..] = &simulation.varied[..] {
        let drawn = results.iter().filter(|result| result.quantity == main);
        return curves(drawn, first, others.first(), &label, main != Expected).note(note);
    }
    let is_drawn = |result: &&Simulated| match result.quantity {
        Ratio => false,
        Difference | SecondDifference => true,
        kind => main == Expected && (kind == Expected || result.outcome.is_none()),
    };
    let marks = results.iter().filter(is_drawn).map(|result| Mark {
        panel: String::new(),
        series: result.outcome.clone().unwrap_or_default(),
        at: Value::Text(match result.variable {
            Some(_) => change(result),
            None => title(simulation, &common, result),
        }),
        numbers: [result.estimate, result.conf_low, result.conf_high],
    });
    panels(&marks.collect::<Vec<_>>(), &label, |marks, axis| {
        forest(marks, axis, "", main != Expected)
    })
    .note(note)
}

fn curves<'r>(
    results: impl Iterator<Item = &'r Simulated>,
    first: &Varied,
    second: Option<&Varied>,
    label: &str,
    zero: bool,
) -> Figure {
    let marks = results.filter_map(|result| {
        let outcome = result.outcome.clone();
        let (panel, series) = match second {
            Some(second) => (
                outcome,
                result.at.get(&second.variable).map(Value::to_string),
            ),
            None => (None, outcome),
        };
        Some(Mark {
            panel: outcome_title(panel.as_deref()),
            series: series.unwrap_or_default(),
            at: result.at.get(&first.variable)?.clone(),
            numbers: [result.estimate, result.conf_low, result.conf_high],
        })
    });
    panels(&marks.collect::<Vec<_>>(), label, |marks, axis| {
        curve(marks, first, axis, zero)
    })
    .legend_title(second.map_or(OUTCOME, |second| &second.label))
}

/// A line and a ribbon for each series over a varied variable, or whiskers if that has few values.
fn curve(marks: &[&Mark], varied: &Varied, axis: Axis, zero: bool) -> Panel {
    let place = |mark: &&Mark| match mark.at {
        Value::Number(number) => number,
        Value::Text(_) => f64::NAN,
    };
    let reference = zero.then(|| Layer::horizontal(0.0));
    if !varied.is_continuous {
        let (categories, layers) = whiskers(marks);
        return Panel::new(Axis::new(&varied.label).categories(categories), axis)
            .layers(reference)
            .layers(layers);
    }
    let (mut ribbons, mut lines) = (Vec::new(), Vec::new());
    for (series, mut own) in grouped(marks.iter().copied(), |mark| mark.series.clone()) {
        own.sort_by(|a, b| place(a).total_cmp(&place(b)));
        ribbons.push(
            Layer::ribbon(own.iter().map(place), numbers(&own, 1), numbers(&own, 2)).label(&series),
        );
        lines.push(Layer::line(own.iter().map(place), numbers(&own, 0)).label(series));
    }
    Panel::new(&varied.label, axis)
        .observed(&varied.observed)
        .layers(ribbons)
        .layers(reference)
        .layers(lines)
}

/// Predictions with their intervals: row by row if they are few, or else in order of size.
pub fn predictions_figure(predictions: &Predictions) -> Figure {
    let known = predictions.iter().filter(|one| one.estimate.is_some());
    let groups = grouped(known, |one| one.outcome);
    let level = predictions.level;
    let panel = |(outcome, mut own): (Option<&str>, Vec<Prediction<'_>>)| {
        let (count, is_few) = (own.len(), own.len() <= FEW_PREDICTIONS);
        if !is_few {
            own.sort_by(|a, b| {
                a.estimate
                    .unwrap_or(0.0)
                    .total_cmp(&b.estimate.unwrap_or(0.0))
            });
        }
        let drawn = count.min(MOST_PREDICTIONS);
        let ranks: Vec<_> = (0..drawn)
            .map(|index| index * (count - 1) / (drawn - 1).max(1))
            .collect();
        let of = |part: fn(&Prediction<'_>) -> Option<f64>| {
            ranks
                .iter()
                .map(|&rank| part(&own[rank]).unwrap_or(f64::NAN))
                .collect::<Vec<_>>()
        };
        let (estimates, conf, pred) = (
            of(|one| one.estimate),
            [of(|one| one.conf_low), of(|one| one.conf_high)],
            [of(|one| one.pred_low), of(|one| one.pred_high)],
        );
        let names = [
            format!("Estimate with {level} interval"),
            format!("{level} prediction interval"),
        ];
        let intervals = names
            .iter()
            .zip([&conf, &pred])
            .take(1 + usize::from(predictions.has_bounds()));
        let panel = if is_few {
            let rows = Axis::new("Row").categories(own.iter().map(|one| one.row.to_string()));
            Panel::new(rows, &predictions.label).layers(
                intervals
                    .map(|(name, [low, high])| Layer::whiskers(&estimates, low, high).label(name)),
            )
        } else {
            let places = || ranks.iter().map(|&rank| (rank + 1) as f64);
            Panel::new("Rows, in order of their estimates", &predictions.label)
                .layers(
                    intervals
                        .map(|(name, [low, high])| Layer::ribbon(places(), low, high).label(name)),
                )
                .layer(Layer::line(places(), &estimates).label(&names[0]))
        };
        panel.title(outcome_title(outcome))
    };
    let columns = columns(groups.len());
    match groups.is_empty() {
        true => Figure::new(Panel::new("Row", &predictions.label)),
        false => Figure::grid(groups.into_iter().map(panel), columns),
    }
}
