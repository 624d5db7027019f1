//! Tests of the public interface.

mod categories;
mod common;
mod fitting;
mod long;
