//! Where long columns lie in memory.

use std::collections::HashSet;
use std::fmt::Write;

use mle_data::{Block, Buffer, Column, Formula, Intercept, ReadOptions, Table, Wanted};

const ROWS: usize = 40_000;

fn address<T>(values: &[T]) -> usize {
    values.as_ptr().addr()
}

fn assert_on_cache_lines(table: &Table) {
    for column in table.columns() {
        let codes = || address(&column.as_factor().unwrap().codes);
        let start = column.as_numbers().map_or_else(codes, address);
        assert_eq!(start % 64, 0, "{}", column.name());
    }
}

/// Its length is unknown to the reader, so the columns grow as they are read.
fn table() -> Table {
    let mut text = "x,z,g\n".to_owned();
    for row in 0..ROWS {
        writeln!(text, "{row},{},{}", row % 7, ["a", "b", "c"][row % 3]).unwrap();
    }
    let options = ReadOptions::default();
    (options.read_stream("rows", std::io::Cursor::new(text), &Wanted::All)).unwrap()
}

#[test]
fn a_vector_is_taken_without_a_copy() {
    let numbers = vec![1.5; ROWS];
    let start = address(&numbers);
    let column = Column::numbers("x", numbers);
    assert_eq!(address(column.as_numbers().unwrap()), start);
}

#[test]
fn collected_columns_start_on_many_lines_of_a_page() {
    let columns = Vec::from_iter((0..32).map(|_| Buffer::from_iter(0..ROWS as u32)));
    let places = HashSet::<_>::from_iter(columns.iter().map(|own| address(own) % 4096));
    assert!(places.len() > 12 && places.iter().all(|place| place % 64 == 0));
    assert!(columns[31].iter().copied().eq(0..ROWS as u32));
}

#[test]
fn columns_start_on_a_cache_line_when_read_filtered_or_computed() {
    let table = table();
    assert_on_cache_lines(&table);

    let formula = Formula::parse("~ log(x + 1) * z * g").unwrap();
    let terms = formula.parts()[0].expand(table.header(), &[]).unwrap();
    let recipe = terms.learn(&table, Intercept::AsWritten).unwrap();
    for block in recipe.build(&table).unwrap().blocks {
        match block {
            Block::Numeric(values) => assert_eq!(address(&values) % 64, 0),
            Block::Coded { codes, .. } => assert_eq!(address(&codes) % 64, 0),
            _ => {}
        }
    }

    let keep = Vec::from_iter((0..ROWS).map(|row| row % 4 != 1));
    let copied = table.clone().filter(&keep);
    for kept in [copied, table.filter(&keep)] {
        assert_on_cache_lines(&kept);
        let expected = (0..ROWS).filter(|&row| keep[row]).map(|row| row as f64);
        let x = kept.column("x").unwrap().as_numbers().unwrap();
        assert!(x.iter().copied().eq(expected));
    }
}
