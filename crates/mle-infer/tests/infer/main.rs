//! Tests of the public interface.

mod common;
mod fitting;
