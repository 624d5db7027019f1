//! The readers. A table is compared as one line of text, such as `x: 1 2.5 NA; g: "a" "b" NA`.

mod batches;
#[cfg(all(
    feature = "excel",
    feature = "parquet",
    feature = "spss",
    feature = "stata"
))]
mod binary;
mod cells;
mod large;
mod layout;
mod streams;

use std::io::Cursor;
use std::path::{Path, PathBuf};

use mle_data::{Date, ReadError, ReadOptions, Table, Values, Wanted};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../fixtures")
        .join(name)
}

fn read_with(options: &ReadOptions, bytes: impl AsRef<[u8]>) -> Result<Table, ReadError> {
    options.read_stream("data", Cursor::new(bytes.as_ref().to_vec()), &Wanted::All)
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(&ReadOptions::default(), bytes).unwrap()
}

#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read_with(&ReadOptions::default(), bytes)
        .unwrap_err()
        .to_string()
}

/// A column's values, or why it cannot be used.
fn values(table: &Table, name: &str) -> String {
    let column = match table.column(name) {
        Ok(column) => column,
        Err(error) => return error.to_string(),
    };
    let cell = |row: usize| match column.values() {
        Values::Numbers(x) | Values::Logical(x) if x[row].is_nan() => "NA".to_owned(),
        Values::Numbers(x) if column.is_date() => Date { days: x[row] }.to_string(),
        Values::Numbers(x) => x[row].to_string(),
        Values::Logical(x) => (x[row] == 1.0).to_string(),
        Values::Text(factor) => factor
            .get(row)
            .map_or("NA".to_owned(), |text| format!("{text:?}")),
    };
    (0..table.rows()).map(cell).collect::<Vec<_>>().join(" ")
}

fn shown(table: &Table) -> String {
    let column = |name: &String| format!("{name}: {}", values(table, name));
    table
        .header()
        .iter()
        .map(column)
        .collect::<Vec<_>>()
        .join("; ")
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}
