//! Tests and derived quantities against closed forms, identities and independent references.

use mle_dist::stream;
use mle_infer::families::{Logit, Normal, Poisson, Probit, Tobit};
use mle_infer::{
    Column, Design, Estimator, Fit, Hypothesis, Information, Level, Likelihood, Model, Role,
    Scores, Table, TestKind, Tests, Vcov, WarningCode,
};
use rand::RngExt;

use crate::common::{assert_close, fixture};

pub const TERMS: &str = "nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";

pub fn probit() -> Model {
    Model::new(Probit, format!("inlf ~ {TERMS}"))
}

pub fn tobit() -> Model {
    Model::new(Tobit, format!("hours ~ {TERMS}")).with(Role::Left, 0.0)
}

pub fn on_mroz(model: Model) -> Fit {
    model.fit(fixture("mroz.csv")).unwrap()
}

#[track_caller]
fn assert_statistics(tests: &Tests, expected: &[f64], relative: f64) {
    assert_eq!(tests.tests.len(), expected.len(), "{tests:?}");
    for (test, &expected) in tests.tests.iter().zip(expected) {
        assert_close(test.statistic, expected, relative);
    }
}

fn statistics(tests: Tests) -> Vec<f64> {
    tests.tests.iter().map(|test| test.statistic).collect()
}

/// The expected values are from JAX, confirmed in R with `car` and `maxLik`.
#[test]
fn mroz_matches_the_references() {
    let work = on_mroz(probit());
    let joint = work.test(Hypothesis::term("exper")).unwrap();
    assert_statistics(&joint, &[95.6709910828, 105.846313177, 100.501249599], 1e-8);
    assert_close(joint.tests[1].p_value, 1.03696746067e-23, 1e-7);
    let peak = work.test("-exper/(2*I(exper^2)) = 25").unwrap();
    assert_statistics(&peak, &[1.54781128526, 3.84643723838, 3.74754363334], 1e-7);
    let derived = work
        .derive("-exper/(2*I(exper^2))", Level::default())
        .unwrap();
    assert_close(derived.uncertainty.std_error, 6.17479503181, 1e-7);
    let hours = on_mroz(tobit())
        .test("kidslt6 = 10*kidsge6 - 500, educ + 2*age = 0")
        .unwrap();
    assert_statistics(&hours, &[1.7339347496, 1.7361821867, 1.73977884895], 1e-6);
}

#[test]
fn a_poisson_mean_has_closed_forms_from_plain_slices() {
    let y = [0.0, 1.0, 1.0, 2.0, 5.0, 9.0];
    let likelihood = Likelihood::of(Poisson)
        .response(&y)
        .regressors(Design::intercept())
        .build()
        .unwrap();
    let estimate = Estimator::new().maximize(&likelihood).unwrap();
    let tests = estimate.test(&likelihood, "exp((Intercept)) = 2").unwrap();
    assert_statistics(&tests, &[2.0, 36.0 * 1.5_f64.ln() - 12.0, 3.0], 1e-7);
    assert_eq!(tests.tests[2].information, Some(Information::Expected));
    let other = Likelihood::of(Poisson)
        .response(&y[1..])
        .regressors(Design::intercept())
        .build()
        .unwrap();
    assert!(estimate.test(&other, "(Intercept) = 0").is_err());
}

#[test]
fn the_likelihood_tests_do_not_mind_how_a_restriction_is_written() {
    let fit = on_mroz(probit());
    for (curved, linear) in [
        ("exp(educ) = 1e-30", "educ = -30*log(10)"),
        ("log(educ) = -9", "educ = exp(-9)"),
        ("educ/kidsge6 = -5", "educ = -5*kidsge6"),
        ("educ*kidsge6 = 0, age = 0", "kidsge6 = 0, age = 0"),
        ("educ^2 = age^2", "educ = -age"),
        (
            "exp(educ + age) = 2, tanh(kidslt6) = 0.5",
            "educ + age = log(2), kidslt6 = log(3)/2",
        ),
    ] {
        let (curved, linear) = (fit.test(curved).unwrap(), fit.test(linear).unwrap());
        assert_eq!(curved.tests.len(), 3, "{curved:?}");
        assert_close(curved.tests[1].statistic, linear.tests[1].statistic, 1e-8);
        assert_close(curved.tests[2].statistic, linear.tests[2].statistic, 1e-5);
    }
}

