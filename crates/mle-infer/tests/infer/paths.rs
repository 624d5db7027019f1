//! One answer by every path: resident or streamed, with a pilot or none, in any order and at any
//! scale of weights. The data are large enough for every shortcut, and awkward on purpose.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mle_dist::stream;
use mle_infer::{
    Column, Design, Error, Estimator, Fit, Likelihood, LogLikelihood, Memory, Modality, Model,
    Order, Parameter, ReadOptions, Symmetric, Table, Totals, Traits, Vcov, Weighting, families,
};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Poisson, StandardNormal};

use crate::common::{assert_close, table};

const NAMES: [&str; 6] = ["y", "x", "z", "rare", "g", "w"];

/// Rows of the columns `NAMES`, of which `make` changes some, given the row's position and an error.
fn rows(
    count: usize,
    seed: u64,
    make: impl Fn(&mut [f64; 6], usize, f64, &mut dyn rand::Rng),
) -> Vec<[f64; 6]> {
    let mut random = stream(seed, 7);
    let row = |index: usize| {
        let [x, z, error] =
            [(); 3].map(|()| (1e3 * random.sample::<f64, _>(StandardNormal)).round() / 1e3);
        let rare = f64::from(index % (count / 5) == 7);
        let mut row = [
            0.0,
            x,
            z,
            rare,
            f64::from(random.random_range(0..70)),
            1.0 / count as f64,
        ];
        make(&mut row, index, error, &mut random);
        row
    };
    (0..count).map(row).collect()
}

fn table_of(rows: &[[f64; 6]]) -> Table {
    let column = |(index, name)| {
        Column::numbers(name, rows.iter().map(|row| row[index]).collect::<Vec<_>>())
    };
    Table::new(NAMES.into_iter().enumerate().map(column).collect()).unwrap()
}

