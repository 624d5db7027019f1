//! Predictions, effects and simulations, checked against closed forms and against each other.

mod effects;
mod gaps;
mod predict;
mod random;
mod separation;
mod simulate;

use mle_dist::stream;
use mle_infer::{Column, Fit, Model, Table};
use rand::RngExt;
use rand_distr::{Distribution, Poisson, StandardNormal};

const ROWS: usize = 600;

/// Regressors of every kind, and a response for each kind of family.
fn data(seed: u64) -> Table {
    let mut rng = stream(seed, 0);
    let mut normals =
        || Vec::<f64>::from_iter((0..ROWS).map(|_| rng.sample::<f64, _>(StandardNormal)));
    let (x, z, noise, luck) = (normals(), normals(), normals(), normals());
    let each = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..ROWS).map(value));
    let index = each(&|row| 0.5 * x[row] - 0.3 * z[row] + 0.2 * (row % 3) as f64);
    let y = each(&|row| index[row] + noise[row] * (0.2 * z[row]).exp());
    let count = |mean: &f64| Poisson::new((0.5 + mean).exp()).unwrap().sample(&mut rng);
    let counts = Vec::from_iter(index.iter().map(count));
    let groups = ["a, b", "c=d", "e f"];
    Table::new(vec![
        Column::numbers("size", each(&|row| (0.5 * z[row]).exp())),
        Column::numbers("limit", each(&|row| 0.2 * (row % 5) as f64 - 0.5)),
        Column::numbers("flag", each(&|row| (row / 3 % 2) as f64)),
        Column::numbers("cell", each(&|row| (row % 7) as f64)),
        Column::numbers("weight", each(&|row| (1 + row % 4) as f64)),
        Column::text("group", (0..ROWS).map(|row| groups[row % 3])),
        Column::numbers("yes", each(&|row| f64::from(y[row] > 0.0))),
        Column::numbers("grade", each(&|row| y[row].round().clamp(-1.0, 2.0))),
        Column::numbers("time", each(&|row| (0.5 * y[row]).exp())),
        Column::numbers(
            "inflated",
            each(&|row| counts[row] * f64::from(luck[row] < 0.5)),
        ),
        Column::numbers("count", counts),
        Column::numbers("x", x),
        Column::numbers("z", z),
        Column::numbers("y", y),
    ])
    .unwrap()
}

fn fit(family: &str, formula: &str, table: &Table) -> Fit {
    Model::named(family, formula).unwrap().fit(table).unwrap()
}

fn numbers<'t>(table: &'t Table, name: &str) -> &'t [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

#[track_caller]
fn assert_close(found: impl Into<Option<f64>>, expected: impl Into<Option<f64>>, tolerance: f64) {
    let (found, expected) = (found.into().unwrap(), expected.into().unwrap());
    let allowed = tolerance * expected.abs().max(1e-3);
    assert!(
        (found - expected).abs() <= allowed,
        "{found} is not {expected}"
    );
}
