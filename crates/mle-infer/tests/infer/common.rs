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
