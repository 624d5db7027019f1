//! Large data whose pilot lacks the rows that matter most.

use mle_dist::stream;
use mle_infer::{Model, Role, Table};
use rand::RngExt;
use rand_distr::{Exp1, Poisson, StandardNormal};

use crate::common::{assert_close, table};
use crate::size::negative_binomial;

const ROWS: usize = 17_000;

/// `z` has no effect, but is wild in 100 rows. They begin at `first`.
fn data(family: &str, seed: u64, wild: fn(f64) -> f64, first: usize) -> Table {
    let mut random = stream(seed, 0);
    let mut normal = || -> Vec<f64> { (0..ROWS).map(|_| random.sample(StandardNormal)).collect() };
    let (mut x, mut z, errors) = (normal(), normal(), normal());
    z[..100].iter_mut().for_each(|z| *z = wild(*z));
    let draw = |(x, error): (&f64, f64)| {
        let mean = (1.0 + 0.4 * x).exp();
        match family {
            "tobit" => (mean.ln() - 0.5 + error).max(0.0),
            "weibull" => mean * random.sample::<f64, _>(Exp1),
            "zip" => f64::from(error > -0.5) * random.sample(Poisson::new(mean).unwrap()),
            _ => negative_binomial(mean, 0.5, &mut random),
        }
    };
    let mut y: Vec<_> = x.iter().zip(errors).map(draw).collect();
    for column in [&mut x, &mut y, &mut z] {
        column.rotate_right(first);
    }
    table([("y", y), ("x", x), ("z", z)])
}

#[test]
fn the_maximum_does_not_depend_on_whether_the_pilot_has_the_wild_rows() {
    let kinds: [fn(f64) -> f64; 2] = [|z| 1e5 * z, |_| 9999.0];
    for (family, formula) in [
        ("tobit", "y ~ x + z"),
        ("weibull", "y ~ x + z"),
        ("zip", "y ~ x + z | z"),
        ("negbin", "y ~ x + z | z"),
    ] {
        let model = |formula| match Model::named(family, formula).unwrap() {
            model if family == "tobit" => model.with(Role::Left, 0.0),
            model => model,
        };
        for (seed, wild) in (0..6).zip(kinds.into_iter().cycle()) {
            let [seen, unseen] = [0, 300].map(|first| data(family, seed, wild, first));
            let loglik = |formula, data| model(formula).fit(data).unwrap().loglik().unwrap();
            let highest = loglik(formula, &unseen);
            assert_close(highest, loglik(formula, &seen), 1e-10);
            assert!(highest >= loglik("y ~ x", &unseen), "{family} {seed}");
        }
    }
}
