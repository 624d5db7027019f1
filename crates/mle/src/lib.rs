#![doc = include_str!("../README.md")]

pub use mle_data::{Column, ReadOptions, Table};
pub use mle_dist::{
    Design, Distribution, Equation, Expr, Family, Likelihood, Role, Row, Shape, families, stream,
};
pub use mle_infer::{
    Candidate, Clusters, Coefficient, Comparison, Derived, Estimate, Estimator, Fit, Function,
    Level, LogLikelihood, Model, Profile, Spec, TestKind, Tests, Vcov, Warning, Weighting,
};
pub use mle_optim::Method;
#[cfg(feature = "plots")]
pub use mle_report::{Figure, PlotFormat};
pub use mle_report::{Format, Report};
pub use mle_sim::bayes::{Posterior, Sampler};
pub use mle_sim::diagnose::{Checks, Diagnosis};
pub use mle_sim::study::Study;
pub use mle_sim::table::Tabulation;
pub use mle_sim::{Effects, Error, Predictions, Simulation, SurvivalCurves};

pub use {
    mle_data as data, mle_dist as dist, mle_expr as expr, mle_infer as infer, mle_optim as optim,
    mle_report as report, mle_sim as sim,
};

/// The examples of the other crates' front pages and of the manual, which run as tests here.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../../mle-data/README.md")]
    struct Data;
    #[doc = include_str!("../../mle-dist/README.md")]
    struct Dist;
    #[doc = include_str!("../../mle-expr/README.md")]
    struct Expr;
    #[doc = include_str!("../../mle-infer/README.md")]
    struct Infer;
    #[doc = include_str!("../../mle-optim/README.md")]
    struct Optim;
    #[doc = include_str!("../../mle-report/README.md")]
    struct Report;
    #[doc = include_str!("../../mle-sim/README.md")]
    struct Sim;
    #[doc = include_str!("../../../docs/custom.md")]
    struct Custom;
    #[doc = include_str!("../../../docs/rust.md")]
    struct Rust;
}
