//! Fits against closed forms and identities.

use mle_dist::stream;
use mle_infer::families::{Logit, Normal, Poisson};
use mle_infer::{
    Column, Design, Estimator, Fit, Likelihood, Model, Omission, Status, Table, Vcov, Weighting,
};
use mle_optim::linalg::{Cholesky, add_multiple, dot};
use rand::RngExt;

use crate::common::{assert_close, fixture, repeated};

#[test]
fn every_covariance_of_a_poisson_mean_has_its_closed_form() {
    let y = vec![0.0, 1.0, 1.0, 2.0, 5.0, 9.0];
    let table = Table::new(vec![
        Column::numbers("y", y),
        Column::numbers("g", vec![1.0, 1.0, 2.0, 2.0, 3.0, 3.0]),
    ])
    .unwrap();
    let variance = |model: Model| model.fit(&table).unwrap().std_error(0).powi(2);
    let model = || Model::new(Poisson, "y ~ 1");
    // The mean is 3, the information 18, the squared residuals sum to 58, and the clusters' to 98.
    assert_close(variance(model()), 1.0 / 18.0, 1e-10);
    assert_close(variance(model().vcov(Vcov::Opg)), 1.0 / 58.0, 1e-10);
    assert_close(
        variance(model().vcov(Vcov::Robust)),
        58.0 / 324.0 * 6.0 / 5.0,
        1e-10,
    );
    assert_close(
        variance(model().cluster("g")),
        98.0 / 324.0 * 3.0 / 2.0,
        1e-10,
    );
}

#[test]
fn frequency_weights_equal_repeated_rows() {
    let (y, x, counts) = (
        [1.0, 3.0, 2.0, 7.0, 4.0],
        [1.0, 2.0, 3.0, 4.0, 6.0],
        [2, 0, 3, 1, 4],
    );
    let repeat = |values| repeated(values, counts);
    let weights = Column::numbers("n", counts.map(|count| count as f64).to_vec());
    let short = Table::new(vec![
        Column::numbers("y", y.to_vec()),
        Column::numbers("x", x.to_vec()),
        weights,
    ])
    .unwrap();
    let long = Table::new(vec![
        Column::numbers("y", repeat(y)),
        Column::numbers("x", repeat(x)),
    ])
    .unwrap();
    let model = Model::new(Normal, "y ~ scale(x)").vcov(Vcov::Robust);
    let (repeated, weighted) = (
        model.fit(long).unwrap(),
        model.weights(Weighting::Frequency, "n").fit(short).unwrap(),
    );
    assert_close(weighted.bic().unwrap(), repeated.bic().unwrap(), 1e-12);
    for position in 0..3 {
        assert_close(
            weighted.values()[position],
            repeated.values()[position],
            1e-9,
        );
        assert_close(
            weighted.vcov()[(position, position)],
            repeated.vcov()[(position, position)],
            2e-7,
        );
        assert_eq!(
            weighted.withholds_at(position),
            repeated.withholds_at(position)
        );
    }
}

#[test]
fn sampling_weights_outlast_a_new_estimator() {
    let model = Model::new(Logit, "inlf ~ educ").weights(Weighting::Sampling, "age");
    let fit = model
        .estimated(|_| Estimator::new())
        .fit(fixture("mroz.csv"))
        .unwrap();
    assert_eq!((fit.nobs(), fit.covariance().method), (753, Vcov::Robust));
}

#[test]
fn a_relation_that_holds_only_in_the_pilot_is_not_collinearity() {
    let mut rng = stream(2, 0);
    let x: Vec<f64> = (0..60_000).map(|_| rng.random()).collect();
    let y: Vec<f64> = x.iter().map(|x| x + rng.random::<f64>()).collect();
    let mut copy: Vec<f64> = x.iter().map(|x| 3.0 * x + 1.0).collect();
    let fit = |copy: &[f64]| {
        let design = Design::intercept().column("x", &x).column("copy", copy);
        let likelihood = Likelihood::of(Normal)
            .response(&y)
            .regressors(design)
            .build()
            .unwrap();
        Estimator::new().maximize(&likelihood).unwrap()
    };
    assert_eq!(fit(&copy).status()[2], Status::Omitted(Omission::Collinear));
    // No pilot has the second block. The one row that differs there is then fitted exactly.
    copy[300] += 0.01;
    let freed = fit(&copy);
    let b = freed.values();
    assert_close(b[0] + b[1] * x[300] + b[2] * copy[300], y[300], 1e-9);
}

#[test]
fn the_later_of_collinear_terms_goes_unless_a_constraint_identifies_it() {
    let (mroz, model) = (
        fixture("mroz.csv"),
        Model::new(Logit, "inlf ~ educ + age + I(educ + 2*age)"),
    );
    let plain = model.fit(&mroz).unwrap();
    assert_eq!(plain.status()[3], Status::Omitted(Omission::Collinear));
    let moved = model
        .estimated(|how| how.constrain("age = 0"))
        .fit(&mroz)
        .unwrap();
    assert_eq!(moved.status()[2..], [Status::Fixed, Status::Estimated]);
    assert_close(moved.values()[3], plain.values()[2] / 2.0, 1e-9);
    assert_close(moved.loglik().unwrap(), plain.loglik().unwrap(), 1e-12);
}

