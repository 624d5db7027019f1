//! From a likelihood to its maximum.

mod basis;
mod bootstrap;
mod bread;
pub(crate) mod climb;
pub(crate) mod compact;
mod covariance;
mod diagnosis;
mod estimator;
mod firth;
mod free;
mod limit;
mod null;
mod pilot;
mod plan;
pub(crate) mod problem;
pub(crate) mod refit;
mod regressions;
mod relations;
mod result;
pub(crate) mod root;
pub(crate) mod sandwich;
mod search;
pub(crate) mod shortfall;
pub(crate) mod space;
mod start;
mod two_step;
mod two_way;
mod verdict;

pub use bootstrap::Bootstrap;
pub use covariance::{Clusters, Covariance, Vcov, Weighting};
pub use estimator::Estimator;
pub use free::FreeLikelihood;
pub use limit::{Course, FAR};
pub use refit::FoldFailure;
pub use result::{Caveat, Coefficient, Estimate, Omission, Status};
pub use search::{Iteration, Searched};

/// Multiples of either sign and of a size near 1, with no pattern that data could share.
fn scatter(count: usize, salt: u64) -> Vec<f64> {
    scatter_from(mle_dist::DEFAULT_SEED, count, salt)
}

fn scatter_from(seed: u64, count: usize, salt: u64) -> Vec<f64> {
    use rand::RngExt;
    let mut random = mle_dist::stream(seed, salt);
    let draws = (0..count).map(|_| random.random_range(-1.0..1.0));
    draws
        .map(|draw: f64| draw + 0.5_f64.copysign(draw))
        .collect()
}
