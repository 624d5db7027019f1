//! A small fit through the crates, in a warm loop as its peers are timed.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use mle_infer::families::Tobit;
use mle_infer::{Model, Role, Table};

const RUNS: usize = 200;

/// Prints the best seconds of a tobit of `y` on the file's other columns, and its first slope.
pub fn run(file: &str) -> Result<(), Box<dyn Error>> {
    let (table, model) = (
        Table::read(file)?,
        Model::new(Tobit, "y ~ .").with(Role::Left, 0.0),
    );
    let mut best = f64::INFINITY;
    for _ in 0..RUNS {
        let began = Instant::now();
        black_box(model.fit(&table)?);
        best = best.min(began.elapsed().as_secs_f64());
    }
    println!("{best} {}", model.fit(&table)?.values()[1]);
    Ok(())
}
