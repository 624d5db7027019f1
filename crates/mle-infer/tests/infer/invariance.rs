//! What must not matter: units, origins, the order of rows, and the method of search.

use std::sync::{Arc, Mutex};

use mle_dist::stream;
use mle_infer::{Error, Fit, Method, Model, ModelError, Table};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;

use crate::common::{assert_close, fixture, table};

const FAMILIES: [&str; 9] = [
    "normal", "logit", "probit", "cloglog", "poisson", "negbin", "weibull", "oprobit", "mlogit",
];

/// Rows of `y`, `x`, `z` and a dummy `d`, which for a discrete response separates if asked to.
fn rows(family: &str, seed: u64, separates: bool) -> Vec<[f64; 4]> {
    let mut random = stream(21, seed);
    let row = |index: usize| {
        let [x, z, error]: [f64; 3] = std::array::from_fn(|_| random.sample(StandardNormal));
        let (latent, d) = (0.6 * x - 0.4 * z + error, index < 12);
        let kept = f64::from(!(d && separates));
        let y = match family {
            "normal" => latent,
            "weibull" => latent.exp(),
            "poisson" | "negbin" => kept * (0.5 + latent).exp().floor(),
            "oprobit" | "mlogit" => kept * (f64::from(latent > -0.5) + f64::from(latent > 0.5)),
            _ => kept * f64::from(latent > 0.0),
        };
        [y, x, z, f64::from(d)]
    };
    (0..120).map(row).collect()
}

fn table_of(rows: &[[f64; 4]]) -> Table {
    let column = |index: usize| rows.iter().map(|row| row[index]).collect();
    table([
        ("y", column(0)),
        ("x", column(1)),
        ("z", column(2)),
        ("d", column(3)),
    ])
}

#[test]
fn rescaling_shifting_and_shuffling_change_only_what_algebra_says() {
    for seed in 0..72 {
        let family = FAMILIES[seed as usize % FAMILIES.len()];
        let model = Model::named(family, "y ~ x + z + d").unwrap();
        let mut rows = rows(family, seed, seed % 2 == 0);
        let before = model.fit(table_of(&rows)).unwrap();

        let mut random = stream(22, seed);
        let unit = -(10_f64.powi(random.random_range(-12..13)));
        let origin = 10_f64.powi(random.random_range(0..7));
        rows.iter_mut()
            .for_each(|row| (row[1], row[2]) = (row[1] * unit, row[2] + origin));
        rows.shuffle(&mut random);
        let after = model.fit(table_of(&rows)).unwrap();

        assert_eq!(after.status(), before.status(), "{family} {seed}");
        assert_close(after.loglik().unwrap(), before.loglik().unwrap(), 1e-9);
        for (position, parameter) in before.parameters().iter().enumerate() {
            assert_eq!(after.course(position), before.course(position));
            let factor = match parameter.term.as_str() {
                "x" => unit,
                "z" => 1.0,
                _ => continue,
            };
            let error = before.std_error(position);
            let change = after.values()[position] * factor - before.values()[position];
            assert!(change.abs() < 1e-7 * error, "{family} {seed}: {change}");
            assert_close(after.std_error(position) * factor.abs(), error, 1e-6);
        }
    }
}

fn by(method: Method, formula: &str) -> Result<Fit, Error> {
    let model = Model::named("logit", formula).unwrap();
    model
        .estimated(|how| how.optimizer(method))
        .fit(fixture("mroz.csv"))
}

#[test]
fn every_method_gets_near_by_itself_whatever_the_units() {
    let formula = "inlf ~ I(1e9 * exper + 1e12)";
    let newton = by(Method::Newton, formula).unwrap();
    assert!(newton.searched().is_none());
    for method in Method::ALL.into_iter().skip(1) {
        let fit = by(method, formula).unwrap();
        let searched = fit.searched().unwrap();
        let allowed = if method == Method::Mcmc { 1e-2 } else { 1e-5 };
        assert!(
            newton.loglik().unwrap() - searched.loglik < allowed,
            "{searched:?}"
        );
        assert_close(fit.values()[1], newton.values()[1], 1e-9);
    }
}

#[test]
fn a_grid_too_large_is_refused_with_its_size() {
    let refusal = by(
        Method::Grid,
        "inlf ~ educ + exper + age + kidslt6 + kidsge6 + nwifeinc",
    )
    .unwrap_err();
    assert!(matches!(refusal, Error::Model(ModelError::Optimizer(_))));
    assert!(refusal.to_string().contains("19,487,171"), "{refusal}");
}

#[test]
fn another_method_does_not_hide_separation() {
    let data = fixture("hard/hard_logit_sep_dummy.csv");
    for method in [
        Method::Bfgs,
        Method::Bhhh,
        Method::NelderMead,
        Method::Swarm,
    ] {
        let model = Model::named("logit", "y ~ treated + x").unwrap();
        let fit = model
            .estimated(|how| how.optimizer(method))
            .fit(&data)
            .unwrap();
        assert_eq!(fit.course(1), Some(mle_infer::Course::Up), "{method}");
    }
}

#[test]
fn the_trace_climbs_to_the_estimate() {
    let heights = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&heights);
    let model = Model::named("poisson", "kidsge6 ~ age").unwrap();
    let model =
        model.estimated(|how| how.trace(move |step| kept.lock().unwrap().push(step.loglik)));
    let (fit, heights) = (
        model.fit(fixture("mroz.csv")).unwrap(),
        heights.lock().unwrap(),
    );
    assert_eq!(heights.len(), fit.iterations() + 1);
    assert_close(heights[fit.iterations()], fit.loglik().unwrap(), 1e-14);
}

#[test]
fn more_starts_find_the_highest_peak() {
    let t: Vec<_> = (0..100).map(|row| f64::from(row) / 10.0).collect();
    let y = t.iter().map(|t| 2.0 * (1.5 * t).sin()).collect();
    let data = table([("y", y), ("t", t)]);
    let model = Model::named("custom", "log_dnorm(y - 2*sin(w*t))")
        .unwrap()
        .equation("w ~ 1");
    let from = |starts| {
        model
            .clone()
            .estimated(|how| how.start("w = 0.7").starts(starts))
            .fit(&data)
    };
    assert!((from(1).unwrap().values()[0] - 1.5).abs() > 0.3);
    assert_close(from(40).unwrap().values()[0], 1.5, 1e-9);
}
