//! From a likelihood to its maximum.

mod basis;
mod bootstrap;
pub(crate) mod climb;
mod covariance;
mod estimator;
mod firth;
mod free;
mod null;
pub(crate) mod problem;
mod refit;
mod result;
pub(crate) mod space;
mod start;
mod two_step;

pub use bootstrap::Bootstrap;
pub use covariance::{Clusters, Covariance, Vcov, Weighting};
pub use estimator::Estimator;
pub use free::FreeLikelihood;
pub use refit::Refits;
pub use result::{Caveat, Coefficient, Estimate, Omission, Status};
