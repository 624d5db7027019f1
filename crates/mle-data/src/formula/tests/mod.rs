mod against_r;
mod new_data;
mod refusals;

use super::*;
use crate::{Column, Table};

/// The data of `model_matrix.R`.
fn sample() -> Table {
    let rows = || 0..48_usize;
    let numbers = |name, of: fn(usize) -> f64| Column::numbers(name, rows().map(of).collect());
    table([
        numbers("y", |i| (i as f64).sin()),
        numbers("x", |i| 3.0 + (1.7 * i as f64).cos()),
        numbers("z", |i| (i * 7 % 11 + 1) as f64),
        numbers("k", |i| [10.0, 2.0, -1.0][i / 4 % 3]),
        Column::text("g", rows().map(|i| ["b", "a", "c"][i % 3])),
        Column::text("h", rows().map(|i| ["u", "v"][i / 2 % 2])),
        Column::logical("l", rows().map(|i| i % 5 < 2)),
        numbers("odd name", |i| (i as f64).sqrt()),
    ])
}

fn table<const N: usize>(columns: [Column; N]) -> Table {
    Table::new(columns.into()).unwrap()
}

fn expand(text: &str, table: &Table) -> Result<Terms, FormulaError> {
    Formula::parse(text)?.parts()[0].expand(table.header(), &[])
}

fn try_learn(text: &str, table: &Table) -> Result<Recipe, FormulaError> {
    expand(text, table)?.learn(table, Intercept::AsWritten)
}

fn learn(text: &str, table: &Table) -> Recipe {
    try_learn(text, table).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn rows(recipe: &Recipe, table: &Table) -> Vec<Vec<f64>> {
    let design = recipe.build(table).unwrap();
    (0..table.rows()).map(|row| design.row(row)).collect()
}

/// The formulas that R was given, each with its columns' names and weighted sums.
fn references() -> impl Iterator<Item = (&'static str, Vec<(&'static str, f64)>)> {
    let entries = include_str!("model_matrix.txt").trim_end().split("\n\n");
    entries.map(|entry| {
        let mut lines = entry.lines();
        let column = |line: &'static str| {
            let (name, sum) = line.split_once('\t').unwrap();
            (name, sum.parse().unwrap())
        };
        (lines.next().unwrap(), lines.map(column).collect())
    })
}
