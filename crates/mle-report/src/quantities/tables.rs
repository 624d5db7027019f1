//! The tables of quantities of interest.

use mle_infer::Level;
use mle_infer::setting::{ALL, FORMAT, JSON};
use mle_sim::{IntervalMethod, Predictions, Settings, Simulated, SimulatedKind, Simulation, Value};

use super::{change, methods, scope};
use crate::{Cell, Column, Report, Table};

/// A number that may not exist.
pub(super) fn number(value: Option<f64>) -> Cell {
    Cell::Number(value.unwrap_or(f64::NAN))
}

pub(super) fn interval(low: Option<f64>, high: Option<f64>) -> Cell {
    Cell::Interval(low.unwrap_or(f64::NAN), high.unwrap_or(f64::NAN))
}

pub(super) fn estimate_columns() -> [Column; 2] {
    [
        Column::new("Estimate").csv_name("estimate"),
        Column::new("Std. error").csv_name("std_error"),
    ]
}

pub(super) fn interval_column(level: Level) -> Column {
    Column::new(format!("{level} interval")).csv_name("conf")
}

pub(super) fn outcome_column(wanted: bool) -> Option<Column> {
    wanted.then(|| Column::new("Outcome").csv_name("outcome"))
}

/// An identifier keeps all its digits.
fn kept_cell(value: &Value) -> Cell {
    match *value {
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            Cell::Fixed(number, 0)
        }
        _ => value_cell(value),
    }
}

/// A table of predictions: all of them, or only the first `most` with a note of how many follow.
pub fn predictions(predictions: &Predictions, most: Option<usize>) -> Report {
    let (level, has_outcomes, has_bounds) = (
        predictions.level,
        predictions.outcomes().is_some(),
        predictions.has_bounds(),
    );
    let bounds = has_bounds.then(|| Column::new(format!("{level} prediction")).csv_name("pred"));
    let columns = [Column::new("Row").csv_name("row")]
        .into_iter()
        .chain(predictions.kept_names().map(Column::new))
        .chain(outcome_column(has_outcomes));
    let mut table = Table::new(
        columns
            .chain(estimate_columns())
            .chain([interval_column(level)])
            .chain(bounds),
    );
    let total = predictions.iter().len();
    let shown = most.unwrap_or(total).min(total);
    for (one, kept) in predictions.iter().zip(predictions.kept()).take(shown) {
        let keys = [one.row.into()]
            .into_iter()
            .chain(
                kept.iter()
                    .map(|value| value.as_ref().map(kept_cell).into()),
            )
            .chain(has_outcomes.then(|| one.outcome.into()));
        let numbers = [
            number(one.estimate),
            number(one.std_error),
            interval(one.conf_low, one.conf_high),
        ];
        table.row(
            keys.chain(numbers)
                .chain(has_bounds.then(|| interval(one.pred_low, one.pred_high))),
        );
    }
    if has_bounds {
        table
            .footnote("The interval is for the estimate, and the prediction for one new response.");
    }
    if shown < total {
        table.footnote(format!("These are the first {shown} of {total} predictions; {ALL}, {FORMAT} csv and {JSON} give every one."));
    }
    Report::new().heading(&predictions.label).table(table)
}

pub(super) fn value_cell(value: &Value) -> Cell {
    match value {
        Value::Number(number) => Cell::Number(*number),
        Value::Text(text) => text.into(),
    }
}

/// A table of simulated quantities.
pub fn simulation(simulation: &Simulation) -> Report {
    let has_outcomes = simulation
        .quantities
        .iter()
        .any(|result| result.outcome.is_some());
    let varied = simulation
        .varied
        .iter()
        .map(|varied| Column::new(&varied.variable));
    let names = Vec::from_iter(simulation.varied.iter().map(|varied| &varied.variable));
    let (has_sections, common) = (
        has_outcomes || !names.is_empty(),
        common_settings(simulation),
    );
    let first = (!has_sections).then(|| Column::new(""));
    let columns = first
        .into_iter()
        .chain(varied)
        .chain(outcome_column(has_outcomes));
    let mut table = Table::new(
        columns
            .chain(estimate_columns())
            .chain([interval_column(simulation.level)]),
    );

    // A drawn category is 0 or 1 for every outcome, which tells a reader nothing.
    let shown = simulation
        .quantities
        .iter()
        .filter(|result| !(has_outcomes && result.quantity == SimulatedKind::Predicted));
    let mut blocks: Vec<(String, Vec<&Simulated>)> = Vec::new();
    for result in shown {
        let title = title(simulation, &common, result);
        match blocks.iter_mut().rev().find(|(own, _)| *own == title) {
            Some((_, results)) => results.push(result),
            None => blocks.push((title, vec![result])),
        }
    }
    for (title, results) in &blocks {
        if has_sections {
            table.section(title);
        }
        for result in results {
            let first = (!has_sections).then(|| title.into());
            let at = names
                .iter()
                .map(|name| result.at.get(name).map(value_cell).into());
            table.row(first.into_iter().chain(at).chain(results_cells(result)));
        }
    }
    if let Some(comparison) = comparison(simulation) {
        table.footnote(comparison);
    }
    table.footnote(scope(&common, simulation.others, simulation.over));
    table.footnote(methods(simulation));
    if blocks
        .iter()
        .any(|(_, results)| results[0].quantity == SimulatedKind::Predicted)
    {
        table.footnote("A predicted value adds the randomness of one new response.");
    }
    let is_each = simulation
        .quantities
        .iter()
        .any(|result| result.variable.is_some());
    let heading = format!(
        "{}{}",
        if is_each { "First differences in " } else { "" },
        simulation.label
    );
    Report::new()
        .heading(heading)
        .table(table)
        .csv_table(simulation_csv(simulation, has_outcomes))
}

