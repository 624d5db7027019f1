//! Searches for the maximum of any function of real numbers.
//!
//! An [`Objective`] is the function, a [`Search`] says where to start and when to stop, and any
//! [`Optimizer`] turns the two into an [`Outcome`]. Everything maximises; wrap an objective in
//! [`Negated`] to minimise it.
//!
//! ```
//! use mle_optim::{Bounds, MultiStart, Newton, Optimizer, Search, from_fn};
//!
//! // Himmelblau's function, upside down, has four peaks of height 0.
//! let hills = from_fn(2, |x| {
//!     -(x[0] * x[0] + x[1] - 11.0).powi(2) - (x[0] + x[1] * x[1] - 7.0).powi(2)
//! });
//! let search = Search::from(vec![2.5, 2.5]).within(Bounds::cube(2, -5.0, 5.0)?);
//!
//! let nearest = Newton::default().maximize(&hills, &search)?;
//! assert!(nearest.stop.is_converged());
//! assert!((nearest.point[0] - 3.0).abs() < 1e-6 && (nearest.point[1] - 2.0).abs() < 1e-6);
//!
//! let survey = MultiStart::new(Newton::default(), 40).survey(&hills, &search)?;
//! assert_eq!(survey.maxima.len(), 4);
//! # Ok::<(), mle_optim::Error>(())
//! ```
//!
//! | method | needs | choose it for |
//! | --- | --- | --- |
//! | [`Newton`] | Hessian | smooth functions: fewest evaluations, most digits, any units |
//! | [`Bfgs`] | gradient | smooth functions with a costly Hessian |
//! | [`Lbfgs`] | gradient | very many coordinates |
//! | [`Bhhh`] | each term's gradient | log-likelihoods |
//! | [`GradientAscent`] | gradient | teaching |
//! | [`NelderMead`] | values | kinks, in a few dimensions |
//! | [`Grid`] | values | any shape, in very few dimensions |
//! | [`Annealing`], [`Genetic`], [`Swarm`] | values | many peaks, jumps |
//! | [`Metropolis`] | values | a sample from round the peak |
//! | [`MultiStart`] | another method | listing the peaks |
//!
//! [`Method`] picks one by name. Derivatives that an objective does not supply come from finite
//! differences, which assume that coordinates are not much smaller than 0.1 in scale, and may look
//! just outside the bounds. A value of NaN marks a bad point, which every method steps back from.
//! The same seed gives the same result on any number of threads.

mod annealing;
mod ascent;
mod bfgs;
mod bhhh;
mod bounds;
mod differences;
mod error;
mod genetic;
mod gradient;
mod grid;
mod lbfgs;
pub mod linalg;
mod method;
mod metropolis;
mod multi_start;
mod nelder_mead;
mod newton;
mod noise;
mod objective;
mod outcome;
#[cfg(feature = "parallel")]
mod parallel;
#[cfg(not(feature = "parallel"))]
mod parallel {
    pub(crate) fn map<T, R>(items: &[T], work: impl Fn(&T) -> R) -> Vec<R> {
        items.iter().map(work).collect()
    }
}
mod run;
mod search;
mod secant;
mod swarm;

pub use annealing::Annealing;
pub use bfgs::Bfgs;
pub use bhhh::Bhhh;
pub use bounds::Bounds;
pub use error::Error;
pub use faer::{Mat, MatRef};
pub use genetic::Genetic;
pub use gradient::GradientAscent;
pub use grid::Grid;
pub use lbfgs::Lbfgs;
pub use method::Method;
pub use metropolis::Metropolis;
pub use multi_start::{Maximum, MultiStart, Survey};
pub use nelder_mead::NelderMead;
pub use newton::Newton;
pub use objective::{Curvature, Negated, Objective, Slope, from_fn, with_gradient};
pub use outcome::{Evaluations, Outcome, Step, Stop};
pub use search::{Optimizer, Search, Watcher};
pub use swarm::Swarm;
