//! The tables of average effects, and of the differences between them.

use mle_sim::{Between, Effect, Effects, EqualityTest, IntervalMethod, Over, Slope};

use super::tables::{
    estimate_columns, interval, interval_column, number, outcome_column, value_cell,
};
use super::{UNCONDITIONAL, scope};
use crate::{Cell, Column, Report, Table};

/// What some effects are.
pub(crate) fn title(effects: &Effects) -> String {
    let kind = match effects.slope {
        Slope::Dydx => "Average effects on",
        Slope::Eyex => "Average elasticity of",
        Slope::Aggregate => "Aggregate elasticity of",
        Slope::Eydx | Slope::Dyex => "Average semi-elasticity of",
    };
    format!("{kind} {}", effects.label)
}

pub(crate) fn meaning(slope: Slope) -> &'static str {
    match slope {
        Slope::Dydx => "dydx is the derivative.",
        Slope::Eyex | Slope::Aggregate => "eyex is the per cent change for a rise of 1%.",
        Slope::Eydx => "eydx is d log y / dx. Two values are compared by their log y.",
        Slope::Dyex => "dyex is dy / d log x.",
    }
}

/// A table of average effects, with a section for each group. Further ones have the averages over
/// trials, and the differences between effects.
pub fn effects(effects: &Effects) -> Report {
    let keys = effects.over.iter().map(|_| Column::new("over"));
    let keys = keys.chain(effects.by.iter().map(|_| Column::new("group")));
    let mut csv = Table::new(keys.chain(columns(effects, effects.between.is_some())));
    let mut report = Report::new().heading(title(effects));
    let of_trials = Some((&effects.effects_over_trials, Some(Over::Trials)));
    let lists = [(&effects.effects, effects.over)].into_iter();
    for (list, over) in lists.chain(of_trials.filter(|own| !own.0.is_empty())) {
        let mut table = Table::new(columns(effects, false));
        add_effects(effects, list, over, [&mut table, &mut csv]);
        table.footnote(scope(&effects.at, effects.others, over));
        table.footnote(format!(
            "{} Standard errors are by the delta method.",
            meaning(effects.slope)
        ));
        if (list.iter()).any(|own| own.method == Some(IntervalMethod::Unconditional)) {
            table.footnote(UNCONDITIONAL);
        }
        report = report.table(table);
    }
    if let Some(between) = effects.between {
        let mut table = Table::new(columns(effects, true)).title("Differences");
        add_effects(
            effects,
            &effects.differences,
            effects.over,
            [&mut table, &mut csv],
        );
        if effects
            .differences
            .iter()
            .any(|own| own.estimate == Some(0.0) && own.std_error.is_none())
        {
            table.footnote("Where the model makes two effects equal, there is nothing to test.");
        }
        for note in effects
            .tests
            .iter()
            .filter_map(|test| joint_test(effects, between, test))
        {
            table.footnote(note);
        }
        report = report.table(table);
    }
    report.csv_table(csv)
}

fn columns(effects: &Effects, has_differences: bool) -> Vec<Column> {
    let has_outcomes = effects
        .effects
        .iter()
        .any(|effect| effect.outcome.is_some());
    let names = [
        Some(Column::new("Variable").csv_name("variable")),
        Some(Column::new("Contrast").csv_name("contrast")),
        outcome_column(has_outcomes),
        (effects.varied.as_ref()).map(|own| Column::new(&own.variable).csv_name("at")),
        has_differences.then(|| Column::new("Minus").csv_name("minus")),
    ];
    let tests = [
        Column::new(if effects.uses_t { "t" } else { "z" })
            .csv_name("statistic")
            .decimals(2),
        Column::new("p").csv_name("p_value"),
        interval_column(effects.level),
    ];
    names
        .into_iter()
        .flatten()
        .chain(estimate_columns())
        .chain(tests)
        .collect()
}