#[test]
fn a_large_fit_by_pilot_is_at_the_exact_maximum() {
    let mut rng = stream(1, 0);
    let year: Vec<f64> = (0..200_000)
        .map(|_| f64::from(rng.random_range(1990..2020)))
        .collect();
    let centred: Vec<f64> = year.iter().map(|year| year - 2005.0).collect();
    let y: Vec<f64> = centred
        .iter()
        .map(|t| f64::from(rng.random::<f64>() < 0.4 + 0.01 * t))
        .collect();
    let quadratic = |t: &[f64]| {
        let design = Design::intercept()
            .column("t", t.to_vec())
            .column("t2", t.iter().map(|t| t * t).collect::<Vec<_>>());
        Likelihood::of(Logit)
            .response(&y)
            .regressors(design)
            .build()
            .unwrap()
    };
    let raw = Estimator::new().maximize(&quadratic(&year)).unwrap();
    let (likelihood, b) = (quadratic(&centred), raw.values());
    let shifted = [
        b[0] + 2005.0 * (b[1] + 2005.0 * b[2]),
        b[1] + 4010.0 * b[2],
        b[2],
    ];
    let at = likelihood.evaluate(&shifted, mle_dist::Order::Hessian);
    let information = Cholesky::of_negated(at.hessian.as_ref()).unwrap();
    assert!(dot(&information.solve(&at.gradient), &at.gradient) < 1e-14);
    assert_close(raw.std_error(2), information.inverse()[(2, 2)].sqrt(), 1e-8);
    assert_close(raw.loglik().unwrap(), at.value, 1e-12);
}

/// Each size takes another way up: one pilot or two, ending by gradients or by a Newton step.
#[test]
fn every_plan_for_large_data_ends_at_the_exact_maximum() {
    for (rows, width) in [(20_000, 3), (600_000, 3), (20_000, 80), (90_000, 80)] {
        let (mut rng, mut design) = (stream(2, 0), Design::intercept());
        let mut index = vec![0.2; rows];
        for column in 0..width {
            let x: Vec<f64> = (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect();
            add_multiple(&mut index, f64::from(width).sqrt().recip(), &x);
            design = design.column(format!("x{column}"), x);
        }
        let draw = |index: &f64| f64::from(rng.random::<f64>() * (1.0 + (-index).exp()) < 1.0);
        let y: Vec<_> = index.iter().map(draw).collect();
        let builder = Likelihood::of(Logit).response(&y).regressors(design);
        let likelihood = builder.build().unwrap();
        let estimate = Estimator::new().maximize(&likelihood).unwrap();
        let at = likelihood.evaluate(estimate.values(), mle_dist::Order::Hessian);
        let information = Cholesky::of_negated(at.hessian.as_ref()).unwrap();
        assert!(dot(&information.solve(&at.gradient), &at.gradient) < 1e-16);
        let vcov = information.inverse();
        assert!((estimate.vcov() - &vcov).norm_max() < 1e-7 * vcov.norm_max());
    }
}

/// The pilot has only the first of the dummy's rows, and so sees it run off.
#[test]
fn a_dummy_that_is_separated_in_the_pilot_alone_is_estimated() {
    let by_row =
        |value: fn(u32) -> bool| -> Vec<f64> { (0..80_000).map(value).map(f64::from).collect() };
    let rare = by_row(|row| row == 0 || (300..309).contains(&row));
    let (y, x) = (
        by_row(|row| row % 3 == 0 || row % 14 == 1),
        by_row(|row| row % 2 == 1),
    );
    let design = Design::intercept().column("x", &x).column("rare", &rare);
    let likelihood = Likelihood::of(Logit)
        .response(&y)
        .regressors(design)
        .build()
        .unwrap();
    let estimate = Estimator::new().maximize(&likelihood).unwrap();
    let at = likelihood.evaluate(estimate.values(), mle_dist::Order::Gradient);
    assert!(at.gradient.iter().all(|slope| slope.abs() < 1e-8));
}

#[test]
fn a_saved_model_reloads_bit_for_bit() {
    let fit = Model::new(
        Normal,
        "lwage ~ poly(exper, 2) + factor(kidslt6) | scale(educ)",
    )
    .fit(fixture("mroz.csv"))
    .unwrap();
    let loaded = Fit::from_json(&fit.to_json()).unwrap();
    assert_eq!(loaded.estimate(), fit.estimate());
    let at_estimate = |fit: &Fit| fit.likelihood().unwrap().row_values(fit.values());
    assert_eq!(at_estimate(&loaded), at_estimate(&fit));
}
