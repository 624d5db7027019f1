//! The list of families, and the page of one.

use mle_infer::families::{Entry, Item};
use mle_infer::setting::FAMILIES;

use crate::{Column, Report, Table};

/// A line for each family.
pub fn families(entries: &[Entry]) -> Report {
    let mut table = Table::new([
        Column::new("Family").csv_name("name"),
        Column::new("For").csv_name("summary"),
    ]);
    for entry in entries {
        table.row([entry.name.as_str().into(), entry.summary.into()]);
    }
    table.footnote(format!(
        "`{FAMILIES:#} NAME` gives a family's model, equations and options, and an example."
    ));
    Report::new().table(table)
}

/// A family's model, equations, options and quantities, and an example.
pub fn family(entry: &Entry) -> Report {
    let mut table = Table::new([
        Column::new("").csv_name("name"),
        Column::new("").csv_name("meaning"),
    ])
    .section_name("kind");
    for (title, items) in [
        ("equations", &entry.equations),
        ("options", &entry.options),
        ("quantities", &entry.quantities),
    ] {
        if !items.is_empty() {
            table.section(title);
        }
        for Item { name, meaning, .. } in items {
            table.row([name.as_str().into(), meaning.as_str().into()]);
        }
    }
    Report::new()
        .heading(format!("{}: {}", entry.name, entry.summary))
        .paragraph(&entry.model)
        .table(table)
        .facts([("Example", entry.example.as_str())])
}
