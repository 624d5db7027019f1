//! From a [log-likelihood](crate::LogLikelihood) to its maximum. It knows no files, formulas or families.

pub(crate) mod basis;
mod certificate;
mod diagnosis;
pub(crate) mod estimator;
mod free;
pub(crate) mod limit;
pub(crate) mod newton;
pub(crate) mod problem;
pub(crate) mod refit;
mod result;
pub(crate) mod search;
pub(crate) mod space;

pub use estimator::Estimator;
pub use free::FreeLikelihood;
pub use limit::Course;
pub use result::{Caveat, Coefficient, Estimate, Omission, Status};
pub use search::{Iteration, OtherMaximum, Searched};
