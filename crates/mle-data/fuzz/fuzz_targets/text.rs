//! Any bytes give an error or a consistent table, and never a panic or a hang.
//!
//! From `crates/mle-data`: `cargo +nightly fuzz run text -- -max_total_time=600 -max_len=2048`.
#![no_main]

use std::io::Cursor;

use libfuzzer_sys::fuzz_target;
use mle_data::{Place, ReadOptions, Wanted};

fuzz_target!(|input: &[u8]| {
    // The last byte picks the options, so that sample files serve as seeds.
    let Some((&choice, bytes)) = input.split_last() else {
        return;
    };
    let pick = |shift: u8| usize::from((choice ^ b'\n') >> shift & 3);
    let options = ReadOptions {
        delimiter: [None, Some(' '), Some(','), Some('-')][pick(0)],
        decimal: [None, None, Some('.'), Some(',')][pick(2)],
        skip: [None, None, Some(0), Some(3)][pick(4)],
        missing: ["9", "x", "1,5"][..pick(6)]
            .iter()
            .map(|&mark| mark.to_owned())
            .collect(),
        sheet: None,
    };
    let Ok(table) = options.read_stream("fuzz", Cursor::new(bytes.to_vec()), &Wanted::All) else {
        return;
    };
    assert_eq!(table.describe().len(), table.header().len());
    for column in table.columns() {
        assert_eq!(column.len(), table.rows());
        if let Some(numbers) = column.as_numbers() {
            assert_eq!(
                column.missing(),
                numbers.iter().filter(|x| x.is_nan()).count()
            );
            assert_eq!(
                column.first_infinite(),
                numbers.iter().position(|x| x.is_infinite())
            );
        }
    }
    // Each row is on a later line than the one before, and that line is not empty.
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\r', '\n']).collect();
    let mut previous = 1;
    for row in 0..table.rows() {
        let Place::Line(line) = table.place(row) else {
            panic!("text has lines");
        };
        assert!(line > previous);
        let is_recoded = matches!(bytes, [0x1F | 0xFE | 0xFF, ..]);
        assert!(is_recoded || !lines[line - 1].is_empty());
        previous = line;
    }
});
