//! Tables made of the rows of others.

use super::{Column, Draft, Factor, Origin, Places, Table, Values};

impl Table {
    /// The rows of these tables, one after another, each keeping its place in the file.
    ///
    /// # Panics
    /// Unless there is a table, and all have the same columns, as the batches of a file do.
    pub fn stack(tables: &[Table]) -> Table {
        let first = &tables[0];
        let column = |at: usize| stack(tables.iter().map(|table| &table.columns[at]).collect());
        let (mut places, mut rows) = (Places::default(), 0);
        for table in tables {
            (0..table.rows).for_each(|row| places.push(rows + row, table.place(row)));
            rows += table.rows;
        }
        let origin = Origin {
            source: first.source().cloned(),
            notes: first.notes().to_vec(),
            places,
            rows_before: 0,
        };
        let columns = (0..first.columns.len()).map(column).collect();
        Table::from_parts(first.header.to_vec(), columns, rows, origin)
    }
}

fn stack(parts: Vec<&Column>) -> Column {
    let numbers = || {
        let mut all = Draft::with_room(parts.iter().map(|part| part.len()).sum());
        for part in &parts {
            all.extend_from_slice(part.as_numbers().expect("the parts are of one type"));
        }
        all.finish()
    };
    let factors = (parts.iter()).map(|part| part.as_factor().expect("the parts are of one type"));
    parts[0].with_values(match parts[0].values() {
        Values::Numbers(_) => Values::Numbers(numbers()),
        Values::Logical(_) => Values::Logical(numbers()),
        // Levels that a file declares are the same in every part, and keep their order.
        Values::Text(first) if factors.clone().all(|other| other.levels == first.levels) => {
            let codes = factors.flat_map(|factor| factor.codes.iter().copied());
            Values::Text(Factor {
                codes: codes.collect(),
                ..first.clone()
            })
        }
        Values::Text(_) => {
            Values::Text(Factor::new(factors.flat_map(|factor| {
                (0..factor.codes.len()).map(|row| factor.get(row))
            })))
        }
    })
}
