//! Tests of the public interface.

mod categories;
mod common;
mod firth;
mod fitting;
mod long;
mod mprobit;
