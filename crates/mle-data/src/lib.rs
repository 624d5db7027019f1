//! Tables, readers for the files that researchers have, and formulas.

pub mod formula;
mod read;
mod table;

pub use formula::{
    Block, DesignColumns, Formula, FormulaError, FormulaErrorKind, Intercept, Level, Part, Recipe,
    Terms, Variable, VariableKind, evaluate, hoist_text, hoist_text_in_new_data,
};
pub use read::{Batches, Format, ReadError, ReadFault, ReadNote, ReadOptions, Source, Wanted};
pub use table::{
    Column, ColumnError, ColumnKind, ColumnProblem, Description, Factor, LevelCount, Place, Table,
    TableError, ValueLabel, Values,
};
