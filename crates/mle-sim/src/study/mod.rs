//! Monte Carlo studies: draw many data sets, apply estimators to each, and see how they do.
//!
//! ```
//! use mle_infer::{Design, Estimator, Likelihood, Role, families::Tobit};
//! use mle_sim::study::{Measures, Study, normals};
//!
//! let results = Study::new(|rows, rng| {
//!     let (x, errors) = (normals(rng, rows, 0.0, 1.0), normals(rng, rows, 0.0, 1.0));
//!     let y: Vec<f64> = x.iter().zip(errors).map(|(x, e)| (0.5 * x + e).max(0.0)).collect();
//!     (x, y)
//! })
//! .estimator("tobit", |(x, y)| {
//!     let design = Design::intercept().column("x", x);
//!     let tobit = Likelihood::of(Tobit).response(y).column(Role::Left, 0.0).regressors(design);
//!     Ok(Estimator::new().maximize(&tobit.build()?)?)
//! })
//! .estimator("counting", |(_, y)| {
//!     let censored = y.iter().filter(|&&y| y == 0.0).count();
//!     Ok(Measures::new().value("censored", censored as f64 / y.len() as f64))
//! })
//! .truth("x", 0.5)
//! .truth("censored", 0.5)
//! .sizes([100, 400])
//! .replicates(200)
//! .run()?;
//!
//! let slope = results.of("tobit", "x", 400)?;
//! assert!(slope.bias.unwrap().agrees_with(0.0) && slope.coverage.unwrap().agrees_with(0.95));
//! # Ok::<(), mle_sim::Error>(())
//! ```
//!
//! [`Study::load`] reads a study from a TOML file, as `mle study` does.
//!
//! Each sample size and replicate has a random stream of its own. So no digit depends on the
//! threads, on the other sizes, or on whether the study is run whole or in [shards](Shard).

mod error;
mod file;
mod measures;
mod performance;
mod plan;
mod record;
mod results;
mod shard;

use std::ops::Range;

use mle_infer::Level;
use mle_infer::progress::Task;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::Error;
use plan::{Plan, Target};
use record::Record;

pub use error::StudyError;
pub use measures::{Measure, Measures};
pub use performance::{MonteCarlo, Omissions, Performance};
pub use plan::{MAX_ESTIMATES, MAX_REPLICATES, MAX_ROWS};
pub use record::Draw;
pub use results::{Failures, Results};
pub use shard::{Part, Shard};

/// The random numbers of one replicate. It is a generator for `rand` and `rand_distr`.
pub type Stream = rand_pcg::Pcg64;

/// The replicates whose estimates are held with their names before they are filed.
const BATCH: usize = 2048;
/// From this size one fit uses every thread, and several data sets at once would only cost memory.
const LARGE_SAMPLE: usize = 500_000;

/// It is given the size and the study's seed.
type Generate<'a, D> = Box<dyn Fn(usize, u64, &mut Stream) -> Result<D, Error> + Sync + 'a>;
type Estimate<'a, D> = Box<dyn Fn(&D, Level) -> Result<Measures, Error> + Sync + 'a>;

/// A way to draw data of type `D`, and the estimators to try on them.
///
/// The default is 1,000 replicates of 100 rows, with intervals and tests at 95%.
#[must_use]
pub struct Study<'a, D> {
    generate: Generate<'a, D>,
    estimators: Vec<Estimate<'a, D>>,
    plan: Plan,
}

impl<D> std::fmt::Debug for Study<'_, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Study")
            .field("plan", &self.plan)
            .finish_non_exhaustive()
    }
}

/// Replicates count from 1, which leaves stream 0 for what they share.
fn stream_of(seed: u64, size: usize, replicate: usize) -> Stream {
    mle_dist::stream(seed, (size as u64) << 32 | replicate as u64)
}

/// This many independent normal values.
pub fn normals(rng: &mut Stream, count: usize, mean: f64, sd: f64) -> Vec<f64> {
    (0..count)
        .map(|_| mean + sd * rng.sample::<f64, _>(StandardNormal))
        .collect()
}

/// This many independent uniform values.
pub fn uniforms(rng: &mut Stream, count: usize, min: f64, max: f64) -> Vec<f64> {
    (0..count)
        .map(|_| min + (max - min) * rng.random::<f64>())
        .collect()
}

impl<'a, D> Study<'a, D> {
    /// A study of the data sets that `generate` draws, given the number of rows.
    pub fn new(generate: impl Fn(usize, &mut Stream) -> D + Sync + 'a) -> Self {
        Self::try_new(move |rows, rng| Ok(generate(rows, rng)))
    }