#[test]
fn a_restriction_with_two_branches_takes_the_higher() {
    let fit = on_mroz(Model::new(Probit, "inlf ~ educ + age"));
    let ratio = |text: &str| fit.test(text).unwrap().tests[1].statistic;
    let along = |educ: f64| ratio(&format!("educ = {educ}, age = 0.01/{educ}"));
    let grid = (1..200).flat_map(|step| [-1.0, 1.0].map(|sign| sign * f64::from(step) / 400.0));
    let (least, found) = (
        grid.map(along).fold(f64::INFINITY, f64::min),
        ratio("educ*age = 0.01"),
    );
    assert!(
        found <= least && found > least - 0.05,
        "{found} against {least}"
    );
}

#[test]
fn calendar_years_keep_their_digits() {
    let mut rng = stream(2, 0);
    let year: Vec<f64> = (0..600)
        .map(|_| f64::from(rng.random_range(1990..2020)))
        .collect();
    let y = year
        .iter()
        .map(|year| f64::from(rng.random::<f64>() < 0.4 + 0.005 * (year - 2005.0)))
        .collect();
    let t = year.iter().map(|year| year - 2005.0).collect();
    let table = Table::new(vec![
        Column::numbers("y", y),
        Column::numbers("year", year),
        Column::numbers("t", t),
    ])
    .unwrap();
    let cubic = |x: &str| {
        Model::new(Logit, format!("y ~ {x} + I({x}^2) + I({x}^3)"))
            .fit(&table)
            .unwrap()
    };
    let (raw, centred) = (cubic("year"), cubic("t"));
    let expected = statistics(centred.test(Hypothesis::term("t")).unwrap());
    assert_statistics(
        &raw.test(Hypothesis::term("year")).unwrap(),
        &expected,
        1e-7,
    );
    let level = raw.derive(
        "(Intercept) + 2005*year + 2005^2*I(year^2) + 2005^3*I(year^3)",
        Level::default(),
    );
    assert_close(
        level.unwrap().uncertainty.std_error,
        centred.std_error(0),
        1e-6,
    );
}

#[test]
fn invalid_hypotheses_are_refused_with_the_reason() {
    let model = Model::new(Probit, "inlf ~ educ + age + I(2*age) + exper + city + unem");
    let fit = on_mroz(model.estimated(|how| how.constrain("exper = 0.05, city = unem")));
    for (hypothesis, reason) in [
        ("educ = age, 1e-9*age = 1e-9*educ", "redundant"),
        ("city = unem", "redundant"),
        ("educ*age = 1, educ = 1/age", "redundant"),
        ("educ = 0, educ = 1", "contradictory"),
        ("exper = 0", "fixed"),
        ("I(2*age) = 0", "omitted"),
        ("educ^2 = -1", "no parameter values"),
        ("1/educ = 0", "no parameter values"),
        ("educ^2 = 0", "lose their slope"),
        ("log(age) = 0", "no finite value"),
        ("1 = 1", "does not vary"),
    ] {
        let message = fit.test(hypothesis).unwrap_err().to_string();
        assert!(message.contains(reason), "{hypothesis}: {message}");
    }

    let growth = Model::custom("log_dnorm((lwage - a*exp(b*educ))/exp(s)) - s")
        .equation("a ~ 1")
        .equation("b ~ 1")
        .equation("s ~ 1");
    let fit = on_mroz(growth.estimated(|how| how.start("a = 0.4, b = 0.08")));
    assert!(
        fit.test("a = 0")
            .unwrap_err()
            .to_string()
            .contains("not identified")
    );
    assert_eq!(
        fit.test("b = 0").unwrap().tests[2].information,
        Some(Information::OuterProduct)
    );
}

