//! Rows that a fit cannot speak for: broken collinearity, infinite terms and unusable values.

use mle_infer::{Column, Fit, Model, Role, Table, WarningCode};
use mle_sim::{Effects, Predictions, Simulation};

use super::{ROWS, assert_close, data, fit, numbers};

fn with(table: &Table, name: &str, value: impl Fn(usize) -> f64) -> Table {
    let values = Vec::from_iter((0..table.rows()).map(value));
    table.clone().with_column(Column::numbers(name, values))
}

fn estimates(predictions: &Predictions) -> Vec<Option<f64>> {
    predictions.iter().map(|own| own.estimate).collect()
}

#[test]
fn only_rows_that_keep_a_dependence_are_predicted() {
    let table = data(1);
    let tied = |row: usize| 3.0 - 0.7 * numbers(&table, "x")[row];
    let fitted = with(&table, "tied", tied);
    let new = with(&table, "tied", |row| tied(row) + 1e-4 * (row % 2) as f64);
    for (family, response) in [("normal", "y"), ("ologit", "grade"), ("mlogit", "grade")] {
        let whole = fit(family, &format!("{response} ~ x + tied + group"), &fitted);
        let whole = Fit::from_json(&whole.to_json()).unwrap();
        let plain = fit(family, &format!("{response} ~ x + group"), &fitted);
        let found = Predictions::of(&whole).run_on(&new).unwrap();
        let expected = Predictions::of(&plain).run_on(&new).unwrap();
        for (found, expected) in found.iter().zip(expected.iter()) {
            match found.row % 2 {
                1 => assert_close(found.estimate, expected.estimate, 1e-6),
                _ => assert_eq!((found.estimate, found.pred_low), (None, None)),
            }
        }
        let [warning] = &found.warnings[..] else {
            panic!("{:?}", found.warnings)
        };
        assert!(warning.message.contains("300 rows") && warning.message.contains("tied`"));
    }
}

#[test]
fn a_cell_without_data_has_no_scenario_and_no_effect() {
    let table = data(2);
    let keep = Vec::from_iter((0..ROWS).map(|row| row % 6 != 5));
    let fit = fit("normal", "y ~ x + group * flag", &table.filter(&keep));
    let at = |flag| {
        let query = Simulation::of(&fit).set(format!("group=e f, flag={flag}"));
        query.draws(50).run().unwrap()
    };
    assert!(at(0).quantities.iter().all(|own| own.conf_low.is_some()));
    for result in at(1).quantities {
        assert_eq!((result.estimate, result.conf_low), (None, None));
    }
    for effect in Effects::of(&fit).run().unwrap().effects {
        let is_known = effect.variable == "x" || effect.contrast.starts_with("c=d");
        assert_eq!(effect.estimate.is_some(), is_known, "{effect:?}");
    }
}

#[test]
fn a_hurdle_that_none_clear_has_a_mean_but_no_conditional_one() {
    let table = data(3);
    let count = |row: usize| numbers(&table, "count")[row] * f64::from(row % 3 != 2);
    let table = with(&table, "some", count);
    let fit = fit("hurdle-poisson", "some ~ x + group | group", &table);
    let mean = Predictions::of(&fit).run().unwrap();
    assert_eq!((estimates(&mean)[2], mean.warnings.len()), (Some(0.0), 1));
    assert_eq!(mean.warnings[0].code, WarningCode::Separation);
    let conditional = Predictions::of(&fit).quantity("conditional").run().unwrap();
    assert!(estimates(&conditional)[1].is_some() && estimates(&conditional)[2].is_none());
    assert_eq!(conditional.warnings[0].code, WarningCode::Collinear);
}

#[test]
fn a_wholly_censored_cell_has_its_limit_as_its_conditional_mean() {
    let table = data(4);
    for (role, side) in [(Role::Left, 1.0), (Role::Right, -1.0)] {
        let y = |row: usize| (numbers(&table, "y")[row] * f64::from(row % 3 != 2)).max(0.5);
        let model = Model::named("tobit", "seen ~ x + group").unwrap();
        let table = with(&table, "seen", |row| side * y(row));
        let fit = model.with(role, side * 0.5).fit(&table).unwrap();
        let of = |quantity| estimates(&Predictions::of(&fit).quantity(quantity).run().unwrap())[2];
        assert_eq!((of("conditional"), of("latent")), (Some(side * 0.5), None));
    }
}

#[test]
fn an_unusable_value_in_an_unselected_row_costs_that_row_alone() {
    let table = data(5);
    let table = with(&table, "seen", |row| {
        f64::from(numbers(&table, "count")[row] > 1.0)
    });
    let spoilt = numbers(&table, "seen").iter().position(|&own| own == 0.0);
    let outcome = |value: f64| {
        let size = |row| match Some(row) == spoilt {
            true => value,
            false => numbers(&table, "size")[row],
        };
        let table = with(&table, "own", size);
        let model = Model::named("heckman", "y ~ log(own) + group").unwrap();
        let fit = model.selection("seen ~ x + z").fit(&table).unwrap();
        let predictions = estimates(&Predictions::of(&fit).run_on(&table).unwrap());
        assert_eq!(predictions.iter().flatten().count(), ROWS - 1);
        let effects = Effects::of(&fit).quantity("conditional").run().unwrap();
        effects.effects[0].estimate
    };
    assert_close(outcome(0.0), outcome(f64::NAN), 1e-8);
}

#[test]
fn a_wholly_censored_cell_has_no_part_in_coverage() {
    let table = with(&data(6), "ended", |row| f64::from(row % 3 != 2));
    let model = Model::named("weibull", "time ~ x + group").unwrap();
    let fit = model.with(Role::Event, "ended").fit(&table).unwrap();
    let found = mle_sim::diagnose::Checks::new().run(&fit).unwrap();
    let coverage = found.coverage.unwrap();
    assert_eq!(coverage.overall.count, 400.0);
    assert!(coverage.groups.iter().all(|third| third.observed > 0.85));
}

#[test]
fn a_selection_models_null_is_the_fit_of_its_intercepts() {
    for seed in 0..6 {
        let table = data(seed);
        let fit = |outcome, selection| {
            let model = Model::named("heckman", outcome).unwrap();
            model.selection(selection).fit(&table).unwrap()
        };
        let null = fit("z ~ 1", "yes ~ 1").loglik();
        assert_close(fit("z ~ x", "yes ~ x + cell").loglik_null(), null, 1e-8);
    }
}
