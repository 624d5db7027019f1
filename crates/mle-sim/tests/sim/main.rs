//! Tests of the public interface.

mod bayes;
mod study;
