//! Tests of the public interface.

mod engine;
