//! Tests of the public interface.

mod battery;
mod engine;
mod named;
mod reference;
mod trial;
