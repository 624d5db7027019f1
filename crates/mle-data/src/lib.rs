//! Tables, readers for the files that researchers have, and formulas.

mod read;
mod table;

pub use read::{Batches, Format, ReadError, ReadFault, ReadNote, ReadOptions, Source, Wanted};
pub use table::{
    Column, ColumnError, ColumnKind, ColumnProblem, Description, Factor, LevelCount, Place, Table,
    TableError, ValueLabel, Values,
};
