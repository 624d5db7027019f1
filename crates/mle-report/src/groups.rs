//! Each group's own effects.

use mle_infer::{GroupEffect, GroupEffects, INTERCEPT, Level};

use crate::{Cell, Column, Report, Table};

/// The effects of one term in one grouping, with what they are called.
fn by_term(effects: &GroupEffects) -> impl Iterator<Item = (String, &[GroupEffect])> {
    let has_equations =
        (effects.groups.iter()).any(|own| own.equation != effects.groups[0].equation);
    let is_same = |a: &GroupEffect, b: &GroupEffect| {
        (&a.group, &a.equation, &a.term) == (&b.group, &b.equation, &b.term)
    };
    effects.groups.chunk_by(is_same).map(move |all| {
        let GroupEffect {
            group,
            equation,
            term,
            ..
        } = &all[0];
        let term = if term == INTERCEPT { "intercept" } else { term };
        let equation = if has_equations {
            format!(" in {equation}")
        } else {
            String::new()
        };
        (format!("{group}: {term}{equation}"), all)
    })
}

fn interval(effect: &GroupEffect, level: Level) -> [f64; 2] {
    [-1.0, 1.0].map(|side| effect.estimate + side * level.z() * effect.std_error)
}

/// Each group's effects, by grouping and term.
pub fn groups(effects: &GroupEffects, level: Level) -> Report {
    let mut table = Table::new([
        Column::new(""),
        Column::new("Estimate"),
        Column::new("Std. error"),
        Column::new(format!("{level} interval")),
    ]);
    let names = [
        "group",
        "level",
        "equation",
        "term",
        "estimate",
        "std_error",
        "conf",
    ];
    let mut whole = Table::new(names.map(Column::new));
    for (name, all) in by_term(effects) {
        table.section(name);
        for own in all {
            let [low, high] = interval(own, level);
            let numbers = [
                own.estimate.into(),
                own.std_error.into(),
                Cell::Interval(low, high),
            ];
            table.row([(&own.level).into()].into_iter().chain(numbers.clone()));
            whole.row(
                [&own.group, &own.level, &own.equation, &own.term]
                    .map(Cell::from)
                    .into_iter()
                    .chain(numbers),
            );
        }
    }
    table.footnote(match effects.absorbed {
        true => "Each later term is measured from its first level that rows link to. An effect has no standard error if it is infinite, if the data fix only its sum with others, or if the covariance cannot give one.",
        false => "Conditional modes and standard deviations, at the fitted parameters.",
    });
    Report::new().table(table).csv_table(whole)
}

/// A caterpillar plot for each term: the groups in order of their effects, with intervals.
#[cfg(feature = "plots")]
pub fn groups_figure(effects: &GroupEffects, level: Level) -> crate::Figure {
    use crate::{Axis, Figure, Layer, Panel};
    /// The most groups that have room for their names.
    const MOST_NAMED: usize = 40;
    /// The most that are drawn. Evenly spaced ranks stand for more.
    const MOST_DRAWN: usize = 300;
    let panel = |(name, all): (String, &[GroupEffect])| {
        let all: Vec<_> = all.iter().filter(|own| own.estimate.is_finite()).collect();
        let mut sorted = all.clone();
        sorted.sort_by(|a, b| b.estimate.total_cmp(&a.estimate));
        let count = all.len().min(MOST_DRAWN);
        let ranks: Vec<_> = (0..count)
            .map(|own| own * (all.len() - 1) / (count - 1).max(1))
            .collect();
        let drawn = || ranks.iter().map(|&rank| sorted[rank]);
        let (estimates, [low, high]) = (
            drawn().map(|own| own.estimate),
            [0, 1].map(|side| drawn().map(move |own| interval(own, level)[side])),
        );
        let panel = match all.len() <= MOST_NAMED {
            true => Panel::new(
                "Effect",
                Axis::new("").categories(drawn().map(|own| &own.level)),
            )
            .layers([Layer::vertical(0.0), Layer::whiskers(estimates, low, high)]),
            false => {
                let ranks = ranks.iter().map(|&own| (all.len() - own) as f64);
                Panel::new("Rank", "Effect").layers([
                    Layer::horizontal(0.0),
                    Layer::whiskers_at(ranks, estimates, low, high),
                ])
            }
        };
        panel.title(name)
    };
    let mut note = match effects.absorbed {
        true => format!("Dots are the finite fixed effects, and lines are {level} intervals."),
        false => format!(
            "Dots are conditional modes, and lines are {level} intervals at the fitted parameters."
        ),
    };
    if by_term(effects).any(|own| own.1.len() > MOST_DRAWN) {
        note += &format!(" Of more than {MOST_DRAWN} groups, evenly spaced ranks are shown.");
    }
    Figure::grid(by_term(effects).map(panel), 2).note(note)
}
