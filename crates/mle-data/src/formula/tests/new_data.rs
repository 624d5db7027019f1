use proptest::prelude::*;

use super::*;
use crate::ValueLabel;

fn labelled(values: &[f64], labels: &[(f64, &str)]) -> Table {
    let labels = labels.iter().map(|&(value, label)| ValueLabel {
        value,
        label: label.into(),
    });
    table([Column::numbers("s", values.into()).with_value_labels(labels.collect())])
}

#[test]
fn a_reloaded_recipe_gives_the_same_rows_on_part_of_the_data() {
    let table = sample();
    let keep: Vec<_> = (0..table.rows()).map(|row| row == 3 || row == 9).collect();
    let part = table.clone().filter(&keep);
    for (text, _) in references() {
        let recipe = learn(text, &table);
        let reloaded: Recipe =
            serde_json::from_str(&serde_json::to_string(&recipe).unwrap()).unwrap();
        assert_eq!(reloaded, recipe, "{text}");
        let all = rows(&recipe, &table);
        assert_eq!(rows(&reloaded, &part), [&*all[3], &*all[9]], "{text}");
    }
}

#[test]
fn the_saved_form_is_stable() {
    let saved = r#"{
        "intercept": false,
        "variables": [
            {"name": "k", "kind": "factor", "levels": [-1.0, 2.0, 10.0]},
            {"name": "x", "kind": "numeric"},
            {"name": "z", "kind": "numeric"}],
        "components": [
            {"expression": "factor(k)", "levels": [-1.0, 2.0, 10.0]},
            {"expression": "scale(x, 2, 4)"}],
        "terms": [[{"component": 0, "with_base": true}, {"component": 1}]],
        "offsets": ["z"],
        "constants": {"scale(x, 2, 4)": {"center": 2.0, "scale": 4.0}}}"#;
    let recipe = learn("y ~ 0 + factor(k):scale(x, 2, 4) + offset(z)", &sample());
    let expected: serde_json::Value = serde_json::from_str(saved).unwrap();
    assert_eq!(serde_json::to_value(&recipe).unwrap(), expected);
    let damaged = saved.replace("\"component\": 1", "\"component\": 2");
    assert!(serde_json::from_str::<Recipe>(&damaged).is_err());
}

#[test]
fn levels_are_matched_whatever_their_codes() {
    let fitted = labelled(
        &[3.0, 1.0, 2.0],
        &[(1.0, "low"), (2.0, "mid"), (3.0, "high")],
    );
    let recipe = learn("~ factor(s) + I(s == 'high')", &fitted);
    assert_eq!(recipe.names()[1..3], ["factor(s)mid", "factor(s)high"]);
    for new in [
        labelled(&[3.0, 1.0], &[]),
        labelled(&[1.0, 3.0], &[(1.0, "high"), (3.0, "low")]),
        table([Column::text("s", ["high", "low"])]),
    ] {
        assert_eq!(
            rows(&recipe, &new),
            [[1.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 0.0]]
        );
    }
    assert!(
        recipe
            .build(&labelled(&[3.0], &[(3.0, "refused")]))
            .is_err()
    );

    let recipe = learn("~ 0 + s", &table([Column::text("s", ["1", "2", "3+"])]));
    assert_eq!(rows(&recipe, &labelled(&[2.0], &[])), [[0.0, 1.0, 0.0]]);
}

