//! Large data on which a pilot or a quick look could end at a lower maximum.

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

/// Normal columns, and a group of 30% of the rows.
fn normals_and_group<const N: usize>(seed: u64) -> ([Vec<f64>; N], Vec<f64>) {
    let mut random = stream(seed, 1);
    let normals = [(); N].map(|()| (0..ROWS).map(|_| random.sample(StandardNormal)).collect());
    let group = (0..ROWS).map(|_| f64::from(random.random_bool(0.3)));
    (normals, group.collect())
}

/// The highest maximum that is reached from any of some starts.
fn highest_from(model: &Model, starts: &[&str], data: &Table) -> f64 {
    let from = |&start: &&str| {
        let model = model.clone().estimated(|how| how.start(start));
        model.fit(data).ok()?.loglik()
    };
    (starts.iter().filter_map(from)).fold(f64::NEG_INFINITY, f64::max)
}

#[test]
fn a_large_student_fit_is_not_content_with_the_normal_limit() {
    let ([x, errors], group) = normals_and_group(1);
    let y = (0..ROWS).map(|row| 0.4 * x[row] + errors[row] + 40.0 * group[row]);
    let data = table([("y", y.collect()), ("x", x)]);
    let model = |formula| Model::named("student", formula).unwrap();
    let robust = ["[mean](Intercept) = 0, [log_sigma](Intercept) = 0, [log_df](Intercept) = -1"];
    let fit = model("y ~ x").fit(&data).unwrap();
    assert_close(
        fit.loglik().unwrap(),
        highest_from(&model("y ~ x"), &robust, &data),
        1e-10,
    );
    assert_close(
        fit.loglik_null().unwrap(),
        highest_from(&model("y ~ 1"), &robust, &data),
        1e-9,
    );
}

#[test]
fn a_student_fit_finds_the_slope_of_the_rows_that_are_not_wild() {
    let ([mut x, errors], _) = normals_and_group(2);
    let y = (0..ROWS).map(|row| 0.4 * x[row] + errors[row]).collect();
    x[300..320].fill(999.0);
    let fit = Model::named("student", "y ~ x")
        .unwrap()
        .fit(table([("y", y), ("x", x)]));
    assert_close(fit.unwrap().values()[1], 0.4, 0.1);
}

#[test]
fn a_two_humped_outcome_under_selection_has_its_maxima_found_far_out() {
    let ([x, w, errors, other], group) = normals_and_group(3);
    let y = (0..ROWS).map(|row| 0.4 * x[row] + errors[row] + 12.0 * group[row]);
    let seen = (0..ROWS).map(|row| f64::from(0.5 + 0.5 * w[row] + other[row] > 0.0));
    let data = table([
        ("y", y.collect()),
        ("s", seen.collect()),
        ("x", x),
        ("w", w),
    ]);
    let model = |[outcome, selection]: [&str; 2]| {
        Model::named("heckman", outcome)
            .unwrap()
            .selection(selection)
    };
    let [full, null] = [["y ~ x", "s ~ w"], ["y ~ 1", "s ~ 1"]].map(model);
    let starts = ["-3", "0", "3"].map(|level| format!("[atanh_rho](Intercept) = {level}"));
    let starts = starts.each_ref().map(String::as_str);
    let fit = full.fit(&data).unwrap();
    assert_close(
        fit.loglik().unwrap(),
        highest_from(&full, &starts, &data),
        1e-10,
    );
    assert_close(
        fit.loglik_null().unwrap(),
        highest_from(&null, &starts, &data),
        1e-9,
    );
}
