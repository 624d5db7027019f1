//! The replications, one file each.

use super::{Findings, Result};

/// One of the lectures' examples.
#[derive(Clone, Copy, Debug)]
pub struct Replication {
    /// Its name on the command line, which is also that of its folder and its snapshot.
    pub name: &'static str,
    /// Its subject.
    pub title: &'static str,
    /// Computes it, and writes nothing.
    pub run: fn() -> Result<Findings>,
}

mod bayes;
mod censoring;
mod choice;
mod grid_cost;
mod heteroskedastic;
mod local_maxima;
mod mroz;
mod normal;
mod optimizers;
mod properties;
mod tests;
mod turnout;

const fn entry(
    name: &'static str,
    title: &'static str,
    run: fn() -> Result<Findings>,
) -> Replication {
    Replication { name, title, run }
}

/// Every replication, in the order of the report.
#[rustfmt::skip]
pub const ALL: [Replication; 12] = [
    entry("bayes", "Bayesian updating of a mean", bayes::run),
    entry("turnout", "One turnout rate, found four ways", turnout::run),
    entry("grid-cost", "What a grid search costs", grid_cost::run),
    entry("local-maxima", "Local and global maxima", local_maxima::run),
    entry("optimizers", "Nine optimizers compared", optimizers::run),
    entry("normal", "Least squares and maximum likelihood", normal::run),
    entry("heteroskedastic", "A model of the variance", heteroskedastic::run),
    entry("properties", "Properties of the estimator", properties::run),
    entry("censoring", "Censoring: least squares and tobit", censoring::run),
    entry("mroz", "Married women's hours of work", mroz::run),
    entry("tests", "Three tests, and measures of fit", tests::run),
    entry("choice", "A choice among three sites", choice::run),
];
