//! Closures as likelihoods: against closed forms, and against the families' exact derivatives.

use mle_infer::families::{Normal, Poisson, Probit};
use mle_infer::{Error, Estimate, Estimator, Function, Level, Method, Model, TestKind, Vcov};

use crate::common::fixture;

#[track_caller]
fn assert_ratio(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found / expected - 1.0).abs() < tolerance,
        "{found}, not {expected}"
    );
}

/// The estimates agree to a share of a standard error, and the standard errors to the same share.
#[track_caller]
fn assert_agree(found: &Estimate, expected: &Estimate, tolerance: f64) {
    for (position, (value, exact)) in found.values().iter().zip(expected.values()).enumerate() {
        let error = expected.std_error(position);
        assert!(
            (value - exact).abs() < tolerance * error,
            "{found}\n{expected}"
        );
        assert_ratio(found.std_error(position), error, tolerance);
    }
}

fn rows<const N: usize>(names: [&str; N]) -> Vec<[f64; N]> {
    let table = fixture("mroz.csv");
    let columns = names.map(|name| table.column(name).unwrap().as_numbers().unwrap());
    (0..table.rows())
        .map(|row| columns.map(|column| column[row]))
        .collect()
}

#[test]
fn a_normal_mean_and_variance_are_found_in_any_units() {
    for (origin, unit) in [(0.0, 1.0), (0.0, 1e-9), (0.0, 1e9), (1e7, 1.0), (-2.0, 1.0)] {
        // Their mean is 2 and their variance 9.
        let sample = [-2.5, 0.5, 0.5, 0.5, 2.0, 2.0, 5.0, 8.0].map(|y| origin + unit * y);
        let model = Function::sum_over(["mean", "variance"], &sample, |at, y| {
            -0.5 * (at[1].ln() + (y - at[0]).powi(2) / at[1])
        });
        for start in [[0.0, 1.0], [origin, unit * unit]] {
            let model = model.clone().starting_at(start);
            let estimate = (Estimator::new().maximize(&model))
                .unwrap_or_else(|error| panic!("{origin} + {unit} y from {start:?}: {error}"));
            assert!((estimate.values()[0] - origin - 2.0 * unit).abs() < 1e-6 * unit);
            assert_ratio(estimate.values()[1], 9.0 * unit * unit, 1e-6);
            assert_ratio(estimate.std_error(0), (9.0_f64 / 8.0).sqrt() * unit, 1e-6);
            assert_ratio(estimate.std_error(1), 4.5 * unit * unit, 1e-6);

            // The mean's profile is -4 ln(9 + d^2).
            let profile = estimate
                .profile(&model, &["mean"], Level::default())
                .unwrap();
            let reach = 3.0 * (3.841_458_820_694_f64 / 8.0).exp_m1().sqrt();
            let high = profile.intervals[0].conf_high.unwrap();
            assert_ratio((high - origin) / unit - 2.0, reach, 1e-5);
        }
    }
}

#[test]
fn a_rate_next_to_its_edge_has_the_binomial_error_and_tests() {
    for (successes, trials) in [
        (2_805_913.0, 3_508_208.0),
        (3.0, 1e9),
        (999_999.0, 1e6),
        (1.0, 3.0),
    ] {
        let loglik = |p: f64| successes * p.ln() + (trials - successes) * (-p).ln_1p();
        let model = Function::new(["p"], trials as usize, |at| loglik(at[0])).starting_at([0.5]);
        let (estimate, p) = (
            Estimator::new().maximize(&model).unwrap(),
            successes / trials,
        );
        assert_ratio(estimate.std_error(0), (p * (1.0 - p) / trials).sqrt(), 1e-5);
        let null = p - 0.5 * estimate.std_error(0);
        let tests = estimate.test(&model, format!("p = {null}")).unwrap();
        assert_ratio(tests.get(TestKind::Wald).unwrap().statistic, 0.25, 1e-4);
        assert_ratio(
            tests.get(TestKind::Lr).unwrap().statistic,
            2.0 * (loglik(p) - loglik(null)),
            1e-5,
        );
    }
}

#[test]
fn large_terms_that_cancel_do_not_spoil_the_error() {
    let counts = [1e9, 1e9 + 3e4, 1e9 - 3e4];
    let model = Function::sum_over(["mean"], &counts, |at, y| {
        y * at[0].ln() - at[0] - (y * y.ln() - y)
    });
    let estimate = Estimator::new()
        .maximize(&model.starting_at([1.0]))
        .unwrap();
    assert_ratio(estimate.std_error(0), (1e9_f64 / 3.0).sqrt(), 1e-3);
}

