//! Profiles against closed forms, references and refits.

use mle_infer::families::Normal;
use mle_infer::{Column, Level, Model, Table, WarningCode};

use crate::common::assert_close;
use crate::testing::{on_mroz, probit, tobit};

/// The expected values are from R's `bbmle`, refined by `uniroot`.
#[test]
fn mroz_matches_the_reference() {
    let profile = on_mroz(probit())
        .profile(&["kidslt6"], Level::default())
        .unwrap();
    assert_close(profile.intervals[0].conf_low.unwrap(), -1.10393733511, 1e-8);
    assert_close(
        profile.intervals[0].conf_high.unwrap(),
        -0.639315021966,
        1e-8,
    );
}

#[test]
fn a_refit_at_each_end_has_the_cutoff_as_its_maximum() {
    let level = Level::try_from(0.999).unwrap();
    let tie = "educ = -age";
    let constrained = |text: String| on_mroz(tobit().estimated(|how| how.constrain(text)));
    let profile = constrained(tie.into()).profile(&[], level).unwrap();
    assert_eq!(profile.intervals.len(), 9);
    for interval in &profile.intervals {
        for end in [interval.conf_low, interval.conf_high] {
            let refit = constrained(format!("{tie}, {} = {}", interval.name, end.unwrap()));
            assert!((refit.loglik().unwrap() - profile.loglik_cutoff).abs() < 1e-7);
        }
        assert!(
            interval
                .curve
                .is_sorted_by(|a, b| a.value < b.value && a.slope > b.slope)
        );
    }
}

fn numbers(y: &[f64]) -> Table {
    Table::new(vec![Column::numbers("y", y.to_vec())]).unwrap()
}

#[test]
fn a_normal_sample_has_closed_forms_for_its_interval_and_surface() {
    let fit = Model::new(Normal, "y ~ 1")
        .fit(numbers(&[1.0, 3.0, 5.0]))
        .unwrap();
    let (level, variance) = (Level::default(), 8.0 / 3.0);
    let reach = (variance * (level.z().powi(2) / 3.0).exp_m1()).sqrt();
    let profile = fit.profile(&["(Intercept)"], level).unwrap();
    assert_close(profile.intervals[0].conf_high.unwrap(), 3.0 + reach, 1e-8);

    let surface = fit
        .surface(["(Intercept)", "log_variance"], 7, level)
        .unwrap();
    for (log_variance, heights) in surface.y.values.iter().zip(&surface.heights) {
        for (mean, height) in surface.x.values.iter().zip(heights) {
            let squares = (variance + (mean - 3.0).powi(2)) / log_variance.exp();
            assert_close(
                height.unwrap(),
                -1.5 * (mle_dist::LN_2PI + log_variance + squares),
                1e-10,
            );
        }
    }
    assert!(
        fit.surface(["(Intercept)", "(Intercept)"], 7, level)
            .is_err()
    );
}

#[test]
fn a_bound_that_is_never_reached_is_open() {
    // The mean can fall only to zero, which costs 0.25.
    let model = Model::custom("log_dnorm(y - exp(a))").equation("a ~ 1");
    let profile = model
        .fit(numbers(&[0.0, 1.0]))
        .unwrap()
        .profile(&[], Level::default())
        .unwrap();
    assert_eq!(profile.intervals[0].conf_low, None);
    assert_close(
        profile.intervals[0].conf_high.unwrap().exp(),
        0.5 + Level::default().z() / 2.0_f64.sqrt(),
        1e-8,
    );
    assert_eq!(profile.warnings[0].code, WarningCode::OpenBound);

    let model = Model::custom("log_dnorm(y - sqrt(a))")
        .equation("a ~ 1")
        .estimated(|how| how.start("a = 1"));
    let profile = model
        .fit(numbers(&[0.0, 1.0]))
        .unwrap()
        .profile(&[], Level::default())
        .unwrap();
    assert_eq!(profile.intervals[0].conf_low, None);
}

#[test]
fn a_higher_maximum_is_reported_with_a_start_that_reaches_it() {
    let (model, table) = (
        Model::custom("-log1p((y - a)^2)").equation("a ~ 1"),
        numbers(&[-2.0, -2.0, 2.0, 2.0, 2.1]),
    );
    let from = |start: &str| {
        model
            .clone()
            .estimated(|how| how.start(start))
            .fit(&table)
            .unwrap()
    };
    let low = from("a = -2");
    let profile = low.profile(&[], Level::default()).unwrap();
    assert_eq!(profile.warnings[0].code, WarningCode::HigherMaximum);
    let high = from(profile.warnings[0].message.split('"').nth(1).unwrap());
    assert!(high.loglik().unwrap() > low.loglik().unwrap() + 1.0);
    assert_close(profile.loglik, high.loglik().unwrap(), 1e-12);
    assert_eq!(low.test("a = 2").unwrap_err().code(), "higher_maximum");
}
