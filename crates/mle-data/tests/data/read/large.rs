//! Text of many chunks, read on several threads and in batches.

use std::fmt::Write;

use mle_data::Place;

use super::*;

const ROWS: usize = 60_000;

fn note(row: usize) -> String {
    match row % 5 {
        0 => format!("two\r\nlines, \"{}\"", row % 11),
        1 => format!("5'{}\"", row % 12),
        _ => format!("level {}", row * 7 % 1000),
    }
}

fn number(row: usize) -> f64 {
    if row.is_multiple_of(13) {
        f64::NAN
    } else {
        (row as f64 - 1000.0) / 64.0
    }
}

/// Every fifth row takes two lines.
fn line(row: usize) -> Place {
    Place::Line(2 + row + row.div_ceil(5))
}

fn text() -> String {
    let mut text = String::from("id,note,unused,x\r\n");
    for row in 0..ROWS {
        let note = match note(row) {
            note if note.contains(',') => format!("\"{}\"", note.replace('"', "\"\"")),
            note => note,
        };
        write!(text, "{row},{note},padding,{}\r\n", number(row)).unwrap();
    }
    text
}

fn assert_holds_rows(table: &Table, first: usize) {
    let notes = table.column("note").unwrap().as_factor().unwrap();
    let numbers = table.column("x").unwrap().as_numbers().unwrap();
    for (at, row) in (first..first + table.rows()).enumerate() {
        assert_eq!(notes.get(at), Some(&*note(row)));
        assert_eq!(numbers[at].to_bits(), number(row).to_bits());
        assert_eq!(
            (table.place(at), table.row_number(at)),
            (line(row), row + 1)
        );
    }
}

fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

#[test]
fn any_number_of_threads_reads_the_same_rows_and_batches() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text() + "Total,,,1\r\n").unwrap();
    let (options, wanted) = (
        ReadOptions::default(),
        Wanted::named(["x", "note", "absent"]),
    );
    let batch_sizes = |threads| {
        with_threads(threads, || {
            let table = options.read(&file, &wanted).unwrap();
            assert_eq!(
                (table.rows(), table.columns().len(), table.header().len()),
                (ROWS, 2, 4)
            );
            assert_holds_rows(&table, 0);
            let mut sizes = Vec::new();
            for batch in options.batches(&file, &wanted, 15_000).unwrap() {
                let batch = batch.unwrap();
                assert_holds_rows(&batch, sizes.iter().sum());
                sizes.push(batch.rows());
            }
            sizes
        })
    };
    let sizes = batch_sizes(1);
    assert!(
        sizes.len() > 2 && sizes.iter().sum::<usize>() == ROWS,
        "{sizes:?}"
    );
    assert_eq!(batch_sizes(5), sizes);
}

#[test]
fn a_stream_of_unknown_size_reads_the_same() {
    let table = read(streams::gzip(text()));
    assert_eq!(table.rows(), ROWS);
    assert_holds_rows(&table, 0);
}

#[test]
fn the_first_fault_is_the_one_reported() {
    let text = text()
        .replace("\n45002,", "\n45002,,")
        .replace("\n55002,", "\n55002,,");
    let message = with_threads(5, || refusal(text));
    assert_mentions(&message, &[&format!("{} has 5 cells", line(45_002))]);
}

#[test]
fn stray_text_is_found_far_down() {
    let table = read(text().replace("\n45002,", "\n45OO2,"));
    assert_mentions(&values(&table, "id"), &[&line(45_002).to_string(), "45OO2"]);
}
