//! Tables, readers for the files that researchers have, and formulas.

mod read;
mod table;

pub use read::{ReadError, ReadNote, ReadOptions, Source, Wanted};
pub use table::{
    Column, ColumnError, ColumnProblem, Factor, Place, Table, TableError, ValueLabel, Values,
};
