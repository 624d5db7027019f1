//! Batches together are the table that is read whole, however awkward the file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const ROWS: usize = 400;

type Cells = &'static [&'static [u8]];

/// A column's usual cells, and those that it has only from some row on.
const KINDS: [(Cells, Cells); 14] = [
    (&[b"1", b"2.5", b"NA"], &[b"2O.5"]),
    (&[b"250.1", b"250.10", b"01"], &[b"V10", b"1"]),
    (&[b"1", b"2", b"7"], &[b"07"]),
    (&[b"01/02/2020", b"03/04/2020"], &[b"25/04/2020"]),
    (&[b"13/02/2020", b""], &[b"02/13/2020"]),
    (&[b"2020-01-31", b"2019-12-01"], &[b"unknown"]),
    (&[b"male", b"female"], &[b"Male"]),
    (&[b"1,234", b"2,500"], &[b"3,5"]),
    (&[b"1.234", b"2.500"], &[b"950"]),
    (&[b"", b"NA"], &[b"TRUE", b"false"]),
    (&[b"-99", b"."], &[b"12%", b"7%"]),
    (&[b"Basel"], &[b"Z\xFCrich", b"Gen\xE8ve"]),
    (&[b"East", b"West"], &[b"North", b""]),
    (&[b"12345678901234567"], &[b"12345678901234568"]),
];

/// Rows are long, so that a few of them make a chunk.
fn file(columns: &[(usize, usize)], picks: &[usize], footer: &str) -> Vec<u8> {
    let mut text = b"A title\n\na;b;c;n;m;padding\n".to_vec();
    for (row, &pick) in picks.iter().enumerate() {
        if pick % 41 == 0 && footer.is_empty() {
            text.extend(b";;;1;2;lot\n;;;1;2;lot\n;;;2;4;lot Total\n");
        } else if pick % 23 == 0 {
            text.extend(b";;;;;\n");
        }
        for &(kind, from) in columns {
            let cells = if row < from {
                KINDS[kind].0
            } else {
                KINDS[kind].1
            };
            text.extend([cells[pick % cells.len()], b";"].concat());
        }
        text.extend(format!("1;2;{}\n", "x".repeat(2500)).bytes());
    }
    [&text, footer.as_bytes()].concat()
}

fn summary(tables: &[Table]) -> Vec<String> {
    let whole = Table::stack(tables);
    let mut lines = vec![format!("{:?}", tables.last().unwrap().notes())];
    lines.extend(whole.describe().iter().map(|own| format!("{own:?}")));
    let sums = whole.columns().iter().map(|own| own.checksum().to_string());
    lines.extend(sums.chain((0..whole.rows()).map(|row| whole.place(row).to_string())));
    lines
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn batches_are_typed_as_the_whole_file_is(
        columns in prop::collection::vec((0..KINDS.len(), 60..ROWS), 3),
        picks in prop::collection::vec(0..1000_usize, ROWS),
        footer in prop::sample::select(&["", ";;;400;800;\n", "Total;;;1;1;\n\nSource: us\n"][..]),
        rows in 1..250_usize,
    ) {
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, file(&columns, &picks, footer)).unwrap();
        let options = ReadOptions { missing: vec!["-99".into()], categories: vec!["a".into()], ..ReadOptions::default() };
        let wanted = Wanted::named(["a", "b", "c", "n", "m"]);
        let batches: Vec<_> = options.batches(&path, &wanted, rows).unwrap().map(Result::unwrap).collect();
        prop_assert!(batches.len() > 1);
        prop_assert_eq!(summary(&batches), summary(&[options.read(&path, &wanted).unwrap()]));
    }
}
