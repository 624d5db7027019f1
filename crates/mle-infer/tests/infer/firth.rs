//! Firth's penalised likelihood.

use mle_infer::families::{Logit, Poisson};
use mle_infer::{Caveat, Column, Estimator, Fit, Model, Role, Table, Vcov, Weighting};

use crate::common::{assert_close, fixture};

/// Successes occur exactly where `x` is positive.
fn separated(weight_unit: f64) -> Table {
    let weights = [1.0, 2.0, 1.0, 3.0, 1.0, 1.0].map(|weight| weight * weight_unit);
    Table::new(vec![
        Column::numbers("x", vec![-2.0, -1.0, -0.5, 0.5, 1.0, 3.0]),
        Column::numbers("y", vec![0.0, 0.0, 0.0, 1.0, 2.0, 4.0]),
        Column::numbers("n", vec![2.0, 1.0, 3.0, 1.0, 2.0, 4.0]),
        Column::numbers("w", weights.into()),
    ])
    .unwrap()
}

fn binomial(family: &str) -> Model {
    let model = Model::named(family, "y ~ x").unwrap();
    model.with(Role::Trials, "n").estimated(Estimator::firth)
}

/// The reference maximises `loglik + log(det(X'WX)) / 2`, written in JAX with the textbook weights.
#[test]
fn each_link_agrees_with_the_definition_under_complete_separation() {
    for (family, intercept, slope, std_error, loglik) in [
        (
            "logit",
            0.004_309_261_912,
            3.657_495_909_333,
            1.880_261_142_398,
            -0.996_989_642_227,
        ),
        (
            "probit",
            0.000_265_664_458,
            2.329_114_682_526,
            1.166_373_851_55,
            -0.821_237_076_276,
        ),
        (
            "cloglog",
            -0.423_400_867_173,
            2.885_152_435_058,
            1.497_152_782_945,
            -0.735_425_403_697,
        ),
    ] {
        let model = binomial(family).weights(Weighting::Frequency, "w");
        let fit = model.fit(separated(1.0)).unwrap();
        assert!((fit.values()[0] - intercept).abs() < 1e-8, "{fit}");
        assert_close(fit.values()[1], slope, 1e-8);
        assert_close(fit.std_error(1), std_error, 1e-7);
        assert_close(fit.loglik().unwrap(), loglik, 1e-7);
    }
}

#[test]
fn a_saturated_logit_adds_a_half_to_each_cell() {
    // Level g has g + 1 rows; the even levels have no success, and the odd ones have one.
    let cells = (0..40).flat_map(|g| (0..=g).map(move |row| (g, row == 0 && g % 2 == 1)));
    let (g, y) = cells.map(|(g, y)| (f64::from(g), f64::from(y))).unzip();
    let table = Table::new(vec![Column::numbers("g", g), Column::numbers("y", y)]).unwrap();
    let model = Model::new(Logit, "y ~ 0 + factor(g)").estimated(Estimator::firth);
    for (g, &estimate) in model.fit(table).unwrap().values().iter().enumerate() {
        let (rows, successes) = ((g + 1) as f64, (g % 2) as f64);
        let odds = (successes + 0.5) / (rows - successes + 0.5);
        assert!((estimate - odds.ln()).abs() < 1e-7, "level {g}: {estimate}");
    }
}

#[test]
fn a_collinear_or_fixed_term_leaves_the_smaller_model() {
    let mroz = fixture("mroz.csv");
    let model = |formula| Model::new(Logit, formula).estimated(Estimator::firth);
    let smaller = model("inlf ~ educ").fit(&mroz).unwrap();
    let fixed = model("inlf ~ educ + age").estimated(|how| how.constrain("age = 0"));
    for larger in [model("inlf ~ educ + I(2 * educ)"), fixed] {
        assert_close(
            larger.fit(&mroz).unwrap().values()[1],
            smaller.values()[1],
            1e-8,
        );
    }
}

#[test]
fn the_scale_of_sampling_weights_does_not_matter() {
    let model = binomial("logit").weights(Weighting::Sampling, "w");
    let slope = |unit| model.fit(separated(unit)).unwrap().values()[1];
    assert_close(slope(1000.0), slope(1.0), 1e-7);
}

#[test]
fn the_penalty_is_remembered_and_refused_where_it_has_no_meaning() {
    let saved = binomial("logit").fit(separated(1.0)).unwrap().to_json();
    let caveat = Fit::from_json(&saved).unwrap().likelihood_caveat();
    assert_eq!(caveat, Some(Caveat::Firth));
    for model in [
        Model::new(Poisson, "kidslt6 ~ age"),
        Model::new(Logit, "inlf ~ age | educ"),
        Model::new(Logit, "inlf ~ age").vcov(Vcov::Bootstrap),
    ] {
        let refusal = model.estimated(Estimator::firth).fit(fixture("mroz.csv"));
        assert!(refusal.unwrap_err().to_string().starts_with("`firth`"));
    }
}
