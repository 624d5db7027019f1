//! Tests of the public interface.

mod bayes;
mod diagnose;
mod study;
mod study_file;
