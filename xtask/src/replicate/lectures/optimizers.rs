//! The virtues and limits of nine optimizers, measured on the same problems.

use std::f64::consts::TAU;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mle_optim::Method::{
    self, Annealing, Bfgs, Genetic, Gradient, Grid, Mcmc, NelderMead, Newton, Swarm,
};
use mle_optim::{Bounds, Search, from_fn};
use mle_report::{Axis, Cell, Figure, Layer, Panel, Table};
use mle_sim::study::{Measures, MonteCarlo, Results, Study, uniforms};

use crate::replicate::check::Expected::{Above, Below, Theory};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "The notes list each optimizer's virtues and limits in words; here they are measured. The \
     smooth problem is Rosenbrock's curved ridge, the many-peaked one after Rastrigin's, and the \
     discontinuous one a stepped pyramid, each in two dimensions and 50 times. A rounded hill in 1 \
     to 16 dimensions is climbed 5 times. Each run has a random start and a randomly placed peak, \
     and every method keeps its default settings.",
    "A run succeeds if it ends within 0.01 of the highest value. Every call of the function is \
     counted, those that take derivatives by finite differences too.",
];

const METHODS: [Method; 9] = [
    Grid, Gradient, Newton, NelderMead, Bfgs, Annealing, Genetic, Swarm, Mcmc,
];
const DIMENSIONS: [usize; 5] = [1, 2, 4, 8, 16];

// Each problem has its highest value, zero, at the origin.

fn ridge(x: &[f64]) -> f64 {
    -100.0 * (x[1] - x[0] * (x[0] + 2.0)).powi(2) - x[0] * x[0]
}

/// Peaks a whole unit apart would fall in step with the first grid, and flatter it.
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

/// Every method on one problem. The study's sample sizes serve as dimensions.
fn race(problem: fn(&[f64]) -> f64, dimensions: &[usize], runs: usize) -> Result<Results> {
    // Moving the box round the peak is the same as moving the peak.
    let mut study = Study::new(|dimension, rng| {
        let lower = uniforms(rng, dimension, -7.0, -3.0);
        let upper = lower.iter().map(|lower| lower + 10.0).collect();
        let offsets = uniforms(rng, dimension, 0.0, 10.0);
        let start: Vec<_> = lower.iter().zip(&offsets).map(|(a, b)| a + b).collect();
        let bounds = Bounds::new(lower, upper).expect("the box is ten wide");
        (
            dimension,
            Search::from(start)
                .within(bounds)
                .seed(offsets[0].to_bits()),
        )
    });
    for method in METHODS {
        study = study.estimator(method.name(), move |(dimension, search)| {
            let calls = AtomicUsize::new(0);
            let objective = from_fn(*dimension, |x| {
                calls.fetch_add(1, Relaxed);
                problem(x)
            });
            Ok(match method.optimizer().maximize(&objective, search) {
                Ok(outcome) => Measures::new()
                    .value("success", f64::from(outcome.value > -0.01))
                    .value("error", outcome.value.abs())
                    .value("evaluations", calls.load(Relaxed) as f64),
                Err(_refused) => Measures::new().value("success", 0.0),
            })
        });
    }
    Ok(study.sizes(dimensions.to_vec()).replicates(runs).run()?)
}

fn success(results: &Results, method: Method, dimension: usize) -> Option<MonteCarlo> {
    results.of(method.name(), "success", dimension).ok()?.mean
}

