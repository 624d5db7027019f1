//! Fits of every family, and the rows of selected, interval and truncated samples.

use mle_infer::families::{Heckman, Interval, Truncated};
use mle_infer::{Caveat, Column, Estimator, Fit, Model, Role, Table, Vcov, Weighting};

use crate::common::{assert_close, fixture};

#[path = "../../../mle-dist/tests/dist/trial.rs"]
mod trial;

#[test]
fn every_family_recovers_known_parameters() {
    for trial in trial::trials() {
        let rows = trial::first(if trial.family.is_simulated() {
            1500
        } else {
            6000
        });
        let (likelihood, (_, truth)) = (trial.data(&rows).build().unwrap(), trial.truth(&[0]));
        let estimate = Estimator::new()
            .maximize(&likelihood)
            .unwrap_or_else(|error| panic!("{trial}: {error}"));
        for (position, truth) in truth.iter().enumerate() {
            let (ours, error) = (estimate.values()[position], estimate.std_error(position));
            assert!(
                (ours - truth).abs() < 4.0 * error && error < 0.5,
                "{trial}: {truth} at {position} in\n{estimate}"
            );
        }
    }
}

const SELECTION: &str = "inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";

fn heckman(outcome: &str) -> Model {
    Model::new(Heckman, outcome).selection(SELECTION)
}

fn two_step(outcome: &str) -> Model {
    heckman(outcome).estimated(Estimator::two_step)
}

/// The table with a column made from the row's number and its value in another column.
fn with(table: &Table, name: &str, from: &str, value: impl Fn(usize, f64) -> f64) -> Table {
    let values = table
        .column(from)
        .unwrap()
        .as_numbers()
        .unwrap()
        .iter()
        .enumerate();
    table.clone().with_column(Column::numbers(
        name,
        values.map(|(row, &old)| value(row, old)).collect(),
    ))
}

#[track_caller]
fn assert_same(ours: &Fit, truth: &Fit) {
    assert_eq!(
        (ours.parameters(), ours.nobs()),
        (truth.parameters(), truth.nobs())
    );
    for position in 0..truth.values().len() {
        let error = truth.std_error(position);
        assert!(
            (ours.values()[position] - truth.values()[position]).abs() <= 1e-6 * error,
            "{ours}\n{truth}"
        );
        assert_close(ours.std_error(position), error, 1e-6);
    }
}

/// The first 428 women of the sample work.
const WORKING: usize = 428;

#[test]
fn what_unselected_rows_hold_on_the_outcome_side_does_not_matter() {
    let (mroz, model) = (
        fixture("mroz.csv"),
        heckman("log(pay) ~ poly(log(x), 2) + factor(kind)"),
    );
    let filled = |filler: Option<f64>| {
        let fill = |row, value| filler.filter(|_| row >= WORKING).unwrap_or(value);
        let table = with(&with(&mroz, "x", "husage", fill), "kind", "city", fill);
        with(&table, "pay", "wage", fill)
    };
    let truth = model.fit(filled(None)).unwrap();
    for filler in [f64::NAN, 0.0, -999.0, f64::INFINITY] {
        let fit = model.fit(filled(Some(filler))).unwrap();
        assert_eq!((fit.nobs(), fit.dropped().rows), (753, 0));
        assert!(fit.likelihood().unwrap().sample().shape().stand_ins);
        assert_same(&fit, &truth);
    }
    assert!(!truth.likelihood().unwrap().sample().shape().stand_ins);
}

#[test]
fn a_selection_model_drops_only_rows_that_lack_what_they_need() {
    let blank =
        |rows: [usize; 2]| move |row, value| if rows.contains(&row) { f64::NAN } else { value };
    let table = with(
        &with(&fixture("mroz.csv"), "city", "city", blank([3, 700])),
        "age",
        "age",
        blank([5, 600]),
    );
    let fit = heckman("lwage ~ educ + city").fit(&table).unwrap();
    assert_eq!((fit.nobs(), fit.dropped().rows), (750, 3));
    assert_eq!(
        fit.dropped().missing,
        [("age".to_owned(), 2), ("city".to_owned(), 1)]
    );
    let error = heckman("lwage ~ educ")
        .only_where("inlf == 1")
        .fit(&table)
        .unwrap_err();
    assert!(
        error.to_string().contains("both selected and unselected"),
        "{error}"
    );
}

#[test]
fn two_steps_give_heckmans_estimates_and_errors() {
    // From R's sampleSelection::heckit.
    let fit = two_step("lwage ~ educ + exper + I(exper^2)")
        .fit(fixture("mroz.csv"))
        .unwrap();
    let educ = fit.coefficient("educ").unwrap();
    assert_close(educ.estimate, 0.109_065_521_294, 1e-7);
    assert_close(educ.uncertainty.unwrap().std_error, 0.015_522_954_585, 1e-7);
    assert_close(
        fit.coefficient("[log_sigma](Intercept)").unwrap().estimate,
        -0.410_032_399_127,
        1e-7,
    );
    assert_eq!(
        (fit.loglik(), fit.aic(), fit.loglik_null()),
        (None, None, None)
    );
    assert_eq!(fit.likelihood_caveat(), Some(Caveat::TwoStep));
    assert_eq!(
        Fit::from_json(&fit.to_json()).unwrap().estimate(),
        fit.estimate()
    );
}

