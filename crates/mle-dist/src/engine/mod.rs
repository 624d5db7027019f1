//! Sums any function of a row, with its derivatives by the parameters, over blocks of rows.
//!
//! A pass takes each block through three steps while it is in cache: the linear predictors from
//! the columns (`stage`), the row function and its derivatives by the predictors (`kernel`), and
//! their products with the columns (`sums`). Blocks are added in a fixed order (`tasks`), so the
//! number of threads changes no digit.

mod average;
mod draws;
mod groups;
mod histogram;
mod kernel;
mod pass;
mod predictor;
mod products;
mod reader;
mod request;
mod rows;
mod sample;
mod select;
mod spread;
mod stage;
mod stream;
mod subsample;
mod sums;
mod tally;
mod tasks;
mod totals;
mod walk;

pub use groups::GroupSums;
pub use kernel::{Kernel, Order};
pub use predictor::Combination;
pub(crate) use predictor::Predictor;
pub use reader::Reader;
pub use request::{Request, View};
pub use rows::{PassError, Rows};
pub use sample::Sample;
pub(crate) use sample::Signature;
pub use stream::Batches;
pub use subsample::Subsample;
pub use totals::{Assemble, Totals};
pub use walk::Walk;
