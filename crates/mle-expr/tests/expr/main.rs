//! Tests of the public interface.

mod derivatives;
mod evaluation;
mod special_functions;