/// NaN for a search that was refused.
fn median(results: &Results, method: Method, measure: &str, dimension: usize) -> f64 {
    let runs = results.of(method.name(), measure, dimension).ok();
    runs.and_then(|runs| runs.median).unwrap_or(f64::NAN)
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let (smooth, peaked, stepped) = (
        race(ridge, &[2], 50)?,
        race(ripples, &[2], 50)?,
        race(steps, &[2], 50)?,
    );
    let growing = race(hill, &DIMENSIONS, 5)?;

    // "Succeeds" and "fails" mean in most runs, beyond Monte Carlo doubt.
    let problems: [(_, _, &[Method], &[Method]); 3] = [
        ("Smooth", &smooth, &[Newton, Bfgs, NelderMead], &[]),
        (
            "Many-peaked",
            &peaked,
            &[Annealing, Genetic, Swarm],
            &[Gradient, Newton, Bfgs],
        ),
        (
            "Discontinuous",
            &stepped,
            &[Grid, Annealing, Genetic, Swarm, Mcmc],
            &[Gradient, Newton, Bfgs],
        ),
    ];
    for (problem, results, succeed, fail) in problems {
        for (methods, claim) in [(succeed, Above(0.5)), (fail, Below(0.5))] {
            for &method in methods {
                let what = format!("{problem}: success of {method}");
                found
                    .check(what, success(results, method, 2), claim)
                    .unstable();
            }
        }
    }
    let cost = |method| median(&smooth, method, "evaluations", 2);
    let growth = |method| {
        median(&growing, method, "evaluations", 16) / median(&growing, method, "evaluations", 2)
    };
    for (what, ours, claim) in [
        (
            "Smooth: calls, gradient over bfgs",
            cost(Gradient) / cost(Bfgs),
            Above(1.0),
        ),
        (
            "Smooth: calls, annealing over bfgs",
            cost(Annealing) / cost(Bfgs),
            Above(10.0),
        ),
        (
            "Smooth: error of newton",
            median(&smooth, Newton, "error", 2),
            Below(1e-8),
        ),
        (
            "Smooth: error of mcmc",
            median(&smooth, Mcmc, "error", 2),
            Above(1e-8),
        ),
        (
            "Growth of calls, newton over bfgs",
            growth(Newton) / growth(Bfgs),
            Above(1.0),
        ),
        (
            "Growth of calls, nelder-mead over bfgs",
            growth(NelderMead) / growth(Bfgs),
            Above(1.0),
        ),
    ] {
        found.check(what, ours, claim).unstable();
    }
    found.check(
        "8 dimensions: success of grid",
        success(&growing, Grid, 8),
        Theory(0.0),
    );
    found.check(
        "16 dimensions: success of bfgs",
        success(&growing, Bfgs, 16),
        Theory(1.0),
    );

    let shapes = problems.map(|(name, results, ..)| (name, results));
    exhibit(&mut found, shapes, &growing);
    Ok(found)
}

fn exhibit(found: &mut Findings, shapes: [(&str, &Results); 3], growing: &Results) {
    let rate = |results, method, dimension| {
        success(results, method, dimension).map_or(f64::NAN, |rate| rate.value)
    };
    let mut table = Table::new(["Method", "Success rate", "Median error", "Median calls"])
        .section_name("problem");
    let flat = shapes.map(|(name, results)| (name, results, 2));
    for (name, results, dimension) in flat.into_iter().chain([("16 dimensions", growing, 16)]) {
        table.section(name);
        for method in METHODS {
            let [error, calls] =
                ["error", "evaluations"].map(|what| median(results, method, what, dimension));
            let rate = Cell::Fixed(rate(results, method, dimension), 2);
            table.row([
                method.name().into(),
                rate,
                error.into(),
                Cell::Fixed(calls, 0),
            ]);
        }
    }
    table.footnote("The grid is refused in more than six dimensions.");
    found.table("measurements", table);

    let methods = Axis::new("").categories(METHODS.map(Method::name));
    let panels = shapes.map(|(name, results)| {
        let bars = Layer::bars(METHODS.map(|method| rate(results, method, 2)));
        Panel::new(Axis::new("Success rate").limits(0.0, 1.0), methods.clone())
            .title(name)
            .layer(bars)
    });
    found.figure(
        "success",
        Figure::grid(panels, 3),
        "Derivatives are no guide among many peaks or on steps.",
    );

    let dimensions = DIMENSIONS.map(|dimension| dimension as f64);
    let panels =
        [("With derivatives", true), ("With values alone", false)].map(|(title, derivatives)| {
            let methods = METHODS
                .into_iter()
                .filter(|method| method.uses_derivatives() == derivatives);
            let lines = methods.map(|method| {
                let calls =
                    DIMENSIONS.map(|dimension| median(growing, method, "evaluations", dimension));
                Layer::path(dimensions, calls).label(method.name())
            });
            let calls = Axis::new("Median calls").log().include(10.0).include(1e6);
            Panel::new(Axis::new("Dimensions").log().ticks(dimensions), calls)
                .title(title)
                .layers(lines)
        });
    found.figure(
        "dimension",
        Figure::grid(panels, 2),
        "The cost of climbing one smooth hill. MCMC makes a fixed number of proposals, and ends \
         farther from the peak as dimensions are added.",
    );
}
