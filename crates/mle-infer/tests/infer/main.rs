//! Tests of the public interface.

mod bootstrap;
mod categories;
mod common;
mod comparing;
mod families;
mod firth;
mod fitting;
mod long;
mod mprobit;
mod output;
mod profiling;
mod saved;
mod size;
mod testing;
mod separation;
