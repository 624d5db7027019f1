//! The problems, and the runs of every method on them.

use std::f64::consts::TAU;

use mle_optim::Method::{
    self, Annealing, Bfgs, Genetic, Gradient, Grid, Mcmc, NelderMead, Newton, Swarm,
};
use mle_optim::{Bounds, Error, Search};
use mle_sim::study::{Measures, MonteCarlo, Performance, Results, Study, uniforms};

use crate::replicate::Result;
use crate::replicate::recipes::optimizers::attempt;

pub(super) const METHODS: [Method; 9] = [
    Grid, Gradient, Newton, NelderMead, Bfgs, Annealing, Genetic, Swarm, Mcmc,
];
pub(super) const DIMENSIONS: [usize; 5] = [1, 2, 4, 8, 16];
/// Decimals beyond these are rounding error.
const MOST_DECIMALS: f64 = 10.0;

// Each problem has its highest value, zero, at the origin.

/// Rosenbrock's.
fn ridge(x: &[f64]) -> f64 {
    -100.0 * (x[1] - x[0] * (x[0] + 2.0)).powi(2) - x[0] * x[0]
}

/// After Rastrigin's, whose peaks a whole unit apart would fall in step with the first grid.
fn ripples(x: &[f64]) -> f64 {
    x.iter()
        .map(|x| 10.0 * ((TAU * x / 0.7).cos() - 1.0) - x * x)
        .sum()
}

fn steps(x: &[f64]) -> f64 {
    x.iter().map(|x| -(2.0 * x.abs()).floor()).sum()
}

fn hill(x: &[f64]) -> f64 {
    -x.iter().map(|x| x * x).sum::<f64>() - x.iter().sum::<f64>().powi(2)
}

/// Every method's runs on one problem in one dimension.
#[derive(Clone, Copy)]
pub(super) struct Race<'a>(&'a Results, usize);

impl Race<'_> {
    /// None if the method refuses the problem.
    fn of(&self, method: Method, measure: &str) -> Option<&Performance> {
        self.0.of(method.name(), measure, self.1).ok()
    }

    pub(super) fn success(self, method: Method) -> Option<MonteCarlo> {
        self.of(method, "success")?.mean
    }

    pub(super) fn failures(self, method: Method) -> Option<usize> {
        let runs = self.of(method, "success")?.estimates();
        Some(runs.into_iter().filter(|&success| success == 0.0).count())
    }

    /// How many decimals of the highest value are right.
    pub(super) fn decimals(self, method: Method) -> Option<MonteCarlo> {
        self.of(method, "decimals")?.mean
    }

    pub(super) fn calls(self, method: Method) -> Option<MonteCarlo> {
        self.of(method, "calls")?.mean
    }
}

pub(super) struct Races {
    ridge: Results,
    ripples: Results,
    steps: Results,
    hill: Results,
    wide_ripples: Results,
}

impl Races {
    pub(super) fn run() -> Result<Self> {
        Ok(Self {
            ridge: race(ridge, &[2], 100)?,
            ripples: race(ripples, &[2], 100)?,
            steps: race(steps, &[2], 100)?,
            hill: race(hill, &DIMENSIONS, 30)?,
            wide_ripples: race(ripples, &[8], 50)?,
        })
    }

    /// The ridge, the peaks, the steps, and the peaks in eight dimensions.
    pub(super) fn shapes(&self) -> [(&'static str, Race<'_>); 4] {
        [
            ("A smooth ridge", Race(&self.ridge, 2)),
            ("Many peaks", Race(&self.ripples, 2)),
            ("Steps", Race(&self.steps, 2)),
            ("Many peaks, 8 dimensions", Race(&self.wide_ripples, 8)),
        ]
    }

    pub(super) fn hill(&self, dimension: usize) -> Race<'_> {
        Race(&self.hill, dimension)
    }
}

/// The study's sample sizes serve as dimensions.
fn race(problem: fn(&[f64]) -> f64, dimensions: &[usize], runs: usize) -> Result<Results> {
    // Moving the box round the peak is the same as moving the peak.
    let mut study = Study::new(|dimension, rng| {
        let lower = uniforms(rng, dimension, -7.0, -3.0);
        let upper = lower.iter().map(|lower| lower + 10.0).collect();
        let offsets = uniforms(rng, dimension, 0.0, 10.0);
        let start: Vec<_> = lower.iter().zip(&offsets).map(|(a, b)| a + b).collect();
        let bounds = Bounds::new(lower, upper).expect("the box is ten wide");
        let search = Search::from(start).within(bounds);
        (dimension, search.seed(offsets[0].to_bits()))
    });
    for method in METHODS {
        study = study.estimator(method.name(), move |(dimension, search)| {
            Ok(match attempt(method, problem, *dimension, search) {
                Ok((height, calls)) => Measures::new()
                    .value("success", f64::from(height > -0.01))
                    .value(
                        "decimals",
                        (-height.abs().log10()).clamp(0.0, MOST_DECIMALS),
                    )
                    .value("calls", calls as f64),
                Err(Error::GridTooLarge { .. }) => Measures::new(),
                Err(_) => Measures::new().value("success", 0.0),
            })
        });
    }
    Ok(study.sizes(dimensions.to_vec()).replicates(runs).run()?)
}
