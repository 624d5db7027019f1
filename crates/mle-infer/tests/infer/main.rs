//! Tests of the public interface.

mod bootstrap;
mod categories;
mod closures;
mod common;
mod comparing;
mod edges;
mod families;
mod firth;
mod fitting;
mod invariance;
mod kinds;
mod long;
mod messages;
mod mprobit;
mod null;
mod output;
mod paths;
mod pilot;
mod profiling;
mod refitting;
mod saved;
mod separation;
mod size;
mod spec;
mod testing;
mod wide_factor;