#[test]
fn a_label_that_names_two_codes_keeps_them_apart() {
    let table = labelled(
        &[1.0, 8.0, 9.0, 5.0],
        &[(1.0, "yes"), (8.0, "other"), (9.0, "other")],
    );
    let names = [
        "factor(s)yes",
        "factor(s)5",
        "factor(s)other (8)",
        "factor(s)other (9)",
    ];
    assert_eq!(learn("~ 0 + factor(s)", &table).names(), names);
    let kept = evaluate(&"s != 'other'".parse().unwrap(), &table).unwrap();
    assert_eq!(kept.as_numbers().unwrap(), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn emptied_levels_vanish_and_are_then_unseen() {
    let table = sample();
    let keep: Vec<_> = (0..table.rows()).map(|row| row % 3 != 1).collect();
    let recipe = learn("y ~ g", &table.clone().filter(&keep));
    assert_eq!(recipe.names(), ["(Intercept)", "gc"]);
    let message = recipe.build(&table).unwrap_err().to_string();
    assert!(
        message.contains("`g` has the level \"a\" at row 2"),
        "{message}"
    );
}

#[test]
fn missing_values_build_without_error() {
    let recipe = learn(
        "y ~ 0 + log(x) + g + factor(k) + I(x > 3) + I(g == 'a')",
        &sample(),
    );
    let new = table([
        Column::numbers("x", vec![f64::NAN]),
        Column::numbers("k", vec![f64::NAN]),
        Column::numbers("g", vec![f64::NAN]),
    ]);
    let row = &rows(&recipe, &new)[0];
    assert!(row[0].is_nan());
    assert_eq!(row[1..], [0.0; 7]);
}

#[test]
fn variables_say_how_they_are_used() {
    let recipe = learn(
        "y ~ k + factor(k, ref = 10) + l + I(h == 'u') + factor(x > 3)",
        &sample(),
    );
    let describe = |variable: &Variable| match &variable.kind {
        VariableKind::Factor { levels } => levels.iter().map(|l| format!("{} ", l.name)).collect(),
        kind => format!("{kind:?}"),
    };
    let kinds: Vec<_> = recipe.variables().iter().map(describe).collect();
    assert_eq!(kinds, ["10 -1 2 ", "Logical", "u v ", "Numeric"]);
}

#[test]
fn a_second_use_of_a_variable_does_not_hide_the_first() {
    let recipe = learn("y ~ x + log(x) + I(x^2) + I(z > 3) + I(z > 6)", &sample());
    let usage = |name| {
        let usage = recipe.usage(name);
        [usage.plain, usage.curved, usage.stepped]
    };
    assert_eq!(usage("x"), [true, true, false]);
    assert_eq!(usage("z"), [false, false, true]);
}

#[test]
fn dates_and_numbers_do_not_stand_in_for_each_other() {
    let days = || Column::numbers("t", vec![19_000.0, 19_030.0]);
    let (numbers, dates) = (table([days()]), table([days().into_dates()]));
    for (fitted, other) in [(&numbers, &dates), (&dates, &numbers)] {
        let recipe = learn("~ as.numeric(t)", fitted);
        assert_eq!(rows(&recipe, fitted)[1], [1.0, 19_030.0]);
        let message = recipe.build(other).unwrap_err().to_string();
        assert!(
            message.contains("`t`") && message.contains("date"),
            "{message}"
        );
    }
}

#[test]
fn only_calls_across_rows_are_derived() {
    let syntax = "log(x) + lag(x) + z".parse().unwrap();
    assert_eq!(derived_names(&syntax), ["lag(x)"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Small whole numbers take a faster path than the rest, and the two must never mix values up.
    #[test]
    fn any_numbers_are_coded_in_order_of_value(values in prop::collection::vec(
        prop_oneof![
            (-140..10_i32).prop_map(f64::from),
            (3960..3975_i32).prop_map(f64::from),
            (-8..8_i32).prop_map(|k| f64::from(k) / 4.0),
            prop::sample::select(&[-0.0, 1e-300, 1e300, -4.6e15, 9.1e15, f64::NAN][..]),
        ],
        1..60,
    )) {
        let mut distinct: Vec<_> = values.iter().copied().filter(|x| !x.is_nan()).collect();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let column = evaluate(&"factor(s)".parse().unwrap(), &labelled(&values, &[])).unwrap();
        for (value, &code) in values.iter().zip(&*column.as_factor().unwrap().codes) {
            let position = distinct.iter().position(|known| known == value);
            prop_assert_eq!(code, position.map_or(u32::MAX, |at| at as u32));
        }
    }
}