    /// As [`new`](Self::new), where drawing can fail. That ends the study.
    pub fn try_new(generate: impl Fn(usize, &mut Stream) -> Result<D, Error> + Sync + 'a) -> Self {
        Self {
            generate: Box::new(move |size, _, rng| generate(size, rng)),
            estimators: Vec::new(),
            plan: Plan::default(),
        }
    }

    /// Adds an estimator, which gives an `Estimate`, a `Fit` or any [`Measures`]. Its errors are
    /// counted by their [code](Error::code).
    pub fn estimator<M: Into<Measures>>(
        mut self,
        name: impl Into<String>,
        estimate: impl Fn(&D) -> Result<M, Error> + Sync + 'a,
    ) -> Self {
        self.plan.estimators.push(name.into());
        self.estimators
            .push(Box::new(move |data, _| estimate(data).map(Into::into)));
        self
    }

    /// States a parameter's true value, for every estimator that reports one of this name. A
    /// model's parameters are named as in `x` and `[log_sigma](Intercept)`.
    pub fn truth(self, parameter: impl Into<String>, value: f64) -> Self {
        self.aim(None, parameter.into(), value)
    }

    /// States the value that one estimator's parameter is judged against, in place of the truth.
    pub fn target(
        self,
        estimator: impl Into<String>,
        parameter: impl Into<String>,
        value: f64,
    ) -> Self {
        self.aim(Some(estimator.into()), parameter.into(), value)
    }

    fn aim(mut self, estimator: Option<String>, parameter: String, value: f64) -> Self {
        self.plan.targets.push(Target {
            estimator,
            parameter,
            value,
        });
        self
    }

    /// Sets the numbers of rows.
    pub fn sizes(mut self, sizes: impl IntoIterator<Item = usize>) -> Self {
        self.plan.sizes = sizes.into_iter().collect();
        self
    }

    /// Sets the number of data sets of each size.
    pub fn replicates(mut self, replicates: usize) -> Self {
        self.plan.replicates = replicates;
        self
    }

    /// Sets the seed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = seed;
        self
    }

    /// Sets the level of intervals. Tests reject at one minus this.
    pub fn level(mut self, level: Level) -> Self {
        self.plan.level = level;
        self
    }

    /// Gives the study a title. Closures cannot be compared, so this is also what tells its shards
    /// from those of a study with the same settings.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.plan.title = title.into();
        self
    }

    /// The numbers of rows.
    pub fn sample_sizes(&self) -> &[usize] {
        &self.plan.sizes
    }

    /// The data set that the study draws at this size in a replicate, counted from 1.
    pub fn data(&self, size: usize, replicate: usize) -> Result<D, Error> {
        plan::check_count("rows", size, 1..=MAX_ROWS)?;
        plan::check_count("replicates", replicate, 1..=MAX_REPLICATES)?;
        let seed = self.plan.seed;
        (self.generate)(size, seed, &mut stream_of(seed, size, replicate))
    }

    /// Runs every replicate, in parallel.
    pub fn run(&self) -> Result<Results, Error> {
        Results::new(&self.plan, self.record(1..self.plan.replicates + 1)?)
    }

    /// One record for each size and estimator, the estimators varying fastest.
    fn record(&self, replicates: Range<usize>) -> Result<Vec<Record>, Error> {
        let plan = &self.plan;
        plan.check()?;
        let task = Task::new("Simulating", replicates.len() * plan.sizes.len());
        let mut records = vec![Record::default(); plan.sizes.len() * self.estimators.len()];
        for (&size, records) in (plan.sizes.iter()).zip(records.chunks_mut(self.estimators.len())) {
            let estimate = |replicate| {
                let data = self.data(size, replicate)?;
                let all = self
                    .estimators
                    .iter()
                    .map(|estimate| estimate(&data, plan.level));
                task.advance(1);
                Ok(all.collect())
            };
            let mut first = replicates.start;
            while first < replicates.end {
                // A small first batch shows early whether the estimates will fit in memory.
                let most = if first == replicates.start { 32 } else { BATCH };
                let batch = first..replicates.end.min(first + most);
                let outcomes: Vec<Result<Vec<_>, Error>> = if size < LARGE_SAMPLE {
                    batch.clone().into_par_iter().map(estimate).collect()
                } else {
                    batch.clone().map(estimate).collect()
                };
                first = batch.end;
                for (replicate, outcomes) in batch.zip(outcomes) {
                    for (estimator, outcome) in outcomes?.into_iter().enumerate() {
                        // That is no property of the estimator, and must not count against it.
                        if let Err(error @ Error::Infer(mle_infer::Error::Memory(_))) = outcome {
                            return Err(error);
                        }
                        let truth = |name: &str| plan.truth(estimator, name);
                        records[estimator].add(replicate, outcome, truth, plan.level);
                    }
                }
                plan.check_room(records.iter().map(|record| record.series.len()).sum())?;
            }
        }
        Ok(records)
    }
}