/// The effects by group, and then with each one's values of the varied variable together.
fn ordered(list: &[Effect]) -> Vec<&Effect> {
    let (mut groups, mut kinds) = (Vec::new(), Vec::new());
    fn rank<T: PartialEq>(seen: &mut Vec<T>, own: T) -> usize {
        seen.iter()
            .position(|other| *other == own)
            .unwrap_or_else(|| {
                seen.push(own);
                seen.len() - 1
            })
    }
    let mut ranked = Vec::new();
    for own in list {
        let kind = rank(&mut kinds, (&own.variable, &own.contrast, &own.outcome));
        ranked.push(((rank(&mut groups, &own.group), kind), own));
    }
    ranked.sort_by_key(|own| own.0);
    ranked.into_iter().map(|own| own.1).collect()
}

fn add_effects(
    effects: &Effects,
    list: &[Effect],
    over: Option<Over>,
    [table, csv]: [&mut Table; 2],
) {
    let over = over.map(|over| if over == Over::Rows { "rows" } else { "trials" });
    let mut previous: Option<&Effect> = None;
    for effect in ordered(list) {
        if let (Some(by), Some(group)) = (&effects.by, &effect.group)
            && previous.is_none_or(|above| above.group != effect.group)
        {
            table.section(format!("{by} = {group}"));
            previous = None;
        }
        let rest = |minus: Option<Cell>| {
            let numbers = [
                number(effect.estimate),
                number(effect.std_error),
                number(effect.statistic),
                Cell::PValue(effect.p_value.unwrap_or(f64::NAN)),
                interval(effect.conf_low, effect.conf_high),
            ];
            let place = effect
                .outcome
                .iter()
                .map(Cell::from)
                .chain(effect.at.iter().map(value_cell));
            place.chain(minus).chain(numbers)
        };
        let same_variable = previous.is_some_and(|above| above.variable == effect.variable);
        let same_contrast =
            same_variable && previous.is_some_and(|above| above.contrast == effect.contrast);
        let unless = |is_repeated: bool, text: &str| Cell::from((!is_repeated).then_some(text));
        let names = [
            unless(same_variable, &effect.variable),
            unless(same_contrast, &effect.contrast),
        ];
        let minus = effect
            .minus
            .as_ref()
            .map(|other| match (effects.between, &effects.by) {
                (Some(Between::Groups), Some(by)) => format!("{by} = {other}").into(),
                _ => value_cell(other),
            });
        table.row(names.into_iter().chain(rest(minus)));

        let keys = over
            .map(Cell::from)
            .into_iter()
            .chain(effect.group.iter().map(value_cell));
        let names = [Cell::from(&effect.variable), Cell::from(&effect.contrast)];
        let minus = effects
            .between
            .map(|_| effect.minus.as_ref().map(value_cell).into());
        csv.row(keys.chain(names).chain(rest(minus)));
        previous = Some(effect);
    }
}

/// The sentence of a test that some effects are equal, if it could be made.
fn joint_test(effects: &Effects, between: Between, joint: &EqualityTest) -> Option<String> {
    let (test, first) = (joint.test?, effects.effects.get(*joint.effects.first()?)?);
    let varied = effects
        .varied
        .as_ref()
        .filter(|_| between != Between::Values);
    let parts = [
        Between::Variables
            .name(first)
            .filter(|_| between != Between::Variables)
            .map(|name| format!("of {name}")),
        first
            .outcome
            .as_ref()
            .map(|outcome| format!("on {outcome}")),
        varied
            .zip(first.at.as_ref())
            .map(|(varied, at)| format!("at {} = {at}", varied.variable)),
    ];
    let which: String = parts
        .into_iter()
        .flatten()
        .map(|part| format!(" {part}"))
        .collect();
    let law = match test.denominator_df {
        Some(denominator) => format!("F({}, {denominator:.0})", test.df),
        None => format!("chi-squared({})", test.df),
    };
    let p_value = Cell::PValue(test.p_value).to_string();
    let p_value = p_value
        .strip_prefix('<')
        .map_or(format!("= {p_value}"), |bound| format!("< {bound}"));
    let count = joint.effects.len();
    Some(format!(
        "Test that all {count} effects{which} are equal: {law} = {:.2}, p {p_value}.",
        test.statistic
    ))
}
