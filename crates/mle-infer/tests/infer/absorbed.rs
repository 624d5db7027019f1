//! Absorbed effects and strata, against enumeration, known ranks and any order of rows or threads.

use mle_dist::families::{Logit, Poisson};
use mle_dist::stream;
use mle_infer::{Fit, Model, Table};
use rand::RngExt;

use crate::common::{assert_close, table};

/// Flows between 45 countries in 60 years, each with its row at `place`.
fn flows(place: impl Fn(usize) -> usize) -> Table {
    const ROWS: usize = 45 * 45 * 60;
    let mut random = stream(1, 0);
    let draws = Vec::from_iter((0..2 * ROWS).map(|_| random.random_range(0.0..1.0)));
    let each = |value: &dyn Fn(usize) -> f64| (0..ROWS).map(|row| value(place(row))).collect();
    table([
        ("g", each(&|row| (row / 60 / 45) as f64)),
        ("h", each(&|row| (row / 60 % 45) as f64)),
        ("t", each(&|row| (row % 60) as f64)),
        ("x", each(&|row| draws[row])),
        (
            "y",
            each(&|row| (draws[row] + (row % 7) as f64).exp() * draws[ROWS + row]),
        ),
    ])
}

fn gravity(flows: &Table, threads: usize) -> Fit {
    let model = Model::new(Poisson, "y ~ x + fe(g:t) + fe(h:t) + fe(g:h)");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    (pool.unwrap()).install(|| model.quasi().cluster("g:h").fit(flows).unwrap())
}

#[test]
fn a_gravity_model_has_its_exact_rank_in_any_order_of_rows_and_threads() {
    let sorted = flows(|row| row);
    let fit = gravity(&sorted, 1);
    let absorbed = fit.absorbed().unwrap();
    let rank = 45 * 45 + 2 * 45 * 60 - (2 * 45 + 60 - 1);
    assert_eq!((absorbed.rank, absorbed.is_exact), (rank, true));
    assert_eq!(gravity(&sorted, 3).estimate(), fit.estimate());

    let shuffled = gravity(&flows(|row| row * 7919 % (45 * 45 * 60)), 2);
    assert_close(shuffled.values()[0], fit.values()[0], 1e-9);
    assert_close(shuffled.std_error(0), fit.std_error(0), 1e-7);
    assert_eq!(shuffled.df(), fit.df());
}

/// A stratum's conditional log-likelihood and score, from every arrangement of its successes.
fn enumerated(x: &[f64], y: &[f64], slope: f64) -> [f64; 2] {
    let seen: f64 = x.iter().zip(y).map(|(x, y)| x * y).sum();
    let (mut total, mut first) = (0.0, 0.0);
    for set in 0_u32..1 << x.len() {
        if f64::from(set.count_ones()) == y.iter().sum::<f64>() {
            let sum: f64 = (0..x.len())
                .map(|own| x[own] * f64::from(set >> own & 1))
                .sum();
            total += (slope * sum).exp();
            first += sum * (slope * sum).exp();
        }
    }
    [slope * seen - f64::ln(total), seen - first / total]
}

#[test]
fn the_conditional_logit_and_its_sandwich_are_those_of_enumeration() {
    for (seed, size) in [2, 3, 6, 11].into_iter().enumerate() {
        let mut random = stream(2, seed as u64);
        let x = Vec::from_iter((0..40 * size).map(|_| random.random_range(-2.0..2.0)));
        let y = Vec::from_iter(
            x.iter()
                .map(|x| f64::from(random.random_range(-3.0..3.0) < *x)),
        );
        let g = Vec::from_iter((0..x.len()).map(|row| (row / size) as f64));
        let data = table([("g", g), ("x", x.clone()), ("y", y.clone())]);
        let model = Model::new(Logit, "y ~ x + strata(g)");
        let [plain, clustered] =
            [model.clone(), model.cluster("g")].map(|own| own.fit(&data).unwrap());

        let total = |slope, of: fn([f64; 2]) -> f64| -> f64 {
            let strata = x.chunks(size).zip(y.chunks(size));
            strata.map(|(x, y)| of(enumerated(x, y, slope))).sum()
        };
        let (slope, score) = (plain.values()[0], |slope| total(slope, |own| own[1]));
        let information = (score(slope - 1e-5) - score(slope + 1e-5)) / 2e-5;
        let squares = total(slope, |own| own[1] * own[1]) * 40.0 / 39.0;
        assert!(score(slope).abs() < 1e-6);
        assert_close(plain.loglik().unwrap(), total(slope, |own| own[0]), 1e-12);
        assert_close(plain.std_error(0), information.sqrt().recip(), 1e-7);
        assert_close(clustered.std_error(0), squares.sqrt() / information, 1e-7);
    }
}