/// The two are derived apart: one from cumulants, the other from the rows' own moments.
#[test]
fn the_two_step_sandwich_agrees_with_heckmans_correction_when_the_model_is_right() {
    use mle_infer::Design;
    use rand::RngExt;
    let mut rng = mle_dist::stream(11, 0);
    let mut normals = || -> Vec<f64> {
        (0..60_000)
            .map(|_| rng.sample(rand_distr::StandardNormal))
            .collect()
    };
    let [x, w, u, e] = [(); 4].map(|()| normals());
    let selected: Vec<_> = (0..x.len())
        .map(|i| f64::from(0.5 * x[i] + w[i] + u[i] > 0.0))
        .collect();
    let y: Vec<_> = (0..x.len())
        .map(|i| 1.0 + x[i] + 3.0 * (0.8 * u[i] + 0.6 * e[i]))
        .collect();
    let likelihood = mle_infer::Likelihood::of(Heckman)
        .response(&y)
        .column(Role::Selected, &selected)
        .regressors(Design::intercept().column("x", &x))
        .selection(Design::intercept().column("x", &x).column("w", &w))
        .build()
        .unwrap();
    let [corrected, robust] = [Vcov::Hessian, Vcov::Robust].map(|vcov| {
        Estimator::new()
            .two_step()
            .vcov(vcov)
            .maximize(&likelihood)
            .unwrap()
    });
    for (position, truth) in [1.0, 1.0, 3.0_f64.ln(), 0.8_f64.atanh(), 0.0, 0.5, 1.0]
        .into_iter()
        .enumerate()
    {
        assert!(
            (corrected.values()[position] - truth).abs() < 4.0 * corrected.std_error(position),
            "{corrected}"
        );
        assert_close(
            robust.std_error(position),
            corrected.std_error(position),
            0.03,
        );
    }
}

#[test]
fn two_steps_take_frequency_weights_and_omit_collinear_terms() {
    let mroz = with(&fixture("mroz.csv"), "times", "age", |row, _| {
        (row % 3) as f64
    });
    let repeat = |column: &Column| {
        let values = column.as_numbers().unwrap().iter().enumerate();
        Column::numbers(
            column.name(),
            values
                .flat_map(|(row, &value)| vec![value; row % 3])
                .collect(),
        )
    };
    let (model, repeated) = (
        two_step("lwage ~ educ + I(2 * educ) + scale(exper)"),
        mroz.columns().iter().map(repeat),
    );
    let truth = model.fit(Table::new(repeated.collect()).unwrap()).unwrap();
    assert_same(
        &model
            .weights(Weighting::Frequency, "times")
            .fit(&mroz)
            .unwrap(),
        &truth,
    );
    assert!(truth.coefficient("I(2 * educ)").is_err());
    let unidentified = two_step("lwage ~ city")
        .selection("inlf ~ city")
        .fit(&mroz)
        .unwrap_err();
    assert_eq!(unidentified.code(), "not_identified");
}

#[test]
fn open_bounds_make_a_tobit_and_a_row_needs_one_bound() {
    let mroz = fixture("mroz.csv");
    let tobit = Model::named("tobit", "hours ~ educ")
        .unwrap()
        .with(Role::Left, 0.0)
        .fit(&mroz)
        .unwrap();
    let model = Model::new(Interval, "low ~ educ").with(Role::Upper, "hours");
    for open in [f64::NAN, f64::NEG_INFINITY] {
        let table = with(&mroz, "low", "hours", |_, hours| {
            if hours > 0.0 { hours } else { open }
        });
        assert_same(&model.fit(&table).unwrap(), &tobit);
        let blank = |row, value| {
            if row == 0 || row == 752 {
                f64::NAN
            } else {
                value
            }
        };
        let fit = model.fit(with(&table, "hours", "hours", blank)).unwrap();
        assert_eq!((fit.nobs(), fit.dropped().rows), (752, 1));
    }
}

#[test]
fn rows_past_a_limit_are_dropped_under_their_own_cause() {
    let mroz = with(&fixture("mroz.csv"), "educ", "educ", |row, educ| {
        if row == 0 { f64::NAN } else { educ }
    });
    let model = Model::new(Truncated, "hours ~ educ + scale(exper)").with(Role::Left, 0.0);
    let fit = model.fit(&mroz).unwrap();
    assert_eq!((fit.dropped().rows, fit.dropped().truncated), (326, 325));
    assert!(
        fit.dropped().to_string().ends_with(
            "(educ: 1); 325 rows were dropped for being at or past a limit of truncation"
        )
    );
    assert_same(
        &fit,
        &model.clone().only_where("hours > 0").fit(&mroz).unwrap(),
    );
    assert!(
        model
            .with(Role::Left, 1e6)
            .fit(&mroz)
            .unwrap_err()
            .to_string()
            .contains("no rows are left")
    );
}
