//! Maximum-likelihood estimation: a specification goes in, and an immutable fit comes out.
//!
//! # From a file and a formula
//!
//! ```
//! use mle_infer::{Model, families::Probit};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let formula = "inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";
//! let fit = Model::new(Probit, formula).fit_file("fixtures/mroz.csv")?;
//! println!("{fit}");
//! assert!((fit.coefficient("educ")?.estimate - 0.1309).abs() < 1e-4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # After the fit
//!
//! ```
//! use mle_infer::{Level, Model, families::Probit};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let fit = Model::new(Probit, "inlf ~ educ + exper + I(exper^2)").fit_file("fixtures/mroz.csv")?;
//! let tests = fit.test("exper = 0, I(exper^2) = 0")?; // Wald, likelihood ratio and score
//! assert!(tests.tests.iter().all(|test| test.p_value < 0.001));
//! let peak = fit.derive("-exper/(2*I(exper^2))", Level::default())?;
//! let profile = fit.profile(&["educ"], Level::default())?;
//! println!("{} years; educ is at least {:?}", peak.estimate, profile.intervals[0].conf_low);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # From plain slices
//!
//! ```
//! use mle_infer::{Design, Estimator, Likelihood, families::Poisson};
//!
//! let visits = [1.0, 3.0, 2.0, 5.0, 7.0, 6.0];
//! let insured = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
//! let design = Design::intercept().column("insured", &insured);
//! let likelihood = Likelihood::of(Poisson).response(&visits).regressors(design).build()?;
//! let estimate = Estimator::new().maximize(&likelihood)?;
//! assert!((estimate.values()[1].exp() - 3.0).abs() < 1e-12); // the ratio of the two means
//! # Ok::<(), mle_infer::Error>(())
//! ```
//!
//! # With a family of your own
//!
//! Write one row's log-density. The derivatives, the vector code and the threads come with it.
//!
//! ```
//! use mle_infer::{Column, Equation, Expr, Family, Model, Row, Shape, SpecialCase, Table};
//!
//! struct Rayleigh;
//!
//! impl Family for Rayleigh {
//!     fn name(&self) -> &str {
//!         "rayleigh"
//!     }
//!     fn equations(&self, _: &Shape) -> Vec<Equation> {
//!         vec![Equation::log_of("sigma", 0)]
//!     }
//!     fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
//!         let ([log_sigma], y) = (row.predictors(), row.response());
//!         y.ln() - 2.0 * log_sigma - 0.5 * (y / log_sigma.exp()).square()
//!     }
//! }
//!
//! let table = Table::new(vec![Column::numbers("wind", vec![1.0, 7.0, 5.0, 5.0])])?;
//! let fit = Model::new(Rayleigh, "wind ~ 1").fit(&table)?;
//! assert!((fit.values()[0].exp().powi(2) - 12.5).abs() < 1e-10); // half the mean square
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod absorbed;
mod caution;
mod cox;
mod error;
mod estimate;
mod fit;
mod goodness;
mod imputed;
mod inference;
mod level;
mod likelihood;
#[doc(hidden)]
pub mod listing;
mod matrix;
mod model;
mod names;
mod orthonormal;
mod output;
pub mod progress;
mod random;
mod row_sum;
mod saved;
mod short_panel;
mod spec;
mod summary;
mod tally;
mod unconditional;
mod variance;
mod vector;
mod warning;

pub use absorbed::{AbsorbedEffects, AbsorbedTerm, EffectsError};
pub use cox::{Baseline, KaplanMeier, SurvivalStep};
pub use error::{
    AbsorbedError, ChoiceError, DesignError, Difference, Error, InferenceError, MemoryError,
    ModelError, NaturalEnd, NoEstimate, Obstacle, RandomError, Shortage, SpecError,
};
pub use estimate::{
    Caveat, Coefficient, Course, Estimate, Estimator, FreeLikelihood, Iteration, Omission,
    OtherMaximum, Searched, Status,
};
pub use fit::Fit;
pub use imputed::Pooled;
pub use inference::TermTest;
pub use inference::{
    Candidate, Comparison, Criteria, Derived, Hypothesis, Information, Interval, PairTest, Profile,
    ProfilePoint, Reference, Region, Scores, Surface, SurfaceAxis, Test, TestKind, Tests,
};
pub use level::{Level, Uncertainty};
pub use likelihood::{
    Estimable, Function, Incumbent, LogLikelihood, Modality, Shared, Start, Traits,
};
pub use mle_data::{Column, ReadOptions, Table};
pub use mle_dist::{
    Boundary, Design, Equation, Expr, Family, INTERCEPT, Likelihood, Margin, Order, Parameter,
    Ratio, Role, Row, Shape, SpecialCase, Totals, families,
};
pub use mle_expr::setting;
pub use mle_groups::risk_sets::Ties;
pub use mle_optim::Method;
pub use mle_optim::linalg::Symmetric;
pub use model::{
    Choosers, Coding, Dropped, Extras, Frame, Given, Layout, Lonely, LongForm, Memory, Model,
    Opened, read_within_memory,
};
pub use names::{Names, short_name};
pub use output::{FileKind, OtherKind, WriteError, write_whole, write_whole_with};
pub use random::{
    BoundaryTest, ComponentKind, GroupCount, GroupEffect, GroupEffects, Integration, Random,
    RandomEffects, RandomSummary, RandomView, VarianceComponent,
};
pub use row_sum::compact::total as compact_total;
pub use row_sum::influence::{Influence, InfluentialRow};
pub use row_sum::{FAR, FoldFailure};
pub use saved::{FORMAT_VERSION, SavedError};
pub use spec::Spec;
pub use summary::{NaturalScale, Omitted, Summary, VcovRows};
pub use tally::Tally;
pub use unconditional::{Deviations, Unconditional};
pub use variance::root::CompactRoot;
pub use variance::{AtMaximum, Bootstrap, Clusters, Covariance, Spread, Variance, Vcov, Weighting};
pub use warning::{Facts, Warning, WarningCode, listed};
