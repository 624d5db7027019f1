//! Single passes and whole fits of a logit through the crates, beside the time to read its columns.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use mle_dist::families::Logit;
use mle_dist::{DEFAULT_SEED, Design, Likelihood, Order, stream};
use mle_expr::InstructionSet;
use mle_infer::{Column, Estimator, Model, Table};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// Rows and regressors.
const SIZES: [(usize, usize); 3] = [(1_000, 3), (1_000_000, 19), (200_000, 99)];

pub fn run() -> Result<(), Box<dyn Error>> {
    println!("A logit through the crates, in milliseconds");
    println!(
        "{:12} {:7} {:>7} {:>9} {:>9} {:>9} {:>9} {:>9}",
        "size", "vectors", "threads", "read X", "gradient", "Hessian", "slices", "formula"
    );
    for (rows, regressors) in SIZES {
        let table = simulate(rows, regressors)?;
        let columns: Vec<_> = table
            .columns()
            .iter()
            .filter_map(Column::as_numbers)
            .collect();
        let design = columns[1..]
            .iter()
            .fold(Design::intercept(), |design, &values| {
                design.column("x", values)
            });
        let builder = Likelihood::of(Logit)
            .response(columns[0])
            .regressors(design);
        let (likelihood, at) = (builder.clone().build()?, vec![0.01; regressors + 1]);
        let vector_sets = InstructionSet::available()
            .into_iter()
            .filter(|set| set.name() != "scalar");
        for (set, threads) in vector_sets.flat_map(|set| [(set, 1), (set, 2)]) {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()?;
            let time =
                |work: &(dyn Fn() + Sync)| pool.install(|| set.install(|| best_milliseconds(work)));
            let read =
                |values: &&[f64]| values.iter().fold(0, |bits, value| bits ^ value.to_bits());
            let times = [
                time(&|| _ = black_box(columns.par_iter().map(read).max())),
                time(&|| _ = black_box(likelihood.evaluate(&at, Order::Gradient))),
                time(&|| _ = black_box(likelihood.evaluate(&at, Order::Hessian))),
                time(&|| {
                    _ = black_box(
                        builder
                            .clone()
                            .build()
                            .map(|likelihood| Estimator::new().maximize(&likelihood)),
                    )
                }),
                time(&|| _ = black_box(Model::new(Logit, "y ~ .").fit(&table))),
            ];
            let cells: String = times.iter().map(|time| format!(" {time:9.3}")).collect();
            println!(
                "{:12} {:7} {threads:7}{cells}",
                format!("{rows}x{}", regressors + 1),
                set.name()
            );
        }
    }
    Ok(())
}

fn simulate(rows: usize, regressors: usize) -> Result<Table, Box<dyn Error>> {
    let mut rng = stream(DEFAULT_SEED, 0);
    let x: Vec<Vec<f64>> = (0..regressors)
        .map(|_| (0..rows).map(|_| rng.sample(StandardNormal)).collect())
        .collect();
    let index = |row: usize| {
        0.3 + x.iter().map(|column| column[row]).sum::<f64>() / (regressors as f64).sqrt()
    };
    let y = (0..rows)
        .map(|row| f64::from(rng.random::<f64>() * (1.0 + (-index(row)).exp()) < 1.0))
        .collect();
    let x = x
        .into_iter()
        .enumerate()
        .map(|(index, values)| Column::numbers(format!("x{index}"), values));
    Ok(Table::new(
        [Column::numbers("y", y)].into_iter().chain(x).collect(),
    )?)
}

fn best_milliseconds(work: &dyn Fn()) -> f64 {
    let once = |_| {
        let began = Instant::now();
        work();
        1e3 * began.elapsed().as_secs_f64()
    };
    (0..5).map(once).fold(f64::INFINITY, f64::min)
}
