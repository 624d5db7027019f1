use mle_infer::{Column, Level, Table, WarningCode};
use mle_sim::{Simulated, SimulatedKind as Kind, Simulation, SimulationQuery, Value};

use super::{assert_close, data, fit, numbers};

fn results(query: SimulationQuery<'_>, kind: Kind) -> Vec<Simulated> {
    let all = query.run().unwrap().quantities;
    all.into_iter()
        .filter(|result| result.quantity == kind)
        .collect()
}

#[test]
fn a_second_difference_in_a_linear_model_is_the_interaction() {
    let fit = fit("normal", "y ~ x * flag + z", &data(1));
    let query = Simulation::of(&fit)
        .set("x=0, flag=0")
        .versus("x=1")
        .across("flag=1")
        .draws(20_000);
    let (found, expected) = (
        &results(query, Kind::SecondDifference)[0],
        fit.coefficient("x:flag").unwrap(),
    );
    let uncertainty = expected.uncertainty.unwrap();
    assert_close(found.estimate, expected.estimate, 1e-10);
    // A 2.5% point of 20,000 draws has a standard error of 0.019 standard deviations.
    for (found, expected) in [
        (found.conf_low, uncertainty.conf_low),
        (found.conf_high, uncertainty.conf_high),
    ] {
        assert!((found.unwrap() - expected).abs() < 0.08 * uncertainty.std_error);
    }
}

#[test]
fn predicted_values_add_the_responses_own_variance() {
    let fit = fit("normal", "y ~ x", &data(2));
    let found = &results(
        Simulation::of(&fit).set("x=1").draws(20_000),
        Kind::Predicted,
    )[0];
    let reach = Level::default().z() * (0.5 * fit.values()[2]).exp();
    assert_close(
        found.conf_high.unwrap() - found.conf_low.unwrap(),
        2.0 * reach,
        0.03,
    );
}

#[test]
fn levels_may_hold_commas_spaces_and_equals_signs() {
    let fit = fit("normal", "y ~ group + x", &data(3));
    let query = Simulation::of(&fit)
        .set("group=a, b,x=1")
        .versus("x = 1, group = c=d");
    assert_close(
        results(query, Kind::Difference)[0].estimate,
        fit.values()[1],
        1e-12,
    );
    let listed = results(
        Simulation::of(&fit).vary("group='e f',a, b"),
        Kind::Expected,
    );
    assert_eq!(
        Vec::from_iter(listed.iter().map(|result| result.at.to_string())),
        ["group = e f", "group = a, b"]
    );
}

#[test]
fn grids_keep_their_ends_and_their_limit() {
    let fit = fit("normal", "y ~ x + cell + flag", &data(4));
    let values = |grid| {
        Simulation::of(&fit)
            .vary(grid)
            .draws(2)
            .run()
            .unwrap()
            .varied
            .remove(0)
            .values
    };
    assert_eq!(
        values("x=-0.3:0.3:0.1"),
        [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3].map(Value::Number)
    );
    assert_eq!(
        (
            values("cell").len(),
            values("x=0:1").len(),
            values("flag").len()
        ),
        (7, 21, 2)
    );
    let both = Simulation::of(&fit).vary("cell").vary("flag").draws(2);
    assert_eq!(results(both, Kind::Expected).len(), 14);
    let refusal = |query: SimulationQuery<'_>| query.run().unwrap_err().code();
    assert_eq!(
        refusal(Simulation::of(&fit).vary("x=0:1e300:1e-300")),
        "too_large"
    );
    assert_eq!(refusal(Simulation::of(&fit).draws(usize::MAX)), "too_large");
    assert_eq!(refusal(Simulation::of(&fit).vary("x=1:0")), "bad_scenario");
    assert_eq!(
        refusal(Simulation::of(&fit).set("x=1").vary("x")),
        "bad_scenario"
    );
    assert_eq!(
        refusal(Simulation::of(&fit).set("x=1,xx=2")),
        "unknown_variable"
    );
    let outside = Simulation::of(&fit).set("cell=9").run().unwrap();
    assert_eq!(outside.warnings[0].code, WarningCode::OutsideRange);
}

#[test]
fn each_variable_moves_by_a_standard_deviation_or_a_level() {
    let table = data(5);
    let fit = fit("normal", "y ~ x + flag + group", &table);
    let found = results(Simulation::of(&fit).each_variable(), Kind::Difference);
    let x = numbers(&table, "x");
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    let sd = (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (x.len() - 1) as f64).sqrt();
    assert_eq!(found.len(), 4);
    for ((result, slope), step) in found
        .iter()
        .zip(&fit.values()[1..])
        .zip([sd, 1.0, 1.0, 1.0])
    {
        assert_close(result.estimate, slope * step, 1e-10);
    }
    let shifted = results(
        Simulation::of(&fit).versus("x=x+max(2, 1)"),
        Kind::Difference,
    );
    assert_close(shifted[0].estimate, 2.0 * fit.values()[1], 1e-10);
}

#[test]
fn a_rare_category_never_has_a_negative_probability() {
    let grades = (0..60).map(|row| {
        if row == 31 {
            1.0
        } else {
            2.0 * (row % 2) as f64
        }
    });
    let x = (0..60).map(|row| (row % 7) as f64);
    let table = Table::new(vec![
        Column::numbers("grade", grades.collect()),
        Column::numbers("x", x.collect()),
    ])
    .unwrap();
    let fit = fit("oprobit", "grade ~ x", &table);
    let rare = &results(
        Simulation::of(&fit).level(0.999.try_into().unwrap()),
        Kind::Expected,
    )[1];
    assert!(rare.conf_low >= Some(0.0), "{rare:?}");
}

#[test]
fn threads_change_no_digit() {
    let fit = fit("zip", "inflated ~ x + group | z", &data(6));
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| Simulation::of(&fit).set("x=1").run().unwrap().quantities)
    };
    assert_eq!(run(1), run(3));
}
