//! The tables of quantities of interest.

use mle_infer::Level;
use mle_infer::setting::{ALL, FORMAT, JSON};
use mle_sim::{
    Effect, Effects, IntervalMethod, Over, Predictions, Settings, Simulated, SimulatedKind,
    Simulation, Value,
};

use super::{UNCONDITIONAL, change, methods, scope};
use crate::{Cell, Column, Report, Table};

/// A number that may not exist.
fn number(value: Option<f64>) -> Cell {
    Cell::Number(value.unwrap_or(f64::NAN))
}

fn interval(low: Option<f64>, high: Option<f64>) -> Cell {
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

fn outcome_column(wanted: bool) -> Option<Column> {
    wanted.then(|| Column::new("Outcome").csv_name("outcome"))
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
        .chain(outcome_column(has_outcomes));
    let mut table = Table::new(
        columns
            .chain(estimate_columns())
            .chain([interval_column(level)])
            .chain(bounds),
    );
    let total = predictions.iter().len();
    let shown = most.unwrap_or(total).min(total);
    for one in predictions.iter().take(shown) {
        let keys = [one.row.into()]
            .into_iter()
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

/// A table of average effects, with a section for each group, and another for those over trials.
pub fn effects(effects: &Effects) -> Report {
    let has_outcomes = effects
        .effects
        .iter()
        .any(|effect| effect.outcome.is_some());
    let columns = || {
        let names = [
            Column::new("Variable").csv_name("variable"),
            Column::new("Contrast").csv_name("contrast"),
        ];
        names
            .into_iter()
            .chain(outcome_column(has_outcomes))
            .chain(estimate_columns())
    };
    let tests = [
        Column::new("z").csv_name("statistic").decimals(2),
        Column::new("p").csv_name("p_value"),
        interval_column(effects.level),
    ];
    let keys = effects.over.iter().map(|_| Column::new("over"));
    let keys = keys.chain(effects.by.iter().map(|_| Column::new("group")));
    let mut csv = Table::new(keys.chain(columns()).chain(tests.clone()));
    let mut report = Report::new().heading(match effects.elasticity {
        None => format!("Average effects on {}", effects.label),
        Some(_) => super::elasticity_title(effects),
    });
    let of_trials = Some((&effects.effects_over_trials, Some(Over::Trials)));
    let lists = [(&effects.effects, effects.over)].into_iter();
    for (list, over) in lists.chain(of_trials.filter(|own| !own.0.is_empty())) {
        let mut table = Table::new(columns().chain(tests.clone()));
        add_effects(effects, list, over, [&mut table, &mut csv]);
        table.footnote(scope(&effects.at, effects.others, over));
        let meaning = effects.elasticity.map_or(
            "dydx is the derivative",
            |_| "eyex is the per cent change for a rise of 1%",
        );
        table.footnote(format!(
            "{meaning}. Standard errors are by the delta method."
        ));
        if (list.iter()).any(|own| own.method == Some(IntervalMethod::Unconditional)) {
            table.footnote(UNCONDITIONAL);
        }
        report = report.table(table);
    }
    report.csv_table(csv)
}

fn add_effects(
    effects: &Effects,
    list: &[Effect],
    over: Option<Over>,
    [table, csv]: [&mut Table; 2],
) {
    let over = over.map(|over| if over == Over::Rows { "rows" } else { "trials" });
    let mut previous: Option<&Effect> = None;
    for effect in list {
        if let (Some(by), Some(group)) = (&effects.by, &effect.group)
            && previous.is_none_or(|above| above.group != effect.group)
        {
            table.section(format!("{by} = {group}"));
            previous = None;
        }
        let numbers = || {
            let numbers = [
                number(effect.estimate),
                number(effect.std_error),
                number(effect.statistic),
                Cell::PValue(effect.p_value.unwrap_or(f64::NAN)),
                interval(effect.conf_low, effect.conf_high),
            ];
            effect.outcome.iter().map(Cell::from).chain(numbers)
        };
        let same_variable = previous.is_some_and(|above| above.variable == effect.variable);
        let same_contrast =
            same_variable && previous.is_some_and(|above| above.contrast == effect.contrast);
        let unless = |is_repeated: bool, text: &str| Cell::from((!is_repeated).then_some(text));
        table.row(
            [
                unless(same_variable, &effect.variable),
                unless(same_contrast, &effect.contrast),
            ]
            .into_iter()
            .chain(numbers()),
        );
        let keys = [Cell::from(&effect.variable), Cell::from(&effect.contrast)];
        let group = effect.group.iter().map(value_cell);
        csv.row(
            over.map(Cell::from)
                .into_iter()
                .chain(group)
                .chain(keys)
                .chain(numbers()),
        );
        previous = Some(effect);
    }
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
