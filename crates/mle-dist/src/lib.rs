//! Likelihood families, and their values and derivatives over columns of data.
//!
//! A [`Family`] is one row's log-density, written once as an expression in its linear predictors.
//! A [`Likelihood`] joins it to data, and gives the exact gradient and Hessian in one pass.
//!
//! ```
//! use mle_dist::{Design, Likelihood, Order, families::Poisson};
//!
//! let (visits, age) = ([0.0, 1.0, 4.0], [2.0, 3.0, 5.0]);
//! let likelihood = Likelihood::of(Poisson)
//!     .response(&visits)
//!     .regressors(Design::intercept().column("age", &age))
//!     .build()?;
//!
//! let at_zero = likelihood.evaluate(&[0.0, 0.0], Order::Hessian);
//! assert_eq!(at_zero.gradient, [2.0, 13.0]);
//! assert_eq!(at_zero.hessian[(1, 1)], -38.0);
//! # Ok::<(), mle_dist::Error>(())
//! ```
//!
//! A [`Distribution`] has a density, cdf, mean and draws. It is one of the usual ones by name, such as
//! [`Distribution::poisson`], or any family at given parameters.
//!
//! This crate knows no files, formulas or optimizers. `mle-infer` maximises a likelihood.

mod builder;
mod design;
mod distribution;
mod edge;
mod engine;
mod equation;
mod error;
pub mod families;
mod family;
pub mod law;
mod likelihood;
mod named;
mod nest;
mod random;
mod row;
mod shape;
mod special_case;

pub use builder::Builder;
pub use design::{Data, Design, Values};
pub use distribution::Distribution;
pub use edge::{Boundary, Margin};
pub use engine::{
    Assemble, Batches, Combination, GroupSums, Kernel, Order, PassError, Reader, Request, Rows,
    Sample, Subsample, Totals, View, Walk,
};
pub use equation::{Equation, INTERCEPT, Natural, Parameter, Ratio, Regressors};
pub use error::Error;
pub use family::{
    Caution, Family, Implied, IntoFamily, Manual, Quantity, Requirement, ResponseKind, Start,
};
pub use likelihood::Likelihood;
pub use mle_expr::{Expr, Graph, LN_2PI};
pub use nest::{Nest, NestError};
pub use random::{DEFAULT_SEED, stream};
pub use row::{Observation, Point, Row};
pub use shape::{Role, Shape, Simulation};
pub use special_case::SpecialCase;
