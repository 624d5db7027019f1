//! Tests of the public interface.

mod categories;
mod common;
mod families;
mod firth;
mod fitting;
mod long;
mod mprobit;
