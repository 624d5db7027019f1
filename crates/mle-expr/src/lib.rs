//! Expression graphs with exact derivatives, evaluated over blocks of rows with vector instructions.
//!
//! Build an [`Expr`] in a [`Graph`] with operators and methods, or parse one from text. Differentiate
//! it as often as you like, then [`evaluate`] it over columns. The special functions hold their
//! accuracy far into the tails, and so do their derivatives.
//!
//! ```
//! use mle_expr::{Graph, Input, evaluate};
//!
//! let graph = Graph::new();
//! let (y, index) = (graph.input(0), graph.input(1));
//! let probit = ((2.0 * y - 1.0) * index).log_pnorm();
//!
//! let inputs = [Input::Scalar(1.0), Input::Column(&[0.0, -50.0])];
//! let results = evaluate(&[probit, probit.derivative(index)], &inputs, 2);
//!
//! assert!((results[0][0] - 0.5_f64.ln()).abs() < 1e-15);
//! assert!((results[1][1] - 50.019_984).abs() < 1e-6); // where pnorm itself has underflowed
//! ```
//!
//! This crate knows nothing of files, models or optimisation.

mod average;
mod between;
mod bivariate;
pub mod density;
mod derivative;
mod expr;
mod graph;
mod lower;
mod machine;
mod node;
mod program;
mod registers;
mod reverse;
pub mod setting;
mod simd;
mod structure;
pub mod syntax;

pub use expr::{Expr, LN_2PI, Operand};
pub use graph::Graph;
pub use machine::{Input, Machine, evaluate};
pub use program::Program;
pub use simd::{BLOCK_ROWS, Block, InstructionSet, WIDEST};
pub use syntax::{Syntax, SyntaxError, SyntaxErrorKind, nearest};
