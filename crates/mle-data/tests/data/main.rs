//! Tests of tables, readers and formulas through the public interface.

mod buffer;
mod read;
mod table;
