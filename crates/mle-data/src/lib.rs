//! Tables, readers for the files that researchers have, and formulas.
//!
//! [`Table::read`] reads a file as it was saved, and [`ReadOptions`] loads only some columns or
//! settles what a file leaves ambiguous. The [`formula`] module turns a table into the columns of
//! a model.
//!
//! ```
//! use mle_data::{Place, ReadOptions, Wanted};
//!
//! let file = "Survey of 2024\nincome;city;age\n5,07;Zürich;79\nNA;Basel;21\n4,5;Basel;4O\n";
//! let table = ReadOptions::default().read_stream("survey", file.as_bytes(), &Wanted::All)?;
//!
//! let income = table.column("income")?;
//! assert_eq!(income.as_numbers().unwrap()[0], 5.07);
//! assert_eq!(income.missing(), 1);
//! assert_eq!(*table.column("city")?.as_factor().unwrap().levels, ["Basel", "Zürich"]);
//! assert_eq!(table.place(0), Place::Line(3));
//!
//! // A fault stays with its column, and matters only when that column is asked for.
//! let fault = table.column("age").unwrap_err().to_string();
//! assert!(fault.starts_with("column `age` holds numbers, but line 5 has \"4O\""));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `readers` reads delimited text and gzip. The features `stata`, `spss`, `excel`
//! and `parquet` add those formats.

#![cfg_attr(
    not(feature = "readers"),
    allow(
        dead_code,
        unused_imports,
        reason = "tables have helpers for the readers"
    )
)]

pub mod formula;
#[cfg_attr(not(feature = "readers"), path = "read/absent.rs")]
mod read;
mod table;

pub use formula::{
    Block, Constants, Deriver, DesignColumns, DesignSize, Formula, FormulaError, FormulaErrorKind,
    GroupNames, GroupedKind, GroupedTerm, Grouping, Groups, Intercept, Level, Part, Pass, Piece,
    Population, Reach, Recipe, Terms, Usage, Variable, VariableKind, category_columns,
    derived_names, evaluate, hoist_text, hoist_text_in_new_data, whole_column_call,
};
pub use read::{
    Batches, Edition, Format, Lender, Loan, Partitions, ReadError, ReadFault, ReadNote,
    ReadOptions, Scan, Source, Wanted, is_decoding,
};
pub use table::{
    Buffer, Checksum, Column, ColumnError, ColumnKind, ColumnProblem, Date, DateOrder, Description,
    Factor, LevelCount, Overview, Partition, Place, Table, TableError, ValueLabel, Values,
    Weighted, Weights,
};
