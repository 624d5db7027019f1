//! How a data file was read.

use mle_data::{Description, LevelCount, Overview};

use crate::{Cell, Column, Report, Table};

/// The most levels of a column that are listed for people.
const LEVELS_SHOWN: usize = 6;

/// Each column's type, missing values, range or levels and label, then the reader's decisions and
/// whatever would keep a model from using a column.
pub fn describe(data: &Overview) -> Report {
    let columns = &data.columns;
    let has_levels = columns.iter().any(|column| !column.levels.is_empty());
    let has_labels = columns.iter().any(|column| column.label.is_some());
    let headers = ["Column", "Type", "Missing", "Least", "Greatest"].into_iter();
    let headers = headers.chain(has_labels.then_some("Label"));
    let headers = headers.chain(has_levels.then_some("Levels (rows)"));
    let mut table = Table::new(headers.map(|header| Column::new(header).mixed_units()));
    let mut csv = Table::new(
        [
            "name", "kind", "missing", "min", "max", "label", "levels", "problem",
        ]
        .map(Column::new),
    );
    for column in columns {
        let [least, greatest]: [Cell; 2] = match (&column.period, column.range.unzip()) {
            (Some((first, last)), _) => [first.into(), last.into()],
            (None, (least, greatest)) => [least.into(), greatest.into()],
        };
        let kind = match column.complaint() {
            Some(_) => format!("{} (!)", column.kind),
            None => column.kind.to_string(),
        };
        let [name, missing] = [Cell::from(&column.name), column.missing.into()];
        let cells = [
            name.clone(),
            kind.into(),
            missing.clone(),
            least.clone(),
            greatest.clone(),
        ];
        table.row(
            (cells.into_iter())
                .chain(has_labels.then(|| column.label.as_ref().into()))
                .chain(has_levels.then(|| levels(column).into())),
        );
        csv.row([
            name,
            column.kind.to_string().into(),
            missing,
            least,
            greatest,
            column.label.as_ref().into(),
            (!column.levels.is_empty())
                .then_some(column.levels.len())
                .into(),
            column.complaint().into(),
        ]);
    }
    let mut report = Report::new()
        .facts([("Rows", data.rows), ("Columns", columns.len())])
        .table(table)
        .csv_table(csv);
    for note in &data.notes {
        report = report.paragraph(format!("Note: {note}."));
    }
    for complaint in columns.iter().filter_map(Description::complaint) {
        report = report.paragraph(format!("(!) {complaint}."));
    }
    report
}

fn levels(column: &Description) -> String {
    let level = |LevelCount { level, code, rows }: &LevelCount| match code {
        Some(code) => format!("{code} = {level} ({rows})"),
        None => format!("{level} ({rows})"),
    };
    let mut listed: Vec<_> = column.levels.iter().take(LEVELS_SHOWN).map(level).collect();
    if column.levels.len() > LEVELS_SHOWN {
        listed.push(format!("and {} more", column.levels.len() - LEVELS_SHOWN));
    }
    listed.join(", ")
}
