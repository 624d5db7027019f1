//! The Rust that each page shows. A file is printed whole, so it uses only the public crates.

pub mod bayes;
pub mod censoring;
pub mod choice;
pub mod efficiency;
pub mod gradient;
pub mod grid_cost;
pub mod heteroskedastic;
pub mod likelihood;
pub mod local_maxima;
pub mod mroz;
pub mod normal;
pub mod optimizers;
pub mod precision;
pub mod profiles;
pub mod properties;
pub mod sampling_plans;
pub mod tests;
pub mod turnout;
