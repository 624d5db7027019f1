//! Tests of tables, readers and formulas through the public interface.

mod read;
mod table;
