//! What the tests share.

use mle_infer::Table;

/// A file under `fixtures/`.
pub fn fixture(name: &str) -> Table {
    Table::read(format!(
        "{}/../../fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[track_caller]
pub fn assert_close(ours: f64, truth: f64, relative: f64) {
    assert!(
        (ours - truth).abs() <= relative * truth.abs(),
        "{ours} against {truth}"
    );
}

/// A table of numeric columns.
pub fn table<const N: usize>(columns: [(&str, Vec<f64>); N]) -> Table {
    let columns = columns.map(|(name, values)| mle_infer::Column::numbers(name, values));
    Table::new(columns.into()).unwrap()
}

/// Each value as many times as its count says.
pub fn repeated<const N: usize>(values: [f64; N], counts: [usize; N]) -> Vec<f64> {
    let copies = values.into_iter().zip(counts);
    copies
        .flat_map(|(value, count)| vec![value; count])
        .collect()
}