fn results_cells(result: &Simulated) -> impl Iterator<Item = Cell> {
    let numbers = [
        number(result.estimate),
        number(result.std_error),
        interval(result.conf_low, result.conf_high),
    ];
    result.outcome.iter().map(Cell::from).chain(numbers)
}

/// Says what the differences compare, if all compare the same.
pub(super) fn comparison(simulation: &Simulation) -> Option<String> {
    let results = simulation.quantities.iter();
    let first = results
        .clone()
        .find(|own| !own.versus.is_empty() && own.variable.is_none())?;
    let second = results
        .clone()
        .find(|own| !own.across.is_empty())
        .map(|own| {
            format!(
                " The second difference is how much that grows with {}.",
                own.across
            )
        });
    Some(format!(
        "The change is {}.{}",
        change(first),
        second.unwrap_or_default()
    ))
}

/// The settings that no comparison changes.
pub(super) fn common_settings(simulation: &Simulation) -> Settings {
    let is_common = |(name, value): &&(String, Value)| {
        simulation
            .quantities
            .iter()
            .all(|result| result.at.get(name) == Some(value))
    };
    Settings(simulation.set.0.iter().filter(is_common).cloned().collect())
}

/// What a result is, apart from its outcome and its place on a grid.
pub(super) fn title(simulation: &Simulation, common: &Settings, result: &Simulated) -> String {
    if result.variable.is_some() {
        return change(result);
    }
    let is_own = |(name, _): &&(String, Value)| {
        let is_varied = simulation
            .varied
            .iter()
            .any(|varied| varied.variable == *name);
        !is_varied && result.versus.get(name).is_none() && common.get(name).is_none()
    };
    let own = Settings(result.at.0.iter().filter(is_own).cloned().collect());
    let at = if own.is_empty() {
        String::new()
    } else {
        format!(" at {own}")
    };
    match result.quantity {
        SimulatedKind::Expected => format!("Expected{at}"),
        SimulatedKind::Predicted => format!("Predicted{at}"),
        SimulatedKind::Difference => format!("Difference{at}"),
        SimulatedKind::Ratio => format!("Ratio{at}"),
        SimulatedKind::SecondDifference => "Second difference".to_owned(),
    }
}

/// One row for each result, with a column for each variable that is set or changed.
fn simulation_csv(simulation: &Simulation, has_outcomes: bool) -> Table {
    type Part = fn(&Simulated) -> &Settings;
    let parts: [(&str, Part); 3] = [
        ("at", |own| &own.at),
        ("versus", |own| &own.versus),
        ("across", |own| &own.across),
    ];
    let mut settings: Vec<(&str, Part, &String)> = Vec::new();
    for (prefix, part) in parts {
        for (name, _) in simulation
            .quantities
            .iter()
            .flat_map(|result| &part(result).0)
        {
            if !settings
                .iter()
                .any(|&(own, _, known)| (own, known) == (prefix, name))
            {
                settings.push((prefix, part, name));
            }
        }
    }
    let is_each = simulation
        .quantities
        .iter()
        .any(|result| result.variable.is_some());
    let keys = [Column::new("quantity")]
        .into_iter()
        .chain(is_each.then(|| Column::new("variable")));
    let keys = keys.chain(
        settings
            .iter()
            .map(|(prefix, _, name)| Column::new(format!("{prefix}_{name}"))),
    );
    let mut table = Table::new(
        keys.chain(outcome_column(has_outcomes))
            .chain(estimate_columns())
            .chain([interval_column(simulation.level), Column::new("method")]),
    );
    for result in &simulation.quantities {
        let keys = [result.quantity.name().into()]
            .into_iter()
            .chain(result.variable.iter().map(Cell::from));
        let values = settings
            .iter()
            .map(|(_, part, name)| part(result).get(name).map(value_cell).into());
        let method = result.method.map(IntervalMethod::name).into();
        table.row(
            keys.chain(values)
                .chain(results_cells(result))
                .chain([method]),
        );
    }
    table
}