#[test]
fn every_covariance_is_that_of_the_family_with_a_regressor_in_dollars() {
    let rows = rows(["kidsge6", "faminc", "age"]);
    let model = Function::sum_over(["one", "faminc", "age"], &rows, |b, [y, income, age]| {
        let index = b[0] + b[1] * income + b[2] * age;
        y * index - index.exp()
    });
    let settings = [Vcov::Hessian, Vcov::Opg, Vcov::Robust].map(|vcov| Estimator::new().vcov(vcov));
    let others = [
        Estimator::new().vcov(Vcov::Bootstrap).replicates(10),
        Estimator::new().optimizer(Method::Bhhh),
    ];
    for estimator in settings.into_iter().chain(others) {
        let family = Model::new(Poisson, "kidsge6 ~ faminc + age").estimated(|_| estimator.clone());
        let exact = family.fit(fixture("mroz.csv")).unwrap();
        assert_agree(&estimator.maximize(&model).unwrap(), &exact, 1e-6);
    }
}

#[test]
fn nearly_collinear_regressors_keep_their_errors() {
    let rows = rows(["educ", "age"]);
    let model = Function::sum_over(["a", "b", "c", "v"], &rows, |b, [y, age]| {
        let born = 1975.0 - age;
        -0.5 * (b[3] + (y - b[0] - b[1] * born - b[2] * born * born).powi(2) * (-b[3]).exp())
    });
    let family = Model::new(Normal, "educ ~ I(1975 - age) + I((1975 - age)^2)");
    let exact = family.fit(fixture("mroz.csv")).unwrap();
    assert_agree(&Estimator::new().maximize(&model).unwrap(), &exact, 1e-4);
}

#[test]
fn clusters_give_the_errors_of_the_family() {
    let rows = rows(["inlf", "faminc", "age"]);
    let model = Function::sum_over(["one", "faminc"], &rows, |b, [y, income, _]| {
        mle_dist::law::pnorm((2.0 * y - 1.0) * (b[0] + b[1] * income)).ln()
    });
    let ages = mle_infer::Clusters::new("age", rows.iter().map(|row| row[2].to_bits()));
    let exact = Model::new(Probit, "inlf ~ faminc")
        .cluster("age")
        .fit(fixture("mroz.csv"));
    let found = Estimator::new()
        .maximize_clustered(&model, &[ages])
        .unwrap();
    assert_agree(&found, &exact.unwrap(), 1e-6);
}

#[test]
fn what_is_no_ordinary_maximum_gets_no_estimate() {
    type LogDensity = fn(&[f64], &f64) -> f64;
    let sample = [-2.5, -0.5, 0.7, 1.1, 2.0, 5.0, 8.0];
    let cases: [(&str, LogDensity); 6] = [
        ("separation", |b, x| {
            -(-x.signum() * (b[0] + b[1] * x)).exp().ln_1p()
        }),
        ("a kink", |b, y| -(y - b[0]).abs() / b[1] - b[1].ln()),
        ("an edge", |b, y| {
            -(y - b[0]).powi(2) + 0.0 * b[1].sqrt() - b[1]
        }),
        ("an unused parameter", |b, y| -(y - b[0]).powi(2)),
        ("a sum", |b, y| -(y - b[0] - 1e3 * b[1]).powi(2)),
        ("a product", |b, y| -(y - b[0] * b[1]).powi(2)),
    ];
    for (name, log_density) in cases {
        for start in [[0.3, 0.5], [1.1, 2.0], [-4.0, 1e-3]] {
            let model = Function::sum_over(["a", "b"], &sample, log_density).starting_at(start);
            let result = Estimator::new().maximize(&model);
            assert!(
                matches!(result, Err(Error::NoEstimate(_))),
                "{name} from {start:?}: {result:?}"
            );
        }
    }
}

#[test]
fn a_start_of_the_wrong_length_is_refused() {
    let model = Function::new(["a", "b"], 1, |at| -at[0] * at[0] - at[1] * at[1]);
    let error = Estimator::new()
        .maximize(&model.starting_at([1.0]))
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the likelihood has 2 parameters, but was given 1"
    );
}
