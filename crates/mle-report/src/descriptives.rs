//! A paper's first table.

use mle_infer::Weighting;
use mle_sim::descriptives::{Described, Descriptives, Share, Statistic, Summary};

use crate::{Cell, Column, Report, Table, TableStyle};

/// A row for each column of the data and a column for each statistic, or else for each group.
/// Of the style, the caption and the digits apply.
pub fn descriptives(all: &Descriptives, style: &TableStyle) -> Report {
    let mut table = match &all.by {
        Some(by) => by_group(all, by, style),
        None => by_statistic(all, style),
    };
    if let Some(condition) = &all.condition {
        table.footnote(format!("Rows where {condition}."));
    }
    match &all.weights {
        Some((Weighting::Frequency, column)) => {
            table.footnote(format!("Frequency weights: {column}."))
        }
        Some((Weighting::Sampling, column)) => table.footnote(format!(
            "Sampling weights: {column}. Counts are not weighted."
        )),
        None => &mut table,
    };
    Report::new()
        .table(style.captioned(table))
        .csv_table(for_csv(all))
}

fn heading(statistic: Statistic) -> String {
    match statistic {
        Statistic::Sd => "SD".to_owned(),
        _ => crate::layout::prose::capitalised(&statistic.to_string()),
    }
}

fn count(observations: f64) -> Cell {
    Cell::Count(observations as u64)
}

fn percent(level: &Share) -> Cell {
    Cell::Fixed(100.0 * level.share, 1)
}

fn cell(summary: &Summary, statistic: Statistic) -> Cell {
    match statistic {
        Statistic::N => count(summary.n),
        Statistic::Missing => count(summary.missing),
        _ => summary.get(statistic).into(),
    }
}

fn has_levels(variable: &Described) -> bool {
    !variable.groups[0].levels.is_empty()
}

fn by_statistic(all: &Descriptives, style: &TableStyle) -> Table {
    let has_numbers = !all.variables.iter().all(has_levels);
    let is_shown =
        |own: &Statistic| has_numbers || [Statistic::N, Statistic::Missing].contains(own);
    let statistics = Vec::from_iter(all.statistics.iter().copied().filter(is_shown));
    let percents = all.variables.iter().any(has_levels).then_some("%");
    let columns = statistics.iter().map(|&own| style.column(heading(own)));
    let mut table = Table::new(
        [Column::new("")]
            .into_iter()
            .chain(columns)
            .chain(percents.map(Column::new)),
    );
    for variable in &all.variables {
        let summary = &variable.groups[0];
        let cells = statistics.iter().map(|&own| cell(summary, own));
        table.row([Cell::from(&variable.label)].into_iter().chain(cells));
        for level in &summary.levels {
            let counts = statistics
                .iter()
                .map(|&own| (own == Statistic::N).then(|| count(level.n)).into());
            table.inner_row(
                [Cell::from(&level.level)]
                    .into_iter()
                    .chain(counts)
                    .chain([percent(level)]),
            );
        }
    }
    table
}

fn by_group(all: &Descriptives, by: &str, style: &TableStyle) -> Table {
    // The groups come first, and all of them together last.
    let order = || (1..all.groups.len()).chain([0]);
    let column = |at: usize| style.column(all.groups[at].group.as_deref().unwrap_or("All"));
    let mut table = Table::new([Column::new(by)].into_iter().chain(order().map(column)));
    let is_usual = all.statistics == [Statistic::Mean, Statistic::Sd];
    for variable in &all.variables {
        let row = |name: &str, cell: &dyn Fn(&Summary) -> Cell| {
            let name = (!name.is_empty()).then_some(name).into();
            Vec::from_iter(
                [name]
                    .into_iter()
                    .chain(order().map(|at| cell(&variable.groups[at]))),
            )
        };
        if has_levels(variable) {
            table.row([format!("{} (%)", variable.label).into()]);
            for (at, level) in variable.groups[0].levels.iter().enumerate() {
                table.inner_row(row(&level.level, &|own| percent(&own.levels[at])));
            }
        } else if is_usual {
            table.row(row(&variable.label, &|own| cell(own, Statistic::Mean)));
            table.row(row("", &|own| {
                own.get(Statistic::Sd).map(Cell::StdError).into()
            }));
        } else {
            table.row([Cell::from(&variable.label)]);
            for &statistic in &all.statistics {
                table.inner_row(row(&heading(statistic), &|own| cell(own, statistic)));
            }
        }
    }
    let counts = order().map(|at| count(all.groups[at].observations));
    table
        .rule()
        .row(["Observations".into()].into_iter().chain(counts));
    if is_usual && !all.variables.iter().all(has_levels) {
        table.footnote("Means, with standard deviations in parentheses.");
    }
    let ungrouped = all.groups[0].observations
        - all.groups[1..]
            .iter()
            .map(|own| own.observations)
            .sum::<f64>();
    let gaps = all
        .variables
        .iter()
        .map(|own| (own.label.as_str(), own.groups[0].missing));
    let gaps = [(by, ungrouped)]
        .into_iter()
        .chain(gaps)
        .filter(|own| own.1 > 0.0);
    let gaps = Vec::from_iter(gaps.map(|(name, count)| format!("{name}, {count}")));
    if !gaps.is_empty() {
        table.footnote(format!("Missing values: {}.", gaps.join("; ")));
    }
    table
}

/// A row for each column, group and level.
fn for_csv(all: &Descriptives) -> Table {
    let statistics = all
        .statistics
        .iter()
        .filter(|own| ![Statistic::N, Statistic::Missing].contains(own));
    let keys = [
        "variable", "label", "group", "level", "n", "missing", "share",
    ]
    .map(str::to_owned);
    let mut table = Table::new(
        keys.into_iter()
            .chain(statistics.clone().map(Statistic::to_string)),
    );
    for variable in &all.variables {
        for (group, summary) in all.groups.iter().zip(&variable.groups) {
            let keys = [
                Cell::from(&variable.name),
                Cell::from(&variable.label),
                group.group.as_ref().into(),
            ];
            let own = [
                Cell::Empty,
                count(summary.n),
                count(summary.missing),
                Cell::Empty,
            ];
            table.row(
                keys.iter()
                    .cloned()
                    .chain(own)
                    .chain(statistics.clone().map(|&own| cell(summary, own))),
            );
            for level in &summary.levels {
                let own = [
                    Cell::from(&level.level),
                    count(level.n),
                    Cell::Empty,
                    level.share.into(),
                ];
                table.row(keys.iter().cloned().chain(own));
            }
        }
    }
    table
}
