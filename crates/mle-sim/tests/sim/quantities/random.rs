//! Predictions, effects and folds under random effects.

use mle_infer::families::{Clogit, Logit, Normal, Oprobit, Poisson};
use mle_infer::{Column, Fit, Level, Model, Random, Spec, Table};
use mle_sim::diagnose::Checks;
use mle_sim::{Effects, Predictions};

fn fixture(name: &str) -> Table {
    Table::read(format!(
        "{}/../../fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn numbers<'t>(table: &'t Table, name: &str) -> &'t [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

fn predicted(fit: &Fit, table: &Table, random: Random) -> Vec<[f64; 2]> {
    let predictions = Predictions::of(fit).random(random).run_on(table).unwrap();
    let pair = |own: mle_sim::Prediction<'_>| [own.estimate.unwrap(), own.std_error.unwrap()];
    predictions.iter().map(pair).collect()
}

#[track_caller]
fn assert_close(ours: f64, truth: f64, relative: f64) {
    assert!(
        (ours - truth).abs() <= relative * truth.abs(),
        "{ours} against {truth}"
    );
}

#[test]
fn a_marginal_count_has_the_lognormal_mean() {
    let data = fixture("pupils.csv");
    let fit = Model::new(
        Poisson,
        "round(score / 5 + 20 * passed) ~ ses + (1 + ses | school)",
    )
    .fit(&data)
    .unwrap();
    let components = fit.variance_components(Level::default());
    let [level, correlation, slope] = [0, 1, 2].map(|own| components[own].estimate.unwrap());
    let x = numbers(&data, "ses")[0];
    let variance = level * level + 2.0 * correlation * level * slope * x + (slope * x).powi(2);
    let index = fit.values()[0] + fit.values()[1] * x;
    assert_close(
        predicted(&fit, &data, Random::Zero)[0][0],
        index.exp(),
        1e-12,
    );
    assert_close(
        predicted(&fit, &data, Random::Marginal)[0][0],
        (index + 0.5 * variance).exp(),
        1e-10,
    );
    // An expression in the equations is averaged in the same way.
    let written = Predictions::of(&fit)
        .quantity("exp(mean)")
        .random(Random::Marginal);
    let written = written
        .run_on(&data)
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .estimate;
    assert_close(written.unwrap(), (index + 0.5 * variance).exp(), 1e-10);
}

#[test]
fn a_conditional_prediction_has_the_error_of_a_shrunken_mean() {
    let data = fixture("pupils.csv");
    let fit = Model::new(Normal, "score ~ 1 + (1 | school)")
        .fit(&data)
        .unwrap();
    let schools = &data.column("school").unwrap().as_factor().unwrap().codes;
    let size = schools.iter().filter(|&&own| own == schools[0]).count() as f64;
    let mean = numbers(&data, "score")[..size as usize].iter().sum::<f64>() / size;
    let share = |at: &[f64]| at[2] * at[2] / (at[2] * at[2] + at[1].exp() / size);
    let shrunken = |at: &[f64]| at[0] + share(at) * (mean - at[0]);
    let slope = |own: usize| {
        let mut there = fit.values().to_vec();
        there[own] += 1e-6;
        (shrunken(&there) - shrunken(fit.values())) / 1e-6
    };
    let own_error = fit.values()[2] * (1.0 - share(fit.values())).sqrt();
    let [estimate, error] = predicted(&fit, &data, Random::Conditional)[0];
    assert_close(estimate, shrunken(fit.values()), 1e-10);
    assert_close(
        error,
        fit.std_error_along(&[0, 1, 2].map(slope)).hypot(own_error),
        1e-6,
    );
}

#[test]
fn a_new_class_in_a_known_school_is_averaged_over_its_own_effect_alone() {
    let fit = Model::new(Logit, "passed ~ 1 + (1 | school/class)")
        .fit(fixture("pupils.csv"))
        .unwrap();
    let new = Table::new(vec![
        Column::text("school", ["s01", "new"]),
        Column::text("class", ["z", "a"]),
    ])
    .unwrap();
    let index = fit.values()[0] + fit.group_effects().unwrap().groups[0].estimate;
    let points = (-80..=80).map(|own| 0.1 * f64::from(own));
    let weighted =
        |u: f64| 0.1 * (-0.5 * u * u).exp() / (1.0 + (-index - fit.values()[2] * u).exp());
    let found = predicted(&fit, &new, Random::Conditional);
    assert_close(
        found[0][0],
        points.map(weighted).sum::<f64>() / std::f64::consts::TAU.sqrt(),
        1e-9,
    );
    assert_close(
        found[1][1],
        predicted(&fit, &new, Random::Marginal)[1][1],
        1e-12,
    );
}

#[test]
fn a_mixed_logits_effects_are_differences_of_its_predictions() {
    let data = fixture("commute.csv");
    let modes = data.column("mode").unwrap().as_factor().unwrap();
    let is_bus = |row: usize| modes.get(row) == Some("bus");
    let model = Model::new(Clogit, "chosen ~ cost + time + (0 + cost | person) | 1")
        .id("person")
        .alt("mode");
    let lognormal = Spec {
        lognormal: vec!["-cost".to_owned()],
        ..model.spec().clone()
    };
    for model in [model, lognormal.model().unwrap()] {
        let fit = model.fit(&data).unwrap();
        let share = |step: f64| {
            let costs = numbers(&data, "cost")
                .iter()
                .enumerate()
                .map(|(row, own)| own + step * f64::from(is_bus(row)));
            let all = predicted(
                &fit,
                &data
                    .clone()
                    .with_column(Column::numbers("cost", costs.collect())),
                Random::Marginal,
            );
            (0..all.len())
                .filter(|&row| is_bus(row))
                .map(|row| all[row][0])
                .sum::<f64>()
                / 500.0
        };
        let effects = Effects::of(&fit).variable("cost[bus]").run().unwrap();
        assert_close(
            effects.effects[0].estimate.unwrap(),
            (share(1e-4) - share(-1e-4)) / 2e-4,
            1e-6,
        );
    }
}

#[test]
fn an_ordered_probit_has_the_effects_of_one_with_a_wider_error() {
    let data = fixture("pupils.csv");
    let formula = "I(passed + (ses + score / 10 > 5)) ~ ses + (1 | school)";
    let fit = Model::new(Oprobit, formula).fit(&data).unwrap();
    let deviation = fit.variance_components(Level::default())[0].estimate;
    let wider = deviation.unwrap().hypot(1.0);
    let [slope, cut] = [0, 1].map(|own| fit.values()[own] / wider);
    let density = |z: f64| (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
    let ses = numbers(&data, "ses");
    let lowest = ses.iter().map(|x| -slope * density(cut - slope * x));
    let effects = Effects::of(&fit).run().unwrap();
    assert_close(
        effects.effects[0].estimate.unwrap(),
        lowest.sum::<f64>() / ses.len() as f64,
        1e-8,
    );
}

#[test]
fn a_fold_is_whole_groups_under_a_fit_to_the_others() {
    let data = fixture("pupils.csv");
    let model = Model::new(Normal, "score ~ ses + (1 | school)");
    let fit = model.fit(&data).unwrap();
    let found = Checks::new()
        .folds(40)
        .run(&fit)
        .unwrap()
        .cross_validation
        .unwrap();
    assert_close(
        found.loglik_in_sample.unwrap(),
        fit.loglik().unwrap(),
        1e-10,
    );

    let others = model
        .clone()
        .only_where("school != 's01'")
        .fit(&data)
        .unwrap();
    let all = fit.log_likelihood().unwrap();
    let whole = all.loglik(
        all.evaluate(others.values(), mle_infer::Order::Value)
            .unwrap()
            .value,
    );
    let held_out = whole.unwrap() - others.loglik().unwrap();
    assert!(
        found
            .folds
            .iter()
            .any(|own| (own.loglik.unwrap() - held_out).abs() < 1e-6)
    );
}