#[test]
fn a_sandwich_leaves_wald_alone_and_only_within_its_rank() {
    let tests = on_mroz(probit().vcov(Vcov::Robust))
        .test("educ = 0")
        .unwrap();
    assert_eq!((tests.tests.len(), tests.get(TestKind::Lr)), (1, None));
    assert_eq!(tests.warnings[0].code, WarningCode::TestWithheld);
    let model = Model::new(Normal, "hours ~ educ + age + exper + city");
    let three = "educ = age = exper = 0";
    assert!(on_mroz(model.clone().cluster("age")).test(three).is_ok());
    // Of these four clusters, one has four fifths of the rows.
    let clustered = on_mroz(model.cluster("kidslt6"));
    for (hypothesis, reason) in [
        (three, "the scores cannot estimate"),
        ("educ = age = exper = city = 0", "only 4 clusters"),
    ] {
        let error = clustered.test(hypothesis).unwrap_err();
        assert_eq!(error.code(), "low_rank");
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_term_covers_every_equation_unless_one_is_named() {
    let fit = on_mroz(Model::new(
        Normal,
        "lwage ~ educ*factor(kidslt6) + age | educ",
    ));
    let df = |name: &str| fit.wald(Hypothesis::term(name)).unwrap().tests[0].df;
    assert_eq!(
        [
            df("educ"),
            df("kidslt6"),
            df("[log_variance]educ"),
            df("factor(kidslt6):educ")
        ],
        [4, 4, 1, 2]
    );
    assert!(
        fit.wald(Hypothesis::term("edcu"))
            .unwrap_err()
            .to_string()
            .contains("`educ`")
    );
}

#[test]
fn scores_and_information_have_their_closed_forms() {
    let (y, x) = ([1.0, 4.0, 2.0], [0.0, 1.0, 3.0]);
    let design = Design::intercept().column("x", &x);
    let likelihood = Likelihood::of(Normal)
        .response(&y)
        .regressors(design)
        .weights(&[1.0, 2.0, 1.0])
        .build()
        .unwrap();
    let values = [1.0, 1.0, 2.0_f64.ln()];
    let scores = Scores::at(&likelihood, &values).unwrap();
    // The residuals are 0, 2 and -2, and the variance is 2.
    assert_close(scores.by_row()[(2, 1)], -3.0, 1e-14);
    assert_close(scores.total()[1], -1.0, 1e-14);
    assert_close(scores.observed_information()[(2, 2)], 3.0, 1e-14);
    let expected = scores.expected_information().unwrap();
    assert_close(expected[(1, 1)], 5.5, 1e-8);
    assert_close(expected[(2, 2)], 2.0, 1e-8);
    assert!(expected[(1, 2)].abs() < 1e-8);
    assert!(Scores::at(&likelihood, &values[1..]).is_err());
}

#[test]
fn units_do_not_decide_whether_restrictions_are_independent() {
    let plain = on_mroz(Model::new(Probit, "inlf ~ educ + age"));
    let scaled = on_mroz(Model::new(Probit, "inlf ~ I(educ*1e12) + I(age/1e12)"));
    let expected = statistics(plain.test("educ + age = 0.1, age = 0").unwrap());
    let tests = scaled.test("1e12*I(educ*1e12) + I(age/1e12)/1e12 = 0.1, I(age/1e12) = 0");
    assert_statistics(&tests.unwrap(), &expected, 1e-7);
}

#[test]
fn separated_rows_tell_nothing_about_the_finite_parameters() {
    // No woman with three young children works, so their rows tell nothing about `educ`.
    let model = Model::new(Probit, "inlf ~ educ + factor(kidslt6)");
    let (limit, rest) = (
        on_mroz(model.clone()),
        on_mroz(model.only_where("kidslt6 < 3")),
    );
    let expected = statistics(rest.test("educ = 0.1").unwrap());
    assert_statistics(&limit.test("educ = 0.1").unwrap(), &expected, 1e-6);
    let upper = |fit: &Fit| {
        fit.profile(&[], Level::default()).unwrap().intervals[1]
            .conf_high
            .unwrap()
    };
    assert_close(upper(&limit), upper(&rest), 1e-7);
    assert!(limit.derive("factor(kidslt6)3", Level::default()).is_err());
    let loaded = Fit::from_json(&limit.to_json()).unwrap();
    assert_eq!(loaded.estimate(), limit.estimate());
}
