//! Tests of the public interface.

mod battery;
mod engine;
mod reference;
mod trial;
