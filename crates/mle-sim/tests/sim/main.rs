//! Tests of the public interface.

mod absorbed;
mod bayes;
mod diagnose;
mod quantities;
mod study;
mod study_file;
