//! Tests of the public interface.

mod averages;
mod bivariate;
mod densities;
mod derivatives;
mod evaluation;
mod special_functions;
