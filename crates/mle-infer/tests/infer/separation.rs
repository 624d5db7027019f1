//! Separation: the verdict, the limit, and what later work sees of it.

use mle_dist::{Order, stream};
use mle_infer::families::{Logit, Poisson, Probit};
use mle_infer::{
    Column, Course, Design, Error, Estimate, Estimator, Fit, Likelihood, Model, NoEstimate,
    Omission, Status, Table, Vcov,
};
use rand::RngExt;

use crate::common::{assert_close, fixture, table};

fn courses(estimate: &Estimate) -> Vec<Option<Course>> {
    let positions = 0..estimate.parameters().len();
    positions.map(|at| estimate.course(at)).collect()
}

/// Where each of three parameters goes, from every edge of the cone of separating directions.
/// An edge is at right angles to two rows, so whole numbers settle it exactly.
fn courses_by_brute_force(
    rows: &[[i64; 3]],
    allows: impl Fn(usize, i64) -> bool,
) -> Vec<Option<Course>> {
    let mut seen = [[false; 2]; 3];
    for (a, b) in rows.iter().flat_map(|a| rows.iter().map(move |b| (a, b))) {
        let edge: [i64; 3] = [0, 1, 2]
            .map(|i: usize| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
        let change = |row: &[i64; 3]| (0..3).map(|i| row[i] * edge[i]).sum();
        if rows
            .iter()
            .enumerate()
            .all(|(index, row)| allows(index, change(row)))
        {
            for (seen, entry) in seen.iter_mut().zip(edge) {
                *seen = [seen[0] || entry > 0, seen[1] || entry < 0];
            }
        }
    }
    let course = |seen: [bool; 2]| match seen {
        [true, true] => Some(Course::Undetermined),
        [true, false] => Some(Course::Up),
        [false, true] => Some(Course::Down),
        [false, false] => None,
    };
    seen.map(course).to_vec()
}

#[test]
fn the_verdict_agrees_with_brute_force() {
    let mut kinds = [0; 3];
    for seed in 0..1500 {
        let mut random = stream(4, seed);
        let count = random.random_range(5..14);
        let rows: Vec<_> = (0..count)
            .map(|_| {
                [
                    1,
                    i64::from(random.random_bool(0.3)),
                    random.random_range(-2..=2),
                ]
            })
            .collect();
        // Collinear columns have a direction that moves no row at all.
        let moves_no_row = courses_by_brute_force(&rows, |_, change| change == 0);
        if moves_no_row != [None; 3] || rows.iter().all(|row| *row == rows[0]) {
            continue;
        }
        let is_count = seed % 3 == 0;
        let y: Vec<_> = rows
            .iter()
            .map(|row| {
                let chance = 0.4 + 0.15 * row[2] as f64;
                let size = if is_count {
                    random.random_range(1..4)
                } else {
                    1
                };
                f64::from(random.random_bool(chance)) * f64::from(size)
            })
            .collect();
        let truth = courses_by_brute_force(&rows, |row, change| match y[row] > 0.0 {
            true if is_count => change == 0,
            true => change >= 0,
            false => change <= 0,
        });

        let column = |i: usize, unit: f64| {
            rows.iter()
                .map(|row| row[i] as f64 * unit)
                .collect::<Vec<_>>()
        };
        let unit = 10_f64.powi(random.random_range(-9..10));
        let design = Design::intercept()
            .column("d", column(1, 1.0))
            .column("x", column(2, unit));
        let builder = match seed % 3 {
            0 => Likelihood::of(Poisson),
            1 => Likelihood::of(Logit),
            _ => Likelihood::of(Probit),
        };
        let likelihood = builder.response(&y).regressors(design).build().unwrap();
        match Estimator::new().maximize(&likelihood) {
            Ok(estimate) => {
                assert_eq!(courses(&estimate), truth, "seed {seed}");
                kinds[usize::from(estimate.is_limit())] += 1;
            }
            Err(Error::NoEstimate(NoEstimate::Separation { .. })) if !truth.contains(&None) => {
                kinds[2] += 1
            }
            Err(error) => panic!("seed {seed}: {error}; expected {truth:?}"),
        }
    }
    assert!(kinds.iter().all(|&count| count > 100), "{kinds:?}");
}

#[test]
fn the_limit_is_the_fit_to_the_other_rows_under_every_covariance() {
    let data = fixture("hard/hard_logit_sep_dummy.csv");
    for vcov in [Vcov::Hessian, Vcov::Opg, Vcov::Robust] {
        let fit = |model: Model| model.estimated(|how| how.vcov(vcov)).fit(&data).unwrap();
        let limit = fit(Model::new(Logit, "y ~ treated + x"));
        let rest = fit(Model::new(Logit, "y ~ x").only_where("treated == 0"));
        assert_eq!(limit.status()[1], Status::Omitted(Omission::Separation));
        assert_eq!(
            (limit.course(1), limit.df(), limit.nobs()),
            (Some(Course::Up), 3, data.rows() as u64)
        );
        assert_close(limit.loglik().unwrap(), rest.loglik().unwrap(), 1e-12);
        assert_close(limit.values()[2], rest.values()[1], 1e-9);
        let factor = |fit: &Fit| match vcov {
            Vcov::Robust => (fit.nobs() as f64 / (fit.nobs() - 1) as f64).sqrt(),
            _ => 1.0,
        };
        assert_close(
            limit.std_error(2) / factor(&limit),
            rest.std_error(1) / factor(&rest),
            1e-6,
        );
    }
}

#[test]
fn a_saved_limit_gives_the_limiting_likelihood() {
    for (family, formula, file) in [
        ("probit", "y ~ a + b + x", "probit_sep_difference"),
        ("logit", "y ~ site + x", "logit_sep_base_level"),
        ("poisson", "y ~ a + b + x", "poisson_sep_combination"),
        ("mlogit", "mode ~ x + island", "mlogit_empty_cell"),
        ("ologit", "y ~ x + elite", "ologit_sep_dummy"),
        ("negbin", "y ~ x", "negbin_underdispersed"),
    ] {
        let path = format!(
            "{}/../../fixtures/hard/hard_{file}.csv",
            env!("CARGO_MANIFEST_DIR")
        );
        let saved = Model::named(family, formula)
            .unwrap()
            .fit_file(path)
            .unwrap()
            .to_json();
        let fit = Fit::from_json(&saved).unwrap();
        assert!(fit.is_limit(), "{file}");
        let totals = fit
            .likelihood()
            .unwrap()
            .evaluate(fit.values(), Order::Gradient);
        assert_close(totals.value, fit.loglik().unwrap(), 1e-11);
        assert!(
            totals.gradient.iter().all(|slope| slope.abs() < 1e-7),
            "{file}"
        );
    }
}

/// The first predictor of new rows under a fit.
fn predictor(fit: &Fit, new: &Table) -> Result<Vec<f64>, Error> {
    let (sample, graph) = (fit.sample(new)?, mle_dist::Graph::new());
    let [mean] = sample.row(&graph).predictors();
    Ok(sample.evaluate(&[mean], fit.values()).remove(0))
}

#[test]
fn new_rows_are_in_the_limit_or_refused() {
    // Where d is 1, y is 1 for x from 2 up and 0 for x up to -1. The data say nothing of x between.
    let data = table([
        ("d", vec![0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]),
        ("x", vec![0.0, 0.0, 1.0, 1.0, 1.0, -3.0, -1.0, 2.0, 4.0]),
        ("y", vec![0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0]),
    ]);
    let fit = Model::new(Logit, "y ~ d * x").fit(&data).unwrap();
    assert_eq!(
        courses(&fit),
        [None, Some(Course::Undetermined), None, Some(Course::Up)]
    );

    let new = table([("d", vec![0.0, 1.0, 1.0]), ("x", vec![1.0, 3.0, -2.0])]);
    let index = predictor(&fit, &new).unwrap();
    assert_close(index[0], 2_f64.ln(), 1e-9);
    assert_eq!(index[1..], [mle_infer::FAR, -mle_infer::FAR]);
    let between = predictor(&fit, &table([("d", vec![1.0]), ("x", vec![0.5])]));
    assert!(matches!(
        between,
        Err(Error::NoEstimate(NoEstimate::Undetermined { .. }))
    ));
}

#[test]
fn an_infinite_slope_in_a_finite_row_is_refused() {
    let data = fixture("hard/hard_probit_sep_difference.csv");
    let fit = Model::new(Probit, "y ~ a + b + x").fit(&data).unwrap();
    assert!(fit.sample_of_slopes(&data, "x").is_ok());
    let refusal = fit.sample_of_slopes(&data, "a");
    assert!(matches!(
        refusal,
        Err(Error::NoEstimate(NoEstimate::InfiniteEffect { .. }))
    ));
}

#[test]
fn constraints_and_zero_weights_decide_what_may_run_off() {
    let data = table([
        ("d", vec![0.0, 0.0, 0.0, 1.0, 1.0, 1.0]),
        ("y", vec![0.0, 1.0, 1.0, 1.0, 1.0, 0.0]),
        ("w", vec![1.0, 1.0, 1.0, 1.0, 1.0, 0.0]),
    ]);
    let model = Model::new(Logit, "y ~ d");
    assert!(!model.fit(&data).unwrap().is_limit());
    let weighted = model.weights(mle_infer::Weighting::Frequency, "w");
    assert_eq!(
        courses(&weighted.fit(&data).unwrap()),
        [None, Some(Course::Up)]
    );
    let tied = weighted.estimated(|how| how.constrain("d = (Intercept)"));
    assert!(!tied.fit(&data).unwrap().is_limit());
}

#[test]
fn rare_and_common_dummies_are_found_in_large_data() {
    const ROWS: usize = 60_000;
    let mut random = stream(5, 0);
    let x: Vec<f64> = (0..ROWS).map(|_| random.random_range(-2.0..2.0)).collect();
    for is_in in [(|row| row == 777) as fn(usize) -> bool, |row| row % 50 == 0] {
        let y = x
            .iter()
            .enumerate()
            .map(|(row, x)| f64::from(is_in(row) || random.random_bool(0.5 + 0.2 * x)));
        let data = Table::new(vec![
            Column::numbers("y", y.collect::<Vec<_>>()),
            Column::numbers(
                "d",
                (0..ROWS)
                    .map(|row| f64::from(is_in(row)))
                    .collect::<Vec<_>>(),
            ),
            Column::numbers("x", x.clone()),
        ])
        .unwrap();
        let limit = Model::new(Logit, "y ~ x + d").fit(&data).unwrap();
        let rest = Model::new(Logit, "y ~ x")
            .only_where("d == 0")
            .fit(&data)
            .unwrap();
        assert_eq!(courses(&limit), [None, None, Some(Course::Up)]);
        assert_close(limit.values()[1], rest.values()[1], 1e-9);
    }
}

#[test]
fn a_maximum_that_only_far_tails_inform_is_not_separation() {
    // The two rows with d = 1 pull opposite ways, and balance when their indices are opposite.
    let data = table([
        ("x", vec![-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 30.0, -20.0]),
        ("d", vec![0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0]),
        ("y", vec![0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0, 0.0]),
    ]);
    let fit = Model::new(Probit, "y ~ x + d").fit(&data).unwrap();
    assert_close(fit.values()[2], -5.0 * fit.values()[1], 1e-8);
}

#[test]
fn the_rows_of_a_fit_always_have_a_limit() {
    // The lowest category is all that x = -1 has, so both its slope and its cut run off.
    let data = table([
        ("x", vec![-1.0, -1.0, 0.0, 0.0, 0.0, 1.0]),
        ("y", vec![0.0, 0.0, 1.0, 2.0, 2.0, 2.0]),
    ]);
    let fit = Model::named("oprobit", "y ~ x")
        .unwrap()
        .fit(&data)
        .unwrap();
    assert_eq!(courses(&fit), [Some(Course::Up), Some(Course::Down), None]);
    assert!(fit.sample(&data).is_ok());
    assert!(fit.sample(&table([("x", vec![-0.5])])).is_err());
}