fn streamed(model: &Model, rows: &[[f64; 6]]) -> Fit {
    let mut text = NAMES.join(",");
    for [y, x, z, rare, g, w] in rows {
        write!(text, "\n{y},{x},{z},{rare},{g},{w}").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    std::fs::write(&path, text).unwrap();
    let opened = model.open(&path, &ReadOptions::default(), Some(Memory(1 << 16)));
    model.fit_rows(opened.unwrap()).unwrap()
}

/// Fits a model by every path, checks that they agree, and returns the plain fit.
fn by_every_path(
    model: impl Fn(&str) -> Model,
    [formula, reversed]: [&str; 2],
    mut rows: Vec<[f64; 6]>,
) -> Fit {
    let plain = model(formula).fit(table_of(&rows)).unwrap();
    let agrees = |path: &str, other: Fit, unit: f64| {
        let gap = other.loglik().unwrap() / unit - plain.loglik().unwrap();
        assert!(gap.abs() < 1e-6, "{path}: {gap}");
        for (position, parameter) in plain.parameters().iter().enumerate() {
            let theirs = other
                .parameters()
                .iter()
                .position(|own| own == parameter)
                .unwrap();
            assert_eq!(other.status()[theirs], plain.status()[position], "{path}");
            let error = plain.std_error(position);
            if error > 0.0 {
                let change = other.values()[theirs] - plain.values()[position];
                assert!(change.abs() < 1e-4 * error, "{path}: {parameter}");
            }
            if error > 0.0 && unit == 1.0 {
                assert_close(other.std_error(theirs), error, 1e-5);
            }
        }
    };
    let fit = |model: Model, rows: &[[f64; 6]]| model.fit(table_of(rows)).unwrap();
    let read_again = streamed(&model(formula), &rows);
    assert_close(
        read_again.loglik_null().unwrap(),
        plain.loglik_null().unwrap(),
        1e-12,
    );
    agrees("streamed", read_again, 1.0);
    agrees(
        "no pilot",
        fit(model(formula).estimated(Estimator::without_pilot), &rows),
        1.0,
    );
    agrees("reversed", fit(model(reversed), &rows), 1.0);
    agrees(
        "weighted",
        fit(model(formula).weights(Weighting::Sampling, "w"), &rows),
        rows[0][5],
    );
    rows.shuffle(&mut stream(1, 1));
    agrees("shuffled", fit(model(formula), &rows), 1.0);
    plain
}

fn named(family: &'static str) -> impl Fn(&str) -> Model {
    move |formula| Model::named(family, formula).unwrap()
}

#[test]
fn a_code_for_missing_values_does_not_flatten_a_robust_slope() {
    let rows = rows(17_000, 1, |row, index, error, _| {
        row[0] = 0.4 * row[1] + error;
        row[1] = if (300..310).contains(&index) {
            999.0
        } else {
            row[1]
        };
    });
    let fit = by_every_path(named("student"), ["y ~ x + z", "y ~ z + x"], rows);
    assert_close(fit.values()[1], 0.4, 0.1);
}

#[test]
fn a_selection_model_has_one_answer() {
    let rows = rows(17_000, 2, |row, _, error, random| {
        row[3] = f64::from(
            0.3 + row[2] + 0.6 * error + 0.8 * random.sample::<f64, _>(StandardNormal) > 0.0,
        );
        row[0] = row[3] * (row[1] + error);
    });
    let model = |formula: &str| named("heckman")("y ~ x").selection(formula);
    let fit = by_every_path(model, ["rare ~ x + z", "rare ~ z + x"], rows);
    assert_close(
        fit.coefficient("[atanh_rho](Intercept)")
            .unwrap()
            .estimate
            .tanh(),
        0.6,
        0.1,
    );
}

#[test]
fn a_boundary_is_found_by_every_path() {
    let rows = rows(17_000, 3, |row, _, _, random| {
        row[0] =
            random.sample(Binomial::new(6, 1.0 / (1.0 + (-0.3 * row[1]).exp())).unwrap()) as f64;
    });
    let poisson = named("poisson")("y ~ x + z").fit(table_of(&rows)).unwrap();
    let fit = by_every_path(named("negbin"), ["y ~ x + z", "y ~ z + x"], rows);
    assert!(fit.is_limit());
    assert_close(fit.loglik().unwrap(), poisson.loglik().unwrap(), 1e-12);
}

#[test]
fn separation_is_found_across_the_runs_of_a_stream() {
    let rows = rows(90_000, 4, |row, _, error, _| {
        row[0] = row[3].max(f64::from(row[1] + error > 0.0))
    });
    let rest = named("logit")("y ~ x")
        .only_where("rare == 0")
        .fit(table_of(&rows))
        .unwrap();
    let fit = by_every_path(named("logit"), ["y ~ x + rare", "y ~ rare + x"], rows);
    assert_close(fit.loglik().unwrap(), rest.loglik().unwrap(), 1e-12);
}

#[test]
fn the_run_of_zeros_that_matters_is_found_whatever_its_column() {
    let mut random = stream(5, 0);
    let mut y: Vec<f64> = (0..400)
        .map(|_| random.sample(Poisson::new(2.5).unwrap()))
        .collect();
    y[..4].copy_from_slice(&[0.0, 0.0, 0.0, 2.0]);
    let [a, b, c, d] = [(); 4].map(|()| (0..400).map(|_| random.sample(StandardNormal)).collect());
    let data = table([
        ("y", y),
        ("t", (0..400).map(f64::from).collect()),
        ("a", a),
        ("b", b),
        ("c", c),
        ("d", d),
    ]);
    let loglik = |formula| named("zip")(formula).fit(&data).unwrap().loglik().unwrap();
    assert_close(
        loglik("y ~ 1 | a + b + c + d + t"),
        loglik("y ~ 1 | t + d + c + b + a"),
        1e-9,
    );
    assert!(loglik("y ~ 1 | a + b + c + d + t") >= loglik("y ~ 1 | t") - 1e-6);
}

#[test]
fn a_wide_factor_is_the_same_sparse_or_dense() {
    let rows = rows(3000, 6, |row, _, error, random| {
        let mean = (0.5 + 0.3 * row[1] + 0.5 * error).exp();
        row[0] = f64::from(row[4] != 9.0) * random.sample::<f64, _>(Poisson::new(mean).unwrap());
    });
    let column = |of: &dyn Fn(&[f64; 6]) -> f64| rows.iter().map(of).collect::<Vec<_>>();
    let names = (0..70).map(|level| format!("g{level}"));
    let codes: Vec<_> = rows.iter().map(|row| row[4] as u32).collect();
    let sparse =
        Design::empty()
            .column("x", column(&|row| row[1]))
            .factor(names.clone(), codes, None);
    // The slope stands among the dummies, so that no long run of them is diagonal.
    let dense = names
        .zip(0..)
        .fold(Design::empty(), |design, (name, level)| {
            let design = design.column(name, column(&|row| f64::from(row[4] == f64::from(level))));
            if level == 35 {
                design.column("x", column(&|row| row[1]))
            } else {
                design
            }
        });
    let [sparse, dense] = [sparse, dense].map(|design| {
        let likelihood = Likelihood::of(families::NegBin).response(column(&|row| row[0]));
        Estimator::new()
            .vcov(Vcov::Robust)
            .maximize(&likelihood.regressors(design).build().unwrap())
            .unwrap()
    });
    assert!(sparse.is_limit());
    assert_close(sparse.loglik().unwrap(), dense.loglik().unwrap(), 1e-12);
    assert_close(sparse.values()[0], dense.values()[36], 1e-8);
    assert_close(sparse.std_error(0), dense.std_error(36), 1e-6);
}

#[test]
fn replicates_in_which_a_rare_dummy_separates_are_failures() {
    let rows = rows(17_000, 7, |row, index, error, _| {
        row[3] = f64::from(index < 8);
        row[0] = f64::from(if index < 8 {
            index == 0
        } else {
            row[1] + error > 0.0
        });
    });
    let model = named("logit")("y ~ x + rare").vcov(Vcov::Bootstrap);
    let fit = model
        .estimated(|how| how.replicates(60))
        .fit(table_of(&rows))
        .unwrap();
    // The one success is left out of about 37% of the resamples.
    assert!((12..=30).contains(&fit.covariance().bootstrap.unwrap().failed));
    assert!(fit.vcov()[(2, 2)].sqrt() < 1.5);
}

/// A parabola whose source fails after some evaluations.
struct Failing(Vec<Parameter>, Arc<AtomicUsize>);

impl LogLikelihood for Failing {
    fn parameters(&self) -> &[Parameter] {
        &self.0
    }

    fn traits(&self) -> Traits {
        Traits::new(10, Modality::Unknown)
    }

    fn evaluate(&self, at: &[f64], _: Order) -> Result<Totals<Symmetric>, Error> {
        if self.1.fetch_sub(1, Ordering::Relaxed) == 0 {
            return Err(mle_dist::PassError("the disk is gone".into()).into());
        }
        Ok(Totals {
            value: -(at[0] - 1.0).powi(2),
            gradient: vec![-2.0 * (at[0] - 1.0)],
            hessian: faer::mat![[-2.0]].into(),
        })
    }
}

#[test]
fn a_failed_pass_is_the_error_whenever_it_comes() {
    let name = Parameter {
        equation: "mean".into(),
        term: "a".into(),
    };
    let fit = |allowed: usize| {
        let left = Arc::new(AtomicUsize::new(allowed));
        let result = Estimator::new().maximize(&Failing(vec![name.clone()], Arc::clone(&left)));
        (result, allowed.wrapping_sub(left.load(Ordering::Relaxed)))
    };
    let (whole, needed) = fit(1000);
    assert_close(whole.unwrap().values()[0], 1.0, 1e-12);
    for allowed in 0..needed {
        assert_eq!(fit(allowed).0.unwrap_err().to_string(), "the disk is gone");
    }
}
