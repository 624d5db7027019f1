//! Tests of the public interface.

mod averages;
mod derivatives;
mod evaluation;
mod special_functions;
